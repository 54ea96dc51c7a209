package selection

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func poolsFor(k, points int, stopped func() error) *Pools {
	const queries = 2
	return NewPools(unsafe.Pointer(&make([]uint64, PoolsBytes(queries, k, points)/8)[0]), queries, k, points, stopped)
}

func TestPoolsGiveTheStartOfAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	special := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1}
	for name, draw := range map[string]func(i int) float64{
		"distinct": func(int) float64 { return random.NormFloat64() },
		"falling":  func(i int) float64 { return float64(-i) },
		"ties":     func(int) float64 { return special[random.IntN(len(special))] },
	} {
		for _, size := range [][2]int{{1, 1}, {1, 700}, {2, 3}, {mostInserted, 700}, {mostInserted + 1, 700}, {100, 2000}, {700, 700}, {stretch + 50, 2*stretch + 200}} {
			k, distances := size[0], make([]float64, size[1])
			order := make([]int, len(distances))
			for i := range distances {
				distances[i], order[i] = draw(i), i
			}
			// Negating both puts NaN last.
			slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(-distances[b], -distances[a]) })

			pools := poolsFor(k, len(distances), func() error { return nil })
			for _, point := range random.Perm(len(distances)) {
				pools.Offer(0, Neighbour{Key: KeyOf(distances[point]), Point: point})
			}
			const row = 150
			for _, i := range random.Perm((len(distances) + row - 1) / row) {
				OfferRow(pools, 1, i*row, distances[i*row:min((i+1)*row, len(distances))])
			}
			for query := range 2 {
				require.GreaterOrEqual(t, pools.Threshold(query), KeyOf(distances[order[k-1]]))
				var got []int
				for _, n := range pools.Sorted(query) {
					got = append(got, n.Point)
				}
				require.True(t, slices.Equal(order[:k], got), "%s, %d of %d, query %d", name, k, len(distances), query)
			}
		}
	}
}

func TestAStoppedPoolGivesUpItsSort(t *testing.T) {
	const k = 4 * stretch
	pools := poolsFor(k, 3*k, func() error { return errors.ErrUnsupported })
	for point := range 3 * k {
		pools.Offer(0, Neighbour{Key: uint64(point) * 0x9e3779b97f4a7c15, Point: point})
	}
	assert.False(t, slices.IsSortedFunc(pools.Sorted(0), func(a, b Neighbour) int { return cmp.Compare(a.Key, b.Key) }))
}
