package fft

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

// longest needs three depths of recursion.
const longest = 1 << 16

func noise[T Float](count int) []T {
	random, values := rand.New(rand.NewPCG(uint64(count), 1)), make([]T, count)
	for i := range values {
		values[i] = T(random.NormFloat64())
	}
	return values
}

// tolerance is for results of the given typical size, after the levels of a transform of length n.
func tolerance[T Float](n int, size float64) float64 {
	roundoff := 0x1p-53
	if unsafe.Sizeof(T(0)) == 4 {
		roundoff = 0x1p-24
	}
	return 10 * roundoff * size * math.Sqrt(float64(bits.Len(uint(n))))
}

func requireClose[T Float](t *testing.T, want, got []T, tolerance float64) {
	t.Helper()
	worst := 0.0
	for i := range want {
		worst = max(worst, math.Abs(float64(want[i]-got[i])))
	}
	require.InDelta(t, 0, worst, tolerance)
}

// wide is a number of twice float64's precision, as a sum of two.
type wide struct{ high, low float64 }

func (w *wide) addProduct(x float64, y wide) {
	product := float64(x * y.high)
	sum := w.high + product
	part := sum - w.high
	w.low += (w.high - (sum - part)) + (product - part) + math.FMA(x, y.high, -product) + x*y.low
	w.high = sum
}

// cosines holds cos(2πi/longest). The first angle comes from halving a right angle, and the others from
// Chebyshev's recurrence.
var cosines = sync.OnceValue(func() []wide {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(192) }
	step := number(0)
	for n := 4; n < longest; n *= 2 {
		step.Sqrt(step.Quo(step.Add(step, number(1)), number(2)))
	}
	table, before, now := make([]wide, longest), step, number(1)
	for i := range table {
		table[i].high, _ = now.Float64()
		table[i].low, _ = number(0).Sub(now, number(table[i].high)).Float64()
		next := number(2)
		before, now = now, next.Sub(next.Mul(next.Mul(next, step), now), before)
	}
	return table
})

func wideDFT[T Float](x []T, bin int) (float64, float64) {
	var re, im wide
	table, n := cosines(), len(x)/2
	for i := range n {
		angle := bin * i % n * (longest / n)
		cos, sin := table[angle], table[(angle+3*longest/4)%longest]
		re.addProduct(float64(x[i]), cos)
		re.addProduct(float64(x[n+i]), sin)
		im.addProduct(float64(x[n+i]), cos)
		im.addProduct(-float64(x[i]), sin)
	}
	return re.high + re.low, im.high + im.low
}

type planTest[T Float] func(t *testing.T, p *PlanOf[T], n int)

// eachPlan runs a test for both precisions, every kernel and every length.
func eachPlan(t *testing.T, wrap Wrap, double planTest[float64], single planTest[float32]) {
	eachPlanOf(t, wrap, double)
	eachPlanOf(t, wrap, single)
}

func eachPlanOf[T Float](t *testing.T, wrap Wrap, test planTest[T]) {
	// The twin of the widest vectors is there for processors that lack them.
	for _, k := range append(slices.Clone(precisionOf[T]().kernels), twin[T](bits.Len(maxLanes)-1)) {
		for n := k.lanes() * k.lanes(); n <= longest; n *= 2 {
			t.Run(fmt.Sprintf("%T/%s/%d lanes/%d", T(0), k.name, k.lanes(), n), func(t *testing.T) { test(t, newPlan(n, wrap, k), n) })
		}
	}
}

func TestForwardIsTheDFT(t *testing.T) { eachPlan(t, Cyclic, isTheDFT, isTheDFT) }

