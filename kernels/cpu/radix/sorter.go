package radix

import (
	"math/bits"
	"unsafe"
)

const (
	// digitBits keeps both tables of counts in the first cache level.
	digitBits = 12
	// fewRows is the most for which insertion beats counting.
	fewRows = 24
)

type counts [1 << digitBits]uint32

// Sorter finds the order of fewer than 2^32 ranks, and is fastest while they fit the cache. It sorts words that
// hold a row's number in the low half and the top two digits in which ranks differ in the high half, and then each
// run of rows that still tie in the same way. So wide keys take hardly more passes than narrow ones.
type Sorter struct {
	// Ranks is for the caller to fill.
	Ranks []uint64

	words, spare []uint64
	counts       *[2]counts
}

// SorterBytes returns the memory that a Sorter of that many rows needs.
func SorterBytes(rows int) int { return int(unsafe.Sizeof([2]counts{})) + 3*8*rows }

// NewSorter lays a Sorter over aligned memory.
func NewSorter(memory unsafe.Pointer, rows int) Sorter {
	all := unsafe.Slice((*uint64)(unsafe.Add(memory, unsafe.Sizeof([2]counts{}))), 3*rows)
	return Sorter{all[:rows], all[rows : 2*rows], all[2*rows:], (*[2]counts)(memory)}
}

// Sort returns the stable order of the ranks, for Gather. Their memory is then free for other use.
func (s Sorter) Sort() []uint64 {
	for i := range s.words {
		s.words[i] = uint64(i)
	}
	s.sort(s.words)
	return s.words
}

func (s Sorter) sort(words []uint64) {
	if len(words) <= fewRows {
		insert(words, s.Ranks)
		return
	}
	low, high, differing := survey(words, s.Ranks)
	if low == high {
		return
	}
	bottom, top := bits.TrailingZeros64(differing), bits.Len64(high-low)
	width := min(digitBits, bits.Len(uint(len(words))))
	dropped := max(bottom, top-2*width)
	if top-dropped > width {
		width = (top - dropped + 1) / 2
	}
	lower, upper := &s.counts[0], &s.counts[1]
	clear(lower[:1<<width])
	clear(upper[:1<<width])
	label(words, s.Ranks, low, uint(dropped), uint(width), s.counts)

	spare := s.spare[:len(words)]
	distribute(spare, words, lower, 32, uint(width))
	if top-dropped > width {
		distribute(words, spare, upper, uint(32+width), uint(width))
	} else {
		copy(words, spare)
	}
	if dropped > bottom {
		s.sortTies(words)
	}
}

func (s Sorter) sortTies(words []uint64) {
	for end := 1; end < len(words); end++ {
		if (words[end]^words[end-1])>>32 != 0 {
			continue
		}
		start := end - 1
		for end < len(words) && (words[end]^words[start])>>32 == 0 {
			end++
		}
		s.sort(words[start:end])
	}
}

func insert(words, ranks []uint64) {
	for i, word := range words {
		rank := ranks[uint32(word)]
		for ; i > 0 && ranks[uint32(words[i-1])] > rank; i-- {
			words[i] = words[i-1]
		}
		words[i] = word
	}
}

// survey returns the extremes of the rows' ranks, and the bits in which any two differ.
func survey(words, ranks []uint64) (low, high, differing uint64) {
	first := ranks[uint32(words[0])]
	low, high = first, first
	for _, word := range words {
		rank := ranks[uint32(word)]
		low, high, differing = min(low, rank), max(high, rank), differing|(rank^first)
	}
	return low, high, differing
}

// label puts two digits of each row's rank into its word, and counts them.
func label(words, ranks []uint64, low uint64, dropped, width uint, tables *[2]counts) {
	const index = 1<<digitBits - 1 // spares the bounds checks
	mask := uint64(1)<<width - 1
	for i, word := range words {
		digits := (ranks[uint32(word)] - low) >> (dropped & 63)
		words[i] = digits<<32 | uint64(uint32(word))
		tables[0][digits&mask&index]++
		tables[1][digits>>(width&63)&index]++
	}
}

// distribute is a stable counting sort by one digit, whose counts it uses up.
func distribute(to, from []uint64, next *counts, shift, width uint) {
	var total uint32
	for digit, count := range next[:1<<width] {
		next[digit], total = total, total+count
	}
	mask := (uint64(1)<<width - 1) & (1<<digitBits - 1)
	for _, word := range from {
		cursor := &next[word>>(shift&63)&mask]
		place := *cursor
		*cursor = place + 1
		to[place] = word
	}
}
