package radix

import (
	"math/bits"
	"unsafe"
)

const (
	// digitBits keeps both tables of counts in the first cache level.
	digitBits = 12
	// digitMask changes no digit, but spares the bounds checks.
	digitMask = 1<<digitBits - 1
	// fewRows is the most for which insertion beats counting.
	fewRows = 24
)

type counts [1 << digitBits]uint32

// Sorter finds the order of fewer than 2^32 ranks, and is fastest while they fit the cache. It sorts words that
// hold a row's number in the low half and the top two digits in which ranks differ in the high half, and then each
// run of rows that still tie in the same way. So wide keys take hardly more passes than narrow ones.
type Sorter struct {
	// Ranks is for the caller to fill.
	Ranks, Spare []uint64

	words  []uint64
	counts *[2]counts
}

// SorterBytes returns the memory that a Sorter of that many rows needs.
func SorterBytes(rows int) int { return int(unsafe.Sizeof([2]counts{})) + 3*8*rows }

// NewSorter lays a Sorter over aligned memory.
func NewSorter(memory unsafe.Pointer, rows int) Sorter {
	all := unsafe.Slice((*uint64)(unsafe.Add(memory, unsafe.Sizeof([2]counts{}))), 3*rows)
	return Sorter{all[:rows], all[rows : 2*rows], all[2*rows:], (*[2]counts)(memory)}
}

// Sort returns, for Gather, the stable order of each run of that many ranks. Ranks and Spare are then free for other use.
func (s Sorter) Sort(run int) []uint64 {
	for i := range s.words {
		s.words[i] = uint64(i)
	}
	for first := 0; first < len(s.words); first += run {
		s.sort(s.words[first:][:run])
	}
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
	label(words, s.Ranks, low, uint(dropped))
	tally(s.counts, words, uint(width))

	spare := s.Spare[:len(words)]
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
//
//go:noinline
func survey(words, ranks []uint64) (low, high, differing uint64) {
	first := ranks[uint32(words[0])]
	low, high = first, first
	for _, word := range words {
		rank := ranks[uint32(word)]
		low, high, differing = min(low, rank), max(high, rank), differing|(rank^first)
	}
	return low, high, differing
}

// label puts the top of each row's rank into its word.
//
//go:noinline
func label(words, ranks []uint64, low uint64, dropped uint) {
	for i, word := range words {
		words[i] = (ranks[uint32(word)]-low)>>(dropped&63)<<32 | uint64(uint32(word))
	}
}

// tally counts both digits of the labels.
//
//go:noinline
func tally(tables *[2]counts, words []uint64, width uint) {
	lower, upper, mask := &tables[0], &tables[1], uint64(1)<<width-1
	add := func(word uint64) {
		lower[word>>32&mask&digitMask]++
		upper[word>>32>>(width&63)&digitMask]++
	}
	for ; len(words) >= 4; words = words[4:] {
		a, b, c, d := words[0], words[1], words[2], words[3]
		add(a)
		add(b)
		add(c)
		add(d)
	}
	for _, word := range words {
		add(word)
	}
}

// distribute is a stable counting sort by one digit, whose counts it uses up.
//
//go:noinline
func distribute(to, from []uint64, next *counts, shift, width uint) {
	var total uint32
	for digit, count := range next[:1<<width] {
		next[digit], total = total, total+count
	}
	base, mask := unsafe.Pointer(unsafe.SliceData(to)), uint64(1)<<width-1
	take := func(word uint64) *uint64 {
		cursor := &next[word>>(shift&63)&mask&digitMask]
		place := *cursor
		*cursor = place + 1
		return at[uint64](base, 8*int(place))
	}
	for ; len(from) >= 4; from = from[4:] {
		a, b, c, d := from[0], from[1], from[2], from[3]
		toA, toB, toC, toD := take(a), take(b), take(c), take(d)
		*toA, *toB, *toC, *toD = a, b, c, d
	}
	for _, word := range from {
		*take(word) = word
	}
}
