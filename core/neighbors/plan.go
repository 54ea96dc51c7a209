package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

const (
	// A block of mostQueries gives each round enough work to hide its launches and waits; below fewestQueries, it is
	// better to split the points.
	mostQueries, fewestQueries = 16384, 1024
	// If the host has little to copy, busyLanes lanes keep a GPU busy. More lanes would need smaller chunks, which only adds
	// rounds.
	busyLanes = 4
	// largestTile is the most bytes of distances in a tile on a GPU. streamedTile takes its place where many lanes may each
	// send their own points.
	largestTile, streamedTile = 16 * array.MiB, 4 * array.MiB
	// repairedTile is the least number of points in a tile, if memory allows, where distances may have to be computed again.
	repairedTile = 1024
	// Selecting from whole tiles takes some 10 ps a pair on the largest cards, and the rounds some 2 ns a neighbour besides
	// their waits. So they are slower if there are many neighbours, and one in denseShare points is one, or if there are
	// at most densePairs pairs.
	denseShare, leastDenseNeighbours, densePairs = 170, 100, 1 << 27
	// Dense tiles are up to denseGrowth times as large as others. Such a small search has at most mostDenseTiles, and holds
	// its points if they take up to denseHeld.
	denseGrowth, mostDenseTiles, denseHeld = 4, 16, 256 * array.MiB
	// sendingLane is the bytes of points that are worth another lane to send them.
	sendingLane = 2 * array.MiB
	// copyingLane is the bytes of queries and results that are worth another lane to copy them.
	copyingLane = 8 * array.MiB
)

// shape is all that a plan for a GPU depends on.
type shape struct {
	metric.Shape
	k int
	// These say which filters serve the metric: the one in float32, and the tensor cores' filters in float16 and in bits.
	filterable, halves, bits bool
	// square says that the queries are the points.
	square bool
	// resultsOnGPU rules out shards, which are joined on the host.
	resultsOnGPU bool
	// kept says that the prepared forms of the points outlive the call.
	kept bool
	// partOfIndex says that they are one of several parts, which leave a search little memory beside them.
	partOfIndex bool
	// within says that it is a radius search, which may want only the counts.
	within, countsOnly bool
}

func (s *search) shape() shape {
	_, filterable := s.Summand()
	k := s.k
	if s.ball != nil && s.ball.sink != nil {
		k = s.ball.sink.expected()
	}
	return shape{
		Shape: s.Shape(), k: k, filterable: filterable, halves: s.IsSumOfSquares() || s.IsWeightedSquares() || s.IsDot(),
		bits: s.Bitwise() && s.BitMetric().Formula != cuda.FormulaYule, square: s.Square,
		resultsOnGPU: s.distances.OnGPU() || s.indices.OnGPU() || s.ball != nil && s.ball.space.OnGPU(),
		kept:         s.keepsPoints(), partOfIndex: s.partial && s.IsKept(), within: s.ball != nil, countsOnly: s.ball != nil && s.ball.countsOnly,
	}
}

// roomIn returns the memory in which a plan may hold copies of the points.
func (s shape) roomIn(limits pipeline.Limits) array.Bytes {
	if s.kept {
		return limits.Memory
	}
	return limits.Memory / 2
}

// worthHolding reports whether the points fit, and will be read often enough to pay for a copy on the GPU.
func (s shape) worthHolding(room array.Bytes) bool {
	return (s.Rows >= fewestQueries || s.kept) && s.fits(room)
}

// workers returns how many lanes of each GPU are worth searching on. If each lane sends its own points, all of them are.
func (s shape) workers(room array.Bytes, limits pipeline.Limits) int {
	if s.worthHolding(room) {
		return s.copyingLanes(limits, 4*copyingLane) // the rounds leave the host more time
	}
	return limits.Lanes
}

// copyingLanes returns how many lanes it takes to send the queries and fetch the results fast enough, if the GPU holds the
// points.
func (s shape) copyingLanes(limits pipeline.Limits, each array.Bytes) int {
	var bytes array.Bytes
	if !s.X.OnGPU() && !s.Square {
		bytes = s.DType.Bytes(s.Rows * s.Dims)
	}
	if !s.resultsOnGPU && !s.countsOnly {
		bytes += s.DType.Bytes(s.Rows*s.k) + array.Int64.Bytes(s.Rows*s.k)
	}
	return min(limits.Lanes, max(busyLanes, int(bytes/each)/limits.GPUs))
}

