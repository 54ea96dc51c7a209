package neighbors

import (
	"math"
	"math/bits"

	"cuferry/core/metric"
	"cuferry/core/selection"
	"cuferry/core/spatial"
	"cuferry/kernels/cpu/boxes"
	"cuferry/kernels/cpu/pairs"
)

// findWithin is findNearest for a radius search, whose list is only a threshold.
func (w *walker[T]) findWithin(count int, at func(number int) ([]T, int)) error {
	w.list = append(w.list[:0], selection.Neighbour{Key: selection.KeyOf(w.ball.radius), Point: spatial.NoPoint})
	w.reach = w.largestWithin(w.threshold().Key)
	w.found.start(w.ball.sink, func(number int) int {
		_, row := at(number)
		return row
	})
	for w.number = 0; w.number < count; w.number++ {
		w.moveTo(at(w.number))
		if w.listBoxes(w.tree.Top, 0); w.err != nil {
			return w.err
		}
	}
	return w.found.flush()
}

// largestWithin returns a value beyond which none stands for a distance within the radius, or -1 if none does.
func (w *walker[T]) largestWithin(radius uint64) T {
	least, beyond := selection.KeyOf(T(0)), selection.KeyOf(T(math.Inf(1)))+1
	for first := least; least < beyond; {
		middle := least + (beyond-least)/2
		if _, bound := w.keys(selection.DistanceOf[T](middle)); bound <= radius {
			least = middle + 1
		} else if beyond = middle; middle == first {
			return -1
		}
	}
	return selection.DistanceOf[T](least - 1)
}

// listBoxes visits the boxes of a group that are within reach. The threshold never changes, so their order does not matter.
func (w *walker[T]) listBoxes(level, group int) {
	values := &w.measure(level, group).Values
	marks := marksWithin(values, w.reach)
	if marks != 0 && w.mayCountBoxes() {
		marks &^= w.countWholeBoxes(level, group, values, marks)
	}
	for ; marks != 0 && w.err == nil; marks &= marks - 1 {
		if box := group*boxes.Width + bits.TrailingZeros32(marks); level == 1 {
			w.listLeaf(box)
		} else {
			w.listBoxes(level-1, box)
		}
	}
}

// mayCountBoxes reports whether a box that lies wholly within the radius can be counted unseen, and whether the counts of this
// query and the last, which is near it, make such boxes likely.
func (w *walker[T]) mayCountBoxes() bool {
	counts := w.found.counts
	likely := max(counts[w.number], counts[max(w.number-1, 0)]) >= boxes.Width<<w.tree.Dims
	return likely && !w.found.listing && w.ruler == nil && w.norm.Shrink == 1 && !w.tree.HasNaN() && (w.Square || !w.excludeSelf)
}

// countWholeBoxes counts the points of each marked box whose farthest corner is within reach, and returns the marks of those
// boxes. By step 2 of the proof in norm.go, no point of a box has a greater sum than that corner. If the corner's sum is
// finite, no point's is NaN. The query's own point, if it is left out, is in a box whose near sum is 0.
func (w *walker[T]) countWholeBoxes(level, group int, near *[boxes.Width]T, marks uint32) uint32 {
	low, high := w.tree.Sides(level, group)
	far := w.far[:len(low)]
	w.query.FarCorners(far, low, high)
	w.kernel.Sum(&w.farSums, &w.query, far, far)
	if marks &= marksWithin(&w.farSums.Values, w.reach); w.excludeSelf {
		marks &^= marksWithin(near, 0)
	}
	count := 0
	for left := marks; left != 0; left &= left - 1 {
		place := bits.TrailingZeros32(left) % boxes.Width
		if sum := w.farSums.Values[place]; sum-sum != 0 {
			marks &^= 1 << place
			continue
		}
		count += w.tree.PointsIn(level, group*boxes.Width+place)
	}
	w.found.add(w.number, count)
	return marks
}

func (w *walker[T]) listLeaf(leaf int) {
	values, indices := &w.measure(0, leaf).Values, w.tree.Least(0, leaf)
	marks := marksWithin(values, w.reach)
	// Where a bound is the distance itself, a count needs no distances.
	if marks != 0 && w.ruler == nil && (w.found.listing || w.norm.Shrink != 1) {
		metric.FinishAll(&w.norm, values)
	}
	room, count, radius, narrow, self := w.found.room(), 0, w.ball.radius, w.norm.Narrow, w.self
	if w.norm.Shrink == 1 {
		radius = math.Inf(1)
	}
	for ; marks != 0; marks &= marks - 1 {
		place := bits.TrailingZeros32(marks) % boxes.Width
		distance := float64(values[place])
		if narrow {
			distance = float64(float32(distance))
		}
		if distance <= radius && indices[place] != self {
			room[count] = foundNeighbour{w.number, int(indices[place]), distance}
			count++
		}
	}
	w.found.add(w.number, count)
}

// marksWithin has a bit for each value that is at most the limit. It has no branch to mispredict.
func marksWithin[T pairs.Float](values *[boxes.Width]T, limit T) (marks uint32) {
	for place := len(values) - 1; place >= 0; place-- {
		var mark uint32
		if values[place] <= limit {
			mark = 1
		}
		marks = 2*marks + mark
	}
	return marks
}
