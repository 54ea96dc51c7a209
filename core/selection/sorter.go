package selection

import (
	"math"
	"math/bits"
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/radix"
)

// stretch is how many neighbours a loop handles between two looks at whether to stop, and the most that are sorted by radix.
const stretch = 1 << 15

// Sorter puts neighbours in order on the host. Once stopped gives an error the order means nothing, so the caller must ask it
// again before it trusts that.
type Sorter struct {
	spare   []Neighbour
	radix   unsafe.Pointer
	random  uint64
	stopped func() error
}

// SorterBytes is the memory that a Sorter of up to that many neighbours needs.
func SorterBytes(most int) array.Bytes {
	most = min(most, stretch)
	return NeighbourBytes*array.Bytes(most) + array.Bytes(radix.SorterBytes(most))
}

// NewSorter lays one over aligned memory.
func NewSorter(memory unsafe.Pointer, most int, stopped func() error) Sorter {
	most = min(most, stretch)
	return Sorter{spare: unsafe.Slice((*Neighbour)(memory), most), radix: unsafe.Add(memory, NeighbourBytes*array.Bytes(most)), stopped: stopped}
}

// precedes is Before as a number, and has no branch to mispredict.
func precedes(a, b Neighbour) int {
	_, borrow := bits.Sub64(uint64(a.Point), uint64(b.Point), 0)
	_, borrow = bits.Sub64(a.Key, b.Key, borrow)
	return int(borrow)
}

// partition puts one neighbour in its place, which it returns, with the nearer ones before it. It aims at a place.
func (s *Sorter) partition(part []Neighbour, aim int) int {
	last := len(part) - 1
	chosen := s.pivot(part, aim)
	pivot, nearer := part[chosen], 0
	part[chosen] = part[last]
	for first := 0; first < last && (first == 0 || s.stopped() == nil); first += stretch {
		nearer = sweep(part[:min(first+stretch, last)], first, nearer, pivot)
	}
	part[last], part[nearer] = part[nearer], pivot
	return nearer
}

//go:noinline
func sweep(part []Neighbour, first, nearer int, pivot Neighbour) int {
	for i := first; i < len(part); i++ {
		n := part[i]
		part[i], part[nearer] = part[nearer], n
		nearer += precedes(n, pivot)
	}
	return nearer
}

// pivot picks from a random sample, which is the larger the more a poor choice would cost.
func (s *Sorter) pivot(part []Neighbour, aim int) int {
	var all [31]int
	sample := all[:min(int(math.Sqrt(float64(len(part))))/3|1, len(all))]
	for i := range sample {
		s.random = s.random*6364136223846793005 + 1442695040888963407 // Knuth's MMIX generator
		drawn, _ := bits.Mul64(s.random, uint64(len(part)))
		for ; i > 0 && Before(part[drawn], part[sample[i-1]]); i-- {
			sample[i] = sample[i-1]
		}
		sample[i] = int(drawn)
	}
	if len(sample) == 1 {
		return sample[0]
	}
	return sample[min(aim, len(part)-1)*len(sample)/len(part)]
}

// Sort puts the nearest first.
func (s *Sorter) Sort(part []Neighbour) {
	for len(part) > stretch {
		middle := s.partition(part, len(part)/2)
		if s.Sort(part[:middle]); s.stopped() != nil {
			return
		}
		part = part[middle+1:]
	}
	if len(part) <= mostCounted {
		sortByCounting(part)
		return
	}
	s.sortBy(part, false)
	for start, end := 0, 1; end <= len(part); end++ {
		if end == len(part) || part[end].Key != part[start].Key {
			if ties := part[start:end]; len(ties) > mostCounted {
				s.sortBy(ties, true)
			} else if len(ties) > 1 {
				sortByCounting(ties)
			}
			start = end
		}
	}
}

// mostCounted is the most neighbours for which sortByCounting beats a radix sort.
const mostCounted = 8

// sortByCounting puts each of a few neighbours after all those that precede it. No two may be the same.
func sortByCounting(part []Neighbour) {
	var sorted [mostCounted]Neighbour
	for _, n := range part {
		place := 0
		for _, other := range part {
			place += precedes(other, n)
		}
		sorted[place] = n
	}
	copy(part, sorted[:])
}

// sortBy sorts by key, or by point.
func (s *Sorter) sortBy(part []Neighbour, points bool) {
	sorter := radix.NewSorter(s.radix, len(part))
	for i, n := range part {
		if sorter.Ranks[i] = n.Key; points {
			sorter.Ranks[i] = uint64(n.Point)
		}
	}
	copy(s.spare, part)
	for i, word := range sorter.Sort(0, len(part)) {
		part[i] = s.spare[uint32(word)]
	}
}
