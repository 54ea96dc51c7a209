package convolution

import (
	"math"
	"sync/atomic"
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/taps"
	"cuferry/kernels/cuda"
)

// operand is an input, with zeros on either side of each row, and how to read it. Source in convolution_io.cuh is
// its counterpart on the GPU.
type operand struct {
	array.Batch
	conjugate bool
	// exponent is the power of two by which values are multiplied.
	exponent int
	limb     limb
	// recode, if set, replaces each real number. The GPU has a term for that.
	recode func(float64) float64
}

// limb is some bits of an integer's magnitude, with its sign. The zero value is all 64.
type limb struct{ lowest, dropped int }

func (o operand) columns(from, to int) operand {
	o.Batch = o.Block(0, from, o.Rows, to-from)
	return o
}

func (o operand) reversedConjugate() operand {
	o.Origin, o.ColStride, o.conjugate = o.Block(0, o.Cols-1, 1, 1).Origin, -o.ColStride, true
	return o
}

// findLine is Batch.Row without its copies of both structs, which would take a third of a short signal's time.
func findLine(line *array.Matrix, b *array.Batch, row int) {
	if len(b.Outer) > 0 {
		*line = b.Row(row)
		return
	}
	line.Base = unsafe.Add(b.Origin, array.Bytes(b.First+row)*b.Inner.Stride)
	line.DType, line.Space, line.Rows, line.Cols, line.ColStride = b.DType, b.Space, 1, b.Cols, b.ColStride
}

// planes is a run of float64 values. im is empty in a real problem.
type planes struct{ re, im []float64 }

// planesIn lays out the real and, if there are two planes, the imaginary parts of length values.
func planesIn(memory []float64, length, count int) planes {
	return planes{memory[:length], memory[length : count*length]}
}

func (p planes) slice(from, to int) planes {
	if len(p.im) == 0 {
		return planes{re: p.re[from:to]}
	}
	return planes{p.re[from:to], p.im[from:to]}
}

func (p planes) clear() {
	clear(p.re)
	clear(p.im)
}

// seen is what an engine found in an operand as it read it.
type seen struct {
	// peak is the high word of the greatest finite magnitude, and 0 only if that is.
	peak  atomic.Uint32
	flags atomic.Uint32
}

const (
	sawNaN, sawInf = cuda.ConvolutionIoSawNaN, cuda.ConvolutionIoSawInf
	infHighWord    = cuda.ConvolutionIoInfHighWord
)

// findings is what an engine found in both operands.
type findings struct{ signal, filter seen }

func (s *seen) note(peak, flags uint32) {
	for old := s.peak.Load(); peak > old && !s.peak.CompareAndSwap(old, peak); {
		old = s.peak.Load()
	}
	if flags != 0 {
		s.flags.Or(flags)
	}
}

// admit takes note of values, replaces NaN and Inf by zero, and multiplies the rest by a power of two.
func (s *seen) admit(values []float64, exponent int) {
	peak, flags := taps.Peak(values), uint32(0)
	if peak >= infHighWord {
		for i, v := range values {
			if math.IsNaN(v) {
				values[i], flags = 0, flags|sawNaN
			} else if math.IsInf(v, 0) {
				values[i], flags = 0, flags|sawInf
			}
		}
		peak = taps.Peak(values)
	}
	s.note(peak, flags)
	if exponent != 0 {
		taps.Scale(values, values, math.Ldexp(1, exponent))
	}
}

// load reads a row from a column on, for an engine: finite and scaled.
func (o *operand) load(to planes, row, first int, found *seen) {
	const batch = 2048 // values that stay in the first-level cache from one step to the next
	inside, first := o.pad(to, first)
	for done := 0; done < len(inside.re); done += batch {
		part := inside.slice(done, min(done+batch, len(inside.re)))
		o.convert(part, row, first+done)
		if found.admit(part.re, o.exponent); len(part.im) > 0 {
			found.admit(part.im, o.exponent)
		}
	}
}

// pad zeroes what lies outside the row, and returns the rest with its first column.
func (o *operand) pad(to planes, first int) (planes, int) {
	length := len(to.re)
	from := min(max(-first, 0), length)
	end := min(max(o.Cols-first, from), length)
	clear(to.re[:from])
	clear(to.re[end:])
	if len(to.im) > 0 {
		clear(to.im[:from])
		clear(to.im[end:])
	}
	return to.slice(from, end), first + from
}

// convert reads values that all lie inside a row. Real ones get zeros for imaginary parts.
func (o *operand) convert(to planes, row, first int) {
	if len(to.re) == 0 {
		return
	}
	var line array.Matrix
	switch findLine(&line, &o.Batch, row); {
	case o.DType.IsComplex():
		line.Real().Load(to.re, 0, first)
		line.Imag().Load(to.im, 0, first)
		if o.conjugate {
			taps.Scale(to.im, to.im, -1)
		}
	case o.limb != limb{}:
		o.limb.load(to.re, line, first)
	default:
		line.Load(to.re, 0, first)
		clear(to.im)
	}
	if o.recode != nil {
		for _, values := range [][]float64{to.re, to.im} {
			for i, v := range values {
				values[i] = o.recode(v)
			}
		}
	}
}

// magnitude splits a value of LoadIntegers. The sign is 0, or all ones for a negative value.
func magnitude(v int64, dtype array.DType) (magnitude, sign uint64) {
	if dtype != array.Uint64 {
		sign = uint64(v >> 63)
	}
	return uint64(v) ^ sign - sign, sign
}

func (l limb) load(to []float64, line array.Matrix, first int) {
	var batch [256]int64
	mask, lowest := uint64(math.MaxUint64)>>l.dropped, l.lowest&63
	for done := 0; done < len(to); done += len(batch) {
		values := batch[:min(len(batch), len(to)-done)]
		line.LoadIntegers(values, 0, first+done)
		for i, v := range values {
			magnitude, sign := magnitude(v, line.DType)
			to[done+i] = math.Float64frombits(math.Float64bits(float64(magnitude>>lowest&mask)) | sign<<63)
		}
	}
}

// target is rows of results.
type target struct {
	array.Batch
	// adds says that they are int64, to which values are added once they have been shifted left.
	adds  bool
	shift int
}

// store writes values times a factor to a row, from a column on.
func (t *target) store(row, first int, from planes, factor float64) {
	var line array.Matrix
	switch findLine(&line, &t.Batch, row); {
	case t.adds:
		for i, v := range from.re {
			*(*int64)(line.At(0, first+i)) += int64(math.RoundToEven(v*factor)) << t.shift
		}
	case line.DType.IsComplex():
		line.Real().StoreScaled(from.re, 0, first, factor)
		line.Imag().StoreScaled(from.im, 0, first, factor)
	default:
		line.StoreScaled(from.re, 0, first, factor)
	}
}
