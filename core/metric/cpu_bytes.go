package metric

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
)

// Between two 8-bit integers of one type, a squared difference or a product is an integer of at most 255² in magnitude. So
// every partial sum of a run is an integer below 2^24, which float32 holds exactly. The CPU's float32 kernels then give
// the very sums of the float64 ones, in half the time.

// This does not compile if runs are too long for that.
const _ uint = 1<<24 - pairs.Run*255*255

// leastByteDims is the columns from which that saves more than widening the sums costs.
const leastByteDims = 16

// sumsBytes reports whether the CPU sums the runs of a float64 problem in that way.
func (p Problem) sumsBytes() bool {
	dtype := p.X.DType
	return p.Wide() && (dtype == array.Int8 || dtype == array.Uint8) && p.X.Cols >= leastByteDims &&
		p.rows == asGiven && (p.IsSumOfSquares() || p.IsDot()) && p.X.serveAs(dtype) && p.Y.serveAs(dtype)
}

// computeBytes finishes the distances where their totals were added up.
func (s *CPUSummer[T]) computeBytes(scratch unsafe.Pointer, stopped func() error, t Tile) (array.Matrix, error) {
	w := s.ofBytes.workspace(scratch)
	if err := s.ofBytes.sumRuns(w, stopped, t, s.passes[0], w.sums); err != nil {
		return array.Matrix{}, err
	}
	for row := 0; row < t.Rows && s.root; row++ {
		rootsOfTotals(w.carry[row*s.pitch:], t.Cols)
	}
	return s.distances(any(w.carry).([]T), t), nil
}
