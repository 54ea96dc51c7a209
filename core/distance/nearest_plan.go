package distance

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

const (
	// mostEntries keeps the shortlists of a chunk within the scratch blocks that the pipeline reuses.
	mostEntries = 400_000
	// A block of mostQueries gives each round enough work to hide its waits; below fewestQueries, it is better to
	// split the points.
	mostQueries, fewestQueries = 4096, 1024
	// huntTile is the most bytes of distances in a tile. The first of each chunk crosses the bus whole.
	huntTile = 4 * array.MiB
)

// huntPlan cuts a search into chunks, each a block of queries against a shard of the points, which it takes a tile at
// a time.
type huntPlan struct {
	tiling
	shards int
}

func (p huntPlan) chunks() int { return p.down() * p.shards }

// shard splits the points if there are fewer blocks of queries than wanted. Each shard fills shortlists of its own,
// so it must have many more points than they hold.
func (p *huntPlan) shard(k, wanted int) {
	p.shards = max(1, min(wanted/max(p.down(), 1), p.across()/4, p.cols/max(64*k, 1)))
}

func (p huntPlan) chunk(index int) (top, rows int, r route) {
	top, shard := index/p.shards*p.tileRows, index%p.shards
	each, more := p.across()/p.shards, p.across()%p.shards
	first := shard*each + min(shard, more)
	if shard < more {
		each++
	}
	return top, min(p.tileRows, p.rows-top), newRoute(first, each)
}

// route visits each of some consecutive tiles once, in strides of the golden section. Taken in their own order, sorted
// points would come ever nearer to a query, and every one would enter its shortlist.
type route struct {
	first, count, stride int
	at, left             int // the next stop, from first; how many are to come
}

func newRoute(first, count int) route {
	stride := int(0.618*float64(count)) + 1
	for gcd(stride, count) != 1 {
		stride++
	}
	return route{first: first, count: count, stride: stride, left: count}
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (r route) stop() int { return r.first + r.at }

func (r route) after(stops int) route {
	r.at, r.left = (r.at+stops*r.stride)%r.count, r.left-stops
	return r
}

func planHuntOnCPU(s shape, k, threads int) huntPlan {
	rows := min(cpuTile, max(array.CeilDiv(s.rows, 3*threads), cpuTile/4), mostEntries/max(k, 1))
	p := huntPlan{tiling: tiling{rows: s.rows, cols: s.cols, tileRows: wholeBlocks(rows, pairs.MostRows), tileCols: cpuTile}}
	p.tileRows = max(1, min(p.tileRows, s.rows))
	p.shard(k, 3*threads-2)
	return p
}

// gpuHuntPlan is how a search runs on a GPU. Its gpuPlan is that of single tiles.
type gpuHuntPlan struct {
	gpuPlan
	hunt huntPlan
	// capacity is the most candidates that one round may find.
	capacity int
	filtered bool
	// room is the candidates in each query's bin, or 0 if no shortlists are kept on the GPU.
	room, k int
}

// planHuntOnGPU returns the fastest plan that fits the limits or, failing that, the smallest.
func planHuntOnGPU(s shape, k int, filterable bool, limits pipeline.Limits) (p gpuHuntPlan) {
	limits.Shrink(huntTile, func(lanes int, size array.Bytes) pipeline.Plan {
		p = planRounds(s, k, filterable, size, limits)
		p.lanes = min(lanes, max(p.hunt.chunks(), int(p.residentBytes()/largestTile), 1))
		return p.buffers()
	})
	return p
}

// planRounds fills in all but the lanes, for buffers of about the given size.
func planRounds(s shape, k int, filterable bool, size array.Bytes, limits pipeline.Limits) gpuHuntPlan {
	p, elements, workers := gpuHuntPlan{gpuPlan: gpuPlan{shape: s}, k: k}, s.elementsIn(size), limits.Lanes*limits.GPUs
	fits := func(sizes ...array.Bytes) bool { return pipeline.Plan{Shared: sizes}.Bytes() <= limits.Memory/2 }
	yBytes := s.dtype.Bytes(s.cols * s.columns)

	if k <= mostKept && s.rows >= fewestQueries {
		workers = min(workers, keepingLanes*limits.GPUs)
	}
	rows := min(max(array.RoundUp(array.CeilDiv(s.rows, 3*workers), packSide), fewestQueries), mostQueries)
	rows = min(rows, mostEntries/max(k, 1), elements/max(pairs.Run, min(s.columns, filterColumns)))
	rows = max(1, min(wholeBlocks(rows, packSide), s.rows))
	p.filtered = filterable && s.columns > 0 && s.columns <= filterColumns && rows >= packSide/2 &&
		s.cols >= 4*max(packSide, denseFactor*k) && fits(yBytes, packBytes(s.cols, s.columns))
	// Points that a single block of queries reads once are better sent tile by tile, while others compute.
	p.yResident = p.filtered || (rows < s.rows && fits(yBytes))

	cols := min(elements/rows, max(packSide, s.cols/32))
	if !p.yResident {
		cols = min(cols, elements/max(1, min(s.columns, pairs.Run)))
	}
	p.tiling = tiling{rows: s.rows, cols: s.cols, tileRows: rows, tileCols: wholeBlocks(min(cols, 1<<16), packSide)}
	p.cutColumns(elements)
	if p.filtered {
		p.slab = s.columns
	}
	p.hunt.tiling = p.tiling
	p.hunt.shard(k, workers)
	p.capacity = array.RoundUp(min(rows*(2*k+32), int(size/entryBytes)), blockThreads)
	if k <= mostKept && p.tiling.tileCols <= mostKeptCols && rows*k <= p.capacity {
		p.room = min(3*k+16, 2*p.capacity/rows) // a round finds about k, give or take √(2k)
	}
	return p
}

func (p gpuHuntPlan) buffers() pipeline.Plan {
	plan := p.gpuPlan.buffers()
	if p.tiling.count() == 0 {
		return plan
	}
	own, rows := plan.PerLane, p.tiling.tileRows
	own[ownBars], own[ownCount] = entryBytes*array.Bytes(rows), array.Uint32.Bytes(2) // found, and left over
	if p.room > 0 {
		own[ownBars] *= array.Bytes(p.k)
		own[ownFilled], own[ownBins] = array.Uint32.Bytes(rows), entryBytes*array.Bytes(rows*p.room)
	}
	own[ownCandidates] = entryBytes * array.Bytes(p.capacity)
	if p.filtered {
		own[ownPacks], own[ownReaches] = packBytes(rows, p.columns), array.Float32.Bytes(rows)
		plan.Shared[sharedPacks] = packBytes(array.RoundUp(p.cols, p.tiling.tileCols), p.columns)
		plan.Shared[sharedCentre] = p.dtype.Bytes(p.columns)
	}
	return plan
}
