package sorting

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestAPlanFitsUnlessItIsTheSmallest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.SampledFrom([]array.Bytes{1, 2, 4, 8}), 1, 3).Draw(t, "sizes")
		rows := rapid.IntRange(0, 1<<rapid.IntRange(0, 40).Draw(t, "scale")).Draw(t, "rows")
		limits := pipeline.Limits{
			Memory: 1000 << rapid.IntRange(0, 30).Draw(t, "memory"),
			Lanes:  rapid.IntRange(1, 64).Draw(t, "lanes"), GPUs: rapid.IntRange(1, 4).Draw(t, "GPUs"),
		}
		plan := planGPU(sizes, rows, limits)
		require.True(t, 1 <= plan.lanes && plan.lanes <= limits.Lanes)
		if bytes := plan.buffers().Bytes(); bytes > limits.Memory {
			smallest := planGPU(sizes, rows, pipeline.Limits{Lanes: 1, GPUs: limits.GPUs})
			require.Equal(t, smallest.buffers().Bytes(), bytes)
		}
		if plan.whole {
			require.Equal(t, 1, limits.GPUs)
			require.True(t, rows == 0 || plan.transferRows() > 0)
		} else {
			require.LessOrEqual(t, rows/plan.pieceSizes().usual, mostPieces)
		}
	})
}

func TestPairsTakeLittleMoreThanTwiceTheirSizeAndFitAnyCard(t *testing.T) {
	const rows = 63_961_153
	plan := func(memory array.Bytes) gpuPlan {
		return planGPU([]array.Bytes{4, 4}, rows, pipeline.Limits{Memory: memory, Lanes: 16, GPUs: 1})
	}
	assert.True(t, plan(rows*8*21/10).whole)
	for _, memory := range []array.Bytes{1e9, 256 * array.MiB, array.MiB} {
		assert.False(t, plan(memory).whole)
		assert.LessOrEqual(t, plan(memory).buffers().Bytes(), memory)
	}
	assert.Equal(t, 16, plan(256*array.MiB).lanes)
}

func TestValuesComeLateOnlyWhile32BitsNumberTheRows(t *testing.T) {
	late := func(rows int, sizes ...array.Bytes) bool {
		return gpuPlan{sizes: sizes, capacity: rows}.allowsLateValues()
	}
	assert.True(t, late(1<<32-1, 4, 4))
	assert.False(t, late(1<<32+1, 4, 4))
	assert.False(t, late(1<<30, 2, 4), "the values would not fit where the keys were")
}
