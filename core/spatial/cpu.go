package spatial

import (
	"math"
	"sync/atomic"

	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

// CPUTree is a tree in host memory.
type CPUTree[T pairs.Float] struct {
	Layout
	values  [][CPUWidth]T
	indices [][CPUWidth]uint32
	hasNaN  atomic.Bool
}

// HasNaN reports whether any point has a NaN coordinate.
func (t *CPUTree[T]) HasNaN() bool { return t.hasNaN.Load() }

// PointsIn returns how many points lie under a box that is not vacant, those with NaN included.
func (t *CPUTree[T]) PointsIn(level, box int) int {
	full := 1
	for range level {
		full *= CPUWidth
	}
	return min(full, t.Points-box*full)
}

// Sides returns the low and the high sides of a group's boxes, a row for each dimension. Those of a leaf are the same.
func (t *CPUTree[T]) Sides(level, group int) (low, high [][CPUWidth]T) {
	start := t.sidesBefore(level, group) * t.Dims
	return t.values[start:][:t.Dims], t.values[start+min(level, 1)*t.Dims:][:t.Dims]
}

// Least returns the least index in each of a group's boxes.
func (t *CPUTree[T]) Least(level, group int) *[CPUWidth]uint32 {
	return &t.indices[t.starts[level]+group]
}

// NewCPUTree builds a tree on all threads. It does not refer to the order afterwards.
func NewCPUTree[T pairs.Float](memory *pipeline.Arena, points *Order[T]) (t *CPUTree[T], err error) {
	t = &CPUTree[T]{Layout: NewLayout(points.Len(), points.dims, CPUWidth)}
	values, indices := t.rows()
	if t.values, err = pipeline.Allocate[[CPUWidth]T](memory, values); err == nil {
		t.indices, err = pipeline.Allocate[[CPUWidth]uint32](memory, indices)
	}
	for level := 1; level <= t.Top && err == nil; level++ {
		err = memory.Call.ParallelSpans(t.Groups(level), CPUWidth*CPUWidth*2*CutSeconds, func(first, end int) {
			for box := first * CPUWidth; box < end*CPUWidth; box++ {
				if level == 1 && box < t.Groups(0) {
					t.fillLeaf(box, points)
				}
				t.fitBox(level, box)
			}
		})
	}
	return t, err
}

func (t *CPUTree[T]) fillLeaf(leaf int, points *Order[T]) {
	values, _ := t.Sides(0, leaf)
	indices := t.Least(0, leaf)
	for i := range CPUWidth {
		if leaf*CPUWidth+i >= t.Points {
			t.vacate(0, leaf, i)
			continue
		}
		point, index := points.At(leaf*CPUWidth + i)
		for dim, value := range point {
			values[dim][i] = value
		}
		if indices[i] = uint32(index); point[0] != point[0] && !t.HasNaN() {
			t.hasNaN.Store(true)
		}
	}
}

func (t *CPUTree[T]) vacate(level, group, place int) {
	low, high := t.Sides(level, group)
	for dim := range low {
		low[dim][place], high[dim][place] = T(math.NaN()), T(math.NaN())
	}
	t.Least(level, group)[place] = NoPoint
}

func (t *CPUTree[T]) fitBox(level, box int) {
	group, place := box/CPUWidth, box%CPUWidth
	if box >= t.Groups(level-1) {
		t.vacate(level, group, place)
		return
	}
	low, high := t.Sides(level, group)
	lows, highs := t.Sides(level-1, box)
	for dim := range low {
		from, to := lows[dim][0], highs[dim][0]
		for i := 1; i < CPUWidth; i++ {
			switch part := lows[dim][i]; {
			case from != from:
				from, to = part, highs[dim][i]
			case part == part:
				from, to = min(from, part), max(to, highs[dim][i])
			}
		}
		low[dim][place], high[dim][place] = from, to
	}
	least := uint32(NoPoint)
	for _, index := range t.Least(level-1, box) {
		least = min(least, index)
	}
	t.Least(level, group)[place] = least
}
