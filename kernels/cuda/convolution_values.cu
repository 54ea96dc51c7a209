// What surrounds a convolution of finite float64 when its arrays are in GPU memory: the magnitudes of integers before
// it, and NaN and Inf after it. core/convolution/gpu_values.go launches these.
#include "convolution_io.cuh"

constexpr int THREADS = 256;
// The integers that one block measures.
constexpr int MEASURED = 64 * THREADS;

// The greatest of some magnitudes and their sum, which means nothing once it has overflowed.
struct Magnitudes {
    unsigned long long peak, sum, overflowed;
};

__device__ inline unsigned long long saturating_sum(unsigned long long a, unsigned long long b) {
    return a + b < a ? ~0ull : a + b;
}

// Adds the magnitudes of fewer than 2^30 integers to `all`.
extern "C" __global__ void __launch_bounds__(THREADS)
    convolve_measure(long long first, Lines integers, int rows, Magnitudes* all) {
    const int start = (int(first) + blockIdx.x) * MEASURED, end = min(start + MEASURED, rows * integers.cols);
    unsigned long long peak = 0, sum = 0;
#pragma unroll 4
    for (int i = start + threadIdx.x; i < end; i += THREADS) {
        const void* at = element(integers.data, integers.index(i / integers.cols, i % integers.cols), integers.dtype);
        const unsigned long long value = magnitude(load_integer(at, integers.dtype), integers.dtype);
        peak = max(peak, value), sum = saturating_sum(sum, value);
    }
    for (int gap = 16; gap > 0; gap /= 2) {
        peak = max(peak, __shfl_xor_sync(~0u, peak, gap));
        sum = saturating_sum(sum, __shfl_xor_sync(~0u, sum, gap));
    }
    if (threadIdx.x % 32 != 0 || sum == 0) return;
    atomicMax(&all->peak, peak);
    if (atomicAdd(&all->sum, sum) + sum < sum) atomicMax(&all->overflowed, 1ull);
}

// The sum of `count` terms that are not finite, whose signs add up to `signs`. Both are nearly whole numbers.
__device__ inline double not_finite(double count, double signs) {
    const double nan = __longlong_as_double(0x7ff8000000000000), inf = __longlong_as_double(0x7ff0000000000000);
    return fabs(signs) < count - 0.5 ? nan : signs > 0 ? inf : -inf;
}

// One thread overwrites one output if it has terms that are not finite. counts and signs are dense, and complex if
// `out` is; the two parts of a count are then added. Without signs, all such terms are NaN.
extern "C" __global__ void __launch_bounds__(THREADS)
    convolve_mark(long long first, const double* counts, const double* signs, int rows, Sink out) {
    const int at = (int(first) + blockIdx.x) * THREADS + threadIdx.x, cols = out.lines.cols;
    if (at >= rows * cols) return;
    const bool is_complex = out.lines.dtype >= COMPLEX64;
    const int re = is_complex ? 2 * at : at, im = re + is_complex;
    const double count = counts[re] + (is_complex ? counts[im] : 0);
    if (count < 0.5) return;
    const double2 sums = signs ? make_double2(signs[re], signs[im]) : make_double2(0, 0);
    out.write(at / cols, at % cols, make_double2(not_finite(count, sums.x), not_finite(count, sums.y)));
}
