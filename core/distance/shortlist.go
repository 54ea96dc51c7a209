package distance

import (
	"math"
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
)

// entry is a point and its distance from some query.
type entry struct {
	key   uint64
	point int
}

// vacant comes after every point. Its key is a NaN of either type.
var vacant = entry{math.MaxUint64, math.MaxInt}

const entryBytes = array.Bytes(unsafe.Sizeof(entry{}))

func (e entry) before(other entry) bool {
	return e.key < other.key || (e.key == other.key && e.point < other.point)
}

// keyOf orders as distances do, with every NaN equal and last. It is the kernels' key_of.
func keyOf[T pairs.Float](distance T) uint64 {
	if unsafe.Sizeof(distance) == 4 {
		return uint64(min(math.Float32bits(float32(distance))&^(1<<31), 0x7fc00000))
	}
	return min(math.Float64bits(float64(distance))&^(1<<63), 0x7ff8<<48)
}

func distanceOf[T pairs.Float](key uint64) (distance T) {
	if unsafe.Sizeof(distance) == 4 {
		return T(math.Float32frombits(uint32(key)))
	}
	return T(math.Float64frombits(key))
}

// shortlist is a query's k nearest so far: a heap with the farthest, which is the one to beat, first. Entries are
// totally ordered, so the order in which points are offered does not matter.
type shortlist []entry

func (s shortlist) offer(e entry) {
	if e.before(s[0]) {
		s.replaceFarthest(e)
	}
}

func (s shortlist) replaceFarthest(e entry) {
	at := 0
	for child := 1; child < len(s); child = 2*at + 1 {
		if child+1 < len(s) && s[child].before(s[child+1]) {
			child++
		}
		if !e.before(s[child]) {
			break
		}
		s[at], at = s[child], child
	}
	s[at] = e
}

// pop returns the farthest, and the shortlist without it.
func (s shortlist) pop() (entry, shortlist) {
	farthest, rest := s[0], s[:len(s)-1]
	if len(rest) > 0 {
		rest.replaceFarthest(s[len(rest)])
	}
	return farthest, rest
}

// offerRow offers consecutive points.
func offerRow[T pairs.Float](s shortlist, first int, distances []T) {
	for i := 0; ; i++ {
		if i += pairs.Skip(distances[i:], distanceOf[T](s[0].key)); i == len(distances) {
			return
		}
		s.offer(entry{keyOf(distances[i]), first + i})
	}
}
