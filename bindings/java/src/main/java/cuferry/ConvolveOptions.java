package cuferry;

import java.util.Objects;

/**
 * Which lags of a convolution or correlation to compute, and how. The others cost nothing. A value never changes:
 * {@code ConvolveOptions.DEFAULT.withMode(ConvolveOptions.Mode.SAME)}.
 */
public final class ConvolveOptions {
    /** All lags, by the faster method. */
    public static final ConvolveOptions DEFAULT = new ConvolveOptions(Mode.FULL, Method.AUTO, 0, 0, -1);

    /** The lags of a signal of n values and a filter of m: SciPy's, then MATLAB's. An empty input gives none. */
    public enum Mode {
        /** The n + m - 1 at which they overlap. */
        FULL,
        /** The middle n. */
        SAME,
        /** The |n - m| + 1 at which the shorter lies wholly within the longer. */
        VALID,
        /** The middle n, one later than SciPy's if m is even. */
        MATLAB_SAME,
        /** Those at which the filter lies wholly within the signal. */
        MATLAB_VALID
    }

    /** With any of these, NaN and Inf reach only the outputs whose sums hold them. */
    public enum Method {
        /** The faster, and {@link #DIRECT} whenever either input has at most 32 values. */
        AUTO,
        /** Each output's error is bounded by its own terms. */
        DIRECT,
        /** Faster for long filters; an output far smaller than its neighbours keeps fewer digits. */
        FFT
    }

    /** Null when the lags are given. */
    private final Mode mode;
    private final Method method;
    private final long beginLag;
    private final long endLag;
    private final int axis;

    private ConvolveOptions(Mode mode, Method method, long beginLag, long endLag, int axis) {
        this.mode = mode;
        this.method = method;
        this.beginLag = beginLag;
        this.endLag = endLag;
        this.axis = axis;
    }

    /** Chooses the lags by a mode, in place of any range. */
    public ConvolveOptions withMode(Mode wanted) {
        return new ConvolveOptions(Objects.requireNonNull(wanted, "mode"), method, 0, 0, axis);
    }

    /**
     * Chooses the lags from {@code begin} to {@code end - 1}, in place of a mode. The full result's first lag is 0 for
     * a convolution, and 1 - m for a correlation with m values.
     */
    public ConvolveOptions withLags(long begin, long end) {
        if (end < begin || end - begin < 0) {
            throw CuferryException.badArgument("the lags " + range(begin, end) + " are no range.");
        }
        return new ConvolveOptions(null, method, begin, end, axis);
    }

    /** Chooses the method. */
    public ConvolveOptions withMethod(Method wanted) {
        return new ConvolveOptions(mode, Objects.requireNonNull(wanted, "method"), beginLag, endLag, axis);
    }

    /** Chooses the axis along which the signals lie. 0 is the first, and -1, the default, is the last. */
    public ConvolveOptions withAxis(int wanted) {
        return new ConvolveOptions(mode, method, beginLag, endLag, wanted);
    }

    /** Returns the length of the result for a signal of {@code n} values and a filter of {@code m}. */
    public long length(long n, long m) {
        try {
            return withAxis(-1).length(NdArray.ofShape(Math.max(n, 0)), NdArray.ofShape(Math.max(m, 0)));
        } catch (CuferryException refusal) {
            throw refusal.from("length");
        }
    }

    /** Returns the same for two vectors. */
    long length(NdArray a, NdArray b) {
        return mode == null ? endLag - beginLag
            : ResultShape.CONVOLVE.of(a.layout(), b.layout(), toStruct(Convolution.CONVOLVE, a, b))[0];
    }

    /** Returns a cuferry_convolve_options. It has a range of lags as its first index in the full result. */
    Struct toStruct(Convolution kind, NdArray a, NdArray b) {
        Struct options = new Struct(StructType.CONVOLVE_OPTIONS).putText("method", method)
            .putFlag("correlate", kind == Convolution.CORRELATE).putFlag("has_axis", true).putInt("axis", axis);
        if (mode != null) {
            return options.putText("mode", mode);
        }
        if (beginLag == endLag) {
            return options;
        }
        long lowest = kind == Convolution.CORRELATE ? 1 - b.size() : 0;
        long end = lowest + DEFAULT.length(alongAxis(a), b.size());
        if (beginLag < lowest || endLag > end) {
            throw CuferryException.badArgument("the lags are " + range(beginLag, endLag)
                + ", but the result has only " + range(lowest, end) + ".");
        }
        return options.putLong("start", beginLag - lowest);
    }

    /** The library takes the number of lags from the length of out. */
    void checkLags(NdArray out) {
        if (mode == null && alongAxis(out) != endLag - beginLag) {
            throw CuferryException.badArgument("out has " + alongAxis(out) + " values for each signal, but there are "
                + (endLag - beginLag) + " lags.");
        }
    }

    private long alongAxis(NdArray array) {
        return array.shape()[array.axis(axis)];
    }

    private static String range(long begin, long end) {
        return "[" + begin + ", " + end + ")";
    }
}
