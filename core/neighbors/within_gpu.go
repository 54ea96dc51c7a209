package neighbors

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/selection"
	"cuferry/kernels/cuda"
)

// In a radius search on a GPU, an engine lists the pairs that may be within the radius, for more and more tiles at a time.
// The pairs are measured and counted, and at the end grouped by query and sorted. If the list overflows, the block starts
// again with fewer queries, so that each query's neighbours stay together. If the block cannot shrink, it delivers what it
// has and goes on.
//
// Every engine lists all the pairs within the radius, so a block may change its engine at any time. It moves on to the next
// engine when the current one lists so many other pairs that measuring them takes longer than the engine saves.

// A round has up to spanGrowth times as many tiles as the last.
const spanGrowth = 8

type engine int

const (
	tensorCores engine = iota
	floatProducts
	floatDifferences
	directTiles
)

// Measuring one candidate takes as long as each filter saves on savedPairs pairs.
var savedPairs = [...]int{tensorCores: 40, floatProducts: productPairs, floatDifferences: siftPairs}

// nextEngine returns the first engine that the plan has, starting at from.
func (s *gpuRun) nextEngine(from engine) engine {
	summand, _ := s.Summand()
	switch {
	case from == tensorCores && s.plan.tensor != nil:
		return tensorCores
	case from == directTiles || !s.plan.filtered:
		return directTiles
	case from <= floatProducts && summand == cuda.SummandSquared:
		return floatProducts
	default:
		return floatDifferences
	}
}

// findWithin hands the sink the neighbours of a chunk.
func (b *gpuBlock) findWithin() error {
	w := &withinBlock{lists: b.plan.within.on(b.search, b.lane), engine: b.nextEngine(tensorCores)}
	height := b.rows
	if w.gpuBlock = b; w.mayShrink() {
		height = max(1, min(height, w.lists.capacity*2/3/b.ball.sink.expected()))
	}
	for done := 0; done < b.rows; {
		before := w.engine
		w.gpuBlock = b.some(done, min(height, b.rows-done))
		ended, err := w.search()
		switch {
		case err != nil:
			return err
		case !ended:
			height = max(w.rows/4, 1)
			continue
		case w.engine != before || !w.ball.sink.wantsLists():
			height = b.rows
		case w.fullest <= w.lists.capacity/3:
			height = min(2*height, b.rows)
		}
		done += w.rows
	}
	return nil
}

// some returns a block of some of the queries, which takes the chunk's tiles in their own order.
func (b *gpuBlock) some(first, rows int) *gpuBlock {
	some := *b
	if some.top, some.rows = b.top+first, rows; b.chunks.shards == 1 {
		some.chunks.Tiling = b.plan.tilesFor(rows)
		some.route = newRoute(0, some.chunks.Across())
	}
	some.summer, some.stride = b.summer.Retiled(some.chunks.Tiling), 1
	return &some
}

// withinBlock is some queries whose neighbours are being listed.
type withinBlock struct {
	*gpuBlock
	lists  *gpuLists
	engine engine

	// These are made when the engine that needs them is first used.
	tensor *tensorBlock
	radii  cuda.Shortlists

	// listed counts the candidates, and pairs the pairs seen, since the last delivery. fullest is the most candidates at any
	// delivery.
	listed, pairs, fullest int
	// whole says that nothing has been delivered.
	whole bool
}

// firstSpan returns the tiles of the first round. They are few if the list may well overflow, since all that has been listed
// is then lost.
func (w *withinBlock) firstSpan() int {
	_, counted := w.ball.sink.(*writer)
	switch {
	case w.engine != tensorCores:
		return 4
	case counted || w.rows <= blockRows:
		return w.count
	default:
		return array.CeilDiv(w.count, 1+spanGrowth)
	}
}

