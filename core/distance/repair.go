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

// limits returns those of the working type, narrowed by what a weight can do.
func (p problem) limits() limits {
	safe := limits32
	if p.wide() {
		safe = limits64
	}
	if p.weighted() {
		safe.least, safe.most = safe.least*math.Sqrt(weightRange), safe.most/math.Sqrt(weightRange)
	}
	return safe
}

// tiny is the distance below which terms lost to underflow could add up to a rounding error.
func (p problem) tiny() float64 {
	tiny := math.Sqrt(float64(p.x.Cols) * p.limits().leastNormal)
	if p.wide() {
		return tiny
	}
	return float64(float32(tiny))
}

func suspect(distance, tiny float64) bool { return distance < tiny || distance > math.MaxFloat64 }

// repairable reports whether the metric can need it. The square of no float32 is beyond float64.
func (p problem) repairable() bool { return p.root && !p.narrow }

// screen spares needsRepair a piece of the input that is at hand anyway.
func (p problem) screen(piece array.Matrix) {
	if p.ordinary == nil || !p.repairable() || !piece.Contiguous() {
		return
	}
	count := piece.Rows * piece.Cols
	if p.wide() && !hasExtreme(unsafe.Slice((*float64)(piece.Base), count), p.limits()) ||
		!p.wide() && !hasExtreme(unsafe.Slice((*float32)(piece.Base), count), p.limits()) {
		p.ordinary.Add(int64(count))
	}
}

// needsRepair reports whether any value in the input is extreme enough to spoil a distance.
func (p problem) needsRepair(call *pipeline.Call) (found bool, err error) {
	rows := p.x.Rows
	if !p.square {
		rows += p.y.Rows
	}
	if !p.repairable() || (p.ordinary != nil && p.ordinary.Load() == int64(rows*p.x.Cols)) {
		return false, nil
	}
	safe := p.limits()
	for _, set := range slices.Compact([]array.Matrix{p.x, p.y}) {
		if p.wide() {
			found, err = search(call, set, func(values []float64) bool { return hasExtreme(values, safe) })
		} else {
			found, err = search(call, set, func(values []float32) bool { return hasExtreme(values, safe) })
		}
		if found || err != nil {
			break
		}
	}
	return found, err
}

func hasSuspect[T pairs.Float](call *pipeline.Call, distances array.Matrix, tiny float64) (bool, error) {
	return search(call, distances, func(values []T) bool {
		return slices.ContainsFunc(values, func(v T) bool { return suspect(float64(v), tiny) })
	})
}

func (t table) repair(call *pipeline.Call) error {
	if !t.repairable() || t.out.Bytes() == 0 {
		return nil
	}
	// Either search usually settles it, so the smaller goes first. A square result always has zeros.
	tiny := t.tiny()
	if (!t.square || t.out.condensed) && t.out.Bytes() < t.x.Bytes()+t.y.Bytes() {
		has := hasSuspect[float32]
		if t.wide() {
			has = hasSuspect[float64]
		}
		if found, err := has(call, t.out.Matrix, tiny); !found {
			return err
		}
	}
	if found, err := t.needsRepair(call); !found {
		return err
	}
	tiles := tiling{rows: t.x.Rows, cols: t.y.Rows, tileRows: 16, tileCols: 1024}
	work := pipeline.Work{Chunks: tiles.count(), Seconds: tiles.terms(t.x.Cols) / scanRate}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		part := tiles.at(chunk)
		for i := part.top; i < part.top+part.rows; i++ {
			for j := part.left; j < part.left+part.cols; j++ {
				if at := t.out.pair(i, j); at != nil && suspect(valueOf(at, t.working), tiny) {
					distance, err := t.scaledDistance(w.Stopped, i, j)
					if err != nil {
						return err
					}
					setValue(at, t.working, distance)
				}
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

// scaledDistance returns the distance between two rows that hold no NaN. Differences are scaled by a power of
// two, which is exact, to bring the largest near 1.
func (p problem) scaledDistance(stopped func() error, i, j int) (float64, error) {
	difference := func(k int) float64 {
		if p.weighted() {
			return (valueAt(p.x, i, k) - valueAt(p.y, j, k)) * math.Sqrt(valueAt(p.weights, 0, k))
		}
		return valueAt(p.x, i, k) - valueAt(p.y, j, k)
	}
	var top, total float64
	for k := range p.x.Cols {
		top = max(top, math.Abs(difference(k)))
		if k%(1<<20) == 0 && stopped() != nil {
			return 0, stopped()
		}
	}
	if top == 0 || math.IsInf(top, 0) {
		return top, nil
	}
	_, exponent := math.Frexp(top)
	exponent = max(exponent, -1022) // so that the scale is finite
	scale := math.Ldexp(1, -exponent)
	for first := 0; first < p.x.Cols; first += pairs.Run {
		var sum float64
		for k := first; k < min(first+pairs.Run, p.x.Cols); k++ {
			scaled := difference(k) * scale
			sum += scaled * scaled
		}
		total += sum
		if err := stopped(); err != nil {
			return 0, err
		}
	}
	return math.Ldexp(math.Sqrt(total), exponent), nil
}
