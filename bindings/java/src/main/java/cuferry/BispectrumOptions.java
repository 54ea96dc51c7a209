package cuferry;

import java.util.Objects;

/**
 * How to cut a signal into windows, and which bins to keep. Window w is the {@code nfft} samples from {@code w * hop}
 * on, and a short tail is dropped. A value never changes: {@code BispectrumOptions.of(256).withHop(128)}.
 */
public final class BispectrumOptions {
    /** The periodic tapers, as SciPy's {@code get_window} gives them. */
    public enum Taper {
        /** All ones. */
        NONE,
        /** Hann's. */
        HANN,
        /** Hamming's. */
        HAMMING,
        /** Blackman's. */
        BLACKMAN
    }

    private final long nfft;
    private final long hop;
    private final long firstBin;
    private final long bins;
    private final Taper taper;
    private final double[] taperValues;
    private final boolean removeMean;

    private BispectrumOptions(long nfft, long hop, long firstBin, long bins, Taper taper, double[] taperValues,
            boolean removeMean) {
        this.nfft = nfft;
        this.hop = hop;
        this.firstBin = firstBin;
        this.bins = bins;
        this.taper = taper;
        this.taperValues = taperValues;
        this.removeMean = removeMean;
    }

    /** Returns the options for all bins of untapered windows of {@code nfft} samples, which do not overlap. */
    public static BispectrumOptions of(long nfft) {
        return new BispectrumOptions(RunOptions.positive("nfft", nfft), nfft, 0, nfft, Taper.NONE, null, false);
    }

    /** Sets the samples from one window to the next. */
    public BispectrumOptions withHop(long samples) {
        return new BispectrumOptions(
            nfft, RunOptions.positive("hop", samples), firstBin, bins, taper, taperValues, removeMean);
    }

    /** Limits j and k to the bins from {@code begin} to {@code end - 1}. Negative bins are negative frequencies. */
    public BispectrumOptions withBins(long begin, long end) {
        if (end <= begin) {
            throw CuferryException.badArgument("the range of bins from " + begin + " to " + end + " is empty.");
        }
        return new BispectrumOptions(nfft, hop, begin, end - begin, taper, taperValues, removeMean);
    }

    /** Multiplies each window by a taper. */
    public BispectrumOptions withTaper(Taper named) {
        return new BispectrumOptions(nfft, hop, firstBin, bins, Objects.requireNonNull(named), null, removeMean);
    }

    /** Multiplies each window by {@code nfft} values, which are copied. */
    public BispectrumOptions withTaper(double[] values) {
        return new BispectrumOptions(nfft, hop, firstBin, bins, Taper.NONE, values.clone(), removeMean);
    }

    /** Takes each window's mean off it, before the taper. */
    public BispectrumOptions withRemoveMean(boolean wanted) {
        return new BispectrumOptions(nfft, hop, firstBin, bins, taper, taperValues, wanted);
    }

    /** Returns the shape of an output for a signal of that many samples. A stack's first length counts the windows. */
    public long[] shape(long samples, BispectrumOutput output) {
        return shape("shape", samples, output);
    }

    private long[] shape(String caller, long samples, BispectrumOutput output) {
        long[] windows = new long[1];
        long[] side = new long[1];
        Library.call(caller, "bispectrum_shape", samples, toStruct(output), windows, side);
        boolean stacked = output == BispectrumOutput.STACK || output == BispectrumOutput.MAGNITUDE;
        return stacked ? new long[] {windows[0], side[0], side[0]} : new long[] {side[0], side[0]};
    }

    /** Returns the frequency, {@code bin * sampleRate / nfft}, of each row and column of a result. */
    public double[] frequencies(double sampleRate) {
        double[] out = new double[(int) shape("frequencies", nfft, BispectrumOutput.MEAN)[0]];
        Library.call("frequencies", "bispectrum_frequencies", sampleRate, toStruct(BispectrumOutput.MEAN), out);
        return out;
    }

    /** Returns null unless the taper was given by its values. */
    NdArray taperValues() {
        return taperValues == null ? null : NdArray.of(taperValues);
    }

    /** Returns a cuferry_bispectrum_options. */
    Struct toStruct(BispectrumOutput output) {
        return new Struct(StructType.BISPECTRUM_OPTIONS).putLong("nfft", nfft).putLong("hop", hop)
            .putLong("first_bin", firstBin).putLong("bins", bins).putText("taper", taper)
            .putInt("output", output.ordinal()).putFlag("remove_mean", removeMean);
    }
}
