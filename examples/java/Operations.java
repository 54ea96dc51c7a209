import cuferry.Cuferry;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Runs each built-in operation on data whose answer is known, and fails unless every value is right. */
class Operations {
    public static void main(String[] arguments) {
        check("distances", distances());
        check("sort", sort());
        check("convolution", convolution());
        check("bispectrum", bispectrum());
    }

    private static void check(String name, boolean right) {
        if (!right) {
            throw new AssertionError(name + ": WRONG on " + Cuferry.lastReport().device());
        }
        System.out.println(name + ": right on " + Cuferry.lastReport().device());
    }

    /** Points along a line, 5 apart. */
    private static boolean distances() {
        double[][] points = new double[600][];
        Arrays.setAll(points, i -> new double[] {3 * i, 4 * i});
        double[][] result = Cuferry.distanceMatrix(points);
        return IntStream.range(0, 600)
            .allMatch(i -> IntStream.range(0, 600).allMatch(j -> result[i][j] == 5 * Math.abs(i - j)));
    }

    /** The values start as positions, so they must end in the order of Java's own stable sort. */
    private static boolean sort() {
        int[] values = IntStream.range(0, 100_000).toArray();
        int[] given = Arrays.stream(values).map(i -> i % 9973 * 0x9E3779B1).toArray();
        int[] expected = Arrays.stream(values).boxed().sorted((i, j) -> Integer.compareUnsigned(given[i], given[j]))
            .mapToInt(i -> i).toArray();
        int[] keys = given.clone();
        Cuferry.radixSortPairs(keys, values);
        return Arrays.equals(values, expected)
            && Arrays.equals(keys, Arrays.stream(expected).map(i -> given[i]).toArray());
    }

    /** Ones with themselves give exactly 1, 2, ..., 10000, ..., 2, 1. */
    private static boolean convolution() {
        float[] ones = new float[10_000];
        Arrays.fill(ones, 1);
        float[] result = Cuferry.convolve(ones, ones);
        return IntStream.range(0, 19_999).allMatch(k -> result[k] == Math.min(k + 1, 19_999 - k));
    }

    /** Unit cosines at bins 2, 3 and 5 of 16 have a DFT of 8 at those bins and their mirrors, and of 0 elsewhere. */
    private static boolean bispectrum() {
        double[] signal = new double[16 * 50];
        Arrays.setAll(signal, t -> IntStream.of(2, 3, 5).mapToDouble(bin -> Math.cos(Math.PI * bin * t / 8)).sum());
        double[][][] result = Cuferry.windowedBispectrum(signal, 16, 16);
        int[] dft = {0, 0, 8, 8, 0, 8, 0, 0, 0, 0, 0, 8, 0, 8, 8, 0};
        return IntStream.range(0, 50 * 16 * 16).allMatch(at -> {
            int j = at / 16 % 16;
            int k = at % 16;
            return Math.abs(result[at / 256][j][k] - dft[j] * dft[k] * dft[(j + k) % 16]) < 1e-8;
        });
    }
}
