package metric

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

// mostRuns bounds what one thread of the fold kernel adds up.
const mostRuns = 4096

// Shape is all that a plan for a GPU depends on.
type Shape struct {
	Rows, Cols, Dims int
	DType            array.DType
	// Square lets one copy on the GPU serve as both sets.
	Square     bool
	MorePasses int // after the first
	Weighted   bool
	// Folded says that the tiled kernel can neither carry sums nor take roots, and that the metric needs one of those.
	Folded bool
	// Concluded says that a formula or a rounding follows the sums.
	Concluded bool
	Repairs   bool
	// Bitwise says that the rows are packed into bits.
	Bitwise bool
	X, Y    Points
	// Store is set if Y is kept between calls, and then caches what is held of it.
	Store *pipeline.Store
	// NarrowY says that Y is held in its own type, which is smaller than DType, and prepared whenever it is read.
	NarrowY bool
	tables  tables
}

// Shape returns that of a prepared problem.
func (p Problem) Shape() Shape {
	return Shape{
		Rows: p.X.Rows, Cols: p.Y.Rows, Dims: p.Dims(), DType: p.Working,
		MorePasses: len(p.passes) - 1, Weighted: p.weighted(), Repairs: p.Repairs, X: p.X, Y: p.Y, tables: p.tables,
		Folded: !p.IsSumOfSquares() && !p.Bitwise() && (p.root || p.Dims() > pairs.Run), Concluded: p.concluded(), Bitwise: p.Bitwise(),
		Store: p.Store, NarrowY: p.IsKept() && !p.Bitwise() && p.Y.DType.Size() < p.Working.Size() && p.Y.Rows*p.Y.Cols >= leastDeferred,
	}
}

func (p Problem) concluded() bool { return !p.Bitwise() && (p.formula != asSummed || p.Narrow) }

// OneKernel reports whether a single grid makes a tile's distances. It then needs no other memory for them, however
// many they are, and their rows may have gaps.
func (s Shape) OneKernel() bool {
	return s.MorePasses == 0 && !s.Folded && !s.Concluded && !s.Repairs && s.Dims <= pairs.Run
}

// PairsIn returns the pairs whose sums fill a buffer.
func (s Shape) PairsIn(size array.Bytes) int { return int(size/s.DType.Size()) / (1 + s.MorePasses) }

// inPlace reports whether the kernels can take a set where it lies.
func (s Shape) inPlace(set Points) bool { return set.serveAs(s.DType) && pipeline.InPlace(set.Matrix) }

// CopyBytes returns the GPU memory that holding each set takes.
func (s Shape) CopyBytes() (x, y array.Bytes) {
	if !s.inPlace(s.X) {
		x = s.DType.Bytes(s.Rows*s.Dims) + s.X.narrowBytes()
	}
	switch {
	case s.NarrowY:
		y = s.Y.Bytes() + s.changesBytes()
	case !s.inPlace(s.Y) && !s.Square:
		y = s.DType.Bytes(s.Cols*s.Dims) + s.Y.narrowBytes()
	}
	return x, y
}

// TilePlan is how tiles of distances are computed on a GPU.
type TilePlan struct {
	Shape
	Tiling Tiling
	// A set that is held is whole on the GPU, prepared, before any tile. Of the other kind each tile reads the rows that
	// it needs, a Slab of dimensions at a time.
	HoldsX, HoldsY bool
	Slab           int
	// Runs is how many runs of dimensions one launch sums side by side. Above 1, it makes work for a whole GPU
	// out of few pairs.
	Runs int
	// SerialRuns, unless it is 0, is how many runs a block sums one after another where Runs is 1. A tile then needs fewer launches.
	SerialRuns int
	// Workspaces, unless it is 0, is how many the lanes share. They then take turns, and have none of their own.
	Workspaces int

	x, y       operandPlan
	weights    pipeline.Buffer
	workspaces []gpuWorkspace
	// ranksRows says that buffers have room for a row in float64, which ranking it takes.
	ranksRows bool
	tables    tableBuffers
	repair    *repairPlan
}

// gpuWorkspace holds the sums of a tile's runs side by side, and the total of those before them.
type gpuWorkspace struct{ partials, carry pipeline.Buffer }

// operandPlan is the buffers for one set.
type operandPlan struct {
	values pipeline.Buffer // all of them if they are held, and else a lane's slab
	reader readerPlan
	narrow pipeline.Buffer // a held set as it was given, if it crosses the bus so
	// changes has one for each row of a set that stays narrow, if its transform needs them.
	changes pipeline.Buffer
	held    pipeline.Buffer // the group of all that is held
}

// HoldsPreparedY reports whether tiles need no buffer for their rows of Y.
func (p *TilePlan) HoldsPreparedY() bool { return p.HoldsY && !p.NarrowY }

// CutDims chooses the Slab and the Runs, for buffers of about that many elements.
func (p *TilePlan) CutDims(elements int) {
	readRows := 0
	if !p.HoldsX {
		readRows = p.Tiling.TileRows
	}
	if !p.HoldsPreparedY() {
		readRows = max(readRows, p.Tiling.TileCols)
	}
	if p.Slab = max(p.Dims, 1); readRows > 0 && !p.readsWholeRows(readRows, elements) {
		p.Slab = min(p.Slab, max(1, elements/readRows/pairs.Run)*pairs.Run)
	}
	p.Runs = min(max(1, elements/p.tilePairs()), array.CeilDiv(p.Slab, pairs.Run), mostRuns)
}

