package wavelet

import (
	"math"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/bispectrum"
	"cuferry/core/fft"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/coupling"
)

// cpuSums is the records of a run, as wavelet_sums.cu has them, except that each cell's planes lie together.
type cpuSums[T float] struct {
	stretchSums, segmentSums, windowSums []T
	// excesses carries the compensation of a batch's last segment to the next batch. Its two halves are used in turn.
	excesses []T
	// Each cell has its slots, and the weights of its interpolation.
	cellSlots []coupling.Cell
	weights   []T
}

func (e *cpuEngine[T]) allocateSums(memory *pipeline.Arena) error {
	c := e.counts(e.sizes)
	width := c.cells * e.planes()
	all, err := pipeline.Allocate[T](memory, width*(c.stretches+c.segments+c.windows+2)+c.cells*e.mother.order)
	if err != nil {
		return err
	}
	take := func(count int) (some []T) {
		some, all = all[:count], all[count:]
		return some
	}
	e.cpuSums = cpuSums[T]{take(width * c.stretches), take(width * c.segments), take(width * c.windows), take(2 * width), nil, all}
	return nil
}

func (e *cpuEngine[T]) width() int { return len(e.cells) * e.planes() }

func (e *cpuEngine[T]) bispectrum(r *run, targets []target) error {
	batches, elements := elementsOf(targets)
	turn := 0
	for b := range r.batches(e.block, e.sizes.items) {
		if err := e.sum(b, turn); err != nil {
			return err
		}
		e.call.Advance(b.share * elements)
		turn = 1 - turn
	}
	records := e.segmentSums
	if e.overlap > 1 {
		if err := e.join(r); err != nil {
			return err
		}
		records = e.windowSums
	}
	if err := e.call.Touch(batches...); err != nil {
		return err
	}
	for _, t := range targets {
		if err := e.finish(r, t, records); err != nil {
			return err
		}
	}
	return nil
}

// sum adds a batch to its segments.
func (e *cpuEngine[T]) sum(b *batch, turn int) error {
	if len(e.cells) == 0 {
		return e.call.Stopped()
	}
	factors, thirds := e.held.replace(e.part, b.items)
	if factors {
		if err := e.makeFactors(b.items); err != nil {
			return err
		}
	}
	// Short stretches that lie within one whole stretch go together, since they may share a run of samples.
	var clusters []span
	for i, s := range b.stretches {
		if i == 0 || s.Item != b.stretches[i-1].Item || s.Start/stretch != b.stretches[i-1].Start/stretch {
			clusters = append(clusters, span{First: i})
		}
		clusters[len(clusters)-1].Count++
	}
	for _, s := range e.sections {
		if thirds {
			if err := e.makeRows(b.items, s.rows); err != nil {
				return err
			}
		}
		if err := e.sumSection(s, b, clusters); err != nil {
			return err
		}
	}
	return e.fold(b, turn)
}

// eachColumn visits the values of each of count groups of records, a piece at a time. records is how many a group reads.
func (e *cpuEngine[T]) eachColumn(count, records int, visit func(group int, values span)) error {
	across := array.CeilDiv(e.width(), piece)
	return e.call.ParallelSpans(count*across, pieceSeconds+2e-9*float64(records*min(piece, e.width()+4)), func(first, end int) {
		for i := first; i < end; i++ {
			visit(i/across, upTo(e.width()).Piece(i%across, piece))
		}
	})
}

// compensated is some values of a record, with Kahan's summation.
type compensated[T float] struct{ sums, excesses [piece]T }

func (c *compensated[T]) add(terms []T) {
	for i := coupling.AddCompensated(c.sums[:], c.excesses[:], terms); i < len(terms); i++ {
		fft.Add(&c.sums[i], &c.excesses[i], terms[i])
	}
}

func (e *cpuEngine[T]) fold(b *batch, turn int) error {
	width, each := e.width(), b.segmentsEach()
	segments := b.signals * each
	return e.eachColumn(segments, len(b.stretches)/each, func(segment int, values span) {
		before, bounds := segment/each*len(b.stretches), b.bounds[segment%each:]
		first, end := before+int(bounds[0]), before+int(bounds[1])
		to := e.segmentSums[(b.firstSegment+segment)*width+values.First:][:values.Count]
		if end == first+1 && segment > 0 && segment < segments-1 {
			copy(to, e.stretchSums[first*width+values.First:]) // a sum of one term
			return
		}
		var c compensated[T]
		if b.resumes && segment == 0 {
			copy(c.sums[:], to)
			copy(c.excesses[:], e.excesses[turn*width+values.First:][:values.Count])
		}
		for i := first; i < end; i++ {
			c.add(e.stretchSums[i*width+values.First:][:values.Count])
		}
		if copy(to, c.sums[:]); segment == segments-1 {
			copy(e.excesses[(1-turn)*width+values.First:][:values.Count], c.excesses[:])
		}
	})
}

