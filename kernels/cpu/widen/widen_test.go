package widen

import (
	"math"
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

func checkBytes[T int8 | uint8](t *testing.T) {
	from, want, got := make([]T, 256+3), make([]float32, 256+4), make([]float32, 256+4)
	for i := range from {
		from[i] = T(i)
		want[i] = float32(from[i])
	}
	Bytes(got[:len(from)], from)
	require.Equal(t, want, got)
}

func TestEveryByte(t *testing.T) {
	t.Run("int8", checkBytes[int8])
	t.Run("uint8", checkBytes[uint8])
}

func TestEveryHalf(t *testing.T) {
	from, got := make([]uint16, 1<<16+3), make([]float64, 1<<16+3)
	for i := range from {
		from[i] = uint16(i)
	}
	singles := make([]float32, len(from))
	Halves(got, from)
	Singles(singles, from)
	for i, bits := range from {
		require.True(t, math.Float32bits(singles[i]) == math.Float32bits(float32(got[i])))
		exponent, fraction, sign := int(bits>>10&31), float64(bits&1023), 1-2*float64(bits>>15)
		want := sign * math.Ldexp(fraction+1024*float64(min(exponent, 1)), max(exponent, 1)-25)
		if exponent == 31 && fraction > 0 {
			require.True(t, math.IsNaN(got[i]) && math.IsNaN(Half(bits)))
			continue
		}
		if exponent == 31 {
			want = math.Inf(int(sign))
		}
		require.Equal(t, math.Float64bits(want), math.Float64bits(got[i]), "%#x", bits)
		require.Equal(t, math.Float64bits(want), math.Float64bits(Half(bits)), "%#x", bits)
	}
}
