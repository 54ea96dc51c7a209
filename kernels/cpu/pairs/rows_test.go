package pairs

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func checkAnyOutside[T Float](t *testing.T) {
	for value, want := range map[float64]bool{0: false, 0.25: true, 0.5: false, -7: false, -8: true, math.Inf(-1): false, math.NaN(): false} {
		for at := range 2*rowStep + 3 {
			values := make([]T, 2*rowStep+3)
			values[at] = T(value)
			require.Equal(t, want, AnyOutside(values, 0.5, 8), "%g at %d", value, at)
		}
	}
}

func TestAnyOutside(t *testing.T) {
	checkAnyOutside[float32](t)
	checkAnyOutside[float64](t)
}

func TestDivide(t *testing.T) {
	for _, length := range depths {
		values, want := drawn[float64](length+1, rand.New(rand.NewPCG(1, 2)).NormFloat64), []float64{}
		for _, v := range values[:length] {
			want = append(want, v/3)
		}
		want = append(want, values[length])
		Divide(values[:length], 3)
		require.Equal(t, want, values)
	}
}
