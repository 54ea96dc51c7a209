package wavelet

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/stretchr/testify/require"

	"cuferry/core/array"
	"cuferry/core/fft"
)

// eachMother tries the bounds in single precision, where float64 can measure what they leave.
func eachMother(check func(m mother)) {
	for _, morlet := range []bool{false, true} {
		for _, f0 := range []float64{0.5, 1, 3, 10} {
			check(newMother(morlet, f0, array.Complex64))
		}
	}
}

const singleEpsilon = 0x1p-23

func (m mother) gain(ratio float64) float64 {
	var gain [1]float64
	m.gains(gain[:], ratio, 1)
	return gain[0]
}

func TestAGainHasTheSameBitsInAnyPiece(t *testing.T) {
	eachMother(func(m mother) {
		var all [piece - 1]float64
		m.gains(all[:], -50, 64)
		for i, gain := range all {
			require.Equal(t, math.Float64bits(m.gain(float64(i-50)/64)), math.Float64bits(gain), "%+v at %d", m, i)
		}
	})
}

func TestInterpolatingAcrossFrequencyLosesOnlyRounding(t *testing.T) {
	eachMother(func(m mother) {
		weights, table, worst := make([]float64, m.order), lagrangeTable[float64](m.order, chebyshevPoint), 0.0
		m.low, m.high = 0, math.Inf(1)
		for u := -1.0; u <= 1; u += 1.0 / 16 {
			lagrange(weights, table, u)
			for x := -6.0; x < 6; x += 1.0 / 8 {
				frequency := math.Exp(x / m.kappa)
				gap := m.gain(frequency / (1 + m.radius*u))
				for i, weight := range weights {
					gap -= weight * m.gain(frequency/(1+m.radius*table[i]))
				}
				worst = max(worst, math.Abs(gap))
			}
		}
		require.Less(t, worst, singleEpsilon, "%+v", m)
	})
}

func TestInterpolatingInTimeLosesOnlyRounding(t *testing.T) {
	eachMother(func(m mother) {
		weights, table := make([]float64, m.order), lagrangeTable[float64](m.order, evenPoint)
		lagrange(weights, table, 0.5)
		for frequency := 0.001; frequency < 0.5; frequency *= 1.01 {
			gap := cmplx.Rect(1, math.Pi*frequency)
			for i, weight := range weights {
				gap -= cmplx.Rect(weight, 2*math.Pi*frequency*table[i])
			}
			require.Less(t, cmplx.Abs(gap)*m.gain(frequency/m.slowEnough()), singleEpsilon, "%+v", m)
		}
	})
}

func TestAResponseEndsWithinItsHaloEvenAtHalfTheSampleRate(t *testing.T) {
	eachMother(func(m mother) {
		for _, frequency := range []float64{0.5, 0.3, 0.1} {
			halo := int(math.Ceil(m.cycles()/frequency)) + blendHalo
			l := &level{length: powerAbove(4 * halo)}
			blend := l.tabulatedBlend()
			for _, lag := range []int{halo, halo + 1, l.length - halo} {
				var response complex128
				for bin := range l.length {
					var gain [1]float64
					m.gainsAt(gain[:], l, frequency*float64(l.length), bin, blend)
					response += complex(gain[0], 0) * fft.Turn(2*bin, lag, l.length)
				}
				require.Less(t, cmplx.Abs(response)/float64(l.length), singleEpsilon*frequency, "%+v at %v", m, frequency)
			}
		}
	})
}
