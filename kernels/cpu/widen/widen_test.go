package widen

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func check[T Integer](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := range 3*step + 2 {
		from, want, got := make([]T, length+1)[1:], make([]float64, length+1), make([]float64, length+1)
		for i := range from {
			from[i] = T(random.Uint32())
			want[i] = float64(from[i])
		}
		Integers(got[:length], from)
		require.Equal(t, want, got)
	}
}

func TestIntegers(t *testing.T) {
	t.Run("int8", check[int8])
	t.Run("uint8", check[uint8])
	t.Run("int16", check[int16])
	t.Run("uint16", check[uint16])
	t.Run("int32", check[int32])
}
