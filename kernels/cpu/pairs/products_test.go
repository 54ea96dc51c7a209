package pairs

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

var depths = []int{1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 46, Run - 1, Run}

func drawn[T Float](length int, draw func() float64) []T {
	values := make([]T, length)
	for i := range values {
		values[i] = T(draw())
	}
	return values
}

// rowsAmidNaN returns rows that are depth+1 apart, so that a kernel which reads past one gives NaN.
func rowsAmidNaN[T Float](rows, depth int, draw func() float64) []T {
	values := drawn[T](rows*(depth+1), draw)
	for row := range rows {
		values[row*(depth+1)+depth] = T(math.NaN())
	}
	return values
}

func bytesOf[T Float](values []T) *byte { return (*byte)(unsafe.Pointer(&values[0])) }

func checkListed[T Float](t *testing.T) {
	random, size := rand.New(rand.NewPCG(5, 6)), int(unsafe.Sizeof(T(0)))
	for _, term := range []Term{Squares, WeightedSquares, Product} {
		for _, k := range Kernels[T](term) {
			for _, depth := range depths {
				x, y := rowsAmidNaN[T](k.Rows, depth, random.NormFloat64), rowsAmidNaN[T](k.Cols, depth, random.NormFloat64)
				weights := drawn[T](depth+3, random.Float64)
				rows, strip, block := make([]T, k.Rows*XPitch), make([]T, depth*k.Cols), make([]T, k.Rows*k.Cols)
				for c := range depth {
					for i := range k.Rows {
						rows[i*XPitch+c] = x[i*(depth+1)+c]
					}
					for j := range k.Cols {
						strip[c*k.Cols+j] = y[j*(depth+1)+c]
					}
				}
				k.Sum(rows, strip, weights, block, block, k.Cols, 1, depth, 0, 0)

				var xs, ys []int
				var want []T
				for range 3 * ListedGroup {
					i, j := random.IntN(k.Rows), random.IntN(k.Cols)
					xs, ys, want = append(xs, i*(depth+1)*size), append(ys, j*(depth+1)*size), append(want, block[i*k.Cols+j])
				}
				got := make([]T, len(want)+1)
				k.Listed(bytesOf(x), bytesOf(y), xs, ys, weights, got[:len(want)], depth, 0, 0)
				require.Equal(t, append(want, 0), got, "%v, %s, at depth %d", term, k.Name, depth)
			}
		}
	}
}

func TestListedPairsHaveTheBitsOfABlock(t *testing.T) {
	checkListed[float32](t)
	checkListed[float64](t)
}

// smallIntegers make every sum exact, in any order.
func smallIntegers(random *rand.Rand) func() float64 {
	return func() float64 { return float64(random.IntN(9) - 4) }
}

func checkPack[T Float](t *testing.T) {
	const rows, gain, most = 5, -0.5, 1 << 20
	draw := smallIntegers(rand.New(rand.NewPCG(7, 8)))
	for _, kernel := range []Pack[T]{BestPack[T](), pack[T]} {
		for _, depth := range depths {
			pitch := (depth + PackStep - 1) / PackStep * PackStep
			padding := make([]T, pitch-depth)
			from, centre, factors := rowsAmidNaN[T](rows, depth, draw), append(drawn[T](depth, draw), padding...), append(drawn[T](depth, draw), padding...)
			from[depth+1], from[3*(depth+1)], factors[0] = 2000, T(math.Inf(1)), 1
			to, starts := make([]float32, rows*pitch), make([]float32, rows)
			kernel(to, starts, pitch, bytesOf(from), (depth+1)*int(unsafe.Sizeof(from[0])), depth, centre, factors, gain, most)
			for i, start := range starts {
				var norm float64
				for k := range depth {
					want := float64(from[i*(depth+1)+k]-centre[k]) * float64(factors[k])
					require.True(t, want == float64(to[i*pitch+k]), "row %d, column %d of %d", i, k, depth)
					norm += want * want
				}
				require.Equal(t, i == 1 || i == 3, math.IsNaN(float64(start)))
				require.True(t, norm >= most || float64(start) == gain*norm, "row %d at depth %d", i, depth)
			}
		}
	}
}

func TestPack(t *testing.T) {
	checkPack[float32](t)
	checkPack[float64](t)
}

func TestProducts(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	draw := smallIntegers(random)
	for _, k := range productKernels {
		require.True(t, MostPoints%k.Points == 0 && MostQueries%k.Queries == 0)
		for i, depth := range depths {
			queries, needs := drawn[float32](depth*k.Queries, draw), drawn[float32](k.Queries, draw)
			points, starts := rowsAmidNaN[float32](MostPoints, depth, draw), drawn[float32](MostPoints, draw)
			starts[3], starts[7], starts[8] = float32(math.NaN()), -1e6, -1e6
			if i%3 == 0 {
				needs[random.IntN(k.Queries)] = float32(math.NaN())
			}
			live, want := random.Uint64()%(1<<k.Queries)|1, []uint64{}
			var wantedSums []float32
			for point, start := range starts {
				var passed uint64
				for j, need := range needs {
					sum := start
					for c := range depth {
						sum += points[point*(depth+1)+c] * queries[c*k.Queries+j]
					}
					if wantedSums = append(wantedSums, sum); !(sum < need) {
						passed |= 1 << j
					}
				}
				if passed &= live; passed != 0 {
					want = append(want, uint64(point)<<32|passed)
				}
			}
			hits, stored := make([]uint64, MostPoints+1), make([]float32, len(wantedSums)+1)
			for _, sums := range [][]float32{nil, stored} {
				found := k.Products(queries, needs, points, starts, sums, depth+1, MostPoints/k.Points, depth, live, hits, 0, 64)
				require.Equal(t, want, hits[:found], "%s, %d queries, at depth %d", k.Name, k.Queries, depth)
				require.Zero(t, hits[MostPoints])
			}
			require.Zero(t, slices.Compare(append(wantedSums, 0), stored), "%s, %d queries, at depth %d", k.Name, k.Queries, depth)
		}
	}
}

func checkWithin[T Float](t *testing.T) {
	for _, length := range []int{1, WithinMost - 1, WithinMost} {
		for at := range length {
			for _, value := range []T{-1, 2, T(math.NaN())} {
				values := slices.Repeat([]T{3}, length)
				values[at] = value
				require.Equal(t, uint64(1)<<at, Within(values, 2))
				require.Equal(t, uint64(1)<<length-1, Within(values, T(math.NaN())))
			}
		}
	}
}

func TestWithin(t *testing.T) {
	checkWithin[float32](t)
	checkWithin[float64](t)
}
