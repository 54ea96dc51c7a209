package cuferry;

import static cuferry.Support.assertFails;
import static cuferry.Support.direct;
import static cuferry.Support.square;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class ArrayTest {
    private static final double[] EXPECTED = {0, 5, 5, 0};
    private final NdArray x = NdArray.of(new double[][] {{0, 0}, {3, 4}});

    @Test
    void buffersCountFromPositionToLimit() {
        DoubleBuffer in = direct(9, 0, 0, 3, 4, 9).position(1).limit(5).asReadOnlyBuffer();
        DoubleBuffer out = direct(7, 7, 7, 7, 7, 7, 7).position(2).limit(6);
        square(NdArray.of(in).reshape(2, 2), NdArray.of(out).reshape(2, 2));
        assertEquals(2, out.position());
        assertEquals(direct(7, 7, 0, 5, 5, 0, 7), out.clear());
    }

    @Test
    void unusableBuffersAreRefused() {
        assertFails(Status.BAD_ARGUMENT, "not direct", () -> NdArray.of(DoubleBuffer.allocate(4)));
        assertFails(Status.BAD_ARGUMENT, "nativeOrder", () -> NdArray.of(ByteBuffer.allocateDirect(8).asFloatBuffer()));
        NdArray readOnly = NdArray.of(direct(EXPECTED).asReadOnlyBuffer()).reshape(2, 2);
        assertFails(Status.BAD_ARGUMENT, "read-only", () -> square(x, readOnly));
    }

    @Test
    void badRowsAndShapesAreRefused() {
        assertFails(Status.BAD_ARGUMENT, "row 1 has 1", () -> Cuferry.distanceMatrix(new double[][] {{1, 2}, {3}}));
        assertFails(Status.BAD_ARGUMENT, "row 1 is null", () -> Cuferry.distanceMatrix(new double[][] {{1}, null}));
        assertFails(Status.BAD_ARGUMENT, "as many rows", () -> NdArray.of(new float[][][] {{{1}}, {{1}, {2}}}));
        assertFails(Status.BAD_ARGUMENT, "[2, 3]", () -> Cuferry.distanceMatrix(new double[5], 2, 3));
        assertFails(Status.BAD_ARGUMENT, "negative", () -> x.reshape(-2, -2));
        assertFails(Status.BAD_ARGUMENT, "dimensions", () -> x.reshape(new long[65]));
        assertFails(Status.BAD_ARGUMENT, "too large", () -> NativeArray.allocate(ElementType.INT8, 1L << 62, 4));
        assertFails(Status.OUT_OF_HOST_MEMORY, "bytes", () -> NativeArray.allocate(ElementType.INT8, 1L << 60));
    }

    @Test
    void overlapIsRefused() {
        NdArray buffer = NdArray.of(direct(EXPECTED)).reshape(2, 2);
        double[] row = new double[2];
        assertFails(Status.BAD_ARGUMENT, "overlap", () -> square(x, x));
        assertFails(Status.BAD_ARGUMENT, "overlap", () -> square(buffer, buffer));
        assertFails(Status.BAD_ARGUMENT, "twice", () -> square(x, NdArray.of(new double[][] {row, row})));
    }

    @Test
    void aFailedCallLeavesAJavaArrayAlone() {
        double[] out = {1, 2, 3};
        assertFails(Status.BAD_ARGUMENT, "out", () -> square(x, NdArray.of(out)));
        assertArrayEquals(new double[] {1, 2, 3}, out);
    }

    @Test
    void bytesCanBeReadAsAnotherType() {
        long[] bits = new long[4];
        square(x, NdArray.of(bits).as(ElementType.FLOAT64).reshape(2, 2));
        assertArrayEquals(EXPECTED, Arrays.stream(bits).mapToDouble(Double::longBitsToDouble).toArray());
        assertArrayEquals(new long[] {2, 1}, x.as(ElementType.COMPLEX128).shape());
        assertFails(Status.BAD_ARGUMENT, "whole number", () -> NdArray.of(new int[3]).as(ElementType.INT64));
    }

    @Test
    void nativeArraysServeAsInputAndOutput() {
        try (NativeArray in = NativeArray.pinned(ElementType.FLOAT64, 2, 2);
             NativeArray out = NativeArray.allocate(ElementType.FLOAT64, 4)) {
            in.write(2, new double[] {3, 4});
            square(in, out.reshape(2, 2));
            double[] result = new double[4];
            out.read(0, result);
            assertArrayEquals(EXPECTED, result);
            assertThrows(IndexOutOfBoundsException.class, () -> out.read(1, result));
            assertThrows(IndexOutOfBoundsException.class, () -> out.write(-1, new double[1]));
            assertFails(Status.BAD_TYPE, "FLOAT32", () -> out.read(0, new float[1]));
        }
    }

    @Test
    void indicesPassTwoToThe31() {
        try (NativeArray array = NativeArray.allocate(ElementType.UINT8, (1L << 31) + 2)) {
            array.write(1L << 31, new byte[] {7, 8});
            byte[] end = new byte[3];
            array.read((1L << 31) - 1, end);
            assertArrayEquals(new byte[] {0, 7, 8}, end);
        }
    }

    @Test
    void closingInMidCallWaitsForTheCall() {
        NativeArray in = NativeArray.pinned(ElementType.FLOAT64, 2, 2);
        in.write(2, new double[] {3, 4});
        double[] out = new double[4];
        Cuferry.distanceMatrix(in, NdArray.of(out).reshape(2, 2), Metric.EUCLIDEAN,
            RunOptions.DEFAULT.withProgress(fraction -> in.close()));
        assertArrayEquals(EXPECTED, out);
        assertFails(Status.BAD_ARGUMENT, "closed", () -> in.read(0, out));
        assertFails(Status.BAD_ARGUMENT, "closed", () -> square(in.reshape(2, 2), x));
    }
}
