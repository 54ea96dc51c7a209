package metric

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

// A spoilt distance takes both an extreme value in the input and a result that is tiny or not finite. Where both are
// found, the float64 kernels of either device compute those results again. The kernels stay free of branches, so that their time
// depends on the shape alone.

// safeLimits returns those within which the caller's values spoil nothing, whatever their scaling and weights.
func (p Problem) safeLimits(stopped func() error) limits {
	lowest, highest := 0, 0
	for _, part := range pipeline.Spans(p.exponents, stopped) {
		for _, exponent := range part {
			if exponent != dropped {
				lowest, highest = min(lowest, int(exponent)), max(highest, int(exponent))
			}
		}
	}
	safe := p.workingLimits()
	safe.least = max(math.Ldexp(safe.least*p.weightReach(), -lowest-p.scale), math.SmallestNonzeroFloat64)
	safe.most = math.Ldexp(safe.most/p.weightReach(), -highest-p.scale)
	return safe
}

// tiny is the distance below which terms lost to underflow, or values lost to the floor, could add up to a rounding
// error. A squared distance that small has underflowed itself.
func (p Problem) tiny() float64 {
	if !p.root {
		return 0
	}
	safe := p.workingLimits()
	each := max(math.Sqrt(safe.leastNormal), p.floor()*p.weightReach()*4/safe.rounding)
	tiny := math.Ldexp(each*math.Sqrt(float64(p.X.Cols)), -p.scale)
	if p.Wide() {
		return tiny
	}
	return float64(float32(tiny))
}

func suspect(distance, tiny float64) bool { return !(distance >= tiny && distance <= math.MaxFloat64) }

// repairable reports whether the metric can need it. The square of no float32 is beyond float64.
func (p Problem) repairable() bool { return (p.root && !p.Narrow) || p.formula == rescaled }

// Screened returns the problem for one attempt, during which the values that go to a GPU are searched on the way.
func (p Problem) Screened() Problem {
	p.ordinary = new(atomic.Int64)
	return p
}

// screen spares NeedsRepair a piece of the input that is at hand anyway, and that the kernels take as it is.
func (p Problem) screen(batch array.Batch) {
	piece, _ := batch.Matrix()
	if p.ordinary == nil || !p.repairable() || !piece.Contiguous() {
		return
	}
	count, safe := piece.Rows*piece.Cols, p.safeLimits(nil)
	if p.Wide() && !hasExtreme(unsafe.Slice((*float64)(piece.Base), count), safe) ||
		!p.Wide() && !hasExtreme(unsafe.Slice((*float32)(piece.Base), count), safe) {
		p.ordinary.Add(int64(count))
	}
}

// NeedsRepair reports whether any value in the input is extreme enough to spoil a distance.
func (p Problem) NeedsRepair(call *pipeline.Call) (bool, error) {
	rows := p.X.Rows
	if !p.Square {
		rows += p.Y.Rows
	}
	if !p.repairable() || (p.ordinary != nil && p.ordinary.Load() == int64(rows*p.X.Cols)) {
		return false, nil
	}
	found, err := p.hasExtremeValues(call, p.safeLimits(call.Stopped))
	return found, cmp.Or(err, call.Stopped())
}

// HasSuspects reports whether any of some distances in host memory could be spoilt.
func HasSuspects[T pairs.Float](call *pipeline.Call, p Problem, distances array.Matrix) (bool, error) {
	tiny := p.tiny()
	if !p.repairable() {
		return false, nil
	}
	return search(call, distances, func(values []T) bool {
		return slices.ContainsFunc(values, func(v T) bool { return suspect(float64(v), tiny) })
	})
}

// attempt is one scale at which suspect distances are computed again.
type attempt struct {
	Problem
	exponent int
	// A scaled distance below least is left to the next attempt.
	least float64
}

// repair is how suspect distances are computed again.
type repair struct {
	attempts  []attempt
	tiny      float64
	firstTiny uint8 // the first attempt that a tiny distance needs; others start with attempt 0
}

