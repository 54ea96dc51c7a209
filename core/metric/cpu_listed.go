package metric

import (
	"math"
	"slices"
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
)

// LieAs reports whether kernels of that type can take each row where it lies.
func (s Points) LieAs(working array.DType) bool { return s.serveAs(working) && s.RowsContiguous() }

// Fetch returns some contiguous rows of a floating-point type, which are in the spare memory unless the set LieAs that.
func (s Points) Fetch(working array.DType, top, rows int, spare unsafe.Pointer) array.Matrix {
	if s.LieAs(working) {
		return s.Block(top, 0, rows, s.Cols)
	}
	fetched := array.Dense(spare, working, rows, s.Cols)
	s.read(top, 0, fetched)
	return fetched
}

// PreparingSeconds is the part of a listable metric's CPUSeconds that comes before any pair is formed.
func (p Problem) PreparingSeconds() float64 {
	switch {
	case p.Square:
		return p.preparingSeconds(p.X)
	case p.IsKept():
		return p.preparingSeconds(p.X) + p.readingSeconds()
	default:
		return p.preparingSeconds(p.X) + p.preparingSeconds(p.Y)
	}
}

// IsListable reports whether a ListSummer can take the metric: a dot product, or a sum of squares, weighted or not.
func (p Problem) IsListable() bool {
	term := p.passes[0].term
	return p.Dims() > 0 && !p.IsArc() && (term == pairs.Squares || term == pairs.WeightedSquares || p.IsDot())
}

// ListSummer computes the distances of listed pairs on the CPU, with the bits that a CPUSummer gives them.
type ListSummer[T pairs.Float] struct {
	Problem
	// Weights has that of each column, as the kernels take it.
	Weights []T
	kernel  *pairs.Kernel[T]
	tiny    float64
}

// NewListSummer takes a prepared problem that IsListable, whose columns are few enough for the Go heap.
func NewListSummer[T pairs.Float](p Problem) *ListSummer[T] {
	weights := slices.Repeat([]T{1}, array.RoundUp(p.Dims(), pairs.ListedGroup))[:p.Dims()]
	if p.weighted() {
		p.weights.read(0, 0, array.Dense(unsafe.Pointer(&weights[0]), p.Working, 1, p.Dims()))
	}
	return &ListSummer[T]{p, weights, &pairs.Best[T]()[p.passes[0].term], p.tiny()}
}

// PairList is the memory for some pairs. All of it has the same length, a multiple of pairs.MostCols.
type PairList[T pairs.Float] struct {
	// Xs and Ys say how many bytes each pair's rows lie from the first of their matrices.
	Xs, Ys []int
	Sums   []T
	// Totals is needed only for more than pairs.Run columns.
	Totals []float64
}

// Compute returns the distances of the first pairs of a list, which are rows that Fetch returned.
func (s *ListSummer[T]) Compute(x, y array.Matrix, list PairList[T], count int, stopped func() error) ([]T, error) {
	if count == 0 {
		return nil, nil
	}
	whole, dims, sums := array.RoundUp(count, pairs.ListedGroup), s.Dims(), list.Sums[:count]
	clear(list.Xs[count:whole])
	clear(list.Ys[count:whole])
	for first := 0; first < dims; first += pairs.Run {
		s.kernel.Listed((*byte)(x.At(0, first)), (*byte)(y.At(0, first)), list.Xs[:whole], list.Ys[:whole], s.Weights[first:],
			list.Sums[:whole], min(pairs.Run, dims-first), T(s.passes[0].a), T(s.passes[0].b))
		if dims <= pairs.Run {
			break
		}
		if err := stopped(); err != nil {
			return nil, err
		}
		if first == 0 {
			clear(list.Totals[:count])
		}
		pairs.Carry(list.Totals[:count], sums)
	}
	switch {
	case dims > pairs.Run:
		for i, total := range list.Totals[:count] {
			if s.root {
				total = math.Sqrt(total)
			}
			sums[i] = T(total)
		}
	case s.root:
		s.kernel.Roots(list.Sums[:array.RoundUp(count, s.kernel.Cols)])
	}
	if s.formula != asSummed {
		conclude(s.formula, s.constant, sums, count, 0)
	}
	return sums, nil
}

// NeedsRepair reports whether a Repairer would compute a distance again.
func (s *ListSummer[T]) NeedsRepair(distance T) bool {
	return s.Repairs && suspect(float64(distance), s.tiny)
}

// MostSum bounds the exact, weighted sum of squares of the rows as they are read, for any pair whose distance is at most
// the one given. For a dot product it bounds minus the computed sum instead. It may be Inf or NaN.
//
// cuferry.h bounds the relative error of a sum of squares by less than 2^-15. Underflow takes less than the least normal
// number from each term, and from a distance that is scaled back or narrowed. A repaired distance is that of the rows
// without their floor: but either it was tiny before, or it overflowed, and then the floor is nothing beside it.
func (s *ListSummer[T]) MostSum(distance float64) float64 {
	least, underflow := s.underflows()
	if s.IsDot() {
		return distance + math.Abs(distance)*0x1p-22 + least + underflow
	}
	return s.sumOf(max(distance, s.tiny)+least)*(1+0x1p-14) + underflow
}

// SureSum is the counterpart of MostSum: any pair whose exact sum is at most this has a distance of at most the one given. For
// a dot product it is again minus the computed sum that counts. It does not hold for a pair that is repaired. It is at most
// a sum of which no term or distance can overflow, whatever the weights that a filter takes.
func (s *ListSummer[T]) SureSum(distance float64) float64 {
	const safe = 0x1p78
	least, underflow := s.underflows()
	if s.IsDot() {
		distance = min(distance, safe)
		return distance - math.Abs(distance)*0x1p-22 - least - underflow
	}
	return min(s.sumOf(max(distance-least, 0)), safe)*(1-0x1p-14) - underflow
}

// sumOf returns the sum of squares that gives a distance, but for rounding.
func (s *ListSummer[T]) sumOf(distance float64) float64 {
	switch s.formula {
	case rescaled:
		distance /= s.constant
	case half:
		distance *= 2
	}
	if s.root {
		return distance * distance
	}
	return distance
}

// underflows returns the most that underflow takes from a distance, and from a sum.
func (s *ListSummer[T]) underflows() (least, underflow float64) {
	least = s.workingLimits().leastNormal
	if underflow = float64(s.Dims()) * least; s.Narrow {
		least = limits32.leastNormal
	}
	return least, underflow
}
