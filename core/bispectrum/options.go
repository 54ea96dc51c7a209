package bispectrum

import (
	"cmp"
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
	NFFT, Window, Hop int
	// The range of j, and that of k.
	FirstBin, Bins   int
	FirstBin2, Bins2 int
	Taper            string
	Output           Output
	RemoveMean       bool
	Pool             []int
}

const (
	// mostBins keeps the sums of two bins within half the longest FFT. One window's result is then a terabyte.
	mostBins = 1 << 19
	// longestWindow is longer than any array, and keeps sums of a few bins from overflowing.
	longestWindow = 1 << 56
)

// cosineTapers gives a[i] in Σ a[i] cos(2π i t / window).
var cosineTapers = map[string]*[3]float64{
	"": nil, "none": nil, "hann": {0.5, -0.5}, "hamming": {0.54, -0.46}, "blackman": {0.42, -0.5, 0.08},
}

// settled checks the options and fills in their defaults.
func (o Options) settled() (Options, error) {
	taper := strings.ToLower(o.Taper)
	_, known := cosineTapers[taper]
	switch {
	case o.NFFT < 1:
		return o, status.BadArgumentf("nfft is %d; it must be the length of the transforms, at least 1.", o.NFFT)
	case o.NFFT > longestWindow:
		return o, status.BadArgumentf("nfft is %d, which is longer than any signal.", o.NFFT)
	case o.Window < 0 || o.Window > o.NFFT:
		return o, status.BadArgumentf("window is %d; it must be from 1 to nfft = %d samples.", o.Window, o.NFFT)
	case o.Hop < 0:
		return o, status.BadArgumentf("hop is %d; it must be positive.", o.Hop)
	case o.Output < Stack || o.Output > Bicoherence:
		return o, status.BadArgumentf("the output %d is unknown. Choose a cuferry_bispectrum_output.", int32(o.Output))
	case !known:
		return o, status.BadArgumentf("the taper %q is unknown. Choose none, hann, hamming or blackman, or pass an array.", o.Taper)
	case o.Bins2 == 0 && o.FirstBin2 != 0:
		return o, status.BadArgumentf("first_bin2 is %d, but bins2 is 0. Give the number of bins in the second range too.", o.FirstBin2)
	}
	o.Taper, o.Window = taper, cmp.Or(o.Window, o.NFFT)
	o.Hop = cmp.Or(o.Hop, o.Window)
	var err error
	if o.Bins, err = o.binsIn(span{First: o.FirstBin, Count: o.Bins}, ""); err != nil {
		return o, err
	}
	if o.Bins2 == 0 {
		o.FirstBin2, o.Bins2 = o.FirstBin, o.Bins
	} else if _, err = o.binsIn(span{First: o.FirstBin2, Count: o.Bins2}, " in bins2"); err != nil {
		return o, err
	}
	if max(o.Bins, o.Bins2) > mostBins {
		return o, status.BadArgumentf("%d x %d bins are too many. Choose a range of at most %d.", o.Bins, o.Bins2, mostBins)
	}
	return o, nil
}

// binsIn checks a range, and returns the number of its bins. which is the words by which a message names the range.
func (o Options) binsIn(bins span, which string) (int, error) {
	if bins.First <= -o.NFFT || bins.First >= o.NFFT {
		return 0, status.BadArgumentf("the first bin%s is %d; with nfft %d it must be from %d to %d.",
			which, bins.First, o.NFFT, 1-o.NFFT, o.NFFT-1)
	}
	available := o.NFFT - max(bins.First, 0)
	if bins.Count < 0 || bins.Count > available {
		return 0, status.BadArgumentf("%d bins from bin %d are asked for%s; with nfft %d, a range that starts there can have 1 to %d.",
			bins.Count, bins.First, which, o.NFFT, available)
	}
	return cmp.Or(bins.Count, available), nil
}

// settledFor is settled for signals of that many samples.
func (o Options) settledFor(samples int) (Options, error) {
	// These come first: a narrower range of bins, which settled might advise, would not help.
	switch {
	case o.Window == 0 && 0 < o.NFFT && o.NFFT <= longestWindow && samples < o.NFFT:
		return o, status.BadArgumentf("the signal has %d samples, fewer than one window of nfft = %d. Lower nfft, or give a "+
			"shorter window, which is then padded with zeros.", samples, o.NFFT)
	case 0 < o.Window && o.Window <= o.NFFT && samples < o.Window:
		return o, status.BadArgumentf("the signal has %d samples, fewer than one window of %d. Shorten the window.", samples, o.Window)
	}
	return o.settled()
}

// Shape returns the number of windows in a signal, and of bins in the range of j.
func (o Options) Shape(samples int) (windows, bins int, err error) {
	if o, err = o.settledFor(samples); err != nil {
		return 0, 0, err
	}
	return o.windowsIn(samples), o.Bins, nil
}

func (o Options) windowsIn(samples int) int { return (samples-o.Window)/o.Hop + 1 }

// square reports whether j and k have the same range.
func (o Options) square() bool { return o.FirstBin == o.FirstBin2 && o.Bins == o.Bins2 }

// Frequencies returns the number of bins in the range of j, and a function for the frequency at each of its indices.
func (o Options) Frequencies(sampleRate float64) (bins int, at func(index int) float64, err error) {
	if o, err = o.settled(); err != nil {
		return 0, nil, err
	}
	if err := CheckSampleRate(sampleRate); err != nil {
		return 0, nil, err
	}
	return o.Bins, func(index int) float64 { return float64(o.FirstBin+index) * sampleRate / float64(o.NFFT) }, nil
}

// CheckSampleRate refuses one that is not positive and finite.
func CheckSampleRate(rate float64) error {
	if !(rate > 0) || math.IsInf(rate, 0) {
		return status.BadArgumentf("the sample rate is %g; it must be positive and finite.", rate)
	}
	return nil
}
