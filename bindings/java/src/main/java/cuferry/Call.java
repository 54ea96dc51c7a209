package cuferry;

import com.sun.jna.Callback;
import com.sun.jna.CallbackReference;
import com.sun.jna.Function;
import com.sun.jna.Pointer;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;

/**
 * One call of an operation, with its arguments in the order of the C function:
 * {@code new Call("cdist").in("x", x).in("y", y).out("out", out).options(struct).run(run)}.
 */
final class Call {
    /** What an operation does with an array. */
    enum Access {
        IN, OUT, IN_OUT;

        boolean reads() {
            return this != OUT;
        }

        boolean writes() {
            return this != IN;
        }
    }

    /** A cuferry_progress_fn. */
    interface Progress extends Callback {
        int invoke(double fraction, Pointer context);
    }

    private static final ThreadLocal<Call> RUNNING = new ThreadLocal<>();
    /** Kept here because a virtual thread may be on another native thread by the time it asks. */
    private static final ThreadLocal<Report> REPORT = ThreadLocal.withInitial(() -> new Report(new Struct()));
    /** Never collected, so the native pointer to it stays valid. */
    private static final Progress PROGRESS = (fraction, context) -> RUNNING.get().proceed(fraction) ? 0 : 1;

    private final String name;
    /** Each adds its arguments. They wait for run, so that nothing is held by a call that is never made. */
    private final List<Runnable> preparations = new ArrayList<>();
    private final List<Object> arguments = new ArrayList<>();
    private final List<Runnable> commits = new ArrayList<>();
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();
    private final List<Object[]> rowsRead = new ArrayList<>();
    private final Set<Object> rowsWritten = Collections.newSetFromMap(new IdentityHashMap<>());
    private RunOptions runOptions;
    private Throwable thrownByListener;

    /** Starts a call of cuferry_NAME. */
    Call(String name) {
        this.name = name;
    }

    static Report lastReport() {
        return REPORT.get();
    }

    Call in(String label, NdArray array) {
        return array(label, array, Access.IN);
    }

    Call out(String label, NdArray array) {
        return array(label, array, Access.OUT);
    }

    Call inOut(String label, NdArray array) {
        return array(label, array, Access.IN_OUT);
    }

    /** Adds an input that may be null. */
    Call optional(String label, NdArray array) {
        return array == null ? absent() : in(label, array);
    }

    /** Adds the array that was added at that position, counting from 0, as the output of work done in place. */
    Call again(int position) {
        preparations.add(() -> arguments.addAll(List.copyOf(arguments.subList(2 * position, 2 * position + 2))));
        return this;
    }

    /** Adds any other argument, which is made when the call is. */
    Call value(Supplier<Object> maker) {
        preparations.add(() -> arguments.add(maker.get()));
        return this;
    }

    /** Adds the two NULLs of an array that is left out. */
    Call absent() {
        preparations.add(() -> Collections.addAll(arguments, null, null));
        return this;
    }

    Call options(Struct struct) {
        return value(() -> keep(struct));
    }

    /** Returns the bytes of a struct, and keeps what it points to until the call ends. */
    byte[] keep(Struct struct) {
        atEnd(() -> Reference.reachabilityFence(struct));
        return struct.bytes();
    }

    /** Adds the run options, which come last, and makes the call. */
    void run(RunOptions run) {
        runOptions = Objects.requireNonNull(run, "run");
        Library library = Library.get();
        options(run.toStruct(CallbackReference.getFunctionPointer(PROGRESS)));
        Call outer = RUNNING.get(); // a listener may itself call cuferry
        RUNNING.set(this);
        try {
            preparations.forEach(Runnable::run);
            refuseWritingInputs();
            invoke(library);
        } finally {
            RUNNING.set(outer);
            cleanUps.forEach(Runnable::run);
        }
    }

    void atEnd(Runnable cleanUp) {
        cleanUps.push(cleanUp);
    }

    /** Adds what to do once there are results: after success, or after a kernel has finished some items. */
    void onResults(Runnable commit) {
        commits.add(commit);
    }

    int mostThreads() {
        return runOptions.mostThreads();
    }

    /** Notes the use of Java arrays. The library sees only their copies, so it cannot find overlaps itself. */
    void claim(String label, Object[] rows, Access access) {
        if (!access.writes()) {
            rowsRead.add(rows);
        } else if (!Arrays.stream(rows).allMatch(rowsWritten::add)) {
            throw refusal(label + " holds a Java array that would be written twice.");
        }
    }

    void stopIfInterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            throw interruption();
        }
    }

    CuferryException refusal(String problem) {
        return CuferryException.badArgument(name + ": " + problem);
    }

    private CuferryException interruption() {
        return new CuferryException(Status.CANCELLED, name + ": cancelled, because the thread was interrupted.");
    }

    private Call array(String label, NdArray array, Access access) {
        Objects.requireNonNull(array, label);
        preparations.add(() -> {
            arguments.add(array.storage().lend(this, label, access));
            arguments.add(array.layout().bytes());
        });
        return this;
    }

    private void refuseWritingInputs() {
        if (!rowsWritten.isEmpty() && rowsRead.stream().flatMap(Arrays::stream).anyMatch(rowsWritten::contains)) {
            throw refusal("an output overlaps an input. Give it an array of its own.");
        }
    }

    private void invoke(Library library) {
        Function operation = library.function(name);
        Function lastReport = library.function("last_report");
        Struct report = new Struct();
        // These three read the state of one native thread, so nothing between them may block.
        Status status = Status.of(operation.invokeInt(arguments.toArray()));
        String message = status == Status.OK ? "" : library.lastError();
        lastReport.invokeInt(new Object[] {report.bytes()});

        REPORT.set(new Report(report));
        if (status == Status.OK || lastReport().itemsDone() > 0) {
            commits.forEach(Runnable::run);
        }
        if (thrownByListener != null) {
            Call.<RuntimeException>rethrow(thrownByListener);
        }
        if (status != Status.OK) {
            throw status == Status.CANCELLED ? interruption() : new CuferryException(status, message);
        }
    }

    /** JNA would print and drop whatever leaves a callback, and the operation would go on. */
    private boolean proceed(double fraction) {
        try {
            if (thrownByListener == null) {
                runOptions.tellProgress(fraction);
            }
        } catch (Throwable thrown) {
            thrownByListener = thrown;
        }
        return thrownByListener == null && !Thread.currentThread().isInterrupted();
    }

    /** Listeners written in Kotlin or Scala throw checked exceptions too. */
    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void rethrow(Throwable thrown) throws T {
        throw (T) thrown;
    }
}
