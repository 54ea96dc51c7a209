package neighbors

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/metric"
	"cuferry/core/metric/metrictest"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestEverySearchHasAPlanWithinTheLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawn, limits := metrictest.Job(t)
		drawn.Cols *= metrictest.Length(t, "more points", 10)/max(1, drawn.Dims>>10) + 1
		s := shape{
			Shape: drawn, k: min(metrictest.Length(t, "k", 24), drawn.Cols), resultsOnGPU: limits.Resident,
			filterable: drawn.MorePasses == 0 && !drawn.Weighted, halves: drawn.MorePasses == 0,
		}
		limits.HalfMMA = rapid.Bool().Draw(t, "tensor cores")
		p := planGPU(s, limits)
		require.LessOrEqual(t, p.Bytes(), limits.Memory)
		require.Less(t, p.chunks.TileRows*p.stage, 1<<28, "the kernels count places in 32 bits")
		require.LessOrEqual(t, p.Lanes+p.Senders, limits.Lanes)
		require.Less(t, p.chunks.TileRows, selection.MostQueries)
		require.True(t, p.chunks.shards == 1 || (p.stage == s.k && !s.resultsOnGPU), "shards are joined on the host, whole")
		require.True(t, p.tiles.Slab%pairs.Run == 0 || p.tiles.Slab >= s.Dims, "a slab must not split a run")
		require.True(t, !p.filtered || p.chunks.TileCols%packSide == 0, "the filter takes whole packs")
	})
}

// plannedOnCPU returns the chunks of a search of float32 points, whose values are never read.
func plannedOnCPU(t require.TestingT, queries, points, dims, k, threads int, name string) chunking {
	unread := func(rows int) array.View {
		view := viewOf([]float32{0}, array.Float32, 1)
		view.Shape, view.Strides = []int{rows, dims}, []array.Bytes{0, 0}
		return view
	}
	p, err := Among(unread(points), metric.Options{Metric: name}).checkNearest(unread(queries), k)
	require.NoError(t, err)
	return (&search{Problem: p, k: k}).planOnCPU(threads)
}

func TestFewQueriesWithALargeKHaveAChunkForEachThread(t *testing.T) {
	for _, name := range []string{"euclidean", "cityblock", "jaccard"} {
		assert.GreaterOrEqual(t, plannedOnCPU(t, 24, 70_000, 2048, 20_000, 16, name).count(), 15, name)
		assert.GreaterOrEqual(t, plannedOnCPU(t, 1, 1_000_000, 64, 100_000, 4, name).count(), 4, name)
		assert.Equal(t, 1, plannedOnCPU(t, 10, 600, 3, 5, 16, name).count(), "a brief search is not cut")
	}
}

func TestChunksOfASearchVisitEveryTileOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		points := metrictest.Length(t, "points", 16)
		p := plannedOnCPU(t, metrictest.Length(t, "queries", 9), points, metrictest.Length(t, "columns", 12), min(metrictest.Length(t, "k", 12), points),
			metrictest.Length(t, "threads", 5), rapid.SampledFrom([]string{"euclidean", "cityblock", "jaccard"}).Draw(t, "metric"))
		seen := map[[2]int]bool{}
		for chunk := range p.count() {
			own := p.at(chunk)
			require.LessOrEqual(t, min(own.count*p.TileCols, points-own.first*p.TileCols), p.shardPoints())
			for b := p.at(chunk); b.remaining > 0; b.route = b.after(1) {
				require.True(t, b.top < p.Rows && b.stop() < p.Across() && !seen[[2]int{b.top, b.stop()}])
				seen[[2]int{b.top, b.stop()}] = true
			}
		}
		require.Len(t, seen, p.Count())
	})
}

func TestALargeSearchNeedsLittleGPUMemory(t *testing.T) {
	s := shape{Shape: metric.Shape{Rows: 200_000, Cols: 200_000, Dims: 64, DType: array.Float32}, k: 10, filterable: true}
	p := planGPU(s, pipeline.Limits{Memory: 80 * array.GiB, Lanes: 16, GPUs: 1})
	assert.LessOrEqual(t, p.Bytes(), 512*array.MiB)
	assert.True(t, p.filtered && p.Lanes >= busyLanes)

	s.halves, s.square = true, true
	p = planGPU(s, pipeline.Limits{Memory: 80 * array.GiB, Lanes: 16, GPUs: 1, Features: pipeline.Features{HalfMMA: true}})
	assert.LessOrEqual(t, p.Bytes(), 512*array.MiB)
	assert.True(t, p.tensor != nil && p.Lanes >= busyLanes)
}

func TestTheCostIsThatOfTheEngineWhichFits(t *testing.T) {
	s := shape{Shape: metric.Shape{Rows: 50_000, Cols: 200_000, Dims: 64, DType: array.Float64}, k: 10, filterable: true, halves: true}
	direct := device.Cost{GPUInstructions: 2 * 50_000 * 200_000 * 64, Float64: true}
	price := func(memory array.Bytes, tensorCores bool) device.Cost {
		limits := pipeline.Limits{Memory: memory, Lanes: 4, GPUs: 1, Features: pipeline.Features{HalfMMA: tensorCores}}
		return planGPU(s, limits).price(direct, s)
	}
	halves, floats, streamed := price(array.GiB, true), price(array.GiB, false), price(32*array.MiB, true)
	assert.Less(t, halves.GPUInstructions, floats.GPUInstructions/2)
	assert.Less(t, floats.GPUInstructions, direct.GPUInstructions)
	assert.False(t, halves.Float64 || floats.Float64)

	// No filter has room for its copy of the points, which cross the bus again for each block of queries.
	assert.GreaterOrEqual(t, streamed.GPUInstructions, direct.GPUInstructions)
	assert.True(t, streamed.Float64)
	assert.Greater(t, streamed.Staged, 10*float64(s.DType.Bytes(s.Cols*s.Dims)))
}
