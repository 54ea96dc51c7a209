package convolution

import (
	"math"
	"slices"

	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/taps"
)

// nonFinite has the flags of what an engine saw in each input.
type nonFinite struct{ signal, filter uint32 }

func (n nonFinite) any() bool { return n != nonFinite{} }

// placeNonFinite writes the outputs that NaN and Inf reach.
//
// Count an output's terms that have such a factor, and add up their signs, taking 0 for a NaN or for Inf times zero.
// The direct sum is +Inf if the two agree, -Inf if they are opposite, and otherwise NaN. The counts are sliding sums
// and the signs are a convolution, so the cost does not depend on how many such values there are.
func placeNonFinite(call *pipeline.Call, p problem, saw nonFinite) error {
	if !saw.any() {
		return nil
	}
	if call.Resident() {
		return markOnGPU(call, p, saw)
	}
	marker := marker{problem: p, inSignal: saw.signal != 0, inFilter: saw.filter != 0}
	for side, flags := range []uint32{saw.signal, saw.filter} {
		if flags&sawInf == 0 {
			continue
		}
		signs, err := call.Memory.Matrix(p.shape().wide(), p.out.Rows, p.out.Cols)
		if err != nil {
			return err
		}
		q, recodes := p, []func(float64) float64{signOfInf, sign}
		q.signal.recode, q.filter.recode, q.out.Batch, q.method, q.share = recodes[side], recodes[1-side], signs.Batch(), auto, 0
		if err := cpuEngine(call, q.shape(), q.shape().cpuScheme()).convolve(q, &findings{}); err != nil {
			return err
		}
		marker.signs = append(marker.signs, operand{Batch: q.out.Batch})
	}
	// A tile starts by counting a whole window, so it is at least as long as one.
	tiles := scheme{hop: 1, section: p.filter.Cols}.tiles(p.shape(), max(1<<16, min(p.signal.Cols, p.filter.Cols)))
	seconds := 3e-9 * float64(p.out.Rows*p.out.Cols)
	work := pipeline.Work{Chunks: tiles.count(), Seconds: seconds, Scratch: pieceRoomBytes}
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
	room := (*pieceRoom)(w.Scratch)
	for row := t.top; row < t.top+t.rows; row++ {
		tallies := make([]tally, 0, 2)
		if m.inSignal {
			tallies = append(tallies, tally{room: room, of: &m.signal, row: row, width: m.filter.Cols})
		}
		if m.inFilter {
			tallies = append(tallies, tally{room: room, of: &m.filter, width: m.signal.Cols})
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
			if slices.Max(counts) > 0 {
				m.write(room, row, first, counts)
			}
		}
	}
	return nil
}

// write sets those of some outputs whose counts are not zero.
func (m *marker) write(room *pieceRoom, row, first int, counts []int) {
	values := room.add(m.signs, row, first, len(counts), m.shape().planes())
	for _, sums := range [][]float64{values.re, values.im} {
		for i, sum := range sums {
			if sums[i] = math.NaN(); math.Abs(sum) > float64(counts[i])-0.5 {
				sums[i] = math.Inf(int(sign(sum)))
			}
		}
	}
	for from := 0; from < len(counts); from++ {
		if counts[from] == 0 {
			continue
		}
		to := len(counts)
		if run := slices.Index(counts[from:], 0); run >= 0 {
			to = from + run
		}
		m.out.store(row, first+from, values.slice(from, to), 1)
		from = to
	}
}

// tally counts the real numbers that are not finite in a window sliding along a row.
type tally struct {
	room       *pieceRoom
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
		t.each(first, min(pieceLength, last-first), func(int) { t.count++ })
	}
	return nil
}

// slide moves the window's end over the columns from first on, and adds its count at each to counts.
func (t *tally) slide(counts []int, first int) {
	var changes [pieceLength]int8
	t.each(first, len(counts), func(i int) { changes[i]++ })
	t.each(first-t.width, len(counts), func(i int) { changes[i]-- })
	count := t.count
	for i, change := range changes[:len(counts)] {
		count += int(change)
		counts[i] += count
	}
	t.count = count
}

// each visits the place in a piece of every real or imaginary part that is not finite.
func (t *tally) each(first, length int, visit func(i int)) {
	count := 1
	if t.of.DType.IsComplex() {
		count = 2
	}
	piece := planesIn(t.room.term[:], length, count)
	inside, from := t.of.pad(piece, first)
	t.of.convert(inside, t.row, from)
	for _, values := range [][]float64{piece.re, piece.im} {
		if taps.Peak(values) < infHighWord {
			continue
		}
		for i, v := range values {
			if !(math.Abs(v) <= math.MaxFloat64) {
				visit(i)
			}
		}
	}
}
