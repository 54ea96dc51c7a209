package convolution

import (
	"math"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

// engine convolves on one device, taking NaN and Inf for zero. Its problems all have the shape it was made for, but
// where the host adds up sections their out has a set of rows for each, of unrounded sums that start as zero.
type engine struct {
	call   *pipeline.Call
	shape  shape
	scheme scheme
	chunks int
	run    func(p problem, found *findings) error
	// measureOnGPU reads the integers of the signal or the filter, if they are in GPU memory.
	measureOnGPU func(integers array.Batch, isFilter bool) (magnitudes, error)
}

// solve does all but place NaN and Inf, and returns which of those it met.
func (e engine) solve(p problem) (nonFinite, error) {
	name := e.scheme.name(e.shape)
	e.call.Begin(name, e.chunks, 1)
	if p.out.DType.IsInteger() {
		return nonFinite{}, e.solveIntegers(p)
	}
	var found findings
	err := e.convolve(p, &found)
	// The magnitudes are known only now. Extreme ones are too rare to read everything beforehand for their sake.
	if err == nil && e.scheme.length > 0 {
		p.signal.exponent, p.filter.exponent = safeExponents(found.signal.peak.Load(), found.filter.peak.Load())
		if p.signal.exponent != 0 || p.filter.exponent != 0 {
			e.call.Begin(name+", scaled", e.chunks, 1)
			err = e.convolve(p, &found)
		}
	}
	return nonFinite{found.signal.flags.Load(), found.filter.flags.Load()}, err
}

// safeExponents returns the powers of two that keep transforms of values with these peaks clear of overflow and
// underflow: none, unless they are extreme.
func safeExponents(signalPeak, filterPeak uint32) (signal, filter int) {
	const (
		safe = 900 // leaves room for three transforms' growth, of up to 2^28 each
		// high is where the signal's peak is put: near the top, so that its quieter stretches lose nothing.
		high = 800
		most = 1000 // so that a scale is itself a normal number
	)
	exponent := func(peak uint32) int {
		if peak == 0 {
			return 0
		}
		return int(peak>>20) - 1023
	}
	a, b := exponent(signalPeak), exponent(filterPeak)
	if max(a, b, a+b) <= safe && min(a, b, a+b) >= -safe {
		return 0, 0
	}
	return min(high-a, most), min(max(-b, -most), most)
}

// factors returns what turns the values of an inverse transform into outputs. It is two numbers if one would be
// out of range.
func (p problem) factors(c scheme) (first, second float64) {
	exponent := -p.signal.exponent - p.filter.exponent - c.levels()
	if exponent == -c.levels() {
		return 1, math.Ldexp(1, exponent)
	}
	return math.Ldexp(1, exponent/2), math.Ldexp(1, exponent-exponent/2)
}

// convolve runs the engine, and adds up the sections if there are several. With resident arrays the GPU does that.
func (e engine) convolve(p problem, found *findings) error {
	s := e.shape
	sections := e.scheme.sections(s)
	if sections == 1 || s.resident {
		return e.run(p, found)
	}
	memory := pipeline.Arena{Call: e.call}
	defer memory.Release()
	sums, err := memory.Matrix(s.wide(), sections*s.rows, s.outputs)
	if err != nil {
		return err
	}
	bytes := unsafe.Slice((*byte)(sums.Base), sums.Bytes())
	if err := e.call.ParallelSpans(len(bytes), 0.2e-9, func(first, end int) { clear(bytes[first:end]) }); err != nil {
		return err
	}
	out := p.out
	p.out = target{Batch: sums.Batch()}
	if err := e.run(p, found); err != nil {
		return err
	}
	terms := make([]operand, sections)
	for i := range terms {
		terms[i].Batch = sums.Block(i*s.rows, 0, s.rows, s.outputs).Batch()
	}
	return eachPiece(e.call, out.Batch, sections, func(room *pieceRoom, row, first, length int) {
		out.store(row, first, room.add(terms, row, first, length, s.planes()), 1)
	})
}
