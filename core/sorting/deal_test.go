package sorting

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/radix"
)

// With one or two samples a piece, the splits are so poor that many must be refined.
func TestPiecesStaySmallAndSortTheWholeWhateverTheSample(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.Uint64(), 1, 400).Draw(t, "keys")
		usual := rapid.IntRange(1, 40).Draw(t, "usual")
		sizes := pieceSizes{usual: usual, most: usual + 1, samples: rapid.IntRange(1, 8).Draw(t, "samples")}
		of := func(slice []uint64) column { return column{radix.Dense(memoryOf(slice), 8)} }
		p := problem{rows: len(keys), order: radix.Order{Mask: math.MaxUint64}, in: table{of(keys), of(nil)}}
		dealt, positions := make([]uint64, p.rows), make([]uint64, p.rows)

		var pieces []span
		_, err := pipeline.Run(pipeline.Job{CPU: func(call *pipeline.Call) (err error) {
			pieces, err = p.deal(call, table{of(dealt), of(positions)}, sizes)
			return err
		}}, pipeline.Options{Device: "cpu"})
		require.NoError(t, err)

		expected := make([]uint64, p.rows)
		for i, position := range positions {
			require.Equal(t, keys[position], dealt[i])
			expected[i] = uint64(i)
		}
		byKey := func(a, b uint64) int { return cmp.Compare(keys[a], keys[b]) }
		for _, piece := range pieces {
			require.LessOrEqual(t, piece.rows, sizes.most)
			slices.SortStableFunc(positions[piece.first:][:piece.rows], byKey)
		}
		slices.SortStableFunc(expected, byKey)
		require.Equal(t, expected, positions)
	})
}

func TestAFrequentKeyGetsABucketToItself(t *testing.T) {
	sample := slices.Concat([]uint64{1, 2}, slices.Repeat([]uint64{50}, 100), []uint64{90})
	require.Equal(t, []uint64{0, 50, 51}, chooseSplits(sample, 16, 1000).starts)
}

func TestCrowdedKeysGetAGridThatNeedsNoSearch(t *testing.T) {
	sample := make([]uint64, 1024)
	for i := range sample {
		sample[i] = uint64(i) << 20
	}
	sample[len(sample)-1] = 1<<40 - 1
	steps := func(rows int) int {
		chosen := chooseSplits(sample, 16, rows)
		return radix.NewBuckets(chosen.grid, chosen.starts).SearchSteps()
	}
	require.Zero(t, steps(1<<24))
	require.Greater(t, steps(1<<16), 1, "so few rows do not repay a large table")
}

func TestThePermutationMustHoldTheLastPosition(t *testing.T) {
	for dtype, most := range map[array.DType]int{array.Int32: 1 << 31, array.Uint32: 1 << 32} {
		require.NoError(t, checkPermutation(&array.View{DType: dtype, Shape: []int{most}}))
		require.ErrorContains(t, checkPermutation(&array.View{DType: dtype, Shape: []int{most + 1}}), "cannot number")
	}
}
