package fft

import (
	"math/bits"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	cpu "cuferry/kernels/cpu/fft"
)

// leastLong is the shortest row that threads share. It is a variable for the tests' sake.
var leastLong = 1 << 15

// lines is how many lines of a long row's rectangle a thread takes at once, so that it uses whole cache lines across them.
const lines = 16

// InPlace transforms the contiguous rows of a complex matrix on the CPU. Unlike OnCPU, it shares out each long row among the
// threads if its length is a power of two, and then does not give a GPU's bits.
//
// It takes such a row as a rectangle of N1 x N2 values. With t = t1 N2 + t2 and k = k1 + k2 N1,
//
//	X[k] = Σ over t2 of exp(-2πi k2 t2/N2) exp(-2πi k1 t2/N) Σ over t1 of exp(-2πi k1 t1/N1) x[t]
func InPlace(call *pipeline.Call, direction Direction, values array.Matrix) error {
	switch n := values.Cols; {
	case n < leastLong || n&(n-1) != 0:
		return New(values.DType, n).OnCPU(call, direction, values, values)
	case values.DType == array.Complex64:
		return transformLong[float32](call, direction, values)
	default:
		return transformLong[float64](call, direction, values)
	}
}

// longStep is one of the two steps. It reads a rectangle column by column, and transforms each.
type longStep[T cpu.Float] struct {
	length, columns int
	butterflies     *cpu.PlanOf[T]
	positions       []int32
}

func newLongStep[T cpu.Float](length, columns int) longStep[T] {
	s := longStep[T]{length, columns, cpu.PlanFor[T](length, cpu.Cyclic), make([]int32, length)}
	for bin := range s.positions {
		s.positions[bin] = int32(s.butterflies.Position(bin))
	}
	return s
}

// pitch separates the lines in a thread's memory. The gap keeps them in different sets of the cache.
func (s longStep[T]) pitch() int { return 2*s.length + 16 }

// run has store take the spectra of each group of columns of each row.
func (s longStep[T]) run(call *pipeline.Call, direction Direction, from array.Matrix, store func(row, left int, spectra []T)) error {
	const valueSeconds = 8e-9
	groups := s.columns / lines
	work := pipeline.Work{
		Chunks: from.Rows * groups, Seconds: float64(from.Rows*from.Cols) * valueSeconds,
		Scratch: array.SizeOf[T]() * array.Bytes(lines*s.pitch()),
	}
	re, im := s.parts(direction)
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		row, left, spectra := chunk/groups, chunk%groups*lines, unsafe.Slice((*T)(w.Scratch), lines*s.pitch())
		values := array.RowOf[[2]T](from, row)[left:]
		for t := range s.length {
			for line, v := range values[t*s.columns:][:lines] {
				spectra[line*s.pitch()+re+t], spectra[line*s.pitch()+im+t] = v[0], v[1]
			}
		}
		for line := range lines {
			s.butterflies.Forward(spectra[line*s.pitch():])
		}
		store(row, left, spectra)
		return nil
	})
}

// parts returns where the real and the imaginary parts of a line start. Exchanging them inverts its transform.
func (s longStep[T]) parts(direction Direction) (re, im int) {
	if direction == Inverse {
		return s.length, 0
	}
	return 0, s.length
}

func transformLong[T cpu.Float](call *pipeline.Call, direction Direction, values array.Matrix) error {
	n, shift := values.Cols, bits.Len(uint(values.Cols))/2
	first, second := newLongStep[T](1<<shift, n>>shift), newLongStep[T](n>>shift, 1<<shift)
	memory := pipeline.Arena{Call: call}
	defer memory.Release()
	between, err := memory.Matrix(values.DType, values.Rows, n)
	if err != nil {
		return err
	}
	// The factor between the steps is a coarse one times a fine one.
	fine, coarse := make([]complex128, first.length), make([]complex128, second.length)
	for i := range fine {
		fine[i] = Turn(2, i, n)
	}
	for i := range coarse {
		coarse[i] = Turn(2, i<<shift, n)
	}
	sign := map[Direction]float64{Forward: -1, Inverse: 1}[direction]
	re, im := first.parts(direction)
	err = first.run(call, direction, values, func(row, left int, spectra []T) {
		for line := range lines {
			to, spectrum := array.RowOf[[2]T](between, row)[(left+line)*first.length:], spectra[line*first.pitch():]
			for bin, at := range first.positions {
				angle := bin * (left + line)
				w := coarse[angle>>shift] * fine[angle&(first.length-1)]
				v := complex(float64(spectrum[re+int(at)]), float64(spectrum[im+int(at)])) * complex(real(w), sign*imag(w))
				to[bin] = [2]T{T(real(v)), T(imag(v))}
			}
		}
	})
	if err != nil {
		return err
	}
	re, im = second.parts(direction)
	return second.run(call, direction, between, func(row, left int, spectra []T) {
		to := array.RowOf[[2]T](values, row)[left:]
		for bin, at := range second.positions {
			for line := range lines {
				to[bin*second.columns+line] = [2]T{spectra[line*second.pitch()+re+int(at)], spectra[line*second.pitch()+im+int(at)]}
			}
		}
	})
}
