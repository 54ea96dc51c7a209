package neighbors

import (
	"iter"
	"math"
	"math/bits"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
)

// The filter packs a block of queries once, in strips, and the points a piece at a time as it meets them, so it needs no
// copy of either set. cpu_packing.go has its proof.

const (
	// mostPackedQueries bounds a block of queries, in values.
	mostPackedQueries = pairs.MostQueries * mostProductDims
	// packedForStrip is how many values a piece of points may have for each strip of queries. With one strip, the piece
	// stays in the first-level cache. With more, all the strips are read again for each piece, so the piece is as large as
	// the second-level cache allows.
	packedForStrip = 1 << 12
	// A block's credit is the time that the filter has saved it, up to the time of mostCredit direct tiles. While the credit
	// is negative, the tiles are computed directly, and each adds earnedShare of its own time to the credit. So where the
	// filter fails, it wastes only about that share of the time.
	mostCredit, earnedShare = 4, 1.0 / 64
	// Progress is reported only after reportedWork, since a tile of a few queries is too quick to be worth the call's lock.
	reportedWork = 1e6
)

func (s *search) mayUseProducts() bool { return s.IsListable() && s.Dims() <= mostProductDims }

// strips yields the first query of each strip of a block, and its kernel.
func strips(rows int) iter.Seq2[int, *pairs.ProductKernel] {
	return func(yield func(int, *pairs.ProductKernel) bool) {
		for first := 0; first < rows; {
			kernel := pairs.ProductsFor(rows - first)
			if !yield(first, kernel) {
				return
			}
			first += kernel.Queries
		}
	}
}

// productFilter is what all blocks share.
type productFilter[T pairs.Float] struct {
	lister *metric.ListSummer[T]
	roots  []T // of the weights
	slack  float64
	// piece is the number of points in a piece, whose packed rows are pitch apart. Up to mostListed of its pairs can be
	// measured.
	piece, pitch, mostListed int
}

// newProductFilter returns nil where the filter cannot be used, or would not pay.
func newProductFilter[T pairs.Float](s *search, chunks chunking) *productFilter[T] {
	rows, dims := chunks.TileRows, s.Dims()
	if !s.mayUseProducts() || s.X.Rows == 0 || !s.filterPays(rows, s.Y.Rows/chunks.shards) {
		return nil
	}
	f := &productFilter[T]{lister: metric.NewListSummer[T](s.Problem), slack: slackFor(dims)}
	if f.roots = rootsOf(f.lister.Weights); f.roots == nil {
		return nil
	}
	// An odd number of cache lines keeps the rows out of each other's cache sets.
	f.pitch = array.RoundUp(dims, 16) | 16
	values := packedForStrip * array.CeilDiv(rows, pairs.MostQueries)
	f.piece = min(max(values/dims/pairs.MostPoints, 1)*pairs.MostPoints, chunks.TileCols)
	f.mostListed = array.RoundUp(f.piece*max(rows/4, min(rows, pairs.MostRows)), pairs.MostCols)
	return f
}

// listedPair is a query of a block and a point of a piece.
type listedPair struct{ query, point uint16 }

// productBlock is the filter's part of a cpuBlock.
type productBlock[T pairs.Float] struct {
	*productFilter[T]
	block *cpuBlock[T]
	frame frame[T]

	prices
	warmUp     int
	credit     float64 // seconds
	unreported float64 // work

	// queries is in the form that the summer takes. It has no rows until the filter is first used.
	queries                    array.Matrix
	spareQueries, sparePoints  unsafe.Pointer
	packedQueries, queryStarts []float32
	packedPoints, pointStarts  []float32
	// needs has the least sum that passes for each query, and thresholds has the keeper's threshold that it was computed
	// from.
	needs      []float32
	thresholds []uint64

	sure   sureCounts
	hits   []uint64
	listed []listedPair
	list   metric.PairList[T]
}

func (p *productBlock[T]) Attach(b *cpuBlock[T], memory *scratch) {
	p.productFilter, p.block = b.filter, b
	rows, dims := array.RoundUp(b.chunks.TileRows, pairs.MostQueries), b.Dims()
	points := array.RoundUp(p.piece, pairs.MostPoints)
	p.frame.layOut(memory, dims)
	if !b.X.LieAs(b.Working) {
		p.spareQueries = memory.take(b.Working.Bytes(b.chunks.TileRows * dims))
	}
	if !b.Y.LieAs(b.Working) {
		p.sparePoints = memory.take(b.Working.Bytes(p.piece * dims))
	}
	p.packedQueries, p.queryStarts = takeSlice[float32](memory, rows*dims), takeSlice[float32](memory, rows)
	p.packedPoints, p.pointStarts = takeSlice[float32](memory, points*p.pitch), takeSlice[float32](memory, points)
	p.needs, p.thresholds = takeSlice[float32](memory, rows), takeSlice[uint64](memory, rows)
	p.hits, p.listed = takeSlice[uint64](memory, points), takeSlice[listedPair](memory, p.mostListed)
	if b.ball != nil && !b.Repairs {
		p.sure.layOut(memory, rows, points)
	}
	p.list = takePairList[T](memory, p.mostListed, dims)
}

