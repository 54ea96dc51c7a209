package sorting

import (
	"math"
	"math/bits"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/radix"
)

const (
	// A pool serves while few keys beat its threshold: k is at most mostPooled, and one in pooledShare of a line of
	// at least leastPooledLine.
	mostPooled, pooledShare, leastPooledLine = 1 << 12, 64, 1 << 9
	// longStretch is the most keys that are offered at a time.
	longStretch = 1 << 15
	// A stripe of a line repays waking a thread.
	leastStripe = 1 << 16
	// offerSeconds is roughly what one core takes for a key that enters a pool, and selectSeconds for each in a quickselect.
	offerSeconds, selectSeconds = 15e-9, 3e-9
)

func (t topK) pooled() bool {
	if t.k == 1 && t.in.length() <= cachedRows { // the least key is found faster by itself
		return false
	}
	return t.in.length() >= leastPooledLine && t.k <= min(mostPooled, t.in.length()/pooledShare)
}

func (t topK) secondsOnCPU() float64 {
	rows, kept := float64(t.in.rows()), float64(t.out.rows())
	switch {
	case t.pooled() || t.k == 1:
		return rows*copySeconds + kept*offerSeconds*float64(bits.Len(uint(t.in.length()/t.k)))
	case t.in.length() <= longLine:
		return rows*selectSeconds + kept*sortSeconds
	default:
		return 2*rows*copySeconds + kept*(partitionSeconds+2*sortSeconds)
	}
}

func (t topK) onCPU(call *pipeline.Call) error {
	switch {
	case t.pooled():
		return t.byPools(call)
	case t.in.length() <= longLine:
		return t.byQuickselect(call)
	case t.takesWholeLines(call.Threads()):
		return t.byLines(call)
	default:
		return t.byThreshold(call, func(candidates problem) error { return candidates.onCPU(call) })
	}
}

func (t topK) byQuickselect(call *pipeline.Call) error {
	groups := t.in.groups(rowsForCore(t.in[0]))
	call.Begin("quickselect", groups.count, float64(groups.rows))
	work := pipeline.Work{Chunks: groups.count, Seconds: t.secondsOnCPU(), Scratch: array.Bytes(radix.SorterBytes(groups.largest))}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		group := groups.at(chunk)
		from := t.in.block(group)
		putInOrder(t.out.sameLines(group), from, t.selected(from[0], w.Scratch))
		call.Advance(float64(from.rows()))
		return nil
	})
}

// selected returns a sorter whose order starts with the first k rows of each line of a block.
func (t topK) selected(keys column, scratch unsafe.Pointer) radix.Sorter {
	if t.k == 1 {
		sorter := radix.NewSorter(scratch, keys.Rows*keys.Cols)
		sorter.FirstLeast(t.order, keys.flatIn(sorter.Spare), keys.Rows, keys.Cols)
		return sorter
	}
	sorter := t.ranked(keys, scratch)
	for line := range keys.Rows {
		sorter.Least(line*t.k, line*keys.Cols, (line+1)*keys.Cols, t.k)
	}
	return sorter
}

// byPools reads the keys once. If there are too few lines for the threads, each has a pool for a stripe of one, and their
// contents then meet in another.
func (t topK) byPools(call *pipeline.Call) error {
	lines, length, together := t.in.lines(), t.in.length(), t.linesTogether()
	groups := t.in.groups(max(cachedRows, together*length))
	stripes := max(1, min(array.CeilDiv(call.Threads(), groups.count), length/max(leastStripe/together, pooledShare*t.k)))
	call.Begin("running threshold", groups.count*stripes, float64(groups.rows))
	work := pipeline.Work{
		Chunks: groups.count * stripes, Seconds: t.secondsOnCPU(),
		Scratch: array.Uint64.Bytes(t.k+longStretch) + selection.PoolsBytes(together, t.k, length),
	}
	arena := pipeline.Arena{Call: call}
	defer arena.Release()
	found, err := pipeline.Allocate[selection.Neighbour](&arena, min(stripes-1, 1)*lines*stripes*t.k)
	if err != nil {
		return err
	}
	if err := call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		p, group, stripe := t.newPools(call, w), groups.at(chunk/stripes), chunk%stripes
		first, end := stripe*length/stripes, (stripe+1)*length/stripes
		for some := range (array.Span{First: group.line, Count: group.lines}).Pieces(together) {
			if err := p.fill(block{some.First, some.Count, first, end - first}); err != nil {
				return err
			}
			for i := range some.Count {
				if stripes == 1 {
					p.store(some.First+i, i)
				} else {
					copy(found[((some.First+i)*stripes+stripe)*t.k:], p.Nearest(i))
				}
			}
		}
		return nil
	}); err != nil || stripes == 1 {
		return err
	}
	work.Chunks, work.Seconds = lines, float64(len(found))*offerSeconds
	return call.Parallel(work, func(w *pipeline.Worker, line int) error {
		p := t.newPools(call, w)
		for _, n := range found[line*stripes*t.k:][:stripes*t.k] {
			p.Offer(0, n)
		}
		p.store(line, 0)
		return nil
	})
}

