package fft

import (
	"cmp"
	"math/bits"
	"math/cmplx"
	"slices"

	"cuferry/core/pipeline"
	cpu "cuferry/kernels/cpu/fft"
)

// CPU transforms one row at a time, in the precision of T. Any number of threads may use it at once.
//
// Values lie in pieces of at most CPULength, each with its real parts and then its imaginary parts.
type CPU[T cpu.Float] struct {
	Plan
	butterflies *cpu.PlanOf[T]
	piece       int
	// The chirp's factors before the convolution, its filter's spectrum, and its factors for the bins.
	before, filter, after []T
}

// longestPiece is a variable for the tests' sake.
var longestPiece = CPULength

// NewCPU makes a plan's tables, which last as long as the memory.
func NewCPU[T cpu.Float](p Plan, memory *pipeline.Arena) (*CPU[T], error) {
	c := &CPU[T]{Plan: p, piece: min(p.length, longestPiece)}
	if c.butterflies = cpu.PlanFor[T](c.piece, cpu.Cyclic); !p.Chirp {
		return c, nil
	}
	tables, err := pipeline.Allocate[T](memory, 6*p.length)
	if err != nil {
		return nil, err
	}
	c.before, c.filter, c.after = tables[:2*p.length], tables[2*p.length:4*p.length], tables[4*p.length:]
	if err := memory.Call.ParallelSpans(p.length, 2*turnSeconds, c.tabulate); err != nil {
		return nil, err
	}
	return c, c.forward(c.filter, memory.Call.Stopped)
}

func (c *CPU[T]) tabulate(first, end int) {
	for t := first; t < end; t++ {
		at, lag := c.at(t), c.First+t
		if t >= c.Bins {
			lag = max(lag-c.length, c.length-lag)
		}
		var before, after complex128
		chirp := Turn(lag, lag, c.N)
		if t < c.block {
			before = cmplx.Conj(Turn(t, t, c.N))
		}
		if t < c.Bins {
			after = complex(real(chirp)/float64(c.length), -imag(chirp)/float64(c.length))
		}
		c.before[at], c.filter[at], c.after[at] = T(real(before)), T(real(chirp)), T(real(after))
		at += c.piece
		c.before[at], c.filter[at], c.after[at] = T(imag(before)), T(imag(chirp)), T(imag(after))
	}
}

// at returns where a value has its real part.
func (c *CPU[T]) at(t int) int { return t + t&-c.piece }

// Scratch returns the values that Row needs to work in.
func (c *CPU[T]) Scratch() int {
	if c.blocks > 1 {
		return 2*c.length + 4*c.Bins
	}
	return 2 * c.length
}

// Position returns where a bin lies in what Row returns.
func (c *CPU[T]) Position(bin int) int {
	switch {
	case c.blocks > 1:
		return bin - c.First
	case c.Chirp:
		return c.at(bin - c.First)
	case c.length == c.piece:
		return c.butterflies.Position(bin * (c.length / c.N))
	}
	split := bits.TrailingZeros(uint(c.length / c.piece))
	return 2*c.piece*int(bits.Reverse64(uint64(bin))>>(64-split)) + c.butterflies.Position(bin>>split)
}

// Positions returns that of each of the plan's bins. The table lasts as long as the memory.
func (c *CPU[T]) Positions(memory *pipeline.Arena) ([]uint32, error) {
	positions, err := pipeline.Allocate[uint32](memory, c.Bins)
	if err != nil {
		return nil, err
	}
	return positions, memory.Call.ParallelSpans(c.Bins, 5e-9, func(first, end int) {
		for k := first; k < end; k++ {
			positions[k] = uint32(c.Position(c.First + k))
		}
	})
}

// Row is the forward transform of the values that read gives, from an offset on. The bins lie in work.
func (c *CPU[T]) Row(work []T, read func(re, im []T, offset int), stopped func() error) (re, im []T, err error) {
	values := work[:2*c.length]
	if c.blocks == 1 {
		return values, values[c.piece:], c.transformBlock(values, 0, read, stopped)
	}
	sums := work[len(values):c.Scratch()]
	re, im, excess := sums[:c.Bins], sums[c.Bins:2*c.Bins], sums[2*c.Bins:]
	clear(excess)
	for start := 0; start < c.N; start += c.block {
		if err := c.transformBlock(values, start, read, stopped); err != nil {
			return nil, nil, err
		}
		for first, some := range pipeline.Spans(re, stopped) {
			for k := first; k < first+len(some); k++ {
				a, b := values[c.at(k)], values[c.at(k)+c.piece]
				if start == 0 {
					re[k], im[k] = a, b
					continue
				}
				a, b = timesConjugate(a, b, Turn(2*start, c.First+k, c.N))
				Add(&re[k], &excess[2*k], a)
				Add(&im[k], &excess[2*k+1], b)
			}
		}
	}
	return re, im, stopped()
}

