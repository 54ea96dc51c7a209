package fft

import (
	"fmt"
	"math"
	"math/big"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/host"
	"cuferry/core/pipeline"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) {
	host.LimitThreads(func(total int) int { return total })
	seeded.Main(m)
}

// wide is a complex number of 128 bits in each part.
type wide struct{ re, im *big.Float }

func number(x float64) *big.Float { return big.NewFloat(x).SetPrec(128) }

func widen(z complex128) wide { return wide{number(real(z)), number(imag(z))} }

func (a wide) plus(b wide) wide { return wide{number(0).Add(a.re, b.re), number(0).Add(a.im, b.im)} }

func (a wide) times(b wide) wide {
	product := func(x, y *big.Float) *big.Float { return number(0).Mul(x, y) }
	re, im := product(a.re, b.re), product(a.re, b.im)
	return wide{re.Sub(re, product(a.im, b.im)), im.Add(im, product(a.im, b.re))}
}

func (a wide) distance(z complex128) float64 {
	gap := a.plus(widen(-z))
	re, _ := gap.re.Float64()
	im, _ := gap.im.Float64()
	return math.Hypot(re, im)
}

// wideTurn is exp(πi ab/n), from the exponential's series.
func wideTurn(a, b, n int) wide {
	phase := new(big.Int).Mul(big.NewInt(int64(a)), big.NewInt(int64(b)))
	angle, _ := number(0).SetString("3.14159265358979323846264338327950288419716939937510")
	angle.Mul(angle, number(0).SetInt(phase.Mod(phase, big.NewInt(int64(2*n))))).Quo(angle, number(0).SetInt64(int64(n)))
	sum := widen(1)
	for k := 60; k > 0; k-- {
		sum = widen(1).plus(sum.times(wide{number(0), number(0).Quo(angle, number(float64(k)))}))
	}
	return sum
}

// wideBin is a bin of the DFT by Horner's rule.
func wideBin(x []complex128, bin int, direction Direction) wide {
	if direction == Forward {
		bin = -bin
	}
	w, sum := wideTurn(2, bin, len(x)), widen(0)
	for _, v := range slices.Backward(x) {
		sum = sum.times(w).plus(widen(v))
	}
	return sum
}

// batch is rows of noise that single precision holds exactly, and how to transform them.
type batch struct {
	Plan
	direction Direction
	rows      int
	// size is that of a GPU's pieces.
	size array.Bytes
}

func (b batch) String() string {
	return fmt.Sprintf("%v %d x %d to %d from %d by %d, inverse %v", b.Type, b.rows, b.N, b.Bins, b.First, b.length, b.direction)
}

func (b batch) input() ([]complex128, array.Matrix) {
	random, x := rand.New(rand.NewPCG(uint64(b.N), 1)), make([]complex128, b.rows*b.N)
	for i := range x {
		x[i] = complex128(complex64(complex(random.NormFloat64(), random.NormFloat64())))
	}
	return x, array.Dense(unsafe.Pointer(&x[0]), array.Complex128, b.rows, b.N)
}

// engine fills a dense matrix of the plan's type.
type engine func(t require.TestingT, b batch, to, from array.Matrix)

func onCPU(t require.TestingT, b batch, to, from array.Matrix) {
	job := pipeline.Job{CPU: func(call *pipeline.Call) error { return b.OnCPU(call, b.direction, to, from) }}
	_, err := pipeline.Run(job, pipeline.Options{Device: "cpu"})
	require.NoError(t, err)
}

func (b batch) transform(t require.TestingT, on engine, from array.Matrix) []complex128 {
	bins, narrow := make([]complex128, b.rows*b.Bins), make([]complex64, b.rows*b.Bins)
	if b.Type == array.Complex128 {
		on(t, b, array.Dense(unsafe.Pointer(&bins[0]), b.Type, b.rows, b.Bins), from)
		return bins
	}
	on(t, b, array.Dense(unsafe.Pointer(&narrow[0]), b.Type, b.rows, b.Bins), from)
	for i, v := range narrow {
		bins[i] = complex128(v)
	}
	return bins
}

// check compares some bins of the last row, and the more of them the shorter it is.
func (b batch) check(t require.TestingT, on engine) {
	x, from := b.input()
	bins, roundoff := b.transform(t, on, from)[(b.rows-1)*b.Bins:], 0x1p-53
	if b.Type == array.Complex64 {
		roundoff = 0x1p-24
	}
	tolerance := 10 * roundoff * math.Sqrt(float64(b.N*b.levels()))
	for k := b.Bins - 1; k >= 0; k -= b.Bins*min(b.N+200, 1000)/2500 | 1 {
		require.LessOrEqual(t, wideBin(x[(b.rows-1)*b.N:], b.First+k, b.direction).distance(bins[k]), tolerance, "bin %d of %v", k, b)
	}
}

