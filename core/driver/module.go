//go:build cuda

package driver

/*
#include <stdint.h>
#include <stdlib.h>
#include "bind.h"

enum { MOST_PARAMETERS = 4096, LARGEST_PARAMETER = 32768 };

static CUresult launch(CUfunction kernel, unsigned blocks, unsigned threads, unsigned shared, CUstream on, char *bytes,
                       const int32_t *starts, int count) {
	void *parameters[count];
	for (int i = 0; i < count; i++) parameters[i] = bytes + starts[i];
	return cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, shared, on, parameters, NULL);
}

// The driver reads as many parameters as the kernel has, however many the caller meant to give.
static CUresult launch_user(CUfunction kernel, unsigned blocks, unsigned threads, unsigned shared, CUstream on,
                               uint64_t *values, int count) {
	static char zeros[LARGEST_PARAMETER];
	void *parameters[MOST_PARAMETERS];
	for (int i = 0; i < MOST_PARAMETERS; i++) parameters[i] = i < count ? (void *)(values + 2 * i) : zeros;
	return cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, shared, on, parameters, NULL);
}

static void load_for_log(const char *image, char *log, size_t capacity) {
	CUjit_option keys[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
	void *values[] = {log, (void *)capacity};
	CUmodule module;
	if (cuModuleLoadDataEx(&module, image, 2, keys, values) == CUDA_SUCCESS) cuModuleUnload(module);
}
*/
import "C"

import (
	"unsafe"

	"gorgonia.org/cu"

	"cuferry/core/array"
)

type (
	cudaModule struct{ module cu.Module }
	cudaKernel struct{ function cu.Function }
)

func (*cudaContext) LoadLog(image string) string {
	terminated := C.CString(image)
	defer C.free(unsafe.Pointer(terminated))
	var log [8192]C.char
	C.load_for_log(terminated, &log[0], C.size_t(len(log)-1))
	return C.GoString(&log[0])
}

func (m cudaModule) Unload() error { return check("cuModuleUnload", m.module.Unload()) }

func (m cudaModule) Kernel(name string) (Kernel, error) {
	function, err := m.module.Function(name)
	return cudaKernel{function}, check("cuModuleGetFunction", err)
}

func (k cudaKernel) Launch(on Stream, blocks, threads int, shared array.Bytes, args Arguments) error {
	return checkResult("cuLaunchKernel", C.launch(k.handle(), C.uint(blocks), C.uint(threads), C.uint(shared),
		on.(cudaStream).handle(), (*C.char)(unsafe.Pointer(&args.Bytes[0])), (*C.int32_t)(&args.Starts[0]), C.int(len(args.Starts))))
}

// handle is the only field of gorgonia's struct, which hides it.
func (k cudaKernel) handle() C.CUfunction { return *(*C.CUfunction)(unsafe.Pointer(&k.function)) }

func (k cudaKernel) LaunchUser(on Stream, blocks, threads int, shared array.Bytes, args []Value) error {
	return checkResult("cuLaunchKernel", C.launch_user(k.handle(), C.uint(blocks), C.uint(threads), C.uint(shared),
		on.(cudaStream).handle(), (*C.uint64_t)(unsafe.Pointer(&args[0])), C.int(len(args))))
}

func (k cudaKernel) Limits() (int, array.Bytes, error) {
	var threads, shared C.int
	result := C.cuFuncGetAttribute(&threads, C.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, k.handle())
	if result == C.CUDA_SUCCESS {
		result = C.cuFuncGetAttribute(&shared, C.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, k.handle())
	}
	return int(threads), array.Bytes(shared), checkResult("cuFuncGetAttribute", result)
}

func (k cudaKernel) ParameterSizes() (sizes []array.Bytes, known bool, err error) {
	for {
		var offset, size C.size_t
		switch result := C.cuFuncGetParamInfo(k.handle(), C.size_t(len(sizes)), &offset, &size); Result(result) {
		case 0:
			sizes = append(sizes, array.Bytes(size))
		case InvalidValue: // the index is past the last
			return sizes, true, nil
		case NotSupported:
			return nil, false, nil
		default:
			return nil, false, checkResult("cuFuncGetParamInfo", result)
		}
	}
}
