package cuferry;

import static cuferry.Support.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cuferry.ConvolveOptions.Method;
import cuferry.ConvolveOptions.Mode;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ConvolutionTest {
    private static final RunOptions RUN = RunOptions.DEFAULT;
    private static final ConvolveOptions FULL = ConvolveOptions.DEFAULT;
    private final float[] signal = {1, 2, 3, 4};
    private final float[] filter = {1, 10};

    private static double[] doubles(long[] values) {
        return Arrays.stream(values).asDoubleStream().toArray();
    }

    @Test
    void everyMethodMatchesTheDirectSum() {
        Random random = new Random(1);
        for (int trial = 0; trial < 6; trial++) {
            long[] a = random.longs(1 + random.nextInt(300), -999, 999).toArray();
            long[] b = random.longs(1 + random.nextInt(300), -999, 999).toArray();
            long[] convolution = new long[a.length + b.length - 1];
            long[] correlation = convolution.clone();
            for (int i = 0; i < a.length; i++) {
                for (int j = 0; j < b.length; j++) {
                    convolution[i + j] += a[i] * b[j];
                    correlation[i - j + b.length - 1] += a[i] * b[j];
                }
            }
            assertArrayEquals(convolution, Cuferry.convolve(a, b));
            assertArrayEquals(correlation, Cuferry.correlate(a, b));
            assertArrayEquals(doubles(convolution), Cuferry.convolve(doubles(a), doubles(b)), 1e-6);
            assertArrayEquals(doubles(correlation), Cuferry.correlate(doubles(a), doubles(b)), 1e-6);
            boolean fft = trial % 2 == 0;
            ConvolveOptions forced = FULL.withMethod(fft ? Method.FFT : Method.DIRECT);
            assertArrayEquals(convolution, Cuferry.convolve(a, b, forced, RUN));
            assertTrue(Cuferry.lastReport().method().contains(fft ? "fft" : "direct"));
        }
    }

    @Test
    void modesAndLagsAreSciPys() {
        assertArrayEquals(new float[] {1, 12, 23, 34, 40}, Cuferry.convolve(signal, filter));
        assertArrayEquals(new float[] {10, 21, 32, 43, 4}, Cuferry.correlate(signal, filter));
        assertArrayEquals(new float[] {1, 12, 23, 34}, Cuferry.convolve(signal, filter, FULL.withMode(Mode.SAME), RUN));
        assertArrayEquals(new float[] {12, 23}, Cuferry.convolve(filter, signal, FULL.withMode(Mode.SAME), RUN));
        assertArrayEquals(new float[] {12, 23, 34}, Cuferry.convolve(filter, signal, FULL.withMode(Mode.VALID), RUN));
        assertArrayEquals(new float[] {21, 32}, Cuferry.correlate(signal, filter, FULL.withLags(0, 2), RUN));
        assertArrayEquals(new float[0], Cuferry.convolve(signal, new float[0], FULL.withMode(Mode.SAME), RUN));
    }

    @Test
    void matlabsModesAndTheLengthsComeFromTheLibrary() {
        ConvolveOptions same = FULL.withMode(Mode.MATLAB_SAME);
        assertArrayEquals(new float[] {12, 23, 34, 40}, Cuferry.convolve(signal, filter, same, RUN));
        assertArrayEquals(new long[] {7, 2, 5, 2, 0},
            Arrays.stream(Mode.values()).mapToLong(mode -> FULL.withAxis(3).withMode(mode).length(2, 6)).toArray());
        assertArrayEquals(new long[] {0, 0, 1L << 40},
            new long[] {FULL.length(0, 3), FULL.length(3, -1), FULL.length(1L << 40, 1)});
    }

    @Test
    void generalFormsTakeBatchesAndComplexNumbers() {
        double[][] rows = new double[2][3];
        Cuferry.convolve(NdArray.of(new int[][] {{1, 2}, {3, 4}}), NdArray.of(filter), NdArray.of(rows), FULL, RUN);
        assertArrayEquals(new double[][] {{1, 12, 20}, {3, 34, 40}}, rows);
        float[] out = new float[4];
        ElementType complex = ElementType.COMPLEX64;
        Cuferry.correlate(NdArray.of(new float[] {1, 2, 3, 0}).as(complex), NdArray.of(new float[] {0, 1}).as(complex),
            NdArray.of(out).as(complex), FULL, RUN);
        assertArrayEquals(new float[] {2, -1, 0, -3}, out, 1e-9f);
    }

    @Test
    void badRangesAndOverflowAreRefused() {
        assertFails(Status.BAD_ARGUMENT, "[-1, 4)", () -> Cuferry.correlate(signal, filter, FULL.withLags(-2, 0), RUN));
        assertFails(Status.BAD_ARGUMENT, "only",
            () -> Cuferry.convolve(signal, filter, FULL.withLags(0, 1 << 30), RUN));
        assertFails(Status.BAD_ARGUMENT, "no range", () -> FULL.withLags(1, 0));
        assertFails(Status.BAD_ARGUMENT, "result has 5",
            () -> Cuferry.convolve(NdArray.of(signal), NdArray.of(filter), NdArray.of(new float[4]), FULL, RUN));
        assertFails(Status.BAD_ARGUMENT, "overflow", () -> Cuferry.convolve(new long[] {1L << 62}, new long[] {2}));
    }
}
