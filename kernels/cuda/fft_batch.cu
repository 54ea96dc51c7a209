// Batches of Fourier transforms of any length. core/fft/gpu.go launches these, and core/fft/plan.go has the method.
// The order of every operation is that of core/fft/cpu.go, so that the bits can be the CPU's.
#include "dtype.cuh"
#include "fft.cuh"
#include "fft_arithmetic.cuh"

using fft::OWN;
using fft::THREADS;
using fft::TILE;
using fft::TILE_LEVELS;

// Plan in core/fft. Without a chirp, `tables` is null. With one it has the factors before the convolution, the
// filter's spectrum, each of the convolution's length, and then a factor for each bin.
struct FFTPlan {
    long long n, first_bin;
    int bins, length_levels, block;
    void* tables;
};

// The part of a batch that is transformed at once: `blocks` blocks of each row, which make `cols` values from column
// `left` on. Each block of each row is an item, and the items have at most 2^30 values in all.
struct FFTPiece {
    int rows, blocks;
    long long left, cols;
    bool exchanges;  // real and imaginary parts change places on the way in and out, which inverts the transform
};

template <class Complex>
__device__ Complex rounded(double2 value) {
    using Real = decltype(Complex::x);
    return {Real(value.x), Real(value.y)};
}

template <class Complex>
__device__ Complex exchanged(Complex value, FFTPiece piece) {
    return piece.exchanges ? Complex{value.y, value.x} : value;
}

// The t-th value that goes into an item's transform.
template <class Complex>
__device__ Complex input(FFTPlan plan, FFTPiece piece, const Strided& from, DType dtype, int item, int t) {
    const int row = piece.blocks == 1 ? item : item / piece.blocks;
    const long long col = (long long)(item - row * piece.blocks) * plan.block + t;
    Complex value = {};
    if (row < piece.rows && t < plan.block && col < piece.cols) {
        value = exchanged(rounded<Complex>(load_complex(fft::element(from, row, col), dtype)), piece);
    }
    return value;
}

// Where the k-th bin lies among an item's values.
__device__ inline int position(FFTPlan plan, int k) {
    if (plan.tables) return k;
    const unsigned padding = plan.length_levels - (31 - __clz(plan.block));
    return __brev(unsigned(plan.first_bin + k) << padding) >> (32 - plan.length_levels);
}

template <class Complex>
__device__ Complex finished(FFTPlan plan, int k, Complex value) {
    if (!plan.tables) return value;
    return fft::times(value, static_cast<const Complex*>(plan.tables)[(2ll << plan.length_levels) + k]);
}

// The pass reads `from` if it loads, and otherwise `work`. It goes forward if asked, multiplies by the filter if it goes
// both ways, and goes back if asked. It writes `work`, or, if `to` is given, the bins of the rows that the tile holds.
template <class Complex>
__device__ void pass(int block, FFTPlan plan, FFTPiece piece, const Complex* roots, int done, int levels, bool loads,
                     const Strided& from, DType dtype, bool forward, bool inverse, Complex* work, Complex* to) {
    __shared__ fft::Values<Complex> tile;

    // Locate. Short transforms share a tile, and long ones span several.
    const int length = 1 << plan.length_levels, values = piece.rows * piece.blocks << plan.length_levels;
    const int span_levels = max(plan.length_levels, TILE_LEVELS), within_levels = min(plan.length_levels, TILE_LEVELS);
    const int tiles = 1 << (span_levels - TILE_LEVELS), base = (block & -tiles) * TILE;
    const fft::Pass share(span_levels, done, levels + TILE_LEVELS - within_levels, block & (tiles - 1));
    const fft::StoredTree<Complex> tree = {roots, int(share.node(1))};
    const Complex* tables = static_cast<const Complex*>(plan.tables);

    // Load.
    Complex own[OWN];
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        const int at = base + share.index(threadIdx.x + i * THREADS);
        if (loads) {
            own[i] = input<Complex>(plan, piece, from, dtype, at >> plan.length_levels, at & (length - 1));
            if (tables) own[i] = fft::times(own[i], tables[at & (length - 1)]);
        } else {
            own[i] = at < values ? work[at] : Complex{};
        }
    }
