package cuferry;

import com.sun.jna.Pointer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.OptionalInt;

/**
 * How to run an operation. A value never changes, so threads can share it:
 * {@code RunOptions.DEFAULT.withDevice("gpu").withTimeLimit(Duration.ofSeconds(10))}.
 * What is not set comes from its {@code CUFERRY_} environment variable, and failing that from the default.
 */
public final class RunOptions {
    /** Nothing set. */
    public static final RunOptions DEFAULT = new RunOptions("", 0, 0, 0, Duration.ZERO, Duration.ZERO, null, 0);

    private final String device;
    private final long memoryLimit;
    private final int streams;
    private final int threads;
    private final Duration launchBudget;
    private final Duration timeLimit;
    private final ProgressListener progress;
    private final long stream;

    private RunOptions(String device, long memoryLimit, int streams, int threads, Duration launchBudget,
            Duration timeLimit, ProgressListener progress, long stream) {
        this.device = device;
        this.memoryLimit = memoryLimit;
        this.streams = streams;
        this.threads = threads;
        this.launchBudget = launchBudget;
        this.timeLimit = timeLimit;
        this.progress = progress;
        this.stream = stream;
    }

    /**
     * Chooses "auto" (the default), "cpu", "gpu", an index such as "1", part of a GPU's name, a list such as "0,2",
     * or "all". Only "auto" ever falls back to another device.
     */
    public RunOptions withDevice(String choice) {
        return new RunOptions(
            Objects.requireNonNull(choice, "device"), memoryLimit, streams, threads, launchBudget, timeLimit, progress,
            stream);
    }

    /** Limits the bytes of buffers on each GPU. The default is three quarters of what is free. */
    public RunOptions withMemoryLimit(long bytes) {
        return new RunOptions(
            device, positive("memory limit", bytes), streams, threads, launchBudget, timeLimit, progress, stream);
    }

    /** Limits the buffers on each GPU to a size such as "512M" or "1.5 GiB". */
    public RunOptions withMemoryLimit(String size) {
        long[] bytes = new long[1];
        Library.call("withMemoryLimit", "parse_bytes", Struct.encode(size), bytes);
        return withMemoryLimit(bytes[0]);
    }

    /** Limits the CUDA streams for each GPU, to between 1 and 64. */
    public RunOptions withStreams(int most) {
        return new RunOptions(
            device, memoryLimit, (int) positive("streams", most), threads, launchBudget, timeLimit, progress, stream);
    }

    /** Limits the threads that compute on the CPU. The default is OMP_NUM_THREADS, or else one for each core. */
    public RunOptions withThreads(int most) {
        return new RunOptions(
            device, memoryLimit, streams, (int) positive("threads", most), launchBudget, timeLimit, progress, stream);
    }

    /** Sets the longest that one kernel launch should take. The default is 50 ms. */
    public RunOptions withLaunchBudget(Duration budget) {
        return new RunOptions(
            device, memoryLimit, streams, threads, positive("launch budget", budget), timeLimit, progress, stream);
    }

    /** Makes the operation give up with {@link Status#TIME_LIMIT} after that long, copies of Java arrays included. */
    public RunOptions withTimeLimit(Duration limit) {
        return new RunOptions(
            device, memoryLimit, streams, threads, launchBudget, positive("time limit", limit), progress, stream);
    }

    /** Sets the listener; null removes it. */
    public RunOptions withProgress(ProgressListener listener) {
        return new RunOptions(device, memoryLimit, streams, threads, launchBudget, timeLimit, listener, stream);
    }

    /**
     * Names the {@code cudaStream_t} or {@code CUstream} whose queued work must end before the arrays on a GPU are
     * used. The default, 0, is CUDA's legacy default stream.
     */
    public RunOptions withStream(long handle) {
        return new RunOptions(device, memoryLimit, streams, threads, launchBudget, timeLimit, progress, handle);
    }

    /** Returns how many threads may copy Java arrays, by the library's rule for its own. */
    int mostThreads() {
        int asked = threads > 0 ? threads : leastSet("CUFERRY_THREADS")
            .orElseGet(() -> leastSet("OMP_NUM_THREADS", "OMP_THREAD_LIMIT").orElse(Integer.MAX_VALUE));
        return Math.min(asked, Runtime.getRuntime().availableProcessors());
    }

    /** Returns the least positive count in those variables. Of a list, which OpenMP allows, the first one counts. */
    private static OptionalInt leastSet(String... variables) {
        return Arrays.stream(variables).map(System::getenv).filter(Objects::nonNull)
            .map(text -> text.split(",", 2)[0].trim()).filter(text -> text.matches("[1-9]\\d{0,8}"))
            .mapToInt(Integer::parseInt).min();
    }

    void tellProgress(double fraction) {
        if (progress != null) {
            progress.onProgress(fraction);
        }
    }

    Deadline startClock() {
        return new Deadline(seconds(timeLimit));
    }

    /** Returns a cuferry_run_options with the time that is left. */
    Struct toStruct(Deadline deadline, Pointer callback) {
        return new Struct(StructType.RUN_OPTIONS).putText("device", device).putLong("memory_limit", memoryLimit)
            .putInt("streams", streams).putInt("threads", threads).putDouble("launch_budget", seconds(launchBudget))
            .putDouble("time_limit", deadline.remaining()).putPointer("progress", callback)
            .putAddress("stream", stream);
    }

    private static double seconds(Duration time) {
        return time.getSeconds() + time.getNano() / 1e9;
    }

    /** The library would take zero for "not set", so that a deadline already reached would become none. */
    private static Duration positive(String name, Duration time) {
        if (time.isZero() || time.isNegative()) {
            throw CuferryException.badArgument("the " + name + " must be positive, not " + time + ".");
        }
        return time;
    }

    static long positive(String name, long value) {
        if (value <= 0) {
            throw CuferryException.badArgument("the " + name + " must be positive, not " + value + ".");
        }
        return value;
    }
}
