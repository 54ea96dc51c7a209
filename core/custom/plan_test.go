package custom

import (
	"testing"
	"unsafe"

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

func operandOf(role Role, space array.Space, items, itemBytes int) operand {
	view := array.View{DType: array.Uint8, Space: space, Shape: []int{items, itemBytes}, Strides: []array.Bytes{array.Bytes(itemBytes), 1}}
	return operand{View: view, role: role, itemBytes: array.Bytes(itemBytes)}
}

func anyPlan(t *rapid.T) (gpuPlan, pipeline.Limits) {
	s := &problem{items: upTo(t, 36, "items"), options: Options{
		Block: upTo(t, 10, "block"), BlockPerItem: rapid.Bool().Draw(t, "per item"), MaxItems: upTo(t, 30, "most"),
	}}
	for range rapid.IntRange(1, 4).Draw(t, "split arrays") {
		s.operands = append(s.operands, operandOf(In, array.Space(upTo(t, 0, "space")), s.items, upTo(t, 26, "item")))
	}
	s.operands = append(s.operands, operandOf(Whole, array.Host, 1, upTo(t, 30, "whole")))
	limits := pipeline.Limits{
		Memory: 1000 << rapid.IntRange(0, 30).Draw(t, "memory"),
		Lanes:  rapid.IntRange(1, 64).Draw(t, "lanes"), GPUs: rapid.IntRange(1, 4).Draw(t, "GPUs"),
	}
	return s.planGPU(limits), limits
}

func TestAPlanFitsUnlessItIsTheSmallest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan, limits := anyPlan(t)
		require.True(t, 1 <= plan.lanes && plan.lanes <= limits.Lanes)
		require.True(t, plan.options.MaxItems == 0 || plan.chunkItems <= plan.options.MaxItems)
		if needs, _ := plan.allocate(); needs.Bytes() > limits.Memory {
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
			_, buffers := plan.allocate()
			for i, o := range plan.operands {
				guard, item, size := plan.guard(i), o.splitBytes(), buffers[i].Size
				require.Zero(t, guard%alignment)
				require.Equal(t, item == 0, guard == 0)
				require.GreaterOrEqual(t, size, guard+item*array.Bytes(count)+max(guard, item))
			}
		}
	})
}

func TestAGibibyteStartsWithOneItemAndTakesLittleMemory(t *testing.T) {
	for space, lanes := range map[array.Space]int{array.Host: 16, array.OnGPU(0): 1} {
		s := problem{items: 1 << 28, operands: []operand{operandOf(In, space, 1<<28, 4), operandOf(Out, space, 1<<28, 4)}}
		plan := s.planGPU(pipeline.Limits{Memory: 1 << 40, Lanes: 16, GPUs: 1})
		needs, _ := plan.allocate()
		assert.Equal(t, []int{1, 8}, []int{plan.start(1), plan.start(2)})
		assert.Equal(t, lanes, plan.lanes)
		assert.LessOrEqual(t, needs.Bytes(), 512*array.MiB)
		assert.Equal(t, space.OnGPU(), plan.chunks() <= 10)
	}
}

func TestOnlyInputsWithItemsOnBothSidesAreReadInPlace(t *testing.T) {
	const items = 1000
	gpu := array.OnGPU(0)
	p := problem{items: items, operands: []operand{
		operandOf(In, gpu, items, 16), operandOf(InOut, gpu, items, 16), operandOf(In, array.Host, items, 16), operandOf(In, gpu, items, 16),
	}}
	p.operands[3].Base = unsafe.Add(unsafe.Pointer(new([64]byte)), 4)
	for argument := range p.operands {
		assert.Equal(t, argument == 0, p.readsInPlace(argument, defaultBlock, items-2*defaultBlock))
	}
	assert.False(t, p.readsInPlace(0, defaultBlock-1, 1))
	assert.False(t, p.readsInPlace(0, items-defaultBlock, 1))
}