#pragma unroll
    for (int i = 0; i < OWN; i++) tile[threadIdx.x + i * THREADS] = own[i];

    // Transform, multiply, and transform back.
    if (forward) tile.forward(tree, levels, within_levels);
    if (forward && inverse) {
#pragma unroll
        for (int i = threadIdx.x; i < TILE; i += THREADS) {
            tile[i] = fft::times(tile[i], tables[length + (share.index(i) & (length - 1))]);
        }
    }
    if (inverse) tile.inverse(tree, levels, within_levels);

    // Store.
    if (to) {
        const int top = base >> plan.length_levels, rows = min(TILE >> plan.length_levels, piece.rows - top);
        for (int i = threadIdx.x; i < rows * plan.bins; i += THREADS) {
            const int row = i / plan.bins, k = i - row * plan.bins;
            to[top * plan.bins + i] = exchanged(finished(plan, k, tile[row * length + position(plan, k)]), piece);
        }
    } else {
#pragma unroll
        for (int i = threadIdx.x; i < TILE; i += THREADS) {
            if (base + share.index(i) < values) work[base + share.index(i)] = tile[i];
        }
    }
}

// A thread takes one bin of one row from `work`, and adds up its blocks. A row of several pieces keeps its sums in
// `to` between them, and their excess in `excesses`.
template <class Complex>
__device__ void gather(int block, FFTPlan plan, FFTPiece piece, const Complex* work, Complex* excesses, Complex* to) {
    const int i = block * THREADS + threadIdx.x, row = i / plan.bins, k = i - row * plan.bins;
    if (row >= piece.rows) return;
    work += (row * piece.blocks << plan.length_levels) + position(plan, k);
    Complex sum = {}, excess = {};
    if (piece.left > 0) sum = exchanged(to[i], piece), excess = excesses[k];
    for (int b = 0; b < piece.blocks; b++) {
        const Complex value = finished(plan, k, work[b << plan.length_levels]);
        const long long start = piece.left + (long long)b * plan.block;
        if (start == 0) {
            sum = value;
        } else {
            const Complex w = rounded<Complex>(fft::turn(2 * start, plan.first_bin + k, plan.n));
            fft::add(sum.x, excess.x, value.x * w.x + value.y * w.y);
            fft::add(sum.y, excess.y, value.y * w.x - value.x * w.y);
        }
    }
    if (piece.left + piece.cols < plan.n) excesses[k] = excess;
    to[i] = exchanged(sum, piece);
}

// Fills the tables, the filter with its values in time.
template <class Complex>
__device__ void tabulate(int block, FFTPlan plan) {
    const int t = block * THREADS + threadIdx.x, length = 1 << plan.length_levels;
    if (t >= length) return;
    Complex *before = static_cast<Complex*>(plan.tables), *filter = before + length, *after = filter + length;
    before[t] = t < plan.block ? rounded<Complex>(fft::conjugate(fft::turn(t, t, plan.n))) : Complex{};
    const long long lag = llabs(plan.first_bin + (t < plan.bins ? t : t - length));
    const double2 chirp = fft::turn(lag, lag, plan.n);
    filter[t] = rounded<Complex>(chirp);
    if (t < plan.bins) after[t] = rounded<Complex>(make_double2(chirp.x / length, -chirp.y / length));
}

#define KERNELS(type, Complex)                                                                                        \
    extern "C" __global__ void __launch_bounds__(THREADS, 3)                                                          \
        fft_pass_##type(long long first, FFTPlan plan, FFTPiece piece, const Complex* roots, int done, int levels,    \
                        bool loads, Strided from, DType dtype, bool forward, bool inverse, Complex* work,             \
                        Complex* to) {                                                                                \
        pass(int(first) + blockIdx.x, plan, piece, roots, done, levels, loads, from, dtype, forward, inverse, work,   \
             to);                                                                                                     \
    }                                                                                                                 \
    extern "C" __global__ void __launch_bounds__(THREADS) fft_gather_##type(                                          \
        long long first, FFTPlan plan, FFTPiece piece, const Complex* work, Complex* excesses, Complex* to) {         \
        gather(int(first) + blockIdx.x, plan, piece, work, excesses, to);                                             \
    }                                                                                                                 \
    extern "C" __global__ void __launch_bounds__(THREADS) fft_tabulate_##type(long long first, FFTPlan plan) {        \
        tabulate<Complex>(int(first) + blockIdx.x, plan);                                                             \
    }

KERNELS(complex64, float2)
KERNELS(complex128, double2)
