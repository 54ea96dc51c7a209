package pipeline

import (
	"sync/atomic"

	"cuferry/core/array"
	"cuferry/core/device"
)

// Executor is the lanes of all the GPUs that share a job. A job is a sequence of its phases, each of which has
// wholly ended on the GPUs when it returns.
type Executor struct {
	*Call
	perGPU [][]*Lane // one for each GPU
}

// Each computes chunks 0 to count-1, each on whichever lane of whichever GPU is free next. The name is that of
// one chunk in messages, as in "tile 3 of 40".
func (c *Executor) Each(name string, count int, compute func(l *Lane, chunk int) error) error {
	var lanes []*Lane
	for i := range c.perGPU[0] {
		for _, own := range c.perGPU {
			lanes = append(lanes, own[i])
		}
	}
	return c.phase(name, count, [][]*Lane{lanes}, compute)
}

// EachOnEveryGPU is Each, but every GPU computes all the chunks.
func (c *Executor) EachOnEveryGPU(name string, count int, compute func(l *Lane, chunk int) error) error {
	return c.phase(name, count, c.perGPU, compute)
}

// Broadcast fills a shared buffer of every GPU with a dense row-major copy of a matrix, using all lanes.
func (c *Executor) Broadcast(name string, shared int, from array.Matrix) error {
	return c.BroadcastAnd(name, shared, from, func(array.Matrix) {})
}

// BroadcastAnd is Broadcast, and shows each piece once to look, while it crosses the bus.
func (c *Executor) BroadcastAnd(name string, shared int, from array.Matrix, look func(piece array.Matrix)) error {
	pieces := from.Cut(slotBytes)
	return c.EachOnEveryGPU("sending "+name+", piece", pieces.Count, func(l *Lane, chunk int) error {
		piece, offset := pieces.At(chunk)
		err := l.Upload(l.Shared[shared].From(offset), piece)
		if err == nil && l.context == c.perGPU[0][0].context {
			look(piece)
		}
		return err
	})
}

// BroadcastMade is Broadcast for a matrix that is made on the way, as in Lane.Send.
func (c *Executor) BroadcastMade(name string, shared int, dtype array.DType, rows, cols int,
	fill func(row, col int, piece array.Matrix),
) error {
	pieces := shapeOf(dtype, rows, cols).Cut(slotBytes)
	return c.EachOnEveryGPU("sending "+name+", piece", pieces.Count, func(l *Lane, chunk int) error {
		piece, offset := pieces.At(chunk)
		top, left := pieces.Corner(chunk)
		return l.Send(l.Shared[shared].From(offset), dtype, piece.Rows, piece.Cols, func(row, col int, to array.Matrix) {
			fill(top+row, left+col, to)
		})
	})
}

// phase has each group of lanes share out the chunks among themselves.
func (c *Executor) phase(name string, count int, groups [][]*Lane, compute func(*Lane, int) error) error {
	each := min(len(groups[0]), count)
	taken := make([]atomic.Int64, len(groups))
	c.update(func(r *Report) { r.Streams = max(r.Streams, each*len(groups)) })
	return c.fanOut(each*len(groups), false, func(w *Worker, worker int) error {
		group, first := worker/each, worker%each
		lane := groups[group][first]
		lane.spins = each*len(groups) <= c.Threads()
		lane.step = device.Step{Call: c.Call, Name: name, Index: first, Count: count}
		return lane.work(w.ctx, func() error {
			for chunk := first; chunk < count; chunk = each + int(taken[group].Add(1)-1) {
				lane.step.Index = chunk
				if err := lane.Stopped(); err != nil {
					return err
				}
				if err := compute(lane, chunk); err != nil {
					return err
				}
			}
			return lane.Wait()
		})
	})
}
