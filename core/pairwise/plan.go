package pairwise

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

const (
	// leastCPUTile is a multiple of every CPU kernel's block.
	leastCPUTile = 32

	blockRows, blockCols = cuda.DistanceTileLargeRows, cuda.DistanceTileLargeCols
	// A GPU tile of largestTile bytes has a block for every multiprocessor of the largest cards. Below
	// smallTile the launches and waits cost more than the transfer, and only lack of memory goes there.
	largestTile, smallTile = 8 * array.MiB, 512 * array.KiB
	// With no transfers to overlap, tiles are as large as residentTile, and no narrower than leastResidentSide.
	residentTile, leastResidentSide = 64 * array.MiB, 2048
	// Tiles that take no memory have that many pairs: few launches, each of so many waves that its last one matters little.
	inPlacePairs = 1 << 28
	// Beyond surveyLaneTerms, the sums last until another lane has woken, and can hide its survey of the points.
	surveyLaneTerms = 4e9
	// Mirroring a distance within the GPU costs about as much as summing that many dimensions.
	mirroringDims = 48
	// With pinned arrays, busLanes keep the bus busy. The other cores are then free to mirror.
	busLanes = 6
	// Lanes whose tiles take several launches share that many workspaces, each as large as workspaceTiles tiles.
	workspaces, workspaceTiles = 4, 4
	// Runs that are folded take two launches each, unless they are summed side by side. A small tile has room for foldedRuns.
	foldedRuns = 8
	// A block may sum serialRuns runs one after another, unless its type is over quickFloat64 times slower than float32.
	serialRuns, quickFloat64 = 4, 4
	// Sets go to the GPU in at most mostBands each, and only if both have leastBands of tiles.
	leastBands, mostBands = 4, 16
	// Square tiles shrink until there are squareBands of them along each side.
	squareBands = 8
	// The schedule of such a job lists its tiles.
	mostScheduled = 1 << 16
	// A tile costs the host's threads some 0.1 ms of launches and waits, much of it one after another. Tiles take turns, or
	// are made smaller to save work, only if their kernels last leastTileSeconds.
	leastTileSeconds = 250e-6
)

// shape is all that a plan depends on.
type shape struct {
	metric.Shape
	condensed, unsurveyed bool
	// onGPU says where the result is, and denseOnGPU that kernels could write whole rows of it where they lie.
	onGPU, denseOnGPU bool
}

// squareTiles gives each thread several tiles, so that they all finish together. No side is longer than repairs allow.
func squareTiles(s shape, threads int) metric.Tiling {
	t := metric.Tiling{Rows: s.Rows, Cols: s.Cols, TileRows: metric.CPUTile, TileCols: metric.CPUTile, Mirrored: s.Square, Upper: s.condensed}
	for (threads > 1 && t.Count() < 3*threads || t.Mirrored && t.Down() < 4) && t.TileRows > leastCPUTile {
		t.TileRows, t.TileCols = t.TileRows/2, t.TileCols/2
	}
	return t
}

// planCPU makes tiles of a few rows wider, so that each is still worth its fixed costs, and orders the tiles.
func planCPU(s shape, threads int) metric.Tiling {
	t := squareTiles(s, threads)
	const cachedValues = 1 << 15 // of y, which each pass and each run of columns goes through again
	for !t.Mirrored && t.TileRows/2 >= max(t.Rows, leastCPUTile/2) && t.Count() >= 32*threads && t.TileCols*s.Dims <= cachedValues {
		t.TileRows, t.TileCols = t.TileRows/2, 2*t.TileCols
	}
	// A short sum takes less time than storing it, which is faster in longer stretches. The rows of a tile still span a huge
	// page of the result, so that threads seldom meet in a fresh one.
	const fewDims, longRow = 64, 16 * array.KiB
	if !t.Mirrored && s.Dims <= fewDims && t.TileRows == metric.CPUTile && s.DType.Bytes(t.Cols) >= longRow && t.Count() >= 32*threads {
		t.TileRows, t.TileCols = t.TileRows/2, 2*t.TileCols
	}
	// The system clears a fresh page when it is first touched. Its rows are then best filled while it is still in the caches.
	t.Band = threads
	return t
}

