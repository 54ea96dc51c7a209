package neighbors

import (
	"math/bits"

	"cuferry/core/array"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/boxes"
	"cuferry/kernels/cpu/pairs"
)

// hostPiece is how many neighbours a worker finds before it hands them to the sink.
const hostPiece = 1 << 16

// mostAdded is how many neighbours can be added at once.
const mostAdded = max(pairs.WithinMost, boxes.Width)

// hostLists gathers the neighbours that one worker finds for some queries, which it numbers from 0.
type hostLists struct {
	sink    sink
	queryOf func(number int) int
	counts  []int
	runs    []run
	// found stays empty if only the counts are wanted.
	found   []foundNeighbour
	listing bool
	err     error
}

type foundNeighbour struct {
	number, point int
	distance      float64
}

// layOut takes the memory for up to so many queries.
func (h *hostLists) layOut(memory *scratch, queries int) {
	h.counts, h.runs = takeSlice[int](memory, queries), takeSlice[run](memory, queries)
	h.found = takeSlice[foundNeighbour](memory, hostPiece+mostAdded)
}

func (h *hostLists) start(to sink, queryOf func(number int) int) {
	clear(h.counts)
	h.sink, h.queryOf, h.found, h.listing = to, queryOf, h.found[:0], to.wantsLists()
}

// room returns where the next neighbours are to be written, before they are added.
func (h *hostLists) room() *[mostAdded]foundNeighbour {
	return (*[mostAdded]foundNeighbour)(h.found[len(h.found):][:mostAdded])
}

// add takes the first count neighbours in the room, which are all of one query.
func (h *hostLists) add(number, count int) {
	if h.counts[number] += count; !h.listing {
		return
	}
	if h.found = h.found[:len(h.found)+count]; len(h.found) >= hostPiece {
		_ = h.flush() // the last flush returns the error too
	}
}

// flush hands over all that has been found, and returns the first error of any flush.
func (h *hostLists) flush() error {
	p := piece{runs: h.runs[:0]}
	for number, count := range h.counts {
		if h.counts[number] = p.total; count > 0 {
			p.add(h.queryOf(number), count)
		}
	}
	if h.err == nil {
		h.err = h.sink.take(p, h.fetch)
	}
	h.start(h.sink, h.queryOf)
	return h.err
}

// fetch writes the neighbours grouped by query. By then flush has turned the counts into the start of each query's run.
func (h *hostLists) fetch(distances, indices array.Matrix) error {
	if points := array.RowOf[int64](indices, 0); distances.DType == array.Float64 {
		groupByQuery(array.RowOf[float64](distances, 0), points, h.found, h.counts)
	} else {
		groupByQuery(array.RowOf[float32](distances, 0), points, h.found, h.counts)
	}
	return nil
}

// groupByQuery writes each neighbour at its query's next place. That stays in a register while the query is the same.
func groupByQuery[T pairs.Float](distances []T, points []int64, found []foundNeighbour, next []int) {
	number, at := 0, next[0]
	for i := range found {
		n := &found[i]
		if n.number != number {
			next[number], number, at = at, n.number, next[n.number]
		}
		distances[at], points[at] = T(n.distance), int64(n.point)
		at++
	}
}

// withinRadius is the keeper of a radius search.
type withinRadius[T pairs.Float] struct {
	*hostLists
	radius uint64
}

func (w withinRadius[T]) Threshold(int) uint64 { return w.radius }

func (w withinRadius[T]) Offer(query int, n selection.Neighbour) {
	if n.Key <= w.radius {
		w.room()[0] = foundNeighbour{query, n.Point, float64(selection.DistanceOf[T](n.Key))}
		w.add(query, 1)
	}
}

func (w withinRadius[T]) OfferRow(query, first int, distances []T) {
	limit := selection.DistanceOf[T](w.radius)
	for at := 0; at < len(distances); at += pairs.WithinMost {
		var marks uint64
		at, marks = selection.NextMarks(distances, at, limit)
		room, count := w.room(), 0
		for ; marks != 0; marks &= marks - 1 {
			if i := at + bits.TrailingZeros64(marks); distances[i] <= limit { // a NaN is marked too
				room[count] = foundNeighbour{query, first + i, float64(distances[i])}
				count++
			}
		}
		w.add(query, count)
	}
}
