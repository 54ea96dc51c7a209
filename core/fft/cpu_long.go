package fft

import (
	"math/bits"
	"math/cmplx"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	cpu "cuferry/kernels/cpu/fft"
	"cuferry/kernels/cpu/move"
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

// lineGroup is a thread's memory for some lines. Vectors transpose them between its two forms.
type lineGroup[T cpu.Float] struct {
	// across has the lines side by side, as the rectangle has them.
	across [][lines][2]T
	// along has one line after another, as the butterflies take them. For an inverse transform, both the lines and the two parts
	// of each are in the opposite order, since exchanging the parts inverts a transform.
	along     []T
	direction Direction
}

// forms returns both as matrices with a row for each part of each line.
func (g lineGroup[T]) forms(dtype array.DType) (across, along array.Matrix) {
	along = array.Dense(unsafe.Pointer(&g.along[0]), dtype.Real(), 2*lines, len(g.across))
	if g.direction == Inverse {
		along = along.UpsideDown()
	}
	return array.Dense(unsafe.Pointer(&g.across[0]), dtype.Real(), len(g.across), 2*lines).T(), along
}

// line returns the real and the imaginary parts of one.
func (g lineGroup[T]) line(index int) (re, im []T) {
	length := len(g.across)
	if g.direction == Inverse {
		index = lines - 1 - index
		return g.along[(2*index+1)*length:][:length], g.along[2*index*length:][:length]
	}
	return g.along[2*index*length:][:length], g.along[(2*index+1)*length:][:length]
}

// rowAt returns a group's part of a row of the rectangle, given where the group starts. Processors do not foresee such long
// steps, so it prefetches a later row.
func (s longStep[T]) rowAt(values [][2]T, t int) *[lines][2]T {
	const ahead = 8
	row := (*[lines][2]T)(values[t*s.columns:])
	move.Prefetch(uintptr(unsafe.Pointer(row))+uintptr(ahead*s.columns)*unsafe.Sizeof(row[0]), int(unsafe.Sizeof(*row))-1)
	return row
}

// run has store take the spectra of each group of columns of each row.
func (s longStep[T]) run(call *pipeline.Call, direction Direction, from array.Matrix, store func(row, left int, g lineGroup[T])) error {
	const valueSeconds = 4e-9
	groups, size := s.columns/lines, 2*lines*s.length
	work := pipeline.Work{
		Chunks: from.Rows * groups, Seconds: float64(from.Rows*from.Cols) * valueSeconds, Scratch: array.SizeOf[T]() * array.Bytes(2*size),
	}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		row, left := chunk/groups, chunk%groups*lines
		g := lineGroup[T]{unsafe.Slice((*[lines][2]T)(w.Scratch), s.length), unsafe.Slice((*T)(w.Scratch), 2*size)[size:], direction}
		values := array.RowOf[[2]T](from, row)[left:]
		for t := range g.across {
			g.across[t] = *s.rowAt(values, t)
		}
		across, along := g.forms(from.DType)
		array.Copy(along, across)
		for line := range lines {
			s.butterflies.Forward(g.along[2*line*s.length:])
		}
		store(row, left, g)
		return nil
	})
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
	factors := newTwiddles(n, shift, direction)
	err = first.run(call, direction, values, func(row, left int, g lineGroup[T]) {
		for line := range lines {
			re, im := g.line(line)
			twiddle(array.RowOf[[2]T](between, row)[(left+line)*first.length:], re, im, first.positions, &factors, left+line)
		}
	})
	if err != nil {
		return err
	}
	return second.run(call, direction, between, func(row, left int, g lineGroup[T]) {
		array.Copy(g.forms(values.DType))
		to := array.RowOf[[2]T](values, row)[left:]
		for bin, at := range second.positions {
			*second.rowAt(to, bin) = g.across[at]
		}
	})
}

// twiddles gives the factors between the steps, each as a coarse one times a fine one, of which there are 2^shift.
type twiddles struct {
	coarse, fine []complex128
	shift        int
}

func newTwiddles(n, shift int, direction Direction) twiddles {
	roots := func(count, step int) []complex128 {
		table := make([]complex128, count)
		for i := range table {
			if table[i] = Turn(2, i*step, n); direction == Forward {
				table[i] = cmplx.Conj(table[i])
			}
		}
		return table
	}
	return twiddles{roots(n>>shift, 1<<shift), roots(1<<shift, 1), shift}
}

// twiddle puts the bins of a column's spectrum in order, times their factors.
func twiddle[T cpu.Float](to [][2]T, re, im []T, positions []int32, factors *twiddles, column int) {
	coarse, fine, shift := factors.coarse, factors.fine, factors.shift&63
	to, im = to[:len(positions)], im[:len(re)]
	for bin, at := range positions {
		angle := bin * column
		v := complex(float64(re[at]), float64(im[at])) * (coarse[angle>>shift] * fine[angle&(len(fine)-1)])
		to[bin][0], to[bin][1] = T(real(v)), T(imag(v))
	}
}
