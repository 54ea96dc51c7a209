package convolution

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
)

// workers is who carries out a chunk. Buffers are given by their index among the chunk's.
type workers interface {
	upload(to int, from array.Batch) error
	launch(queue func(*pipeline.Lane) error) error
	download(to array.Batch, from int) error
}

// oneLane works in its own buffers, while other lanes have other chunks.
type oneLane struct{ *pipeline.Lane }

func (l oneLane) upload(to int, from array.Batch) error         { return l.Upload(l.Own[to], from) }
func (l oneLane) launch(queue func(*pipeline.Lane) error) error { return queue(l.Lane) }
func (l oneLane) download(to array.Batch, from int) error       { return l.Download(to, l.Own[from]) }

// allLanes share out the copies of one chunk, whose buffers follow the shared ones. Every GPU computes all of it.
type allLanes struct {
	*pipeline.Executor
	lanes int
	// pending, if set, is done on every GPU beside the next upload.
	pending func(*pipeline.Lane) error
}

// cut makes a piece for each lane, within the sizes that suit the bus.
func (c *allLanes) cut(m array.Batch) array.Pieces {
	return array.Shape(m.DType, m.Rows, m.Cols).Cut(min(max(m.Bytes()/array.Bytes(c.lanes), leastChunk), mostChunk))
}

func (c *allLanes) upload(to int, from array.Batch) error {
	pieces, pending := c.cut(from), c.pending
	c.pending = nil
	return c.EachOnEveryGPU("sending an input, piece", pieces.Count, func(l *pipeline.Lane, index int) error {
		if index == 0 && pending != nil {
			if err := pending(l); err != nil {
				return err
			}
		}
		piece, offset := pieces.Of(from, index)
		return l.Upload(l.Shared[sharedCount+to].From(offset), piece)
	})
}

func (c *allLanes) launch(queue func(*pipeline.Lane) error) error {
	return c.EachOnEveryGPU("step", 1, func(l *pipeline.Lane, _ int) error { return queue(l) })
}

func (c *allLanes) download(to array.Batch, from int) error {
	pieces := c.cut(to)
	return c.Each("fetching the result, piece", pieces.Count, func(l *pipeline.Lane, index int) error {
		piece, offset := pieces.Of(to, index)
		return l.Download(piece, l.Shared[sharedCount+from].From(offset))
	})
}
