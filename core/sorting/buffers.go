package sorting

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

const (
	// alignment is that of a fresh allocation, at which a warp's reads take the fewest sectors.
	alignment = 256
	// mostPasses is the bytes of a key and of a tag.
	mostPasses = 8 + 4
)

// tileRows returns the rows that one block of a sweep moves.
func tileRows(keySize array.Bytes) int {
	if keySize == 8 {
		return cuda.SortSweepThreads * cuda.SortSweepWideItems
	}
	return cuda.SortSweepThreads * cuda.SortSweepNarrowItems
}

// buffers is the GPU memory of a plan.
type buffers struct {
	// work holds the two sides of each column and of the tags, which start at the given offsets, and then the counters.
	work    pipeline.Buffer
	offsets []array.Bytes
	// scratch is by column.
	scratch map[int]pipeline.Buffer
	buckets pipeline.Buffer
}

func (p gpuPlan) allocate(plan *pipeline.Plan) (b buffers) {
	plan.Lanes, b.offsets = p.lanes, make([]array.Bytes, 1, 9)
	rows := p.capacity
	if p.padded() {
		rows = array.RoundUp(rows, tileRows(p.in[0].size()))
	}
	if p.padded() && p.grouped() {
		rows = max(rows, array.RoundUp(p.capacity, tileRows(array.Uint32.Size())))
	}
	addSides := func(sizes ...array.Bytes) {
		for _, size := range sizes {
			b.offsets = append(b.offsets, b.offsets[len(b.offsets)-1]+array.RoundUp(size*array.Bytes(rows), alignment))
		}
	}
	for i, out := range p.out {
		first, second := out.size(), out.size()
		if !p.partitioned() && !p.in[i].stored {
			first = p.positionSize()
		}
		if !p.partitioned() && (p.hasGPUScratch(i) || pipeline.InPlace(out.Batch) && !p.inPlace(i)) {
			second = 0 // the result serves
		}
		if addSides(first, second); p.hasGPUScratch(i) {
			if b.scratch == nil {
				b.scratch = map[int]pipeline.Buffer{}
			}
			b.scratch[i] = plan.AddShared(out.Bytes())
		}
	}
	if p.grouped() {
		addSides(array.Uint32.Size(), array.Uint32.Size())
	}
	if p.partitioned() && !p.onHost {
		b.buckets = plan.AddShared(bucketBytes(mostBuckets(p.in.length(), p.capacity)))
	}
	if size := b.offsets[len(b.offsets)-1] + p.counterSizes(p.capacity).bytes(); p.whole {
		b.work = plan.AddShared(size)
	} else {
		b.work = plan.AddPerLane(size)
	}
	return b
}

func (b buffers) sidesIn(work device.Buffer, column int) [2]device.Buffer {
	at := b.offsets[2*column:]
	return [2]device.Buffer{work.Slice(at[0], at[1]-at[0]), work.Slice(at[1], at[2]-at[1])}
}

// counters is what the kernels of one sort count in. All but the notes have an entry for each pass.
type counters struct{ all, constant, tickets, totals, notes device.Buffer }

// counterSizes is the bytes of their two large parts.
type counterSizes struct{ totals, notes array.Bytes }

// countersFor takes the bytes of a key, and of a tag or 0.
func countersFor(rows int, keySize, tagSize array.Bytes) counterSizes {
	forDigits := array.Uint64.Bytes(cuda.SortSweepDigits)
	return counterSizes{(keySize + tagSize) * forDigits, array.Bytes(array.CeilDiv(rows, tileRows(keySize))) * forDigits}
}

func (c counterSizes) bytes() array.Bytes { return alignment + c.totals + c.notes }

// in lays the counters over the start of a buffer.
func (c counterSizes) in(buffer device.Buffer) counters {
	all := buffer.Slice(0, c.bytes())
	return counters{all, all, all.From(array.Uint32.Bytes(mostPasses)), all.From(alignment), all.From(alignment + c.totals)}
}

func (p gpuPlan) counterSizes(rows int) counterSizes {
	if p.grouped() {
		return countersFor(rows, p.in[0].size(), array.Uint32.Size())
	}
	return countersFor(rows, p.in[0].size(), 0)
}

func (j gpuJob) countersIn(work device.Buffer, rows int) counters {
	return j.counterSizes(rows).in(work.From(j.offsets[len(j.offsets)-1]))
}

func (c counters) totalsOf(pass int) device.Buffer {
	return c.totals.From(array.Uint64.Bytes(pass * cuda.SortSweepDigits))
}
