package cuferry;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A struct of cuferry.h on a 64-bit system. The fields after its size are written, or read, in their order. */
final class Struct {
    /** More than any struct needs. The library accepts a larger struct than it knows, if the rest is zero. */
    private static final int CAPACITY = 1024;

    private final ByteBuffer fields = ByteBuffer.allocate(CAPACITY).order(ByteOrder.nativeOrder()).putLong(CAPACITY);
    private final List<Memory> owned = new ArrayList<>();

    /** Returns what to pass for a pointer to the struct. What it points to lives only as long as this object. */
    byte[] bytes() {
        return fields.array();
    }

    Struct putInt(int value) {
        aligned(Integer.BYTES).putInt(value);
        return this;
    }

    Struct putFlag(boolean value) {
        return putInt(value ? 1 : 0);
    }

    Struct putLong(long value) {
        aligned(Long.BYTES).putLong(value);
        return this;
    }

    Struct putDouble(double value) {
        aligned(Double.BYTES).putDouble(value);
        return this;
    }

    Struct putPointer(Pointer value) {
        return putLong(Pointer.nativeValue(value));
    }

    /** Adds a {@code const char *}. */
    Struct putText(String value) {
        return putPointer(own(encode(value)));
    }

    /** Adds a {@code const char *const *} that ends with NULL. */
    Struct putTexts(List<String> values) {
        ByteBuffer list = ByteBuffer.allocate(Long.BYTES * (values.size() + 1)).order(ByteOrder.nativeOrder());
        values.forEach(value -> list.putLong(Pointer.nativeValue(own(encode(value)))));
        return putPointer(own(list.array()));
    }

    /** Adds the address and the layout of an array that is lent to the call, or two NULLs for null. */
    Struct putArray(Call call, String label, NdArray array, Call.Access access) {
        if (array == null) {
            return putPointer(null).putPointer(null);
        }
        return putPointer(array.storage().lend(call, label, access)).putPointer(own(array.layout().bytes()));
    }

    private Memory own(byte[] bytes) {
        Memory copy = new Memory(bytes.length);
        copy.write(0, bytes, 0, bytes.length);
        owned.add(copy);
        return copy;
    }

    /** Returns a C string. */
    static byte[] encode(String text) {
        if (text.indexOf('\0') >= 0) {
            throw CuferryException.badArgument("a text for cuferry cannot hold a NUL character.");
        }
        byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
        return Arrays.copyOf(encoded, encoded.length + 1);
    }

    int readInt() {
        return aligned(Integer.BYTES).getInt();
    }

    long readLong() {
        return aligned(Long.BYTES).getLong();
    }

    double readDouble() {
        return aligned(Double.BYTES).getDouble();
    }

    /** Reads a {@code char[capacity]}. */
    String readText(int capacity) {
        int start = fields.position();
        int length = 0;
        while (length < capacity && fields.get(start + length) != 0) {
            length++;
        }
        fields.position(start + capacity);
        return new String(fields.array(), start, length, StandardCharsets.UTF_8);
    }

    private ByteBuffer aligned(int bytes) {
        return fields.position((fields.position() + bytes - 1) / bytes * bytes);
    }
}
