package neighbors

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/spatial"
	"cuferry/kernels/cuda"
)

// How long a walk takes depends on the data, so a grid gives each only so many steps, and those that have not ended go on in
// the next. A step is measuring one group, or moving as much of a list.
const (
	// A walk gets spareSteps times the usual number, but at most mostWalkSteps, which take a warp a few milliseconds.
	spareSteps, mostWalkSteps = 3, 2048
	// gridInstructions is the most that a grid gives each multiprocessor, however few its walks have lately needed. They
	// take a few milliseconds too, and are shared among at least leastGridWalks.
	gridInstructions, leastGridWalks = 8e8, 16

	// What a step takes, in the instructions of a warp's threads: for each dimension, and besides. A Ruler that is general
	// takes several times as many.
	stepDimInstructions, stepInstructionsBesides, generalStepFactor = 600, 4000, 4
	// cutInstructions is what a point takes in each round of cuts, as instructions that last as long.
	cutInstructions = 2500

	// hostChunk is the results of a chunk, where they are fetched, and residentChunk where they are not.
	hostChunk, residentChunk = 8 * array.MiB, 128 * array.MiB
)

// walkSteps estimates those of one query.
func (t *treeSearch) walkSteps() float64 {
	layout := spatial.NewLayout(t.Y.Rows, t.Dims(), spatial.GPUWidth)
	leaves, others, entries := t.walkWork(&layout)
	merges := min(leaves, entries/float64(min(1+t.k/8, spatial.GPUWidth)))
	// A group of boxes is measured again on each return to it, and a merge moves about half the list.
	return leaves + 2*others + merges*(2+float64(t.k)/(2*spatial.GPUWidth*cuda.TreeRowsInStep))
}

func (t *treeSearch) needsGeneralRuler() bool { return t.norm.Repairs || t.norm.Shrink < 1 }

func (t *treeSearch) variant() cuda.TreeSearchVariant {
	few, others := cuda.TreeSearchPlainFew, cuda.TreeSearchPlainAny
	if t.needsGeneralRuler() {
		few, others = cuda.TreeSearchGeneralFew, cuda.TreeSearchGeneralAny
	}
	if t.Dims() <= cuda.TreeFewDims {
		return few
	}
	return others
}

// instructionsOfStep counts those in float64 as the time that they take.
func (t *treeSearch) instructionsOfStep(card pipeline.Features) float64 {
	arithmetic := stepDimInstructions * float64(t.Dims())
	if t.needsGeneralRuler() {
		arithmetic *= generalStepFactor
	}
	if t.Wide() { // about a third of it is in floating point
		arithmetic *= 1 + float64(card.Float64Ratio)/3
	}
	return stepInstructionsBesides + arithmetic
}

// gpuCost takes that of another engine, for what they have in common.
func (t *treeSearch) gpuCost(cost device.Cost, card pipeline.Features) device.Cost {
	layout := spatial.NewLayout(t.Y.Rows, t.Dims(), spatial.GPUWidth)
	cost.GPUInstructions = float64(t.X.Rows)*t.walkSteps()*t.instructionsOfStep(card) + float64(t.Y.Rows*layout.Cuts())*cutInstructions
	cost.Float64, cost.Waits, cost.Planned = false, 2*layout.Cuts()+3, nil
	return cost
}

// treePlan holds the points and their tree on each GPU. A chunk is some consecutive queries.
type treePlan struct {
	pipeline.Plan
	pipeline.Features
	tiles   metric.TilePlan
	tree    spatial.GPUTree
	builder spatial.GPUBuilder
	// steps is what a walk gets in the first grid of its chunk, and mostSteps in any.
	steps, mostSteps int

	lists, distances, indices, pausedCount pipeline.Buffer
	walks                                  [2]pipeline.Buffer // grids go to and fro
}

// planGPU returns the fastest plan that fits the limits or, failing that, the smallest.
func (t *treeSearch) planGPU(limits pipeline.Limits) (p *treePlan) {
	shape, largest := t.Shape(), hostChunk
	shape.Square, shape.Repairs, shape.Folded = t.Square, false, false
	if limits.Resident {
		largest = residentChunk
	}
	gridSteps := int(gridInstructions / t.instructionsOfStep(limits.Features))
	mostSteps := min(mostWalkSteps, gridSteps/leastGridWalks)
	steps := min(int(spareSteps*t.walkSteps()), mostSteps)
	resultBytes := (t.distances.DType.Size() + t.indices.DType.Size()) * array.Bytes(t.k)
	limits.Shrink(largest, func(lanes int, size array.Bytes) pipeline.Plan {
		rows := min(int(size/resultBytes), int(size/t.Working.Bytes(t.Dims())), gridSteps*limits.Multiprocessors/steps)
		// Each lane gets a chunk, if that still gives each multiprocessor a block.
		rows = min(rows, max(array.CeilDiv(t.X.Rows, lanes*limits.GPUs), limits.Multiprocessors*cuda.TreeWarps))
		rows = max(1, min(rows, t.X.Rows))
		p = &treePlan{Features: limits.Features, steps: steps, mostSteps: mostSteps, tiles: metric.TilePlan{
			Shape: shape, Tiling: metric.Tiling{Rows: shape.Rows, Cols: shape.Cols, TileRows: rows, TileCols: 1},
			HoldsX: t.Square, HoldsY: true, Slab: shape.Dims, Runs: 1,
		}}
		p.Lanes = min(lanes, p.tiles.Tiling.Down())
		p.Senders = max(min(limits.Lanes, int(p.tiles.HeldBytes()/sendingLane))-p.Lanes, 0)
		t.addBuffers(p, rows, size)
		return p.Plan
	})
	p.Run = func(exec *pipeline.Executor) error { return t.runGPU(exec, p) }
	return p
}

