package neighbors

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

func needVectorKernels(t *testing.T) {
	if pairs.ProductsFor(1).Name == "Go" {
		t.Skip("the filter pays only with vector kernels")
	}
}

func viewOf[V any](values []V, dtype array.DType, cols int) array.View {
	return array.Dense(unsafe.Pointer(&values[0]), dtype, len(values)/cols, cols).View("an array")
}

// cpuCase is a search of all points for the first few.
type cpuCase[T pairs.Float] struct {
	points           []T
	queries, dims, k int
	options          metric.Options
}

func (c cpuCase[T]) dtype() array.DType {
	if array.SizeOf[T]() == 4 {
		return array.Float32
	}
	return array.Float64
}

// prepared hands over the search that would run on one thread, and returns the indices as they are left.
func (c cpuCase[T]) prepared(t require.TestingT, use func(*pipeline.Call, *cpuSearch[T]) error) []int64 {
	p, err := Among(viewOf(c.points, c.dtype(), c.dims), c.options).checkNearest(viewOf(c.points[:c.queries*c.dims], c.dtype(), c.dims), c.k)
	require.NoError(t, err)
	found := make([]int64, c.queries*c.k)
	distances, indices := viewOf(make([]T, len(found)), c.dtype(), c.k), viewOf(found, array.Int64, c.k)
	_, err = pipeline.Run(p.Job(func(p metric.Problem) pipeline.Job {
		s := &search{Problem: p, k: c.k, distances: distances.Matrix(), indices: indices.Matrix()}
		return pipeline.Job{Cost: s.cost(), CPU: func(call *pipeline.Call) error {
			search, err := newCPUSearch[T](&call.Memory, s)
			if err != nil {
				return err
			}
			return use(call, search)
		}}
	}, metric.ScreenFirst, distances, indices), pipeline.Options{Device: "cpu", Threads: 1})
	require.NoError(t, err)
	return found
}

// verdicts counts what the filter makes of pairs.
type verdicts struct {
	// lost are ruled out although the threshold is their own distance. wronglySure are taken to be within a radius just below
	// their distance, and rightlySure within one that is a hundredth above it.
	lost, wronglySure, rightlySure int
}

func justBelow[T pairs.Float](value T) T {
	if array.SizeOf[T]() == 4 {
		return T(math.Nextafter32(float32(value), float32(math.Inf(-1))))
	}
	return T(math.Nextafter(float64(value), math.Inf(-1)))
}

// judge filters every pair. The sets must be small.
func (c cpuCase[T]) judge(t require.TestingT, slack float64) (v verdicts) {
	c.k = 1
	c.prepared(t, func(call *pipeline.Call, s *cpuSearch[T]) error {
		distances, err := s.summer.Compute(unsafe.Pointer(&make([]byte, s.summer.ScratchBytes())[0]), call.Stopped, metric.Tile{Rows: s.X.Rows, Cols: s.Y.Rows})
		if err == nil && s.Repairs {
			_, err = s.repairer.Repair(unsafe.Pointer(&make([]byte, s.repairer.ScratchBytes())[0]), call.Stopped, 0, 0, distances)
		}
		var f frame[T]
		f.layOut(&scratch{base: unsafe.Pointer(&make([]T, 3*(c.dims+64))[0])}, c.dims)
		summer, points := metric.NewListSummer[T](s.Problem), s.Y.Fetch(s.Working, 0, s.Y.Rows, unsafe.Pointer(&slices.Clone(c.points)[0]))
		f.fit(summer, rootsOf(summer.Weights), slack, points.Block(0, 0, c.queries, c.dims), points)

		pitch, kernel := array.RoundUp(c.dims, pairs.PackStep), pairs.ProductsFor(1)
		packed, starts := make([]float32, (points.Rows+kernel.Points)*pitch), make([]float32, points.Rows+kernel.Points)
		f.points.pack(packed, starts, pitch, points)
		row, start := make([]float32, pitch), []float32{0}
		strip, needs, hits := make([]float32, c.dims*kernel.Queries), make([]float32, kernel.Queries), make([]uint64, kernel.Points)
		sums, gain := make([]float32, kernel.Points*kernel.Queries), f.sureGain(slack)
		for query := range c.queries {
			f.queries.pack(row, start, pitch, points.Block(query, 0, 1, c.dims))
			for k, v := range row[:c.dims] {
				strip[k*kernel.Queries] = v
			}
			s.narrow(array.RowOf[T](distances, query))
			for point, distance := range array.RowOf[T](distances, query) {
				needs[0] = f.need(start[0], distance)
				if kernel.Products(strip, needs, packed[point*pitch:], starts[point:], sums, pitch, 1, c.dims, 1, hits, 0, 0) == 0 || hits[0] != 1 {
					v.lost++
				}
				isSure := func(radius T) bool {
					return !s.Repairs && float64(sums[0])-gain*float64(starts[point]) >= f.sureNeed(start[0], radius, gain)
				}
				if isSure(justBelow(distance)) {
					v.wronglySure++
				}
				if isSure(distance + max(distance, -distance)/100) {
					v.rightlySure++
				}
			}
		}
		return err
	})
	return v
}