func takePairList[T pairs.Float](memory *scratch, count, dims int) metric.PairList[T] {
	list := metric.PairList[T]{Xs: takeSlice[int](memory, count), Ys: takeSlice[int](memory, count), Sums: takeSlice[T](memory, count)}
	if dims > pairs.Run {
		list.Totals = takeSlice[float64](memory, count)
	}
	return list
}

// Visit filters a tile for as long as that pays, given how many points the block has seen, and returns the rest. If the
// warm-up is much shorter than the first tile, it computes only the start of that directly.
func (p *productBlock[T]) Visit(t metric.Tile, seen int) (metric.Tile, error) {
	b := p.block
	if seen == 0 {
		p.prices = b.pricesFor(b.rows)
		p.warmUp = p.prices.warmUp(b.unknownRank(), b.rows)
	}
	if head := t; seen == 0 && p.warmUp > 0 && firstDirect(p.warmUp) < t.Cols {
		head.Cols = firstDirect(p.warmUp)
		if err := b.visitDirectly(head); err != nil {
			return t, err
		}
		t.Left, t.Cols, seen = t.Left+head.Cols, t.Cols-head.Cols, seen+head.Cols
	}
	for seen >= p.warmUp && p.credit >= 0 && t.Cols > 0 {
		count := min(p.piece, t.Cols)
		next := t.Left + count
		if count == t.Cols {
			next = b.after(1).stop() * b.chunks.TileCols
		}
		done, err := p.filterPiece(t.Left, count, next)
		if err != nil {
			return t, err
		}
		if !done {
			break
		}
		p.credit = min(p.credit+float64(count)*p.direct, mostCredit*metric.CPUTile*p.direct)
		p.unreported += metric.Terms(t.Rows, count, b.Dims(), true)
		t.Left, t.Cols = t.Left+count, t.Cols-count
	}
	if p.credit < 0 {
		p.credit += earnedShare * float64(t.Cols) * p.direct
	}
	if p.unreported > reportedWork || b.remaining == 1 {
		b.advance(p.unreported)
		p.unreported = 0
	}
	return t, nil
}

// filterPiece filters count points from left on, and offers those that pass. If so many pass that it is quicker to compute
// all the distances, it offers none and returns false. It charges its time to the credit, and prefetches the points from
// next on.
func (p *productBlock[T]) filterPiece(left, count, next int) (done bool, err error) {
	b := p.block
	points := b.Y.Fetch(b.Working, left, count, p.sparePoints)
	if p.queries.Rows == 0 {
		p.packQueries(points)
	}
	pitch := p.pitch
	if p.isCentred() {
		pitch = 0 // nothing reads the packed rows
	}
	p.frame.points.pack(p.packedPoints, p.pointStarts, pitch, points)
	p.credit -= float64(count) * p.products
	budget := float64(count) * p.direct
	listed, err := p.listPairs(points, left, next, min(p.mostListed, int(budget/p.prices.listed)))
	if listed < 0 || err != nil {
		return false, err
	}
	distances, err := p.lister.Compute(p.queries, points, p.list, listed, b.stopped)
	p.credit -= float64(listed) * p.prices.listed
	if done = true; err == nil && b.Repairs {
		done, err = p.repair(distances, left, budget)
	}
	if !done || err != nil {
		return false, err
	}
	b.narrow(distances)
	p.addSure()
	for i, pair := range p.listed[:listed] {
		b.keeper.Offer(int(pair.query), selection.Neighbour{Key: selection.KeyOf(distances[i]), Point: left + int(pair.point)})
	}
	return true, nil
}

