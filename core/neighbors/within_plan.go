package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
)

// withinPlan is the memory of a radius search in tiles.
type withinPlan struct {
	listsPlan
	// listed counts the candidates, and radii stands in for the shortlists.
	listed, radii pipeline.Buffer
}

// planWithin is planGPU for a radius search.
func planWithin(s shape, limits pipeline.Limits) (p *gpuPlan) {
	try := func(s shape, tensor *tensorPlan, room array.Bytes) bool {
		working := limits
		if tensor != nil || s.worthHolding(room) {
			working.Lanes = s.copyingLanes(limits, copyingLane)
		}
		largest := largestList(working)
		if s.countsOnly { // the tiles use the list's memory, and a launch takes as long as counting a million pairs
			largest *= 2
		}
		working.Shrink(largest, func(lanes int, size array.Bytes) pipeline.Plan {
			p = planLists(s, tensor, lanes, size, room, limits)
			return p.Plan
		})
		return p.Bytes() <= limits.Memory
	}
	if t, serves := newTensorPlan(s, limits.Features); serves && s.worthPacking() && s.Cols >= 4*packSide {
		held := s
		held.Square = s.square
		for _, room := range []array.Bytes{s.roomIn(limits), 0} { // without room, there is no other filter
			if try(held, &t, room) && p.chunks.TileRows >= min(s.Rows, fewestRows) {
				return p
			}
		}
	}
	if !try(s, nil, s.roomIn(limits)) {
		try(s, nil, 0)
	}
	return p
}

// planLists returns a plan whose list of candidates has about that size, and holds every pair of a tile if lists are wanted.
func planLists(s shape, tensor *tensorPlan, lanes int, size, room array.Bytes, limits pipeline.Limits) *gpuPlan {
	p, workers := &gpuPlan{tiles: metric.TilePlan{Shape: s.Shape}}, lanes*limits.GPUs
	elements := s.PairsIn(size)
	if !s.countsOnly {
		elements = min(elements, int(size/candidateBytes))
	}
	least := max(1, min(fewestQueries, elements/s.k)) // a block of fewer queries is expected to fill the list
	rows := min(array.RoundUp(max(array.CeilDiv(s.Rows, workers), least), min(least, blockRows)), mostQueries)
	rows = min(rows, elements/pairs.Run, int(size/s.DType.Bytes(max(1, min(s.Dims, filterDims)))))
	rows = max(1, min(metric.WholeBlocks(rows, blockRows), s.Rows))
	if tensor != nil {
		own := *tensor
		p.tensor, p.tiles.HoldsX = &own, s.Square
	}
	p.filtered = s.mayFilter(rows, room) && (tensor == nil || s.mayFilterTwice()) && elements >= rows*packSide
	sharded := !s.resultsOnGPU && !s.kept && tensor == nil && !p.filtered
	p.tiles.HoldsY = tensor != nil || p.filtered || ((rows < s.Rows || !sharded || s.Y.OnGPU()) && s.fits(room))
	p.dense = p.tiles.HoldsY && !sharded && tensor == nil && !p.filtered
	if p.cut(rows, elements); !sharded {
		workers = 1
	}
	p.chunks = shard(p.tiles.Tiling, 1, workers)
	p.Lanes = max(min(lanes, p.chunks.count()), 1)
	p.addTileBuffers(s, limits.Lanes, size)

	capacity := listCapacity(size, rows, s.Cols)
	if !s.countsOnly {
		capacity = max(capacity, rows*p.chunks.TileCols)
	}
	w := &p.within
	w.listsPlan = addLists(&p.Plan, rows, capacity, !s.countsOnly)
	if tensor != nil || p.filtered {
		w.addEntries(&p.Plan)
	}
	w.listed, w.radii = p.AddPerLane(array.Uint32.Size()), p.AddPerLane(selection.NeighbourBytes*array.Bytes(rows))
	if tensor != nil {
		p.tensor.addPacks(p, s, rows)
	}
	return p
}
