package cuferry;

import static cuferry.Support.ON_GPU;
import static cuferry.Support.assertFails;
import static cuferry.Support.longJob;
import static cuferry.Support.points;
import static cuferry.Support.reference;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class RunTest {
    private final double[][] x = points(1, 70, 5);

    private void runWith(RunOptions run) {
        assertArrayEquals(reference(x, x), Cuferry.distanceMatrix(x, Metric.EUCLIDEAN, run));
    }

    @Test
    void theReportSaysWhereItRan() {
        runWith(RunOptions.DEFAULT.withThreads(1).withStreams(1).withMemoryLimit("8M"));
        Report report = Cuferry.lastReport();
        assertEquals("distance_matrix", report.operation());
        assertEquals(Status.OK, report.status());
        assertTrue(report.device().startsWith(ON_GPU ? "GPU 0 (Simulated" : "CPU"), report.device());
        assertEquals(ON_GPU ? 1 : 0, report.streams());
        assertEquals(ON_GPU, report.launches() > 0 && report.peakGpuBytes() > 0);
        assertTrue(report.peakGpuBytes() <= 8 << 20 && report.chunks() > 0);
        assertTrue(report.totalTime().toNanos() > 0 && report.totalTime().toMinutes() < 2);
        assertEquals("", CompletableFuture.supplyAsync(Cuferry::lastReport, job -> new Thread(job).start())
            .join().operation());
    }

    @Test
    void statusesHaveTheLibrarysNumbers() {
        for (int number = 0; number <= Status.values().length; number++) {
            String name = Library.get().function("status_name").invokeString(new Object[] {number}, false);
            String expected = number < Status.values().length ? Status.of(number).name() : "unknown";
            assertTrue(expected.equalsIgnoreCase(name), name);
        }
    }

    @Test
    void badOptionsAreRefusedAndLeaveNoTrace() {
        RunOptions run = RunOptions.DEFAULT;
        assertFails(Status.BAD_ARGUMENT, "streams", () -> runWith(run.withStreams(65)));
        assertFails(Status.BAD_ARGUMENT, "NUL", () -> runWith(run.withDevice("cpu\0x")));
        assertFails(Status.BAD_ARGUMENT, "%s \u00e9", () -> run.withMemoryLimit("%s \u00e9"));
        assertFails(Status.BAD_ARGUMENT, "positive", () -> run.withMemoryLimit(-1));
        assertFails(Status.BAD_ARGUMENT, "positive", () -> run.withTimeLimit(Duration.ZERO));
        assertThrows(CuferryException.class, () -> runWith(run.withDevice("99")));
        runWith(run);
    }

    @Test
    void progressRisesOnTheCallingThreadAndMayCallAgain() {
        List<Double> fractions = new ArrayList<>();
        Thread caller = Thread.currentThread();
        runWith(RunOptions.DEFAULT.withProgress(fraction -> {
            assertSame(caller, Thread.currentThread());
            runWith(RunOptions.DEFAULT.withDevice("cpu"));
            fractions.add(fraction);
        }));
        assertEquals(0, fractions.get(0));
        assertEquals(1, fractions.get(fractions.size() - 1));
    }

    @Test
    void aListenersExceptionCancelsAndIsRethrown() {
        Error thrown = new Error("enough");
        AtomicBoolean started = new AtomicBoolean();
        assertSame(thrown, assertThrows(Error.class, () -> longJob(RunOptions.DEFAULT.withProgress(fraction -> {
            if (started.getAndSet(true)) {
                throw thrown;
            }
        }))));
        assertEquals(Status.CANCELLED, Cuferry.lastReport().status());
        runWith(RunOptions.DEFAULT);
    }

    @Test
    void anInterruptCancelsWithoutAListener() {
        Thread caller = Thread.currentThread();
        CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS).execute(caller::interrupt);
        assertFails(Status.CANCELLED, "interrupted", () -> longJob(RunOptions.DEFAULT));
        assertFails(Status.CANCELLED, "interrupted", () -> runWith(RunOptions.DEFAULT));
        assertTrue(Thread.interrupted());
        runWith(RunOptions.DEFAULT);
    }

    @Test
    void aTimeLimitEndsTheCall() {
        assertFails(Status.TIME_LIMIT, "time limit",
            () -> longJob(RunOptions.DEFAULT.withTimeLimit(Duration.ofMillis(100))));
    }
}