type gpuPlan struct {
	pipeline.Plan
	tiles metric.TilePlan
	// inPlace says that the tiles are summed in the result, and need no sums of their own.
	inPlace bool
	// banded says that the sets arrive while the first tiles are computed: see bands.go.
	// touches says that the result may have fresh pages.
	banded, touches bool
	// helped says that idle cores mirror what they can: see mirror.go.
	helped bool
	// image, unless it is empty, is where the GPU transposes a tile for a result in host memory.
	sums, image, zero, survey pipeline.Buffer
}

// planGPU returns the fastest plan that fits the limits or, failing that, the smallest.
func planGPU(s shape, limits pipeline.Limits) *gpuPlan {
	if p := planHolding(s, limits, limits.Memory/2); p.Bytes() <= limits.Memory {
		return p
	}
	return planHolding(s, limits, 0)
}

// planHolding may hold copies of the sets in that much room.
func planHolding(s shape, limits pipeline.Limits, room array.Bytes) (p *gpuPlan) {
	// A tile takes in at least its share of the inputs, so a small result can still fill all lanes.
	share := s.DType.Bytes(s.Rows*s.Cols+(s.Rows+s.Cols)*s.Dims) / array.Bytes(2*limits.Lanes*limits.GPUs)
	largest := min(max(share, smallTile), largestTile)
	if limits.Resident {
		largest = residentTile
	}
	limits.Shrink(largest, func(lanes int, size array.Bytes) pipeline.Plan {
		p = planTiles(s, size, room, limits)
		t := p.tiles.Tiling
		if p.Lanes = min(lanes, max(t.Count(), int(p.tiles.HeldBytes()/largestTile), 1)); t.Count() == 0 {
			return p.Plan
		}
		if p.helped {
			p.Lanes, p.Senders = min(p.Lanes, busLanes), max(p.Lanes-busLanes, 0)
		}
		if p.takesTurns(limits) {
			p.tiles.Workspaces = workspaces
			p.tiles.CutDims(workspaceTiles * s.PairsIn(size))
		} else if p.holdsBoth() && s.Folded && size < largestTile {
			p.tiles.CutDims(s.PairsIn(min(foldedRuns*size, largestTile)))
		}
		if t.NeedsImage(t.At(t.Count()-1)) && !s.onGPU && p.holdsBoth() {
			p.image = p.AddPerLane(s.DType.Bytes(t.TileRows * t.TileCols))
		}
		if p.inPlace = s.denseOnGPU && s.MorePasses == 0 && (t.TileCols == s.Cols || s.OneKernel()); !p.inPlace {
			p.sums = p.AddPerLane(p.tiles.SumsBytes())
		}
		if s.Square && s.onGPU {
			p.zero = p.AddPerLane(s.DType.Size())
		}
		if s.unsurveyed {
			p.survey = p.AddShared(metric.SurveyBytes)
			if p.inPlace && t.Terms(s.Dims) > surveyLaneTerms {
				p.Lanes = min(lanes, p.Lanes+1)
			}
		}
		p.tiles.AddBuffers(&p.Plan, size)
		return p.Plan
	})
	return p
}

func (p *gpuPlan) holdsBoth() bool { return p.tiles.HoldsX && p.tiles.HoldsY }

// takesTurns reports whether the lanes should compute their tiles a few at a time.
func (p *gpuPlan) takesTurns(limits pipeline.Limits) bool {
	return !limits.Resident && p.holdsBoth() && !p.tiles.OneKernel() && p.Lanes > workspaces &&
		limits.KernelSeconds >= leastTileSeconds*float64(p.tiles.Tiling.Count())
}

