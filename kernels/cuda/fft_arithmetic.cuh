// What the kernels of transforms share. turn and add give the bits of their namesakes in core/fft/arithmetic.go.
#pragma once

#include "strided.cuh"

namespace fft {

// ab modulo m, for an m below 2^62.
__device__ inline unsigned long long product_modulo(unsigned long long a, unsigned long long b, unsigned long long m) {
    if (__umul64hi(a, b) == 0) return a * b % m;
    unsigned long long product = 0;
    for (a %= m; b > 0; b /= 2) {
        if (b % 2) product += a;
        a += a;
        if (product >= m) product -= m;
        if (a >= m) a -= m;
    }
    return product;
}

// exp(pi i ab / n), where a and b are not negative.
__device__ inline double2 turn(long long a, long long b, long long n) {
    const long long twice = 2 * product_modulo(a, b, 2 * n);
    int quarters = 0;
#pragma unroll
    for (int odd = 1; odd < 8; odd += 2) quarters += 2 * twice >= odd * n;
    const double angle = double(twice - quarters * n) / double(n) * 1.5707963267948966, square = angle * angle;
    double cosine = 1, sine = 1;
#pragma unroll
    for (int k = 16; k > 0; k -= 2) {
        cosine = 1 - square * (1.0 / ((k - 1) * k)) * cosine;
        sine = 1 - square * (1.0 / (k * (k + 1))) * sine;
    }
    sine *= angle;
    const double2 point = quarters & 1 ? make_double2(-sine, cosine) : make_double2(cosine, sine);
    return quarters & 2 ? make_double2(-point.x, -point.y) : point;
}

// Kahan's summation: `excess` is how much too large the sum is.
template <class Real>
__device__ inline void add(Real& sum, Real& excess, Real term) {
    const Real wanted = term - excess, after = sum + wanted;
    excess = (after - sum) - wanted;
    sum = after;
}

// An element of a Strided that is a matrix, without the code for further axes.
__device__ inline char* element(const Strided& matrix, long long row, long long col) {
    return matrix.base + row * matrix.strides[0] + col * matrix.col_stride;
}

}  // namespace fft
