package host

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Operations of futex(2) on a word that no other process shares.
const futexWait, futexWake = 128, 129

func sleepOn(word *atomic.Uint32, seen uint32) {
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(seen), 0, 0, 0)
}

func wakeOn(word *atomic.Uint32, sleepers int) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, uintptr(sleepers))
}
