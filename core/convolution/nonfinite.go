package convolution

import (
	"math"

	"cuferry/core/pipeline"
)

// placeNonFinite writes the outputs that NaN and Inf reach, given the flags of what an engine saw.
//
// Count an output's terms that have such a factor, and add up their signs, taking 0 for a NaN or for Inf times zero.
// The direct sum is +Inf if the two agree, -Inf if they are opposite, and otherwise NaN. The counts are sliding sums
// and the signs are a convolution, so the cost does not depend on how many such values there are.
func placeNonFinite(call *pipeline.Call, p problem, signalFlags, filterFlags uint32) error {
	if signalFlags|filterFlags == 0 {
		return nil
	}
	p.signal.exponent, p.filter.exponent = 0, 0
	marker := marker{problem: p, inSignal: signalFlags != 0, inFilter: filterFlags != 0}
	for side, flags := range []uint32{signalFlags, filterFlags} {
		if flags&sawInf == 0 {
			continue
		}
		signs, scratch, err := borrow(call, p.shape().wide(), p.out.Rows, p.out.Cols)
		if err != nil {
			return err
		}
		defer scratch.Release()
		q, recodes := p, []func(float64) float64{signOfInf, sign}
		q.signal.recode, q.filter.recode, q.out, q.method, q.share = recodes[side], recodes[1-side], signs, auto, 0
		if err := cpuEngine(call, q.shape()).convolve(q, &findings{}); err != nil {
			return err
		}
		marker.signs = append(marker.signs, operand{Matrix: signs})
	}
	// A tile starts by counting a whole window, so it is at least as long as one.
	tiles := scheme{hop: 1, section: p.filter.Cols}.tiles(p.shape(), max(1<<16, min(p.signal.Cols, p.filter.Cols)))
	work := pipeline.Work{Chunks: tiles.count(), Seconds: 3e-9 * float64(p.out.Rows*p.out.Cols)}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error { return marker.mark(w, tiles.at(chunk)) })
}

func sign(v float64) float64 {
	if v == 0 || math.IsNaN(v) {
		return 0
	}
	return math.Copysign(1, v)
}

func signOfInf(v float64) float64 {
	if math.IsInf(v, 0) {
		return sign(v)
	}
	return 0
}

type marker struct {
	problem
	inSignal, inFilter bool
	// signs has the sums for each operand that holds an Inf.
	signs []operand
}

func (m *marker) mark(w *pipeline.Worker, t tile) error {
	for row := t.top; row < t.top+t.rows; row++ {
		var tallies []tally
		if m.inSignal {
			tallies = append(tallies, tally{of: &m.signal, row: row, width: m.filter.Cols})
		}
		if m.inFilter {
			tallies = append(tallies, tally{of: &m.filter, width: m.signal.Cols})
		}
		for i := range tallies {
			if err := tallies[i].open(w, m.start+t.left); err != nil {
				return err
			}
		}
		for first := t.left; first < t.left+t.cols; first += pieceLength {
			if err := w.Stopped(); err != nil {
				return err
			}
			var memory [pieceLength]int
			counts := memory[:min(pieceLength, t.left+t.cols-first)]
			for i := range tallies {
				tallies[i].slide(counts, m.start+first)
			}
			m.write(row, first, counts)
		}
	}
	return nil
}

// write sets those of some outputs whose counts are not zero.
func (m *marker) write(row, first int, counts []int) {
	var sumMemory, termMemory [2 * pieceLength]float64
	length, count := len(counts), m.shape().planes()
	for _, signs := range m.signs {
		signs.convert(planesIn(termMemory[:], length, count), row, first)
		for i, v := range termMemory[:count*length] {
			sumMemory[i] += v
		}
	}
	values := planesIn(sumMemory[:], length, count)
	for from := 0; from < length; from++ {
		to := from
		for ; to < length && counts[to] > 0; to++ {
			for at := to; at < count*length; at += length {
				if sum := sumMemory[at]; math.Abs(sum) > float64(counts[to])-0.5 {
					sumMemory[at] = math.Inf(int(sign(sum)))
				} else {
					sumMemory[at] = math.NaN()
				}
			}
		}
		if to > from {
			store(m.out, row, first+from, values.slice(from, to), 1)
		}
		from = to
	}
}

// tally counts the real numbers that are not finite in a window sliding along a row.
type tally struct {
	of         *operand
	row, width int
	count      int
}

// open counts the window that ends just before a column.
func (t *tally) open(w *pipeline.Worker, end int) error {
	last := min(end, t.of.Cols)
	for first := max(0, end-t.width); first < last; first += pieceLength {
		if err := w.Stopped(); err != nil {
			return err
		}
		for _, count := range t.read(first, min(pieceLength, last-first)) {
			t.count += int(count)
		}
	}
	return nil
}

// slide moves the window's end over the columns from first on, and adds its count at each to counts.
func (t *tally) slide(counts []int, first int) {
	entering, leaving := t.read(first, len(counts)), t.read(first-t.width, len(counts))
	for i := range counts {
		t.count += int(entering[i] - leaving[i])
		counts[i] += t.count
	}
}

// read returns how many parts of each of some values are not finite.
func (t *tally) read(first, length int) (counts [pieceLength]int8) {
	var memory [2 * pieceLength]float64
	count := 1
	if isComplex(t.of.DType) {
		count = 2
	}
	inside, from := t.of.pad(planesIn(memory[:], length, count), first)
	t.of.convert(inside, t.row, from)
	for i, v := range memory[:count*length] {
		if !(math.Abs(v) <= math.MaxFloat64) {
			counts[i%length]++
		}
	}
	return counts
}