// newRepair needs one attempt for float32, all of whose squares fit float64. For float64 it goes from the largest
// distances down, each attempt trusting 800 binary orders of magnitude, all far above its floor. After the first, a
// pair's distance is known to be so small that any value which overflows must be the same in both rows, and so may as
// well be 0.
func newRepair(p Problem) repair {
	r := repair{tiny: p.tiny(), attempts: []attempt{{}}}
	if p.Wide() && p.root {
		r.attempts = []attempt{{exponent: -800, least: 0x1p-350}, {least: 0x1p-350}, {exponent: 800}}
	}
	floor := 0.0
	if p.Wide() {
		floor = limits64.least
	}
	p.Working, p.formula, p.Repairs = array.Float64, asSummed, false
	for i := range r.attempts {
		a := &r.attempts[i]
		p.scaleBy(scaling{exponents: p.exponents, common: a.exponent, zeroOverflow: i > 0, floor: floor})
		if a.Problem = p; 2*r.tiny < math.Ldexp(a.least, -a.exponent) {
			r.firstTiny++
		}
	}
	return r
}

// Repairer makes repairs on the CPU. Any number of threads may use it at once.
type Repairer[T pairs.Float] struct {
	repair
	summers []*CPUSummer[float64] // for each attempt
	bytes   array.Bytes
}

// NewRepairer takes a prepared problem.
func NewRepairer[T pairs.Float](p Problem) *Repairer[T] {
	r := &Repairer[T]{repair: newRepair(p)}
	tiles := Tiling{TileRows: min(p.X.Rows, CPUTile), TileCols: min(p.Y.Rows, CPUTile)}
	for _, a := range r.attempts {
		r.summers = append(r.summers, NewCPUSummer[float64](a.Problem, tiles, func(float64) {}))
	}
	r.bytes = r.summers[0].ScratchBytes()
	return r
}

// Clear fills some distances with a value that needs no repair.
func (r *Repairer[T]) Clear(values []T) { fill(values, T(r.tiny)) }

// ScratchBytes is the summers', then a byte for each pair of a tile.
func (r *Repairer[T]) ScratchBytes() array.Bytes { return r.bytes + CPUTile*CPUTile }

// Repair takes contiguous rows of the distances of a tile, whose sides are at most CPUTile and whose corner is the pair
// (top, left), and reports whether any was suspect.
func (r *Repairer[T]) Repair(scratch unsafe.Pointer, stopped func() error, top, left int, values array.Matrix) (changed bool, err error) {
	// Each pair has the number of the attempt that it waits for.
	waiting, settled := array.Dense(unsafe.Add(scratch, r.bytes), array.Uint8, values.Rows, values.Cols), uint8(len(r.attempts))
	for row := range values.Rows {
		marks := array.RowOf[uint8](waiting, row)
		for col, v := range array.RowOf[T](values, row) {
			switch {
			case !suspect(float64(v), r.tiny):
				marks[col] = settled
			case float64(v) < r.tiny:
				marks[col] = r.firstTiny
			default:
				marks[col] = 0
			}
		}
	}
	for i, a := range r.attempts {
		box, factor := boundingBox(waiting, uint8(i)), math.Ldexp(1, -a.exponent)
		if box.Rows == 0 {
			continue
		}
		again, err := r.summers[i].Compute(scratch, stopped, Tile{top + box.Top, left + box.Left, box.Rows, box.Cols})
		if err != nil {
			return false, err
		}
		for row := range box.Rows {
			marks, to := array.RowOf[uint8](waiting, box.Top+row)[box.Left:], array.RowOf[T](values, box.Top+row)[box.Left:]
			for col, v := range array.RowOf[float64](again, row) {
				switch {
				case marks[col] != uint8(i):
				case v < a.least:
					marks[col]++
				default:
					to[col] = T(v * factor)
				}
			}
		}
		changed = true
	}
	return changed, nil
}

// boundingBox returns the least tile that holds every occurrence of a byte.
func boundingBox(m array.Matrix, wanted uint8) Tile {
	top, left, bottom, right := m.Rows, m.Cols, 0, 0
	for row := range m.Rows {
		marks := array.RowOf[uint8](m, row)
		if first := bytes.IndexByte(marks, wanted); first >= 0 {
			top, left = min(top, row), min(left, first)
			bottom, right = row+1, max(right, bytes.LastIndexByte(marks, wanted)+1)
		}
	}
	return Tile{top, left, max(bottom-top, 0), max(right-left, 0)}
}
