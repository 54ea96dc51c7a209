package spatial

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestLevelsNarrowToOneGroupAndDoNotOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		points := rapid.OneOf(rapid.IntRange(1, MostPoints), rapid.Just(MostPoints)).Draw(t, "points")
		l := NewLayout(points, 3, rapid.SampledFrom([]int{CPUWidth, GPUWidth}).Draw(t, "width"))
		for level, below := 0, points; level <= l.Top; level, below = level+1, l.Groups(level) {
			require.Equal(t, array.CeilDiv(below, l.Width), l.Groups(level))
			require.GreaterOrEqual(t, l.starts[level+1], l.starts[level]+l.Groups(level))
		}
		require.Equal(t, 1, l.Groups(l.Top))
		require.Less(t, l.Top, MostLevels)
	})
}

// orderOf returns the indices of some points of two dimensions in their order.
func orderOf(t *testing.T, points [][2]float64, stretch Stretch, threads int) (indices []int) {
	read := func(top int, to array.Matrix) {
		for row := range to.Rows {
			to.Store(points[top+row][:], row, 0)
		}
	}
	_, err := pipeline.Run(pipeline.Job{CPU: func(call *pipeline.Call) error {
		order, err := NewOrder[float64](&call.Memory, array.Shape(array.Float64, len(points), 2), read, stretch)
		for place := 0; err == nil && place < order.Len(); place++ {
			_, index := order.At(place)
			indices = append(indices, index)
		}
		return err
	}}, pipeline.Options{Device: "cpu", Threads: threads})
	require.NoError(t, err)
	return indices
}

func TestPointsAreCutAlongTheAxisThatIsStretched(t *testing.T) {
	for _, count := range []int{1, CPUWidth + 1, 1000, 3*span + 5} {
		// The second coordinates are a shuffled lattice far from the origin, but for one that must come last.
		points, ranks := make([][2]float64, count), rand.New(rand.NewPCG(1, 0)).Perm(count)
		for i, rank := range ranks {
			if points[i] = [2]float64{float64(i), 1e15 + float64(rank)}; rank == count-1 {
				points[i][0] = math.NaN()
			}
		}
		for _, threads := range []int{1, 8} {
			order := orderOf(t, points, Stretch{1e-9, 1}, threads)
			for place, index := range order {
				require.Equal(t, place/CPUWidth, ranks[index]/CPUWidth)
			}
			assert.Len(t, slices.Compact(slices.Sorted(slices.Values(order))), count)
		}
	}
}

func TestEqualPointsFillTheLeavesInTheOrderOfTheirIndices(t *testing.T) {
	for place, index := range orderOf(t, make([][2]float64, 5000), Stretch{1, 1}, 2) {
		require.Equal(t, place/CPUWidth, index/CPUWidth)
	}
}