func isTheDFT[T Float](t *testing.T, p *PlanOf[T], n int) {
	x := noise[T](2 * n)
	spectrum := slices.Clone(x)
	p.Forward(spectrum)
	// Every bin of a short transform, and a few of a long one.
	for bin := 0; bin < n; bin += min(n*n>>17, n/8) | 1 {
		re, im := wideDFT(x, bin)
		require.InDelta(t, re, spectrum[p.Position(bin)], tolerance[T](n, math.Sqrt(float64(n))))
		require.InDelta(t, im, spectrum[n+p.Position(bin)], tolerance[T](n, math.Sqrt(float64(n))))
	}
}

func TestInverseUndoesForwardAndStaysInBounds(t *testing.T) { eachPlan(t, RightAngle, undoes, undoes) }

func undoes[T Float](t *testing.T, p *PlanOf[T], n int) {
	x := noise[T](2*n + 2)
	guarded := slices.Clone(x)
	p.Forward(guarded[1:])
	p.Inverse(guarded[1:])
	for i := 1; i <= 2*n; i++ {
		guarded[i] /= T(n)
	}
	requireClose(t, x, guarded, tolerance[T](n, 2))
}

func TestRightAngleConvolvesRealValuesWithASignChangeAtTheWrap(t *testing.T) {
	eachPlan(t, RightAngle, convolves, convolves)
}

func convolves[T Float](t *testing.T, p *PlanOf[T], n int) {
	x, y := noise[T](2*n), noise[T](2*n + 1)[1:]
	xs, ys, twice := slices.Clone(x), slices.Clone(y), make([]T, 2*n)
	p.Forward(xs)
	p.Forward(ys)
	p.Multiply(twice, xs, ys)
	p.MultiplyAdd(twice, xs, ys)
	p.Inverse(twice)
	for k := 0; k < 2*n; k += n/4 + 1 {
		var want wide
		for i, v := range x {
			want.addProduct(math.Copysign(1, float64(k-i))*float64(v), wide{high: float64(y[(k-i)&(2*n-1)])})
		}
		require.InDelta(t, want.high+want.low, twice[k]/T(2*n), tolerance[T](n, 2*math.Sqrt(float64(n))))
	}
}

func TestAssemblyAgreesWithItsTwin(t *testing.T) { eachPlan(t, RightAngle, agrees, agrees) }

func agrees[T Float](t *testing.T, p *PlanOf[T], n int) {
	plain, got, want := newPlan(n, RightAngle, twin[T](p.kernel.leafLevels)), noise[T](2*n), noise[T](2*n)
	p.Forward(got)
	plain.Forward(want)
	requireClose(t, want, got, tolerance[T](n, 2*math.Sqrt(float64(n))))
	p.Inverse(got)
	plain.Inverse(want)
	requireClose(t, want, got, tolerance[T](n, 2*float64(n)))
}

func TestPlansAreKeptAndOtherLengthsRefused(t *testing.T) {
	require.Same(t, PlanFor[float64](2, Cyclic), PlanFor[float64](2, Cyclic))
	require.Same(t, PlanFor[float32](2, Cyclic), PlanFor[float32](2, Cyclic))
	require.NotSame(t, PlanFor[float32](2, Cyclic), PlanFor[float32](2, RightAngle))
	for _, length := range []int{0, 3, 2 * MaxLength} {
		require.Panics(t, func() { PlanFor[float32](length, Cyclic) })
	}
}

func BenchmarkForwardAndInverse(b *testing.B) {
	b.Run("float64", forwardAndInverse[float64])
	b.Run("float32", forwardAndInverse[float32])
}

func forwardAndInverse[T Float](b *testing.B) {
	for _, k := range precisionOf[T]().kernels {
		for _, levels := range []int{8, 10, 12, 14, 16, 18, 21} {
			b.Run(fmt.Sprint(k.name, "/", 1<<levels), func(b *testing.B) {
				p, values := newPlan(1<<levels, RightAngle, k), make([]T, 2<<levels)
				for b.Loop() {
					p.Forward(values)
					p.Inverse(values)
				}
				b.ReportMetric(float64(b.N*levels*len(values))/b.Elapsed().Seconds()/1e9, "Gvalue-levels/s")
			})
		}
	}
}
