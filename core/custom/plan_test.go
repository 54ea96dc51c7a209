package custom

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

// upTo draws small numbers as often as large ones.
func upTo(t *rapid.T, bits int, name string) int {
	return rapid.IntRange(0, 1<<rapid.IntRange(0, bits).Draw(t, name+" scale")).Draw(t, name)
}

func anyPlan(t *rapid.T) (gpuPlan, pipeline.Limits) {
	s := shape{items: upTo(t, 36, "items"), options: Options{
		Block: upTo(t, 10, "block"), BlockPerItem: rapid.Bool().Draw(t, "per item"), MaxItems: upTo(t, 30, "most"),
	}}
	for range rapid.IntRange(1, 4).Draw(t, "split arrays") {
		s.item, s.whole = append(s.item, array.Bytes(upTo(t, 26, "item"))), append(s.whole, 0)
	}
	s.item, s.whole = append(s.item, 0), append(s.whole, array.Bytes(upTo(t, 30, "whole")))
	limits := pipeline.Limits{
		Memory: 1000 << rapid.IntRange(0, 30).Draw(t, "memory"),
		Lanes:  rapid.IntRange(1, 64).Draw(t, "lanes"), GPUs: rapid.IntRange(1, 4).Draw(t, "GPUs"),
	}
	return planGPU(s, limits), limits
}

func TestAPlanFitsUnlessItIsTheSmallest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan, limits := anyPlan(t)
		require.True(t, 1 <= plan.lanes && plan.lanes <= limits.Lanes)
		require.True(t, plan.options.MaxItems == 0 || plan.chunkItems <= plan.options.MaxItems)
		if plan.buffers().Bytes() > limits.Memory {
			require.Equal(t, []int{1, 1}, []int{plan.chunkItems, plan.lanes})
		}
	})
}

func TestChunksCoverEveryItemOnceAndFitBetweenTheirGuards(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan, _ := anyPlan(t)
		require.Equal(t, 0, plan.start(0))
		require.Equal(t, plan.items, plan.start(plan.chunks()))
		for _, chunk := range []int{0, 1, 2, plan.chunks() / 2, plan.chunks() - 1} {
			if chunk < 0 || chunk >= plan.chunks() {
				continue
			}
			count := plan.start(chunk+1) - plan.start(chunk)
			require.True(t, 1 <= count && count <= plan.chunkItems)
			for i, item := range plan.item {
				guard, size := plan.guard(i), plan.buffers().PerLane[i]
				require.Zero(t, guard%alignment)
				require.Equal(t, item == 0, guard == 0)
				require.GreaterOrEqual(t, size, guard+item*array.Bytes(count)+max(guard, item))
			}
		}
	})
}

func TestAGibibyteStartsWithOneItemAndTakesLittleMemory(t *testing.T) {
	s := shape{items: 1 << 28, whole: []array.Bytes{0, 0}, item: []array.Bytes{4, 4}}
	plan := planGPU(s, pipeline.Limits{Memory: 1 << 40, Lanes: 16, GPUs: 1})
	assert.Equal(t, []int{1, 8}, []int{plan.start(1), plan.start(2)})
	assert.Equal(t, 16, plan.lanes)
	assert.LessOrEqual(t, plan.buffers().Bytes(), 512*array.MiB)
}