// packQueries fits the frame to the block and its first piece of points. Each strip is stored column by column.
func (p *productBlock[T]) packQueries(points array.Matrix) {
	b, dims := p.block, p.block.Dims()
	p.queries = b.X.Fetch(b.Working, b.top, b.rows, p.spareQueries)
	p.frame.fit(p.lister, p.roots, p.slack, p.queries, points)
	// The kernels compute whole blocks, and whatever the scratch held might be subnormal, which is slow.
	clear(p.packedQueries)
	clear(p.packedPoints)
	clear(p.pointStarts)
	for first, kernel := range strips(b.rows) {
		strip := array.Dense(unsafe.Pointer(&p.packedQueries[first*dims]), array.Float32, dims, kernel.Queries)
		for at, end := first, min(first+kernel.Queries, b.rows); at < end; at += pairs.MostRows {
			rows := min(pairs.MostRows, end-at)
			p.frame.queries.pack(p.packedPoints, p.queryStarts[at:], p.pitch, p.queries.Block(at, 0, rows, dims))
			packed := array.Dense(unsafe.Pointer(&p.packedPoints[0]), array.Float32, rows, p.pitch).Block(0, 0, rows, dims)
			array.Copy(strip.Block(0, at-first, dims, rows), packed.T())
		}
	}
	for query := range b.rows {
		p.setNeed(query)
	}
	p.setSureNeeds()
}

func (p *productBlock[T]) setNeed(query int) {
	p.thresholds[query] = p.block.keeper.Threshold(query)
	p.needs[query] = p.frame.need(p.queryStarts[query], selection.DistanceOf[T](p.thresholds[query]))
}

// isCentred reports whether the block is one query, which is then the frame's centre. All its products are 0 unless its
// start is NaN, so the points' starts decide alone.
func (p *productBlock[T]) isCentred() bool { return p.block.rows == 1 && !p.lister.IsDot() }

func (p *productBlock[T]) centredHits(points int) []uint64 {
	hits := p.hits[:0]
	for point, start := range p.pointStarts[:points] {
		if !(start < p.needs[0]) {
			hits = append(hits, uint64(point)<<32|1)
		}
	}
	return hits
}

// listPairs lists the pairs of a packed piece that pass, and returns their number, or -1 if there are more than most.
func (p *productBlock[T]) listPairs(points array.Matrix, left, next, most int) (listed int, err error) {
	b, dims := p.block, p.block.Dims()
	for query, threshold := range p.thresholds[:b.rows] {
		if threshold != b.keeper.Threshold(query) {
			p.setNeed(query)
		}
	}
	sums, self := p.sureSums(), math.MinInt // point - query, for a query's own point
	if b.excludeSelf {
		self = b.top - left
	}
	for first, kernel := range strips(b.rows) {
		if err := b.stopped(); err != nil {
			return 0, err
		}
		// With few queries, waiting for the points to be read is the whole cost, unless the next ones are prefetched.
		ahead, step := uintptr(unsafe.Pointer(&p.needs[0])), 0
		if first == 0 && b.Y.Contiguous() {
			ahead, step = uintptr(b.Y.At(next, 0)), int(b.Y.DType.Bytes(kernel.Points))
		}
		live := uint64(1)<<min(kernel.Queries, b.rows-first) - 1
		var hits []uint64
		if p.isCentred() {
			hits = p.centredHits(points.Rows)
		} else {
			hits = p.hits[:kernel.Products(p.packedQueries[first*dims:], p.needs[first:], p.packedPoints, p.pointStarts, sums, p.pitch,
				array.CeilDiv(points.Rows, kernel.Points), dims, live, p.hits, ahead, step)]
		}
		if sums != nil {
			p.takeSure(hits, first, kernel.Queries, points.Rows, self)
		}
		for _, hit := range hits {
			point, queries := pairs.Hit(hit)
			if point >= points.Rows {
				break
			}
			if listed+bits.OnesCount32(queries) > most {
				return -1, nil
			}
			for ; queries != 0; queries &= queries - 1 {
				query := first + bits.TrailingZeros32(queries)
				p.listed[listed] = listedPair{uint16(query), uint16(point)}
				p.list.Xs[listed], p.list.Ys[listed] = query*int(p.queries.RowStride), point*int(points.RowStride)
				if point-query != self {
					listed++
				}
			}
		}
	}
	return listed, nil
}

// repair computes again, one by one, the listed distances that extreme values have spoilt. It returns false instead if that
// would take longer than the budget.
func (p *productBlock[T]) repair(distances []T, left int, budget float64) (done bool, err error) {
	b, seconds := p.block, 0.0
	for _, distance := range distances {
		if p.lister.NeedsRepair(distance) {
			seconds += p.repaired
		}
	}
	if seconds > budget {
		return false, nil
	}
	p.credit -= seconds
	for i := 0; i < len(distances) && err == nil; i++ {
		if pair := p.listed[i]; p.lister.NeedsRepair(distances[i]) {
			value := array.Dense(unsafe.Pointer(&distances[i]), b.Working, 1, 1)
			_, err = b.repairer.Repair(b.forRepairer, b.stopped, b.top+int(pair.query), left+int(pair.point), value)
		}
	}
	return true, err
}
