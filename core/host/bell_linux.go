package host

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Operations of futex(2) on a word that no other process shares.
const futexWait, futexWake = 128, 129

// Bell wakes sleeping threads all at once. Go's scheduler wakes them one after another, each by the last, which
// takes most of a millisecond for sixteen.
type Bell struct{ rings atomic.Uint32 }

// Rings returns how often the bell has rung.
func (b *Bell) Rings() uint32 { return b.rings.Load() }

// Sleep blocks the thread, unless the bell has rung since Rings returned seen. It may also return for no reason.
func (b *Bell) Sleep(seen uint32) {
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&b.rings)), futexWait, uintptr(seen), 0, 0, 0)
}

// Ring wakes up to that many sleepers.
func (b *Bell) Ring(sleepers int) {
	b.rings.Add(1)
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&b.rings)), futexWake, uintptr(sleepers))
}
