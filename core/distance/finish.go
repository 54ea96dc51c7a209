package distance

import (
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

// The kernels square differences as they come, so a sum can overflow, or lose its digits to underflow, where
// the distance itself is an ordinary number. That takes both an extreme value in the input and a result that is
// infinite or tiny. Where both are found, those results are computed again here, scaled. The kernels stay free
// of branches, so that their time depends on the shape alone.

// limits bounds the magnitudes whose differences can be squared and summed safely, for up to 2^40 columns.
type limits struct{ least, most, leastNormal float64 }

var (
	limits32 = limits{0x1p-39, 0x1p59, 0x1p-126}
	limits64 = limits{0x1p-459, 0x1p490, 0x1p-1022}
)

// scanPiece is a fraction of a millisecond of scanning, at scanRate values a second.
const scanPiece, scanRate = 256 * array.KiB, 1e9

func finish[T pairs.Float](call *pipeline.Call, p problem, zeroDiagonal bool) error {
	if p.root && p.out.Bytes() > 0 {
		if err := repairRange[T](call, p); err != nil {
			return err
		}
	}
	if zeroDiagonal {
		for i := range p.out.Rows {
			if at := (*T)(p.out.At(i, i)); *at != 0 { // it is NaN for a row with NaN or Inf
				*at = 0
			}
		}
	}
	return nil
}

func repairRange[T pairs.Float](call *pipeline.Call, p problem) error {
	safe := limits32
	if p.wide() {
		safe = limits64
	}
	// Below tiny, terms lost to underflow could add up to a rounding error.
	tiny := T(math.Sqrt(float64(p.x.Cols) * safe.leastNormal))
	suspect := func(v T) bool { return v < tiny || float64(v) > math.MaxFloat64 }

	// Either search usually settles it, so the smaller goes first. A square result always has zeros.
	if !p.square && p.out.Bytes() < p.x.Bytes()+p.y.Bytes() {
		found, err := search(call, p.out, func(values []T) bool { return slices.ContainsFunc(values, suspect) })
		if !found {
			return err
		}
	}
	extreme := func(values []T) bool { return hasExtreme(values, safe) }
	found, err := search(call, p.x, extreme)
	if !found && err == nil && !p.square {
		found, err = search(call, p.y, extreme)
	}
	if !found {
		return err
	}

	pieces := p.out.Cut(scanPiece)
	work := pipeline.Work{Chunks: pieces.Count, Seconds: terms(p.out.Rows, p.out.Cols, p.x.Cols, true) / scanRate}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		piece, offset := pieces.At(chunk)
		first := int(offset / p.out.DType.Size())
		for pair := first; pair < first+piece.Rows*piece.Cols; pair++ {
			i, j := pair/p.out.Cols, pair%p.out.Cols
			if at := (*T)(p.out.At(i, j)); suspect(*at) {
				distance, err := scaledDistance[T](w, p.x.Block(i, 0, 1, p.x.Cols), p.y.Block(j, 0, 1, p.y.Cols))
				if err != nil {
					return err
				}
				*at = T(distance)
			}
		}
		return nil
	})
}

// search reports whether any stretch of a matrix's values passes a test.
func search[T pairs.Float](call *pipeline.Call, m array.Matrix, test func([]T) bool) (bool, error) {
	if !m.RowsContiguous() {
		m = m.T()
	}
	var found atomic.Bool
	pieces := m.Cut(scanPiece)
	work := pipeline.Work{Chunks: pieces.Count, Seconds: float64(m.Rows*m.Cols) / scanRate}
	if !m.Contiguous() {
		work.Scratch = scanPiece
	}
	err := call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		if found.Load() {
			return nil
		}
		piece, _ := pieces.At(chunk)
		values := piece.Base
		if w.Scratch != nil {
			values = w.Scratch
			array.Copy(array.Dense(values, m.DType, piece.Rows, piece.Cols), piece)
		}
		if test(unsafe.Slice((*T)(values), piece.Rows*piece.Cols)) {
			found.Store(true)
		}
		return nil
	})
	return found.Load() && err == nil, err
}

func hasExtreme[T pairs.Float](values []T, safe limits) bool {
	// Magnitudes order as their bits do. Less 1, zero wraps round to the top, so no branch depends on the data
	// until one is extreme.
	least, most := math.Float64bits(safe.least), math.Float64bits(safe.most)
	infinite := math.Float64bits(math.Inf(1))
	for _, v := range values {
		magnitude := math.Float64bits(float64(v)) &^ (1 << 63)
		if magnitude-1 < least-1 || magnitude-most < infinite-most {
			return true
		}
	}
	return false
}

// scaledDistance returns the distance between two rows that hold no NaN. Differences are scaled by a power of
// two, which is exact, to bring the largest near 1.
func scaledDistance[T pairs.Float](w *pipeline.Worker, x, y array.Matrix) (float64, error) {
	difference := func(k int) float64 { return float64(*(*T)(x.At(0, k))) - float64(*(*T)(y.At(0, k))) }
	var largest, total float64
	for k := range x.Cols {
		largest = max(largest, math.Abs(difference(k)))
		if k%(1<<20) == 0 && w.Stopped() != nil {
			return 0, w.Stopped()
		}
	}
	if largest == 0 || math.IsInf(largest, 0) {
		return largest, nil
	}
	_, exponent := math.Frexp(largest)
	exponent = max(exponent, -1022) // so that the scale is finite
	scale := math.Ldexp(1, -exponent)
	for first := 0; first < x.Cols; first += pairs.Run {
		var sum float64
		for k := first; k < min(first+pairs.Run, x.Cols); k++ {
			scaled := difference(k) * scale
			sum += scaled * scaled
		}
		total += sum
		if err := w.Stopped(); err != nil {
			return 0, err
		}
	}
	return math.Ldexp(math.Sqrt(total), exponent), nil
}
