// From samples to the input of the bispectrum's transforms, and from their bins to records. core/bispectrum/gpu_spectra.go
// launches these. The order of every operation is that of samples.go and spectra.go there, so the bits are the CPU's.
#include "bispectrum_records.cuh"
#include "dtype.cuh"
#include "fft_arithmetic.cuh"

// The values that one block of a scan reads.
constexpr int SCANNED = 32 * THREADS;
// A window is summed in segments, each by as many interleaved sums as a warp has threads.
constexpr int SEGMENT = 1024, WARP = 32, WARPS = THREADS / WARP;

// A matrix of real numbers. Its rows are windows, or parts of them.
struct BispectrumSamples {
    Strided at;
    DType dtype;
    long long rows, cols;

    __device__ double operator()(long long row, long long col) const { return load_real(fft::element(at, row, col), dtype); }
};

// A window's mean is its first sample plus the rest, which is the sum of the samples' differences from that, over nfft.
struct BispectrumMean {
    double pivot, rest, sum, excess;
};

// Sets `differ` unless two rows have the same bits as float64.
extern "C" __global__ void __launch_bounds__(THREADS)
    bispectrum_compare(long long first, BispectrumSamples a, BispectrumSamples b, unsigned* differ) {
    const long long start = (first + blockIdx.x) * SCANNED, end = min(start + SCANNED, a.cols);
    bool found = false;
#pragma unroll 4
    for (long long i = start + threadIdx.x; i < end; i += THREADS) {
        found |= __double_as_longlong(a(0, i)) != __double_as_longlong(b(0, i));
    }
    if (__syncthreads_or(found) && threadIdx.x == 0) atomicOr(differ, 1u);
}

// Raises `peak` to the bits of the largest magnitude, NaN aside.
extern "C" __global__ void __launch_bounds__(THREADS)
    bispectrum_peak(long long first, BispectrumSamples samples, unsigned long long* peak) {
    const long long start = (first + blockIdx.x) * SCANNED, end = min(start + SCANNED, samples.rows * samples.cols);
    double largest = 0;
#pragma unroll 4
    for (long long i = start + threadIdx.x; i < end; i += THREADS) {
        const long long row = samples.rows == 1 ? 0 : i / samples.cols;
        const double magnitude = fabs(samples(row, i - row * samples.cols));
        if (magnitude > largest) largest = magnitude;
    }
    for (int half = WARP / 2; half > 0; half /= 2) largest = fmax(largest, __shfl_xor_sync(~0u, largest, half));
    if (threadIdx.x % WARP == 0) atomicMax(peak, (unsigned long long)__double_as_longlong(largest));
}

// A warp sums one segment of one row, less the pivot. The samples are their windows' first if they open them.
extern "C" __global__ void __launch_bounds__(THREADS) bispectrum_segments(
    long long first, BispectrumSamples samples, double scale, bool opens, int segments, BispectrumMean* means, double* sums) {
    const int index = (int(first) + blockIdx.x) * WARPS + threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const int row = index / segments, start = index % segments * SEGMENT, end = min(start + SEGMENT, int(samples.cols));
    if (row >= samples.rows) return;
    const double pivot = opens ? samples(row, 0) * scale : means[row].pivot;
    double sum = 0;
#pragma unroll 4
    for (int col = start + lane; col < end; col += WARP) sum += samples(row, col) * scale - pivot;
    for (int half = WARP / 2; half > 0; half /= 2) sum += __shfl_xor_sync(~0u, sum, half);
    if (lane == 0) sums[index] = sum;
    if (lane == 0 && opens && start == 0) means[row].pivot = pivot;
}

// A thread adds one row's segments, in order, to its window's mean.
extern "C" __global__ void __launch_bounds__(THREADS) bispectrum_centre(
    long long first, const double* sums, int rows, int segments, bool opens, long long nfft, BispectrumMean* means) {
    const int row = (int(first) + blockIdx.x) * THREADS + threadIdx.x;
    if (row >= rows) return;
    double sum = opens ? 0.0 : means[row].sum, excess = opens ? 0.0 : means[row].excess;
#pragma unroll 8
    for (int i = 0; i < segments; i++) fft::add(sum, excess, sums[row * segments + i]);
    means[row].sum = sum, means[row].excess = excess, means[row].rest = sum / double(nfft);
}

// Writes `count` weights of a sum of cosines, from sample `left` of a window on.
extern "C" __global__ void __launch_bounds__(THREADS) bispectrum_taper(
    long long first, double constant, double once, double twice, long long nfft, long long left, int count, double* weights) {
    const int i = (int(first) + blockIdx.x) * THREADS + threadIdx.x;
    if (i < count) weights[i] = constant + once * fft::turn(2, left + i, nfft).x + twice * fft::turn(4, left + i, nfft).x;
}

// Scales samples, takes off the means if they are given, and multiplies by the taper if it has any columns.
extern "C" __global__ void __launch_bounds__(THREADS) bispectrum_window(
    long long first, BispectrumSamples samples, double scale, const BispectrumMean* means, BispectrumSamples taper, double* to) {
    const int i = (int(first) + blockIdx.x) * THREADS + threadIdx.x, row = i / int(samples.cols), col = i % int(samples.cols);
    if (row >= samples.rows) return;
    double value = samples(row, col) * scale;
    if (means) value = value - means[row].pivot - means[row].rest;
    to[i] = taper.cols > 0 ? value * taper(0, col) : value;
}

__device__ inline double magnitude(double re, double im) {
    const double power = re * re + im * im;
    if (power > 0x1p-900 && power < 0x1p900) return sqrt(power);
    const double scale = power > 1 ? 0x1p-600 : 0x1p600;
    re *= scale, im *= scale;
    return sqrt(re * re + im * im) / scale;
}

// Fills a band of each record: `count` values from `at` on, whose first is bin `bin`, from 0 to nfft - 1. Each row of
// `spectra` has `bins` bins from `lowest` on.
extern "C" __global__ void __launch_bounds__(THREADS)
    bispectrum_place(long long first, const double2* spectra, int rows, long long nfft, long long lowest, int bins,
                     bool centred, long long bin, int at, int count, BispectrumRecords records) {
    const long long i = (first + blockIdx.x) * THREADS + threadIdx.x, row = i / count, col = i - row * count;
    if (row >= rows) return;
    for (bin += col; bin >= nfft;) bin -= nfft;
    const double2 value = spectra[row * bins + (min(bin, nfft - bin) - lowest)];
    const double sign = bin == 0 || 2 * bin == nfft ? 0.0 : 2 * bin < nfft ? 1.0 : -1.0;
    const double re = centred && bin == 0 ? value.x * 0.0 : value.x, im = sign * value.y;
    double* to = records.start + row * records.pitch() + at + col;
    to[0] = records.planes == 1 ? magnitude(re, im) : re;
    if (records.planes > 1) to[records.width] = im;
    if (records.planes > 2) to[2 * records.width] = re * re + im * im;
}
