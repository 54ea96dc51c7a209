package wavelet

import (
	"math/bits"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/fft"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/coupling"
)

const (
	// Gains take about as long to compute as the FFT that follows them, so a part keeps up to keptGains of them.
	keptGains, gainSeconds = 4 << 20, 6e-9
	// Up to rowsInChunk rows share the weights of their interpolation in time.
	rowsInChunk = 8
	mostPhases  = 256
)

// cpuRows is what the CPU makes rows with.
type cpuRows[T float] struct {
	// rowValues is [item][run][slot], and each of those is the real and then the imaginary parts of a run of samples.
	rowValues []T
	// tileSpectra has a matrix for each level, with a row for each item of each channel.
	tileSpectra []array.Matrix
	transforms  []*tileFFT[T] // of each level
	evenTable   []T
	// phases has the weights of the interpolation for each output sample between two samples of a level, if there are few.
	phases     [][][2]T
	gainMemory []T
	// blends has for each level the function that gainsAt needs.
	blends []func(bin int) float64
	// gains has the gains of each row of the part over the row's band, or nil if they are not kept.
	gains [][]T
}

// tileFFT is an FFT, with the place of each of its results.
type tileFFT[T float] struct {
	*fft.CPU[T]
	positions []uint32
}

func newTileFFT[T float](plan fft.Plan, memory *pipeline.Arena) (v *tileFFT[T], err error) {
	v = &tileFFT[T]{}
	if v.CPU, err = fft.NewCPU[T](plan, memory); err != nil {
		return nil, err
	}
	v.positions, err = v.Positions(memory)
	return v, err
}

func (e *cpuEngine[T]) allocateRows(memory *pipeline.Arena) (err error) {
	slots := e.counts(e.sizes).slots
	if e.rowValues, err = pipeline.Allocate[T](memory, 2*e.sizes.items*slots*e.block); err != nil {
		return err
	}
	if longest, _ := e.tileValues(); e.signals*e.blocks() > 1 {
		if e.gainMemory, err = pipeline.Allocate[T](memory, min(keptGains, slots*longest)); err != nil {
			return err
		}
	}
	e.evenTable = lagrangeTable[T](e.mother.order, evenPoint)
	e.tileSpectra, e.transforms = make([]array.Matrix, len(e.levels)), make([]*tileFFT[T], len(e.levels))
	for i, l := range e.levels {
		e.phases, e.blends = append(e.phases, e.phasesOf(l)), append(e.blends, l.tabulatedBlend())
		if e.tileSpectra[i], err = memory.Matrix(e.dtype, len(e.channels)*e.sizes.items, l.length); err != nil {
			return err
		}
		if i > 0 && l.length == e.levels[i-1].length {
			e.transforms[i] = e.transforms[i-1]
		} else if e.transforms[i], err = newTileFFT[T](fft.New(e.dtype, l.length), memory); err != nil {
			return err
		}
	}
	return nil
}

func (e *cpuEngine[T]) phasesOf(l level) [][2]T {
	count, order := e.padded/l.period, e.mother.order
	if e.padded%l.period != 0 || count > mostPhases {
		return nil
	}
	weights := make([][2]T, count*order)
	for phase := range count {
		e.weigh(weights[phase*order:], T(phase)/T(count))
	}
	return weights
}

// weigh sets the weights for a place between two samples of a level, in the form that coupling.Upsample takes.
func (e *cpuEngine[T]) weigh(to [][2]T, place T) {
	var weights [mostOrder]T
	lagrange(weights[:e.mother.order], e.evenTable, place)
	for i, weight := range weights[:e.mother.order] {
		to[i] = [2]T{weight, weight}
	}
}

// runAt returns the rows' values from the run that holds a sample of an item, and from a slot, on.
func (e *cpuEngine[T]) runAt(item, sample, slot int) []T {
	return e.rowValues[((item*e.block+sample)/coupling.Run*e.slots+slot)*2*coupling.Run:]
}

func (e *cpuEngine[T]) keepGains() error {
	free, levels := e.gainMemory, make([]int, len(e.rows))
	e.gains = make([][]T, len(e.rows))
	for _, g := range e.groups() {
		for row := g.First; row < g.End(); row++ {
			levels[row] = g.level
			if count := e.mother.band(&e.levels[g.level], e.rows[row].Centre).Count; count <= min(len(free), keptGains/64) {
				e.gains[row], free = free[:count], free[count:]
			}
		}
	}
	work := pipeline.Work{Chunks: len(e.rows), Seconds: float64(len(e.gainMemory)-len(free)) * gainSeconds}
	return e.call.Parallel(work, func(_ *pipeline.Worker, row int) error {
		l, gains := &e.levels[levels[row]], e.gains[row]
		first := e.mother.band(l, e.rows[row].Centre).First
		negative := min(max(-first, 0), len(gains))
		e.fillGains(gains[:negative], levels[row], row, first+l.length)
		e.fillGains(gains[negative:], levels[row], row, max(first, 0))
		return nil
	})
}

