package bispectrum

import (
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// spectrum returns the bins of some signal. They are whole numbers, so products are exact in any order.
func spectrum(n int, seed uint64, isComplex bool) func(bin int) complex128 {
	random, bins := rand.New(rand.NewPCG(seed, 1)), make([]complex128, n)
	for i := range n/2 + 1 {
		re, im := float64(random.IntN(200)+1), float64(random.IntN(200)+1)
		if mirror := (n - i) % n; mirror == i {
			bins[i] = complex(re, 0)
		} else {
			bins[i], bins[mirror] = complex(re, im), complex(re, -im)
		}
	}
	for i := 0; i < n && isComplex; i++ {
		bins[i] += complex(0, float64(random.IntN(200)+1))
	}
	return func(bin int) complex128 { return bins[wrapped(bin, n)] }
}

func squared(v complex128) float64 { return real(v * cmplx.Conj(v)) }

// checkTiling follows every pair of the result through the symmetry to a tile, and through the record to the bins.
func checkTiling(t require.TestingT, o Options, f form) {
	s := shapeOf(o, f)
	o = s.Options
	x := spectrum(o.NFFT, 0, f.isComplex[0])
	y, z := x, x
	if !f.auto {
		y, z = spectrum(o.NFFT, 1, f.isComplex[1]), spectrum(o.NFFT, 2, f.isComplex[2])
	}
	record := make([]complex128, s.record.width)
	for _, b := range s.record.bands {
		for i := range b.Count {
			record[b.at+i] = []func(int) complex128{x, y, z}[b.signal](b.First + i)
		}
	}
	read := func(p pair) (both, third complex128) {
		tile, index := s.tiles.place(p)
		top, left := s.tiles.corner(tile)
		row, col := top+index/side, left+index%side
		if tile >= s.tiles.count() || p != (pair{row, col}) {
			require.Fail(t, "a pair lies in no tile", "%v of %+v", p, o)
		}
		return record[s.record.x+row] * record[s.record.y+col], record[s.record.z+row+col]
	}
	for i := range o.Bins * o.Bins2 {
		j, k := o.FirstBin+i/o.Bins2, o.FirstBin2+i%o.Bins2
		at, sign := s.tiles.product(s.tiles.index(j, k))
		both, third := read(at)
		got := both * cmplx.Conj(third)
		right := complex(real(got), sign*imag(got)) == x(j)*y(k)*cmplx.Conj(z(j+k))
		if o.Output == Bicoherence {
			bothAt, thirdAt := s.tiles.powers(s.tiles.index(j, k))
			both, _ = read(bothAt)
			_, third = read(thirdAt)
			right = right && squared(both) == squared(x(j)*y(k)) && squared(third) == squared(z(j+k))
		}
		if !right {
			require.Fail(t, "a pair gets the wrong bins", "[%d, %d] of %+v", j, k, o)
		}
	}
}

func TestEveryPairOfTheWholePlaneFollowsFromTheTiles(t *testing.T) {
	for n := 1; n <= 6*side+2; n++ {
		for _, output := range []Output{Mean, Bicoherence} {
			checkTiling(t, Options{NFFT: n, Bins: n, Output: output}, form{auto: true})
			checkTiling(t, Options{NFFT: n, Bins: n, Output: output}, form{})
		}
	}
}

func TestEveryPairOfARangeFollowsFromTheTiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := Options{NFFT: rapid.IntRange(1, 150).Draw(t, "nfft"), Output: Mean + Output(rapid.IntRange(0, 1).Draw(t, "sum"))}
		o.FirstBin, o.Bins = drawWideRange(t, o.NFFT)
		checkTiling(t, o, form{auto: rapid.Bool().Draw(t, "auto")})
	})
}

func TestEveryPairOfTwoRangesOrOfComplexSignalsFollowsFromTheTiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := Options{NFFT: rapid.IntRange(1, 150).Draw(t, "nfft"), Output: Mean + Output(rapid.IntRange(0, 1).Draw(t, "sum"))}
		if o.FirstBin, o.Bins = drawWideRange(t, o.NFFT); rapid.Bool().Draw(t, "second range") {
			o.FirstBin2, o.Bins2 = drawWideRange(t, o.NFFT)
		}
		checkTiling(t, o, drawSignals(t))
	})
}

// drawWideRange favours ranges that reach the last bin.
func drawWideRange(t *rapid.T, n int) (first, count int) {
	first = rapid.IntRange(1-n, n-1).Draw(t, "first bin")
	available := n - max(first, 0)
	return first, available - rapid.IntRange(0, available-1).Draw(t, "bins left out")
}

func TestTheSymmetriesSaveWhatTheyShould(t *testing.T) {
	const n = 4096
	share := func(output Output, bins int, auto bool) float64 {
		return shapeOf(Options{NFFT: n, Bins: bins, Output: output}, form{auto: auto}).products() / float64(bins*bins)
	}
	assert.InEpsilon(t, 1./12, share(Mean, n, true), 0.03)
	assert.InEpsilon(t, 1./8, share(Bicoherence, n, true), 0.03)
	assert.InEpsilon(t, 1./2, share(Mean, n, false), 0.03)
	assert.InEpsilon(t, 1./2, share(Mean, n/4, true), 0.03)
}
