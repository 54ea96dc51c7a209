package neighbors

import (
	"math"
	"math/bits"

	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/core/spatial"
	"cuferry/kernels/cpu/boxes"
	"cuferry/kernels/cpu/pairs"
)

// visitsBetweenLooks is how many groups a walker measures between two checks of whether to stop.
const visitsBetweenLooks = 1 << 8

// walker finds the neighbours of one query at a time on the CPU. It goes depth first, and takes the boxes or points of a
// group in the order of their sums. So it has to turn a sum into a distance only for those that may count, and for the first
// that does not.
type walker[T pairs.Float] struct {
	*treeSearch
	tree   *spatial.CPUTree[T]
	kernel boxes.Kernel[T]
	// If ruler is set, it measures in place of the kernel, and gives finished distances rather than sums.
	ruler *metric.Ruler[T]
	sums  [spatial.MostLevels]boxes.Sums[T]

	query boxes.Query[T]
	self  uint32
	// list has the nearest points so far, in order, and its last entry is the threshold. The keys are those of float64
	// distances.
	list []selection.Neighbour
	// filled counts the entries of list that are points. The others are vacant.
	filled int
	// A radius search puts the neighbours in found instead of list. number is that of the current query.
	found  hostLists
	number int
	// reach is the largest value whose bound is within the radius.
	reach T
	// far has the farthest corners of a group's boxes, and farSums their sums.
	far     [boxes.MostDims][boxes.Width]T
	farSums boxes.Sums[T]

	worker *pipeline.Worker
	visits int
	err    error
}

// vacant comes after every point, and ties with the places of a tree that hold no point.
var vacant = selection.Neighbour{Key: selection.KeyOf(math.NaN()), Point: spatial.NoPoint}

// newWalker makes a walker for chunks of up to that many queries. Its list has spare room at the end for the entries that
// one leaf's points can push out.
func newWalker[T pairs.Float](t *treeSearch, kernel boxes.Kernel[T], memory *scratch, queries int) *walker[T] {
	w := &walker[T]{treeSearch: t, kernel: kernel, self: spatial.NoPoint, list: takeSlice[selection.Neighbour](memory, t.k+boxes.Width)}
	if t.ball != nil {
		w.found.layOut(memory, queries)
	}
	for dim, weight := range t.norm.Weights {
		w.query.Weights[dim] = T(weight)
	}
	if !t.norm.OneSum() || !kernel.HasSum() {
		w.ruler = metric.NewRuler[T](&t.norm)
	}
	return w
}

// find returns the neighbours of the query in some row. They last until the next call.
func (w *walker[T]) find(query []T, row int) ([]selection.Neighbour, error) {
	w.list, w.filled = w.list[:w.k], 0
	for i := range w.list {
		w.list[i] = vacant
	}
	w.moveTo(query, row)
	w.visitBoxes(w.tree.Top, 0)
	return w.list, w.err
}

func (w *walker[T]) moveTo(query []T, row int) {
	if w.query.MoveTo(query); w.excludeSelf {
		w.self = uint32(row)
	}
}

// findNearest answers count queries. at gives the coordinates and the row of each.
func (w *walker[T]) findNearest(count int, at func(number int) ([]T, int)) error {
	for number := range count {
		query, row := at(number)
		nearest, err := w.find(query, row)
		if err != nil {
			return err
		}
		w.writeRow(row, nearest)
	}
	return nil
}

func (w *walker[T]) measure(level, group int) *boxes.Sums[T] {
	if w.visits++; w.visits%visitsBetweenLooks == 0 {
		w.err = w.worker.Stopped()
	}
	sums := &w.sums[level]
	low, high := w.tree.Sides(level, group)
	if w.ruler == nil {
		w.kernel.Sum(sums, &w.query, low, high)
		return sums
	}
	w.ruler.Measure(&sums.Values, &w.query, low, high, level > 0, selection.DistanceOf[float64](w.threshold().Key))
	sums.Restart()
	return sums
}

