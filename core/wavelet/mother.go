package wavelet

import (
	"math"
	"sort"
	"sync"

	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
)

// mother is a wavelet, described by its gain H at each ratio r of a frequency to the row's own. It also has the limits
// within which each shortcut keeps its error under e^-depth. WaveletMother in wavelet_rows.cu is the same on a GPU.
type mother struct {
	morlet bool
	kappa  float64 // 2π f0
	depth  float64
	order  int // of the interpolations
	// H is negligible unless low < r < high. Morlet's formula is continued to negative r, since that keeps it smooth.
	low, high float64
	// radius is the largest a for which a row at c (1 + a u) can be interpolated over -1 ≤ u ≤ 1.
	radius float64
}

// trials is how many values of a bound's free parameter are tried. Any value gives a true bound.
const trials = 16

func newMother(morlet bool, f0 float64, dtype array.DType) mother {
	m := mother{morlet: morlet, kappa: 2 * math.Pi * f0, depth: 52 * math.Ln2, order: orderOf(dtype)}
	if dtype == array.Complex64 {
		m.depth = 23 * math.Ln2
	}
	width := m.width()
	switch {
	case !morlet:
		m.low, m.high = math.Exp(-width), math.Exp(width)
	case width > 1: // the second term matters
		m.low, m.high = -math.Sqrt(width*width-1), 1+width
	default:
		m.low, m.high = 1-width, 1+width
	}
	m.radius = m.chebyshevRadius()
	return m
}

// width returns the x at which exp(-(κx)²/2) becomes negligible.
func (m mother) width() float64 { return math.Sqrt(2*m.depth) / m.kappa }

// gains fills up to a piece of values with H(x/centre), for x from the first on in steps of 1.
func (m mother) gains(to []float64, first, centre float64) {
	clear(to)
	above := sort.Search(len(to), func(i int) bool { return (first+float64(i))/centre > m.low })
	to, first = to[above:], first+float64(above)
	to = to[:sort.Search(len(to), func(i int) bool { return !((first+float64(i))/centre < m.high) })]
	var room [piece]float64
	values := room[:array.RoundUp(len(to), 4)] // so that a gain has the same bits in any piece
	for i := range values {
		values[i] = first + float64(i)
	}
	if m.morlet {
		pairs.Divide(values, centre)
		m.morletGains(values)
	} else {
		pairs.Logs(values, centre)
		pairs.Gaussians(values, m.kappa)
	}
	copy(to, values)
}

// morletGains replaces up to a piece of ratios with H.
func (m mother) morletGains(values []float64) {
	var room [2][piece]float64
	ratios, seconds := room[0][:copy(room[0][:], values)], room[1][:copy(room[1][:], values)]
	pairs.Subtract(values, 1)
	pairs.Gaussians(values, m.kappa)
	pairs.Gaussians(seconds, m.kappa)
	kappa2 := m.kappa * m.kappa
	weight := math.Exp(-0.5 * kappa2)
	for i, ratio := range ratios {
		if kappa2*ratio < 1 { // the two terms would cancel
			values[i] *= -math.Expm1(-kappa2 * ratio)
		} else {
			values[i] -= weight * seconds[i]
		}
	}
}

// blendHalo is the samples in which the response to the blend of gainsAt falls to rounding: it is exp(-(πt/24)²).
const blendHalo = 48

// gainsAt fills up to a piece of values with the gains of the bins of a level's tiles from the first on, for a row whose
// frequency is at the bin centre.
//
// H ends abruptly at half the sample rate, and a filter with that edge would never die away in time. But an analytic signal
// has nothing in the upper half of the bins, so the gain there is free. It goes smoothly from H's continuation beyond half
// the sample rate to its continuation below zero, as the level's blend says.
func (m mother) gainsAt(to []float64, l *level, centre float64, first int, blend func(bin int) float64) {
	m.gains(to, float64(first), centre)
	half := max(first, (l.length+1)/2)
	upper := to[min(half-first, len(to)):]
	if l.periodic || len(upper) == 0 {
		clear(upper)
		return
	}
	var room [piece]float64
	m.gains(room[:len(upper)], float64(half-l.length), centre)
	for i, above := range upper {
		if below := room[i]; above != 0 || below != 0 {
			upper[i] = below + (above-below)*0.5*blend(half+i)
		}
	}
}

