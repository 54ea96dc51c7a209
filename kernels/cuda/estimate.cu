// What core/metric finds out about a whole set, for one that is in GPU memory. core/metric/gpu_estimate.go launches these.
#include "points.cuh"

constexpr int THREADS = 256;
constexpr int OWN = 16;  // values that each thread surveys

__device__ inline long long thread_from(long long first) { return (first + blockIdx.x) * THREADS + threadIdx.x; }

// Each field is a maximum, so all start as 0.
struct Survey {
    unsigned long long most, not_least;  // the bits of the finite magnitudes other than zero; the second inverted
    unsigned long long rounded;          // an integer that float64 would round
};

__device__ inline void raise(unsigned long long* maximum, unsigned long long value) {
#pragma unroll
    for (int flip = 16; flip > 0; flip /= 2) value = max(value, __shfl_xor_sync(~0u, value, flip));
    if (threadIdx.x % 32 == 0 && value > __ldcg(maximum)) atomicMax(maximum, value);
}

extern "C" __global__ void __launch_bounds__(THREADS) estimate_survey(long long first, PointSet set, Survey* survey) {
    const Elements<THREADS, OWN> elements(first + blockIdx.x, set.rows, set.dims);
    Survey own = {};
#pragma unroll 4
    for (int i = 0; i < OWN; i++) {
        long long row, col;
        if (!elements.locate(i, row, col)) continue;
        const double value = load_real(set.at(row, col), set.dtype);
        if (value == 0 || !isfinite(value)) continue;
        own.most = max(own.most, magnitude_bits(value)), own.not_least = max(own.not_least, ~magnitude_bits(value));
        if (set.dtype == INT64 || set.dtype == UINT64) {
            const unsigned long long bits = load_integer(set.at(row, col), set.dtype), size = value < 0 ? 0 - bits : bits;
            if (65 - __clzll(size) - __ffsll(size) > 53) own.rounded = max(own.rounded, bits);
        }
    }
    raise(&survey->most, own.most);
    raise(&survey->not_least, own.not_least);
    raise(&survey->rounded, own.rounded);
}

// ---- In the rest, a thread has one column, unless it says otherwise. ----

constexpr int PICKED = 63;

// The median of up to PICKED finite values from all over a column, or 0.
extern "C" __global__ void __launch_bounds__(THREADS) estimate_middles(long long first, PointSet set, double* middles) {
    const long long col = thread_from(first);
    if (col >= set.dims) return;
    double sorted[PICKED];
    const int picked = int(min(set.rows, (long long)PICKED));
    for (int i = 0; i < picked; i++) sorted[i] = set.load(i * set.rows / picked, col);
    int count = 0;
    for (int i = 0; i < picked; i++) {
        const double value = sorted[i];
        if (!isfinite(value)) continue;
        int place = count++;
        for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    middles[col] = count > 0 ? sorted[count / 2] : 0;
}

// Raises each column's largest finite magnitude.
extern "C" __global__ void __launch_bounds__(THREADS) estimate_peaks(long long first, PointSet set, double* peaks) {
    const long long col = thread_from(first);
    if (col >= set.dims) return;
    double peak = peaks[col];
#pragma unroll 4
    for (long long row = 0; row < set.rows; row++) {
        const double value = set.load(row, col);
        if (isfinite(value)) peak = fmax(peak, fabs(value));
    }
    peaks[col] = peak;
}

// The state of Welford's updates for one column.
struct Moments {
    double count, mean, sum;
};

// The updates depend on each other, but the loads need not wait for them.
constexpr int AHEAD = 8;

template <class Update>
__device__ void down_column(const PointSet& set, long long col, double centre, Update update) {
    for (long long top = 0; top < set.rows; top += AHEAD) {
        double values[AHEAD];
#pragma unroll
        for (int i = 0; i < AHEAD; i++) values[i] = set.load(min(top + i, set.rows - 1), col) - centre;
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            if (top + i < set.rows) update(top + i, values[i]);
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    estimate_variances(long long first, PointSet set, const double* centre, bool omit_nan, Moments* moments) {
    const long long col = thread_from(first);
    if (col >= set.dims) return;
    Moments m = moments[col];
    down_column(set, col, centre[col], [&](long long, double value) {
        if (omit_nan && isnan(value)) return;
        const double step = value - m.mean;
        m.mean += step / ++m.count;
        m.sum += step * (value - m.mean);
    });
    moments[col] = m;
}

// A thread has one value, and marks its row if that is a NaN.
extern "C" __global__ void __launch_bounds__(THREADS) estimate_omitted(long long first, PointSet set, bool* omitted) {
    const long long at = thread_from(first);
    if (at < set.rows * set.dims && isnan(set.load(at / set.dims, at % set.dims))) omitted[at / set.dims] = true;
}

// Writes the two factors of each row's term of the covariance.
extern "C" __global__ void __launch_bounds__(THREADS)
    estimate_steps(long long first, PointSet set, const double* centre, const bool* omitted, Moments* moments,
                   double* steps, double* shares) {
    const long long col = thread_from(first);
    if (col >= set.dims) return;
    Moments m = moments[col];
    down_column(set, col, centre[col], [&](long long row, double value) {
        const long long at = row * set.dims + col;
        if (omitted[row]) {
            steps[at] = shares[at] = 0;
            return;
        }
        const double step = value - m.mean;
        m.mean += 1 / ++m.count * step;
        steps[at] = step, shares[at] = step * (m.count - 1) / m.count;
    });
    moments[col] = m;
}

// A thread adds the rows' terms, in order, to one element of a band of the covariance. The shares start at its top.
extern "C" __global__ void __launch_bounds__(THREADS)
    estimate_products(long long first, const double* __restrict__ steps, const double* __restrict__ shares, int rows,
                      long long dims, int height, double* covariance) {
    const long long at = thread_from(first);
    if (at >= height * dims) return;
    shares += at / dims, steps += at % dims;
    double sum = covariance[at];
#pragma unroll 8
    for (int row = 0; row < rows; row++) sum += shares[row * dims] * steps[row * dims];
    covariance[at] = sum;
}
