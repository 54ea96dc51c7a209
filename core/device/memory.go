package device

import (
	"context"
	"fmt"
	"slices"

	"cuferry/core/array"
	"cuferry/core/driver"
)

const (
	// MaxLanes is the most lanes at work on one GPU over all calls. It caps the pinned staging memory.
	MaxLanes = 64
	// The driver hands out allocations above 1 MiB in whole pages of this size.
	largePage = 2 * array.MiB
	// driverReserve is left to the driver, for kernel code and stacks, however high the caller's limit.
	driverReserve = 32 * array.MiB
	// Idle buffers are kept for the next call up to this share of the card, and this size.
	idleShare, idleMost = 16, 2 * array.GiB
)

// Buffer is a range of GPU memory.
type Buffer struct {
	Address driver.DevicePtr
	Size    array.Bytes
}

// Slice returns a part of b. It panics if that is not inside b.
func (b Buffer) Slice(offset, size array.Bytes) Buffer {
	if offset < 0 || size < 0 || offset+size > b.Size {
		panic(fmt.Sprintf("%v at offset %d of a GPU buffer of %v", size, int64(offset), b.Size))
	}
	return Buffer{b.Address + driver.DevicePtr(offset), size}
}

// From returns the part of b that follows an offset.
func (b Buffer) From(offset array.Bytes) Buffer { return b.Slice(offset, b.Size-offset) }

// Footprint returns what buffers of these sizes take from a GPU.
func Footprint(sizes ...array.Bytes) (total array.Bytes) {
	for _, size := range sizes {
		if size > largePage/2 {
			size = array.RoundUp(size, largePage)
		}
		total += size
	}
	return total
}

// ledger accounts for all of cuferry's memory on one GPU.
type ledger struct {
	queue  queue
	leased array.Bytes // with the caches that are in use
	lanes  int
	// Both are least recently used first. The bytes are those that could be freed.
	idle                   []Buffer
	caches                 []*Cached
	idleBytes, cachedBytes array.Bytes
}

// Limit returns the bytes that a call may plan for: what it asked for as far as that is free, or a default share.
// Leases count as free, since calls wait for each other, and so do caches, which can be evicted. The context must be
// current.
func (c *Context) Limit(asked array.Bytes) (array.Bytes, error) {
	c.memory.queue.Lock()
	defer c.memory.queue.Unlock()
	free, err := c.FreeMemory()
	free += c.memory.leased + c.memory.idleBytes + c.memory.cachedBytes
	if asked == 0 {
		return free / 4 * 3, err
	}
	return min(asked, max(free-driverReserve, free/4*3)), err
}

// IdleBytes returns what the pool keeps from earlier calls, and no call is using.
func (c *Context) IdleBytes() array.Bytes {
	c.memory.queue.Lock()
	defer c.memory.queue.Unlock()
	return c.memory.idleBytes
}

// Needs is what a call asks of one GPU.
type Needs struct {
	Sizes  []array.Bytes
	Caches []*Cache
	Lanes  int
}

// Lease is one call's buffers and lanes on one GPU. It is taken whole before any work, so a job never runs
// out of memory half way, and no two calls hold what the other waits for.
type Lease struct {
	// Buffers and Caches are those asked for, in order.
	Buffers []Buffer
	Caches  []*Cached
	// Bytes is what they take from the GPU.
	Bytes array.Bytes

	context *Context
	whole   []Buffer
	lanes   int
}

// Lease waits until the needs fit within limit beside those of other calls, then reuses or allocates the memory.
// They must fit within it by themselves. The context must be current.
func (c *Context) Lease(ctx context.Context, needs Needs, limit array.Bytes) (*Lease, error) {
	m, lease := &c.memory, &Lease{context: c, lanes: needs.Lanes}
	var failed error
	err := m.queue.wait(ctx, func() bool {
		spare := limit - m.leased - Footprint(needs.Sizes...) - m.unusedBytes(needs.Caches)
		if spare < 0 || m.lanes+needs.Lanes > MaxLanes {
			return false
		}
		m.lanes += needs.Lanes
		failed = lease.fill(needs, spare)
		return true
	})
	if err != nil {
		return nil, err
	}
	if failed != nil {
		lease.Return()
		c.FreeIdle()
		return nil, failed
	}
	return lease, nil
}

