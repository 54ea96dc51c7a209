package neighbors

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
)

func (s *search) onCPU(call *pipeline.Call) error {
	if s.Wide() {
		return searchOnCPU[float64](call, s)
	}
	return searchOnCPU[float32](call, s)
}

// cpuSearch is what all workers share.
type cpuSearch[T pairs.Float] struct {
	*answers
	advance  func(work float64)
	summer   *metric.CPUSummer[T]
	repairer *metric.Repairer[T] // if there are repairs
	// At most one of these two filters is set, and only if it may save time. The filter by quantised points needs the
	// lister.
	filter *productFilter[T]
	points *quantisedPoints
	lister *metric.ListSummer[T]
}

func searchOnCPU[T pairs.Float](call *pipeline.Call, s *search) error {
	memory := pipeline.Arena{Call: call}
	defer memory.Release()
	c, err := newCPUSearch[T](&memory, s)
	if err != nil {
		return err
	}
	return c.run(call)
}

func newCPUSearch[T pairs.Float](memory *pipeline.Arena, s *search) (*cpuSearch[T], error) {
	call := memory.Call
	chunks := s.planOnCPU(call.Threads())
	results, err := s.newAnswers(memory, chunks)
	c := &cpuSearch[T]{
		answers: results, advance: call.Advance, summer: metric.NewCPUSummer[T](s.Problem, chunks.Tiling, call.Advance),
	}
	if err == nil && s.mayUseQuantised() {
		c.lister = metric.NewListSummer[T](s.Problem)
		c.points, err = quantisedFor(call, s, c.lister)
	}
	if c.points == nil {
		c.filter = newProductFilter[T](s, chunks)
	}
	if s.Repairs {
		c.repairer = metric.NewRepairer[T](s.Problem)
	}
	return c, err
}

func (c *cpuSearch[T]) run(call *pipeline.Call) error {
	chunks, method := c.chunks, c.summer.Method()
	if c.filter != nil {
		method = "products, then direct, " + pairs.ProductsFor(chunks.TileRows).Name
	} else if c.points != nil {
		method = "8-bit filter, then " + method
	}
	call.Begin(method, chunks.count(), chunks.Terms(c.Dims()))
	var size scratch
	c.layOut(&size)
	work := pipeline.Work{Chunks: chunks.count(), Seconds: c.cpuSeconds(), Scratch: size.used}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		b := c.layOut(&scratch{base: w.Scratch})
		b.queryBlock, b.stopped = chunks.at(chunk), w.Stopped
		if c.ball != nil {
			b.found.start(c.ball.sink, func(number int) int { return b.top + number })
			b.keeper = withinRadius[T]{&b.found, c.keyOf(c.ball.radius)}
			if err := b.visitTiles(); err != nil {
				return err
			}
			return b.found.flush()
		}
		pools := selection.NewPools(b.forPools, b.rows, c.k, chunks.shardPoints(), w.Stopped)
		b.keeper = nearestPools[T]{pools}
		if err := b.visitTiles(); err != nil {
			return err
		}
		return c.deliver(b.queryBlock, pools.Sorted, w.Stopped)
	})
}

// keeper takes the distances of a block's queries, and keeps those that it wants.
type keeper[T pairs.Float] interface {
	// Threshold returns the largest key that a query still wants.
	Threshold(query int) uint64
	Offer(query int, n selection.Neighbour)
	// OfferRow offers consecutive points.
	OfferRow(query, first int, distances []T)
}

type nearestPools[T pairs.Float] struct{ *selection.Pools }

func (p nearestPools[T]) OfferRow(query, first int, distances []T) {
	selection.OfferRow(p.Pools, query, first, distances)
}

// cpuBlock is a chunk, with its worker's memory.
type cpuBlock[T pairs.Float] struct {
	*cpuSearch[T]
	queryBlock
	stopped func() error
	keeper  keeper[T]
	found   hostLists // of a radius search

	forSummer, forRepairer, forPools unsafe.Pointer
	// visitor is the filter, if there is one.
	visitor interface {
		// Visit filters a tile, given how many points the block has seen so far. It returns the part of the tile that it
		// leaves to the direct method.
		Visit(t metric.Tile, seen int) (metric.Tile, error)
		Attach(b *cpuBlock[T], memory *scratch)
	}
}

func (c *cpuSearch[T]) layOut(memory *scratch) *cpuBlock[T] {
	b := &cpuBlock[T]{cpuSearch: c, forSummer: memory.take(c.summer.ScratchBytes())}
	if c.ball != nil {
		b.found.layOut(memory, c.chunks.TileRows)
	} else {
		b.forPools = memory.take(selection.PoolsBytes(c.chunks.TileRows, c.k, c.chunks.shardPoints()))
	}
	if c.repairer != nil {
		b.forRepairer = memory.take(c.repairer.ScratchBytes())
	}
	switch {
	case c.filter != nil:
		b.visitor = &productBlock[T]{}
	case c.points != nil:
		b.visitor = &quantisedBlock[T]{}
	default:
		return b
	}
	b.visitor.Attach(b, memory)
	return b
}

func (b *cpuBlock[T]) visitTiles() (err error) {
	for seen := 0; b.remaining > 0 && err == nil; b.route = b.after(1) {
		t := b.tileAt(b.chunks, b.queryBlock)
		rest := t
		if b.visitor != nil {
			rest, err = b.visitor.Visit(t, seen)
		}
		if err == nil && rest.Cols > 0 {
			err = b.visitDirectly(rest)
		}
		seen += t.Cols
	}
	return err
}

// visitDirectly offers every pair of a tile.
func (b *cpuBlock[T]) visitDirectly(t metric.Tile) error {
	values, err := b.summer.Compute(b.forSummer, b.stopped, t)
	if err == nil && b.Repairs {
		_, err = b.repairer.Repair(b.forRepairer, b.stopped, t.Top, t.Left, values)
	}
	if err != nil {
		return err
	}
	for row := range t.Rows {
		distances, left := array.RowOf[T](values, row), t.Left
		b.narrow(distances)
		if self := t.Top + row - left; b.excludeSelf && self >= 0 && self < len(distances) {
			b.keeper.OfferRow(row, left, distances[:self])
			distances, left = distances[self+1:], left+self+1
		}
		b.keeper.OfferRow(row, left, distances)
	}
	return nil
}

// narrow rounds distances to the type of the results, in which they may tie.
func (c *cpuSearch[T]) narrow(distances []T) {
	for i := 0; c.Narrow && i < len(distances); i++ {
		distances[i] = T(float32(distances[i]))
	}
}
