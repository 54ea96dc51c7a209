package metric

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
)

// The bindings' tests reach only the best kernel of the machine they run on; this drives all the others too.
func checkEveryKernel[T pairs.Float](t *testing.T, dtype array.DType, tolerance float64) {
	const rows = 301
	random := rand.New(rand.NewPCG(3, 4))
	for _, columns := range []int{3, 300} {
		x := make([]T, rows*columns)
		for i := range x {
			x[i] = T(100 + random.NormFloat64())
		}
		want := make([]float64, rows*rows)
		for pair := range want {
			for k := range columns {
				want[pair] = math.Hypot(want[pair], float64(x[pair/rows*columns+k])-float64(x[pair%rows*columns+k]))
			}
		}
		for _, kernel := range pairs.Kernels[T](pairs.Squares) {
			set := Points{Matrix: array.Dense(unsafe.Pointer(&x[0]), dtype, rows, columns)}
			p := Problem{metric: metrics["euclidean"], X: set, Y: set, Working: dtype}
			summer := NewCPUSummer[T](p, Tiling{TileRows: rows, TileCols: rows}, func(float64) {})
			summer.kernels = &pairs.Set[T]{pairs.Squares: kernel}
			scratch := array.Row(make([]float64, summer.ScratchBytes()/8))
			out, err := summer.Compute(scratch.Base, func() error { return nil }, Tile{0, 0, rows, rows})
			require.NoError(t, err)
			for pair := range want {
				if got := out.FloatAt(pair/rows, pair%rows); !(math.Abs(got-want[pair]) <= tolerance*want[pair]) {
					require.Failf(t, kernel.Name, "pair %d of %d columns is %v, not %v", pair, columns, got, want[pair])
				}
			}
		}
	}
}

func TestEveryKernelInFloat32(t *testing.T) { checkEveryKernel[float32](t, array.Float32, 2e-6) }
func TestEveryKernelInFloat64(t *testing.T) { checkEveryKernel[float64](t, array.Float64, 1e-14) }

// Each run would otherwise prefetch whole rows, which takes time in proportion to the square of their length.
func TestARunOfALongerRowIsNotPrefetched(t *testing.T) {
	for _, rows := range []int{1, 2} {
		require.True(t, worthPrefetching(array.Dense(nil, array.Float64, rows, pairs.Run)))
		require.False(t, worthPrefetching(array.Dense(nil, array.Float64, rows, 1<<21).Block(0, 0, rows, pairs.Run)))
	}
}
