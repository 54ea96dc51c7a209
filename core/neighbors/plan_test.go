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

func TestChunksOfASearchVisitEveryTileOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := planCPU(metrictest.Length(t, "queries", 9), metrictest.Length(t, "points", 16), 1, metrictest.Length(t, "threads", 5))
		seen := map[[2]int]bool{}
		for chunk := range p.count() {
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
