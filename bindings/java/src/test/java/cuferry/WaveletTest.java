package cuferry;

import static cuferry.Support.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;

class WaveletTest {
    private static final RunOptions RUN = RunOptions.DEFAULT;
    private static final int SAMPLES = 20;
    private static final int PAD = 25;
    private static final double RATE = 10;
    private static final double F0 = 0.25;
    private static final double K = 2 * Math.PI * F0;
    private static final DoubleUnaryOperator LOGNORMAL = ratio -> Math.exp(-Math.pow(K * Math.log(ratio), 2) / 2);
    private static final DoubleUnaryOperator MORLET =
        ratio -> Math.exp(-Math.pow(K * (ratio - 1), 2) / 2) - Math.exp(-K * K * (ratio * ratio + 1) / 2);
    private static final WaveletOptions OPTIONS = WaveletOptions.DEFAULT.withSampleRate(RATE).withF0(F0).withPad(PAD);
    private static final double[] F = {1, 2};
    private static final double[] G = {1.5, 2.5, 1.25};

    private final Random random = new Random(1);
    private final double[][] x = twoSignals();

    private double[][] twoSignals() {
        return new double[][] {random.doubles(SAMPLES).toArray(), random.doubles(SAMPLES).toArray()};
    }

    /** Returns the real and the imaginary part of each W(f, t) in turn, by plain DFTs. */
    private static double[] formula(double[] signal, double f, DoubleUnaryOperator wavelet) {
        double[] parts = new double[2 * SAMPLES];
        for (int bin = 1; 2 * bin < PAD; bin++) {
            double gain = wavelet.applyAsDouble(bin * RATE / PAD / f) / PAD;
            for (int t = 0; t < SAMPLES; t++) {
                for (int s = 0; s < SAMPLES; s++) {
                    parts[2 * t] += signal[s] * gain * Math.cos(2 * Math.PI * bin * (t - s) / PAD);
                    parts[2 * t + 1] += signal[s] * gain * Math.sin(2 * Math.PI * bin * (t - s) / PAD);
                }
            }
        }
        return parts;
    }

    /** Returns the real and imaginary parts of B, and the bicoherence, of three transforms over a range of samples. */
    private static double[] cell(double[] a, double[] b, double[] c, int begin, int end) {
        double real = 0;
        double imaginary = 0;
        double pairs = 0;
        double thirds = 0;
        for (int at = 2 * begin; at < 2 * end; at += 2) {
            double pairReal = a[at] * b[at] - a[at + 1] * b[at + 1];
            double pairImaginary = a[at] * b[at + 1] + a[at + 1] * b[at];
            real += pairReal * c[at] + pairImaginary * c[at + 1];
            imaginary += pairImaginary * c[at] - pairReal * c[at + 1];
            pairs += pairReal * pairReal + pairImaginary * pairImaginary;
            thirds += c[at] * c[at] + c[at + 1] * c[at + 1];
        }
        double coherence = (real * real + imaginary * imaginary) / (pairs * thirds);
        return new double[] {real / (end - begin), imaginary / (end - begin), coherence};
    }

    @Test
    void transformsMatchTheFormula() {
        double[][][] batch = new double[2][G.length][2 * SAMPLES];
        Cuferry.waveletTransform(NdArray.of(x), NdArray.of(G), NdArray.of(batch).as(ElementType.COMPLEX128),
            OPTIONS.withWavelet(WaveletOptions.Wavelet.MORLET), RUN);
        double[][] one = Cuferry.waveletTransform(x[0], G, OPTIONS, RUN);
        for (int j = 0; j < G.length; j++) {
            assertArrayEquals(formula(x[0], G[j], LOGNORMAL), one[j], 1e-13);
            assertArrayEquals(formula(x[0], G[j], MORLET), batch[0][j], 1e-13);
            assertArrayEquals(formula(x[1], G[j], MORLET), batch[1][j], 1e-13);
        }
        assertEquals(0, Cuferry.waveletTransform(x[0], new double[0], OPTIONS, RUN).length);
    }

    @Test
    void bispectraMatchTheFormula() {
        double[][] y = twoSignals();
        double[][] z = twoSignals();
        WaveletOptions options = OPTIONS.withWindow(10).withHop(3).withTrimEdges(true).withFrequencies2(G);
        long[] shape = options.bispectrumShape(new long[] {2, SAMPLES}, F.length);
        assertArrayEquals(new long[] {2, 4, 2, 3}, shape);
        double[] cross = new double[2 * 48];
        Cuferry.waveletBispectrum(NdArray.of(x), NdArray.of(y), NdArray.of(z), NdArray.of(F),
            NdArray.of(cross).as(ElementType.COMPLEX128).reshape(shape), BispectrumOutput.STACK, options, RUN);
        double[] own = new double[48];
        Cuferry.waveletBispectrum(
            NdArray.of(x), NdArray.of(F), NdArray.of(own).reshape(shape), BispectrumOutput.BICOHERENCE, options, RUN);
        for (int at = 0; at < 48; at++) {
            int signal = at / 24;
            double f = F[at / 3 % 2];
            double g = G[at % 3];
            int start = at / 6 % 4 * 3;
            int cone = (int) Math.ceil(3 * F0 * RATE / Math.min(f, g));
            int begin = Math.max(start, cone);
            int end = Math.min(start + 10, SAMPLES - cone);
            double[] a = formula(x[signal], f, LOGNORMAL);
            double[] three =
                cell(a, formula(y[signal], g, LOGNORMAL), formula(z[signal], f + g, LOGNORMAL), begin, end);
            assertArrayEquals(Arrays.copyOf(three, 2), Arrays.copyOfRange(cross, 2 * at, 2 * at + 2), 1e-13);
            double[] one = cell(a, formula(x[signal], g, LOGNORMAL), formula(x[signal], f + g, LOGNORMAL), begin, end);
            assertEquals(one[2], own[at], 1e-10);
        }
        assertArrayEquals(new long[] {5, 6, 7, 4, 2, 3}, options.bispectrumShape(new long[] {5, 6, 7, SAMPLES}, 2));
    }

