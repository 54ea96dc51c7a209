package neighbors

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/core/status"
	"cuferry/kernels/cpu/pairs"
)

// writer is the sink of the second pass, which puts pieces in their places in the result. A piece that has the whole, sorted
// rows of consecutive queries is written straight there. The runs of any other piece are gathered in host memory, where
// their rows are sorted if they need it.
type writer struct {
	call    *pipeline.Call
	memory  pipeline.Arena
	lists   Lists
	offsets []int64 // in host memory
	// missing is how many neighbours each row that is being gathered still lacks.
	missing []int64
	written atomic.Int64
	states  []atomic.Uint32
	// onHost returns the result's own arrays or, if those are on a GPU, host arrays of the same size. Only the pages of
	// those that are written take memory.
	onHost func() (keptPiece, error)
	// gathered and disordered say that at least one row is in that state.
	gathered, disordered atomic.Bool
}

// The states of a row.
const (
	inPlace = iota
	gathered
	disordered
)

var errChanged = status.Errorf(status.BadArgument, "the queries or the points changed during the call. Nothing may write to them until it returns.")

// allocate allocates the result and sets its offsets. missing must hold the counts, and total is their sum.
func (w *writer) allocate(total int, dtype array.DType, space array.Space) (err error) {
	queries := len(w.missing)
	if err = w.lists.allocate(queries, total, dtype, space); err == nil {
		w.states, err = pipeline.Allocate[atomic.Uint32](&w.memory, queries)
	}
	switch {
	case err != nil:
	case space.OnGPU():
		w.offsets, err = pipeline.Allocate[int64](&w.memory, queries+1)
	default:
		w.offsets = array.RowOf[int64](w.lists.Offsets, 0)
	}
	if err != nil {
		return err
	}
	w.onHost = sync.OnceValues(func() (all keptPiece, err error) {
		if all.distances, all.indices = w.lists.Distances, w.lists.Indices; space.OnGPU() {
			all.distances, all.indices, err = hostResults(&w.memory, dtype, 1, total)
		}
		return all, err
	})
	return w.setOffsets()
}

// setOffsets computes the prefix sums of the counts in parallel: first the sum of each span, and then the offsets within
// each span.
func (w *writer) setOffsets() error {
	const span = 1 << 16
	queries := len(w.missing)
	starts := make([]int64, array.CeilDiv(queries, span)+1)
	work := pipeline.Work{Chunks: len(starts) - 1, Seconds: float64(queries) * wordSeconds}
	counts := func(chunk int) []int64 { return w.missing[chunk*span : min((chunk+1)*span, queries)] }
	err := w.call.Parallel(work, func(_ *pipeline.Worker, chunk int) error {
		var sum int64
		for _, count := range counts(chunk) {
			sum += count
		}
		starts[chunk+1] = sum
		return nil
	})
	if err != nil {
		return err
	}
	for chunk := range work.Chunks {
		starts[chunk+1] += starts[chunk]
	}
	w.offsets[0] = 0
	return w.call.Parallel(work, func(_ *pipeline.Worker, chunk int) error {
		clear(w.states[chunk*span:][:len(counts(chunk))])
		sum := starts[chunk]
		for i, count := range counts(chunk) {
			sum += count
			w.offsets[chunk*span+i+1] = sum
		}
		return nil
	})
}

func (w *writer) release() {
	w.lists.Free()
	w.memory.Release()
}

func (w *writer) length(query int) int { return int(w.offsets[query+1] - w.offsets[query]) }

func (w *writer) wantsLists() bool { return true }

func (w *writer) foresee(_, _ float64) {}

func (w *writer) expected() int { return max(1, array.CeilDiv(w.lists.Count, len(w.missing))) }

func (w *writer) counted(top, rows int) []uint32 {
	counts := make([]uint32, rows)
	for i := range counts {
		counts[i] = uint32(w.length(top + i))
	}
	return counts
}

func (w *writer) restart() error {
	w.written.Store(0)
	return w.call.ParallelSpans(len(w.missing), wordSeconds, func(first, end int) {
		clear(w.states[first:end])
		for query := first; query < end; query++ {
			w.missing[query] = int64(w.length(query))
		}
	})
}

func (w *writer) take(p piece, from fetch) (err error) {
	if p.total == 0 {
		return nil
	}
	if start := int(w.offsets[p.runs[0].query]); p.sorted && w.isWhole(p, start) {
		w.written.Add(int64(p.total))
		return from(w.lists.Distances.Block(0, start, 1, p.total), w.lists.Indices.Block(0, start, 1, p.total))
	}
	memory, fetched := pipeline.Arena{Call: w.call}, keptPiece{piece: p}
	defer memory.Release()
	if fetched.distances, fetched.indices, err = hostResults(&memory, w.lists.Distances.DType, 1, p.total); err == nil {
		err = from(fetched.distances, fetched.indices)
	}
	if err != nil {
		return err
	}
	return w.place(fetched)
}

func (w *writer) isWhole(p piece, start int) bool {
	for _, r := range p.runs {
		if int(w.offsets[r.query]) != start || w.length(r.query) != r.count {
			return false
		}
		start += r.count
	}
	return true
}

