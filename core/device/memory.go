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
	queue     queue
	leased    array.Bytes
	lanes     int
	idle      []Buffer // least recently used first
	idleBytes array.Bytes
}

// Limit returns the bytes that a call may plan for: what it asked for as far as that is free, or a default
// share. What cuferry already holds counts as free, since calls wait for each other. The context must be current.
func (c *Context) Limit(asked array.Bytes) (array.Bytes, error) {
	c.memory.queue.Lock()
	defer c.memory.queue.Unlock()
	free, err := c.FreeMemory()
	free += c.memory.leased + c.memory.idleBytes
	if asked == 0 {
		return free / 4 * 3, err
	}
	return min(asked, max(free-driverReserve, free/4*3)), err
}

// Lease is one call's buffers and lanes on one GPU. It is taken whole before any work, so a job never runs
// out of memory half way, and no two calls hold what the other waits for.
type Lease struct {
	// Buffers have the sizes asked for, in order.
	Buffers []Buffer
	// Bytes is what they take from the GPU.
	Bytes array.Bytes

	context *Context
	whole   []Buffer
	lanes   int
}

// Lease waits until the buffers fit within limit beside those of other calls, then reuses or allocates them.
// They must fit within it by themselves. The context must be current.
func (c *Context) Lease(ctx context.Context, sizes []array.Bytes, lanes int, limit array.Bytes) (*Lease, error) {
	m, lease := &c.memory, &Lease{context: c, lanes: lanes}
	var failed error
	err := m.queue.wait(ctx, func() bool {
		if m.leased+Footprint(sizes...) > limit || m.lanes+lanes > MaxLanes {
			return false
		}
		failed = lease.fill(sizes, limit-m.leased)
		m.leased, m.lanes = m.leased+lease.Bytes, m.lanes+lanes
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

// fill finds the buffers, keeping them and the idle ones within room.
func (l *Lease) fill(sizes []array.Bytes, room array.Bytes) error {
	c := l.context
	l.Buffers = make([]Buffer, len(sizes))
	spare := room - Footprint(sizes...)
	for i, size := range sizes {
		if reused, ok := c.memory.reuse(size, spare); ok {
			spare -= Footprint(reused.Size) - Footprint(size)
			l.add(i, reused, size)
		}
	}
	c.trim(spare)
	for i, size := range sizes {
		if size > 0 && l.Buffers[i].Size == 0 {
			address, err := c.Alloc(size)
			if err != nil {
				return err
			}
			l.add(i, Buffer{address, size}, size)
		}
	}
	return nil
}

func (l *Lease) add(index int, whole Buffer, size array.Bytes) {
	l.Buffers[index] = whole.Slice(0, size)
	l.whole = append(l.whole, whole)
	l.Bytes += Footprint(whole.Size)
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
		m.leased, m.lanes = m.leased-l.Bytes, m.lanes-l.lanes
		m.idle, m.idleBytes = append(m.idle, l.whole...), m.idleBytes+l.Bytes
	})
	c.keepIdle(min(c.GPU.Memory/idleShare, idleMost))
}

// FreeIdle gives back the buffers kept between calls.
func (c *Context) FreeIdle() { c.keepIdle(0) }

func (c *Context) keepIdle(keep array.Bytes) {
	_ = c.Within(func() error { // failing that, they stay on the books for the next try
		c.memory.queue.change(func() { c.trim(keep) })
		return nil
	})
}
