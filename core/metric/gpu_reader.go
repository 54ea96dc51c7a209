package metric

import (
	"cmp"
	"slices"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

// tables is what transforming a set on a GPU needs besides the set.
type tables struct {
	exponents []int32
	transform *transform
}

type tableBuffers struct{ exponents, weights, roots, centre, factor pipeline.Buffer }

// each pairs every table that exists, but for the factor, with its buffer.
func (t tables) each(b *tableBuffers, visit func(*pipeline.Buffer, array.Matrix)) {
	c := cmp.Or(t.transform, &transform{})
	buffers := [...]*pipeline.Buffer{&b.exponents, &b.weights, &b.roots, &b.centre}
	for i, values := range [...]array.Matrix{
		array.Raw(t.exponents), array.Row(c.weights), array.Row(c.roots), array.Row(c.centre),
	} {
		if values.Bytes() > 0 {
			visit(buffers[i], values)
		}
	}
}

// addTo leaves out a factor that is larger than the size. Readers then send it a band at a time.
func (t tables) addTo(plan *pipeline.Plan, size array.Bytes) (b tableBuffers) {
	if t.transform != nil && t.transform.factor.Bytes() <= size {
		b.factor = plan.AddShared(t.transform.factor.Bytes())
	}
	t.each(&b, func(buffer *pipeline.Buffer, values array.Matrix) { *buffer = plan.AddShared(values.Bytes()) })
	return b
}

func (t tables) upload(l *pipeline.Lane, to tableBuffers) (err error) {
	t.each(&to, func(buffer *pipeline.Buffer, values array.Matrix) {
		if err == nil {
			err = l.Upload(buffer.On(l), values)
		}
	})
	if err != nil || to.factor.Size == 0 {
		return err
	}
	return l.Upload(to.factor.On(l), t.transform.factor)
}

// pointSet describes resident points for a kernel, with their scaling but not their transform.
func (s Points) pointSet(exponents device.Buffer) cuda.PointSet {
	if s.scaling.exponents == nil {
		exponents = device.Buffer{}
	}
	return cuda.PointSet{
		Base: pipeline.Address(s.Matrix), DType: s.DType, Rows: s.Rows, Dims: s.Cols,
		RowStride: int(s.RowStride), ColStride: int(s.ColStride),
		Exponents: exponents, Common: s.scaling.common, ZeroOverflow: s.scaling.zeroOverflow, Floor: s.scaling.floor,
	}
}

const (
	// A thread of the kernels that transform rows takes at most that many runs, or searches of a segment.
	mostRowRuns, mostSegments = 1024, 16
	// Rows of up to that many columns stay in the cache while a thread goes through its own for one statistic after another.
	mostCachedCols = 32
)

// readerPlan is the memory for transforming some rows at a time.
type readerPlan struct {
	rows, runs        int
	changes, partials pipeline.Buffer
	// Ranks and whitening make whole rows of float64. Ranks go there from values, by way of sorted.
	values, sorted, made pipeline.Buffer
	// band, unless it is empty, has room for some rows of a factor that is not among the tables.
	band pipeline.Buffer
	// landing, unless it is empty, takes a slab of a host set that crosses the bus in its own narrow type.
	landing pipeline.Buffer
	// onHost is the transform of a deferred set that is read in parts of rows, once Hold has made it.
	onHost Points
}

// planReader takes the most rows that will be read at once.
func planReader(plan *pipeline.Plan, set Points, rows int, size array.Bytes) readerPlan {
	p, t := readerPlan{rows: max(rows, 1)}, set.transform
	if t == nil || t.kind == truths || t.kind == timesRoots || t.kind == onSphere {
		return p
	}
	if t.kind == whitened || t.kind == rankedUnit {
		p.rows = max(1, min(p.rows, int(size/array.Float64.Bytes(set.Cols))))
		whole := array.Float64.Bytes(p.rows * set.Cols)
		p.made = plan.AddPerLane(whole)
		if t.factor.Bytes() > size {
			p.band = plan.AddPerLane(array.Float64.Bytes(set.Cols * max(1, int(size/array.Float64.Bytes(set.Cols)))))
		}
		if t.kind == whitened {
			return p
		}
		p.values, p.sorted = plan.AddPerLane(whole), plan.AddPerLane(whole)
	}
	p.rows = min(p.rows, int(size/array.SizeOf[cuda.RowChange]()))
	p.runs = min(array.CeilDiv(set.Cols, pairs.Run), mostRowRuns, int(size/array.Float64.Bytes(p.rows)))
	p.changes = plan.AddPerLane(array.SizeOf[cuda.RowChange]() * array.Bytes(p.rows))
	p.partials = plan.AddPerLane(array.Float64.Bytes(p.rows * p.runs))
	return p
}

// reader brings prepared values of a set, from either kind of memory, into a lane's GPU memory.
type reader struct {
	readerPlan
	tables tableBuffers
	set    Points
	lane   *pipeline.Lane

	// changed is the rows that were last transformed, and how to read them.
	changed Tile
	source  cuda.ChangedRows
}

// read queues filling a dense resident matrix of either floating-point type from the block whose corner is (top, left).
func (r *reader) read(to array.Matrix, top, left int) (err error) {
	switch set := r.set; {
	case set.serveAs(to.DType):
		return r.lane.Upload(pipeline.Address(to), set.Block(top, left, to.Rows, to.Cols))
	case r.landing.Size >= set.DType.Bytes(to.Rows*to.Cols) && r.landing.Size > 0:
		return r.readNarrow(to, top, left)
	case set.deferred:
		return r.readDeferred(to, top, left)
	case !set.OnGPU():
		return r.lane.Send(pipeline.Address(to), to.DType, to.Rows, to.Cols, func(row, col int, piece array.Matrix) {
			set.read(top+row, left+col, piece)
		})
	case set.packing != noPacking:
		return r.readBits(to, top, left)
	case set.transform != nil && set.transform.kind == onSphere:
		set.Matrix = set.Block(top, 0, to.Rows, set.Cols)
		return r.lane.Launch(cuda.PrepareSphere{Angles: set.pointSet(device.Buffer{}), Left: left, Cols: to.Cols, Vectors: pipeline.Address(to)},
			array.CeilDiv(to.Rows, cuda.DistanceTileThreads), 1)
	}
	for first := 0; first < to.Rows && err == nil; first += r.rows {
		rows := Tile{top + first, 0, min(r.rows, to.Rows-first), r.set.Cols}
		if r.changed != rows {
			if r.source, err = r.change(rows); err != nil {
				return err
			}
		}
		r.changed, err = rows, r.write(to.Block(first, 0, rows.Rows, to.Cols), r.source, left)
	}
	return err
}

// readNarrow sends a block as it is, and widens it on the GPU.
func (r *reader) readNarrow(to array.Matrix, top, left int) error {
	landing := r.landing.On(r.lane)
	if err := r.lane.Upload(landing, r.set.Block(top, left, to.Rows, to.Cols)); err != nil {
		return err
	}
	return r.prepareLanded(to, r.lane.Dense(landing, r.set.DType, to.Rows, to.Cols))
}

// prepareLanded queues the preparation of host values that have reached the GPU. A transform takes whole rows. The
// result may take their place.
func (r *reader) prepareLanded(to, values array.Matrix) error {
	landed := reader{readerPlan: r.readerPlan, tables: r.tables, set: Points{Matrix: values, transform: r.set.transform}, lane: r.lane}
	landed.landing = pipeline.Buffer{}
	return landed.read(to, 0, 0)
}

func (r *reader) write(to array.Matrix, from cuda.ChangedRows, left int) error {
	return r.lane.Launch(cuda.PrepareRead{
		Type: to.DType, Rows: from, Left: left, Cols: to.Cols, To: pipeline.Strided(to),
		Truths: r.set.transform != nil && r.set.transform.kind == truths, Invalid: pairs.NoDistribution,
	}, array.CeilDiv(to.Rows*to.Cols, cuda.PrepareOwn*cuda.DistanceTileThreads), 1)
}

func (r *reader) unchanged(set Points) cuda.ChangedRows {
	return cuda.ChangedRows{Set: set.pointSet(r.tables.exponents.On(r.lane)), Changes: device.Buffer{}, Roots: device.Buffer{}}
}

// change queues what some whole rows need before they can be read.
func (r *reader) change(rows Tile) (_ cuda.ChangedRows, err error) {
	set, t := r.set, r.set.transform
	set.Matrix = set.Block(rows.Top, 0, rows.Rows, rows.Cols)
	switch {
	case t == nil || t.kind == truths:
		return r.unchanged(set), nil
	case t.kind == timesRoots:
		changed := r.unchanged(set)
		changed.Roots = r.tables.roots.On(r.lane)
		return changed, nil
	case t.kind == whitened:
		set.Matrix, err = r.whiten(set.Matrix)
		return r.unchanged(set), err
	case t.kind == rankedUnit:
		if set.Matrix, err = r.rank(set); err != nil {
			return r.source, err
		}
	}
	changed := r.unchanged(set)
	changed.Changes = r.changes.On(r.lane).Slice(0, array.SizeOf[cuda.RowChange]()*array.Bytes(set.Rows))
	changed.Roots = r.tables.roots.On(r.lane)
	return changed, r.measureAll(changed, t.statistics(r.set.DType))
}

// measureAll fills the changes of some rows.
func (r *reader) measureAll(rows cuda.ChangedRows, statistics []cuda.Statistic) error {
	l, t, dims := r.lane, r.set.transform, rows.Set.Dims
	if dims <= mostCachedCols {
		mask := 0
		for _, statistic := range statistics {
			mask |= 1 << statistic
		}
		return l.Launch(cuda.PrepareShort{
			Rows: rows, Statistics: mask, Weights: r.tables.weights.On(l), Heaviest: t.heaviest, AllWeights: t.totalWeight(dims),
		}, array.CeilDiv(rows.Set.Rows, cuda.DistanceTileThreads), float64(dims*len(statistics)))
	}
	err := l.Fill(rows.Changes, 0)
	for _, statistic := range statistics {
		soFar := rows
		if statistic < cuda.StatisticThirdScale {
			soFar.Roots = device.Buffer{}
		}
		if err == nil {
			err = r.measure(soFar, statistic)
		}
	}
	return err
}

// statistics lists those of toUnitVector or toDistribution, in order.
func (t *transform) statistics(dtype array.DType) (list []cuda.Statistic) {
	switch t.kind {
	case distribution:
		list = append(list, cuda.StatisticNegative, cuda.StatisticFirstScale, cuda.StatisticMass)
	case centredUnit, rankedUnit:
		list = append(list, cuda.StatisticFirstScale, cuda.StatisticPivot, cuda.StatisticMean)
		fallthrough
	default:
		if t.weights != nil {
			list = append(list, cuda.StatisticSecondScale)
		}
		list = append(list, cuda.StatisticThirdScale, cuda.StatisticLength)
	}
	// Powers of two change no digit of a result unless they avert an overflow or underflow, which takes float64 values.
	if t.weights == nil && (dtype != array.Float64 || t.kind == rankedUnit) {
		list = slices.DeleteFunc(list, func(s cuda.Statistic) bool {
			return s == cuda.StatisticFirstScale || s == cuda.StatisticThirdScale
		})
	}
	return list
}

// measure adds one statistic to the changes of some rows.
func (r *reader) measure(rows cuda.ChangedRows, statistic cuda.Statistic) (err error) {
	const threads = cuda.DistanceTileThreads
	l, t, count := r.lane, r.set.transform, rows.Set.Rows
	left, end := 0, rows.Set.Dims
	if statistic == cuda.StatisticPivot { // the sum of one value
		left, end = t.heaviest, t.heaviest+1
	}
	for ; left < end && err == nil; left += r.runs * pairs.Run {
		cols := min(r.runs*pairs.Run, end-left)
		runs, each := array.CeilDiv(cols, pairs.Run), threads
		if count*runs < threads*l.GPU().Multiprocessors/2 { // few runs are quicker in more blocks
			each /= cuda.DistanceTileDepth
		}
		err = l.Launch(cuda.PrepareRuns{
			Rows: rows, Statistic: statistic, Weights: r.tables.weights.On(l), Left: left, Cols: cols, Each: each, Partials: r.partials.On(l),
		}, array.CeilDiv(count*runs, each), Terms(1, 1, min(cols, pairs.Run), true)*float64(each)/threads)
		if err == nil {
			err = l.Launch(cuda.PrepareTotals{
				Changes: rows.Changes, Rows: count, Statistic: statistic, Partials: r.partials.On(l), Runs: runs,
				Closes: left+cols == end, AllWeights: t.totalWeight(rows.Set.Dims),
			}, array.CeilDiv(count, threads), Terms(1, 1, runs, true))
		}
	}
	return err
}

// whiten is transform.whitenOnHost.
func (r *reader) whiten(set array.Matrix) (_ array.Matrix, err error) {
	l, factor, dims := r.lane, r.set.transform.factor, set.Cols
	from, band := Points{Matrix: set}.pointSet(device.Buffer{}), cmp.Or(r.band, r.tables.factor).On(l)
	from.Exponents = r.tables.exponents.On(l)
	each := int(band.Size / array.Float64.Bytes(dims))
	for first := 0; first < dims && err == nil; first += each {
		height := min(each, dims-first)
		if r.band.Size > 0 {
			err = l.Upload(band, factor.Block(first, 0, height, dims))
		}
		if err == nil {
			err = l.Launch(cuda.PrepareWhitened{
				Set: from, Centre: r.tables.centre.On(l), Band: band, Height: height, Products: r.made.On(l).From(array.Float64.Bytes(first)),
			}, productBlocks(set.Rows, height), Terms(1, 1, dims, true))
		}
	}
	return l.Dense(r.made.On(l), array.Float64, set.Rows, dims), err
}

func productBlocks(rows, cols int) int {
	return array.CeilDiv(rows, cuda.ProductsSide) * array.CeilDiv(cols, cuda.ProductsSide)
}

// rank is toRanks.
func (r *reader) rank(set Points) (array.Matrix, error) {
	l, dims, count := r.lane, set.Cols, set.Rows*set.Cols
	values, sorted, ranks, blocks := r.values.On(l), r.sorted.On(l), r.made.On(l), array.CeilDiv(count, cuda.DistanceTileThreads)
	err := r.write(l.Dense(values, array.Float64, set.Rows, dims), r.unchanged(set), 0)
	if err == nil {
		err = l.Launch(cuda.PrepareSegments{Values: values, Count: count, Dims: dims, Sorted: sorted},
			blocks, Terms(1, 1, min(dims, cuda.PrepareSegment), true))
	}
	for left := 0; left < dims && err == nil; left += mostSegments * cuda.PrepareSegment {
		cols := min(mostSegments*cuda.PrepareSegment, dims-left)
		err = l.Launch(cuda.PrepareRanks{Values: values, Sorted: sorted, Count: count, Dims: dims, Left: left, Cols: cols, Ranks: ranks},
			blocks, float64(array.CeilDiv(cols, cuda.PrepareSegment)))
	}
	return l.Dense(ranks, array.Float64, set.Rows, dims), err
}