// groups returns points in some groups, whose centres are about 1 apart in each column.
func groups[T pairs.Float](seed uint64, rows, dims, count int, spread float64) []T {
	random, centres, points := rand.New(rand.NewPCG(seed, 1)), make([]float64, count*dims), make([]T, rows*dims)
	for i := range centres {
		centres[i] = random.NormFloat64()
	}
	for i := range points {
		points[i] = T(centres[i%len(centres)] + spread*random.NormFloat64())
	}
	return points
}

func drawHardCase[T pairs.Float](t *rapid.T, widest int) cpuCase[T] {
	const rows = 12
	c := cpuCase[T]{queries: rows, dims: rapid.SampledFrom([]int{1, 2, 7, 64, 300}).Draw(t, "dims")}
	c.options.Metric = rapid.SampledFrom([]string{"euclidean", "sqeuclidean", "cosine", "dot"}).Draw(t, "metric")
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 2))
	exponent := func(name string) int {
		return rapid.SampledFrom([]int{0, 1, -1}).Draw(t, name) * (random.IntN(widest) + 1)
	}
	c.points = groups[T](random.Uint64(), rows, c.dims, rapid.IntRange(1, 4).Draw(t, "groups"), math.Ldexp(1, -rapid.IntRange(0, 30).Draw(t, "tightness")))
	scale, outlier, outliers := exponent("scale"), exponent("outliers' scale"), rapid.IntRange(0, 5).Draw(t, "outliers")
	for i, v := range c.points {
		if c.points[i] = T(math.Ldexp(float64(v), scale)); i < outliers*c.dims {
			c.points[i] = T(math.Ldexp(float64(v), outlier))
		}
	}
	if spoilt := rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1), math.Inf(-1)}).Draw(t, "spoilt"); spoilt != 0 {
		c.points[random.IntN(len(c.points))] = T(spoilt)
	}
	if rapid.Bool().Draw(t, "weighted") {
		weights := make([]float64, c.dims)
		for k := range weights {
			weights[k] = math.Ldexp(float64(random.IntN(7)), random.IntN(60)-30)
		}
		c.options.W = &array.View{Name: "w", Base: unsafe.Pointer(&weights[0]), DType: array.Float64, Shape: []int{c.dims}, Strides: []array.Bytes{8}}
	}
	return c
}

func checkNoPairIsLost[T pairs.Float](t *rapid.T, widest int) {
	c := drawHardCase[T](t, widest)
	v := c.judge(t, slackFor(c.dims))
	require.Zero(t, v.lost)
	require.Zero(t, v.wronglySure)
}

func TestProductsLoseNoPairInFloat32(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkNoPairIsLost[float32](t, 148) })
}

func TestProductsLoseNoPairInFloat64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkNoPairIsLost[float64](t, 1070) })
}