// blend falls from 2 to 0 over the upper half of the bins.
func (l level) blend(bin int) float64 { return math.Erfc(24 * (float64(bin)/float64(l.length) - 0.75)) }

// tabulatedBlend returns blend. Unless the tiles are long, it computes each value only once for all rows.
func (l level) tabulatedBlend() func(bin int) float64 {
	const longest = 1 << 16
	if l.length > longest {
		return l.blend
	}
	half := l.length / 2
	table := sync.OnceValue(func() []float64 {
		values := make([]float64, l.length-half)
		for i := range values {
			values[i] = l.blend(half + i)
		}
		return values
	})
	return func(bin int) float64 { return table()[bin-half] }
}

// band returns the bins outside which gainsAt is zero. Negative ones count from the tile's end.
func (m mother) band(l *level, centre float64) span {
	length := float64(l.length)
	first, end := max(math.Floor(m.low*centre), -length/2), min(math.Floor(m.high*centre)+1, length)
	if l.periodic {
		first, end = max(first, 0), min(end, math.Ceil(length/2))
	}
	first = min(first, end)
	return span{First: int(first), Count: min(int(end-first), l.length)}
}

// cycles returns after how many of a row's cycles, to each side, its response to an impulse is negligible.
//
// Morlet's response is a Gaussian. For the lognormal, turn the path of the inverse transform to r = e^(s+iy). At τ cycles the
// integrand is then exp(-κ²(s²-y²)/2 - 2πτ e^s sin y). It is greatest at s = -d, where κ²d = 2πτ e^-d sin y, and is
// e^-depth there if d² + 2d = y² + width².
func (m mother) cycles() float64 {
	width := m.width()
	if m.morlet {
		return m.kappa * m.kappa * width / (2 * math.Pi)
	}
	least := math.Inf(1)
	for i := range trials {
		y := min(math.Pi/2, width) * float64(i+1) / trials
		d := math.Sqrt(1+y*y+width*width) - 1
		least = min(least, m.kappa*m.kappa*d*math.Exp(d)/(2*math.Pi*math.Sin(y)))
	}
	return least
}

// slowEnough returns the highest frequency of a row, in cycles a sample, that can be interpolated in time.
//
// Between the middle two of K evenly spaced points, the error for a wave of frequency ν is at most (πν)^K C(K, K/2) / 2^K.
// The row holds the wave at r times its frequency with the gain H(r), so the greatest H(r) r^K decides.
func (m mother) slowEnough() float64 {
	k, kappa2 := float64(m.order), m.kappa*m.kappa
	logPeak := k * k / (2 * kappa2)
	if m.morlet {
		r := (1 + math.Sqrt(1+4*k/kappa2)) / 2
		logPeak = k*math.Log(r) - kappa2*(r-1)*(r-1)/2
	}
	logCentral := -0.5 * math.Log(math.Pi*k/2) // Stirling's bound of C(K, K/2) / 2^K
	return math.Exp(-(m.depth+logPeak+logCentral)/k) / math.Pi
}

// chebyshevRadius finds radius. If a function is analytic and at most M within the Bernstein ellipse ρ, interpolating it at K
// Chebyshev points is off by about 4 M ρ^-K. That ellipse turns the row's frequency by at most the angle y, where
// sin y = a (ρ + 1/ρ) / 2, and M is the greatest |H| along a ray at that angle.
func (m mother) chebyshevRadius() (widest float64) {
	for i := range trials {
		y := min(m.width(), 0.99*math.Pi/4) * float64(i+1) / trials
		logPeak := m.kappa * m.kappa * y * y / 2
		if m.morlet {
			logPeak = math.Ln2 + math.Pow(m.kappa*math.Sin(y), 2)/(2*math.Cos(2*y))
		}
		rho := math.Exp((math.Log(4) + logPeak + m.depth) / float64(m.order))
		widest = max(widest, 2*math.Sin(y)/(rho+1/rho))
	}
	return widest
}

// intervalRatio returns the ratio of the two ends of an interval of frequencies that share their Chebyshev points.
func (m mother) intervalRatio() float64 { return (1 + m.radius) / (1 - m.radius) }
