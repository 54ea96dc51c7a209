// The bispectrum's products X[j] Y[k] conj(Z[j+k]), from spectra that the host has made. core/bispectrum/gpu.go
// launches these. The order of every operation is that of kernels/cpu/triples, so the bits are the CPU's.

constexpr int THREADS = 256;
// The values of a stack that one thread writes: enough to outweigh starting its block.
constexpr int OWN = 8;
// A tile of sums has a thread for each pair of bins.
constexpr int SIDE = 16, PLANE = SIDE * SIDE;

// One window's bins for a pair (j, k). See `record` in core/bispectrum/record.go.
struct Factors {
    const double *x, *y, *z;
    int width;

    __device__ void skip(long long values) { x += values, y += values, z += values; }

    __device__ double magnitude() const { return *x * *y * *z; }

    // The two cross terms are rounded alike, so that exchanging X and Y changes no bit.
    __device__ double2 product() const {
        const double re = fma(-x[width], y[width], *x * *y), im = *x * y[width] + x[width] * *y;
        return make_double2(fma(im, z[width], re * *z), fma(-re, z[width], im * *z));
    }

    __device__ void add_product(double2& sum) const {
        const double re = fma(-x[width], y[width], *x * *y), im = fma(x[width], *y, *x * y[width]);
        sum = make_double2(fma(im, z[width], fma(re, *z, sum.x)), fma(-re, z[width], fma(im, *z, sum.y)));
    }

    __device__ void add_powers(double2& sum) const {
        sum = make_double2(fma(x[2 * width], y[2 * width], sum.x), sum.y + z[2 * width]);
    }
};

__device__ inline void store(float& out, const Factors& f) { out = float(f.magnitude()); }
__device__ inline void store(double& out, const Factors& f) { out = f.magnitude(); }
__device__ inline void store(double2& out, const Factors& f) { out = f.product(); }
__device__ inline void store(float2& out, const Factors& f) {
    const double2 product = f.product();
    out = make_float2(float(product.x), float(product.y));
}

// Writes `count` values of a stack, from row `top` of the first window on. The plan keeps count far below 2^31.
template <class T>
__device__ void stack(unsigned block, Factors first, int pitch, unsigned bins, unsigned top, unsigned count, T* out) {
    const unsigned end = min(count, (block + 1) * OWN * THREADS);
    for (unsigned i = block * OWN * THREADS + threadIdx.x; i < end; i += THREADS) {
        const unsigned row = top + i / bins, j = row % bins, k = i % bins;
        Factors f = {first.x + j, first.y + k, first.z + j + k, first.width};
        f.skip((long long)(row / bins) * pitch);
        store(out[i], f);
    }
}

#define STACK_KERNEL(name, T)                                                                                   \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                       \
        name(long long first, const double* x, const double* y, const double* z, int width, int pitch, int bins, \
             int top, int count, T* out) {                                                                      \
        stack(unsigned(first + blockIdx.x), {x, y, z, width}, pitch, bins, top, count, out);                    \
    }

STACK_KERNEL(bispectrum_stack_float32, float)
STACK_KERNEL(bispectrum_stack_float64, double)
STACK_KERNEL(bispectrum_stack_complex64, float2)
STACK_KERNEL(bispectrum_stack_complex128, double2)

// The row of tiles that holds a tile, where row i begins with tile starts[i].
__device__ inline int row_of(long long tile, const long long* starts, int rows) {
    int low = 0;
    for (int high = rows; high - low > 1;) {
        const int middle = (low + high) / 2;
        (starts[middle] <= tile ? low : high) = middle;
    }
    return low;
}

// A block sums one run of windows for one tile, into partials[run][tile][plane]. Neighbouring threads read the same
// or neighbouring bins, so the first-level cache does what shared memory would.
template <int PLANES>
__device__ void sum_run(long long block, Factors f, int pitch, int windows, int run, const long long* starts, int rows,
                        long long first_tile, int tiles, double* partials) {
    const long long tile = first_tile + block % tiles;
    const int row = row_of(tile, starts, rows), skipped = int(block / tiles) * run;
    const int j = row * SIDE + threadIdx.x / SIDE, k = int(tile - starts[row]) * SIDE + threadIdx.x % SIDE;
    f = {f.x + j, f.y + k, f.z + j + k, f.width};
    f.skip((long long)skipped * pitch);

    double2 product = {}, powers = {};
#pragma unroll 4
    for (int left = min(run, windows - skipped); left > 0; left--) {
        f.add_product(product);
        if (PLANES == 4) f.add_powers(powers);
        f.skip(pitch);
    }
    double* out = partials + block * PLANES * PLANE + threadIdx.x;
    out[0] = product.x, out[PLANE] = product.y;
    if (PLANES == 4) out[2 * PLANE] = powers.x, out[3 * PLANE] = powers.y;
}

#define SUM_KERNEL(name, PLANES)                                                                                     \
    extern "C" __global__ void __launch_bounds__(PLANE)                                                              \
        name(long long first, const double* x, const double* y, const double* z, int width, int pitch, int windows,  \
             int run, const long long* starts, int rows, long long first_tile, int tiles, double* partials) {        \
        sum_run<PLANES>(first + blockIdx.x, {x, y, z, width}, pitch, windows, run, starts, rows, first_tile, tiles,  \
                        partials);                                                                                   \
    }

SUM_KERNEL(bispectrum_sum_mean, 2)
SUM_KERNEL(bispectrum_sum_bicoherence, 4)

// A block adds the runs, in order, to one plane of one tile. A tile's totals are its planes of high parts, then its
// planes of what the additions rounded away.
extern "C" __global__ void __launch_bounds__(PLANE) bispectrum_fold(long long first, const double* partials, int runs,
                                                                    int tiles, int planes, int opens, double* totals) {
    const long long block = first + blockIdx.x;
    double* total = totals + (block + block / planes * planes) * PLANE + threadIdx.x;
    double high = opens ? 0.0 : total[0], low = opens ? 0.0 : total[planes * PLANE];
#pragma unroll 4
    for (long long run = 0; run < runs; run++) {
        const double term = partials[(run * tiles * planes + block) * PLANE + threadIdx.x];
        const double after = high + term, taken = after - high;
        low += (high - (after - taken)) + (term - taken);
        high = after;
    }
    total[0] = high, total[planes * PLANE] = low;
}
