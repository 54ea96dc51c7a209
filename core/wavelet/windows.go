package wavelet

import (
	"iter"
	"slices"

	"cuferry/core/array"
	"cuferry/kernels/cuda"
)

// Time is cut into segments wherever a window starts or ends, and a segment into stretches at each multiple of stretch. Each
// sample is therefore summed once, however the windows overlap.

// windowing is the windows of a signal.
type windowing struct {
	windows int
	// overlap is how many windows start within one window.
	overlap int
}

func newWindowing(samples, window, hop int) windowing {
	windows := (samples-window)/hop + 1
	return windowing{windows: windows, overlap: min(array.CeilDiv(window, hop), windows)}
}

// neighbours returns how many windows on each side of a run also cut the run's segments. With them, the sums do not depend
// on where the runs end. They are used only if the run's length is a multiple of overlap.
func (w windowing) neighbours(inRun int) int {
	if inRun%w.overlap != 0 {
		return 0
	}
	return w.overlap
}

// mostSegments bounds the segments of one signal in a run of inRun windows.
func (p *problem) mostSegments(inRun int) int {
	if p.overlap == 1 {
		return min(inRun, p.windows)
	}
	most := 2 * min(inRun+2*p.neighbours(inRun), p.windows)
	if p.Window%p.Hop == 0 { // windows end where others start
		most = min(most, min(inRun, p.windows)-1+p.Window/p.Hop)
	}
	return most
}

// run is some windows of some signals, whose sums are in memory together. The signals are counted within their group.
type run struct {
	signals, windows span
	// These are the same for each signal.
	segments []span
	bounds   []cuda.WaveletWindow
	samples  int // in all the segments
}

// newRun goes through the starts and the ends of the windows in order of time.
func (p *problem) newRun(signals, windows span, neighbours int) *run {
	r := &run{signals, windows, make([]span, 0, p.mostSegments(windows.Count)), make([]cuda.WaveletWindow, windows.Count), 0}
	at, to := windows.First*p.Hop, (windows.End()-1)*p.Hop+p.Window
	cutAt := func(sample int) int32 {
		if sample = min(sample, to); sample > at {
			if p.Hop <= p.Window || at%p.Hop == 0 { // the rest lie between windows
				r.segments, r.samples = append(r.segments, span{First: at, Count: sample - at}), r.samples+sample-at
			}
			at = sample
		}
		return int32(len(r.segments))
	}
	var outside cuda.WaveletWindow
	boundsOf := func(window int) *cuda.WaveletWindow {
		if window < windows.First || window >= windows.End() {
			return &outside
		}
		return &r.bounds[window-windows.First]
	}
	last := min(p.windows, windows.End()+neighbours)
	for starting, ending := windows.First, max(0, windows.First-neighbours); ending < windows.End(); ending++ {
		for ; starting < last && starting*p.Hop <= ending*p.Hop+p.Window; starting++ {
			boundsOf(starting).First = cutAt(starting * p.Hop)
		}
		boundsOf(ending).End = cutAt(ending*p.Hop + p.Window)
	}
	return r
}

// item is one block of one signal.
type item = cuda.WaveletItem

// batch is some blocks of a run, whose rows are in memory together: a part of one signal's, or all those of several signals.
type batch struct {
	signals int
	items   []item
	// These list only the first signal's, since the others have the same. The stretches from bounds[i] to bounds[i+1]
	// belong to the run's segment firstSegment+i.
	stretches    []cuda.WaveletStretch
	bounds       []int32
	firstSegment int
	// resumes says that the first segment started in the previous batch.
	resumes bool
	// share is the batch's fraction of the run's samples.
	share float64
}

func (b *batch) itemsEach() int    { return len(b.items) / b.signals }
func (b *batch) segmentsEach() int { return len(b.bounds) - 1 }

