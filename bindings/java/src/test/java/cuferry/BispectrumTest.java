package cuferry;

import static cuferry.Support.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BispectrumTest {
    private static final RunOptions RUN = RunOptions.DEFAULT;
    private static final int NFFT = 7;
    private static final int HOP = 5;
    private static final double[] HANN =
        IntStream.range(0, NFFT).mapToDouble(t -> 0.5 - 0.5 * Math.cos(2 * Math.PI * t / NFFT)).toArray();

    private final Random random = new Random(1);
    private final double[] x = random.doubles(23).toArray();
    private final BispectrumOptions options = BispectrumOptions.of(NFFT).withHop(HOP).withRemoveMean(true)
        .withBins(-2, 3).withTaper(BispectrumOptions.Taper.HANN);

    /** Returns the magnitude and the phase of a bin. */
    private static double[] dft(double[] signal, int window, int bin) {
        double mean = Arrays.stream(signal, window * HOP, window * HOP + NFFT).sum() / NFFT;
        double real = 0;
        double imaginary = 0;
        for (int t = 0; t < NFFT; t++) {
            real += (signal[window * HOP + t] - mean) * HANN[t] * Math.cos(2 * Math.PI * bin * t / NFFT);
            imaginary -= (signal[window * HOP + t] - mean) * HANN[t] * Math.sin(2 * Math.PI * bin * t / NFFT);
        }
        return new double[] {Math.hypot(real, imaginary), Math.atan2(imaginary, real)};
    }

    /** Returns the real and imaginary parts of B at those indices. */
    private static double[] formula(double[][] signals, int window, int j, int k) {
        double[] a = dft(signals[0], window, j - 2);
        double[] b = dft(signals[1], window, k - 2);
        double[] c = dft(signals[2], window, j + k - 4);
        double phase = a[1] + b[1] - c[1];
        return new double[] {a[0] * b[0] * c[0] * Math.cos(phase), a[0] * b[0] * c[0] * Math.sin(phase)};
    }

    @Test
    void stacksAndMeansMatchTheFormula() {
        double[][] three = {x, random.doubles(23).toArray(), random.doubles(23).toArray()};
        assertArrayEquals(new long[] {4, 5, 5}, options.shape(23, BispectrumOutput.STACK));
        double[][][] cross = new double[4][5][10];
        Cuferry.bispectrum(NdArray.of(x), NdArray.of(three[1]), NdArray.of(three[2]),
            NdArray.of(cross).as(ElementType.COMPLEX128), BispectrumOutput.STACK, options.withTaper(HANN), RUN);
        double[][][] magnitude = Cuferry.windowedBispectrum(x, options, RUN);
        double[][] mean = Cuferry.meanBispectrum(x, options, RUN);
        for (int j = 0; j < 5; j++) {
            for (int k = 0; k < 5; k++) {
                double[] sum = new double[2];
                for (int w = 0; w < 4; w++) {
                    double[] parts = Arrays.copyOfRange(cross[w][j], 2 * k, 2 * k + 2);
                    assertArrayEquals(formula(three, w, j, k), parts, 1e-12);
                    double[] own = formula(new double[][] {x, x, x}, w, j, k);
                    assertEquals(Math.hypot(own[0], own[1]), magnitude[w][j][k], 1e-12);
                    Arrays.setAll(sum, part -> sum[part] + own[part] / 4);
                }
                assertArrayEquals(sum, Arrays.copyOfRange(mean[j], 2 * k, 2 * k + 2), 1e-12);
            }
        }
        assertArrayEquals(new double[] {-4, -2, 0, 2, 4}, options.frequencies(14));
    }

    /** Returns the magnitude and the phase of a bin of the 5 complex samples from {@code first} on, padded to 8. */
    private static double[] paddedDft(double[] parts, int first, int bin) {
        double real = 0;
        double imaginary = 0;
        for (int t = 0; t < 5; t++) {
            double angle = -2 * Math.PI * bin * t / 8;
            real += parts[2 * (first + t)] * Math.cos(angle) - parts[2 * (first + t) + 1] * Math.sin(angle);
            imaginary += parts[2 * (first + t)] * Math.sin(angle) + parts[2 * (first + t) + 1] * Math.cos(angle);
        }
        return new double[] {Math.hypot(real, imaginary), Math.atan2(imaginary, real)};
    }

    @Test
    void batchesOfComplexSignalsArePaddedAndPooled() {
        double[] parts = random.doubles(2 * 2 * 3 * 11).toArray();
        NdArray signals = NdArray.of(parts).as(ElementType.COMPLEX128).reshape(2, 3, 11);
        BispectrumOptions padded = BispectrumOptions.of(8).withWindow(5).withBins(1, 3).withBins2(-2, 2);
        long[] shape = padded.shape(signals.shape(), BispectrumOutput.MAGNITUDE);
        assertArrayEquals(new long[] {2, 3, 2, 2, 4}, shape);
        double[] magnitude = new double[96];
        Cuferry.bispectrum(signals, NdArray.of(magnitude).reshape(shape), BispectrumOutput.MAGNITUDE, padded, RUN);
        double[] mean = new double[2 * 24];
        Cuferry.bispectrum(signals, NdArray.of(mean).as(ElementType.COMPLEX128).reshape(3, 2, 4),
            BispectrumOutput.MEAN, padded.withPool(0), RUN);
        double[] expected = new double[2 * 24];
        for (int at = 0; at < 96; at++) {
            int first = at / 16 * 11 + at / 8 % 2 * 5;
            double[] a = paddedDft(parts, first, at / 4 % 2 + 1);
            double[] b = paddedDft(parts, first, at % 4 - 2);
            double[] c = paddedDft(parts, first, at / 4 % 2 + at % 4 - 1);
            assertEquals(a[0] * b[0] * c[0], magnitude[at], 1e-12);
            int cell = at / 16 % 3 * 8 + at % 8;
            expected[2 * cell] += a[0] * b[0] * c[0] * Math.cos(a[1] + b[1] - c[1]) / 4;
            expected[2 * cell + 1] += a[0] * b[0] * c[0] * Math.sin(a[1] + b[1] - c[1]) / 4;
        }
        assertArrayEquals(expected, mean, 1e-12);
        assertArrayEquals(new long[] {2, 2, 4}, padded.withPool(-2).shape(signals.shape(), BispectrumOutput.MEAN));
        assertEquals(8, Cuferry.meanBispectrum(x, padded, RUN)[1].length);
        assertArrayEquals(new double[] {1, 2}, padded.withPool(0).frequencies(8));
        assertArrayEquals(new double[] {-2, -1, 0, 1}, padded.frequencies2(8));
    }

    @Test
    void aCoupledTriadHasItsKnownValues() {
        double[] wide = new double[48];
        float[] narrow = new float[48];
        for (int t = 0; t < 48; t++) {
            wide[t] = Math.cos(Math.PI * t * 2 / 8) + Math.cos(Math.PI * t * 3 / 8) + Math.cos(Math.PI * t * 5 / 8);
            narrow[t] = (float) wide[t];
        }
        assertEquals(512, Cuferry.windowedBispectrum(narrow, 16, 8)[4][2][3], 1e-3);
        assertEquals(512, Cuferry.windowedBispectrum(wide, 16, 16)[2][3][2], 1e-9);
        assertEquals(512, Cuferry.meanBispectrum(narrow, BispectrumOptions.of(16), RUN)[2][6], 1e-3);
        assertEquals(1, Cuferry.bicoherence(narrow, BispectrumOptions.of(16), RUN)[2][3], 1e-6);
        assertEquals(1, Cuferry.bicoherence(wide, BispectrumOptions.of(16), RUN)[2][3], 1e-12);
    }

    @Test
    void badWindowsAreRefused() {
        assertFails(Status.BAD_ARGUMENT, "nfft", () -> Cuferry.windowedBispectrum(x, 0, 1));
        assertFails(Status.BAD_ARGUMENT, "hop", () -> Cuferry.windowedBispectrum(x, 8, -1));
        assertFails(Status.BAD_ARGUMENT, "24", () -> Cuferry.windowedBispectrum(x, 24, 1));
        assertFails(Status.BAD_ARGUMENT, "empty", () -> options.withBins(3, 3));
        assertFails(Status.BAD_ARGUMENT, "empty", () -> options.withBins2(0, 0));
        assertFails(Status.BAD_ARGUMENT, "window", () -> options.withWindow(0));
        assertFails(Status.BAD_ARGUMENT, "window", () -> Cuferry.bicoherence(x, options.withWindow(8), RUN));
        assertFails(Status.BAD_ARGUMENT, "pool", () -> Cuferry.bicoherence(x, options.withPool(0), RUN));
        assertFails(Status.BAD_ARGUMENT, "taper", () -> Cuferry.bicoherence(x, options.withTaper(new double[3]), RUN));
        assertFails(Status.OUT_OF_HOST_MEMORY, "NativeArray",
            () -> Cuferry.windowedBispectrum(new float[9999], 999, 1));
    }
}