// keys returns the key of the distance that a value stands for, and a lower bound on the key of any larger value.
func (w *walker[T]) keys(value T) (own, bound uint64) {
	if w.ruler == nil {
		value = metric.Finish(&w.norm, value)
	}
	if own = w.keyOf(value); w.norm.Shrink == 1 {
		return own, own
	}
	return own, w.keyOf(metric.Shrunk(&w.norm, value))
}

func (w *walker[T]) keyOf(distance T) uint64 {
	if w.norm.Narrow {
		distance = T(float32(distance))
	}
	return selection.KeyOf(float64(distance))
}

func (w *walker[T]) threshold() selection.Neighbour { return w.list[len(w.list)-1] }

func (w *walker[T]) visitBoxes(level, group int) {
	sums, least := w.measure(level, group), w.tree.Least(level, group)
	for {
		value, places := w.kernel.Take(sums)
		own, bound := w.keys(value)
		if places == 0 || bound > w.threshold().Key {
			return
		}
		for places != 0 && w.err == nil {
			place := firstPlace(places, least)
			places &^= 1 << place
			box := selection.Neighbour{Key: bound, Point: int(least[place])}
			if sums.Values[place] != value {
				box.Key = vacant.Key
			} else if own != bound && w.isSinglePoint(level, group, place) {
				box.Key = own
			}
			switch {
			case !selection.Before(box, w.threshold()):
			case level == 1:
				w.visitLeaf(group*boxes.Width + place)
			default:
				w.visitBoxes(level-1, group*boxes.Width+place)
			}
		}
	}
}

// firstPlace returns, among the places whose bits are set, the one with the least index.
func firstPlace(places uint32, indices *[boxes.Width]uint32) int {
	first := bits.TrailingZeros32(places) % boxes.Width
	for places &= places - 1; places != 0; places &= places - 1 {
		if other := bits.TrailingZeros32(places) % boxes.Width; indices[other] < indices[first] {
			first = other
		}
	}
	return first
}

func (w *walker[T]) isSinglePoint(level, group, place int) bool {
	low, high := w.tree.Sides(level, group)
	return boxes.IsPoint(low, high, place)
}

func (w *walker[T]) visitLeaf(leaf int) {
	sums, indices := w.measure(0, leaf), w.tree.Least(0, leaf)
	var batch [boxes.Width]selection.Neighbour
	count, threshold := 0, w.threshold()
	// With the batch and the start of the list, k neighbours have keys of at most the limit.
	for limit := threshold.Key; ; {
		value, places := w.kernel.Take(sums)
		own, bound := w.keys(value)
		if places == 0 || bound > limit {
			break
		}
		for ; places != 0; places &= places - 1 {
			place := bits.TrailingZeros32(places) % boxes.Width
			n := selection.Neighbour{Key: own, Point: int(indices[place])}
			if sums.Values[place] != value {
				n.Key = vacant.Key
			}
			if !selection.Before(n, threshold) || indices[place] == w.self {
				continue
			}
			at := count
			for count++; at > 0 && selection.Before(n, batch[at-1]); at-- {
				batch[at] = batch[at-1]
			}
			batch[at], limit = n, 0
			if count < w.k {
				limit = w.list[w.k-1-count].Key
			}
			limit = max(limit, batch[min(count, w.k)-1].Key)
		}
	}
	w.merge(batch[:count])
}

// merge puts some neighbours, which are in order, into the list.
func (w *walker[T]) merge(batch []selection.Neighbour) {
	const stride = 32
	list, end := w.list[:cap(w.list)], w.filled
	for shift := len(batch); shift > 0; shift-- {
		n, start := batch[shift-1], end
		for start >= stride && selection.Before(n, list[start-stride]) {
			start -= stride
		}
		if start < end {
			copy(list[start+shift:], list[start:end])
		}
		for end = start; end > 0 && selection.Before(n, list[end-1]); end-- {
			list[end-1+shift] = list[end-1]
		}
		list[end+shift-1] = n
	}
	w.filled = min(w.filled+len(batch), w.k)
}
