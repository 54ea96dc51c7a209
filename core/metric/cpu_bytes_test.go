package metric

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
)

// drawBytes returns a set in either order. Half of its rows hold only the ends of the range, which give the largest sums.
func drawBytes(t *rapid.T, random *rand.Rand, dtype array.DType, cols int) array.Matrix {
	rows, least := rapid.IntRange(1, 40).Draw(t, "rows"), byte(0)
	if dtype == array.Int8 {
		least = 0x80
	}
	base := unsafe.Pointer(&make([]byte, rows*cols)[0])
	set := array.Dense(base, dtype, rows, cols)
	if rapid.Bool().Draw(t, "column-major") {
		set = array.Dense(base, dtype, cols, rows).T()
	}
	for row := range rows {
		for col := range cols {
			*(*byte)(set.At(row, col)) = [...]byte{least, byte(random.Uint32()), least - 1, byte(random.Uint32())}[row%4]
		}
	}
	return set
}

func TestSumsOfBytesAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		name := rapid.SampledFrom([]string{"euclidean", "sqeuclidean", "dot"}).Draw(t, "metric")
		cols := rapid.SampledFrom([]int{leastByteDims, 45, pairs.Run, pairs.Run + 1, 2*pairs.Run + 40}).Draw(t, "columns")
		types := rapid.SampledFrom([]array.DType{array.Int8, array.Uint8})
		x, y := drawBytes(t, random, types.Draw(t, "x"), cols), drawBytes(t, random, types.Draw(t, "y"), cols)
		p := Problem{metric: metrics[name], X: Points{Matrix: x}, Y: Points{Matrix: y}, Working: array.Float64}
		require.Equal(t, x.DType == y.DType, p.sumsBytes())

		summer := NewCPUSummer[float64](p, Tiling{TileRows: x.Rows, TileCols: y.Rows}, func(float64) {})
		scratch := make([]float64, summer.ScratchBytes()/8)
		fill(scratch, math.NaN())
		out, err := summer.Compute(unsafe.Pointer(&scratch[0]), func() error { return nil }, Tile{0, 0, x.Rows, y.Rows})
		require.NoError(t, err)
		a, b := make([]int64, cols), make([]int64, cols)
		for pair := range x.Rows * y.Rows {
			i, j := pair/y.Rows, pair%y.Rows
			x.LoadIntegers(a, i, 0)
			y.LoadIntegers(b, j, 0)
			var sum, product int64
			for k := range a {
				sum, product = sum+(a[k]-b[k])*(a[k]-b[k]), product+a[k]*b[k]
			}
			want := map[string]float64{"euclidean": math.Sqrt(float64(sum)), "sqeuclidean": float64(sum), "dot": float64(-product)}[name]
			if got := out.FloatAt(i, j); math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("pair (%d, %d) is %v, not %v", i, j, got, want)
			}
		}
	})
}