    @Test
    void threeCosinesGiveAnEighthAndTheirPhase() {
        double[] wide = new double[64];
        float[] narrow = new float[64];
        for (int t = 0; t < 64; t++) {
            double turn = Math.PI * t / 32;
            wide[t] = Math.cos(8 * turn + 0.5) + Math.cos(12 * turn + 0.25) + Math.cos(20 * turn);
            narrow[t] = (float) wide[t];
        }
        double[] f = {8, 12, 30};
        WaveletOptions options = WaveletOptions.DEFAULT.withSampleRate(64).withF0(4).withPad(64);
        double[] row = Cuferry.waveletBispectrum(wide, f, BispectrumOutput.STACK, options, RUN)[0][0];
        assertArrayEquals(new double[] {Math.cos(0.75) / 8, Math.sin(0.75) / 8, Double.NaN},
            Arrays.copyOfRange(row, 2, 5), 1e-12);
        WaveletOptions single = options.withPrecision(Precision.SINGLE);
        float[][][] magnitude = Cuferry.waveletBispectrum(narrow, f, BispectrumOutput.MAGNITUDE, single, RUN);
        assertEquals(0.125, magnitude[0][1][0], 1e-5);
        assertEquals(Math.cos(0.5) / 2, Cuferry.waveletTransform(narrow, f, options, RUN)[0][0], 1e-6);
        float[][] rounded = new float[3][128];
        Cuferry.waveletTransform(
            NdArray.of(wide), NdArray.of(f), NdArray.of(rounded).as(ElementType.COMPLEX64), single, RUN);
        assertEquals(Math.sin(0.25) / 2, rounded[1][1], 1e-5);
    }

    @Test
    void logFrequenciesAreEvenlySpacedInOctaves() {
        assertArrayEquals(new double[] {1, 2, 4, 8}, Cuferry.logFrequencies(1, 9, 1));
        assertEquals(3 * Math.sqrt(2), Cuferry.logFrequencies(3, 6)[16], 1e-14);
        assertFails(Status.BAD_ARGUMENT, "voices", () -> Cuferry.logFrequencies(1, 2, 0));
    }

    @Test
    void zeroIsNotTakenForTheDefault() {
        assertFails(Status.BAD_ARGUMENT, "sample rate", () -> OPTIONS.withSampleRate(0));
        assertFails(Status.BAD_ARGUMENT, "f0", () -> OPTIONS.withF0(0));
        assertFails(Status.BAD_ARGUMENT, "pad", () -> OPTIONS.withPad(0));
        assertFails(Status.BAD_ARGUMENT, "window", () -> OPTIONS.withWindow(0));
        assertFails(Status.BAD_ARGUMENT, "hop", () -> OPTIONS.withHop(0));
    }

    @Test
    void badArgumentsAreRefused() {
        double[] v = x[0];
        BispectrumOutput stack = BispectrumOutput.STACK;
        assertFails(Status.BAD_ARGUMENT, "5.5", () -> Cuferry.waveletTransform(v, new double[] {5.5}, OPTIONS, RUN));
        assertFails(Status.BAD_ARGUMENT, "19", () -> Cuferry.waveletTransform(v, F, OPTIONS.withPad(19), RUN));
        assertFails(Status.BAD_ARGUMENT, "window", () -> Cuferry.waveletTransform(v, F, OPTIONS.withWindow(5), RUN));
        assertFails(Status.BAD_ARGUMENT, "waveletTransform: frequencies2",
            () -> Cuferry.waveletTransform(v, F, OPTIONS.withFrequencies2(G), RUN));
        assertFails(Status.BAD_ARGUMENT, "21",
            () -> Cuferry.waveletBispectrum(v, F, stack, OPTIONS.withWindow(21), RUN));
        assertFails(Status.BAD_ARGUMENT, "waveletBispectrum: ",
            () -> Cuferry.waveletBispectrum(v, F, BispectrumOutput.MEAN, OPTIONS, RUN));
        assertFails(Status.BAD_TYPE, "float[]",
            () -> Cuferry.waveletBispectrum(v, F, stack, OPTIONS.withPrecision(Precision.SINGLE), RUN));
        assertFails(Status.BAD_ARGUMENT, "bispectrumShape: ", () -> OPTIONS.bispectrumShape(new long[] {26}, 1));
    }
}