// planTiles is for buffers of about the given size.
func planTiles(s shape, size, room array.Bytes, limits pipeline.Limits) *gpuPlan {
	plan := &gpuPlan{tiles: metric.TilePlan{Shape: s.Shape}}
	p := &plan.tiles
	// The smaller set comes first.
	xBytes, yBytes := s.CopyBytes()
	fits := func(sizes ...array.Bytes) bool { return device.Footprint(sizes...) <= room }
	switch {
	case s.Square:
		p.HoldsX, p.HoldsY = fits(xBytes), fits(xBytes)
	case xBytes < yBytes:
		p.HoldsX, p.HoldsY = fits(xBytes), fits(xBytes, yBytes)
	default:
		p.HoldsX, p.HoldsY = fits(xBytes, yBytes), fits(yBytes)
	}

	elements, held := s.PairsIn(size), p.HoldsX && p.HoldsY
	if held && s.denseOnGPU && s.OneKernel() && limits.Resident {
		elements = inPlacePairs
	}
	plan.banded = held && worthBands(s, size, limits)
	p.Tiling = cutTiles(s, elements, held, plan.banded, limits)
	t := p.Tiling
	plan.banded = plan.banded && min(t.Down(), t.Across()) >= leastBands && t.Count() <= mostScheduled
	plan.touches = !limits.Pinned && !s.onGPU
	plan.helped = s.Square && !t.Mirrored && !s.onGPU && limits.Pinned && t.Down() >= leastHelpedBands
	// What each of many tiles reads once is better sent by that tile, while the others compute.
	if !s.Square && !limits.Resident && p.Tiling.Count() >= limits.Lanes {
		p.HoldsX = p.HoldsX && (s.X.OnGPU() || p.Tiling.TileCols < s.Cols)
		p.HoldsY = p.HoldsY && (s.Y.OnGPU() || p.Tiling.TileRows < s.Rows)
	}
	if p.CutDims(elements); s.DType == array.Float32 || limits.Float64Ratio <= quickFloat64 {
		p.SerialRuns = serialRuns
	}
	return plan
}

// worthBands reports whether sending the sets takes so long that the kernels should not wait for all of them.
func worthBands(s shape, size array.Bytes, limits pipeline.Limits) bool {
	x, y := s.CopyBytes()
	return limits.GPUs == 1 && !s.onGPU && !s.X.OnGPU() && !s.Y.OnGPU() && limits.ComputeBound &&
		limits.KernelSeconds >= leastBands*leastBands*leastTileSeconds && x+y >= 4*size && 16*(x+y) >= s.DType.Bytes(s.Rows*s.Cols)
}

// cutTiles chooses tiles of about that many elements.
func cutTiles(s shape, elements int, held, banded bool, limits pipeline.Limits) metric.Tiling {
	t := metric.Tiling{Rows: s.Rows, Cols: s.Cols, Upper: s.condensed}
	leastSide, worthMirroring := 2*blockCols, limits.ComputeBound
	if limits.Resident {
		leastSide, worthMirroring = leastResidentSide, s.Dims > mirroringDims
	}
	t.Mirrored = s.Square && (worthMirroring || !held || s.condensed)
	// No side is so long that one run of its rows outgrows the tile's own size, unless all is on the GPU anyway.
	longest := max(1, elements/max(1, min(s.Dims, pairs.Run)))
	side := 1
	for 4*side*side <= elements && (held || 2*side <= longest) {
		side *= 2
	}
	rows, cols := max(s.Rows, 1), max(s.Cols, 1)
	switch {
	case t.Mirrored, banded && min(rows, cols) >= leastBands*min(side, leastSide):
		for side > leastSide && worthHalving(t, side, limits) {
			side /= 2
		}
		t.TileRows, t.TileCols = min(side, rows), min(side, cols)
	case held && (rows >= side && cols >= side || limits.Resident):
		// Long rows are what the host copies fastest.
		t.TileCols = array.CeilDiv(cols, array.CeilDiv(cols, max(elements/blockRows, side)))
		t.TileRows = min(rows, metric.WholeBlocks(metric.WholeBlocks(elements/t.TileCols, blockRows), cuda.DistanceHugeSide))
	case rows < cols:
		t.TileRows = min(rows, side)
		t.TileCols = min(cols, metric.WholeBlocks(min(elements/t.TileRows, longest), blockCols))
	default:
		t.TileCols = min(cols, side)
		t.TileRows = min(rows, metric.WholeBlocks(min(elements/t.TileCols, longest), blockRows))
	}
	return t
}

// worthHalving reports whether square tiles should be smaller. Every lane needs some. Beyond that, only tiles off the diagonal
// save work, and only later bands overlap with the kernels.
func worthHalving(t metric.Tiling, side int, limits pipeline.Limits) bool {
	t.TileRows, t.TileCols = side, side
	if squareBands*side <= min(t.Rows, t.Cols) {
		return false
	}
	return limits.Resident || t.Count() < limits.Lanes*limits.GPUs || limits.KernelSeconds >= 4*leastTileSeconds*float64(t.Count())
}
