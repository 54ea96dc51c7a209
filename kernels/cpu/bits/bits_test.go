package bits

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func drawn[T any](count int, draw func() T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = draw()
	}
	return values
}

func TestKernelsCountEachBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const pitch = Strip + 3
	for _, draw := range []func() uint32{random.Uint32, func() uint32 { return math.MaxUint32 }} {
		for _, size := range [][3]int{{1, 1, 1}, {3, 9, 31}, {4, 16, 32}, {8, 17, 63}, {13, Strip, 5}, {9, 2, Run}} {
			rows, cols, depth := size[0], size[1], size[2]
			x, y := drawn(rows*XPitch, draw), drawn(depth*YPitch, draw)
			for _, kernel := range Kernels() {
				counts := slices.Repeat([]float64{-1}, (rows+1)*pitch)
				kernel.Count(x, y, counts, pitch, rows, cols, depth, true)
				kernel.Count(x, y, counts, pitch, rows, cols, depth, false)
				for at, got := range counts {
					switch i, j := at/pitch, at%pitch; {
					case i < rows && j < cols:
						shared := 0
						for bit := range 32 * depth {
							shared += int(x[i*XPitch+bit/32] & y[bit/32*YPitch+j] >> (bit % 32) & 1)
						}
						require.Equal(t, float64(2*shared), got, "%s %v", kernel.Name, size)
					case i == rows || j >= (cols+MostCols-1)/MostCols*MostCols:
						require.Equal(t, -1.0, got, "%s %v", kernel.Name, size)
					}
				}
			}
		}
	}
}

func TestPackFollowsTheMaskInEveryLayout(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, size := range []int{1, 2, 4, 8} {
		for _, shape := range [][2]int{{1, 1}, {3, 31}, {8, 32}, {9, 33}, {2, 95}, {32, 1}, {70, 64}, {Band + 11, 41}} {
			rows, cols, pitch := shape[0], shape[1], (shape[1]+31)/32+1
			for _, strides := range [][2]int{{cols + 1, 1}, {1, rows + 1}, {2 * cols, 2}, {2, 2 * rows}} {
				// An element has one bit set. The mask leaves out the upper half of those, so that half are false.
				bytes, want := make([]byte, 1+2*(rows+1)*(cols+1)*size), make([]uint32, rows*pitch)
				for i := range rows {
					want[(i+1)*pitch-1] = 7
					for j := range cols {
						bit := random.IntN(8 * size)
						if bytes[1+(i*strides[0]+j*strides[1])*size+bit/8] = 1 << (bit % 8); bit%8 < 4 {
							want[i*pitch+j/32] |= 1 << (j % 32)
						}
					}
				}
				from := Rows{unsafe.Pointer(&bytes[1]), rows, cols, strides[0] * size, strides[1] * size, size, 0x0f0f0f0f0f0f0f0f}
				for _, routine := range []func([]uint32, int, Rows){Pack, pack} {
					got := slices.Repeat([]uint32{7}, len(want))
					routine(got, pitch, from)
					require.Equal(t, want, got, fmt.Sprint(size, shape, strides))
				}
			}
		}
	}
}

func TestQuotientsOfEveryTable(t *testing.T) {
	const columns = 9.0
	jaccard, dice := Ratio{Linear{-2, 1, 0}, Linear{-1, 1, 0}, 1}, Ratio{Linear{-2, 1, 0}, Linear{0, 1, 0}, 0}
	zeroOr := func(dividend, divisor float64) float64 {
		if dividend == 0 {
			return 0
		}
		return dividend / divisor
	}
	for _, c := range []struct {
		apply func(both, y []float64, x, columns float64)
		want  func(both, onlyX, onlyY float64) float64
	}{
		{jaccard.Apply, func(b, x, y float64) float64 { return zeroOr(x+y, b+x+y) }},
		{dice.Apply, func(b, x, y float64) float64 { return (x + y) / (2*b + x + y) }},
		{Yule, func(b, x, y float64) float64 { return zeroOr(2*x*y, x*y+b*(columns-b-x-y)) }},
	} {
		for x := 0.0; x <= columns; x++ {
			var both, y, want []float64
			for b := 0.0; b <= x; b++ {
				for onlyY := 0.0; x+onlyY <= columns; onlyY++ {
					both, y, want = append(both, b), append(y, b+onlyY), append(want, c.want(b, x-b, onlyY))
				}
			}
			c.apply(both, y, x, columns)
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(both)) // which tells -0 from 0, and takes NaN for NaN
		}
	}
}
