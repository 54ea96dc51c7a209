package cuferry;

import static cuferry.Support.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** The time limit and interrupts hold while Java arrays are copied, before and after the library's work. */
class CopyTest {
    private static final RunOptions INTERRUPTED_AT_THE_END = RunOptions.DEFAULT.withProgress(fraction -> {
        if (fraction == 1) {
            Thread.currentThread().interrupt();
        }
    });

    private final double[][] x = {{0, 0}, {3, 4}};

    @Test
    void aLimitThatPassesInTheCopyEndsTheCallBeforeTheWork() {
        RunOptions run = RunOptions.DEFAULT.withTimeLimit(Duration.ofNanos(1)).withProgress(fraction -> fail("began"));
        int[] keys = {2, 1};
        assertFails(Status.TIME_LIMIT, "of 0.000000001 s", () -> Cuferry.pdist(x, Metric.EUCLIDEAN, run));
        assertFails(Status.TIME_LIMIT, "time limit", () -> Cuferry.radixSortPairs(keys, new int[2], run));
        assertArrayEquals(new int[] {2, 1}, keys);
    }

    @Test
    void theLibraryGetsOnlyTheTimeThatIsLeft() {
        RunOptions run = RunOptions.DEFAULT.withTimeLimit(Duration.ofMinutes(1));
        Deadline deadline = run.startClock();
        outlast(Duration.ofMillis(10));
        double limit = run.toStruct(deadline, null).readDouble("time_limit");
        assertTrue(limit > 0 && limit <= 59.99, "time_limit is " + limit);
    }

    @Test
    void aNewResultIsGivenUp() {
        Duration limit = Duration.ofMillis(200);
        RunOptions late = RunOptions.DEFAULT.withTimeLimit(limit).withProgress(fraction -> {
            if (fraction == 1) {
                outlast(limit);
            }
        });
        assertFails(Status.TIME_LIMIT, "of 0.2 s", () -> Cuferry.pdist(x, Metric.EUCLIDEAN, late));
        assertFails(Status.CANCELLED, "interrupted", () -> Cuferry.pdist(x, Metric.EUCLIDEAN, INTERRUPTED_AT_THE_END));
        assertTrue(Thread.interrupted());
    }

    @Test
    void theCallersOwnArrayIsWrittenWhole() {
        double[] out = new double[1];
        Cuferry.pdist(NdArray.of(x), NdArray.of(out), Metric.EUCLIDEAN, INTERRUPTED_AT_THE_END);
        assertTrue(Thread.interrupted());
        assertEquals(5, out[0]);
    }

    private static void outlast(Duration time) {
        long start = System.nanoTime();
        while (System.nanoTime() - start <= time.toNanos()) {
            LockSupport.parkNanos(time.toNanos());
        }
    }
}
