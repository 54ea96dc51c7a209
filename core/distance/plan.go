package distance

import (
	"slices"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

const (
	// cpuTile keeps a run of x and the tile's sums in a second-level cache. cpuTileStep is a multiple of every
	// CPU kernel's block.
	cpuTile, cpuTileStep = 256, 32

	// A GPU tile of largestTile bytes has a block for every multiprocessor of the largest cards. Below
	// smallTile the launches and waits cost more than the transfer, and only lack of memory goes there.
	largestTile, smallTile = 8 * array.MiB, 512 * array.KiB
	// Given mirroringLanes, the host mirrors the last 1/mirroredPart of the rows of a pinned square result. A core
	// mirrors about 1 GB a second, so with more the bus would wait. The tiles stay wide, since each row of a transfer
	// that starts in another page costs the bus some 0.15 microseconds.
	mirroringLanes, mirroredPart = 16, 4
	// mostRuns bounds what one thread of the fold kernel adds up.
	mostRuns = 4096
)

// kernelTile is the pairs of one block of a kernel in distance_tile.cuh.
type kernelTile struct {
	name       string
	rows, cols int
}

var largeKernel, smallKernel = kernelTile{"large", 64, 128}, kernelTile{"small", 16, 16}

var smallOnly = []pairs.Term{pairs.Either, pairs.Canberra, pairs.Power, pairs.Divergence}

// planCPU gives each thread several tiles, so that they all finish together.
func planCPU(s shape, threads int) tiling {
	t := tiling{rows: s.rows, cols: s.cols, tileRows: cpuTile, tileCols: cpuTile, mirrored: s.square, upper: s.condensed}
	for (threads > 1 && t.count() < 3*threads || t.mirrored && t.down() < 4) && t.tileRows > cpuTileStep {
		t.tileRows, t.tileCols = t.tileRows/2, t.tileCols/2
	}
	return t
}

// The buffers of a GPU plan.
const (
	sharedX = iota
	sharedY
	sharedPacks // this and the next are the filter's
	sharedCentre
	sharedBuffers
)

const (
	ownOut = iota
	ownCarry
	ownPartials
	ownX
	ownY
	ownWeights
	ownBars // this and the rest are for finding the nearest
	ownCount
	ownCandidates
	ownPacks
	ownReaches
	ownFilled
	ownBins
	ownBuffers
)

// gpuPlan is how the tiles are computed on a GPU.
type gpuPlan struct {
	shape
	tiling tiling
	lanes  int
	// A resident input is sent once, before any tile. Of the other kind each tile sends the rows that it needs,
	// a slab of columns at a time.
	xResident, yResident bool
	slab                 int
	// runs is how many runs of columns one launch sums side by side. Above 1, it makes work for a whole GPU
	// out of few pairs.
	runs int
}

// planGPU returns the fastest plan that fits the limits or, failing that, the smallest.
func planGPU(s shape, limits pipeline.Limits) (p gpuPlan) {
	// A tile takes in at least its share of the inputs, so a small result can still fill all lanes.
	share := s.dtype.Bytes(s.rows*s.cols+(s.rows+s.cols)*s.columns) / array.Bytes(2*limits.Lanes*limits.GPUs)
	limits.Shrink(min(max(share, smallTile), largestTile), func(lanes int, size array.Bytes) pipeline.Plan {
		p = planTiles(s, size, limits)
		p.lanes = min(lanes, max(p.tiling.count(), int(p.residentBytes()/largestTile), 1))
		return p.buffers()
	})
	return p
}

// planTiles fills in all but the lanes, for buffers of about the given size.
func planTiles(s shape, size array.Bytes, limits pipeline.Limits) gpuPlan {
	p := gpuPlan{shape: s}
	// Inputs may take half the memory, the smaller first.
	xBytes, yBytes := s.dtype.Bytes(s.rows*s.columns), s.dtype.Bytes(s.cols*s.columns)
	fits := func(sizes ...array.Bytes) bool { return pipeline.Plan{Shared: sizes}.Bytes() <= limits.Memory/2 }
	switch {
	case s.square:
		p.xResident, p.yResident = fits(xBytes), fits(xBytes)
	case xBytes < yBytes:
		p.xResident, p.yResident = fits(xBytes), fits(xBytes, yBytes)
	default:
		p.xResident, p.yResident = fits(xBytes, yBytes), fits(yBytes)
	}

	elements := s.elementsIn(size)
	p.tiling = cutTiles(s, elements, p.xResident && p.yResident, limits.ComputeBound)
	// With nothing to copy the cores are idle, and can spare the bus some of its work.
	if t := &p.tiling; s.square && !t.mirrored && limits.Pinned && limits.Lanes >= mirroringLanes && t.down() >= limits.Lanes {
		t.step = array.RoundUp(t.rows-t.rows/mirroredPart, t.tileRows)
	}
	// What each of many tiles reads once is better sent by that tile, while the others compute.
	if !s.square && p.tiling.count() >= limits.Lanes {
		p.xResident = p.xResident && p.tiling.tileCols < s.cols
		p.yResident = p.yResident && p.tiling.tileRows < s.rows
	}
	p.cutColumns(elements)
	return p
}

// elementsIn returns the pairs whose sums fill a buffer.
func (s shape) elementsIn(size array.Bytes) int { return int(size/s.dtype.Size()) / (1 + s.morePasses) }

// cutColumns chooses the slab and the runs, for buffers of about that many elements.
func (p *gpuPlan) cutColumns(elements int) {
	p.slab = max(p.columns, 1)
	if sent := p.sentRows(); sent > 0 {
		p.slab = min(p.slab, max(1, elements/sent/pairs.Run)*pairs.Run)
	}
	p.runs = min(max(1, elements/(p.tiling.tileRows*p.tiling.tileCols)), array.CeilDiv(p.slab, pairs.Run), mostRuns)
}

// cutTiles chooses tiles of about that many elements.
func cutTiles(s shape, elements int, resident, computeBound bool) tiling {
	t := tiling{rows: s.rows, cols: s.cols, upper: s.condensed}
	t.mirrored = s.square && (computeBound || !resident || s.condensed)
	// No side is so long that one run of its rows outgrows the tile's own size, unless all is on the GPU anyway.
	longest := max(1, elements/max(1, min(s.columns, pairs.Run)))
	side := 1
	for 4*side*side <= elements && (resident || 2*side <= longest) {
		side *= 2
	}
	rows, cols := max(s.rows, 1), max(s.cols, 1)
	switch {
	case t.mirrored:
		// Only tiles off the diagonal save work, so there must be some.
		for side > 2*largeKernel.cols && 8*side > rows {
			side /= 2
		}
		t.tileRows, t.tileCols = min(side, rows), min(side, cols)
	case resident && rows >= side && cols >= side:
		// Long rows are what the host copies fastest.
		t.tileCols = array.CeilDiv(cols, array.CeilDiv(cols, max(elements/largeKernel.rows, side)))
		t.tileRows = min(rows, wholeBlocks(elements/t.tileCols, largeKernel.rows))
	case rows < cols:
		t.tileRows = min(rows, side)
		t.tileCols = min(cols, wholeBlocks(min(elements/t.tileRows, longest), largeKernel.cols))
	default:
		t.tileCols = min(cols, side)
		t.tileRows = min(rows, wholeBlocks(min(elements/t.tileCols, longest), largeKernel.rows))
	}
	return t
}

// wholeBlocks rounds a length down to whole blocks, if it holds any.
func wholeBlocks(length, block int) int {
	if length < block {
		return max(length, 1)
	}
	return length / block * block
}

// sentRows returns the most rows that a tile sends of either input.
func (p gpuPlan) sentRows() (rows int) {
	if !p.xResident {
		rows = p.tiling.tileRows
	}
	if !p.yResident {
		rows = max(rows, p.tiling.tileCols)
	}
	return rows
}

func (p gpuPlan) residentBytes() array.Bytes {
	shared := p.buffers().Shared
	return shared[sharedX] + shared[sharedY]
}

// buffers returns the plan as the pipeline sees it, but for how to run it.
func (p gpuPlan) buffers() pipeline.Plan {
	shared, own := make([]array.Bytes, sharedBuffers), make([]array.Bytes, ownBuffers)
	if p.tiling.count() == 0 {
		return pipeline.Plan{Shared: shared, PerLane: own, Lanes: p.lanes}
	}
	tilePairs := p.tiling.tileRows * p.tiling.tileCols
	own[ownOut] = p.dtype.Bytes(tilePairs * (1 + p.morePasses))
	if p.weighted {
		own[ownWeights] = p.dtype.Bytes(p.slab)
	}
	if p.dtype == array.Float32 && p.columns > pairs.Run { // float64 carries its sums in the result
		own[ownCarry] = array.Float64.Bytes(tilePairs)
	}
	if p.runs > 1 || p.folded {
		own[ownPartials] = p.dtype.Bytes(tilePairs * p.runs)
	}
	if p.xResident {
		shared[sharedX] = p.dtype.Bytes(p.rows * p.columns)
	} else {
		own[ownX] = p.dtype.Bytes(p.tiling.tileRows * p.slab)
	}
	if !p.yResident {
		own[ownY] = p.dtype.Bytes(p.tiling.tileCols * p.slab)
	} else if !p.square {
		shared[sharedY] = p.dtype.Bytes(p.cols * p.columns)
	}
	return pipeline.Plan{Shared: shared, PerLane: own, Lanes: p.lanes}
}

// kernel returns the small kernel where the large one would be mostly padding. The small one is about a
// quarter as efficient. Some terms have no other.
func (p gpuPlan) kernel(term pairs.Term) kernelTile {
	padded := func(k kernelTile) int {
		return array.RoundUp(p.tiling.tileRows, k.rows) * array.RoundUp(p.tiling.tileCols, k.cols)
	}
	if slices.Contains(smallOnly, term) || 4*padded(smallKernel) <= padded(largeKernel) {
		return smallKernel
	}
	return largeKernel
}

// launchColumns returns how many of the columns that are left the next grid sums. A short last run gets a grid of its
// own: beside whole ones, its quick blocks would teach the device too fast a pace.
func (p gpuPlan) launchColumns(left int) int {
	return min(p.runs*pairs.Run, wholeBlocks(left, pairs.Run), left)
}
