package pipeline

import (
	"context"

	"cuferry/core/array"
	"cuferry/core/device"
)

// commitRate is roughly the bytes a second that one core copies.
const commitRate = 5e9

// Overwrite is a finished result, and the caller's array that it is to replace.
type Overwrite struct{ To, From array.Batch }

// Commit makes all the overwrites or none, and must be the last step of a job. It first proves that every page can be
// written. From then on the call ignores cancellation and the time limit.
func (c *Call) Commit(overwrites ...Overwrite) error {
	for _, o := range overwrites {
		if err := c.Touch(o.To); err != nil {
			return err
		}
	}
	c.ctx = context.WithoutCancel(c.ctx)
	for _, o := range overwrites {
		pieces := inHugePages(o.To)
		work := Work{Chunks: pieces.Count, Seconds: float64(o.To.Bytes()) / commitRate}
		if err := c.Parallel(work, func(_ *Worker, chunk int) error {
			to, _ := pieces.Of(o.To, chunk)
			from, _ := pieces.Of(o.From, chunk)
			array.Pair(to, from, array.Stream)
			return nil
		}); err != nil {
			return err // only if the host has unmapped the array since it was touched
		}
	}
	return nil
}

// CommitOnGPU is Commit for resident arrays, whose copies queue makes. Failures that pass are tried again, so it must do
// no harm to repeat them. One that lasts loses the GPU, and its arrays with it.
func (c *Executor) CommitOnGPU(queue func(l *Lane) error) (err error) {
	if err := c.Stopped(); err != nil {
		return err
	}
	c.ctx = context.WithoutCancel(c.ctx)
	for range device.PassingFailures {
		if err = c.Each("writing the result in place", 1, func(l *Lane, _ int) error { return queue(l) }); err == nil {
			break
		}
	}
	return err
}
