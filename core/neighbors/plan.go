package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
)

const (
	// A block of mostQueries gives each round enough work to hide its launches and waits; below fewestQueries, it is
	// better to split the points.
	mostQueries, fewestQueries = 16384, 1024
	// With so little left for the host, busyLanes fill a GPU, and smaller chunks for more of them only add rounds.
	busyLanes = 4
	// largestTile is the most bytes of distances in a tile on a GPU, and streamedTile where many lanes may each send
	// their own points.
	largestTile, streamedTile = 16 * array.MiB, 4 * array.MiB
	// sendingLane is the bytes of points that are worth another lane to send them.
	sendingLane = 2 * array.MiB
)

// shape is all that a plan for a GPU depends on.
type shape struct {
	metric.Shape
	k          int
	filterable bool
	// resultsOnGPU rules out shards, which are joined on the host.
	resultsOnGPU bool
}

// workers returns how many lanes of each GPU are worth searching on. All are, if they send their own points.
func (s shape) workers(room array.Bytes, limits pipeline.Limits) int {
	if _, yBytes := s.CopyBytes(); s.Rows >= fewestQueries && device.Footprint(yBytes) <= room {
		return min(limits.Lanes, busyLanes)
	}
	return limits.Lanes
}

type gpuPlan struct {
	pipeline.Plan
	tiles  metric.TilePlan
	chunks chunking
	// stage is how many neighbours of a query are found at a time: k, unless the memory cannot hold them.
	stage    int
	filtered bool

	sums   pipeline.Buffer
	lists  selection.Plan
	filter filterBuffers
}

// planGPU returns the fastest plan that fits the limits or, failing that, the smallest.
func planGPU(s shape, limits pipeline.Limits) *gpuPlan {
	if p := planHolding(s, limits, limits.Memory/2); p.Bytes() <= limits.Memory {
		return p
	}
	return planHolding(s, limits, 0)
}

// planHolding may hold copies of the points in that much room.
func planHolding(s shape, limits pipeline.Limits, room array.Bytes) (p *gpuPlan) {
	largest := largestTile
	if !s.Y.OnGPU() && s.Rows < fewestQueries {
		largest = streamedTile
	}
	limits.Shrink(largest, func(lanes int, size array.Bytes) pipeline.Plan {
		p = planRounds(s, size, room, limits)
		if p.Lanes = max(min(lanes, p.chunks.count(), s.workers(room, limits)), 1); p.chunks.count() == 0 {
			return p.Plan
		}
		p.Senders = max(min(limits.Lanes, int(p.tiles.HeldBytes()/sendingLane))-p.Lanes, 0)
		p.tiles.AddBuffers(&p.Plan, size)
		p.sums, p.lists = p.AddPerLane(p.tiles.SumsBytes()), selection.NewPlan(&p.Plan, p.chunks.TileRows, p.stage, size)
		if p.filtered {
			p.filter = addFilter(&p.Plan, p.chunks.Tiling, s.Dims)
		}
		return p.Plan
	})
	return p
}

// planRounds fills in all but the lanes and buffers, which are to be of about the given size.
func planRounds(s shape, size, room array.Bytes, limits pipeline.Limits) *gpuPlan {
	p, elements, workers := &gpuPlan{tiles: metric.TilePlan{Shape: s.Shape}}, s.PairsIn(size), s.workers(room, limits)*limits.GPUs
	fits := func(sizes ...array.Bytes) bool { return device.Footprint(sizes...) <= room }
	_, yBytes := s.CopyBytes()

	// The list of a single query may be far larger than other buffers, where there is room.
	listed := int(size / selection.NeighbourBytes)
	p.stage = max(1, min(s.k, max(listed, min(16*listed, int(limits.Memory/16/selection.NeighbourBytes)/limits.Lanes))))
	rows := min(max(array.RoundUp(array.CeilDiv(s.Rows, workers), packSide), fewestQueries), mostQueries)
	rows = min(rows, listed/p.stage, elements/max(pairs.Run, min(s.Dims, filterDims)))
	rows = max(1, min(metric.WholeBlocks(rows, packSide), s.Rows))
	p.filtered = s.filterable && s.Dims > 0 && s.Dims <= filterDims && rows >= packSide/2 && p.stage == s.k &&
		s.Cols >= 4*max(packSide, denseFactor*s.k) && fits(yBytes, packBytes(s.Cols, s.Dims))
	// Points that a single block of queries reads once are better sent tile by tile, while others compute.
	sharded := !s.resultsOnGPU && p.stage == s.k
	p.tiles.HoldsY = p.filtered || ((rows < s.Rows || !sharded || s.Y.OnGPU()) && fits(yBytes))

	cols := min(elements/rows, max(packSide, s.Cols/32))
	if !p.tiles.HoldsY {
		cols = min(cols, elements/max(1, min(s.Dims, pairs.Run)))
	}
	p.tiles.Tiling = metric.Tiling{Rows: s.Rows, Cols: s.Cols, TileRows: rows, TileCols: metric.WholeBlocks(min(cols, 1<<16), packSide)}
	if p.tiles.CutDims(elements); p.filtered {
		p.tiles.Slab = s.Dims
	}
	if !sharded {
		workers = 1
	}
	p.chunks = shard(p.tiles.Tiling, s.k, workers)
	return p
}
