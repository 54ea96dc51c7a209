package host

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigaction is the kernel's struct on amd64 and arm64, not the C library's.
type sigaction struct {
	handler, flags, restorer uintptr
	mask                     uint64
}

const (
	lastSignal = 64
	ignored    = 1          // SIG_IGN; SIG_DFL is 0
	onStack    = 0x08000000 // SA_ONSTACK
)

// GuardSignals makes the host's signal handlers run on the alternate stack of any thread that has one, as
// Go's threads do. A handler without that flag, delivered to such a thread, overruns a goroutine's small stack.
func GuardSignals() {
	for signal := uintptr(1); signal <= lastSignal; signal++ {
		var seen, replaced sigaction
		if !exchange(signal, nil, &seen) || seen.handler <= ignored || seen.flags&onStack != 0 {
			continue
		}
		guarded := seen
		guarded.flags |= onStack
		if exchange(signal, &guarded, &replaced) && replaced != seen && replaced != guarded {
			// The host changed the handler meanwhile, and its choice stands.
			replaced.flags |= onStack
			exchange(signal, &replaced, nil)
		}
	}
}

func exchange(signal uintptr, set, previous *sigaction) bool {
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, signal,
		uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(previous)), unsafe.Sizeof(set.mask), 0, 0)
	return errno == 0
}
