package sorting

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/kernels/cpu/radix"
)

// A sample seldom gives a threshold that lets too many rows through, so this test chooses its own.
func TestAnyThresholdBeyondTheKthRowLeavesTheFirstK(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys, values := make([]uint64, rapid.IntRange(1, 6000).Draw(t, "length")), rapid.Uint64Range(1, 5000).Draw(t, "values")
		random, want := rand.New(rand.NewPCG(values, 0)), make([]uint64, len(keys))
		for i := range keys {
			keys[i], want[i] = random.Uint64N(values), uint64(i)
		}
		if rapid.Bool().Draw(t, "ever better") {
			slices.SortFunc(keys, func(a, b uint64) int { return cmp.Compare(b, a) })
		}
		slices.SortStableFunc(want, func(i, j uint64) int { return cmp.Compare(keys[i], keys[j]) })
		line := array.Dense(memoryOf(keys), array.Uint64, 1, len(keys))
		view, k := line.View("keys"), rapid.IntRange(1, len(keys)).Draw(t, "k")
		order, err := Comparison{}.order(&view)
		require.NoError(t, err)
		room := 2*k + batchRows
		c := candidateList{
			topK:   &topK{problem{order: order, in: table{columnIn(line)}}, k},
			Sorter: radix.NewSorter(memoryOf(make([]uint64, 1+radix.SorterBytes(room)/8)), room), positions: make([]uint64, room),
		}
		threshold := keys[want[k-1]] + rapid.Uint64Range(0, values).Draw(t, "beyond")
		require.NoError(t, c.collect(0, threshold, func() error { return nil }))
		c.keepFirst()
		require.Equal(t, want[:k], c.positions[:k])
	})
}
