// Package boxes holds the CPU's inner loops for walking a tree of bounding boxes: the sums from one query to a group of
// boxes, and the choice of the least. A point is a box whose sides have no length.
package boxes

import (
	"math"

	"cuferry/kernels/cpu/pairs"
)

const (
	// Width is the boxes in a group.
	Width = 16
	// MostDims is the most dimensions that they can have.
	MostDims = 8
)

// Query is a point, and the weights of its dimensions.
type Query[T pairs.Float] struct {
	// A box is measured at its point that is nearest to the aim.
	At, aim, Weights [MostDims]T
	dims             int
}

// MoveTo sets the query's coordinates. For an infinite coordinate the aim is the opposite infinity, where a difference is
// least likely to be NaN.
func (q *Query[T]) MoveTo(at []T) {
	q.dims = len(at)
	for dim, value := range at {
		if q.At[dim], q.aim[dim] = value, value; value-value != 0 {
			q.aim[dim] = -value
		}
	}
}

// Corners finds the point at which each box is measured. All three have a row for each dimension.
func (q *Query[T]) Corners(corners, low, high [][Width]T) {
	for dim := range low {
		for i := range Width {
			corners[dim][i] = max(min(q.aim[dim], high[dim][i]), low[dim][i])
		}
	}
}

// FarCorners is Corners for the point of each box that is farthest from the query, by the rounded differences.
func (q *Query[T]) FarCorners(corners, low, high [][Width]T) {
	for dim := range low {
		at, sides := q.At[dim], [2]*[Width]T{&low[dim], &high[dim]}
		for i := range Width {
			side := 0
			if sides[1][i]-at > at-sides[0][i] {
				side = 1
			}
			corners[dim][i] = sides[side][i]
		}
	}
}

// IsPoint reports whether the sides of a box have no length.
func IsPoint[T pairs.Float](low, high [][Width]T, place int) bool {
	for dim := range low {
		if low[dim][place] != high[dim][place] {
			return false
		}
	}
	return true
}

// Sums has a value for each box of a group, which is not negative.
type Sums[T pairs.Float] struct {
	Values [Width]T
	// left has Inf for a value that is NaN, and NaN for one that has been taken.
	left [Width]T
}

// Restart must be called after the values have changed. It marks them all as not taken.
func (s *Sums[T]) Restart() {
	for i, value := range s.Values {
		if s.left[i] = value; value != value {
			s.left[i] = T(math.Inf(1))
		}
	}
}

// Kernel is the routines for one term.
type Kernel[T pairs.Float] struct {
	Name string
	sum  func(query *T, dims int, low, high, sums *T)
	take func(left *[Width]T) (least T, places uint32)
}

// Best returns the fastest kernel that this processor can run.
func Best[T pairs.Float](term pairs.Term) Kernel[T] {
	if kernel, ok := vectorKernel[T](term); ok {
		return kernel
	}
	return Kernel[T]{Name: "Go", take: take[T]}
}

// HasSum reports whether Sum may be called. Its twin, for other terms and processors, is the kernel of pairs.Best
// on the Corners, followed by Restart.
func (k *Kernel[T]) HasSum() bool { return k.sum != nil }

// Sum sums the term from a query to each box of a group, with the bits of its twin.
func (k *Kernel[T]) Sum(s *Sums[T], q *Query[T], low, high [][Width]T) {
	k.sum(&q.At[0], q.dims, &low[0][0], &high[0][0], &s.Values[0])
}

// Take returns the least of the values that have not been taken, and a bit for each place that has it. NaN counts as Inf.
// Once all are taken there are no places.
func (k *Kernel[T]) Take(s *Sums[T]) (least T, places uint32) { return k.take(&s.left) }

func take[T pairs.Float](left *[Width]T) (least T, places uint32) {
	least = T(math.Inf(1))
	for _, value := range left {
		if value < least {
			least = value
		}
	}
	for i, value := range left {
		if value == least {
			left[i], places = T(math.NaN()), places|1<<i
		}
	}
	return least, places
}
