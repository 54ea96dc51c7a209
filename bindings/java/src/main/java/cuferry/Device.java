package cuferry;

/** An NVIDIA GPU, usable or not. */
public final class Device {
    private final String name;
    private final String problem;
    private final Status status;
    private final int index;
    private final int computeMajor;
    private final int computeMinor;
    private final int multiprocessors;
    private final boolean watchdog;
    private final boolean preferred;
    private final int driverVersion;
    private final long memoryBytes;

    Device(Struct struct) {
        name = struct.readText(256);
        problem = struct.readText(512);
        status = Status.of(struct.readInt());
        index = struct.readInt();
        computeMajor = struct.readInt();
        computeMinor = struct.readInt();
        multiprocessors = struct.readInt();
        watchdog = struct.readInt() != 0;
        preferred = struct.readInt() != 0;
        driverVersion = struct.readInt();
        memoryBytes = struct.readLong();
    }

    /** Returns the card's name. */
    public String name() {
        return name;
    }

    /** Returns why cuferry cannot use it; empty if it can. */
    public String problem() {
        return problem;
    }

    /** Returns {@link Status#OK} if cuferry can use it. */
    public Status status() {
        return status;
    }

    /** Returns the number by which {@link RunOptions#withDevice} knows it. */
    public int index() {
        return index;
    }

    /** Returns the 8 of compute capability 8.9. */
    public int computeMajor() {
        return computeMajor;
    }

    /** Returns the 9 of compute capability 8.9. */
    public int computeMinor() {
        return computeMinor;
    }

    /** Returns the number of multiprocessors. */
    public int multiprocessors() {
        return multiprocessors;
    }

    /** Returns whether long launches are killed because it drives a display. */
    public boolean watchdog() {
        return watchdog;
    }

    /** Returns whether "gpu" and "auto" take it for {@code float} work. */
    public boolean preferred() {
        return preferred;
    }

    /** Returns the newest CUDA that the driver supports: 12040 is 12.4. */
    public int driverVersion() {
        return driverVersion;
    }

    /** Returns the size of its memory. */
    public long memoryBytes() {
        return memoryBytes;
    }

    @Override
    public String toString() {
        return "GPU " + index + " (" + name + ")" + (problem.isEmpty() ? "" : ": " + problem);
    }
}