// batches yields a run in batches of at most so many items. Each is valid until the next.
func (r *run) batches(block, items int) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		segments := min(len(r.segments), items*block)
		tables := &batch{stretches: make([]cuda.WaveletStretch, 0, segments+items*block/stretch), bounds: make([]int32, 0, segments+1)}
		for signal := range r.signals.Count {
			for b := range r.batchesOf(signal, block, items, tables) {
				if signal == 0 && b.firstSegment == 0 && !b.resumes && b.reaches(r.segments[len(r.segments)-1].End()) {
					r.repeat(b, items, yield)
					return
				}
				if !yield(b) {
					return
				}
			}
		}
	}
}

func (b *batch) reaches(sample int) bool {
	last := b.stretches[len(b.stretches)-1]
	return int(last.Start+last.Count) == sample
}

// repeat yields the whole run, given a batch that has all of its first signal.
func (r *run) repeat(b *batch, items int, yield func(*batch) bool) {
	first := slices.Clone(b.items)
	for some := range upTo(r.signals.Count).Pieces(items / len(first)) {
		b.signals, b.items, b.firstSegment = some.Count, b.items[:0], some.First*len(r.segments)
		for signal := some.First; signal < some.End(); signal++ {
			for _, own := range first {
				b.items = append(b.items, item{Signal: own.Signal + int32(signal), Block: own.Block})
			}
		}
		if b.share = float64(some.Count) / float64(r.signals.Count); !yield(b) {
			return
		}
	}
}

// batchesOf is batches for one signal, which is counted within the run. It overwrites b with each.
func (r *run) batchesOf(signal, block, items int, b *batch) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		index, each := signal*len(r.segments), 1/float64(r.samples*r.signals.Count)
		b.restart(index, false)
		item := item{Signal: int32(r.signals.First + signal), Block: 0}
		for _, segment := range r.segments {
			for t, count := segment.First, 0; t < segment.End(); t += count {
				if count = min(segment.End()-t, stretch-t%stretch); t >= int(item.Block+1)*block {
					item.Block = int32(t / block)
				}
				if len(b.items) == items && item != b.items[items-1] {
					if !yield(b) {
						return
					}
					b.restart(index, t > segment.First)
				}
				b.add(item, index, cuda.WaveletStretch{Item: 0, Offset: int32(t - int(item.Block)*block), Count: int32(count), Start: int32(t)})
				b.share += float64(count) * each
			}
			index++
		}
		yield(b)
	}
}

// restart empties a batch of one signal, and keeps its memory.
func (b *batch) restart(firstSegment int, resumes bool) {
	*b = batch{1, b.items[:0], b.stretches[:0], b.bounds[:0], firstSegment, resumes, 0}
}

func (b *batch) add(item item, segment int, s cuda.WaveletStretch) {
	if len(b.items) == 0 || item != b.items[len(b.items)-1] {
		b.items = append(b.items, item)
	}
	for len(b.bounds) < segment-b.firstSegment+2 {
		b.bounds = append(b.bounds, int32(len(b.stretches)))
	}
	s.Item = int32(len(b.items) - 1)
	b.stretches = append(b.stretches, s)
	b.bounds[len(b.bounds)-1]++
}

// itemsOf lists some blocks of each of some signals.
func itemsOf(signals, blocks span) []item {
	items := make([]item, signals.Count*blocks.Count)
	for i := range items {
		items[i] = cuda.WaveletItem{Signal: int32(signals.First + i/blocks.Count), Block: int32(blocks.First + i%blocks.Count)}
	}
	return items
}

// heldRows is the items whose rows an engine has. Runs of short windows come back to the same ones.
type heldRows []item

// replace reports which rows of a part must be made for some items, and records that the engine now holds those items.
func (h *heldRows) replace(t *part, items []item) (factors, thirds bool) {
	factors = !slices.Equal(*h, items)
	*h = append((*h)[:0], items...)
	return factors, factors || len(t.sections) > 1
}
