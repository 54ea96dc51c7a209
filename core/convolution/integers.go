package convolution

import (
	"fmt"
	"math"
	"math/bits"
	"sync"

	"cuferry/core/array"
	"cuferry/core/status"
)

// solveIntegers cuts the integers into limbs so narrow that the float64 convolution of any two rounds to the exact
// result, and adds those up. Most inputs are a single limb.
func (e engine) solveIntegers(p problem) error {
	a, err := e.measure(p.signal.Batch, false)
	if err != nil {
		return err
	}
	b, err := e.measure(p.filter.Batch, true)
	if err != nil {
		return err
	}
	products := min(p.signal.Cols, p.filter.Cols)
	if min(times(a.peak, b.sum), times(a.sum, b.peak), times(times(a.peak, b.peak), uint64(products))) > math.MaxInt64 {
		return status.Errorf(status.BadArgument, "the result could overflow int64: the inputs reach %d and %d in "+
			"magnitude, and up to %d products are summed. Convert them to float64.", a.peak, b.peak, products)
	}
	pairs := limbPairs(bits.Len64(a.peak), bits.Len64(b.peak), e.scheme.exactBits(e.shape))
	if len(pairs) > 1 {
		e.call.Begin(fmt.Sprintf("%s, %d passes", e.scheme.name(e.shape), len(pairs)), e.chunks*len(pairs), 1)
	}
	p.share /= float64(len(pairs))
	for i, pair := range pairs {
		p.signal.limb, p.filter.limb, p.out.adds, p.out.shift = pair[0], pair[1], i > 0, pair[0].lowest+pair[1].lowest
		if err := e.convolve(p, &findings{}); err != nil {
			return err
		}
	}
	return nil
}

// exactBits returns how many bits a sample and a tap may have together for the error to stay under a half.
func (c scheme) exactBits(s shape) int {
	if c.length == 0 {
		return 53 - bits.Len(uint(min(s.samples, s.taps)))
	}
	// The bound of cuferry.h, with each norm at its greatest.
	samples := min(s.samples, c.window+s.taps)
	growth := float64(32*(c.levels()+1)+c.parts(s)) * math.Sqrt(float64(samples)*float64(s.taps))
	return 52 - int(math.Ceil(math.Log2(growth)))
}

// limbPairs returns the fewest pairs of limbs, of at most that many bits together, that cover integers of a and b
// bits. The first pair is the lowest of each.
func limbPairs(a, b, together int) (pairs [][2]limb) {
	a, b, together = max(a, 1), max(b, 1), max(together, 2)
	count := func(width int) int { return array.CeilDiv(a, width) * array.CeilDiv(b, together-width) }
	width := 1
	for other := 2; other < together; other++ {
		if count(other) < count(width) {
			width = other
		}
	}
	for i := 0; i < a; i += width {
		for j := 0; j < b; j += together - width {
			pairs = append(pairs, [2]limb{{i, 64 - width}, {j, 64 - (together - width)}})
		}
	}
	return pairs
}

// magnitudes is the greatest and the sum of those of some integers. The sum stops at the greatest uint64.
type magnitudes struct{ peak, sum uint64 }

func (m magnitudes) with(other magnitudes) magnitudes {
	sum, carry := bits.Add64(m.sum, other.sum, 0)
	return magnitudes{max(m.peak, other.peak), sum | -carry}
}

func (e engine) measure(integers array.Batch, isFilter bool) (all magnitudes, err error) {
	if integers.OnGPU() {
		return e.measureOnGPU(integers, isFilter)
	}
	var mu sync.Mutex
	err = eachPiece(e.call, integers, 1, func(_ *pieceRoom, row, first, length int) {
		var values [pieceLength]int64
		var piece magnitudes
		integers.Row(row).LoadIntegers(values[:length], 0, first)
		for _, v := range values[:length] {
			magnitude, _ := magnitude(v, integers.DType)
			piece = piece.with(magnitudes{magnitude, magnitude})
		}
		mu.Lock()
		defer mu.Unlock()
		all = all.with(piece)
	})
	return all, err
}

// times multiplies, stopping at the greatest uint64.
func times(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 {
		return low
	}
	return math.MaxUint64
}
