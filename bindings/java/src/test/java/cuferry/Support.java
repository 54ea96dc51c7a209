package cuferry;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.jna.Function;
import com.sun.jna.Platform;
import com.sun.jna.Structure;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.function.Executable;

final class Support {
    /** The pom runs the tests on the CPU, and then on the simulated driver. */
    static final boolean ON_GPU = "gpu".equals(System.getenv("CUFERRY_DEVICE"));

    private Support() {
    }

    /** Small integers, so that squared distances are exact in any order of summing. */
    static double[][] points(long seed, int rows, int columns) {
        Random random = new Random(seed);
        double[][] points = new double[rows][];
        Arrays.setAll(points, row -> random.ints(columns, -50, 50).asDoubleStream().toArray());
        return points;
    }

    static double[][] reference(double[][] x, double[][] y) {
        double[][] out = new double[x.length][y.length];
        for (int i = 0; i < x.length; i++) {
            for (int j = 0; j < y.length; j++) {
                for (int k = 0; k < x[i].length; k++) {
                    out[i][j] += (x[i][k] - y[j][k]) * (x[i][k] - y[j][k]);
                }
                out[i][j] = Math.sqrt(out[i][j]);
            }
        }
        return out;
    }

    static double[] flat(double[][] rows) {
        return Arrays.stream(rows).flatMapToDouble(Arrays::stream).toArray();
    }

    static DoubleBuffer direct(double... values) {
        return ByteBuffer.allocateDirect(8 * values.length).order(ByteOrder.nativeOrder()).asDoubleBuffer()
            .put(values).flip();
    }

    static void square(NdArray x, NdArray out) {
        Cuferry.distanceMatrix(x, out, Metric.EUCLIDEAN, RunOptions.DEFAULT);
    }

    /** Runs a job of minutes, which something in the options must end. */
    static void longJob(RunOptions run) {
        try (NativeArray x = NativeArray.allocate(ElementType.FLOAT32, 8192, 8192);
             NativeArray out = NativeArray.allocate(ElementType.FLOAT32, 8192, 8192)) {
            Cuferry.cdist(x, x, out, Metric.EUCLIDEAN, run.withThreads(1).withLaunchBudget(Duration.ofNanos(20_000)));
        }
    }

    static void assertFails(Status status, String text, Executable action) {
        CuferryException error = assertThrows(CuferryException.class, action);
        assertEquals(status, error.status(), error.getMessage());
        assertTrue(error.getMessage().contains(text), error.getMessage());
    }

    static Function simulator(String name) {
        return Function.getFunction(System.getenv("LD_LIBRARY_PATH") + "/libcuda.so.1", "cusim_" + name);
    }

    static double simulatorStat(String name) {
        return simulator("stat").invokeDouble(new Object[] {-1, name});
    }

    /** Returns the bytes that glibc's malloc has handed out. */
    static long mallocBytes() {
        Function mallinfo = Function.getFunction(Platform.C_LIBRARY_NAME, "mallinfo2");
        long[] fields = ((MallocInfo) mallinfo.invoke(MallocInfo.class, null)).fields;
        int mapped = 4;
        int inUse = 7;
        return fields[mapped] + fields[inUse];
    }

    public static final class MallocInfo extends Structure implements Structure.ByValue {
        public long[] fields = new long[10];

        @Override
        protected List<String> getFieldOrder() {
            return List.of("fields");
        }
    }
}