// search finds the block's neighbours. It returns false if it has given up so as to start again with fewer queries, and has
// then delivered nothing.
func (w *withinBlock) search() (ended bool, err error) {
	w.tensor, w.radii.Queries, w.listed, w.pairs, w.fullest, w.whole = nil, 0, 0, 0, 0, true
	span, work := w.firstSpan(), float64(w.rows)*float64(w.plan.chunks.Across())/float64(w.chunks.Across())
	for err = w.clearCounts(); w.remaining > 0 && err == nil; {
		if w.engine == directTiles && !w.ball.sink.wantsLists() {
			return true, w.countTiles(work)
		}
		if span = min(span, w.remaining); w.engine != tensorCores {
			span = min(span, longestRound)
		}
		var found int
		if found, err = w.list(span); err != nil {
			return true, err
		}
		fits, seen := w.listed+found <= w.lists.capacity, w.count-w.remaining
		// Tiles that lie together may be alike, so it takes a wide margin to foretell an overflow.
		if doomed := !fits || (w.listed+found)/2*w.count > w.lists.capacity*(seen+span); doomed && w.whole && w.mayShrink() {
			w.advance(-work * float64(seen))
			return false, nil
		}
		switch {
		case fits:
			err = w.tally(found, span)
			w.route = w.after(span)
			w.advance(work * float64(span))
			if w.whole && w.mayShrink() { // the block is still whole, so all its pairs are expected to fit
				span *= spanGrowth
			} else {
				span *= max(1, min(w.lists.capacity/2/max(found, 1), spanGrowth))
			}
			if err == nil && (w.remaining == 0 || !w.ball.sink.wantsLists()) {
				err = w.deliver()
			}
		case w.listed > 0:
			err = w.deliver()
		case span > 1:
			span = max(span/spanGrowth, 1)
		default: // if lists are wanted, the list has room for every pair of one tile
			w.engine = directTiles
		}
	}
	return true, err
}

// countTiles counts the neighbours in the tiles that are left, which needs no list.
func (w *withinBlock) countTiles(work float64) (err error) {
	l, sums := w.lane, w.plan.sums.On(w.lane)
	for done := 1; w.remaining > 0 && err == nil; done++ {
		t, self := w.tileAt(w.chunks, w.queryBlock), w.selfOf(w.top)
		if err = w.summer.Compute(t, sums); err == nil {
			err = l.Launch(cuda.WithinCount{
				Type: w.Working, Distances: sums, Rows: t.Rows, Cols: t.Cols, Radius: w.keyOf(w.ball.radius),
				Self: self - t.Left, Counts: w.lists.counts,
			}, array.CeilDiv(32*t.Rows*array.CeilDiv(t.Cols, 32*cuda.WithinCounted), cuda.WithinThreads), 1)
		}
		w.route = w.after(1)
		if w.advance(work); err == nil && (w.remaining == 0 || done%longestRound == 0) { // before a count could overflow
			var counts []uint32
			if counts, err = w.lists.fetchCounts(w.rows); err == nil {
				err = w.deliverCounts(pieceOf(w.top, counts))
			}
		}
	}
	return err
}

// mayShrink reports whether a block of fewer queries would be about as fast.
func (w *withinBlock) mayShrink() bool {
	cheap := w.engine != directTiles || w.plan.widensTiles()
	return w.rows > 1 && w.chunks.shards == 1 && cheap && w.ball.sink.wantsLists()
}

func (w *withinBlock) clearCounts() error {
	return w.lane.Fill(w.lists.counts.Slice(0, array.Uint32.Bytes(w.rows)), 0)
}

// reach is the key up to which the engines list pairs.
func (w *withinBlock) reach() uint64 { return w.keyOf(max(w.ball.radius, w.LeastTrusted())) }

// list adds the candidates in the next tiles to the entries, with their keys, and returns their number. If that is more than
// there is room for, they are lost.
func (w *withinBlock) list(span int) (found int, err error) {
	list := cuda.CandidateList{
		Count: w.plan.within.listed.On(w.lane), Entries: w.lists.entries.From(candidateBytes * array.Bytes(w.listed)),
		Capacity: w.lists.capacity - w.listed,
	}
	trusted := false
	if w.engine != directTiles {
		found, trusted, err = w.listByFilter(span, list)
	}
	if trusted || err != nil {
		return found, err
	}
	if err = w.setRadii(); err == nil {
		err = w.lane.Fill(list.Count, 0)
	}
	if err != nil {
		return 0, err
	}
	return w.siftInto(list, w.radii, span)
}

func (w *withinBlock) listByFilter(span int, list cuda.CandidateList) (found int, trusted bool, err error) {
	if err := w.lane.Fill(list.Count, 0); err != nil {
		return 0, false, err
	}
	if w.engine == tensorCores {
		return w.listOnTensorCores(span, list)
	}
	if err = w.setRadii(); err == nil && w.filter == nil {
		w.filter, err = w.packQueries()
	}
	if err != nil {
		return 0, false, err
	}
	if w.engine == floatDifferences {
		w.filter.useDifferences()
	}
	return w.filter.listInto(list, w.radii, span)
}