func (c *CPU[T]) transformBlock(values []T, start int, read func(re, im []T, offset int), stopped func() error) error {
	for t := 0; t < c.length; t += c.piece {
		re, im := values[2*t:][:c.piece], values[2*t+c.piece:][:c.piece]
		count := max(0, min(c.piece, c.block-t, c.N-start-t))
		if count > 0 {
			read(re[:count], im[:count], start+t)
		}
		if count < c.piece {
			clear(re[count:])
			clear(im[count:])
		}
		if err := stopped(); err != nil {
			return err
		}
	}
	if !c.Chirp {
		return c.forward(values, stopped)
	}
	return c.convolve(values, stopped)
}

func (c *CPU[T]) convolve(values []T, stopped func() error) error {
	multiply := func(factors []T) {
		for at := 0; at < len(values) && (at == 0 || stopped() == nil); at += 2 * c.piece {
			c.butterflies.Multiply(values[at:], values[at:], factors[at:])
		}
	}
	multiply(c.before)
	if err := c.forward(values, stopped); err != nil {
		return err
	}
	multiply(c.filter)
	if err := c.inverse(values, stopped); err != nil {
		return err
	}
	const scalarCost = 8 // beside a vector's, for each value
	if c.Bins > c.piece/scalarCost {
		multiply(c.after)
		return stopped()
	}
	for re, im := 0, c.piece; re < c.Bins; re, im = re+1, im+1 {
		v := times(complex(float64(values[re]), float64(values[im])), complex(float64(c.after[re]), float64(c.after[im])))
		values[re], values[im] = T(real(v)), T(imag(v))
	}
	return stopped()
}

// forward halves a transform of several pieces: the first half gives the even bins, and the second the odd ones.
func (c *CPU[T]) forward(values []T, stopped func() error) error {
	if len(values) == 2*c.piece {
		c.butterflies.Forward(values)
		return nil
	}
	a, b := values[:len(values)/2], values[len(values)/2:]
	err := c.eachPair(len(a)/2, stopped, func(re, im int, w complex128) {
		gapRe, gapIm := a[re]-b[re], a[im]-b[im]
		a[re], a[im] = a[re]+b[re], a[im]+b[im]
		b[re], b[im] = timesConjugate(gapRe, gapIm, w)
	})
	if err != nil {
		return err
	}
	return eachHalf(c.forward, values, stopped)
}

func (c *CPU[T]) inverse(values []T, stopped func() error) error {
	if len(values) == 2*c.piece {
		c.butterflies.Inverse(values)
		return nil
	}
	if err := eachHalf(c.inverse, values, stopped); err != nil {
		return err
	}
	a, b := values[:len(values)/2], values[len(values)/2:]
	return c.eachPair(len(a)/2, stopped, func(re, im int, w complex128) {
		oddRe, oddIm := timesConjugate(b[re], b[im], cmplx.Conj(w))
		a[re], a[im], b[re], b[im] = a[re]+oddRe, a[im]+oddIm, a[re]-oddRe, a[im]-oddIm
	})
}

func eachHalf[T cpu.Float](transform func([]T, func() error) error, values []T, stopped func() error) error {
	for half := range slices.Chunk(values, len(values)/2) {
		if err := cmp.Or(transform(half, stopped), stopped()); err != nil {
			return err
		}
	}
	return nil
}

// eachPair visits each t below half, with the positions of that value's real and imaginary parts and with exp(πi t/half).
func (c *CPU[T]) eachPair(half int, stopped func() error, visit func(re, im int, w complex128)) error {
	for first, some := range pipeline.Spans(make([]struct{}, half), stopped) {
		for t := first; t < first+len(some); t++ {
			visit(c.at(t), c.at(t)+c.piece, Turn(t, 1, half))
		}
	}
	return stopped()
}
