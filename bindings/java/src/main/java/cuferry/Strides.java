package cuferry;

import java.util.Arrays;

/** Arithmetic on strides, which count elements. */
final class Strides {
    private Strides() {
    }

    /** Returns those of a dense, row-major array. */
    static long[] dense(long[] shape) {
        long[] strides = new long[shape.length];
        long stride = 1;
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            strides[axis] = stride;
            stride *= shape[axis];
        }
        return strides;
    }

    /** Whether they reach the same elements as the dense ones. */
    static boolean areDense(long[] shape, long[] strides) {
        long[] dense = dense(shape);
        for (int axis = 0; axis < shape.length; axis++) {
            if (shape[axis] > 1 && strides[axis] != dense[axis]) {
                return Arrays.stream(shape).anyMatch(length -> length == 0);
            }
        }
        return true;
    }

    /** Whether a view that is not empty reaches only the indices from 0 to {@code size - 1}. */
    static boolean fit(long size, long first, long[] shape, long[] strides) {
        long lowest = first;
        long highest = first;
        try {
            for (int axis = 0; axis < shape.length; axis++) {
                long reach = Math.multiplyExact(shape[axis] - 1, strides[axis]);
                lowest = Math.addExact(lowest, Math.min(reach, 0));
                highest = Math.addExact(highest, Math.max(reach, 0));
            }
        } catch (ArithmeticException overflow) {
            return false;
        }
        return lowest >= 0 && highest < size;
    }

    static long[] reversed(long[] values) {
        long[] result = new long[values.length];
        Arrays.setAll(result, i -> values[values.length - 1 - i]);
        return result;
    }
}