// fits reports whether a copy of the points, and further buffers of the given sizes, fit in the room.
func (s shape) fits(room array.Bytes, more ...array.Bytes) bool {
	xBytes, yBytes := s.CopyBytes()
	if s.Square {
		yBytes = xBytes
	}
	return device.Footprint(append(more, yBytes)...) <= room
}

// mayFilter reports whether the float32 filter pays for a block of so many queries, and fits.
func (s shape) mayFilter(rows int, room array.Bytes) bool {
	return s.filterable && s.Dims > 0 && s.Dims <= filterDims && rows >= packSide/2 &&
		s.Cols >= 4*max(packSide, denseFactor*s.k) && s.fits(room, packBytes(s.Cols, s.Dims))
}

// mayFilterTwice reports whether the float32 filter is worth having behind the tensor cores. For a few queries, packing the
// points once more would take longer than direct tiles, and an index would need nearly twice the memory.
func (s shape) mayFilterTwice() bool { return s.Rows > blockRows && !s.kept }

type gpuPlan struct {
	pipeline.Plan
	tiles  metric.TilePlan
	chunks chunking
	// stage is how many neighbours of a query are found at a time: k, unless the memory cannot hold them.
	stage int
	// filtered says that the rounds have the float32 filter.
	filtered bool
	// dense says that the tiles are as wide as can be. A search for the nearest then has no rounds, and offers each whole.
	dense bool
	// If tensor is set, the tensor cores search first, and the rounds take only the queries that they leave unsettled.
	tensor *tensorPlan

	sums, suspects pipeline.Buffer
	filter         filterBuffers
	// A search for the nearest uses lists, and a radius search uses within.
	lists  selection.Plan
	within withinPlan
}

// planGPU returns the fastest plan that fits the limits or, failing that, the smallest.
func planGPU(s shape, limits pipeline.Limits) *gpuPlan {
	if s.within {
		return planWithin(s, limits)
	}
	if p := planTensorCores(s, limits); p != nil {
		return p
	}
	if p := planHolding(s, limits, s.roomIn(limits)); p.Bytes() <= limits.Memory {
		return p
	}
	return planHolding(s, limits, 0)
}

// planHolding returns a plan that may use up to room for copies of the points.
func planHolding(s shape, limits pipeline.Limits, room array.Bytes) (p *gpuPlan) {
	largest := largestTile
	if !s.Y.OnGPU() && !s.kept && s.Rows < fewestQueries && !s.selectsDensely(s.mayFilter(s.Rows, room), largest, room) {
		largest = streamedTile
	}
	limits.Shrink(largest, func(lanes int, size array.Bytes) pipeline.Plan {
		p = planRounds(s, size, room, limits)
		if p.Lanes = max(min(lanes, p.chunks.count(), p.Lanes), 1); p.chunks.count() > 0 {
			p.addBuffers(s, limits.Lanes, 0, size)
		}
		return p.Plan
	})
	return p
}

// planRounds returns a plan that lacks only its buffers, and has as many lanes as are worth having. The buffers are to be of about the given size.
func planRounds(s shape, size, room array.Bytes, limits pipeline.Limits) *gpuPlan {
	p := &gpuPlan{Plan: pipeline.Plan{Lanes: s.workers(room, limits)}, tiles: metric.TilePlan{Shape: s.Shape}}
	elements, workers := s.PairsIn(size), p.Lanes*limits.GPUs

	// The list of a single query may be far larger than other buffers, where there is room.
	listed := int(size / selection.NeighbourBytes)
	p.stage = max(1, min(s.k, max(listed, min(16*listed, int(limits.Memory/16/selection.NeighbourBytes)/limits.Lanes))))
	rows := min(max(array.RoundUp(array.CeilDiv(s.Rows, workers), packSide), fewestQueries), mostQueries)
	rows = min(rows, listed/p.stage, elements/max(pairs.Run, min(s.Dims, filterDims)))
	rows = max(1, min(metric.WholeBlocks(rows, packSide), s.Rows))
	p.filtered = p.stage == s.k && s.mayFilter(rows, room)
	// Points that a single block of queries reads once are better sent tile by tile, while others compute.
	sharded := !s.resultsOnGPU && p.stage == s.k
	p.tiles.HoldsY = p.filtered || ((rows < s.Rows || !sharded || s.Y.OnGPU() || s.kept) && s.fits(room))

	if p.dense = p.stage == s.k && s.selectsDensely(p.filtered, size, room); p.dense {
		const side = cuda.DistanceTileLargeRows
		p.filtered, p.tiles.HoldsY, sharded, p.Lanes = false, true, false, s.copyingLanes(limits, copyingLane)
		elements *= max(min(denseGrowth*busyLanes/p.Lanes, denseGrowth), 1)
		share := array.RoundUp(array.CeilDiv(s.Rows, p.Lanes*limits.GPUs), packSide)
		rows = min(rows, max(metric.WholeBlocks(elements/s.Cols, side), side), share)
	}
	if p.cut(rows, elements); !sharded {
		workers = 1
	}
	p.chunks = shard(p.tiles.Tiling, s.k, workers)
	return p
}

