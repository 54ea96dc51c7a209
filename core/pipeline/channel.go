package pipeline

import (
	"sync"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/driver"
)

const (
	// slotBytes is one staged transfer: enough for the bus to reach full speed, and little to pin.
	slotBytes    = 2 * array.MiB
	slotCount    = 2
	stagingBytes = slotCount * slotBytes
	// mostPending is how many launches a lane queues before it waits for them.
	mostPending = 16
)

// channel is the part of a lane that is slow to make, and so outlives the call.
type channel struct {
	context *device.Context
	stream  driver.Stream
	alarm   driver.Event // wakes the lane from a long wait
	staging pinnedBlock
	slots   [slotCount]slot
	turn    int
	timers  []timer
}

// slot is staging memory for one transfer, with the event that follows it.
type slot struct {
	base  unsafe.Pointer
	event driver.Event
	busy  bool
}

type timer struct{ start, stop driver.Event }

func (s *slot) holding(piece array.Matrix) array.Matrix {
	return array.Dense(s.base, piece.DType, piece.Rows, piece.Cols)
}

func (s *slot) rows(piece array.Matrix) driver.Rows {
	return driver.Rows{Base: s.base, Count: 1, Width: piece.Bytes()}
}

func (c *channel) nextSlot() *slot {
	c.turn++
	return &c.slots[c.turn%slotCount]
}

// timer returns the index-th pair of timing events, making it if it is the first not yet made.
func (c *channel) timer(index int) (timer, error) {
	if index == len(c.timers) {
		start, err := c.context.NewEvent(driver.Timed)
		if err != nil {
			return timer{}, err
		}
		stop, err := c.context.NewEvent(driver.Timed)
		if err != nil {
			_ = start.Destroy() // the first failure is the one to report
			return timer{}, err
		}
		c.timers = append(c.timers, timer{start, stop})
	}
	return c.timers[index], nil
}

// idleChannels never holds more than device.MaxLanes for a GPU, since leases allow no more to exist.
var idleChannels = struct {
	sync.Mutex
	of map[*device.GPU][]*channel
}{of: map[*device.GPU][]*channel{}}

// takeIdle returns an idle channel of a context, or nil. Those of a context that the host has since reset are
// dropped on the way: their handles and their pinning died with it.
func takeIdle(context *device.Context) *channel {
	idleChannels.Lock()
	defer idleChannels.Unlock()
	for idle := idleChannels.of[context.GPU]; len(idle) > 0; {
		last := idle[len(idle)-1]
		idle = idle[:len(idle)-1]
		idleChannels.of[context.GPU] = idle
		if last.context == context {
			return last
		}
		last.staging.Unmap()
	}
	return nil
}

// takeChannel reuses a channel or makes one. The context must be current.
func takeChannel(context *device.Context) (c *channel, err error) {
	if c = takeIdle(context); c != nil {
		return c, nil
	}
	c = &channel{context: context}
	if c.staging, err = mapForPinning(stagingBytes); err != nil {
		return nil, err
	}
	_ = c.staging.pin(context) // staging that could not be pinned still works, only more slowly
	c.stream, err = context.NewStream()
	if err == nil {
		c.alarm, err = context.NewEvent(driver.Sleeping)
	}
	for i := 0; i < slotCount && err == nil; i++ {
		c.slots[i].base = unsafe.Add(c.staging.Base, array.Bytes(i)*slotBytes)
		c.slots[i].event, err = context.NewEvent(driver.Plain)
	}
	if err != nil {
		c.destroy()
		return nil, err
	}
	return c, nil
}

// keep puts an idle channel by for the next call. One that is not pinned goes, so that the next call tries again.
func (c *channel) keep() {
	if c.staging.pinnedIn == nil && c.context.Within(func() error { c.destroy(); return nil }) == nil {
		return
	}
	idleChannels.Lock()
	defer idleChannels.Unlock()
	idleChannels.of[c.context.GPU] = append(idleChannels.of[c.context.GPU], c)
}

// destroy frees whatever the channel has. Failures are passed over: they mean that the GPU is lost, and its
// handles with it. The context must be current.
func (c *channel) destroy() {
	for _, t := range c.timers {
		_, _ = t.start.Destroy(), t.stop.Destroy()
	}
	for _, s := range c.slots {
		if s.event != nil {
			_ = s.event.Destroy()
		}
	}
	if c.alarm != nil {
		_ = c.alarm.Destroy()
	}
	if c.stream != nil {
		_ = c.stream.Destroy()
	}
	c.staging.free()
}
