package cuferry;

import com.sun.jna.Pointer;
import java.lang.reflect.Array;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Java arrays of equal length, which a call sees as one native copy. JNA's own copy would go both ways for inputs and
 * outputs alike, overwrite the array after a failure, and need the rows joined on the heap first.
 */
final class HeapStorage implements Storage {
    /** The collector waits for each slice, and so do an interrupt and the time limit. */
    private static final int SLICE_ELEMENTS = 1 << 18;

    private final Object[] rows;
    private final int rowLength;
    private final int elementBytes;

    HeapStorage(Object[] given, ElementType type) {
        rows = given.clone();
        rowLength = rows.length == 0 ? 0 : length(0);
        elementBytes = type.bytes();
        for (int row = 1; row < rows.length; row++) {
            if (length(row) != rowLength) {
                throw CuferryException.badArgument("the rows are ragged: row " + row + " has " + length(row)
                    + " values, row 0 has " + rowLength + ".");
            }
        }
    }

    int rowLength() {
        return rowLength;
    }

    long bytes() {
        return (long) rows.length * rowLength * elementBytes;
    }

    @Override
    public Pointer lend(Call call, String name, Call.Access access) {
        if (rowLength > 0) {
            call.claim(name, rows, access);
        }
        Block copy = Block.ordinary("the native copy of " + name, bytes());
        call.atEnd(copy::close);
        Pointer memory = copy.lend(call, name, access);
        if (access.reads()) {
            copyUnlessDue(memory, JavaArrays::toNative, call);
        }
        if (access.writes() && call.ownsOutputs()) {
            call.onResults(() -> copyUnlessDue(memory, JavaArrays::fromNative, call));
        } else if (access.writes()) {
            // Never stopped: half a copy would ruin the caller's array.
            call.onResults(() -> copy(memory, JavaArrays::fromNative, call, () -> false));
        }
        return memory;
    }

    private void copyUnlessDue(Pointer memory, JavaArrays.Copier copier, Call call) {
        copy(memory, copier, call, call::isDue);
        call.stopIfDue();
    }

    /** Stops early by returning, since an exception would let the memory be freed under the other threads. */
    private void copy(Pointer memory, JavaArrays.Copier copier, Call call, BooleanSupplier stop) {
        long elements = (long) rows.length * rowLength;
        int threads = elements < 2 * SLICE_ELEMENTS ? 1 : (int) Math.min(call.mostThreads(), elements / SLICE_ELEMENTS);
        long share = (elements + threads - 1) / threads;
        IntStream parts = IntStream.range(0, threads);
        (threads > 1 ? parts.parallel() : parts).forEach(part -> {
            long end = Math.min(elements, (part + 1) * share);
            for (long at = part * share; at < end && !stop.getAsBoolean(); at += SLICE_ELEMENTS) {
                copySlice(memory, copier, at, Math.min(end, at + SLICE_ELEMENTS));
            }
        });
    }

    private void copySlice(Pointer memory, JavaArrays.Copier copier, long begin, long end) {
        for (long at = begin; at < end;) {
            int start = (int) (at % rowLength);
            int count = (int) Math.min(rowLength - start, end - at);
            copier.copy(rows[(int) (at / rowLength)], start, count, memory, at * elementBytes);
            at += count;
        }
    }

    private int length(int row) {
        if (rows[row] == null) {
            throw CuferryException.badArgument("row " + row + " is null.");
        }
        return Array.getLength(rows[row]);
    }
}
