// The element types, and reading an array whose type is known only when a kernel runs.
#pragma once

// cuferry_dtype.
enum DType { FLOAT64, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, COMPLEX64, COMPLEX128, FLOAT16 };

// An integer of any type, widened; a UINT64 keeps its bits. It is Matrix.LoadIntegers in core/array.
__device__ inline long long load_integer(const void* at, DType dtype) {
    switch (dtype) {
    case INT8: return *static_cast<const signed char*>(at);
    case INT16: return *static_cast<const short*>(at);
    case INT32: return *static_cast<const int*>(at);
    case UINT8: return *static_cast<const unsigned char*>(at);
    case UINT16: return *static_cast<const unsigned short*>(at);
    case UINT32: return *static_cast<const unsigned*>(at);
    default: return *static_cast<const long long*>(at);
    }
}

__device__ inline float from_half(unsigned bits) {
    const unsigned magnitude = (bits & 0x7fff) << 13;
    const float size = magnitude >= 0x1f << 23 ? __uint_as_float(magnitude | 0xff << 23) : __uint_as_float(magnitude) * 0x1p112f;
    return bits >> 15 ? -size : size;
}

// A real number of any type, as float64. It is Matrix.Load in core/array.
__device__ inline double load_real(const void* at, DType dtype) {
    if (dtype == FLOAT32) return *static_cast<const float*>(at);
    if (dtype == FLOAT64) return *static_cast<const double*>(at);
    if (dtype == FLOAT16) return from_half(*static_cast<const unsigned short*>(at));
    const long long value = load_integer(at, dtype);
    return dtype == UINT64 ? double(static_cast<unsigned long long>(value)) : double(value);
}

// A number of any type, as complex128.
__device__ inline double2 load_complex(const char* at, DType dtype) {
    if (dtype == COMPLEX64) return make_double2(load_real(at, FLOAT32), load_real(at + 4, FLOAT32));
    if (dtype == COMPLEX128) return make_double2(load_real(at, FLOAT64), load_real(at + 8, FLOAT64));
    return make_double2(load_real(at, dtype), 0);
}
