package neighbors

import (
	"sort"
	"sync"
	"sync/atomic"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
)

// checkEvery is how many neighbours a loop handles between two checks of whether to stop.
const checkEvery = 1 << 14

// answers turns shortlists in host memory into the results. Any number of threads may use it at once.
type answers struct {
	*search
	chunks chunking

	// Where the points are split into several shards, these fields gather the shortlists of all the shards.
	gathered []selection.Neighbour
	locks    []sync.Mutex   // one for each query
	lengths  []int          // of each query's list so far
	arrived  []atomic.Int64 // how many shards have been gathered, for each block of queries
}

func (s *search) newAnswers(memory *pipeline.Arena, chunks chunking) (a *answers, err error) {
	if a = (&answers{search: s, chunks: chunks}); chunks.shards > 1 && s.ball == nil {
		// There are shards only if there are few blocks of queries.
		a.locks, a.lengths, a.arrived = make([]sync.Mutex, s.X.Rows), make([]int, s.X.Rows), make([]atomic.Int64, chunks.Down())
		a.gathered, err = pipeline.Allocate[selection.Neighbour](memory, s.X.Rows*s.k)
	}
	return a, err
}

func (s *search) shortlist(all []selection.Neighbour, row int) []selection.Neighbour {
	return all[row*s.k:][:s.k]
}

// deliver takes the neighbours that a chunk has found for each of its queries, nearest first. It writes the results of the
// block once every shard has delivered.
func (a *answers) deliver(b queryBlock, sorted func(row int) []selection.Neighbour, stopped func() error) error {
	if a.chunks.shards > 1 {
		for row := range b.rows {
			if err := a.gather(b.top+row, sorted(row), stopped); err != nil {
				return err
			}
		}
		if int(a.arrived[b.top/a.chunks.TileRows].Add(1)) < a.chunks.shards {
			return nil
		}
		sorted = func(row int) []selection.Neighbour { return a.shortlist(a.gathered, b.top+row)[:a.lengths[b.top+row]] }
	}
	for row := range b.rows {
		for first, part := range pipeline.Spans(sorted(row), stopped) {
			if a.Wide() {
				writeNeighbours[float64](&a.distances, &a.indices, b.top+row, first, part)
			} else {
				writeNeighbours[float32](&a.distances, &a.indices, b.top+row, first, part)
			}
		}
		if err := stopped(); err != nil {
			return err
		}
	}
	return nil
}

// writeNeighbours writes some neighbours to a row of the results, from a column on. Their keys are those of distances of
// type T.
func writeNeighbours[T pairs.Float](distances, indices *array.Matrix, row, col int, neighbours []selection.Neighbour) {
	if len(neighbours) == 0 {
		return
	}
	toDistances, distanceStride, wide := distances.At(row, col), distances.ColStride, distances.DType == array.Float64
	toIndices, indexStride := indices.At(row, col), indices.ColStride
	for i, n := range neighbours {
		if to, distance := unsafe.Add(toDistances, array.Bytes(i)*distanceStride), selection.DistanceOf[T](n.Key); wide {
			*(*float64)(to) = float64(distance)
		} else {
			*(*float32)(to) = float32(distance)
		}
		*(*int64)(unsafe.Add(toIndices, array.Bytes(i)*indexStride)) = int64(n.Point)
	}
}

// gather merges one shard's neighbours of a query into those of the other shards, from the far end.
func (a *answers) gather(query int, own []selection.Neighbour, stopped func() error) error {
	a.locks[query].Lock()
	defer a.locks[query].Unlock()
	list, had := a.shortlist(a.gathered, query), a.lengths[query]
	length := min(had+len(own), a.k)
	least := length - had // of its own that enter
	entering := least + sort.Search(min(len(own), length)-least, func(i int) bool {
		return !selection.Before(own[least+i], list[had-1-i])
	})
	for staying := length - entering; entering > 0; {
		place := staying + entering - 1
		if staying > 0 && selection.Before(own[entering-1], list[staying-1]) {
			list[place], staying = list[staying-1], staying-1
		} else {
			list[place], entering = own[entering-1], entering-1
		}
		if place%checkEvery == checkEvery-1 && stopped() != nil {
			break
		}
	}
	a.lengths[query] = length
	return stopped()
}

// writeRow writes one query's results. The neighbours' keys must be those of float64 distances.
func (s *search) writeRow(row int, nearest []selection.Neighbour) {
	writeNeighbours[float64](&s.distances, &s.indices, row, 0, nearest)
}

// results returns the arrays that are being written, so that their pages can be faulted in beforehand.
func (s *search) results() []array.Batch {
	if s.ball == nil {
		return []array.Batch{s.distances.Batch(), s.indices.Batch()}
	}
	if w, writing := s.ball.sink.(*writer); writing {
		return w.lists.neighbours()
	}
	return nil
}