func (s shape) mayBeDense(room array.Bytes) bool {
	return s.Rows > 0 && s.Cols > 0 && s.fits(room) && !s.NarrowY && !s.partOfIndex
}

// selectsDensely reports whether a plan with buffers of about that size should be dense.
func (s shape) selectsDensely(filtered bool, size, room array.Bytes) bool {
	if !s.mayBeDense(room) {
		return false
	}
	small := s.Y.OnGPU() || s.kept || s.DType.Bytes(s.Cols*s.Dims) <= denseHeld
	return s.k >= max(s.Cols/denseShare, leastDenseNeighbours) && (small || s.Rows >= fewestQueries) ||
		!filtered && small && s.Rows*s.Cols <= min(densePairs, mostDenseTiles*denseGrowth*s.PairsIn(size))
}

// cut chooses the tiles for blocks of so many queries, with buffers of about that many elements.
func (p *gpuPlan) cut(rows, elements int) {
	t, cols := &p.tiles, elements/rows
	wholeRows := p.filtered || p.tensor != nil // single pairs are measured from whole rows
	switch {
	case t.HoldsPreparedY():
	case wholeRows:
		cols = min(cols, elements/t.Dims)
	default:
		cols = min(cols, elements/max(1, min(t.Dims, pairs.Run)))
	}
	if wholeRows { // the filters take whole packs
		cols = max(cols, packSide)
	}
	t.Tiling = metric.Tiling{Rows: t.Rows, Cols: t.Cols, TileRows: rows, TileCols: tileWidth(cols, t.Cols)}
	if p.dense {
		t.Tiling.TileCols = min(t.Cols, array.RoundUp(array.CeilDiv(t.Cols, array.CeilDiv(t.Cols, cols)), min(cols, packSide)))
	}
	if t.Repairs { // each tile that needs repairs reads its queries again
		t.Tiling.TileCols = max(t.Tiling.TileCols, metric.WholeBlocks(min(cols, t.Cols, repairedTile), packSide))
	}
	if t.CutDims(elements); wholeRows {
		t.Slab = t.Dims
	}
}

// tileWidth returns the points in a tile: as many as wanted, but few enough that the first tiles set thresholds for many
// more.
func tileWidth(wanted, points int) int {
	return metric.WholeBlocks(max(1, min(wanted, max(packSide, points/32), 1<<16)), packSide)
}

// widensTiles reports whether a block of fewer queries may have wider tiles.
func (p *gpuPlan) widensTiles() bool { return p.tiles.HoldsPreparedY() && !p.tiles.Repairs }

// tilesFor returns the tiles for a block that has fewer queries than the plan's blocks.
func (p *gpuPlan) tilesFor(rows int) metric.Tiling {
	tiles := p.chunks.Tiling
	if p.widensTiles() {
		cols := tiles.TileRows * tiles.TileCols / rows
		if tiles.TileRows, tiles.TileCols = rows, tileWidth(cols, tiles.Cols); p.dense {
			tiles.TileCols = min(metric.WholeBlocks(cols, packSide), tiles.Cols)
		}
	}
	return tiles
}

// addTileBuffers adds the buffers in which candidates are found. It also adds lanes that only send points, up to lanes in
// all.
func (p *gpuPlan) addTileBuffers(s shape, lanes int, size array.Bytes) {
	p.Senders = max(min(lanes, int(p.tiles.HeldBytes()/sendingLane))-p.Lanes, 0)
	p.tiles.AddBuffers(&p.Plan, size)
	p.sums, p.suspects = p.AddPerLane(p.tiles.SumsBytes()), p.AddPerLane(array.Uint32.Size())
	if p.filtered {
		p.filter = addFilter(&p.Plan, p.chunks.Tiling, s.Shape)
	}
}

// addBuffers adds all the buffers that the rounds need.
func (p *gpuPlan) addBuffers(s shape, lanes, binRoom int, size array.Bytes) {
	p.addTileBuffers(s, lanes, size)
	p.lists = selection.NewPlan(&p.Plan, p.chunks.TileRows, p.stage, binRoom, size)
}
