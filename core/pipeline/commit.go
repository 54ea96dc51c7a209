package pipeline

import (
	"context"
	"os"
	"sync/atomic"
	"unsafe"

	"cuferry/core/array"
)

const (
	// commitBytes is one chunk of a commit: a huge page, so that no two threads wait for one to be faulted in.
	commitBytes = 2 * array.MiB
	// commitRate is roughly the bytes a second that one core copies.
	commitRate = 5e9
)

// Overwrite is a finished result, and the caller's array that it is to replace.
type Overwrite struct{ To, From array.Matrix }

// Commit makes all the overwrites or none, and must be the last step of a job. It first proves that every page can be
// written. From then on the call ignores cancellation and the time limit.
func (c *Call) Commit(overwrites ...Overwrite) error {
	if len(overwrites) == 0 {
		return nil
	}
	if err := c.eachPiece(overwrites, func(to, _ array.Matrix) { Touch(to) }); err != nil {
		return err
	}
	if err := stopped(c.ctx); err != nil {
		return err
	}
	c.ctx = context.WithoutCancel(c.ctx)
	return c.eachPiece(overwrites, array.Stream)
}

func (c *Call) eachPiece(overwrites []Overwrite, do func(to, from array.Matrix)) error {
	for _, o := range overwrites {
		to, from := o.To.Cut(commitBytes), o.From.Cut(commitBytes)
		work := Work{Chunks: to.Count, Seconds: float64(o.To.Bytes()) / commitRate}
		if err := c.Parallel(work, func(_ *Worker, chunk int) error {
			target, _ := to.At(chunk)
			source, _ := from.At(chunk)
			do(target, source)
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// Touch writes to every page of a matrix without changing a byte. Pages that are absent are brought in, and one that
// is read-only faults now rather than later.
func Touch(m array.Matrix) {
	stride := max(m.ColStride, -m.ColStride, 1)
	step := max(1, int(array.Bytes(os.Getpagesize())/stride))
	for row := range m.Rows {
		for col := 0; col < m.Cols; col += step {
			touchElement(m, row, col)
		}
		if m.Cols > 0 {
			touchElement(m, row, m.Cols-1)
		}
	}
}

// touchElement reaches both ends, since an unaligned element can lie across two pages. Being atomic, it cannot undo
// another thread's write to the bytes beside it.
func touchElement(m array.Matrix, row, col int) {
	for _, offset := range [...]array.Bytes{0, m.DType.Size() - 1} {
		end := unsafe.Add(m.At(row, col), offset)
		atomic.OrUint32((*uint32)(unsafe.Add(end, -int(uintptr(end)%4))), 0)
	}
}