// fillGains computes those of a row, from a bin on.
func (e *cpuEngine[T]) fillGains(to []T, level, row, first int) {
	var wide [piece]float64
	for done := 0; done < len(to); done += piece {
		some := wide[:min(piece, len(to)-done)]
		e.mother.gainsAt(some, &e.levels[level], e.rows[row].Centre, first+done, e.blends[level])
		for i, gain := range some {
			to[done+i] = T(gain)
		}
	}
}

// makeFactors makes the spectra of some items' tiles, and the rows of the first two transforms.
func (e *cpuEngine[T]) makeFactors(items []item) error {
	sources, scratch := e.sources(), 0
	for _, source := range sources {
		scratch = max(scratch, e.transforms[source.level].Scratch())
	}
	work := pipeline.Work{Chunks: len(sources) * len(items), Scratch: e.dtype.Real().Bytes(scratch)}
	work.Seconds = float64(work.Chunks*scratch/2) * rowSeconds
	err := e.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		index := chunk / len(sources)
		return e.transformTile(w, sources[chunk%len(sources)], index, items[index], unsafe.Slice((*T)(w.Scratch), scratch))
	})
	if err != nil {
		return err
	}
	return e.makeRows(items, e.factors)
}

func (e *cpuEngine[T]) spectrum(source tileSource, index int) [][2]T {
	return array.RowOf[[2]T](e.tileSpectra[source.level], source.channel*e.sizes.items+index)
}

func (e *cpuEngine[T]) transformTile(w *pipeline.Worker, source tileSource, index int, item item, work []T) error {
	transform := e.transforms[source.level]
	re, im, err := transform.Row(work, func(re, im []T, offset int) {
		for done, values := range e.tile(source, item, span{First: offset, Count: len(re)}) {
			for t, v := range array.RowOf[[2]T](values, 0) {
				re[done+t], im[done+t] = v[0], v[1]
			}
		}
	}, w.Stopped)
	if err != nil {
		return err
	}
	for first, some := range pipeline.Spans(e.spectrum(source, index), w.Stopped) {
		for i, position := range transform.positions[first:][:len(some)] {
			some[i] = [2]T{re[position], im[position]}
		}
	}
	return w.Stopped()
}

func (e *cpuEngine[T]) makeRows(items []item, groups []rowGroup) error {
	var rows, scratch int
	for _, g := range groups {
		rows, scratch = rows+g.Count, max(scratch, e.transforms[g.level].Scratch())
	}
	each := max(1, min(rowsInChunk, rows*len(items)/(4*e.call.Threads())))
	var chunks []rowGroup
	for _, g := range groups {
		for some := range g.Pieces(each) {
			chunks = append(chunks, rowGroup{some, g.tileSource})
		}
	}
	coarse := 2 * each * (e.block + 2*mostOrder)
	work := pipeline.Work{
		Chunks: len(chunks) * len(items), Seconds: float64(rows*len(items)*e.block) * rowSeconds,
		Scratch: e.dtype.Real().Bytes(scratch + coarse),
	}
	return e.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		memory := unsafe.Slice((*T)(w.Scratch), scratch+coarse)
		index := chunk / len(chunks)
		return e.makeChunk(w, chunks[chunk%len(chunks)], index, int(items[index].Block), memory[:scratch], memory[scratch:])
	})
}

