package neighbors

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/host"
	"cuferry/core/pipeline"
)

const (
	// Keeping a byte takes about as long as keptByteInstructions on a large GPU.
	keptByteInstructions = 5000
	// Threads share the work on a piece whose indices take sharedPiece.
	sharedPiece = array.MiB
	// wordSeconds is roughly what a core takes to write a word of fresh memory.
	wordSeconds = 3e-9
	// countingTime is how long the exact count of a result that must be refused is worth waiting for.
	countingTime = 5 * time.Second
)

// firstPass is the sink of the first pass. It counts each query's neighbours, and keeps them while they are few.
type firstPass struct {
	call   *pipeline.Call
	dtype  array.DType
	memory pipeline.Arena
	counts []int64
	total  atomic.Int64
	// forLists says that lists will be made in space. After the time countsUntil, the memory for them is checked whenever
	// the total exceeds fitting.
	forLists    bool
	space       array.Space
	countsUntil time.Duration
	fitting     int

	// keeping says that kept still has all the neighbours found so far.
	keeping atomic.Bool
	mu      sync.Mutex
	kept    keptPieces
}

// newFirstPass returns a sink that must be released, even if it also returns an error.
func newFirstPass(call *pipeline.Call, s *search) (c *firstPass, err error) {
	c = &firstPass{
		call: call, dtype: s.Result().DType, memory: pipeline.Arena{Call: call},
		forLists: !s.ball.countsOnly, space: s.ball.space, countsUntil: host.Clock() + countingTime,
	}
	c.keeping.Store(c.forLists)
	c.kept = newKeptPieces(call, s.ball.site, c.dtype, c.space)
	if c.counts, err = pipeline.Allocate[int64](&c.memory, s.X.Rows); err != nil {
		return c, err
	}
	return c, c.restart()
}

func (c *firstPass) release() {
	c.kept.drop()
	c.memory.Release()
}

func (c *firstPass) restart() error {
	c.kept.drop()
	c.total.Store(0)
	return c.call.ParallelSpans(len(c.counts), wordSeconds, func(first, end int) { clear(c.counts[first:end]) })
}

func (c *firstPass) wantsLists() bool { return c.keeping.Load() }

func (c *firstPass) foresee(neighbours, instructions float64) {
	if neighbours*float64(listsBytes(1, c.dtype)) > min(max(instructions/keptByteInstructions, float64(fewKept)), float64(c.kept.budget)) {
		c.keeping.Store(false)
	}
}

func (c *firstPass) expected() int { return usualNeighbours }

func (c *firstPass) counted(int, int) []uint32 { return nil }

func (c *firstPass) take(p piece, from fetch) error {
	for _, r := range p.runs {
		atomic.AddInt64(&c.counts[r.query], int64(r.count))
	}
	if total := c.total.Add(int64(p.total)); p.total == 0 || !c.wantsLists() {
		return c.refuseEarly(int(total))
	}
	c.mu.Lock()
	kept, ok := c.kept.add(p)
	c.mu.Unlock()
	if !ok {
		c.keeping.Store(false)
		return nil
	}
	// With most of the queries here, other cores are idle.
	if 2*len(p.runs) > len(c.counts) && kept.indices.Bytes() >= sharedPiece && !kept.indices.OnGPU() {
		if err := c.call.Touch(kept.distances.Batch(), kept.indices.Batch()); err != nil {
			return err
		}
	}
	return from(kept.distances, kept.indices)
}

// refuseEarly ends a search whose result is already too large, once countingTime has been spent on the exact count.
func (c *firstPass) refuseEarly(total int) error {
	if !c.forLists || host.Clock() < c.countsUntil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if total <= c.fitting {
		return nil
	}
	c.fitting = total + total/8
	return checkRoom(total, c.dtype, c.space, "at least ")
}

// storeRow writes some integers to a row in either kind of memory.
func storeRow(call *pipeline.Call, name string, to array.Matrix, values []int64) error {
	from := array.Dense(unsafe.Pointer(unsafe.SliceData(values)), array.Int64, 1, len(values))
	if to.OnGPU() && len(values) > 0 {
		return call.CopyResident(name, to, from)
	}
	return call.ParallelSpans(len(values), wordSeconds, func(first, end int) {
		array.Copy(to.Block(0, first, 1, end-first), from.Block(0, first, 1, end-first))
	})
}

// makeLists allocates the result, and fills it from the pieces or by a second pass.
func (c *firstPass) makeLists(pass func(sink) error, to *Lists) error {
	if !c.wantsLists() {
		c.kept.drop()
	}
	w := &writer{call: c.call, memory: pipeline.Arena{Call: c.call}, missing: c.counts}
	defer w.release()
	err := w.allocate(int(c.total.Load()), c.dtype, c.space)
	switch {
	case isTooLarge(err) && len(c.kept.onGPU) > 0 && c.space.OnGPU(): // the result may fit in their place
		c.keeping.Store(false)
		w.release()
		return c.makeLists(pass, to)
	case err != nil:
	case c.wantsLists():
		err = c.kept.writeTo(w)
		c.kept.drop()
	default:
		err = pass(w)
	}
	if err == nil {
		err = w.finish()
	}
	if err == nil {
		*to, w.lists = w.lists, Lists{}
	}
	return err
}