// place gathers the runs of a piece that is in host memory.
func (w *writer) place(p keptPiece) error {
	all, err := w.onHost()
	if err != nil {
		return err
	}
	w.gathered.Store(true)
	w.written.Add(int64(p.total))
	from, anyDisordered := 0, false
	for _, r := range p.runs {
		after := int(atomic.AddInt64(&w.missing[r.query], -int64(r.count)))
		if after < 0 {
			return errChanged
		}
		to, state := int(w.offsets[r.query+1])-after-r.count, uint32(gathered)
		copyRun(all.distances, to, p.distances, from, r.count)
		copyRun(all.indices, to, p.indices, from, r.count)
		if from += r.count; r.count < w.length(r.query) || !p.sorted && r.count > 1 {
			state, anyDisordered = disordered, true
		}
		w.states[r.query].Store(state)
	}
	if anyDisordered {
		w.disordered.Store(true)
	}
	return nil
}

func copyRun(to array.Matrix, toCol int, from array.Matrix, fromCol, count int) {
	size := to.DType.Bytes(count)
	copy(unsafe.Slice((*byte)(to.At(0, toCol)), size), unsafe.Slice((*byte)(from.At(0, fromCol)), size))
}

// finish completes the result, after the last piece has been taken.
func (w *writer) finish() (err error) {
	if int(w.written.Load()) != w.lists.Count {
		return errChanged
	}
	if w.disordered.Load() {
		err = w.sortRows()
	}
	if err != nil || !w.lists.Offsets.OnGPU() {
		return err
	}
	if w.gathered.Load() {
		if err := w.sendGathered(); err != nil {
			return err
		}
	}
	return storeRow(w.call, "offsets", w.lists.Offsets, w.offsets)
}

// sortRows sorts the disordered rows. Each chunk takes the rows that start within one range of the neighbours.
func (w *writer) sortRows() error {
	const each = 1 << 14
	all, err := w.onHost()
	if err != nil {
		return err
	}
	sortOne := sortRow[float32]
	if all.distances.DType == array.Float64 {
		sortOne = sortRow[float64]
	}
	rowFrom := func(neighbour int) int {
		row, _ := slices.BinarySearch(w.offsets[:len(w.states)], int64(neighbour))
		return row
	}
	sorterBytes := array.RoundUp(selection.SorterBytes(w.lists.Count), selection.NeighbourBytes)
	work := pipeline.Work{
		Chunks: array.CeilDiv(w.lists.Count, each), Seconds: float64(w.lists.Count) * sortingSeconds,
		Scratch: sorterBytes + each*selection.NeighbourBytes,
	}
	return w.call.Parallel(work, func(worker *pipeline.Worker, chunk int) (err error) {
		sorter, memory := selection.NewSorter(worker.Scratch, w.lists.Count, worker.Stopped), pipeline.Arena{Call: w.call}
		defer memory.Release()
		spare := unsafe.Slice((*selection.Neighbour)(unsafe.Add(worker.Scratch, sorterBytes)), each)
		for query, end := rowFrom(chunk*each), rowFrom((chunk+1)*each); query < end; query++ {
			if w.states[query].Load() != disordered {
				continue
			}
			if w.length(query) > len(spare) { // only the chunk's last row can be so long
				if spare, err = pipeline.Allocate[selection.Neighbour](&memory, w.length(query)); err != nil {
					return err
				}
			}
			sortOne(&sorter, &all, int(w.offsets[query]), spare[:w.length(query)], worker.Stopped)
		}
		return worker.Stopped()
	})
}

func sortRow[T pairs.Float](sorter *selection.Sorter, all *keptPiece, start int, spare []selection.Neighbour, stopped func() error) {
	distances, indices := array.RowOf[T](all.distances, 0)[start:], array.RowOf[int64](all.indices, 0)[start:]
	for first, part := range pipeline.Spans(spare, stopped) {
		readNeighbours(part, distances[first:], indices[first:])
	}
	sorter.Sort(spare)
	for first, part := range pipeline.Spans(spare, stopped) {
		writeNeighbours[T](&all.distances, &all.indices, 0, start+first, part)
	}
}

func readNeighbours[T pairs.Float](to []selection.Neighbour, distances []T, indices []int64) {
	for i := range to {
		to[i] = selection.Neighbour{Key: selection.KeyOf(distances[i]), Point: int(indices[i])}
	}
}

// sendGathered copies each stretch of gathered rows to the GPU.
func (w *writer) sendGathered() error {
	all, err := w.onHost()
	send := func(start, end int64) {
		if from, count := int(start), int(end-start); err == nil && count > 0 {
			err = cmp.Or(w.call.CopyResident("distances", w.lists.Distances.Block(0, from, 1, count), all.distances.Block(0, from, 1, count)),
				w.call.CopyResident("indices", w.lists.Indices.Block(0, from, 1, count), all.indices.Block(0, from, 1, count)))
		}
	}
	var start int64
	for first, states := range pipeline.Spans(w.states, w.call.Stopped) {
		for query := first; query < first+len(states); query++ {
			if w.states[query].Load() == inPlace && w.length(query) > 0 {
				send(start, w.offsets[query])
				start = w.offsets[query+1]
			}
		}
	}
	send(start, int64(w.lists.Count))
	return cmp.Or(err, w.call.Stopped())
}
