// Package quicksort sorts and selects among plain integers in scratch memory, a vector at a time where the processor can.
// Partitions go to and fro between two buffers, and short parts are sorted by a network in the registers.
package quicksort

import (
	"bytes"
	"math/bits"
	"slices"
	"unsafe"
)

// Word is what can be sorted.
type Word interface{ int32 | int64 }

// Slack is how many bytes beyond their length the memory of all slices here must have. It is also what a network sorts.
const Slack = 512

func sizeOf[T Word]() int   { return int(unsafe.Sizeof(T(0))) }
func fewWords[T Word]() int { return Slack / sizeOf[T]() }

// Whole returns a part of which nothing is known.
func Whole[T Word](words []T) Part[T] {
	low := T(-1) << (8*sizeOf[T]() - 1)
	return Part[T]{words, low, ^low, 2 * bits.Len(uint(len(words)))}
}

// bounded returns the middle of a sample if that may be the pivot, and another word if not.
func (p *Part[T]) bounded(middle T) T {
	if p.samples <= 0 {
		middle = p.low>>1 + p.high>>1 + 1
	}
	return min(max(middle, p.low+1), p.high)
}

// IsConstant reports whether the bounds show that all words are the same.
func (p *Part[T]) IsConstant() bool { return p.low == p.high }

// AllSame reports whether some words, at least one, are.
func AllSame[T Word](words []T) bool {
	all := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), len(words)*sizeOf[T]())
	return words[0] == words[len(words)-1] && bytes.Equal(all[sizeOf[T]():], all[:len(all)-sizeOf[T]()])
}

// moving is a part that goes to and fro between two buffers.
type moving[T Word] struct {
	Part[T]
	spare []T
}

// split moves the words to the spare memory, the lesser ones first, and returns how many those are and what they are below.
func (p *moving[T]) split() (count int, pivot T) {
	pivot = p.bounded(middleOf(p.Words))
	count = partition(p.spare[:len(p.Words)], p.Words, pivot, 0)
	p.Words, p.spare, p.samples = p.spare[:len(p.Words)], p.Words, p.samples-1
	return count, pivot
}

func (p *moving[T]) keepLesser(count int, pivot T) { p.Words, p.high = p.Words[:count], pivot-1 }

func (p *moving[T]) keepGreater(count int, pivot T) {
	p.Words, p.spare, p.low = p.Words[count:], p.spare[count:], pivot
}

func (p *moving[T]) isDone() bool {
	if len(p.Words) <= fewWords[T]() || p.IsConstant() {
		return true
	}
	if first := p.Words[0]; first == p.Words[len(p.Words)/2] && AllSame(p.Words) {
		p.low, p.high = first, first
	}
	return p.IsConstant()
}

func median[T Word](a, b, c T) T { return max(min(a, b), min(max(a, b), c)) }

// middleOf returns the median of three medians of three.
func middleOf[T Word](w []T) T {
	s := (len(w) - 1) / 8
	return median(median(w[0], w[3*s], w[6*s]), median(w[s], w[4*s], w[7*s]), median(w[2*s], w[5*s], w[8*s]))
}

// Sort puts some words in order into other memory, whose slack it overwrites. It spoils the words and the spare memory,
// but not their slack.
func Sort[T Word](to, words, spare []T) {
	switch {
	case len(words) == 0:
	case len(words) <= fewWords[T]():
		sortFew(to, words)
	case slices.IsSorted(words):
		copy(to, words)
	case isReversed(words):
		for i, word := range words {
			to[len(words)-1-i] = word
		}
	default:
		moving[T]{Whole(words), spare}.sort(to)
	}
}

func isReversed[T Word](words []T) bool {
	for i := 1; i < len(words); i++ {
		if words[i] > words[i-1] {
			return false
		}
	}
	return true
}

// sort goes from left to right, so that what a network writes beyond its part is overwritten later.
func (p moving[T]) sort(to []T) {
	for !p.isDone() {
		count, pivot := p.split()
		lesser := p
		lesser.keepLesser(count, pivot)
		lesser.sort(to)
		p.keepGreater(count, pivot)
		to = to[count:]
	}
	if p.IsConstant() {
		copy(to, p.Words)
	} else if len(p.Words) > 0 {
		sortFew(to, p.Words)
	}
}

// Select returns the word that Sort would put at a place, and how many are less. It spoils what Sort does.
func Select[T Word](words, spare []T, place int) (word T, less int) {
	p := moving[T]{Whole(words), spare}
	for !p.isDone() {
		if count, pivot := p.split(); place < less+count {
			p.keepLesser(count, pivot)
		} else {
			p.keepGreater(count, pivot)
			less += count
		}
	}
	if p.IsConstant() {
		return p.low, less
	}
	var sorted [2 * Slack / 4]T
	sortFew(sorted[:], p.Words)
	word = sorted[place-less]
	return word, less + slices.Index(sorted[:], word)
}

// plainPartition puts the words below the pivot at the start of some memory and the others at its end, in any order, and
// returns how many the first are. The memory has room for exactly these words, or for a network's worth more.
func plainPartition[T Word](to, from []T, pivot T) (count int) {
	for i, word := range from {
		to[count], to[len(to)-1-(i-count)] = word, word
		if word < pivot {
			count++
		}
	}
	return count
}

// Filter copies, in their order, the words for which word&mask ^ flip is below a limit, and returns how many those are.
// It may write to as many places as there are words.
func Filter[T Word](to, from []T, mask, flip, limit T) int {
	count, done := vectorFilter(to[:len(from)], from, mask, flip, limit)
	for _, word := range from[done:] {
		if to[count] = word; word&mask^flip < limit {
			count++
		}
	}
	return count
}

func plainSortFew[T Word](to, from []T) { slices.Sort(to[:copy(to, from)]) }
