package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

// On tensor cores a block of queries meets all the points in one pass, which only rules points out:
//
//  1. Each query is scored against a sample of the points, and one of its best scores sets its limit.
//  2. The filter puts every point that may be within that limit in the query's bin.
//  3. Those are measured exactly, and the nearest k make the shortlist.
//  4. The query is settled if its bin did not overflow and its last neighbour is within the limit. Any point that could
//     come before that neighbour is then within the limit too, and so was measured.
//
// So the answers rest on the filter's bound alone, and never on the sample. The queries that are left unsettled, be it by
// chance, by ties or by data too fine for the filter, are searched in rounds, as on a card without tensor cores.

// product is what the tensor cores multiply, with the kernels of each step for it.
type product interface {
	// survey queues what packing needs to know of the points.
	survey(points device.Buffer) error
	pack(rows device.Buffer, picked cuda.Picked, role cuda.Role, to cuda.Packs) cuda.Kernel
	sample(b *tensorBlock) cuda.Kernel
	threshold(b *tensorBlock, thresholds cuda.Thresholds) cuda.Kernel
	list(b *tensorBlock) cuda.Kernel
	measure(b *tensorBlock, candidates cuda.Candidates, suspects cuda.Suspects) cuda.Kernel
	certify(b *tensorBlock, unsettled cuda.Unsettled) cuda.Kernel
}

func (s *gpuRun) newProduct(l *pipeline.Lane, summer *metric.GPUSummer) (product, error) {
	if s.Bitwise() {
		return bitCounts{s.search, s.BitMetric()}, nil
	}
	return s.newHalves(s.plan.tensor, l, summer)
}

// tally is what a block's kernels count.
type tally struct{ hopeless, unsettled, suspects uint32 }

func (s *gpuRun) packForTensorCores(exec *pipeline.Executor) error {
	plan := s.plan
	return exec.EachOnEveryGPU("packing the points", 1, func(l *pipeline.Lane, _ int) error {
		t, points := plan.tensor, plan.tiles.HeldY().On(l)
		p, err := s.newProduct(l, metric.NewGPUSummer(s.Problem, &plan.tiles, l, func(float64) {}))
		if err == nil {
			err = p.survey(points)
		}
		pack := func(count, stride int, role cuda.Role, to packBuffers) {
			if err == nil {
				packs := to.on(l, count)
				err = l.Launch(p.pack(points, cuda.Picked{Count: count, Stride: stride, Rows: s.Y.Rows}, role, packs), packs.Count, float64(t.steps))
			}
		}
		pack(t.sampling.size(), goldenStride(s.Y.Rows), cuda.RoleSample, t.samplePacks)
		pack(s.Y.Rows, 1, cuda.RolePoints, t.pointPacks)
		return err
	})
}

// tensorBlock is a block whose queries go through those steps.
type tensorBlock struct {
	*gpuBlock
	*tensorPlan
	product
	queries device.Buffer // prepared, and dense
	x       cuda.Packs
	bins    cuda.Bins
}

// findOnTensorCores is find.
func (b *gpuBlock) findOnTensorCores() error {
	t := &tensorBlock{gpuBlock: b, tensorPlan: b.plan.tensor, x: b.plan.tensor.queryPacks.on(b.lane, b.rows)}
	counted, err := t.setThresholds()
	if err != nil {
		return err
	}
	// The filter takes as long for one query of a block as for all, and is some ten times as fast as the rounds.
	if 8*(b.rows-int(counted.hopeless)) < b.rows {
		return b.startAgain()
	}
	if counted, err = t.settle(); err != nil {
		return err
	}
	if b.Repairs && counted.unsettled+counted.suspects > 0 { // repairs read the queries where the caller has them
		return b.startAgain()
	}
	if counted.unsettled > 0 {
		err = t.findUnsettled(int(counted.unsettled))
	}
	b.advance(float64(b.rows*b.count) * float64(b.k))
	return err
}

func (b *gpuBlock) startAgain() error {
	b.lists = b.newLists()
	return b.find(b.k)
}

// counter returns a field of the tally, by its number.
func (b *tensorBlock) counter(field int) device.Buffer {
	return b.counts.On(b.lane).From(array.Uint32.Bytes(field))
}

func (b *tensorBlock) maxima() cuda.Maxima {
	return cuda.Maxima{Scores: b.scores.On(b.lane), Groups: b.sampling.groups}
}

