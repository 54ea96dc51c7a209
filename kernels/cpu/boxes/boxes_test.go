package boxes

import (
	"cmp"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/kernels/cpu/pairs"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func drawValue[T pairs.Float](t *rapid.T) T {
	special := rapid.SampledFrom([]float64{0, 1, 1e30, math.Inf(1), math.Inf(-1), math.NaN()})
	return T(rapid.OneOf(rapid.Float64Range(-9, 9), rapid.Float64Range(-9, 9), special).Draw(t, "value"))
}

func sumsLikeItsTwin[T pairs.Float](t *rapid.T) {
	term := rapid.SampledFrom([]pairs.Term{pairs.Squares, pairs.WeightedSquares, pairs.Absolute, pairs.Largest}).Draw(t, "term")
	dims, kernel, twin := rapid.IntRange(1, MostDims).Draw(t, "dims"), Best[T](term), pairs.Best[T]()[term]
	var q Query[T]
	at, low, high, corners := make([]T, dims), make([][Width]T, dims), make([][Width]T, dims), make([][Width]T, dims)
	for dim := range dims {
		if at[dim], q.Weights[dim] = drawValue[T](t), 1; term != pairs.Squares {
			q.Weights[dim] = T(rapid.Float64Range(0.1, 9).Draw(t, "weight"))
		}
		for i := range Width {
			a, b := drawValue[T](t), drawValue[T](t)
			low[dim][i], high[dim][i] = min(a, b), max(a, b)
		}
	}
	var got Sums[T]
	q.MoveTo(at)
	q.Corners(corners, low, high)
	kernel.Sum(&got, &q, low, high)

	x, y, sums := make([]T, pairs.MostRows*pairs.XPitch), make([]T, dims*twin.Cols), make([]T, pairs.MostRows*twin.Cols)
	copy(x, at)
	for i := range Width {
		for dim := range dims {
			y[dim*twin.Cols] = corners[dim][i]
		}
		twin.Sum(x, y, q.Weights[:], sums, sums, twin.Cols, 1, dims, 0, 0)
		require.Zero(t, cmp.Compare(sums[0], got.Values[i]), "box %d has %v, not %v", i, got.Values[i], sums[0])
	}
	want := Sums[T]{Values: got.Values}
	want.Restart()
	require.Equal(t, want.left, got.left)
}

func TestASumHasTheBitsOfItsTwin(t *testing.T) {
	if kernel := Best[float32](pairs.Squares); !kernel.HasSum() {
		t.Skip("this processor has only the twins")
	}
	rapid.Check(t, sumsLikeItsTwin[float32])
	rapid.Check(t, sumsLikeItsTwin[float64])
}

func takesInOrder[T pairs.Float](t *rapid.T) {
	var s Sums[T]
	for i := range Width {
		s.Values[i] = T(math.Abs(float64(drawValue[T](t))))
	}
	for _, kernel := range []Kernel[T]{Best[T](pairs.Squares), {take: take[T]}} {
		s.Restart()
		taken, last := uint32(0), T(-1)
		for least, places := kernel.Take(&s); places != 0; least, places = kernel.Take(&s) {
			require.Greater(t, least, last)
			for i, value := range s.Values {
				require.Equal(t, value == least || (value != value && math.IsInf(float64(least), 1)), places>>i&1 == 1)
			}
			taken, last = taken|places, least
		}
		require.EqualValues(t, 1<<Width-1, taken)
	}
}

func TestValuesAreTakenInRisingOrder(t *testing.T) {
	rapid.Check(t, takesInOrder[float32])
	rapid.Check(t, takesInOrder[float64])
}
