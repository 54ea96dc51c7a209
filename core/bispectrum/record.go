package bispectrum

import (
	"slices"

	"cuferry/core/array"
	"cuferry/core/fft"
)

// span is a range of bins, rows, windows or tiles.
type span struct{ first, count int }

func (s span) end() int { return s.first + s.count }

// piece returns the index-th of the pieces of a size into which s is cut.
func (s span) piece(index, size int) span {
	return span{s.first + index*size, min(size, s.count-index*size)}
}

// pieces visits them all, as an iterator.
func (s span) pieces(size int) func(yield func(span) bool) {
	return func(yield func(span) bool) {
		for i := 0; i*size < s.count && yield(s.piece(i, size)); i++ {
			continue
		}
	}
}

// band is consecutive bins of one signal. They may run past either end of the spectrum, which repeats.
type band struct {
	span
	signal int
	at     int // where in a record's plane they start
}

// record is the layout of one window's spectra, as the kernels read them. It has planes of `width` values:
// magnitudes alone; or real parts, imaginary parts and, for the bicoherence, squared magnitudes. The factors for
// row j and column k are at x+j, y+k and z+j+k, so the kernels know nothing of ranges or of wrapping around.
type record struct {
	bands         []band
	x, y, z       int
	width, planes int
}

// newRecord lays out the bins of X, Y and Z. In the auto form the first two start alike, and they share what they can.
func newRecord(x, y, z span, auto bool, output Output) record {
	const line = 8 // values in a cache line
	r := record{planes: [...]int{Stack: 2, Magnitude: 1, Mean: 2, Bicoherence: 3}[output]}
	add := func(bins span, signal int) (at int) {
		at = array.RoundUp(r.width, line)
		r.bands, r.width = append(r.bands, band{bins, signal, at}), at+bins.count
		return at
	}
	switch both := (span{x.first, max(x.count, y.count)}); {
	case !auto:
		r.x, r.y, r.z = add(x, 0), add(y, 1), add(z, 2)
	case z.first <= both.end() && both.first <= z.end():
		first := min(both.first, z.first)
		add(span{first, max(both.end(), z.end()) - first}, 0)
		r.x, r.y, r.z = x.first-first, x.first-first, z.first-first
	default:
		add(both, 0)
		r.z = add(z, 0)
	}
	// An odd number of lines keeps one bin of successive windows out of the same cache set.
	r.width = array.RoundUp(r.width, line) | line
	return r
}

// pitch returns the values in one record.
func (r record) pitch() int { return r.planes * r.width }

func (r record) bytes() array.Bytes { return array.Float64.Bytes(r.pitch()) }

// wrapped returns the bin from 0 to n-1 that equals a given one.
func wrapped(bin, n int) int { return (bin%n + n) % n }

// folded returns the bin up to n/2 that is a given one, from 0 to n-1, or its conjugate.
func folded(bin, n int) int { return min(bin, n-bin) }

// channel is one transform of one signal, and the bands that it fills. Only bins up to n/2 are computed, so the others
// are their exact conjugates.
type channel struct {
	fft.Plan
	signal int
	bands  []band
}

// channels returns the transforms that fill a record, with butterflies up to some length.
func (r record) channels(n, longest int) (channels []channel) {
	// One transform serves all bands of one signal, unless the bins between them might be more than it can hold.
	step := 1
	if len(r.bands) < 3 && (n <= longest/2 || n == longest) {
		step = len(r.bands)
	}
	for bands := range slices.Chunk(r.bands, step) {
		lowest, highest := n, 0
		for _, b := range bands {
			for _, bin := range [...]int{b.first, b.end() - 1, 0, n / 2} { // where folding can have its extremes
				if wrapped(bin-b.first, n) < b.count {
					lowest, highest = min(lowest, folded(wrapped(bin, n), n)), max(highest, folded(wrapped(bin, n), n))
				}
			}
		}
		channels = append(channels, channel{fft.Part(array.Complex128, n, lowest, highest-lowest+1, longest), bands[0].signal, bands})
	}
	return channels
}
