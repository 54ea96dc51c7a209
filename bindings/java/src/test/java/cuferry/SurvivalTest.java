package cuferry;

import static cuferry.Support.assertFails;
import static cuferry.Support.direct;
import static cuferry.Support.flat;
import static cuferry.Support.longJob;
import static cuferry.Support.mallocBytes;
import static cuferry.Support.points;
import static cuferry.Support.reference;
import static cuferry.Support.square;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(240)
class SurvivalTest {
    private static final long MIB = 1 << 20;

    @Test
    void manyThreadsGetTheirOwnResultsUnderHeavyCollection() throws Exception {
        List<Callable<Void>> callers = new ArrayList<>();
        for (int caller = 0; caller < 16; caller++) {
            double[][] x = points(caller, 30 + caller, 7);
            callers.add(() -> callRepeatedly(x));
        }
        AtomicBoolean done = new AtomicBoolean();
        ExecutorService pool = Executors.newCachedThreadPool();
        Future<?> collector = pool.submit(() -> {
            while (!done.get()) {
                System.gc();
                Thread.sleep(10);
            }
            return null;
        });
        try {
            for (Future<Void> result : pool.invokeAll(callers)) {
                result.get();
            }
        } finally {
            done.set(true);
            pool.shutdown();
        }
        collector.get();
    }

    private static Void callRepeatedly(double[][] x) {
        double[] expected = flat(reference(x, x));
        // Reuses whatever memory has just been freed, so that an input freed in mid-call would be overwritten.
        RunOptions run = RunOptions.DEFAULT.withProgress(fraction -> direct(new double[x.length * 7]));
        for (int round = 0; round < 12; round++) {
            double[] out = new double[expected.length];
            Cuferry.distanceMatrix(unreferenced(x, round), NdArray.of(out).reshape(x.length, x.length),
                Metric.EUCLIDEAN, run);
            assertArrayEquals(expected, out);
            assertFails(Status.BAD_ARGUMENT, "" + x.length, () -> square(NdArray.of(x), NdArray.of(new double[1][1])));
        }
        return null;
    }

    private static NdArray unreferenced(double[][] x, int round) {
        if (round % 3 == 0) {
            return NdArray.of(x);
        }
        if (round % 3 == 1) {
            return NdArray.of(direct(flat(x))).reshape(x.length, 7);
        }
        NativeArray forgotten = NativeArray.allocate(ElementType.FLOAT64, x.length * 7);
        forgotten.write(0, flat(x));
        return forgotten.reshape(x.length, 7);
    }

    /** The JVM finds a stack overflow by SIGSEGV, whose handler Go's runtime has replaced. */
    @Test
    void theMachinesOwnSignalsStillWork() {
        assertThrows(StackOverflowError.class, () -> longJob(RunOptions.DEFAULT.withProgress(fraction -> recurse())));
        assertThrows(StackOverflowError.class, SurvivalTest::recurse);
    }

    private static int recurse() {
        return recurse() + 1;
    }

    @Test
    void nativeCopiesAreFreedOnEveryPath() {
        NdArray x = NdArray.of(new double[1][1 << 21]);
        NdArray out = NdArray.of(new double[1][1]);
        long before = mallocBytes();
        NativeArray seen = NativeArray.allocate(ElementType.INT8, 128 * MIB);
        assertTrue(mallocBytes() - before > 64 * MIB, "the measure must see a leak of that size");
        seen.close();
        RunOptions failing = RunOptions.DEFAULT.withProgress(fraction -> {
            throw new IllegalStateException();
        });
        RunOptions onCpu = RunOptions.DEFAULT.withDevice("cpu");
        assertThrows(IllegalStateException.class, () -> Cuferry.distanceMatrix(x, out, Metric.EUCLIDEAN, failing));
        for (int round = 0; round < 8; round++) {
            Cuferry.distanceMatrix(x, out, Metric.EUCLIDEAN, onCpu);
            assertThrows(IllegalStateException.class, () -> Cuferry.distanceMatrix(x, out, Metric.EUCLIDEAN, failing));
            assertFails(Status.BAD_ARGUMENT, "overlap", () -> square(x, x));
            assertFails(Status.BAD_TYPE, "float32", () -> square(x, NdArray.of(new float[1][1])));
        }
        assertTrue(mallocBytes() - before < 64 * MIB, "a leak on any one path would be 128 MiB");
    }

    @Test
    void aForgottenNativeArrayIsFreed() throws InterruptedException {
        long before = mallocBytes();
        NativeArray.allocate(ElementType.INT8, 512 * MIB);
        for (int attempt = 0; mallocBytes() - before > 256 * MIB; attempt++) {
            assertTrue(attempt < 500, "it is still allocated");
            System.gc();
            Thread.sleep(10);
        }
    }
}
