// What the wavelet kernels share. core/wavelet launches them, and its package comment has the method.
#pragma once

#include "dtype.cuh"

// The points of an interpolation, in time or across frequency, in each precision.
constexpr int DOUBLE_ORDER = 16, SINGLE_ORDER = 8;

template <class Complex>
using RealOf = decltype(Complex::x);

template <class Real>
constexpr int ORDER = sizeof(Real) == 8 ? DOUBLE_ORDER : SINGLE_ORDER;

// Lagrange's weights at x. The table has the points, and then for each the inverse of its product at its own place.
template <class Real>
__device__ inline void lagrange(Real* weights, const Real* table, Real x) {
    constexpr int K = ORDER<Real>;
    Real product = 1;
#pragma unroll
    for (int i = 0; i < K; i++) weights[i] = product * table[K + i], product *= x - table[i];
    product = 1;
#pragma unroll
    for (int i = K - 1; i >= 0; i--) weights[i] *= product, product *= x - table[i];
}

// The power of two by which a finite signal is divided, from its largest magnitude.
__device__ inline int exponent_of(double peak) { return peak > 0 ? ilogb(peak) : 0; }

__device__ inline double not_a_number() { return __longlong_as_double(0x7ff8000000000000ll); }

// Rounds a value into an array of any floating-point type. A real one takes the real part.
__device__ inline void store(void* to, DType dtype, long long index, double2 value) {
    if (dtype == COMPLEX128) static_cast<double2*>(to)[index] = value;
    if (dtype == COMPLEX64) static_cast<float2*>(to)[index] = make_float2(float(value.x), float(value.y));
    if (dtype == FLOAT64) static_cast<double*>(to)[index] = value.x;
    if (dtype == FLOAT32) static_cast<float*>(to)[index] = float(value.x);
}
