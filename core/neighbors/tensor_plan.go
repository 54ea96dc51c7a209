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
	// runSteps is the number of steps that a warp takes in one block of a grid. They last about 30 µs on the largest cards.
	runSteps = 128
	// blockRows is the queries of one block of a grid.
	blockRows = cuda.FilterDown * cuda.FilterPack
	// fewestRows is the least number of queries for which it is worth packing the points.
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
	packed                              pipeline.Buffer // the group of all that is on each GPU
	sampled                             int             // the rows of the sample's packs, of which a sampling takes the first

	norms, scores, thresholds, counts pipeline.Buffer
	numbers, gathered                 pipeline.Buffer // of the unsettled queries
}

type packBuffers struct {
	fragments, terms pipeline.Buffer
	steps            int
}

// packsBytes returns the size of the fragments and terms of so many rows.
func packsBytes(rows, steps int) array.Bytes {
	return array.Uint32.Bytes(rows * (steps*cuda.FilterStepWords + 1))
}

func addPacks(add func(array.Bytes) pipeline.Buffer, rows, steps int) packBuffers {
	rows = array.RoundUp(rows, cuda.FilterPack) + cuda.FilterPack
	terms := array.Float32.Bytes(rows)
	return packBuffers{add(packsBytes(rows, steps) - terms), add(terms), steps}
}

func (b packBuffers) on(l *pipeline.Lane, rows int) cuda.Packs {
	return cuda.Packs{Fragments: b.fragments.On(l), Terms: b.terms.On(l), Count: array.CeilDiv(rows, cuda.FilterPack), Steps: b.steps}
}

// newTensorPlan reports whether the tensor cores can serve the search, and fills in what depends on the points alone.
func newTensorPlan(s shape, card pipeline.Features) (t tensorPlan, serves bool) {
	t.rowBytes = s.DType.Bytes(s.Dims)
	packedBytes := 2 * s.Dims
	if s.bits {
		packedBytes = int(t.rowBytes)
	}
	t.steps = array.RoundUp(array.CeilDiv(packedBytes, 4*cuda.FilterStepWords), 2)
	if t.length = max(1, min(runSteps/max(t.steps, 1), runSteps/4)); s.kept {
		t.sampled = keptSample(s.Cols)
	}
	return t, (s.halves && card.HalfMMA || s.bits && card.BitMMA) && t.steps > 0 && t.steps <= mostSteps && s.Cols <= math.MaxInt32
}

// worthPacking reports whether there are enough queries to pack the points for.
func (s shape) worthPacking() bool { return s.Rows >= fewestRows || s.kept && s.Rows > 0 }

// planTensorCores returns nil if the tensor cores cannot serve the search, would not save time, or lack the memory.
func planTensorCores(s shape, limits pipeline.Limits) *gpuPlan {
	t, pays := newTensorPlan(s, limits.Features)
	if !pays || !s.worthPacking() {
		return nil
	}
	largest := s.Cols / 2
	if s.kept {
		largest = t.sampled
	}
	if t.sampling, pays = planSampling(s.Rows, s.Cols, s.k+1, t.length, largest); !pays || t.sampling.most() > selection.MostRoom {
		return nil
	}
	t.sampled = max(t.sampled, t.sampling.size())
	t.room = min(max(2*t.sampling.most(), s.roomForTies()), selection.MostRoom, s.Cols)
	s.Square = s.square

	senders := limits.Lanes
	limits.Lanes = s.copyingLanes(limits, copyingLane)
	for _, room := range []array.Bytes{s.roomIn(limits), 0} { // without room, the rounds have no filter of their own
		var p *gpuPlan
		limits.Shrink(min(largestBins, allBins/array.Bytes(limits.Lanes)), func(lanes int, size array.Bytes) pipeline.Plan {
			p = t.withBins(s, lanes, senders, size, room, limits)
			return p.Plan
		})
		if p.Bytes() <= limits.Memory && p.chunks.TileRows >= min(s.Rows, cuda.FilterPack) {
			return p
		}
	}
	return nil
}

// roomForTies returns the least room in a bin. The filter's slack, and ties, add candidates. Measuring many more is still
// cheaper than the rounds, so the bins get as much room as leaves a block enough pairs to fill a GPU.
func (s shape) roomForTies() int {
	room := max(s.Cols/200, 256)
	if s.NarrowY {
		// For even one unsettled query the rounds prepare every point again. So a few queries, whose bins are small
		// together, get all the candidates that take no longer than direct tiles.
		const fewBins = 1 << 20 // in neighbours
		room = max(room, min(s.Cols*directPairs/candidatePairs, fewBins/s.Rows))
	}
	return min(room, 4096)
}

// withBins returns a plan whose bins have about that size.
func (t tensorPlan) withBins(s shape, lanes, senders int, size, room array.Bytes, limits pipeline.Limits) *gpuPlan {
	rows := min(max(array.RoundUp(array.CeilDiv(s.Rows, lanes*limits.GPUs), blockRows), blockRows), mostQueries)
	rows = min(rows, int(size/max(selection.NeighbourBytes*array.Bytes(t.room), t.rowBytes)))
	rows = max(1, min(metric.WholeBlocks(metric.WholeBlocks(rows, blockRows), cuda.FilterPack), s.Rows))

	size /= 4 // for the rounds
	p := &gpuPlan{tiles: metric.TilePlan{Shape: s.Shape, HoldsX: s.Square, HoldsY: true}, stage: s.k, tensor: &t}
	p.filtered = s.mayFilterTwice() && s.mayFilter(rows, room) && s.PairsIn(size) >= rows*packSide
	p.dense = !p.filtered && s.mayBeDense(room) && rows*s.Cols <= mostDenseTiles*s.PairsIn(size)
	p.cut(rows, s.PairsIn(size))
	p.chunks = chunking{p.tiles.Tiling, 1}
	p.Lanes = min(lanes, p.chunks.count())
	p.addBuffers(s, senders, t.room, size)

	t.addPacks(p, s, rows)
	t.scores = p.AddPerLane(array.Float32.Bytes(rows * t.sampling.groups))
	t.counts, t.numbers = p.AddPerLane(array.SizeOf[tally]()), p.AddPerLane(array.Int32.Bytes(rows))
	t.gathered = p.AddPerLane(t.rowBytes * array.Bytes(rows))
	return p
}

// addPacks adds the buffers that the filter itself needs, for blocks of so many queries.
func (t *tensorPlan) addPacks(p *gpuPlan, s shape, rows int) {
	t.packed = p.AddGroup(s.Store, "packs for tensor cores", func() {
		t.pointPacks, t.samplePacks = addPacks(p.AddShared, s.Cols, t.steps), addPacks(p.AddShared, t.sampled, t.steps)
		t.centre, t.scale = p.AddShared(array.Float64.Bytes(s.Dims)), p.AddShared(array.Float64.Size())
	})
	t.queryPacks, t.norms = addPacks(p.AddPerLane, rows, t.steps), p.AddPerLane(array.Float64.Bytes(array.RoundUp(rows, cuda.FilterPack)))
	t.thresholds = p.AddPerLane(array.SizeOf[cuda.Threshold]() * array.Bytes(rows))
}
