// CUDA's device language for the host compiler. translate.py includes this inside each source's own
// namespace, so that the source's functions overload these and do not hide them.
#pragma once

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)

using namespace ::cusim::builtin;
using size_t = ::cusim::Size;
using ptrdiff_t = __PTRDIFF_TYPE__;
constexpr int warpSize = 32;

inline void *memcpy(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
inline void *memset(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }

#include "shim_bits.h"
#include "shim_math.h"
#include "shim_mma.h"
#include "shim_sync.h"
#include "shim_vectors.h"
