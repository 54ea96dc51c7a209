package cuferry;

import java.util.ArrayList;
import java.util.List;

/**
 * The operations. They need no set-up, take any size, and may be called from any number of threads.
 *
 * <p>Each has short forms that return a new Java array, and a general form that writes into an {@link NdArray}: a
 * Java array, a direct buffer or a {@link NativeArray}. {@code cuferry.h} states each operation's accuracy.
 *
 * <p>A failure is a {@link CuferryException}. Interrupting the calling thread cancels an operation, which then throws
 * one with {@link Status#CANCELLED} and leaves the thread's interrupt flag set.
 */
public final class Cuferry {
    private Cuferry() {
    }

    /** Returns the Euclidean distances between the rows of {@code x}. */
    public static double[][] distanceMatrix(double[][] x) {
        return distanceMatrix(x, Metric.EUCLIDEAN, RunOptions.DEFAULT);
    }

    /** Returns the distances between the rows of {@code x}. */
    public static double[][] distanceMatrix(double[][] x, Metric metric, RunOptions run) {
        NdArray points = NdArray.of(x);
        double[][] out = JavaArrays.result("distanceMatrix", double[][].class, points.type(), x.length, x.length);
        distanceMatrix(points, NdArray.of(out), metric, run);
        return out;
    }

    /** Returns the Euclidean distances between the rows of a flat, row-major matrix, likewise flat. */
    public static double[] distanceMatrix(double[] x, int rows, int columns) {
        NdArray points = NdArray.of(x).reshape(rows, columns);
        double[] out = JavaArrays.result("distanceMatrix", double[].class, points.type(), (long) rows * rows);
        distanceMatrix(points, NdArray.of(out).reshape(rows, rows), Metric.EUCLIDEAN, RunOptions.DEFAULT);
        return out;
    }

    /** Returns the Euclidean distances between the rows of {@code x}. */
    public static float[][] distanceMatrix(float[][] x) {
        return distanceMatrix(x, Metric.EUCLIDEAN, RunOptions.DEFAULT);
    }

    /** Returns the distances between the rows of {@code x}. */
    public static float[][] distanceMatrix(float[][] x, Metric metric, RunOptions run) {
        NdArray points = NdArray.of(x);
        float[][] out = JavaArrays.result("distanceMatrix", float[][].class, points.type(), x.length, x.length);
        distanceMatrix(points, NdArray.of(out), metric, run);
        return out;
    }

    /** Returns the Euclidean distances between the rows of a flat, row-major matrix, likewise flat. */
    public static float[] distanceMatrix(float[] x, int rows, int columns) {
        NdArray points = NdArray.of(x).reshape(rows, columns);
        float[] out = JavaArrays.result("distanceMatrix", float[].class, points.type(), (long) rows * rows);
        distanceMatrix(points, NdArray.of(out).reshape(rows, rows), Metric.EUCLIDEAN, RunOptions.DEFAULT);
        return out;
    }

    /**
     * Writes the distances between the rows of {@code x} (m by d) into {@code out} (m by m), which is then exactly
     * symmetric with a zero diagonal. Both are {@code FLOAT32} or both {@code FLOAT64}.
     */
    public static void distanceMatrix(NdArray x, NdArray out, Metric metric, RunOptions run) {
        new Call("distance_matrix").in("x", x).out("out", out).options(metric.toStruct()).run(run);
    }

    /** Returns the Euclidean distance from each row of {@code x} to each row of {@code y}. */
    public static double[][] cdist(double[][] x, double[][] y) {
        return cdist(x, y, Metric.EUCLIDEAN, RunOptions.DEFAULT);
    }

    /** Returns the distance from each row of {@code x} to each row of {@code y}. */
    public static double[][] cdist(double[][] x, double[][] y, Metric metric, RunOptions run) {
        NdArray from = NdArray.of(x);
        NdArray to = NdArray.of(y);
        double[][] out = JavaArrays.result("cdist", double[][].class, from.type(), x.length, y.length);
        cdist(from.widthIfNoRows(to), to.widthIfNoRows(from), NdArray.of(out).reshape(x.length, y.length), metric, run);
        return out;
    }

    /** Returns the Euclidean distance from each row of {@code x} to each row of {@code y}. */
    public static float[][] cdist(float[][] x, float[][] y) {
        return cdist(x, y, Metric.EUCLIDEAN, RunOptions.DEFAULT);
    }

    /** Returns the distance from each row of {@code x} to each row of {@code y}. */
    public static float[][] cdist(float[][] x, float[][] y, Metric metric, RunOptions run) {
        NdArray from = NdArray.of(x);
        NdArray to = NdArray.of(y);
        float[][] out = JavaArrays.result("cdist", float[][].class, from.type(), x.length, y.length);
        cdist(from.widthIfNoRows(to), to.widthIfNoRows(from), NdArray.of(out).reshape(x.length, y.length), metric, run);
        return out;
    }

    /**
     * Writes the distance from each row of {@code x} (m by d) to each row of {@code y} (n by d) into {@code out}
     * (m by n). All are {@code FLOAT32} or all {@code FLOAT64}.
     */
    public static void cdist(NdArray x, NdArray y, NdArray out, Metric metric, RunOptions run) {
        new Call("cdist").in("x", x).in("y", y).out("out", out).options(metric.toStruct()).run(run);
    }

    /** Returns the report of this thread's last operation that reached the native library, failed or not. */
    public static Report lastReport() {
        return Call.lastReport();
    }

    /** Returns the NVIDIA GPUs, usable or not. Without a driver there are none; {@link #checkGpu} says why. */
    public static List<Device> devices() {
        int[] count = new int[1];
        Library.call("device_count", count);
        List<Device> devices = new ArrayList<>();
        for (int index = 0; index < count[0]; index++) {
            Struct device = new Struct();
            Library.call("get_device", index, device.bytes());
            devices.add(new Device(device));
        }
        return List.copyOf(devices);
    }

    /** Throws the exception that says why no GPU can be used, unless one can. */
    public static void checkGpu() {
        Library.call("check_gpu");
    }

    /** Gives back the GPU buffers, streams and staging memory that are kept to make the next call fast. */
    public static void releasePools() {
        Library.call("release_pools");
    }

    /** Returns the version of these classes, which the native library must have too. */
    public static String version() {
        return Library.VERSION;
    }
}
