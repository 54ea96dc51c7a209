//go:build cuda

/* gorgonia.org/cu calls the cu* functions as if linked to the driver, and exits the process if cuInit fails
 * while it loads. So they are defined here: cuInit does nothing, and the others forward to a driver that is
 * loaded at first use. */
#include "bind.h"

/* X(name, parameters, arguments). */
#define FORWARDED(X)                                                                                              \
    X(cuDriverGetVersion, (int *version), (version))                                                              \
    X(cuGetErrorName, (CUresult result, const char **name), (result, name))                                       \
    X(cuDeviceGetCount, (int *count), (count))                                                                    \
    X(cuDeviceGet, (CUdevice * device, int index), (device, index))                                               \
    X(cuDeviceGetName, (char *name, int capacity, CUdevice device), (name, capacity, device))                     \
    X(cuDeviceTotalMem, (size_t * bytes, CUdevice device), (bytes, device))                                       \
    X(cuDeviceGetAttribute, (int *value, CUdevice_attribute which, CUdevice device), (value, which, device))      \
    X(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device))                        \
    X(cuDevicePrimaryCtxRelease, (CUdevice device), (device))                                                     \
    X(cuCtxGetId, (CUcontext context, unsigned long long *id), (context, id))                                     \
    X(cuCtxPushCurrent, (CUcontext context), (context))                                                           \
    X(cuCtxPopCurrent, (CUcontext * context), (context))                                                          \
    X(cuMemGetInfo, (size_t * unused, size_t * total), (unused, total))                                           \
    X(cuMemAlloc, (CUdeviceptr * address, size_t bytes), (address, bytes))                                        \
    X(cuMemFree, (CUdeviceptr address), (address))                                                                \
    X(cuMemHostRegister, (void *base, size_t bytes, unsigned flags), (base, bytes, flags))                        \
    X(cuMemHostUnregister, (void *base), (base))                                                                  \
    X(cuPointerGetAttribute, (void *value, CUpointer_attribute which, CUdeviceptr at), (value, which, at))        \
    X(cuMemcpyHtoDAsync, (CUdeviceptr to, const void *from, size_t bytes, CUstream on), (to, from, bytes, on))    \
    X(cuMemcpyDtoHAsync, (void *to, CUdeviceptr from, size_t bytes, CUstream on), (to, from, bytes, on))          \
    X(cuMemcpy2DAsync, (const CUDA_MEMCPY2D *copy, CUstream on), (copy, on))                                      \
    X(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t bytes, CUstream on), (to, value, bytes, on))  \
    X(cuModuleLoadData, (CUmodule * module, const void *image), (module, image))                                  \
    X(cuModuleLoadDataEx, (CUmodule * module, const void *image, unsigned n, CUjit_option *keys, void **values),  \
      (module, image, n, keys, values))                                                                           \
    X(cuModuleUnload, (CUmodule module), (module))                                                                \
    X(cuFuncGetAttribute, (int *value, CUfunction_attribute which, CUfunction kernel), (value, which, kernel))    \
    X(cuFuncGetParamInfo, (CUfunction kernel, size_t i, size_t * at, size_t * size), (kernel, i, at, size))       \
    X(cuModuleGetFunction, (CUfunction * kernel, CUmodule module, const char *name), (kernel, module, name))      \
    X(cuLaunchKernel,                                                                                             \
      (CUfunction kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,           \
       unsigned shared, CUstream on, void **args, void **extra),                                                  \
      (kernel, gx, gy, gz, bx, by, bz, shared, on, args, extra))                                                  \
    X(cuStreamCreate, (CUstream * stream, unsigned flags), (stream, flags))                                       \
    X(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus * status), (stream, status))                   \
    X(cuStreamSynchronize, (CUstream stream), (stream))                                                           \
    X(cuStreamDestroy, (CUstream stream), (stream))                                                               \
    X(cuEventCreate, (CUevent * event, unsigned flags), (event, flags))                                           \
    X(cuEventRecord, (CUevent event, CUstream on), (event, on))                                                   \
    X(cuEventQuery, (CUevent event), (event))                                                                     \
    X(cuEventSynchronize, (CUevent event), (event))                                                               \
    X(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end), (milliseconds, start, end))          \
    X(cuEventDestroy, (CUevent event), (event))

/* Written once, under the lock that callers of Open hold, before any is called. */
#define DECLARE(name, parameters, arguments) static CUresult(*bound_##name) parameters;
FORWARDED(DECLARE)
static CUresult (*bound_init)(unsigned flags);

#define DEFINE(name, parameters, arguments) \
    CUresult name parameters { return bound_##name ? bound_##name arguments : CUDA_ERROR_NOT_SUPPORTED; }
FORWARDED(DEFINE)

CUresult cuInit(unsigned flags) {
    (void)flags;
    return CUDA_SUCCESS;
}

CUresult init_driver(void) { return bound_init ? bound_init(0) : CUDA_ERROR_NOT_SUPPORTED; }

void bind_driver(void *library, void *(*find)(void *library, const char *name)) {
#define BIND(name, parameters, arguments) *(void **)&bound_##name = find(library, NAME_OF(name));
    FORWARDED(BIND)
    *(void **)&bound_init = find(library, "cuInit");
}