var precisions = []array.DType{array.Complex64, array.Complex128}

// batches has each number of passes, with and without a chirp, and rows of one piece and of several.
func batches() (all []batch) {
	for i, dtype := range precisions {
		for j, p := range []Plan{
			New(dtype, 1), New(dtype, 2), New(dtype, 3), New(dtype, 8), New(dtype, 32), New(dtype, 64), New(dtype, 100),
			New(dtype, 1021), New(dtype, 2048), New(dtype, 3000), New(dtype, 8192), Part(dtype, 512, 250, 9, CPULength),
			Part(dtype, 1024, 700, 20, 64), Part(dtype, 9001, 8990, 11, 4096), Part(dtype, 5000, 3, 2, 16),
		} {
			all = append(all, batch{p, (i+j)%2 == 1, 3, p.Type.Bytes(2 * p.length)}, batch{p, (i+j)%2 == 0, 2, array.MiB})
		}
	}
	return all
}

func TestTheCPUComputesTheDFT(t *testing.T) {
	for _, b := range batches() {
		b.check(t, onCPU)
	}
}

func TestTheCPUHalvesWhatIsTooLongForItsButterflies(t *testing.T) {
	defer func(usual int) { longestPiece = usual }(longestPiece)
	longestPiece = 32
	for _, dtype := range precisions {
		for _, p := range []Plan{New(dtype, 64), New(dtype, 256), New(dtype, 77), Part(dtype, 700, 5, 70, 128)} {
			batch{Plan: p, direction: Inverse, rows: 2}.check(t, onCPU)
		}
	}
}

func drawBatch(t *rapid.T, dtype array.DType) batch {
	n := rapid.OneOf(rapid.IntRange(1, 300), rapid.SampledFrom([]int{4, 16, 128, 256})).Draw(t, "n")
	first := rapid.IntRange(0, n-1).Draw(t, "first")
	p := Part(dtype, n, first, rapid.IntRange(1, n-first).Draw(t, "bins"), 1<<rapid.IntRange(0, 12).Draw(t, "longest"))
	return batch{p, Direction(rapid.Bool().Draw(t, "inverse")), rapid.IntRange(1, 5).Draw(t, "rows"), 1 << rapid.IntRange(11, 16).Draw(t, "size")}
}

func TestAnyPartIsThoseBinsOfTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part := drawBatch(t, array.Complex128)
		whole := batch{Plan: New(part.Type, part.N), direction: part.direction, rows: part.rows}
		_, from := part.input()
		all := whole.transform(t, onCPU, from)
		for i, bin := range part.transform(t, onCPU, from) {
			require.Less(t, cmplx.Abs(bin-all[i/part.Bins*part.N+part.First+i%part.Bins]), 1e-13)
		}
	})
}

func TestTurnIsAccurateForAnyProduct(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 1<<56).Draw(t, "n")
		a, b := rapid.IntRange(0, 2*n).Draw(t, "a"), rapid.IntRange(0, n).Draw(t, "b")
		require.LessOrEqual(t, wideTurn(a, b, n).distance(Turn(a, b, n)), 3*0x1p-53)
	})
}

func TestPassesCoverEveryLevelAndEndWithATile(t *testing.T) {
	assert.Equal(t, []Pass{{0, 5}}, Passes(5))
	assert.Equal(t, []Pass{{0, 8}, {8, 11}}, Passes(19))
	assert.Equal(t, []Pass{{0, 4}, {4, 5}, {9, 11}}, Passes(20))
}

func TestThreadsShareALongRow(t *testing.T) {
	defer func(usual int) { leastLong = usual }(leastLong)
	leastLong = lines * lines
	inPlace := func(t require.TestingT, b batch, to, from array.Matrix) {
		for row := range to.Rows {
			for col := range to.Cols {
				to.Real().SetFloat(row, col, from.Real().FloatAt(row, col))
				to.Imag().SetFloat(row, col, from.Imag().FloatAt(row, col))
			}
		}
		job := pipeline.Job{CPU: func(call *pipeline.Call) error { return InPlace(call, b.direction, to) }}
		_, err := pipeline.Run(job, pipeline.Options{Device: "cpu"})
		require.NoError(t, err)
	}
	for i, n := range []int{128, 256, 300, 512, 4096, 8192} {
		for j, dtype := range precisions {
			batch{Plan: New(dtype, n), direction: (i+j)%2 == 1, rows: 2}.check(t, inPlace)
		}
	}
}
