package cuferry;

import com.sun.jna.Pointer;
import java.lang.reflect.Array;

/** Makes and copies arrays of any primitive number. */
final class JavaArrays {
    /** Virtual machines keep a few words of an array for themselves. */
    private static final int MOST_ELEMENTS = Integer.MAX_VALUE - 8;
    private static final String WAY_OUT = "pass a NativeArray as the output, which lies outside the heap.";

    /** Either toNative or fromNative. */
    interface Copier {
        void copy(Object array, int start, int count, Pointer memory, long offsetBytes);
    }

    private JavaArrays() {
    }

    /** Returns a new array for a result, or throws an error that says how else to get that result. */
    static <A> A result(String operation, Class<A> kind, ElementType type, long... shape) {
        long bytes = NdArray.bytes(type, shape);
        int[] lengths = new int[shape.length];
        for (int axis = 0; axis < shape.length; axis++) {
            if (shape[axis] > MOST_ELEMENTS) {
                throw CuferryException.badArgument(operation + ": the result has " + shape[axis]
                    + " elements, more than a Java array can hold. Instead, " + WAY_OUT);
            }
            lengths[axis] = (int) shape[axis];
        }
        if (bytes > Runtime.getRuntime().maxMemory()) {
            throw heapTooSmall(operation, bytes, null);
        }
        Class<?> element = kind;
        while (element.isArray()) {
            element = element.getComponentType();
        }
        try {
            return kind.cast(Array.newInstance(element, lengths));
        } catch (OutOfMemoryError error) {
            throw heapTooSmall(operation, bytes, error);
        }
    }

    private static CuferryException heapTooSmall(String operation, long bytes, Throwable cause) {
        return new CuferryException(Status.OUT_OF_HOST_MEMORY, operation + ": the result needs " + bytes
            + " bytes, more than Java's heap has room for. Raise -Xmx, or " + WAY_OUT, cause);
    }

    static void toNative(Object array, int start, int count, Pointer memory, long offsetBytes) {
        if (array instanceof double[]) {
            memory.write(offsetBytes, (double[]) array, start, count);
        } else if (array instanceof float[]) {
            memory.write(offsetBytes, (float[]) array, start, count);
        } else if (array instanceof long[]) {
            memory.write(offsetBytes, (long[]) array, start, count);
        } else if (array instanceof int[]) {
            memory.write(offsetBytes, (int[]) array, start, count);
        } else if (array instanceof short[]) {
            memory.write(offsetBytes, (short[]) array, start, count);
        } else {
            memory.write(offsetBytes, (byte[]) array, start, count);
        }
    }

    static void fromNative(Object array, int start, int count, Pointer memory, long offsetBytes) {
        if (array instanceof double[]) {
            memory.read(offsetBytes, (double[]) array, start, count);
        } else if (array instanceof float[]) {
            memory.read(offsetBytes, (float[]) array, start, count);
        } else if (array instanceof long[]) {
            memory.read(offsetBytes, (long[]) array, start, count);
        } else if (array instanceof int[]) {
            memory.read(offsetBytes, (int[]) array, start, count);
        } else if (array instanceof short[]) {
            memory.read(offsetBytes, (short[]) array, start, count);
        } else {
            memory.read(offsetBytes, (byte[]) array, start, count);
        }
    }
}
