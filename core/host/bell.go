package host

import "sync/atomic"

// Bell wakes sleeping threads all at once. Go's scheduler wakes them one after another, each by the last, which
// takes most of a millisecond for sixteen.
type Bell struct{ rings atomic.Uint32 }

// Rings returns how often the bell has rung.
func (b *Bell) Rings() uint32 { return b.rings.Load() }

// Sleep blocks the thread, unless the bell has rung since Rings returned seen. It may also return for no reason.
func (b *Bell) Sleep(seen uint32) { sleepOn(&b.rings, seen) }

// Ring wakes up to that many sleepers.
func (b *Bell) Ring(sleepers int) {
	b.rings.Add(1)
	wakeOn(&b.rings, sleepers)
}
