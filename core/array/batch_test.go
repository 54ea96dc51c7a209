package array

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// drawView returns a view of int32 whose axes lie in any order, with gaps and reversals, and its elements in row-major
// order. No two are equal.
func drawView(t *rapid.T, shape []int) (View, []int32) {
	strides, size, first := make([]Bytes, len(shape)), 1, 0
	axes := make([]int, len(shape))
	for i := range axes {
		axes[i] = len(shape) - 1 - i
	}
	if rapid.Bool().Draw(t, "permuted") {
		axes = rapid.Permutation(axes).Draw(t, "axes")
	}
	for _, axis := range axes {
		step := size * rapid.SampledFrom([]int{1, 1, 1, 2, -1}).Draw(t, "step")
		if size = max(step, -step) * max(shape[axis], 1); step < 0 {
			first += size + step
		}
		strides[axis] = Int32.Bytes(step)
	}
	memory := make([]int32, size)
	for i := range memory {
		memory[i] = int32(i)
	}
	elements := []int32{int32(first)}
	for axis, length := range shape {
		var longer []int32
		for _, start := range elements {
			for i := range length {
				longer = append(longer, start+int32(i*int(strides[axis]/Int32.Size())))
			}
		}
		elements = longer
	}
	return View{Base: unsafe.Pointer(&memory[first]), DType: Int32, Shape: shape, Strides: strides}, elements
}

func drawShape(t *rapid.T) []int {
	return rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 2, 3, 3, 4, 5}), 0, 5).Draw(t, "shape")
}

func elementsOf(b Batch) (elements []int32) {
	for _, m := range b.Matrices() {
		for i := range m.Rows * m.Cols {
			elements = append(elements, *(*int32)(m.At(i/m.Cols, i%m.Cols)))
		}
	}
	return elements
}

func TestBatchesAndTheirPiecesHoldAViewInRowMajorOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		view, expected := drawView(t, drawShape(t))
		size := Int32.Bytes(rapid.IntRange(1, 40).Draw(t, "piece"))
		for _, b := range []Batch{view.Batch(), view.Flat()} {
			require.Equal(t, expected, elementsOf(b))
			var joined []int32
			for offset, piece := range b.Cut(size) {
				require.Equal(t, Int32.Bytes(len(joined)), offset)
				require.LessOrEqual(t, piece.Bytes(), size)
				joined = append(joined, elementsOf(piece)...)
			}
			require.Equal(t, expected, joined)
			if len(expected) > 0 {
				consecutive := slices.IsSorted(expected) && int(expected[len(expected)-1]-expected[0]) == len(expected)-1
				require.Equal(t, consecutive, b.Contiguous())
			}
		}
	})
}

func TestPairCopiesBetweenAnyTwoLayouts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := drawShape(t)
		to, _ := drawView(t, shape)
		from, expected := drawView(t, shape)
		Pair(to.Batch(), from.Batch(), Copy)
		require.Equal(t, expected, elementsOf(to.Batch()))
	})
}
