package fft

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func noise(count int) []float64 {
	random, values := rand.New(rand.NewPCG(uint64(count), 1)), make([]float64, count)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

// eachPlan runs a test for every kernel and every length up to one that needs three depths of recursion.
func eachPlan(t *testing.T, wrap Wrap, test func(t *testing.T, p *Plan, n int)) {
	for _, k := range kernels() {
		for n := k.lanes() * k.lanes(); n <= 1<<15; n *= 2 {
			t.Run(fmt.Sprint(k.name, "/", n), func(t *testing.T) { test(t, newPlan(n, wrap, k), n) })
		}
	}
}

func TestForwardIsTheDFT(t *testing.T) {
	eachPlan(t, Cyclic, func(t *testing.T, p *Plan, n int) {
		x := noise(2 * n)
		spectrum := slices.Clone(x)
		p.Forward(spectrum)
		for bin := 0; bin < n; bin += n/32 + 1 {
			var want complex128
			for i := range n {
				sin, cos := math.Sincos(-2 * math.Pi * float64(bin*i%n) / float64(n))
				want += complex(x[i], x[n+i]) * complex(cos, sin)
			}
			require.InDelta(t, real(want), spectrum[p.Position(bin)], 1e-15*float64(n))
			require.InDelta(t, imag(want), spectrum[n+p.Position(bin)], 1e-15*float64(n))
		}
	})
}

func TestInverseUndoesForwardAndStaysInBounds(t *testing.T) {
	eachPlan(t, RightAngle, func(t *testing.T, p *Plan, n int) {
		x := noise(2*n + 2)
		guarded := slices.Clone(x)
		p.Forward(guarded[1:])
		p.Inverse(guarded[1:])
		for i := 1; i <= 2*n; i++ {
			guarded[i] /= float64(n)
		}
		require.InDeltaSlice(t, x, guarded, 1e-14)
	})
}

func TestRightAngleConvolvesRealValuesWithASignChangeAtTheWrap(t *testing.T) {
	eachPlan(t, RightAngle, func(t *testing.T, p *Plan, n int) {
		x, y := noise(2*n), noise(2*n + 1)[1:]
		xs, ys, twice := slices.Clone(x), slices.Clone(y), make([]float64, 2*n)
		p.Forward(xs)
		p.Forward(ys)
		p.Multiply(twice, xs, ys)
		p.MultiplyAdd(twice, xs, ys)
		p.Inverse(twice)
		for k := 0; k < 2*n; k += n/16 + 1 {
			want := 0.0
			for i, v := range x {
				want += math.Copysign(1, float64(k-i)) * v * y[(k-i+2*n)%(2*n)]
			}
			require.InDelta(t, want, twice[k]/float64(2*n), 2e-15*float64(n))
		}
	})
}

func TestAssemblyAgreesWithItsTwin(t *testing.T) {
	eachPlan(t, RightAngle, func(t *testing.T, p *Plan, n int) {
		plain, got, want := newPlan(n, RightAngle, twin(p.kernel.leafLevels)), noise(2*n), noise(2*n)
		p.Forward(got)
		plain.Forward(want)
		require.InDeltaSlice(t, want, got, 1e-14*math.Sqrt(float64(n)))
		p.Inverse(got)
		plain.Inverse(want)
		require.InDeltaSlice(t, want, got, 1e-14*float64(n))
	})
}

func TestForKeepsItsPlansAndRefusesOtherLengths(t *testing.T) {
	require.Same(t, For(2, Cyclic), For(2, Cyclic))
	require.NotSame(t, For(2, Cyclic), For(2, RightAngle))
	for _, length := range []int{0, 3, 2 * MaxLength} {
		require.Panics(t, func() { For(length, Cyclic) })
	}
}

func BenchmarkForwardAndInverse(b *testing.B) {
	for _, k := range kernels() {
		for _, levels := range []int{8, 10, 12, 14, 16, 18, 21} {
			b.Run(fmt.Sprint(k.name, "/", 1<<levels), func(b *testing.B) {
				p, values := newPlan(1<<levels, RightAngle, k), make([]float64, 2<<levels)
				for b.Loop() {
					p.Forward(values)
					p.Inverse(values)
				}
				b.ReportMetric(float64(b.N*levels*len(values))/b.Elapsed().Seconds()/1e9, "Gvalue-levels/s")
			})
		}
	}
}
