package bispectrum

import (
	"math"
	"strings"

	"cuferry/core/status"
)

// Output is a cuferry_bispectrum_output.
type Output int32

// The outputs, numbered as in cuferry.h.
const (
	Stack Output = iota
	Magnitude
	Mean
	Bicoherence
)

func (o Output) String() string { return [...]string{"stack", "magnitude", "mean", "bicoherence"}[o] }

// summed reports whether the windows are added up, rather than each having a result.
func (o Output) summed() bool { return o == Mean || o == Bicoherence }

// Options is cuferry_bispectrum_options.
type Options struct {
	NFFT, Hop      int
	FirstBin, Bins int
	Taper          string
	Output         Output
	RemoveMean     bool
}

const (
	// mostBins keeps the sums of two bins within half the longest FFT. One window's result is then a terabyte.
	mostBins = 1 << 19
	// longestWindow is longer than any array, and keeps sums of a few bins from overflowing.
	longestWindow = 1 << 56
)

// cosineTapers gives a[i] in Σ a[i] cos(2π i t / nfft).
var cosineTapers = map[string]*[3]float64{
	"": nil, "none": nil, "hann": {0.5, -0.5}, "hamming": {0.54, -0.46}, "blackman": {0.42, -0.5, 0.08},
}

func badArgument(format string, args ...any) error {
	return status.Errorf(status.BadArgument, format, args...)
}

// settled checks the options and fills in their defaults.
func (o Options) settled() (Options, error) {
	taper := strings.ToLower(o.Taper)
	_, known := cosineTapers[taper]
	switch {
	case o.NFFT < 1:
		return o, badArgument("nfft is %d; it must be the number of samples in a window, at least 1.", o.NFFT)
	case o.NFFT > longestWindow:
		return o, badArgument("nfft is %d, which is longer than any signal.", o.NFFT)
	case o.Hop < 0:
		return o, badArgument("hop is %d; it must be positive.", o.Hop)
	case o.Output < Stack || o.Output > Bicoherence:
		return o, badArgument("the output %d is unknown. Choose a cuferry_bispectrum_output.", int32(o.Output))
	case !known:
		return o, badArgument("the taper %q is unknown. Choose none, hann, hamming or blackman, or pass an array.", o.Taper)
	case o.FirstBin <= -o.NFFT || o.FirstBin >= o.NFFT:
		return o, badArgument("the first bin is %d; with nfft %d it must be from %d to %d.",
			o.FirstBin, o.NFFT, 1-o.NFFT, o.NFFT-1)
	}
	available := o.NFFT - max(o.FirstBin, 0)
	if o.Bins < 0 || o.Bins > available {
		return o, badArgument("%d bins from bin %d are asked for; with nfft %d there can be 1 to %d.",
			o.Bins, o.FirstBin, o.NFFT, available)
	}
	if o.Taper = taper; o.Bins == 0 {
		o.Bins = available
	}
	if o.Hop == 0 {
		o.Hop = o.NFFT
	}
	if o.Bins > mostBins {
		return o, badArgument("%d x %d bins are too many. Choose a range of at most %d.", o.Bins, o.Bins, mostBins)
	}
	return o, nil
}

// Shape returns the number of windows in a signal, and of bins along each side of a result.
func (o Options) Shape(samples int) (windows, bins int, err error) {
	// This comes first: a narrower range of bins, which settled might advise, would not help.
	if 0 < o.NFFT && o.NFFT <= longestWindow && samples < o.NFFT {
		return 0, 0, badArgument("the signal has %d samples, fewer than one window of nfft = %d. Lower nfft, or pad it.",
			samples, o.NFFT)
	}
	if o, err = o.settled(); err != nil {
		return 0, 0, err
	}
	return o.windowsIn(samples), o.Bins, nil
}

func (o Options) windowsIn(samples int) int { return (samples-o.NFFT)/o.Hop + 1 }

// Frequencies returns the number of bins, and a function for the frequency at each index of a result.
func (o Options) Frequencies(sampleRate float64) (bins int, at func(index int) float64, err error) {
	if o, err = o.settled(); err != nil {
		return 0, nil, err
	}
	if !(sampleRate > 0) || math.IsInf(sampleRate, 0) {
		return 0, nil, badArgument("the sample rate is %g; it must be positive and finite.", sampleRate)
	}
	return o.Bins, func(index int) float64 { return float64(o.FirstBin+index) * sampleRate / float64(o.NFFT) }, nil
}
