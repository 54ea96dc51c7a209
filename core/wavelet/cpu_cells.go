package wavelet

import (
	"cuferry/kernels/cpu/coupling"
	"cuferry/kernels/cuda"
)

// takeCells puts the part's cells in the form that the inner loops take.
func (e *cpuEngine[T]) takeCells() error {
	order := e.mother.order
	table := lagrangeTable[T](order, chebyshevPoint)
	e.cellSlots = make([]coupling.Cell, len(e.cells))
	return e.call.ParallelSpans(len(e.tiles), 50e-9*tileCells, func(first, end int) {
		for _, tile := range e.tiles[first:end] {
			slots := e.tileSlots[tile.FirstSlot:]
			for i := int(tile.FirstCell); i < int(tile.FirstCell+tile.Cells); i++ {
				cell := &e.cells[i]
				e.cellSlots[i] = coupling.Cell{slots[cell.X], slots[cell.Y], slots[cell.Z]}
				lagrange(e.weights[i*order:][:order], table, T(cell.Position))
			}
		}
	})
}

// sumSection fills a section's part of the stretches' records. A thread takes one tile and one cluster of stretches at a
// time.
func (e *cpuEngine[T]) sumSection(s section, b *batch, clusters []span) error {
	tiles := e.tiles[s.interpolated.First:s.direct.End()]
	cells := int(tiles[len(tiles)-1].FirstCell + tiles[len(tiles)-1].Cells - tiles[0].FirstCell)
	seconds := e.cpuSeconds(float64(cells*(stretch*3*e.mother.order+50*len(b.stretches)/len(clusters)))) / float64(len(tiles))
	return e.call.ParallelSpans(b.signals*len(clusters)*len(tiles), seconds, func(first, end int) {
		t := tileSums[T]{cpuEngine: e, Routines: coupling.Best[T](e.planes()), terms: make([]T, cellsAtOnce*e.planes()*coupling.Run)}
		for i := first; i < end; i++ {
			tile, cluster, signal := tiles[i%len(tiles)], clusters[i/len(tiles)%len(clusters)], i/len(tiles)/len(clusters)
			if t.own, t.points = (span{First: int(tile.FirstCell), Count: int(tile.Cells)}), 0; i%len(tiles) < s.interpolated.Count {
				t.points = e.mother.order
			}
			t.item = signal*b.itemsEach() + int(b.stretches[cluster.First].Item)
			t.sum(b.stretches[cluster.First:cluster.End()], e.stretchSums[(signal*len(b.stretches)+cluster.First)*e.width():])
		}
	})
}

// The terms of cellsAtOnce cells stay in the first-level cache while each stretch takes its own.
const cellsAtOnce = 8

// tileSums sums the cells of a tile.
type tileSums[T float] struct {
	*cpuEngine[T]
	coupling.Routines[T]
	own          span
	item, points int
	terms        []T
}

// sum fills the tile's part of the records of some stretches of the item, run by run.
func (t *tileSums[T]) sum(stretches []cuda.WaveletStretch, records []T) {
	width := t.width()
	for i := range stretches {
		clear(records[i*width+t.own.First*t.planes():][:t.own.Count*t.planes()])
	}
	for first, start := 0, 0; first < len(stretches); start += coupling.Run {
		start = max(start, int(stretches[first].Start)/coupling.Run*coupling.Run)
		end := first
		for end < len(stretches) && int(stretches[end].Start) < start+coupling.Run {
			end++
		}
		t.addRun(start, stretches[first:end], records[first*width:])
		if first = end; int(stretches[end-1].Start+stretches[end-1].Count) > start+coupling.Run {
			first--
		}
	}
}

// addRun adds the run of samples from start on to the stretches that overlap it. The cells for which the whole run lies in
// one stretch are summed together.
func (t *tileSums[T]) addRun(start int, stretches []cuda.WaveletStretch, records []T) {
	planes, width, order, end := t.planes(), t.width(), t.mother.order, start+coupling.Run
	rows := t.runAt(t.item, start%t.block, 0)
	widestMargin := -1
	if s := stretches[0]; int(s.Start) <= start && int(s.Start+s.Count) >= end {
		widestMargin = min(start, t.samples-end)
	}
	for cell := t.own.First; cell < t.own.End(); {
		first, margin := cell, int(t.cells[cell].Margin)
		for cell < t.own.End() && int(t.cells[cell].Margin) <= widestMargin {
			cell++
		}
		if cell > first {
			t.Sums(records[first*planes:], rows, t.cellSlots[first:cell], t.weights[first*order:], t.points)
			continue
		}
		for cell < min(t.own.End(), first+cellsAtOnce) && int(t.cells[cell].Margin) == margin {
			cell++
		}
		t.Terms(t.terms, rows, t.cellSlots[first:cell], t.weights[first*order:], t.points)
		for i := range stretches {
			s := &stretches[i]
			if from, to := max(start, int(s.Start), margin), min(end, int(s.Start+s.Count), t.samples-margin); from < to {
				addTerms(records[i*width+first*planes:][:(cell-first)*planes], t.terms[from-start:], to-from)
			}
		}
	}
}

// addTerms adds the first terms of each run to its sum. It takes two sums at a time, so that one need not wait for the other.
func addTerms[T float](sums, terms []T, count int) {
	if count == 1 { // as with a hop of 1
		for i := range sums {
			sums[i] += terms[i*coupling.Run]
		}
		return
	}
	for i := 0; i+1 < len(sums); i += 2 {
		var even, odd T
		ofEven, ofOdd := terms[i*coupling.Run:][:count], terms[(i+1)*coupling.Run:][:count]
		for k, term := range ofEven {
			even, odd = even+term, odd+ofOdd[k]
		}
		sums[i], sums[i+1] = sums[i]+even, sums[i+1]+odd
	}
}
