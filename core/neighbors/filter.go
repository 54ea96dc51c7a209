package neighbors

import (
	"slices"
	"sync"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

// Where a metric grows with the sum of squares D², a float32 dot product rules out most points at half the cost of
// their distance, or far less for float64. Those that it lets through are measured by the direct method, so it can
// change no answer, provided that it never rules out a pair with D²/2 within the query's reach.
//
// Let u = 2^-24, and a and b be the two rows less a common centre, rounded to float32, with squared norms A and B.
// Rounding moves each by u times its norm, so |a-b|² ≤ D² + 4u(A+B), and a·b ≥ (A+B)(1/2 - 2u) - D²/2. The kernel
// compares a·b - cB/2 with cA/2 - reach. Its d multiply-adds err by at most du(A+B), and its three other roundings by
// u(A+B+reach), all to first order. So the pair passes if c ≤ 1 - (2d+6)u and reach ≥ (1+u) D²/2. nearest_pack and
// nearest_reach leave room for the higher orders and for underflow, and rows that could overflow always pass.
//
// That margin grows with A, and lets whole groups through if they are tight and far from the centre. Then the kernel sums
// the squares of the differences instead, at twice the cost, and for cityblock and chebyshev it always computes the distance
// itself, so that no tile is ever stored. In the metric's own norm, rounding the rows adds at most u(|a| + |b|) to the
// distance D, where |b| ≤ |a| + D, and the kernel allows over twice as much. Its d + 8 roundings, and the direct method's
// own error, are within the 2^-12 of the whole that it adds.

const (
	packSide, threads = cuda.NearestSide, cuda.DistanceTileThreads
	// filterDims keeps a block short and c near 1.
	filterDims = 2048
)

var filterKernels = map[cuda.Summand]cuda.NearestFilterVariant{
	cuda.SummandSquared: cuda.NearestFilterSquared, cuda.SummandMagnitude: cuda.NearestFilterMagnitude, cuda.SummandPeak: cuda.NearestFilterPeak,
}

func packDepth(dims int) int { return array.RoundUp(dims, cuda.NearestSlice) }

func packBytes(rows, dims int) array.Bytes {
	return array.Float32.Bytes(array.RoundUp(rows, packSide) * (1 + packDepth(dims)))
}

// filterBuffers has the points' packs and their centre on each GPU, and the rest for each lane.
type filterBuffers struct{ points, centre, queries, reaches, suspects pipeline.Buffer }

func addFilter(plan *pipeline.Plan, tiles metric.Tiling, dims int) filterBuffers {
	padded := tiles.Cols + max(tiles.TileCols, tileWidth(tiles.Cols, tiles.Cols)) // to whole tiles of any width
	return filterBuffers{
		points: plan.AddShared(packBytes(padded, dims)), centre: plan.AddShared(array.Float64.Bytes(dims)),
		queries: plan.AddPerLane(packBytes(tiles.TileRows, dims)), reaches: plan.AddPerLane(array.SizeOf[cuda.Reach]() * array.Bytes(tiles.TileRows)),
		suspects: plan.AddPerLane(array.Uint32.Size()),
	}
}

// packFloats fills a buffer with the filter's form of some dense rows, and then with padding.
func (s *search) packFloats(l *pipeline.Lane, packs, rows, centre device.Buffer, count int) error {
	d := s.Dims()
	summand, _ := s.Summand()
	return l.Launch(cuda.NearestPack{
		Type: s.Working, Rows: rows, Count: count, Dims: d, Depth: packDepth(d), Centre: centre, Summand: summand, Packs: packs,
	}, int(packs.Size/packBytes(packSide, d)), metric.Terms(1, 1, d, true))
}

// packedPoints notes the GPUs on which the points have been packed. Behind the tensor cores they may never be.
type packedPoints struct {
	sync.Mutex
	on []*device.GPU
}

// packPoints returns once any lane of this GPU has.
func (b *gpuBlock) packPoints() error {
	l := b.lane
	if err := l.Wait(); err != nil { // the lane that packs may need this one's share of the launch budget
		return err
	}
	b.packed.Lock()
	defer b.packed.Unlock()
	if slices.Contains(b.packed.on, l.GPU()) {
		return nil
	}
	points, centre := b.plan.tiles.HeldY().On(l), b.plan.filter.centre.On(l)
	err := metric.Middles(l, l.Dense(points, b.Working, b.Y.Rows, b.Dims()), centre)
	if err == nil {
		err = b.packFloats(l, b.plan.filter.points.On(l), points, centre, b.Y.Rows)
	}
	if err == nil {
		err = l.Wait()
	}
	if err == nil {
		b.packed.on = append(b.packed.on, l.GPU())
	}
	return err
}

// filter is a block whose queries are packed.
type filter struct {
	*gpuBlock
	queries device.Buffer // prepared, and dense
	kernel  cuda.NearestFilterVariant
}

func (b *gpuBlock) packQueries() (*filter, error) {
	if err := b.packPoints(); err != nil {
		return nil, err
	}
	queries, err := b.summer.DenseX(b.top, b.rows)
	if err != nil {
		return nil, err
	}
	l, buffers := b.lane, b.plan.filter
	summand, _ := b.Summand()
	f := &filter{b, queries, filterKernels[summand]}
	if summand == cuda.SummandSquared {
		f.kernel = cuda.NearestFilterProducts
	}
	return f, b.packFloats(l, buffers.queries.On(l).Slice(0, packBytes(b.rows, b.Dims())), queries, buffers.centre.On(l), b.rows)
}

// review looks for a round that has listed far more than the neighbours that were to be expected, and so many that they cost
// more than the kernel saves. Products then give way to differences, and those in the end to direct tiles.
func (f *filter) review(found, span, seen int) {
	// A candidate takes as long as products save on productPairs, and as the other kernels save on siftPairs.
	const productPairs, siftPairs = 500, 120
	switch pairs := f.rows * span * f.chunks.TileCols; {
	case found <= f.rows*(4*f.k*span/seen+1):
	case f.kernel == cuda.NearestFilterProducts && found*productPairs > pairs:
		f.kernel = cuda.NearestFilterSquared
	case found*siftPairs > pairs:
		f.miss()
	}
}

// list lists the pairs in the next tiles that may be within reach, and gives them their keys if they fit the list. Those
// cannot be trusted if one may need repair.
func (f *filter) list(span int) (found int, trusted bool, err error) {
	l, buffers, work := f.lane, f.plan.filter, metric.Terms(1, 1, f.Dims(), true)
	packs, reaches := f.chunks.TileCols/packSide, buffers.reaches.On(l)
	summand, _ := f.Summand()
	list, err := f.lists.Candidates()
	if err == nil {
		err = l.Launch(cuda.NearestReach{Lists: f.lists.Shortlists, Summand: summand, Metric: f.SquaresMetric(), Reaches: reaches},
			array.CeilDiv(f.rows, threads), 1)
	}
	if err == nil {
		err = l.Launch(cuda.NearestFilter{
			Variant: f.kernel, X: buffers.queries.On(l), Y: buffers.points.On(l), Rows: f.rows, Depth: packDepth(f.Dims()), Packs: packs,
			RouteFirst: f.first, RouteCount: f.count, Stride: f.stride, At: f.at, Reaches: reaches, List: list,
		}, array.CeilDiv(f.rows, packSide)*packs*span, work)
	}
	if err == nil {
		found, err = f.lists.Count(list.Count)
	}
	if err != nil || found > list.Capacity {
		return found, true, err
	}
	suspects := f.Suspects(buffers.suspects.On(l))
	if f.Repairs {
		err = l.Fill(suspects.Count, 0)
	}
	if err == nil {
		err = l.Launch(cuda.NearestMeasure{
			Type: f.Working, X: f.queries, Y: f.plan.tiles.HeldY().On(l), Dims: f.Dims(), Entries: list.Entries, Count: found,
			Summand: summand, Metric: f.SquaresMetric(), Suspects: suspects,
		}, array.CeilDiv(found, threads), work)
	}
	if err != nil || !f.Repairs {
		return found, true, err
	}
	suspected, err := f.lists.Count(suspects.Count)
	return found, suspected == 0, err
}