// linesTogether returns how many lines a worker reads at once.
func (t topK) linesTogether() int {
	if t.in[0].interleaved() {
		return min(t.in.lines(), 2*tileLines)
	}
	return 1
}

// pools is one worker's, for the lines that it reads together. They are too small for their own steps to look whether to stop.
type pools struct {
	*selection.Pools
	of     *topK
	call   *pipeline.Call
	worker *pipeline.Worker
	// positions has room for k, and dense for a stretch of keys.
	positions, dense []uint64
	// unreported is the rows offered since progress was last reported, which takes a lock.
	unreported int
}

func (t *topK) newPools(call *pipeline.Call, w *pipeline.Worker) *pools {
	spare := unsafe.Slice((*uint64)(w.Scratch), t.k+longStretch)
	own := selection.NewPools(unsafe.Add(w.Scratch, array.Uint64.Bytes(len(spare))), t.linesTogether(), t.k, t.in.length(), w.Stopped)
	return &pools{Pools: own, of: t, call: call, worker: w, positions: spare[longStretch:], dense: spare[:longStretch]}
}

// fill starts a pool for each line of a block. In their own order, keys that keep getting better would each enter it. So
// the last few come first, and then stretches of the others in steps of the golden ratio.
func (p *pools) fill(at block) error {
	const fewStretches, shortStretch = 32, 1 << 9
	for i := range at.lines {
		p.Empty(i)
	}
	rows := array.Span{First: at.first, Count: max(0, at.length-2*p.of.k) / radix.MarkedMost * radix.MarkedMost}
	size := min(max(rows.Count/fewStretches, shortStretch), longStretch/at.lines) / radix.MarkedMost * radix.MarkedMost
	for last := range (array.Span{First: rows.End(), Count: at.length - rows.Count}).Pieces(size) {
		p.offer(at, last)
	}
	count := array.CeilDiv(rows.Count, size)
	step := goldenStep(max(count, 1))
	for i, index := 0, 0; i < count; i++ {
		p.offer(at, rows.Piece(index, size))
		if index += step; index >= count {
			index -= count
		}
		if p.unreported >= cachedRows/2 {
			p.call.Advance(float64(p.unreported))
			p.unreported = 0
			if err := p.worker.Stopped(); err != nil {
				return err
			}
		}
	}
	return nil
}

// offer copies keys that have gaps, since only dense ones are compared a vector at a time.
func (p *pools) offer(lines block, rows array.Span) {
	p.unreported += lines.lines * rows.Count
	if all := &p.of.in[0]; lines.lines == 1 && all.ColStride == all.size() {
		p.OfferKeys(0, p.of.order, all.lineElements(lines.line).From(rows.First), rows)
		return
	}
	keys := p.of.in[0].block(block{lines.line, lines.lines, rows.First, rows.Count})
	keys.copyTo(keys.over(memoryOf(p.dense)))
	for i := range lines.lines {
		p.OfferKeys(i, p.of.order, radix.Dense(memoryOf(p.dense), int(keys.size())).From(i*rows.Count), rows)
	}
}

// goldenStep returns one that visits all of that many places in a ring.
func goldenStep(count int) int {
	for step := int(float64(count) / math.Phi); ; step++ {
		a, b := count, step
		for b > 0 {
			a, b = b, a%b
		}
		if a == 1 {
			return step
		}
	}
}

func (p *pools) store(line, pool int) {
	for i, n := range p.Sorted(pool) {
		p.positions[i] = uint64(n.Point)
	}
	p.of.putRows(p.of.out, line, 0, p.positions)
}
