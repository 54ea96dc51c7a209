package cuferry;

import java.util.Locale;
import java.util.function.Function;

/** The two operations behind cuferry_convolve. */
enum Convolution {
    CONVOLVE, CORRELATE;

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Returns a new Java array of a's element type. */
    <A> A result(Class<A> kind, Function<A, NdArray> wrap, NdArray a, NdArray b, ConvolveOptions options,
            RunOptions run) {
        options.toStruct(this, a.size(), b.size()); // refuses wild lags before their memory is asked for
        A out = JavaArrays.result(label(), kind, a.type(), options.length(a.size(), b.size()));
        into(a, b, wrap.apply(out), options, run);
        return out;
    }

    void into(NdArray a, NdArray b, NdArray out, ConvolveOptions options, RunOptions run) {
        Struct how = options.toStruct(this, a.lastLength(), b.lastLength());
        long length = options.length(a.lastLength(), b.lastLength());
        if (out.lastLength() != length) {
            throw CuferryException.badArgument(label() + ": out has " + out.lastLength()
                + " values for each signal, but the result has " + length + ".");
        }
        new Call("convolve").in("a", a).in("b", b).out("out", out).options(how).run(run);
    }
}