// fill finds the memory, and leaves no more than spare bytes wasted, idle or in caches that nobody uses.
func (l *Lease) fill(needs Needs, spare array.Bytes) (err error) {
	c := l.context
	for _, cache := range needs.Caches {
		l.Caches, l.Bytes = append(l.Caches, c.memory.use(cache)), l.Bytes+Footprint(cache.Size)
	}
	l.Buffers = make([]Buffer, len(needs.Sizes))
	for i, size := range needs.Sizes {
		if reused, ok := c.memory.reuse(size, max(spare-c.memory.cachedBytes, 0)); ok {
			spare -= Footprint(reused.Size) - Footprint(size)
			l.add(i, reused, size)
		}
	}
	c.trim(max(spare-c.memory.cachedBytes, 0))
	c.evict(spare)
	for _, cached := range l.Caches {
		if cached.Address == 0 {
			if cached.Address, err = c.alloc(cached.Size); err != nil {
				return err
			}
			cached.of.copies.Add(1)
			cached.of.contexts.Store(c, nil)
		}
	}
	for i, size := range needs.Sizes {
		if size > 0 && l.Buffers[i].Size == 0 {
			address, err := c.alloc(size)
			if err != nil {
				return err
			}
			l.add(i, Buffer{address, size}, size)
		}
	}
	return nil
}

// alloc returns 0 with an error.
func (c *Context) alloc(size array.Bytes) (driver.DevicePtr, error) {
	address, err := c.Alloc(size)
	if err != nil {
		return 0, err
	}
	return address, nil
}

func (l *Lease) add(index int, whole Buffer, size array.Bytes) {
	l.Buffers[index] = whole.Slice(0, size)
	l.whole = append(l.whole, whole)
	l.Bytes += Footprint(whole.Size)
	l.context.memory.leased += Footprint(whole.Size)
}

// reuse takes the tightest idle buffer that wastes no more than its size again, nor more than spare.
func (m *ledger) reuse(size, spare array.Bytes) (Buffer, bool) {
	best := -1
	for i, b := range m.idle {
		fits := b.Size >= size && b.Size <= 2*size && Footprint(b.Size)-Footprint(size) <= spare
		if fits && (best < 0 || b.Size < m.idle[best].Size) {
			best = i
		}
	}
	if best < 0 {
		return Buffer{}, false
	}
	buffer := m.idle[best]
	m.idle, m.idleBytes = slices.Delete(m.idle, best, best+1), m.idleBytes-Footprint(buffer.Size)
	return buffer, true
}

func (m *ledger) keepIdle(buffers []Buffer) {
	for _, b := range buffers {
		m.idle, m.idleBytes = append(m.idle, b), m.idleBytes+Footprint(b.Size)
	}
}

// trim frees idle buffers down to a total of keep, and to a number that reuse can search quickly.
func (c *Context) trim(keep array.Bytes) {
	const mostBuffers = 8 * MaxLanes
	m := &c.memory
	for m.idleBytes > keep || len(m.idle) > mostBuffers {
		_ = c.Free(m.idle[0].Address) // on a lost GPU there is nothing more to try
		m.idle, m.idleBytes = m.idle[1:], m.idleBytes-Footprint(m.idle[0].Size)
	}
}

// Return ends a lease on which no work is in flight.
func (l *Lease) Return() {
	c := l.context
	c.memory.queue.change(func() {
		m := &c.memory
		m.lanes -= l.lanes
		for _, b := range l.whole {
			m.leased -= Footprint(b.Size)
		}
		m.keepIdle(l.whole)
		for _, cached := range l.Caches {
			m.release(cached)
		}
	})
	c.tidy(c.trimToShare)
}

func (c *Context) trimToShare() { c.trim(min(c.GPU.Memory/idleShare, idleMost)) }

// Withdraw takes a buffer of at least some size from the pool, or allocates one. It never waits. To a lease the buffer is
// then as any other program's.
func (c *Context) Withdraw(size array.Bytes) (b Buffer, err error) {
	c.memory.queue.Lock()
	b, found := c.memory.reuse(size, size)
	if c.memory.queue.Unlock(); !found {
		b.Size = size
		err = c.Within(func() (err error) {
			b.Address, err = c.alloc(size)
			return err
		})
	}
	return b, err
}

// Deposit gives the pool some buffers from Withdraw, on which no work is in flight.
func (c *Context) Deposit(buffers []Buffer) {
	c.memory.queue.change(func() { c.memory.keepIdle(buffers) })
	c.tidy(c.trimToShare)
}

// FreeIdle gives back the buffers kept between calls, and the caches that no call is using.
func (c *Context) FreeIdle() {
	c.tidy(func() {
		c.trim(0)
		c.evict(0)
	})
}

func (c *Context) tidy(free func()) {
	_ = c.Within(func() error { // failing that, the memory stays on the books for the next try
		c.memory.queue.change(free)
		return nil
	})
}
