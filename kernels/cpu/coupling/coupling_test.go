package coupling

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func eachKernel(t *testing.T, single, double func(t *testing.T)) {
	defer func(chosen kernel) { best = chosen }(best)
	for _, best = range kernels() {
		t.Run(best.name+" single", single)
		t.Run(best.name+" double", double)
	}
}

func draw[T Float](count int, value func() float64) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = T(value())
	}
	return values
}

// Small whole numbers multiply and add exactly in any order.
func checkTerms[T Float](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	whole := func() float64 { return float64(random.IntN(7) - 3) }
	for _, points := range []int{0, 1, 8, 16} {
		for _, planes := range []int{2, 4} {
			rows, weights := draw[T](2*Run*(3+points), whole), draw[T](points, whole)
			at := func(row, i int) complex128 {
				return complex(float64(rows[2*Run*row+i]), float64(rows[2*Run*row+Run+i]))
			}
			var want, got Terms[T]
			for i := range Run {
				xy, z := at(0, i)*at(1, i), at(2, i)
				if points > 0 {
					z = 0
				}
				for k, weight := range weights {
					z += complex(float64(weight), 0) * at(2+k, i)
				}
				product := xy * complex(real(z), -imag(z))
				power := func(v complex128) float64 { return real(v)*real(v) + imag(v)*imag(v) }
				for plane, term := range []float64{real(product), imag(product), power(xy), power(z)} {
					want.Planes[plane][i] = T(term)
					want.Totals[plane] += T(term)
				}
			}
			Best[T](planes == 4)(&got, &rows[0], &rows[2*Run], &rows[4*Run], weights)
			require.Equal(t, want.Planes[:planes], got.Planes[:planes])
			require.Equal(t, want.Totals[:planes], got.Totals[:planes])
		}
	}
}

func TestEveryKernelGivesTheTermsAndTheirTotals(t *testing.T) {
	eachKernel(t, checkTerms[float32], checkTerms[float64])
}

func checkExchange[T Float](t *testing.T) {
	normal := rand.New(rand.NewPCG(3, 4)).NormFloat64
	rows, weights := draw[T](2*Run*10, normal), draw[T](8, normal)
	var one, other Terms[T]
	Best[T](true)(&one, &rows[0], &rows[2*Run], &rows[4*Run], weights)
	Best[T](true)(&other, &rows[2*Run], &rows[0], &rows[4*Run], weights)
	require.Equal(t, one, other)
}

func TestExchangingXAndYChangesNoBit(t *testing.T) {
	eachKernel(t, checkExchange[float32], checkExchange[float64])
}

func TestAddToTakesOnlyItsSamples(t *testing.T) {
	terms := Terms[float64]{Totals: [4]float64{100, 200}}
	for i := range Run {
		terms.Planes[0][i], terms.Planes[1][i] = 1, float64(i)
	}
	for bounds, want := range map[[2]int][]float64{{0, Run}: {101, 202}, {3, 6}: {4, 14}, {70, 6}: {1, 2}, {5, -90}: {1, 2}} {
		sums := []float64{1, 2}
		terms.AddTo(sums, bounds[0], bounds[1])
		require.Equal(t, want, sums)
	}
}