func (w *withinBlock) listOnTensorCores(span int, list cuda.CandidateList) (found int, trusted bool, err error) {
	if w.tensor == nil {
		if w.tensor, err = w.packForProducts(); err == nil {
			err = w.lane.Launch(w.tensor.radius(w.tensor, w.reach()), array.CeilDiv(w.rows, cuda.FilterBlock), 1)
		}
	}
	if err != nil {
		return 0, false, err
	}
	t, left := w.tensor, w.stop()*w.chunks.TileCols
	pairs := t.pairs(left, min(left+span*w.chunks.TileCols, w.Y.Rows))
	if err := t.multiply(t.within(pairs, list), pairs.Y.Count-pairs.From, pairs.Length); err != nil {
		return 0, false, err
	}
	// Where many pairs pass, direct tiles are quicker than measuring them one by one, unless that is over before their launches.
	// A tile that does not fill the GPU takes as long as one that does.
	const quickValues, pairsPerMultiprocessor = 1 << 27, 1 << 15
	tilePairs := max(w.rows*w.chunks.TileCols, w.lane.GPU().Multiprocessors*pairsPerMultiprocessor)
	return w.measureListed(t.queries, list, max(span*tilePairs/savedPairs[tensorCores], quickValues/w.Dims()))
}

// setRadii makes shortlists of one entry each, which every point within reach beats.
func (w *withinBlock) setRadii() error {
	if w.radii.Queries > 0 {
		return nil
	}
	w.radii = cuda.Shortlists{
		Neighbours: w.plan.within.radii.On(w.lane), Queries: w.rows, K: 1, Found: device.Buffer{}, Self: math.MinInt, Numbers: device.Buffer{},
	}
	last := selection.Neighbour{Key: w.reach(), Point: math.MaxInt32 * packSide}
	return w.lane.Send(w.radii.Neighbours, array.Word(selection.NeighbourBytes), 1, w.rows, func(_, _ int, part array.Matrix) {
		for i, radii := 0, array.RowOf[selection.Neighbour](part, 0); i < len(radii); i++ {
			radii[i] = last
		}
	})
}

func (w *withinBlock) tally(found, span int) error {
	entries := w.lists.entries.From(candidateBytes * array.Bytes(w.listed))
	w.listed, w.pairs = w.listed+found, w.pairs+w.rows*span*w.chunks.TileCols
	return w.lists.launch(cuda.WithinTally{
		Entries: entries, Count: found, Radius: w.keyOf(w.ball.radius), Self: w.selfOf(w.top), Counts: w.lists.counts,
	}, found)
}

// deliver hands the listed neighbours to the sink, and changes the engine if it has not saved time.
func (w *withinBlock) deliver() error {
	listed, pairs, lists, whole := w.listed, w.pairs, w.lists, w.whole && w.remaining == 0 && w.chunks.shards == 1
	if w.listed, w.pairs, w.fullest, w.whole = 0, 0, max(w.fullest, listed), false; listed == 0 {
		return nil
	}
	counts, err := lists.fetchCounts(w.rows)
	if err != nil {
		return err
	}
	if whole {
		w.foresee(counts, w.plan.price(w.Cost(false, 0), w.shape()))
	}
	found := pieceOf(w.top, counts)
	listing := w.ball.sink.wantsLists()
	switch {
	case w.engine == directTiles:
	case (listed-found.total-w.rows)*savedPairs[w.engine] > pairs:
		w.engine = w.nextEngine(w.engine + 1)
	case !listing && (listed-w.rows)*savedPairs[tensorCores] > pairs: // tiles count their neighbours at no cost
		w.engine = directTiles
	}
	if !listing {
		return w.deliverCounts(found)
	}
	if err = lists.layOutRows(counts); err == nil {
		err = lists.launch(cuda.WithinGroup{Entries: lists.entries, Count: listed, Starts: lists.starts, Counts: lists.counts, Rows: lists.rows}, listed)
	}
	if err != nil {
		return err
	}
	return lists.deliver(found)
}

func (w *withinBlock) deliverCounts(found piece) error {
	if err := w.clearCounts(); err != nil {
		return err
	}
	return w.ball.sink.take(found, nil)
}
