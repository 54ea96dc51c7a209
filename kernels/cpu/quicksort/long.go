package quicksort

// blockBytes is what a partition in place takes from one end at a time.
const blockBytes = 4096

// LeastInPlace is the fewest bytes that can be partitioned in place, and what the spare memory must then have.
const LeastInPlace = 5 * blockBytes

// blocksAtOnce lie between two questions whether to stop.
const blocksAtOnce = 256

// Part is some words that are partitioned where they lie, none outside two bounds.
type Part[T Word] struct {
	Words     []T
	low, high T
	// samples is how many more pivots may come from a sample. Later ones halve the bounds, so no input takes long.
	samples int
}

// Pivot returns what to partition by, given some of the words and spare memory, both as for Select.
func (p *Part[T]) Pivot(sample, spare []T) T {
	middle, less := Select(sample, spare, len(sample)/2)
	if less == 0 && middle < p.high { // it would leave one side empty
		middle++
	}
	return p.bounded(middle)
}

// Constant returns a part whose words, at least one, are all the same.
func Constant[T Word](words []T) Part[T] { return Part[T]{words, words[0], words[0], 0} }

// Divide returns both sides, once that many words below a pivot have been put first.
func (p *Part[T]) Divide(count int, pivot T) (lesser, greater Part[T]) {
	return Part[T]{p.Words[:count], p.low, pivot - 1, p.samples - 1}, Part[T]{p.Words[count:], pivot, p.high, p.samples - 1}
}

// PartitionFrom fills some memory with the words that read gives for each block of it, those below a pivot first, and
// returns how many those are. A block has no more than LeastInPlace bytes.
func PartitionFrom[T Word](to []T, pivot T, read func(first, end int) []T, stopped func() error) (count int, err error) {
	room, block := to, blockBytes/sizeOf[T]()
	for done, first, end := 1, 0, 0; first < len(to) && err == nil; done, first = done+1, end {
		if end = first + block; end+block > len(to) {
			end = len(to)
		}
		lesser := partition(room, read(first, end), pivot, 0)
		count, room = count+lesser, room[lesser:len(room)-(end-first-lesser)]
		if done%blocksAtOnce == 0 {
			err = stopped()
		}
	}
	return count, err
}

// Partition is PartitionFrom in place. It sets two blocks of each end aside, and then always takes the next from the end
// that has less room. So each end keeps room for a block, and no store reaches a word that is still to be read.
func Partition[T Word](words, spare []T, pivot T, stopped func() error) (count int, err error) {
	block := blockBytes / sizeOf[T]()
	first, end := 2*block+len(words)%block, len(words)-2*block
	aside, limit := append(append(spare[:0], words[:first]...), words[end:]...), len(words)
	for done := 1; first < end; done++ {
		// A processor's own prefetching starts anew in each page, and does not follow blocks that go backwards.
		next, ahead := words[first:][:block], block
		if first-count <= limit-end {
			first += block
		} else {
			next, ahead, end = words[end-block:end], -block, end-block
		}
		lesser := partition(words[count:limit], next, pivot, ahead)
		if count, limit = count+lesser, limit-(block-lesser); done%blocksAtOnce == 0 {
			if err := stopped(); err != nil {
				return 0, err
			}
		}
	}
	return count + partition(words[count:limit], aside, pivot, 0), nil
}
