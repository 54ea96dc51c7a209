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
	for _, k := range Kernels[T]() {
		for misalign, depth := range []int{1, 2, 7, 64, Run - 1, Run} {
			blocks, pitch := 1+misalign%3, k.Cols+3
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
			k.Squares(x, y, sums[pitch:], pitch, blocks, depth)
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

func TestFloat32Kernels(t *testing.T) { checkKernels[float32](t) }
func TestFloat64Kernels(t *testing.T) { checkKernels[float64](t) }
