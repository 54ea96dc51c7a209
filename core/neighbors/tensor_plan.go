package neighbors

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/kernels/cuda"
)

const (
	// The bins of a lane take up to largestBins, and those of all lanes up to allBins.
	largestBins, allBins = 56 * array.MiB, 512 * array.MiB
	// runSteps is the steps of a warp in one block of a grid. They take some 30 µs on the largest cards.
	runSteps = 128
	// blockRows is the queries of one block of a grid.
	blockRows = cuda.FilterDown * cuda.FilterPack
	// fewestRows are worth packing the points for.
	fewestRows = 32
)

// tensorPlan is what the search on tensor cores needs besides the rounds, which take the queries that it leaves unsettled.
type tensorPlan struct {
	sampling sampling
	steps    int
	length   int // packs of points for each warp
	room     int // in each query's bin
	rowBytes array.Bytes

	pointPacks, samplePacks, queryPacks packBuffers
	centre, scale                       pipeline.Buffer // on each GPU

	norms, scores, thresholds, counts pipeline.Buffer
	numbers, gathered                 pipeline.Buffer // of the unsettled queries
}

type packBuffers struct {
	fragments, terms pipeline.Buffer
	steps            int
}

func addPacks(add func(array.Bytes) pipeline.Buffer, rows, steps int) packBuffers {
	const stepBytes = 4 * cuda.FilterStepWords * cuda.FilterPack
	packs := array.CeilDiv(rows, cuda.FilterPack) + 1
	return packBuffers{add(stepBytes * array.Bytes(packs*steps)), add(array.Float32.Bytes(packs * cuda.FilterPack)), steps}
}

func (b packBuffers) on(l *pipeline.Lane, rows int) cuda.Packs {
	return cuda.Packs{Fragments: b.fragments.On(l), Terms: b.terms.On(l), Count: array.CeilDiv(rows, cuda.FilterPack), Steps: b.steps}
}

// planTensorCores returns nil if they cannot serve, do not pay, or lack the memory.
func planTensorCores(s shape, limits pipeline.Limits) *gpuPlan {
	t, packedBytes := tensorPlan{rowBytes: s.DType.Bytes(s.Dims)}, 2*s.Dims
	if s.bits {
		packedBytes = int(t.rowBytes)
	}
	t.steps = array.RoundUp(array.CeilDiv(packedBytes, 4*cuda.FilterStepWords), 2)
	serves := s.halves && limits.HalfMMA || s.bits && limits.BitMMA
	if !serves || t.steps == 0 || t.steps > mostSteps || s.Rows < fewestRows || s.Cols > math.MaxInt32 {
		return nil
	}
	var pays bool
	t.length = max(1, min(runSteps/t.steps, runSteps/4))
	if t.sampling, pays = planSampling(s.Cols, s.k+1, t.length); !pays || t.sampling.most() > selection.MostRoom {
		return nil
	}
	// The filter's slack, and ties, add candidates. Measuring many more is still cheaper than the rounds, so the bins get
	// as much room as leaves a block enough pairs to fill a GPU.
	t.room = min(max(2*t.sampling.most(), min(max(s.Cols/200, 256), 4096)), selection.MostRoom, s.Cols)
	s.Square = s.square

	senders := limits.Lanes
	limits.Lanes = s.copyingLanes(limits, copyingLane)
	for _, room := range []array.Bytes{limits.Memory / 2, 0} { // without room, the rounds have no filter of their own
		var p *gpuPlan
		limits.Shrink(min(largestBins, allBins/array.Bytes(limits.Lanes)), func(lanes int, size array.Bytes) pipeline.Plan {
			p = t.within(s, lanes, senders, size, room, limits)
			return p.Plan
		})
		if p.Bytes() <= limits.Memory && p.chunks.TileRows >= min(s.Rows, cuda.FilterPack) {
			return p
		}
	}
	return nil
}

// within returns a plan whose bins have about that size.
func (t tensorPlan) within(s shape, lanes, senders int, size, room array.Bytes, limits pipeline.Limits) *gpuPlan {
	rows := min(max(array.RoundUp(array.CeilDiv(s.Rows, lanes*limits.GPUs), blockRows), blockRows), mostQueries)
	rows = min(rows, int(size/max(selection.NeighbourBytes*array.Bytes(t.room), t.rowBytes)))
	rows = max(1, min(metric.WholeBlocks(metric.WholeBlocks(rows, blockRows), cuda.FilterPack), s.Rows))

	size /= 4 // for the rounds
	p := &gpuPlan{tiles: metric.TilePlan{Shape: s.Shape, HoldsX: s.Square, HoldsY: true}, stage: s.k, tensor: &t}
	// For a few queries, packing the points once more would take longer than direct tiles.
	p.filtered = s.Rows > blockRows && s.mayFilter(rows, room) && s.PairsIn(size) >= rows*packSide
	p.cut(rows, s.PairsIn(size))
	p.chunks = chunking{p.tiles.Tiling, 1}
	p.Lanes = min(lanes, p.chunks.count())
	p.addBuffers(s, senders, t.room, size)

	t.pointPacks, t.samplePacks = addPacks(p.AddShared, s.Cols, t.steps), addPacks(p.AddShared, t.sampling.size(), t.steps)
	t.centre, t.scale = p.AddShared(array.Float64.Bytes(s.Dims)), p.AddShared(array.Float64.Size())
	t.queryPacks, t.norms = addPacks(p.AddPerLane, rows, t.steps), p.AddPerLane(array.Float64.Bytes(array.RoundUp(rows, cuda.FilterPack)))
	t.scores, t.thresholds = p.AddPerLane(array.Float32.Bytes(rows*t.sampling.groups)), p.AddPerLane(array.SizeOf[cuda.Threshold]()*array.Bytes(rows))
	t.counts, t.numbers = p.AddPerLane(array.SizeOf[tally]()), p.AddPerLane(array.Int32.Bytes(rows))
	t.gathered = p.AddPerLane(t.rowBytes * array.Bytes(rows))
	return p
}
