package pairs

import (
	"math"
	"math/rand/v2"
	"slices"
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

func TestMomentsAreSummedInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for cols := 1; cols < 14; cols++ {
		all := make([]float64, (3+cols)*cols)
		for i := range all {
			all[i] = random.NormFloat64()
		}
		want := slices.Clone(all)
		for i, value := range all[3*cols:] {
			v := value - all[2*cols+i%cols]
			want[i%cols] += v
			want[cols+i%cols] += float64(v * v)
		}
		Moments(all[:cols], all[cols:], all[2*cols:], all[3*cols:])
		require.Equal(t, want, all)
	}
}
