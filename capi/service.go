package main

// #include "entry.h"
import "C"

import (
	"context"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

//export goParseBytes
func goParseBytes(thread *C.capi_thread, text, bytes uintptr) C.int {
	return serve(thread, "parse_bytes", func() error {
		var a arguments
		size, err := array.ParseBytes(a.text("text", text))
		if a.note(err); a.err != nil {
			return a.err
		}
		return store("bytes", bytes, C.uint64_t(size))
	})
}

//export goLastReport
func goLastReport(thread *C.capi_thread, report uintptr) C.int {
	return fail(thread, "last_report", status.Guard(func() error { return writeStruct("report", report, &thread.report) }))
}

//export goDeviceCount
func goDeviceCount(thread *C.capi_thread, count uintptr) C.int {
	return serve(thread, "device_count", slowly(thread, func() error {
		gpus, _ := device.Discover(context.Background()) // cuferry_check_gpu gives the reason
		return store("count", count, C.int32_t(len(gpus)))
	}))
}

//export goGetDevice
func goGetDevice(thread *C.capi_thread, index int, out uintptr) C.int {
	return serve(thread, "get_device", slowly(thread, func() error {
		gpus, _ := device.Discover(context.Background())
		if index < 0 || index >= len(gpus) {
			return status.Errorf(status.NoSuchDevice, "there is no GPU %d; this machine has %d.", index, len(gpus))
		}
		g := gpus[index]
		ranked, _ := device.Rank(gpus)
		described := C.cuferry_device{
			index: C.int32_t(index), compute_major: C.int32_t(g.Major), compute_minor: C.int32_t(g.Minor),
			multiprocessors: C.int32_t(g.Multiprocessors), watchdog: flag(g.Watchdog),
			preferred:      flag(len(ranked) > 0 && ranked[0] == g),
			driver_version: C.int32_t(g.DriverVersion()), memory_bytes: C.uint64_t(g.Memory),
		}
		setText(described.name[:], g.Name)
		if problem := g.Problem(); problem != nil {
			described.status = C.int32_t(status.Of(problem))
			setText(described.problem[:], problem.Error())
		}
		return writeStruct("device", out, &described)
	}))
}

//export goCheckGPU
func goCheckGPU(thread *C.capi_thread) C.int {
	return serve(thread, "check_gpu", slowly(thread, func() error {
		gpus, err := device.Discover(context.Background())
		if err == nil {
			_, err = device.Rank(gpus)
		}
		return err
	}))
}

//export goAllocPinned
func goAllocPinned(thread *C.capi_thread, bytes C.uint64_t, pointer uintptr) C.int {
	return serve(thread, "alloc_pinned", slowly(thread, func() error {
		if err := store("pointer", pointer, uintptr(0)); err != nil {
			return err
		}
		memory, err := pipeline.AllocPinned(toBytes(bytes))
		if err != nil {
			return err
		}
		C.capi_note_pinned(C.uintptr_t(memory), C.size_t(max(toBytes(bytes), 1)))
		return store("pointer", pointer, memory)
	}))
}

//export goFreePinned
func goFreePinned(thread *C.capi_thread, pointer uintptr) C.int {
	C.capi_forget_pinned(C.uintptr_t(pointer))
	return fail(thread, "free_pinned", slowly(thread, func() error { return pipeline.FreePinned(pointer) })())
}

//export goAllocGPU
func goAllocGPU(thread *C.capi_thread, bytes C.uint64_t, gpu int, pointer uintptr) C.int {
	return serve(thread, "alloc_gpu", slowly(thread, func() error {
		if err := store("pointer", pointer, uintptr(0)); err != nil {
			return err
		}
		memory, err := device.Alloc(toBytes(bytes), gpu)
		if err != nil {
			return err
		}
		return store("pointer", pointer, memory)
	}))
}

//export goFreeGPU
func goFreeGPU(thread *C.capi_thread, pointer uintptr) C.int {
	return fail(thread, "free_gpu", slowly(thread, func() error { return device.Free(pointer) })())
}

//export goFindGPU
func goFindGPU(thread *C.capi_thread, pointer, gpu uintptr) C.int {
	find := func() error {
		index, err := device.Find(pointer)
		if err != nil {
			return err
		}
		return store("gpu", gpu, C.int32_t(index))
	}
	if !device.Started() {
		find = slowly(thread, find)
	}
	return serve(thread, "find_gpu", find)
}

//export goReleasePools
func goReleasePools(thread *C.capi_thread) C.int {
	return serve(thread, "release_pools", slowly(thread, pipeline.ReleasePools))
}
