package cuferry;

import java.time.Duration;

/** What an operation did, up to its end or its failure. */
public final class Report {
    private final String operation;
    private final String device;
    private final String reason;
    private final String method;
    private final Status status;
    private final int gpus;
    private final int streams;
    private final int threads;
    private final boolean replanned;
    private final boolean moved;
    private final long chunks;
    private final long launches;
    private final long peakGpuBytes;
    private final long peakHostBytes;
    private final Duration longestLaunch;
    private final Duration kernelTime;
    private final Duration totalTime;
    private final long itemsDone;

    Report(Struct struct) {
        operation = struct.readText(32);
        device = struct.readText(256);
        reason = struct.readText(512);
        method = struct.readText(64);
        status = Status.of(struct.readInt());
        gpus = struct.readInt();
        streams = struct.readInt();
        threads = struct.readInt();
        replanned = struct.readInt() != 0;
        moved = struct.readInt() != 0;
        chunks = struct.readLong();
        launches = struct.readLong();
        peakGpuBytes = struct.readLong();
        peakHostBytes = struct.readLong();
        longestLaunch = Duration.ofNanos(Math.round(struct.readDouble() * 1e9));
        kernelTime = Duration.ofNanos(Math.round(struct.readDouble() * 1e9));
        totalTime = Duration.ofNanos(Math.round(struct.readDouble() * 1e9));
        itemsDone = struct.readLong();
    }

    /** Returns its name, such as "cdist"; empty if the thread has run none. */
    public String operation() {
        return operation;
    }

    /** Returns "CPU" or "GPU 0 (its name)", several joined by commas; empty if none was reached. */
    public String device() {
        return device;
    }

    /** Returns why it ran there. */
    public String reason() {
        return reason;
    }

    /** Returns the algorithm. */
    public String method() {
        return method;
    }

    /** Returns how it ended. */
    public Status status() {
        return status;
    }

    /** Returns how many GPUs did the work. */
    public int gpus() {
        return gpus;
    }

    /** Returns the number of CUDA streams over all GPUs. */
    public int streams() {
        return streams;
    }

    /** Returns the most threads that worked at once. */
    public int threads() {
        return threads;
    }

    /** Returns whether a failed allocation forced smaller pieces. */
    public boolean replanned() {
        return replanned;
    }

    /** Returns whether "auto" left a failing GPU in mid-job. */
    public boolean moved() {
        return moved;
    }

    /** Returns the number of pieces that the job went through in. */
    public long chunks() {
        return chunks;
    }

    /** Returns the number of kernel launches. */
    public long launches() {
        return launches;
    }

    /** Returns the most bytes held on any one GPU. */
    public long peakGpuBytes() {
        return peakGpuBytes;
    }

    /** Returns the most bytes of staging and scratch; arrays and their native copies are not counted. */
    public long peakHostBytes() {
        return peakHostBytes;
    }

    /** Returns the time of the longest kernel launch. */
    public Duration longestLaunch() {
        return longestLaunch;
    }

    /** Returns the sum over launches, which may overlap. */
    public Duration kernelTime() {
        return kernelTime;
    }

    /** Returns the time in the native library, without the copying of Java arrays. */
    public Duration totalTime() {
        return totalTime;
    }

    /** Returns how many items, from the first, a {@link Kernel} has finished. */
    public long itemsDone() {
        return itemsDone;
    }

    @Override
    public String toString() {
        return operation + " on " + device + " (" + reason + "): " + status + " after " + totalTime.toMillis() + " ms";
    }
}
