//go:build cuda

package driver

// #include "bind.h"
import "C"

import (
	"errors"
	"unsafe"

	"gorgonia.org/cu"

	"cuferry/core/array"
)

type (
	cudaStream struct{ stream cu.Stream }
	cudaEvent  struct{ event cu.Event }
)

func (s cudaStream) handle() C.CUstream { return C.CUstream(unsafe.Pointer(s.stream.C())) }

func (s cudaStream) Upload(to DevicePtr, from Rows) error {
	if from.Count == 1 {
		return check("cuMemcpyHtoDAsync", cu.MemcpyHtoDAsync(cu.DevicePtr(to), from.Base, int64(from.Width), s.stream))
	}
	return s.copyRows(from, C.CUDA_MEMCPY2D{
		srcMemoryType: C.CU_MEMORYTYPE_HOST, srcHost: from.Base, srcPitch: C.size_t(from.Pitch),
		dstMemoryType: C.CU_MEMORYTYPE_DEVICE, dstDevice: C.CUdeviceptr(to), dstPitch: C.size_t(from.Width),
	})
}

func (s cudaStream) Download(to Rows, from DevicePtr) error {
	if to.Count == 1 {
		return check("cuMemcpyDtoHAsync", cu.MemcpyDtoHAsync(to.Base, cu.DevicePtr(from), int64(to.Width), s.stream))
	}
	return s.copyRows(to, C.CUDA_MEMCPY2D{
		srcMemoryType: C.CU_MEMORYTYPE_DEVICE, srcDevice: C.CUdeviceptr(from), srcPitch: C.size_t(to.Width),
		dstMemoryType: C.CU_MEMORYTYPE_HOST, dstHost: to.Base, dstPitch: C.size_t(to.Pitch),
	})
}

// copyRows goes round gorgonia, whose Memcpy2DAsync panics unless both ends are CUDA arrays.
func (s cudaStream) copyRows(rows Rows, ends C.CUDA_MEMCPY2D) error {
	ends.Height, ends.WidthInBytes = C.size_t(rows.Count), C.size_t(rows.Width)
	return checkResult("cuMemcpy2DAsync", C.cuMemcpy2DAsync(&ends, s.handle()))
}

func (s cudaStream) Fill(to DevicePtr, value byte, size array.Bytes) error {
	return check("cuMemsetD8Async", cu.MemsetD8Async(cu.DevicePtr(to), value, int64(size), s.stream))
}

func (s cudaStream) Record(event Event) error {
	return check("cuEventRecord", event.(cudaEvent).event.Record(s.stream))
}

func (s cudaStream) Drain() error { return check("cuStreamSynchronize", s.stream.Synchronize()) }

func (s cudaStream) Destroy() error { return check("cuStreamDestroy", s.stream.Destroy()) }

func (e cudaEvent) Happened() (bool, error) {
	err := e.event.Query()
	if errors.Is(err, cu.NotReady) {
		return false, nil
	}
	return err == nil, check("cuEventQuery", err)
}

func (e cudaEvent) Wait() error { return check("cuEventSynchronize", e.event.Synchronize()) }

func (e cudaEvent) SecondsSince(start Event) (float64, error) {
	milliseconds, err := start.(cudaEvent).event.Elapsed(e.event)
	return milliseconds / 1e3, check("cuEventElapsedTime", err)
}

func (e cudaEvent) Destroy() error { return check("cuEventDestroy", cu.DestroyEvent(&e.event)) }
