package bispectrum

import (
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
)

// realSpectrum returns the bins of some real signal. They are whole numbers, so products are exact in any order.
func realSpectrum(n int, seed uint64) func(bin int) complex128 {
	random, bins := rand.New(rand.NewPCG(seed, 1)), make([]complex128, n)
	for i := range n/2 + 1 {
		re, im := float64(random.IntN(200)+1), float64(random.IntN(200)+1)
		if mirror := (n - i) % n; mirror == i {
			bins[i] = complex(re, 0)
		} else {
			bins[i], bins[mirror] = complex(re, im), complex(re, -im)
		}
	}
	return func(bin int) complex128 { return bins[wrapped(bin, n)] }
}

func squared(v complex128) float64 { return real(v * cmplx.Conj(v)) }

// checkTiling follows every pair of the result through the symmetry to a tile, and through the record to the bins.
func checkTiling(t require.TestingT, o Options, auto bool) {
	s := newShape(o, 1, array.Float64, auto)
	x := realSpectrum(o.NFFT, 0)
	y, z := x, x
	if !auto {
		y, z = realSpectrum(o.NFFT, 1), realSpectrum(o.NFFT, 2)
	}
	record := make([]complex128, s.record.width)
	for _, b := range s.record.bands {
		for i := range b.count {
			record[b.at+i] = []func(int) complex128{x, y, z}[b.signal](b.first + i)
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
	for i := range o.Bins * o.Bins {
		j, k := o.FirstBin+i/o.Bins, o.FirstBin+i%o.Bins
		at, sign := s.tiles.product(s.tiles.index(j), s.tiles.index(k))
		both, third := read(at)
		got := both * cmplx.Conj(third)
		right := complex(real(got), sign*imag(got)) == x(j)*y(k)*cmplx.Conj(z(j+k))
		if o.Output == Bicoherence {
			bothAt, thirdAt := s.tiles.powers(s.tiles.index(j), s.tiles.index(k))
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
			checkTiling(t, Options{NFFT: n, Bins: n, Output: output}, true)
			checkTiling(t, Options{NFFT: n, Bins: n, Output: output}, false)
		}
	}
}

func TestEveryPairOfARangeFollowsFromTheTiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := Options{NFFT: rapid.IntRange(1, 150).Draw(t, "nfft"), Output: Mean + Output(rapid.IntRange(0, 1).Draw(t, "sum"))}
		o.FirstBin = rapid.IntRange(1-o.NFFT, o.NFFT-1).Draw(t, "first bin")
		available := o.NFFT - max(o.FirstBin, 0)
		o.Bins = available - rapid.IntRange(0, available-1).Draw(t, "bins left out")
		checkTiling(t, o, rapid.Bool().Draw(t, "auto"))
	})
}

func TestTheSymmetriesSaveWhatTheyShould(t *testing.T) {
	const n = 4096
	share := func(output Output, bins int, auto bool) float64 {
		return newShape(Options{NFFT: n, Bins: bins, Output: output}, 1, array.Float64, auto).products() / float64(bins*bins)
	}
	assert.InEpsilon(t, 1./12, share(Mean, n, true), 0.03)
	assert.InEpsilon(t, 1./8, share(Bicoherence, n, true), 0.03)
	assert.InEpsilon(t, 1./2, share(Mean, n, false), 0.03)
	assert.InEpsilon(t, 1./2, share(Mean, n/4, true), 0.03)
}
