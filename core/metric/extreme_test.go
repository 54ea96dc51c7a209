package metric

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"cuferry/kernels/cpu/pairs"
)

func checkEveryExponent[T pairs.Float](t *testing.T, safe limits) {
	t.Helper()
	for exponent := -1080; exponent <= 1030; exponent++ {
		for at, fraction := range map[int]float64{0: 1, 1: -1, 1024: 1.5, 2047: -1.99, 2050: 1} {
			values := slices.Repeat([]T{1, -3e-3}, 1026)
			values[at] = T(math.Ldexp(fraction, exponent))
			magnitude := math.Abs(float64(values[at]))
			want := magnitude != 0 && !math.IsInf(magnitude, 0) && (magnitude < safe.least || magnitude >= safe.most)
			require.Equal(t, want, hasExtreme(values, safe), "%g at %d", values[at], at)
		}
	}
}

func TestAnExtremeValueIsFoundWhereverItIs(t *testing.T) {
	checkEveryExponent[float32](t, limits32)
	checkEveryExponent[float64](t, limits64)
	checkEveryExponent[float32](t, limits{least: 0x1p-20, most: 0x1p40})
}
