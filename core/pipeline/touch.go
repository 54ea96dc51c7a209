package pipeline

import (
	"sync/atomic"

	"cuferry/core/array"
)

const (
	hugePage = 2 * array.MiB
	// A huge page's worth is touched in this many slivers, so that threads can share it if its pages are small.
	slivers = 8
	// touchRate is roughly the bytes a second of fresh pages that one core brings in.
	touchRate = 2e9
)

// Touch writes to every page of some matrices without changing a byte. Absent pages are brought in, which is faster
// than when threads meet at them, and a read-only one gives its error now rather than later.
func (c *Call) Touch(matrices ...array.Matrix) error {
	pages := pagesOf(matrices)
	work := Work{Chunks: pages.slivers(), Seconds: float64(pages.bytes) / touchRate}
	return c.Parallel(work, func(_ *Worker, chunk int) error {
		pages.touch(chunk)
		return nil
	})
}

// WhileTouching runs some phases, and meanwhile has other threads bring in as many pages of the matrices as they can.
// It suits results that later phases will write.
func (c *Executor) WhileTouching(matrices []array.Matrix, phases func() error) error {
	pages := pagesOf(matrices)
	workers := min(c.Threads()/2, int(pages.bytes/(hugePage/2)))
	var next atomic.Int64
	done := make(chan struct{})
	go func() {
		defer close(done)
		// A page that cannot be written is reported by the phase that needs it.
		_ = c.fanOut(workers, true, func(*Worker, int) error {
			for i := int(next.Add(1) - 1); i < pages.slivers(); i = int(next.Add(1) - 1) {
				pages.touch(i)
			}
			return nil
		})
	}()
	defer func() {
		next.Store(int64(pages.slivers()))
		<-done
	}()
	return phases()
}

// pages is matrices cut into pieces of a huge page each. Those on a GPU are left out.
type pages struct {
	cuts  []array.Pieces
	count int
	bytes array.Bytes
}

func pagesOf(matrices []array.Matrix) (p pages) {
	for _, m := range matrices {
		if m.OnGPU() {
			continue
		}
		cut := m.Cut(hugePage)
		p.cuts, p.count, p.bytes = append(p.cuts, cut), p.count+cut.Count, p.bytes+m.Bytes()
	}
	return p
}

func (p pages) slivers() int { return p.count * slivers }

// touch does one sliver. Consecutive ones lie in different huge pages: threads that fault on the same one each clear
// a page of their own, and all but one throw it away.
func (p pages) touch(sliver int) {
	index, cuts := sliver%p.count, p.cuts
	for ; index >= cuts[0].Count; cuts = cuts[1:] {
		index -= cuts[0].Count
	}
	m, _ := cuts[0].At(index)
	part := sliver / p.count
	first, end := m.Cols*part/slivers, m.Cols*(part+1)/slivers
	m.Block(0, first, m.Rows, end-first).Touch()
}
