package sorting

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/radix"
)

// takesWholeLines reports whether long lines are done sooner by a thread each than by all threads, one line after another.
func (t topK) takesWholeLines(threads int) bool {
	const sharingSeconds = 500e-6 // for each line, in which most threads wait
	lines := float64(t.in.lines())
	each := t.secondsOnCPU() / lines
	return t.k <= longLine && float64(array.CeilDiv(t.in.lines(), threads))*each < lines*(each/float64(threads)+sharingSeconds)
}

// byLines is byThreshold with a thread for each line, which reads the line once.
func (t topK) byLines(call *pipeline.Call) error {
	room := 2*t.k + batchRows
	call.Begin("threshold from a sample", t.in.lines(), float64(t.in.rows()))
	work := pipeline.Work{
		Chunks: t.in.lines(), Seconds: t.secondsOnCPU(), Scratch: array.Uint64.Bytes(room) + array.Bytes(radix.SorterBytes(room)),
	}
	return call.Parallel(work, func(w *pipeline.Worker, line int) error {
		thresholds, err := t.thresholds(call, t.in[0].block(block{line, 1, 0, t.in.length()}))
		if err != nil {
			return err
		}
		c := candidateList{
			topK: &t, Sorter: radix.NewSorter(unsafe.Add(w.Scratch, array.Uint64.Bytes(room)), room),
			positions: unsafe.Slice((*uint64)(w.Scratch), room),
		}
		for threshold := range thresholds {
			if err := c.collect(line, threshold, w.Stopped); err != nil {
				return err
			}
			if c.count >= t.k {
				break
			}
		}
		c.keepFirst()
		t.putRows(t.out, line, 0, c.positions[:t.k])
		call.Advance(float64(t.in.length()))
		return nil
	})
}

// candidateList is some rows of a line, whose ranks are the sorter's. Rows of equal rank are in the order of the line.
type candidateList struct {
	*topK
	radix.Sorter
	positions []uint64
	count     int
}

// collect lists the rows that reach a threshold. If they prove too many, it lowers the threshold to the k-th so far.
func (c *candidateList) collect(line int, threshold uint64, stopped func() error) error {
	keys, length, ties := c.in[0].lineElements(line), c.in.length(), c.k
	c.count = 0
	for piece := range (array.Span{Count: length}).Pieces(batchesAtOnce * batchRows) {
		for at := piece.First; at < piece.End(); at += batchRows {
			reach := threshold
			if ties == 0 && reach > 0 {
				reach--
			}
			if at += c.order.Skip(keys.From(at), piece.End()-at, reach); at == piece.End() {
				break
			}
			ranks, listed := c.Spare[:min(batchRows, piece.End()-at)], 0
			c.order.Ranks(ranks, keys.From(at))
			listed, ties = radix.Admit(c.positions[c.count:], ranks, at, threshold, ties)
			for _, position := range c.positions[c.count:][:listed] {
				c.Ranks[c.count], c.count = ranks[int(position)-at], c.count+1
			}
			if c.count > 2*c.k {
				c.keepFirst()
				threshold, ties = c.Ranks[c.k-1], 0
			}
		}
		if err := stopped(); err != nil {
			return err
		}
	}
	return nil
}

// keepFirst leaves only the first k rows, in order.
func (c *candidateList) keepFirst() {
	c.Least(0, 0, c.count, c.k)
	for _, values := range [...][]uint64{c.positions, c.Ranks} {
		radix.Gather(radix.Dense(memoryOf(c.Spare), 8), memoryOf(values), c.Order()[:c.k])
		copy(values, c.Spare[:c.k])
	}
	c.count = c.k
}
