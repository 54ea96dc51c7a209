package wavelet

import (
	"cmp"
	"math"
	"math/bits"
	"strings"

	"cuferry/core/array"
	"cuferry/core/bispectrum"
	"cuferry/core/status"
)

// Options is cuferry_wavelet_options.
type Options struct {
	SampleRate, F0     float64
	Wavelet, Precision string
	Pad                int
	// These are for the bispectrum.
	Window, Hop int
	Output      bispectrum.Output
	TrimEdges   bool
}

const (
	// longestPad keeps a sample's index within 32 bits, and its product with a period within 64.
	longestPad      = 1 << 30
	mostFrequencies = 1 << 20
	leastF0, mostF0 = 0.01, 1e6
)

func isPositive(v float64) bool { return v > 0 && v <= math.MaxFloat64 }

// powerAbove returns the least power of two that is at least n.
func powerAbove(n int) int { return 1 << bits.Len(uint(n-1)) }

// settled checks the options for signals of a length, and fills in their defaults.
func (o Options) settled(samples int) (Options, error) {
	given := o
	o.SampleRate, o.F0, o.Pad = cmp.Or(o.SampleRate, 1), cmp.Or(o.F0, 1), cmp.Or(o.Pad, powerAbove(2*samples))
	precision, badPrecision := array.ParsePrecision(o.Precision)
	o.Wavelet, o.Precision = cmp.Or(strings.ToLower(o.Wavelet), "lognormal"), precision
	o.Window = cmp.Or(o.Window, samples)
	o.Hop = cmp.Or(o.Hop, o.Window)
	if err := bispectrum.CheckSampleRate(o.SampleRate); err != nil {
		return o, err
	}
	switch {
	case o.Wavelet != "lognormal" && o.Wavelet != "morlet":
		return o, status.BadArgumentf("the wavelet %q is unknown. Choose lognormal or morlet.", given.Wavelet)
	case badPrecision != nil:
		return o, badPrecision
	case !(o.F0 >= leastF0 && o.F0 <= mostF0):
		return o, status.BadArgumentf("f0 is %g; it must be from %g to %.0f.", o.F0, leastF0, mostF0)
	case samples == 0:
		return o, status.BadArgumentf("the signal has no samples.")
	case o.Pad < samples && given.Pad != 0:
		return o, status.BadArgumentf("pad is %d, which is shorter than the signal. It must be at least %d.", o.Pad, samples)
	case o.Pad > longestPad:
		return o, status.BadArgumentf("a signal of %d samples would be padded to %d, and at most %d are possible. "+
			"Choose a shorter pad, or cut the signal into pieces.", samples, o.Pad, longestPad)
	case o.Window < 0:
		return o, status.BadArgumentf("window is %d; it must be positive.", o.Window)
	case o.Window > samples:
		return o, status.BadArgumentf("the window of %d samples is longer than the signal, which has %d.", o.Window, samples)
	case o.Hop < 0:
		return o, status.BadArgumentf("hop is %d; it must be positive.", o.Hop)
	case o.Output == bispectrum.Mean:
		return o, status.BadArgumentf("the wavelet bispectrum has no output mean, because the value of each window is a mean " +
			"already. Choose the stack, whose one window covers the whole signal by default.")
	case o.Output != bispectrum.Stack && o.Output != bispectrum.Magnitude && o.Output != bispectrum.Bicoherence:
		return o, status.BadArgumentf("the output %d is unknown. Choose the stack, the magnitude or the bicoherence.", int32(o.Output))
	}
	o.Hop = min(o.Hop, samples) // any longer one also gives one window
	return o, nil
}

// LogFrequencies returns how many frequencies cuferry_log_frequencies gives, and a function for each.
func LogFrequencies(lowest, highest, voices float64) (count int, at func(index int) float64, err error) {
	switch {
	case !isPositive(lowest):
		return 0, nil, status.BadArgumentf("lowest is %g; it must be positive and finite.", lowest)
	case !isPositive(highest) || highest < lowest:
		return 0, nil, status.BadArgumentf("highest is %g; it must be finite, and at least lowest, which is %g.", highest, lowest)
	case !isPositive(voices):
		return 0, nil, status.BadArgumentf("voices is %g; it must be a positive number of frequencies in each octave.", voices)
	}
	const rounding = 1e-12 // in octaves
	steps := (math.Log2(highest) - math.Log2(lowest) + rounding) * voices
	if steps >= mostFrequencies {
		return 0, nil, status.BadArgumentf("%g voices from %g to %g make more than %d frequencies.", voices, lowest, highest, mostFrequencies)
	}
	return int(steps) + 1, func(index int) float64 {
		octaves, fraction := math.Modf(float64(index) / voices)
		return min(math.Ldexp(lowest, int(octaves))*math.Exp2(fraction), highest)
	}, nil
}
