package host

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	synchronization = windows.NewLazySystemDLL("api-ms-win-core-synch-l1-2-0.dll")
	waitOnAddress   = synchronization.NewProc("WaitOnAddress")
	wakeByAddress   = synchronization.NewProc("WakeByAddressSingle")
)

func sleepOn(word *atomic.Uint32, seen uint32) {
	_, _, _ = waitOnAddress.Call(uintptr(unsafe.Pointer(word)), uintptr(unsafe.Pointer(&seen)), unsafe.Sizeof(seen),
		windows.INFINITE)
}

func wakeOn(word *atomic.Uint32, sleepers int) {
	for range sleepers {
		_, _, _ = wakeByAddress.Call(uintptr(unsafe.Pointer(word)))
	}
}
