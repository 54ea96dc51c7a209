package neighbors

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/metric/metrictest"
	"cuferry/core/pairwise"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/core/status"
)

// withinCase is a radius search whose engine is chosen, and which may be made to take a second pass.
type withinCase struct {
	treeCase
	byTree bool
	budget array.Bytes
	// countsFirst has the first pass only count. The second then fails unless it lists just as many.
	countsFirst bool
	// share is the part of the finite distances that is below the radius, which is one of them.
	share float64
}

func drawWithinCase(t *rapid.T, mostQueries, mostPoints int) withinCase {
	return withinCase{
		treeCase: drawTreeCase(t, mostQueries, mostPoints), byTree: rapid.Bool().Draw(t, "by tree"),
		budget: rapid.SampledFrom([]array.Bytes{0, 2 * array.KiB, manyKept}).Draw(t, "budget"),
		share:  rapid.SampledFrom([]float64{0.02, 0, 0.3, 1}).Draw(t, "share"),
	}
}

func (c withinCase) lists(t require.TestingT, radius float64, options pipeline.Options) (lists Lists) {
	p, err := Among(c.points, c.options).checkWithin(c.queries, radius)
	require.NoError(t, err)
	_, err = pipeline.Run(p.Job(func(p metric.Problem) pipeline.Job {
		s := &search{Problem: p, k: 1, excludeSelf: c.options.ExcludeSelf, ball: &ball{radius: radius}}
		onCPU, onGPU := s.onCPU, s.onGPU
		if tree, ok := s.asTreeSearch(); ok && c.byTree {
			onCPU, onGPU = tree.onCPU, func(limits pipeline.Limits) pipeline.Plan { return tree.planGPU(limits).Plan }
		}
		collect := func(call *pipeline.Call, search func() error) error {
			pass := func(to sink) error { s.ball.sink = to; return search() }
			first, err := newFirstPass(call, s)
			defer first.release()
			first.keeping.Store(!c.countsFirst)
			if first.kept.budget = c.budget; err == nil {
				err = pass(first)
			}
			if err != nil {
				return err
			}
			return first.makeLists(pass, &lists)
		}
		return pipeline.Job{
			CPU: func(call *pipeline.Call) error { return collect(call, func() error { return onCPU(call) }) },
			Plans: func(site *pipeline.Site) error {
				s.ball.site = site
				return collect(site.Call, func() error { return site.Run(onGPU) })
			},
		}
	}, metric.ScreenFirst), options)
	require.NoError(t, err)
	return lists
}

func (c withinCase) requireThresholdedTable(t require.TestingT, options pipeline.Options) {
	table, all := newView(t, "table", c.points.DType, c.queries.Shape[0], c.points.Shape[0]), c.options
	all.ExcludeSelf = false
	job, err := pairwise.Between(c.queries, c.points, table, all)
	require.NoError(t, err)
	_, err = pipeline.Run(job, pipeline.Options{Device: options.Device})
	require.NoError(t, err)

	distances := make([]float64, table.Len())
	array.Dense(table.Base, table.DType, 1, table.Len()).Load(distances, 0, 0)
	ordered := slices.DeleteFunc(append(slices.Sorted(slices.Values(distances)), math.Inf(1)), math.IsNaN)
	radius := ordered[int(c.share*float64(len(ordered)-1))]
	lists := c.lists(t, radius, options)
	defer lists.Free()

	offsets := array.RowOf[int64](lists.Offsets, 0)
	for query, row := range slices.Collect(slices.Chunk(distances, table.Shape[1])) {
		var want, got []selection.Neighbour
		for point, distance := range row {
			if distance <= radius && (point != query || !c.options.ExcludeSelf) {
				want = append(want, selection.Neighbour{Key: selection.KeyOf(distance), Point: point})
			}
		}
		slices.SortStableFunc(want, func(a, b selection.Neighbour) int { return cmp.Compare(a.Key, b.Key) })
		for at := int(offsets[query]); at < int(offsets[query+1]); at++ {
			got = append(got, selection.Neighbour{Key: selection.KeyOf(lists.Distances.FloatAt(0, at)), Point: int(*(*int64)(lists.Indices.At(0, at)))})
		}
		require.True(t, slices.Equal(want, got), "query %d within %g has %d neighbours for %d", query, radius, len(got), len(want))
	}
}

func TestARadiusSearchOnTheCPUThresholdsTheDistances(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawWithinCase(t, 200, 3000)
		c.countsFirst = rapid.Bool().Draw(t, "counts first")
		c.requireThresholdedTable(t, pipeline.Options{Device: "cpu", Threads: rapid.IntRange(1, 2).Draw(t, "threads")})
	})
}

func TestATreeCountsWholeBoxesAsItWouldTheirPoints(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	for _, odd := range []float64{0, math.NaN(), math.Inf(1)} {
		points := drawPoints(t, r, array.Float32, 200, 2, "normal")
		points.Matrix().SetFloat(7, 1, odd)
		for _, queries := range []array.View{points, drawPoints(t, r, array.Float32, 200, 2, "lattice")} {
			for _, share := range []float64{0.6, 1} {
				for _, options := range []metric.Options{{Metric: "chebyshev"}, {Metric: "sqeuclidean", ExcludeSelf: true}} {
					c := withinCase{treeCase: treeCase{queries: queries, points: points, options: options}, byTree: true, countsFirst: true, share: share}
					c.requireThresholdedTable(t, pipeline.Options{Device: "cpu"})
				}
			}
		}
	}
}

func TestEveryRadiusSearchHasAPlanWithinTheLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawn, limits := metrictest.Job(t)
		drawn.Cols *= metrictest.Length(t, "more points", 10)/max(1, drawn.Dims>>10) + 1
		s := shape{
			Shape: drawn, k: min(metrictest.Length(t, "expected", 24), drawn.Cols), resultsOnGPU: limits.Resident, within: true,
			filterable: drawn.MorePasses == 0 && !drawn.Weighted, halves: drawn.MorePasses == 0,
			countsOnly: rapid.Bool().Draw(t, "counts only"), kept: rapid.Bool().Draw(t, "kept"),
		}
		limits.HalfMMA = rapid.Bool().Draw(t, "tensor cores")
		p := planGPU(s, limits)
		require.LessOrEqual(t, p.Bytes(), limits.Memory)
		require.LessOrEqual(t, p.Lanes+p.Senders, limits.Lanes)
		require.Less(t, p.chunks.TileRows, selection.MostQueries)
		require.True(t, s.countsOnly || p.within.capacity >= p.chunks.TileRows*min(p.chunks.TileCols, s.Cols), "a tile must fit the list")
		require.True(t, (!p.filtered && p.tensor == nil) || p.chunks.TileCols%packSide == 0, "the filters take whole packs")
	})
}

func TestACountThatCannotFitEndsTheSearchOnceItsTimeIsUp(t *testing.T) {
	c := &firstPass{dtype: array.Float32, counts: make([]int64, 1), forLists: true, countsUntil: math.MaxInt64}
	huge := piece{runs: []run{{0, 1 << 50}}, total: 1 << 50}
	require.NoError(t, c.take(huge, nil))
	c.countsUntil = 0
	err := c.take(huge, nil)
	require.Equal(t, status.OutOfHostMemory, status.Of(err))
	require.ErrorContains(t, err, "there are at least 2251799813685248 neighbours")
}