// join adds up segments to make windows, as the kernel of the same name in wavelet_sums.cu does.
func (e *cpuEngine[T]) join(r *run) error {
	width, groups := e.width(), array.CeilDiv(len(r.bounds), e.overlap)
	return e.eachColumn(r.signals.Count*groups, 4*min(e.overlap, len(r.bounds)), func(group int, values span) {
		signal, windows := group/groups, upTo(len(r.bounds)).Piece(group%groups, e.overlap)
		segment := func(s int32) []T {
			return e.segmentSums[(signal*len(r.segments)+int(s))*width+values.First:][:values.Count]
		}
		window := func(w int) []T { return e.windowSums[(signal*len(r.bounds)+w)*width+values.First:][:values.Count] }
		var before, after compensated[T]
		for w, s := windows.End()-1, r.bounds[windows.First].End; w >= windows.First; w-- {
			for ; s > r.bounds[w].First; s-- {
				before.add(segment(s - 1))
			}
			copy(window(w), before.sums[:])
		}
		for w, s := windows.First, r.bounds[windows.First].End; w < windows.End(); w++ {
			for ; s < r.bounds[w].End; s++ {
				after.add(segment(s))
			}
			to := window(w)
			for i, sum := range after.sums[:len(to)] {
				to[i] += sum
			}
		}
	})
}

func (e *cpuEngine[T]) finish(r *run, t target, records []T) error {
	return e.call.ParallelSpans(t.Rows, 50e-9+finishSeconds*float64(t.Cols), func(first, end int) {
		// A grid may have only a few values, so its rows are counted on, and not found by division.
		grid, within := first/t.rows, first%t.rows
		signal, window := grid/r.windows.Count, grid%r.windows.Count
		f := finisher[T]{e, e.scaleOf(r.signals.First+signal, e.channelOf[:]), t.across}
		for _, out := range t.Block(first, 0, end-first, t.Cols).Matrices() {
			for row := range out.Rows {
				if within == t.rows {
					if grid, within, window = grid+1, 0, window+1; window == r.windows.Count {
						signal, window = signal+1, 0
						f.scale = e.scaleOf(r.signals.First+signal, e.channelOf[:])
					}
				}
				f.fillRow(&out, row, e.index[within*t.down:], records[grid*e.width():], (r.windows.First+window)*e.Hop)
				within++
			}
		}
	})
}

// finisher turns the sums of one signal into outputs. The cells of a row lie across apart in the part's index.
type finisher[T float] struct {
	*cpuEngine[T]
	scale  scale
	across int
}

// fillRow writes a row of the window that starts at a sample, from the window's record.
func (f *finisher[T]) fillRow(out *array.Matrix, row int, index []int32, record []T, start int) {
	to, s, planes, finite := unsafe.Add(out.Base, array.Bytes(row)*out.RowStride), f.scale, f.planes(), !math.IsNaN(f.scale[0])
	for col := range out.Cols {
		cell, count := int(index[col*f.across]), f.Window
		if f.TrimEdges && cell >= 0 {
			margin := int(f.cells[cell].Margin)
			count = min(start+f.Window, f.samples-margin) - max(start, margin)
		}
		re, im := math.NaN(), math.NaN()
		if cell >= 0 && count > 0 && finite {
			sums := record[cell*planes:][:planes]
			switch re, im = float64(sums[0]), float64(sums[1]); f.Output {
			case bispectrum.Magnitude:
				re = s.times(math.Sqrt(re*re+im*im) / float64(count))
			case bispectrum.Bicoherence:
				re = bicoherence(re*re+im*im, float64(sums[2])*float64(sums[3]))
			default:
				re, im = s.times(re/float64(count)), s.times(im/float64(count))
			}
		}
		store(unsafe.Add(to, array.Bytes(col)*out.ColStride), out.DType, re, im)
	}
}

func bicoherence(power, divisor float64) float64 {
	if divisor > 0 {
		return min(power/divisor, 1)
	}
	return 0
}
