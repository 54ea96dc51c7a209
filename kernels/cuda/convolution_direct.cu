// Convolution by direct sums in float64. core/convolution/gpu_kernels.go launches these.
//
// Taps are summed in order in runs of one length, and the runs' sums are added in order, so neither the tiling nor the
// grouping into launches can change a bit of the result. Blocks skip no padding: launches are sized from measured
// time, which needs all their blocks to take alike.
#include "convolution_io.cuh"

// Each thread has OWN adjacent outputs. Being odd, that keeps a warp's reads in different banks.
constexpr int THREADS = 128, OWN = 7, OUTPUTS = THREADS * OWN;
// Taps in shared memory at once.
constexpr int GROUP = 36 * OWN;

__device__ inline void set(double& to, double2 value) { to = value.x; }
__device__ inline void set(double2& to, double2 value) { to = value; }
__device__ inline double2 widened(double value) { return make_double2(value, 0); }
__device__ inline double2 widened(double2 value) { return value; }
__device__ inline double2 plus(double2 a, double2 b) { return make_double2(a.x + b.x, a.y + b.y); }

__device__ inline void add_product(double& sum, double a, double b) { sum = fma(a, b, sum); }
__device__ inline void add_product(double2& sum, double2 a, double2 b) {
    sum = make_double2(fma(-a.y, b.y, fma(a.x, b.x, sum.x)), fma(a.y, b.x, fma(a.x, b.y, sum.y)));
}

template <class T>
__device__ void fetch(T* to, Reader& source, int row, int position, int count) {
    source.typed([&](DType dtype) {
#pragma unroll 4
        for (int i = threadIdx.x; i < count; i += THREADS) set(to[i], source.read(dtype, row, position + i));
    });
}

// sums[i] += taps[j] * x[i + count - 1 - j], with the values of x sliding through registers.
template <class T>
__device__ void accumulate(T (&sums)[OWN], const T* x, const T* taps, int count) {
    T window[2 * OWN - 1];
#pragma unroll
    for (int i = 0; i < OWN - 1; i++) window[i] = x[count + i];
    for (int done = 0; done < count; done += OWN) {
#pragma unroll
        for (int i = 2 * OWN - 2; i >= 0; i--) window[i] = i >= OWN ? window[i - OWN] : x[count - OWN - done + i];
#pragma unroll
        for (int j = 0; j < OWN; j++) {
            const T tap = taps[done + j];
#pragma unroll
            for (int i = 0; i < OWN; i++) add_product(sums[i], tap, window[i + OWN - 1 - j]);
        }
    }
}

// One block sums one run of the filter for OUTPUTS outputs of one row; output i takes tap j times position i - j
// of the signal. With `partials` each run leaves its sums in a plane of its own, for fold.
// run_taps is a multiple of OWN.
template <class T>
__device__ void sum_run(int block, Reader signal, Reader filter, int rows, int run_taps, T* partials, const Sink& out) {
    __shared__ T x[OUTPUTS + GROUP], taps[GROUP];

    // Locate.
    const int cols = out.lines.cols, across = (cols + OUTPUTS - 1) / OUTPUTS;
    const int left = block % across * OUTPUTS, row = block / across % rows, run = block / across / rows;
    const int outputs = min(OUTPUTS, cols - left), own = threadIdx.x * OWN;

    // Sum.
    T sums[OWN] = {};
    for (int done = 0; done < run_taps; done += GROUP) {
        const int tap = run * run_taps + done, count = min(GROUP, run_taps - done);
        fetch(x, signal, row, left - tap - (count - 1), OUTPUTS + count - 1);
        fetch(taps, filter, 0, tap, count);
        __syncthreads();
        accumulate(sums, x + own, taps, count);
        __syncthreads();
    }
    signal.report();
    filter.report();

    // Store, by way of shared memory so that a warp's writes are contiguous. Adding zero is what fold would do.
#pragma unroll
    for (int i = 0; i < OWN; i++) x[own + i] = sums[i];
    __syncthreads();
    for (int i = threadIdx.x; i < outputs; i += THREADS) {
        if (partials) {
            partials[(run * rows + row) * cols + left + i] = x[i];
        } else {
            out.write(row, left + i, plus(widened(x[i]), make_double2(0, 0)));
        }
    }
}

// One thread adds one output's runs to its carry, in order. They may open the sum, and may close it into `out`.
template <class T>
__device__ void fold(int block, const T* __restrict__ partials, int rows, int runs, T* carry, bool opens, bool closes,
                     const Sink& out) {
    const int at = block * THREADS + threadIdx.x, cols = out.lines.cols, outputs = rows * cols;
    if (at >= outputs) return;
    double2 sum = opens ? make_double2(0, 0) : widened(carry[at]);
#pragma unroll 8
    for (int run = 0; run < runs; run++) sum = plus(sum, widened(partials[run * outputs + at]));
    if (closes) {
        out.write(at / cols, at % cols, sum);
    } else {
        set(carry[at], sum);
    }
}

// The plan keeps a chunk's outputs, times its runs, far below 2^31.
#define KERNELS(dtype, T)                                                                                      \
    extern "C" __global__ void __launch_bounds__(THREADS) convolve_sum_##dtype(                                \
        long long first, Source signal, Source filter, int rows, int run_taps, T* partials, Sink out) {        \
        sum_run<T>(int(first) + blockIdx.x, Reader(signal), Reader(filter), rows, run_taps, partials, out);    \
    }                                                                                                          \
    extern "C" __global__ void __launch_bounds__(THREADS) convolve_fold_##dtype(                               \
        long long first, const T* partials, int rows, int runs, T* carry, bool opens, bool closes, Sink out) { \
        fold<T>(int(first) + blockIdx.x, partials, rows, runs, carry, opens, closes, out);                     \
    }

KERNELS(float64, double)
KERNELS(complex128, double2)
