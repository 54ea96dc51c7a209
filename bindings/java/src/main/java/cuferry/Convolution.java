package cuferry;

import java.util.Locale;
import java.util.function.Function;

/** The two operations behind cuferry_convolve. */
enum Convolution {
    CONVOLVE, CORRELATE;

    private String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Returns a new Java array of a's element type. */
    <A> A result(Class<A> kind, Function<A, NdArray> wrap, NdArray a, NdArray b, ConvolveOptions options,
            RunOptions run) {
        return Call.returning(label(), run, call -> {
            Struct how = options.toStruct(this, a, b); // refuses wild lags before their memory is asked for
            A out = call.result(kind, a.type(), options.length(a, b));
            finish(call, a, b, wrap.apply(out), how);
            return out;
        });
    }

    void into(NdArray a, NdArray b, NdArray out, ConvolveOptions options, RunOptions run) {
        Call.of(label(), run, call -> {
            Struct how = options.toStruct(this, a, b);
            options.checkLags(out);
            finish(call, a, b, out, how);
        });
    }

    private static void finish(Call call, NdArray a, NdArray b, NdArray out, Struct how) {
        call.in("a", a).in("b", b).out("out", out).options(how).run("convolve");
    }
}
