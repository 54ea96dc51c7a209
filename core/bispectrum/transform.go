package bispectrum

import (
	"math"
	"math/bits"

	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/fft"
)

// samples fills a slice with a window's samples from an offset on, or says why the work should stop.
type samples func(to []float64, offset int) error

// transform finds some bins of the DFT of real windows.
type transform interface {
	// scratch returns the values that apply needs to work in.
	scratch() int
	// apply returns the bins, which lie in work.
	apply(work []float64, read samples) (re, im []float64, err error)
	// position returns where in re and im a bin lies.
	position(bin int) int
}

func hasPlainFFT(n int) bool { return n&(n-1) == 0 && n <= fft.MaxLength }

// plainFFT is for powers of two. Two windows could share one, but the louder's rounding would then swamp the other.
type plainFFT struct {
	plan *fft.Plan
	n    int
}

func (t plainFFT) scratch() int         { return 2 * t.n }
func (t plainFFT) position(bin int) int { return t.plan.Position(bin) }

func (t plainFFT) apply(work []float64, read samples) (re, im []float64, err error) {
	re, im = work[:t.n], work[t.n:2*t.n]
	if err := read(re, 0); err != nil {
		return nil, nil, err
	}
	clear(im)
	t.plan.Forward(work)
	return re, im, nil
}

// chirpZ is Bluestein's method, for any length. With c(t) = exp(-πi t²/n),
//
//	X[k] = c(k) Σ x[t] c(t) conj(c(k-t))
//
// which is a convolution. A long window goes through it in blocks, whose results are shifted in phase and added.
type chirpZ struct {
	n             int
	bins          span
	length, block int // of the convolution; of the samples that it takes at a time
	plan          *fft.Plan
	// Each has its real parts, then its imaginary parts.
	before, filter, after []float64
}

// cachedChirp is the longest convolution that fits a second-level cache.
const cachedChirp = 1 << 15

func newChirpZ(m *pipeline.Arena, n int, bins span) (*chirpZ, error) {
	wanted := min(n+bins.count-1, max(4*bins.count, cachedChirp), fft.MaxLength)
	t := &chirpZ{n: n, bins: bins, length: 1 << bits.Len(uint(wanted-1))}
	t.block, t.plan = min(n, t.length-bins.count+1), fft.For(t.length, fft.Cyclic)
	var err error
	table := func(count int, value func(i int) complex128) (values []float64) {
		if err == nil {
			values, err = pipeline.Allocate[float64](m, 2*count)
		}
		if err == nil {
			err = tabulate(m.Call, count, func(i int) {
				v := value(i)
				values[i], values[count+i] = real(v), imag(v)
			})
		}
		return values
	}
	t.before = table(t.block, func(i int) complex128 { return turn(-i, i, n) })
	t.after = table(bins.count, func(i int) complex128 {
		return turn(-bins.first-i, bins.first+i, n) * complex(1/float64(t.length), 0)
	})
	t.filter = table(t.length, func(i int) complex128 {
		if i >= bins.count {
			i -= t.length
		}
		return turn(bins.first+i, bins.first+i, n)
	})
	if err == nil {
		t.plan.Forward(t.filter)
	}
	return t, err
}

// turn returns exp(πi ab/n). The product is reduced in integers, so the angle is accurate however large that is.
func turn(a, b, n int) complex128 {
	high, low := bits.Mul64(uint64(wrapped(a, 2*n)), uint64(wrapped(b, 2*n)))
	phase := int(bits.Rem64(high, low, uint64(2*n)))
	if phase > n {
		phase -= 2 * n
	}
	sin, cos := math.Sincos(math.Pi * (float64(phase) / float64(n)))
	return complex(cos, sin)
}

func (t *chirpZ) scratch() int         { return 2 * (t.length + t.bins.count) }
func (t *chirpZ) position(bin int) int { return bin - t.bins.first }

func (t *chirpZ) apply(work []float64, read samples) (re, im []float64, err error) {
	count := t.bins.count
	re, im = work[2*t.length:][:count], work[2*t.length+count:][:count]
	clear(re)
	clear(im)
	for block := range (span{0, t.n}).pieces(t.block) {
		if err := read(work[:block.count], block.first); err != nil {
			return nil, nil, err
		}
		t.convolve(work, block.count)
		for i := range count {
			v := complex(work[i], work[t.length+i]) * complex(t.after[i], t.after[count+i])
			if block.first > 0 {
				v *= turn(-2*block.first, t.bins.first+i, t.n)
			}
			re[i], im[i] = re[i]+real(v), im[i]+imag(v)
		}
	}
	return re, im, nil
}

// convolve takes the samples at the start of work through the filter.
func (t *chirpZ) convolve(work []float64, count int) {
	re, im := work[:t.length], work[t.length:2*t.length]
	for i, v := range re[:count] {
		re[i], im[i] = v*t.before[i], v*t.before[t.block+i]
	}
	clear(re[count:])
	clear(im[count:])
	t.plan.Forward(work)
	t.plan.Multiply(work, work, t.filter)
	t.plan.Inverse(work)
}