func (b *tensorBlock) packedPoints() cuda.Packs { return b.pointPacks.on(b.lane, b.Y.Rows) }

func (b *tensorBlock) packedSample() cuda.Packs { return b.samplePacks.on(b.lane, b.sampling.size()) }

// multiply launches a kernel in which each warp takes that many packs of points.
func (b *tensorBlock) multiply(kernel cuda.Kernel, packs, length int) error {
	blocks := array.CeilDiv(b.x.Count, cuda.FilterDown) * array.CeilDiv(packs, length)
	return b.lane.Launch(kernel, blocks, float64(length*(b.steps+1)))
}

func (b *tensorBlock) setThresholds() (_ tally, err error) {
	l, sample := b.lane, b.sampling
	if b.queries, err = b.summer.DenseX(b.top, b.rows); err == nil {
		b.product, err = b.newProduct(l, b.summer)
	}
	if err == nil {
		err = l.Fill(b.counts.On(l), 0)
	}
	if err == nil {
		all := cuda.Picked{Count: b.rows, Stride: 1, Rows: b.rows}
		err = l.Launch(b.pack(b.queries, all, cuda.RoleQueries, b.x), b.x.Count, float64(b.steps))
	}
	if err == nil {
		err = b.multiply(b.sample(b), sample.size()/cuda.FilterPack, sample.length)
	}
	if err == nil {
		err = b.lists.Start(b.k)
	}
	if err == nil {
		b.bins = b.lists.Bins(b.room)
		thresholds := cuda.Thresholds{Of: b.thresholds.On(l), Hopeless: b.counter(0), Rank: sample.rank, Crowded: sample.crowded(b.room)}
		err = l.Launch(b.threshold(b, thresholds), array.CeilDiv(32*b.rows, cuda.FilterBlock), float64(sample.groups))
	}
	if err != nil {
		return tally{}, err
	}
	return pipeline.ReceiveOne[tally](l, b.counts.On(l))
}

func (b *tensorBlock) settle() (tally, error) {
	// How full the bins are cannot be foreseen, so a grid has no more queries than a few milliseconds allow for full ones.
	const valuesEach = 1 << 24
	l, warps := b.lane, array.CeilDiv(b.sampling.expected(), 32)
	each := max(1, l.GPU().Multiprocessors*valuesEach/(b.room*b.steps*2*cuda.FilterStepWords))
	err := b.multiply(b.list(b), array.CeilDiv(b.Y.Rows, cuda.FilterPack), b.length)
	for top := 0; top < b.rows && err == nil; top += each {
		some := cuda.Candidates{Bins: b.bins, Top: top, Queries: min(each, b.rows-top), Warps: warps}
		err = l.Launch(b.measure(b, some, b.Suspects(b.counter(2))),
			array.CeilDiv(32*some.Queries*warps, cuda.FilterMeasuringThreads), float64(b.steps))
	}
	if err == nil {
		err = b.lists.Merge(b.bins)
	}
	if err == nil {
		err = l.Launch(b.certify(b, cuda.Unsettled{Count: b.counter(1), Numbers: b.numbers.On(l)}), array.CeilDiv(b.rows, cuda.FilterBlock), 1)
	}
	if err != nil {
		return tally{}, err
	}
	return pipeline.ReceiveOne[tally](l, b.counts.On(l))
}

// findUnsettled makes a block of their own of those queries, whose tiles are as much wider as they are lower.
func (b *tensorBlock) findUnsettled(count int) error {
	l, tiles := b.lane, b.chunks.Tiling
	numbers, gathered, words := b.numbers.On(l), b.gathered.On(l), int(b.rowBytes/array.Uint32.Size())
	err := l.Launch(cuda.NearestGather{Rows: b.queries, Numbers: numbers, Count: count, Words: words, To: gathered},
		array.CeilDiv(count*words, threads), 1)
	if err != nil {
		return err
	}
	tiles.Rows, tiles.TileRows, tiles.TileCols = count, count, tileWidth(tiles.TileRows*tiles.TileCols/count, tiles.Cols)
	chunks := chunking{tiles, 1}
	some := &gpuBlock{
		gpuRun: b.gpuRun, queryBlock: chunks.at(0), chunks: chunks, lane: l, advance: func(float64) {},
		summer: b.summer.WithX(gathered, tiles), lists: b.lists.Subset(numbers, count),
	}
	if err := some.find(b.k); err != nil {
		return err
	}
	return b.lists.Adopt(some.lists)
}