func (t *treeSearch) addBuffers(p *treePlan, rows int, size array.Bytes) {
	p.tiles.AddBuffers(&p.Plan, size)
	p.tree = spatial.PlanTree(&p.Plan, t.Y.Rows, t.Dims(), t.Working)
	p.builder = spatial.PlanBuilder(&p.Plan, p.tree)
	staging := func(result array.Matrix) pipeline.Buffer {
		if pipeline.InPlace(result) {
			return p.AddPerLane(0)
		}
		return p.AddPerLane(result.DType.Bytes(rows * t.k))
	}
	p.lists = p.AddPerLane(t.Working.Bytes(2 * rows * t.k)) // an entry is as large as two keys
	p.distances, p.indices, p.pausedCount = staging(t.distances), staging(t.indices), p.AddPerLane(array.Uint32.Size())
	for i := range p.walks {
		p.walks[i] = p.AddPerLane(array.SizeOf[cuda.Walk]() * array.Bytes(rows))
	}
}

func (t *treeSearch) runGPU(exec *pipeline.Executor, p *treePlan) error {
	chunks := p.tiles.Tiling
	exec.Begin(treeMethod, chunks.Down(), float64(chunks.Rows))
	err := exec.WhileTouching([]array.Batch{t.distances.Batch(), t.indices.Batch()}, func() error {
		if err := t.Hold(exec, &p.tiles); err != nil {
			return err
		}
		return exec.EachOnEveryGPU("building the tree", 1, func(l *pipeline.Lane, _ int) error {
			return p.builder.Build(l, p.tiles.HeldY().On(l), t.norm.Stretch())
		})
	})
	if err != nil {
		return err
	}
	return exec.Each("block of queries", chunks.Down(), func(l *pipeline.Lane, chunk int) error {
		block := chunks.At(chunk)
		return t.searchBlock(l, p, block.Top, block.Rows, exec.Advance)
	})
}

func (t *treeSearch) searchBlock(l *pipeline.Lane, p *treePlan, top, rows int, advance func(queries float64)) error {
	queries, err := metric.NewGPUSummer(t.Problem, &p.tiles, l, nil).DenseX(top, rows)
	if err != nil {
		return err
	}
	distances, indices := t.distances.Block(top, 0, rows, t.k), t.indices.Block(top, 0, rows, t.k)
	all := cuda.Searches{
		Queries: queries, Lists: p.lists.On(l), K: t.k, Self: math.MinInt, Steps: p.steps, Walks: rows,
		Resumed: device.Buffer{}, Paused: device.Buffer{}, PausedCount: p.pausedCount.On(l),
		Distances: l.Output(distances, p.distances.On(l)), Points: l.Output(indices, p.indices.On(l)),
	}
	if t.excludeSelf {
		all.Self = top
	}
	for grid := 0; all.Walks > 0; grid++ {
		all.Resumed, all.Paused = all.Paused, p.walks[grid%2].On(l)
		paused, err := t.walk(l, p, all)
		if err != nil {
			return err
		}
		advance(float64(all.Walks - paused))
		// The walks that are left share out the steps of the first grid.
		all.Walks, all.Steps = paused, min(p.steps*rows/max(paused, 1), 4*all.Steps, p.mostSteps)
	}
	if err := l.Download(distances, all.Distances); err != nil {
		return err
	}
	return l.Download(indices, all.Points)
}

// walk runs one grid, and returns how many walks it has paused.
func (t *treeSearch) walk(l *pipeline.Lane, p *treePlan, all cuda.Searches) (int, error) {
	err := l.Fill(all.PausedCount, 0)
	if err == nil {
		err = l.Launch(cuda.TreeSearch{Variant: t.variant(), Type: t.Working, Tree: p.tree.On(l), Norm: t.norm.Norm, Searches: all},
			array.CeilDiv(all.Walks, cuda.TreeWarps), float64(all.Steps)*t.instructionsOfStep(p.Features))
	}
	if err != nil {
		return 0, err
	}
	paused, err := pipeline.ReceiveOne[uint32](l, all.PausedCount)
	return int(paused), err
}