// makeChunk makes some rows of the index-th item, which is the given block.
func (e *cpuEngine[T]) makeChunk(w *pipeline.Worker, g rowGroup, index, block int, work, coarse []T) error {
	const between = 16 * stretch // the samples between two checks of whether to stop
	l, positions := &e.levels[g.level], e.transforms[g.level].positions
	first, count := block*e.block, min(e.block, e.samples-block*e.block)
	// These are the level's samples that the interpolation reads.
	from := first*l.period/e.padded + 1 - e.mother.order/2
	needed := (first+count-1)*l.period/e.padded + 1 + e.mother.order/2 - from
	kept := unsafe.Slice((*[2]T)(unsafe.Pointer(&coarse[0])), len(coarse)/2)
	for i := range g.Count {
		re, im, err := e.filter(w, g.tileSource, g.First+i, index, work)
		if err != nil {
			return err
		}
		if l.period != e.padded {
			for done, some := range pipeline.Spans(kept[i*needed:][:needed], w.Stopped) {
				for t, at := 0, from+done-e.start(l, block); t < len(some); t, at = t+1, at+1 {
					position := positions[at&(l.length-1)]
					some[t] = [2]T{re[position], im[position]}
				}
			}
			continue
		}
		own := positions[first-e.start(l, block):][:count]
		for t := 0; t < count && (t%between != 0 || w.Stopped() == nil); t += coupling.Run {
			gatherRun((*[2 * coupling.Run]T)(e.runAt(index, t, int(e.rows[g.First+i].Slot))), re, im, own[t:min(t+coupling.Run, count)])
		}
	}
	for done := 0; l.period != e.padded && done < count && w.Stopped() == nil; done += between {
		e.upsample(g, index, first, span{First: done, Count: min(between, count-done)}, kept, from, needed)
	}
	return w.Stopped()
}

// gatherRun fills a run with the values at some positions. Within makeChunk, its loop would not have the registers.
//
//go:noinline
func gatherRun[T float](to *[2 * coupling.Run]T, re, im []T, positions []uint32) {
	im = im[:min(len(re), len(im))]
	re = re[:len(im)]
	for lane, position := range positions[:min(len(positions), coupling.Run)] {
		to[lane], to[coupling.Run+lane] = re[position], im[position]
	}
}

// upsample interpolates some samples of an item that starts at the sample first. For each row, coarse has the needed samples
// of the level, starting with the level's sample from.
func (e *cpuEngine[T]) upsample(g rowGroup, index, first int, some span, coarse [][2]T, from, needed int) {
	var (
		stencils [coupling.Run]coupling.Stencil
		own      [coupling.Run * mostOrder][2]T
	)
	period, weights, order := e.levels[g.level].period, e.phases[g.level], e.mother.order
	tabulated := weights != nil
	if !tabulated {
		weights = own[:]
	}
	whole, rest := (first+some.First)*period/e.padded, (first+some.First)*period%e.padded
	for run := range some.Pieces(coupling.Run) {
		lowest := whole
		for t := range run.Count {
			phase := t
			if tabulated {
				phase = rest >> bits.TrailingZeros(uint(period))
			} else {
				e.weigh(weights[t*order:], T(float64(rest)/float64(e.padded)))
			}
			stencils[t] = coupling.Stencil{int32(whole - lowest), int32(phase * order)}
			if rest += period; rest >= e.padded {
				whole, rest = whole+1, rest-e.padded
			}
		}
		for i, row := range e.rows[g.First:g.End()] {
			values := coarse[i*needed+lowest+1-order/2-from:][:int(stencils[run.Count-1][0])+order]
			coupling.Upsample((*[2 * coupling.Run]T)(e.runAt(index, run.First, int(row.Slot))), values, weights, stencils[:run.Count], order)
		}
	}
}

// filter returns a row's values over the tile of the index-th item, at the positions of the level's FFT. Exchanging the
// real and imaginary parts, before and after, inverts the forward transform.
func (e *cpuEngine[T]) filter(w *pipeline.Worker, source tileSource, row, index int, work []T) (re, im []T, err error) {
	l, centre, gains := &e.levels[source.level], e.rows[row].Centre, e.gains[row]
	spectrum, band := e.spectrum(source, index), e.mother.band(l, centre)
	im, re, err = e.transforms[source.level].Row(work, func(im, re []T, offset int) {
		clear(re)
		clear(im)
		for _, first := range [...]int{band.First, band.First + l.length} { // the second is for the negative bins
			from, end := max(first, offset), min(first+band.Count, offset+len(re))
			if from >= end {
				continue
			}
			re, im := re[from-offset:end-offset], im[from-offset:end-offset]
			if gains != nil {
				multiply(re, im, spectrum[from:], gains[from-first:])
				continue
			}
			for done, some := range pipeline.Spans(re, w.Stopped) {
				e.fillGains(some, source.level, row, from+done)
				multiply(some, im[done:], spectrum[from+done:], some)
			}
		}
	}, w.Stopped)
	return re, im, err
}

// multiply separates the parts of some values times their gains, which may be in the place of the real parts.
func multiply[T float](re, im []T, values [][2]T, gains []T) {
	im, values = im[:len(re)], values[:len(re)]
	for i, gain := range gains[:len(re)] {
		re[i], im[i] = values[i][0]*gain, values[i][1]*gain
	}
}
