package pairs

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Small integers make every sum exact, so each kernel must match the plain loop to the bit.
func checkKernels[T Float](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fill := func(length, misalign int) []T {
		values := make([]T, misalign+length)[misalign:]
		for i := range values {
			values[i] = T(random.IntN(101) - 50)
		}
		return values
	}
	for _, k := range Kernels[T](Squares) {
		for misalign, depth := range []int{1, 2, 7, 64, Run - 1, Run} {
			blocks, pitch := 1+misalign+misalign/5, k.Cols+3
			x, y := fill(blocks*k.Rows*XPitch, misalign), fill(depth*k.Cols, misalign)
			sums := fill((blocks*k.Rows+2)*pitch, misalign) // a row of guards at each end
			want, inputs := slices.Clone(sums), slices.Concat(x, y)
			for i := range blocks * k.Rows {
				for j := range k.Cols {
					var sum float64
					for c := range depth {
						sum += math.Pow(float64(x[i*XPitch+c]-y[c*k.Cols+j]), 2)
					}
					want[(i+1)*pitch+j] = T(sum)
				}
			}
			k.Sum(x, y, nil, nil, sums[pitch:], pitch, blocks, depth, 0, 0)
			require.Equal(t, want, sums, "%s at depth %d", k.Name, depth)
			require.Equal(t, inputs, slices.Concat(x, y))

			for j := pitch; j < pitch+k.Cols; j++ {
				want[j] = T(math.Sqrt(float64(want[j])))
			}
			k.Roots(sums[pitch:][:k.Cols])
			require.Equal(t, want, sums, k.Name)
		}
	}
}

func checkTerm[T Float](t *testing.T, term Term, b T, tolerance float64) {
	random := rand.New(rand.NewPCG(3, uint64(term)))
	fill := func(length int) []T {
		values := make([]T, 1+length)[1:]
		for i := range values {
			values[i] = T(max(0, random.IntN(9)-2)) / 4
			if term != Divergence && random.IntN(2) == 0 {
				values[i] = -values[i]
			}
		}
		return values
	}
	kernels := Kernels[T](term)
	twin := kernels[len(kernels)-1]
	for _, k := range kernels {
		for _, depth := range []int{1, 7, Run} {
			const blocks = 2
			pitch := k.Cols + 3
			x, y, weights := fill(blocks*k.Rows*XPitch), fill(depth*k.Cols), make([]T, depth)
			for c := range weights {
				weights[c] = T(c+1) / 8
			}
			if term != Power { // its NaN comes from the scale
				x[XPitch+depth/2] = T(math.NaN())
			}
			sums := slices.Repeat([]T{-1}, (blocks*k.Rows+2)*pitch) // a row of guards at each end
			scales := slices.Repeat([]T{3}, len(sums))
			k.Sum(x, y, weights, scales, sums[pitch:], pitch, blocks, depth, 1.5, b)
			for at, got := range sums {
				want, i, j := []T{-1, 0, 0, 0}, at/pitch-1, at%pitch
				if i >= 0 && i < blocks*k.Rows && j < k.Cols {
					strip := make([]T, depth*twin.Cols)
					for c := range depth {
						strip[c*twin.Cols] = y[c*k.Cols+j]
					}
					twin.Sum(x[i*XPitch:], strip, weights, scales, want, twin.Cols, 1, depth, 1.5, b)
				}
				require.InDelta(t, float64(want[0]), float64(got), tolerance*(1+math.Abs(float64(want[0]))),
					"%s of %s at depth %d, pair (%d, %d)", term, k.Name, depth, i, j)
			}
		}
	}
}

func TestEveryTermMatchesItsTwin(t *testing.T) {
	for term := WeightedSquares; term < Terms; term++ {
		for b := range 2 {
			checkTerm(t, term, float32(b), 2e-6)
			checkTerm(t, term, float64(b), 4e-15)
		}
	}
}

func checkSkip[T Float](t *testing.T) {
	for length := range 70 {
		values := slices.Repeat([]T{2}, length)
		require.Equal(t, length, Skip(values, 1))
		require.Zero(t, Skip(values, T(math.NaN())))
		for at := length - 1; at >= 0; at-- {
			values[at] = []T{0, 1, T(math.NaN())}[at%3]
			require.Equal(t, at, Skip(values, 1))
		}
	}
}

func TestSkip(t *testing.T) {
	checkSkip[float32](t)
	checkSkip[float64](t)
}

func TestFloat32Kernels(t *testing.T) { checkKernels[float32](t) }
func TestFloat64Kernels(t *testing.T) { checkKernels[float64](t) }
