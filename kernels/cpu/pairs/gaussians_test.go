package pairs

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLogsAndGaussiansAreAccurate(t *testing.T) {
	check := func(routine func([]float64, float64), given []float64, near func(v, got float64)) {
		all := slices.Clone(given)
		routine(all, 3)
		for i, v := range given {
			near(v, all[i])
		}
	}
	values := []float64{3, 1e-300, 1e300}
	for v := 1e-3; v < 30; v *= 1.003 {
		values = append(values, v)
	}
	check(Logs, values, func(v, got float64) { require.InDelta(t, math.Log(v/3), got, 0x1p-50*math.Abs(got)) })
	check(Gaussians, append(values, 0, -0.3), func(v, got float64) { require.InDelta(t, math.Exp(-4.5*v*v), got, 0x1p-51) })
}