// Where all columns are alike, the roundings of a long sum all go one way, and come close to the bound.
func TestASmallerSlackWouldLosePairs(t *testing.T) {
	const rows, dims = 60, 1000
	c := cpuCase[float32]{queries: rows, dims: dims, points: make([]float32, 0, rows*dims)}
	for _, v := range groups[float32](1, rows, 1, rows, 0) {
		c.points = append(c.points, slices.Repeat([]float32{v}, dims)...)
	}
	for _, c.options.Metric = range []string{"euclidean", "dot"} {
		ample, scant := c.judge(t, slackFor(dims)), c.judge(t, slackFor(dims)/128)
		assert.Zero(t, ample.lost+ample.wronglySure, c.options.Metric)
		assert.Greater(t, ample.rightlySure, rows*rows/2, c.options.Metric)
		assert.Positive(t, scant.lost, c.options.Metric)
		assert.Positive(t, scant.wronglySure, c.options.Metric)
	}
}

func TestWithoutItsSlackASearchWouldGoWrong(t *testing.T) {
	needVectorKernels(t)
	c := cpuCase[float32]{queries: 64, dims: 40, k: 3, points: groups[float32](2, 3000, 40, 100, 1e-4)}
	search := func(change func(*cpuSearch[float32])) []int64 {
		return c.prepared(t, func(call *pipeline.Call, s *cpuSearch[float32]) error {
			change(s)
			return s.run(call)
		})
	}
	direct := search(func(s *cpuSearch[float32]) { s.filter = nil })
	assert.Equal(t, direct, search(func(*cpuSearch[float32]) {}))
	assert.NotEqual(t, direct, search(func(s *cpuSearch[float32]) { s.filter.slack = 0 }))
}

// shares returns how much of a search went through the products, and how much of it they settled.
func (c cpuCase[T]) shares(t *testing.T) (tried, settled float64) {
	kernel, points := pairs.ProductsFor(c.queries), len(c.points)/c.dims
	own := *kernel
	defer func() { *kernel = own }()
	kernel.Products = func(queries, needs, packed, starts, sums []float32, pitch, blocks, depth int, live uint64, hits []uint64, ahead uintptr, step int) int {
		tried += float64(blocks*own.Points*own.Queries) / float64(c.queries*points)
		return own.Products(queries, needs, packed, starts, sums, pitch, blocks, depth, live, hits, ahead, step)
	}
	c.prepared(t, func(call *pipeline.Call, s *cpuSearch[T]) error {
		s.advance = func(work float64) { settled += work / s.chunks.Terms(c.dims) }
		return s.run(call)
	})
	return tried, settled
}

func TestProductsAreUsedOnlyWhereTheyPay(t *testing.T) {
	needVectorKernels(t)
	const rows, dims = 30_000, 24
	changed := func(change func(i int, v float64) float64) []float64 {
		points := groups[float64](3, rows, dims, 1, 1)
		for i, v := range points {
			points[i] = change(i, v)
		}
		return points
	}
	tight := groups[float64](4, rows, dims, 1, 1e-9)
	copy(tight, groups[float64](4, pairs.MostQueries, dims, 1, 1))
	for name, c := range map[string]struct {
		points []float64
		pays   bool
	}{
		"far from the origin": {changed(func(_ int, v float64) float64 { return v + 1e9 }), true},
		"beyond float32":      {changed(func(_ int, v float64) float64 { return v * 1e100 }), true},
		"below float32":       {changed(func(_ int, v float64) float64 { return v * 1e-100 }), true},
		"with an outlier": {changed(func(i int, v float64) float64 {
			if i == rows/2*dims {
				return 1e300
			}
			return v
		}), true},
		"a tight group amid the queries": {tight, false},
		"all equal":                      {make([]float64, rows*dims), false},
	} {
		tried, settled := cpuCase[float64]{points: c.points, queries: pairs.MostQueries, dims: dims, k: 5}.shares(t)
		if c.pays {
			assert.Greater(t, settled, 0.9, name)
		} else {
			assert.Less(t, tried, 0.1, name)
		}
	}
}
