package cuferry;

import static cuferry.Support.assertFails;
import static cuferry.Support.direct;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.DoubleBuffer;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Transposes, slices, strides and axes, in host memory. */
class ViewTest {
    private static final RunOptions RUN = RunOptions.DEFAULT;
    private final NdArray matrix = NdArray.of(new double[][] {{5, 1, 4}, {2, 6, 3}});

    /** Returns the elements in row-major order. A filter of one 1 copies them. */
    static double[] elements(NdArray view) {
        double[] out = new double[(int) view.size()];
        copy(view, NdArray.of(out).reshape(view.shape()));
        return out;
    }

    static void copy(NdArray from, NdArray to) {
        Cuferry.convolve(from, NdArray.of(new double[] {1}), to, ConvolveOptions.DEFAULT, RUN);
    }

    @Test
    void randomSlicesHoldTheElementsThatALoopFinds() {
        Random random = new Random(4);
        NdArray grid = NdArray.of(IntStream.range(0, 70).asDoubleStream().toArray()).reshape(7, 10);
        for (int trial = 0; trial < 20; trial++) {
            int begin = random.nextInt(10);
            int end = begin + 1 + random.nextInt(10 - begin);
            int step = (1 + random.nextInt(4)) * (random.nextBoolean() ? 1 : -1);
            int row = random.nextInt(6);
            double[] expected = IntStream.iterate(step > 0 ? begin : end - 1, j -> j >= begin && j < end, j -> j + step)
                .flatMap(j -> IntStream.of(10 * row + j, 10 * row + 10 + j)).asDoubleStream().toArray();
            assertArrayEquals(expected, elements(grid.slice(-1, begin, end, step).transpose().slice(1, row, row + 2)));
        }
    }

    @Test
    void stridesMayRepeatAndGoBackwards() {
        assertArrayEquals(new double[] {3, 2, 1, 3, 2, 1},
            elements(matrix.strided(5, new long[] {2, 3}, new long[] {0, -2})));
        assertArrayEquals(new double[] {2, 6, 3}, elements(matrix.slice(0, 1, 2).reshape(3)));
        assertEquals(0, matrix.slice(1, 3, 3).transpose().reshape(0).size());
    }

    @Test
    void anOutputViewLeavesTheRestAlone() {
        DoubleBuffer buffer = direct(9, 9, 9, 9, 9, 9, 9, 9);
        copy(matrix, NdArray.of(buffer).reshape(4, 2).slice(0, 1, 4).transpose());
        assertEquals(direct(9, 9, 5, 2, 1, 6, 4, 3), buffer);
        double[][] whole = new double[3][2];
        copy(matrix, NdArray.of(whole).transpose());
        assertArrayEquals(new double[][] {{5, 2}, {1, 6}, {4, 3}}, whole);
        assertFails(Status.BAD_ARGUMENT, "written whole",
            () -> copy(matrix, NdArray.of(new double[2][4]).slice(1, 0, 3)));
    }

    @Test
    void viewsCannotLeaveTheirArray() {
        long[] two = {2};
        assertFails(Status.BAD_ARGUMENT, "no slice", () -> matrix.slice(0, 1, 3));
        assertFails(Status.BAD_ARGUMENT, "no slice", () -> matrix.slice(0, 0, 1, 0));
        assertFails(Status.BAD_ARGUMENT, "no axis", () -> matrix.slice(-3, 0, 1));
        assertFails(Status.BAD_ARGUMENT, "within", () -> matrix.strided(3, two, new long[] {3}));
        assertFails(Status.BAD_ARGUMENT, "within", () -> matrix.strided(0, two, new long[] {-1}));
        assertFails(Status.BAD_ARGUMENT, "within", () -> matrix.strided(1, two, new long[] {Long.MAX_VALUE}));
        assertFails(Status.BAD_ARGUMENT, "within", () -> matrix.strided(0, two, new long[0]));
        assertFails(Status.BAD_ARGUMENT, "not dense", () -> matrix.transpose().reshape(6));
        assertFails(Status.BAD_ARGUMENT, "not dense", () -> matrix.transpose().as(ElementType.INT64));
    }

    @Test
    void anyAxisOfALongShapeIsTaken() {
        NdArray deep = matrix.reshape(2, 1, 1, 1, 1, 3);
        assertArrayEquals(new int[] {1, 2, 0, 0, 2, 1}, Cuferry.argsort(deep, SortOptions.DEFAULT, RUN));
        assertArrayEquals(new int[] {1, 0, 1, 0, 1, 0}, Cuferry.argsort(deep, SortOptions.DEFAULT.withAxis(0), RUN));
        assertArrayEquals(new double[] {5, 2, 1, 6, 4, 3}, elements(deep.transpose()));

        double[] out = new double[3];
        NdArray filter = NdArray.of(new double[] {1, 10});
        ConvolveOptions down = ConvolveOptions.DEFAULT.withAxis(0).withLags(0, 1);
        Cuferry.correlate(deep, filter, NdArray.of(out).reshape(1, 1, 1, 1, 1, 3), down, RUN);
        assertArrayEquals(new double[] {25, 61, 34}, out);
        assertFails(Status.BAD_ARGUMENT, "1 lags",
            () -> Cuferry.correlate(matrix, filter, NdArray.of(new double[2][3]), down, RUN));
    }
}
