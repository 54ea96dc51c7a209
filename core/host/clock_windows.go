package host

import (
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32         = windows.NewLazySystemDLL("kernel32.dll")
	counter          = kernel32.NewProc("QueryPerformanceCounter")
	counterFrequency = sync.OnceValue(func() int64 { return query(kernel32.NewProc("QueryPerformanceFrequency")) })
)

// Clock returns the time since some fixed instant, to a microsecond or better. Go's own clock moves in steps of up
// to 16 ms here.
func Clock() time.Duration {
	return time.Duration(float64(query(counter)) / float64(counterFrequency()) * float64(time.Second))
}

func query(function *windows.LazyProc) (value int64) {
	_, _, _ = function.Call(uintptr(unsafe.Pointer(&value))) // neither can fail
	return value
}
