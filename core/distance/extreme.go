package distance

import (
	"math"
	"slices"
	"unsafe"

	"cuferry/kernels/cpu/pairs"
)

// hasExtreme reports whether any finite value but zero is outside the limits.
func hasExtreme[T pairs.Float](values []T, safe limits) bool {
	// Magnitudes order as their bits do. Less 1, zero wraps round to the top, so no branch depends on the data
	// until one is extreme.
	least, most := math.Float64bits(safe.least), math.Float64bits(safe.most)
	infinite := math.Float64bits(math.Inf(1))
	quick := true
	for block := range slices.Chunk(values, 1024) {
		if quick = quick && allMiddling(block, safe); quick {
			continue
		}
		for _, v := range block {
			magnitude := math.Float64bits(float64(v)) &^ (1 << 63)
			if magnitude-1 < least-1 || magnitude-most < infinite-most {
				return true
			}
		}
	}
	return false
}

// allMiddling is several times as fast. It vouches for values, none zero, whose exponents all lie in the middle quarter
// of their range: less the lowest of those, an exponent has its top two bits clear. Two float32 share a word, and the
// lower borrows from the upper only when it has failed the test itself.
func allMiddling[T pairs.Float](values []T, safe limits) bool {
	type words [4]uint64
	lowest, topBits, least, most := uint64(767<<52), uint64(3<<61), 0x1p-256, 0x1p256
	size := int(unsafe.Sizeof(values[0]))
	if size == 4 {
		lowest, topBits, least, most = 95<<55|95<<23, 3<<61|3<<29, 0x1p-32, 0x1p32
	}
	bytes := size * len(values)
	if least < safe.least || most > safe.most || bytes%int(unsafe.Sizeof(words{})) != 0 {
		return false
	}
	var seen uint64
	all := unsafe.Slice((*words)(unsafe.Pointer(unsafe.SliceData(values))), bytes/int(unsafe.Sizeof(words{})))
	for i := range all {
		w := &all[i]
		seen |= (w[0] - lowest) | (w[1] - lowest) | (w[2] - lowest) | (w[3] - lowest)
	}
	return seen&topBits == 0
}
