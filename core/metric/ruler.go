package metric

import (
	"math"

	"cuferry/kernels/cpu/boxes"
	"cuferry/kernels/cpu/pairs"
)

// Ruler measures any Norm from a query to a group of points, on one thread of the CPU. It uses the kernels of the tiles, and
// so has their bits on every processor. kernels/cuda/tree_norm.cuh is the GPU's twin.
type Ruler[T pairs.Float] struct {
	norm    *Norm
	corners [boxes.MostDims][boxes.Width]T
	group   groupSummer[T]
	repair  groupSummer[float64]
}

// groupSummer is the memory for one block of a kernel, of which only the first row counts.
type groupSummer[T pairs.Float] struct {
	x    [pairs.MostRows * pairs.XPitch]T
	y    [boxes.MostDims * pairs.MostCols]T
	sums [2][pairs.MostRows * groupPitch]T // of each pass
}

const groupPitch = max(pairs.MostCols, boxes.Width)

func (g *groupSummer[T]) sum(passes []pass, query, weights []T, points [][boxes.Width]T) {
	copy(g.x[:], query[:len(points)])
	for i, p := range passes {
		k := &pairs.Best[T]()[p.term]
		for first := 0; first < boxes.Width; first += k.Cols {
			for dim := range points {
				copy(g.y[dim*k.Cols:][:k.Cols], points[dim][first:])
			}
			k.Sum(g.x[:], g.y[:], weights, g.sums[0][first:], g.sums[i][first:], groupPitch, 1, len(points), T(p.a), T(p.b))
		}
	}
}

// NewRuler returns one for a norm.
func NewRuler[T pairs.Float](n *Norm) *Ruler[T] { return &Ruler[T]{norm: n} }

// Measure takes the sides of a group of boxes, which are points unless corners is set, and writes the distances short of
// narrowing them. For boxes it writes their bounds short of that and of Shrunk. Of a distance whose bound is beyond the limit,
// it may write less, as long as that bound stays beyond it.
func (r *Ruler[T]) Measure(to *[boxes.Width]T, q *boxes.Query[T], low, high [][boxes.Width]T, corners bool, limit float64) {
	n, points := r.norm, low
	if corners {
		points = r.corners[:len(low)]
		q.Corners(points, low, high)
	}
	r.group.sum(n.passes, q.At[:], q.Weights[:], points)
	if copy(to[:], r.group.sums[0][:]); n.Formula == minkowski {
		r.takeRoots(to, low, high, corners, limit)
		return
	}
	FinishAll(n, to)
	_, most := rangeOf[T]()
	for i := 0; n.Repairs && i < len(to); i++ {
		ceiling := T(math.Inf(1))
		switch tiny := to[i] < T(n.Tiny); {
		case tiny:
			to[i], ceiling = r.repaired(q, points, i, n.RepairScale), T(n.Tiny)
		case to[i] <= most:
			ceiling = T(n.Huge)
		case to[i] > most: // a NaN would come out the same again
			to[i] = r.repaired(q, points, i, 1/n.RepairScale)
		}
		if corners {
			to[i] = min(to[i], ceiling)
		}
	}
}

// takeRoots turns the largest differences s into minkowski distances s t^a, where t is the second sum and a is 1/p. That takes
// a logarithm and an exponential, so it writes a lower bound instead for a point beyond the limit, and for a box that is more
// than a point.
//
// The sum t is at least 1, unless p < 1 and there are weights, which no Norm has. With z = (t-1)/(t+1), t^a is exp(2a atanh z).
// Since atanh is convex from 0 to 1, that is at least exp(2 atanh az) = (1+az)/(1-az) if a ≤ 1. For a > 1, t^a is at least
// 1 + a(t-1), but that is too far below it to steer a walk. The few roundings of either are well within the margin of Shrunk.
func (r *Ruler[T]) takeRoots(to *[boxes.Width]T, low, high [][boxes.Width]T, corners bool, limit float64) {
	least, most := rangeOf[T]()
	n, seconds, a := r.norm, &r.group.sums[1], 1/r.norm.Constant
	var wanted [2 * boxes.Width]T // the first sums, and then the second
	var places [boxes.Width]int
	count, shrink := 0, T(n.Shrink)
	if n.Narrow { // a bound must be beyond the limit after it is narrowed too
		limit = float64(math.Nextafter32(float32(limit), float32(math.Inf(1))))
	}
	for i, s := range to {
		t := float64(seconds[i])
		if ordinary := s > 0 && s <= most; !ordinary || t == 1 {
			continue
		}
		factor := 1 + a*(t-1)
		if a <= 1 {
			factor = (t + 1 + a*(t-1)) / (t + 1 - a*(t-1))
		}
		if bound := T(float64(s) * factor); bound <= most {
			if to[i] = bound; float64(bound*shrink-least) > limit || (corners && a <= 1 && !boxes.IsPoint(low, high, i)) {
				continue
			}
		}
		wanted[count], wanted[boxes.Width+count], places[count] = s, T(t), i
		count++
	}
	conclude(minkowski, n.Constant, wanted[:], count, boxes.Width)
	for j, i := range places[:count] {
		if to[i] = wanted[j]; corners && to[i] > most {
			to[i] = most
		}
	}
}

// repaired measures one of the points again, in float64 and at another scale.
func (r *Ruler[T]) repaired(q *boxes.Query[T], points [][boxes.Width]T, place int, scale float64) T {
	scaled := func(value T) float64 {
		product := float64(value) * scale
		if size := math.Abs(product); size < r.norm.RepairFloor || (size > math.MaxFloat64 && value-value == 0) {
			return 0
		}
		return product
	}
	var query [boxes.MostDims]float64
	var point [boxes.MostDims][boxes.Width]float64
	for dim := range points {
		query[dim], point[dim][0] = scaled(q.At[dim]), scaled(points[dim][place])
	}
	r.repair.sum(r.norm.passes, query[:], r.norm.Weights[:], point[:len(points)])
	return T(math.Sqrt(r.repair.sums[0][0]) / scale)
}
