package host

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Operations of futex(2) on a word that no other process shares.
const futexWait, futexWake = 128, 129

// sleepOn blocks the signals that Go's runtime leaves open. The thread sleeps on its goroutine's stack between calls,
// when the host may install a handler that would run there, and overflow it.
func sleepOn(word *atomic.Uint32, seen uint32) {
	const firstRealTime = 34
	var held, before unix.Sigset_t
	for _, signal := range [...]unix.Signal{unix.SIGCHLD, unix.SIGPROF, unix.SIGURG, unix.SIGSTKFLT, firstRealTime} {
		held.Val[0] |= 1 << (signal - 1)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &held, &before) // which fails only for bad arguments
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) }()
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(seen), 0, 0, 0)
}

func wakeOn(word *atomic.Uint32, sleepers int) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, uintptr(sleepers))
}