func (p *TilePlan) tilePairs() int { return p.Tiling.TileRows * p.Tiling.TileCols }

// SumsBytes returns the size of the buffer that Compute needs for a tile.
func (p *TilePlan) SumsBytes() array.Bytes { return p.DType.Bytes(p.tilePairs() * (1 + p.MorePasses)) }

// HeldBytes returns the size of the copies that are held, which says how many lanes are worth having to send them. A set
// that the host packs on the way counts at its own size.
func (p *TilePlan) HeldBytes() (bytes array.Bytes) {
	x, y := p.CopyBytes()
	if p.HoldsX {
		bytes += max(x, p.X.bytesToPack())
	}
	if p.HoldsY && !p.Square {
		bytes += max(y, p.Y.bytesToPack())
	}
	return bytes
}

// AddBuffers adds all but that for the sums. Those whose size is free get about the one given.
func (p *TilePlan) AddBuffers(plan *pipeline.Plan, size array.Bytes) {
	p.ranksRows = size >= array.Float64.Bytes(p.Dims)
	if p.transforms(p.X, p.HoldsX) || p.transforms(p.Y, p.HoldsY) || p.holdsNarrowY() {
		p.tables = p.Shape.tables.addTo(plan, size)
	}
	p.addWorkingBuffers(plan, size)
	if p.Repairs {
		p.repair = p.planRepair(plan, size)
	}
}

func (p *TilePlan) addWorkingBuffers(plan *pipeline.Plan, size array.Bytes) {
	if p.Weighted {
		p.weights = plan.AddPerLane(p.DType.Bytes(p.Slab))
	}
	if p.workspaces = nil; p.Workspaces == 0 {
		p.addWorkspace(plan.AddPerLane)
	}
	for range p.Workspaces {
		p.addWorkspace(plan.AddShared)
	}
	add := func(set Points, held bool, rows, tileRows int) operandPlan {
		switch {
		case !held:
			return p.addSlab(plan, set, tileRows, size)
		case p.inPlace(set):
			return operandPlan{values: plan.AddSharedFor(set.Matrix)}
		case set.deferred && !p.transforms(set, held):
			return operandPlan{values: plan.AddShared(p.DType.Bytes(rows * p.Dims))}
		default:
			held := operandPlan{values: plan.AddShared(p.DType.Bytes(rows * p.Dims)), reader: planReader(plan, set, rows, size)}
			if bytes := set.narrowBytes(); bytes > 0 {
				held.narrow = plan.AddShared(bytes)
			}
			return held
		}
	}
	switch p.x = add(p.X, p.HoldsX, p.Rows, p.Tiling.TileRows); {
	case p.Square && p.HoldsY:
		p.y = p.x
	case p.holdsNarrowY():
		p.y = p.addNarrowY(plan, size)
	default:
		held := plan.AddGroup(p.Store, "prepared rows", func() { p.y = add(p.Y, p.HoldsY, p.Cols, p.Tiling.TileCols) })
		p.y.held = held
	}
}

// addSlab adds the buffers for that many rows of a set that is not held.
func (p *TilePlan) addSlab(plan *pipeline.Plan, set Points, rows int, size array.Bytes) operandPlan {
	slab := operandPlan{values: plan.AddPerLane(p.DType.Bytes(rows * p.Slab))}
	transforms := p.transforms(set, false)
	narrow := set.narrowBytes() > 0 && rows*p.Slab >= leastWidened && (transforms || !set.deferred)
	if transforms || narrow {
		slab.reader = planReader(plan, set, rows, size)
	}
	if narrow {
		slab.reader.landing = plan.AddPerLane(set.DType.Bytes(rows * p.Slab))
	}
	return slab
}

func (p *TilePlan) addWorkspace(add func(array.Bytes) pipeline.Buffer) {
	var w gpuWorkspace
	switch {
	case p.Dims <= pairs.Run:
	case p.Bitwise:
		w.carry = add(totalsBytes(p.Tiling.TileRows, p.Tiling.TileCols))
	case p.DType == array.Float32: // float64 carries its sums in the result
		w.carry = add(array.Float64.Bytes(p.tilePairs()))
	}
	if !p.Bitwise && (p.Runs > 1 || p.Folded) {
		w.partials = add(p.DType.Bytes(p.tilePairs() * p.Runs))
	}
	p.workspaces = append(p.workspaces, w)
}

// HeldY returns the dense prepared rows of Y, if the plan HoldsPreparedY.
func (p *TilePlan) HeldY() pipeline.Buffer { return p.y.values }

func (p *TilePlan) sumsSerially() bool {
	return p.SerialRuns > 0 && p.Runs == 1 && !p.Folded && !p.Bitwise && !p.Weighted
}

// launchDims returns how many of the dimensions that are left the next grid sums. A short last run gets a grid of its
// own: beside whole ones, its quick blocks would teach the device too fast a pace.
func (p *TilePlan) launchDims(left int) int {
	if p.sumsSerially() {
		return min(p.SerialRuns*pairs.Run, left)
	}
	return min(p.Runs*pairs.Run, WholeBlocks(left, pairs.Run), left)
}
