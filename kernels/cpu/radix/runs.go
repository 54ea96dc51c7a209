package radix

import (
	"math"
	"math/bits"
	"sort"
)

const (
	// fewRuns are merged faster than their rows are counted, however they interleave.
	fewRuns = 4
	// leastRun is the rows that insertion makes of a shorter run.
	leastRun = 16
)

// ordered returns how many of some ranks, at least one, come before the first that is less than the one before it. All
// are flipped first.
func ordered(ranks []uint64, flip uint64) int {
	i := vectorOrdered(ranks, flip) + 1
	for i < len(ranks) && ranks[i-1]^flip <= ranks[i]^flip {
		i++
	}
	return i
}

// runAt returns the length of the run with which some ranks start: they never fall, or else they never rise.
func runAt(ranks []uint64) (length int, falls bool) {
	if length = ordered(ranks, 0); length == len(ranks) || ranks[0] != ranks[length-1] {
		return length, false
	}
	return length - 1 + ordered(ranks[length-1:], math.MaxUint64), true
}

// suitsMerging reports whether some ranks are a few runs, or a sample finds them nearly in order, both from afar and
// close up. Merges then copy long stretches. It takes the length of the first run.
func suitsMerging(ranks []uint64, length int) bool {
	for runs, rest := 1, ranks[length:]; runs < fewRuns && length >= leastRun; runs++ {
		if length, _ = runAt(rest); length == len(rest) {
			return true
		}
		rest = rest[length:]
	}
	samples := min(32, len(ranks)/leastRun)
	step, falls, rises := (len(ranks)-1)/max(samples, 1), 0, 0
	for i := range samples {
		falls += precedes(ranks[(i+1)*step], ranks[i*step]) + precedes(ranks[i*step+min(step, leastRun)], ranks[i*step])
		rises += precedes(ranks[i*step], ranks[(i+1)*step])
	}
	// Keys that are mostly equal seldom fall too, but they rise no more often than that.
	return samples >= 4 && falls <= samples/8 && 3*falls <= rises
}

func precedes(a, b uint64) int {
	_, borrow := bits.Sub64(a, b, 0)
	return int(borrow)
}

// mergeRuns sorts words that number the rows from first on. Each run that waits is over twice as long as the next.
func (s Sorter) mergeRuns(words []uint64, first int) {
	var memory [34]int
	starts := memory[:0]
	for start, end := 0, 0; start < len(words); start = end {
		length, falls := runAt(s.Ranks[first+start : first+len(words)])
		if end = start + length; length < leastRun {
			end = min(start+leastRun, len(words))
			insert(words[start:end], s.Ranks)
		} else if falls {
			Reverse(words[start:end], s.Ranks[first+start:first+end], first+start, first+start, first+end)
		}
		for last := len(starts) - 1; last >= 0 && (end == len(words) || start-starts[last] <= 2*(end-start)); last-- {
			merge(words[starts[last]:end], start-starts[last], s.Ranks, s.Spare)
			start, starts = starts[last], starts[:last]
		}
		starts = append(starts, start)
	}
}

// merge joins the runs on both sides of a place. It takes turns of a few steps without branches, and looks further ahead
// whenever one run has won a whole turn.
func merge(words []uint64, middle int, ranks, spare []uint64) {
	const turn = 8
	kept := middle - 1
	for lowest := ranks[words[middle]]; kept >= max(0, middle-turn) && ranks[words[kept]] > lowest; {
		kept--
	}
	if kept++; kept == middle-turn {
		kept = leading(words[:kept], ranks, ranks[words[middle]], 1)
	}
	a, b, to := spare[:copy(spare, words[kept:middle])], words[middle:], words[kept:]
	for len(a) > 0 && len(b) > 0 {
		steps := min(turn, len(a), len(b))
		fromB := mergeSteps(to[:steps], a, b, ranks)
		switch a, b, to = a[steps-fromB:], b[fromB:], to[steps:]; {
		case len(a) == 0 || len(b) == 0:
		case fromB == 0:
			count := copy(to, a[:leading(a, ranks, ranks[b[0]], 1)])
			a, to = a[count:], to[count:]
		case fromB == steps:
			count := copy(to, b[:leading(b, ranks, ranks[a[0]], 0)])
			b, to = b[count:], to[count:]
		}
	}
	copy(to, a)
}

// mergeSteps fills some words from two runs that are no shorter, and returns how many the second gave.
//
//go:noinline
func mergeSteps(to, a, b, ranks []uint64) (fromB int) {
	for i := range to {
		first, second := a[i-fromB], b[fromB]
		_, taken := bits.Sub64(ranks[second], ranks[first], 0)
		to[i], fromB = first^(first^second)&-taken, fromB+int(taken)
	}
	return fromB
}

// leading returns how many rows of a run have less than a rank, or have no more if ties is 1.
func leading(run, ranks []uint64, rank, ties uint64) int {
	return sort.Search(len(run), func(i int) bool {
		_, less := bits.Sub64(ranks[run[i]], rank, ties)
		return less == 0
	})
}
