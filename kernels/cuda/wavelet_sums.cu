// From the rows of wavelet transforms to a bispectrum. core/wavelet does the same steps on the CPU.
//
// A record holds some sums for every cell, as planes: the real and the imaginary parts of the triple product, and for a
// bicoherence the powers of Wx Wy and of Wz.
#include "fft_arithmetic.cuh"
#include "wavelet.cuh"

constexpr int THREADS = 256;
// A tile has at most this many cells, which read at most this many rows.
constexpr int TILE_CELLS = 256, TILE_ROWS = 128;
// A thread has two cells, so that each value of the third transform that it reads serves twice. The weights of more would
// leave room for too few threads.
constexpr int OWN = 2, TILE_THREADS = TILE_CELLS / OWN;
// A block holds this much of each row at a time, which is a cache line.
constexpr int STEP_BYTES = 128;
// A thread that joins segments reads this many at once.
constexpr int JOINED = 16;

// A pair of frequencies. Its rows are counted within its tile. If the third transform is interpolated, that is at
// `position` among the tile's first rows. The `margin` samples at each end of the signal are left out.
struct WaveletCell {
    double position;
    int x, y, z, margin;
};

struct WaveletTile {
    int first_cell, cells, first_slot, slots;
};

// Samples that are summed plainly: `count` from `offset` in an item, which is from `start` in the signal.
struct WaveletStretch {
    int item, offset, count, start;
};

// A batch has the same items, stretches and segments of each of its signals, and these are their counts. Its tables list
// only those of the first signal.
struct WaveletBatch {
    int signals, items, stretches, segments;
};

// The segments that make up a window.
struct WaveletWindow {
    int first, end;
};

// The windows of a run, and the order of its cells in the output: the cell of [a, b] is index[a * down + b * across].
struct WaveletOutput {
    int signals, windows, rows, cols, down, across;
    long long first_start, hop, window, samples;
    bool magnitude, bicoherence;
};

__device__ inline WaveletStretch stretch_at(WaveletBatch batch, const WaveletStretch* stretches, unsigned index) {
    const int signal = index / batch.stretches;
    WaveletStretch stretch = stretches[index - signal * batch.stretches];
    stretch.item += signal * batch.items;
    return stretch;
}

// The product of x and y has the same bits in either order.
template <int PLANES, class Complex>
__device__ inline void add_terms(RealOf<Complex>* sums, Complex x, Complex y, Complex z) {
    const Complex xy = {fma(x.x, y.x, -(x.y * y.y)), x.x * y.y + x.y * y.x};
    sums[0] = fma(xy.x, z.x, fma(xy.y, z.y, sums[0]));
    sums[1] = fma(xy.y, z.x, fma(-xy.x, z.y, sums[1]));
    if (PLANES == 4) {
        sums[PLANES - 2] = fma(xy.x, xy.x, fma(xy.y, xy.y, sums[PLANES - 2]));
        sums[PLANES - 1] = fma(z.x, z.x, fma(z.y, z.y, sums[PLANES - 1]));
    }
}

template <bool INTERPOLATED, int PLANES, class Complex>
__device__ void sum(long long block, const WaveletTile* tiles, int tile_count, const WaveletCell* cells, int cell_count,
                    const int* slots, WaveletBatch batch, const WaveletStretch* stretches, const Complex* rows, int slot_count,
                    int block_length, int samples, const RealOf<Complex>* table, RealOf<Complex>* records) {
    using Real = RealOf<Complex>;
    constexpr int K = ORDER<Real>, STEP = STEP_BYTES / sizeof(Complex), DOWN = TILE_THREADS / STEP, FETCHED = TILE_ROWS / DOWN;
    // The padding puts consecutive rows in different banks. The last row is zeros, which a sample that is left out reads.
    __shared__ Complex held[TILE_ROWS + 1][STEP + 1];
    __shared__ int slot_of[TILE_ROWS];

    // Locate. Blocks that run together share a stretch, whose rows then stay in the cache.
    const long long index = block / tile_count;
    const WaveletTile tile = tiles[block - index * tile_count];
    const WaveletStretch stretch = stretch_at(batch, stretches, index);
    rows += (long long)stretch.item * slot_count * block_length + stretch.offset;
    for (int row = threadIdx.x; row < tile.slots; row += TILE_THREADS) slot_of[row] = slots[tile.first_slot + row];
    if (threadIdx.x < STEP) held[TILE_ROWS][threadIdx.x] = {};
    // A warp has consecutive cells, and neighbouring threads have neighbouring ones, whose rows are the same or consecutive.
    const int first_cell = threadIdx.x / 32 * 32 * OWN + threadIdx.x % 32;
    WaveletCell own[OWN];
    Real weights[OWN][K], sums[OWN][PLANES] = {};
    int from[OWN];
    unsigned kept[OWN];
#pragma unroll
    for (int c = 0; c < OWN; c++) {
        own[c] = cells[tile.first_cell + min(first_cell + 32 * c, tile.cells - 1)];
        from[c] = max(0, own[c].margin - stretch.start);
        kept[c] = max(0, min(stretch.count, samples - own[c].margin - stretch.start) - from[c]);
        if (INTERPOLATED) lagrange(weights[c], table, Real(own[c].position));
    }

    // A thread fetches its share of the next step before it computes this one.
    const int top = threadIdx.x / STEP, col = threadIdx.x % STEP;
    Complex next[FETCHED] = {};
    const auto fetch = [&](int t) {
#pragma unroll
        for (int i = 0, row = top; i < FETCHED; i++, row += DOWN) {
            if (row < tile.slots && t < stretch.count) next[i] = rows[(long long)slot_of[row] * block_length + t];
        }
    };
    __syncthreads();
    fetch(col);

    for (int done = 0; done < stretch.count; done += STEP) {
        // Load.
        __syncthreads();
#pragma unroll
        for (int i = 0, row = top; i < FETCHED; i++, row += DOWN) {
            if (row < tile.slots) held[row][col] = next[i];
        }
        __syncthreads();
        fetch(done + STEP + col);
        if (first_cell >= tile.cells) continue;

        const auto add_sample = [&](int t) {
            // Interpolate.
            Complex z[OWN] = {};
#pragma unroll
            for (int i = 0; INTERPOLATED && i < K; i++) {
                const Complex node = held[i][t];
#pragma unroll
                for (int c = 0; c < OWN; c++) z[c] = {fma(weights[c][i], node.x, z[c].x), fma(weights[c][i], node.y, z[c].y)};
            }
            // Multiply and add.
#pragma unroll
            for (int c = 0; c < OWN; c++) {
                const bool inside = unsigned(done + t - from[c]) < kept[c];
                const Complex x = held[inside ? own[c].x : TILE_ROWS][t], y = held[own[c].y][t];
                if (!INTERPOLATED) z[c] = held[own[c].z][t];
                if (PLANES == 4 && !inside) z[c] = {};
                add_terms<PLANES>(sums[c], x, y, z[c]);
            }
        };
        // Windows with a small hop make stretches of a few samples.
        if (stretch.count <= STEP / 2) {
#pragma unroll 1
            for (int t = 0; t < stretch.count; t++) add_sample(t);
        } else {
#pragma unroll
            for (int t = 0; t < STEP; t++) add_sample(t);
        }
    }

    // Store.
#pragma unroll
    for (int c = 0; c < OWN; c++) {
        const int cell = first_cell + 32 * c;
#pragma unroll
        for (int plane = 0; plane < PLANES; plane++) {
            if (cell < tile.cells) records[(index * PLANES + plane) * cell_count + tile.first_cell + cell] = sums[c][plane];
        }
    }
}

// The same for one tile of so few cells that most of a block would be idle. A thread sums one stretch of one cell, whose
// third transform is not interpolated, straight from the rows.
template <int PLANES, class Complex>
__device__ void sum_few(long long block, const WaveletTile& tile, const WaveletCell* cells, int cell_count, const int* slots,
                        WaveletBatch batch, const WaveletStretch* stretches, const Complex* rows, int slot_count,
                        int block_length, int samples, RealOf<Complex>* records) {
    constexpr int STEP = STEP_BYTES / 2 / sizeof(Complex);
    const long long at = block * TILE_THREADS + threadIdx.x, index = at / tile.cells, cell = tile.first_cell + at % tile.cells;
    if (index >= batch.signals * batch.stretches) return;
    const WaveletStretch stretch = stretch_at(batch, stretches, index);
    const WaveletCell own = cells[cell];
    const auto row = [&](int within) {
        return rows + ((long long)stretch.item * slot_count + slots[tile.first_slot + within]) * block_length + stretch.offset;
    };
    const Complex *const x = row(own.x), *const y = row(own.y), *const z = row(own.z);
    const int end = min(stretch.count, samples - own.margin - stretch.start);
    RealOf<Complex> sums[PLANES] = {};
    for (int done = max(0, own.margin - stretch.start); done < end; done += STEP) {
        Complex factors[STEP][3];
#pragma unroll
        for (int i = 0; i < STEP; i++) {
            const int t = min(done + i, end - 1);
            factors[i][0] = x[t], factors[i][1] = y[t], factors[i][2] = z[t];
        }
#pragma unroll
        for (int i = 0; i < STEP; i++) {
            if (done + i >= end) factors[i][0] = factors[i][2] = {};
            add_terms<PLANES>(sums, factors[i][0], factors[i][1], factors[i][2]);
        }
    }
#pragma unroll
    for (int plane = 0; plane < PLANES; plane++) records[(index * PLANES + plane) * cell_count + cell] = sums[plane];
}

// Adds the records of stretches bounds[i] to bounds[i + 1] into the i-th segment's. If the first segment `resumes`, it has
// a sum already, whose excess is in `carried`. The last leaves its excess in `left`.
template <class Real>
__device__ void fold(long long block, WaveletBatch batch, const int* bounds, int width, bool resumes, const Real* stretches,
                     const Real* carried, Real* left, Real* segments) {
    const long long at = block * THREADS + threadIdx.x, segment = at / width, value = at - segment * width;
    const int count = batch.signals * batch.segments, signal = int(segment) / batch.segments;
    if (segment >= count) return;
    bounds += segment - signal * batch.segments, stretches += (long long)signal * batch.stretches * width;
    Real total = 0, excess = 0;
    if (resumes && segment == 0) total = segments[at], excess = carried[value];
    const int end = bounds[1];
#pragma unroll 8
    for (int i = bounds[0]; i < end; i++) fft::add(total, excess, stretches[(long long)i * width + value]);
    segments[at] = total;
    if (segment == count - 1) left[value] = excess;
}

// Each `overlap` consecutive windows share the end of the first. One scan goes from there back to each one's start, into
// `before`, and another on to each one's end, into `after`. So no sum needs a subtraction. A scan is cut into `pieces`,
// which are threads of one block.
template <class Real>
__device__ void join(long long block, const WaveletWindow* windows, int window_count, int overlap, int signals,
                     int segment_count, int width, int pieces, const Real* segments, Real* before, Real* after) {
    __shared__ Real totals[THREADS];

    // Locate. Threads past the last signal have no terms.
    const int groups = (window_count + overlap - 1) / overlap, scans = THREADS / pieces;
    const int piece = threadIdx.x / scans, scan = threadIdx.x % scans;
    const long long at = block * scans + scan, half = at / width, value = at - half * width, signal = half / 2 / groups;
    const int first = (half / 2 - signal * groups) * overlap, last = min(window_count, first + overlap) - 1;
    const bool forward = half % 2;
    const int shared = windows[first].end, step = forward ? 1 : -1;
    const auto terms_of = [&](int w) { return forward ? windows[w].end - shared : shared - windows[w].first; };
    const int count = signal < signals ? terms_of(forward ? last : first) : 0, length = (count + pieces - 1) / pieces;
    const int start = piece * length, end = min(count, start + length);
    segments += (signal * segment_count + (forward ? shared : shared - 1)) * width + value;
    Real* const to = (forward ? after : before) + signal * window_count * width + value;
    if (forward && piece == 0 && signal < signals) to[(long long)first * width] = 0;

    // There may be few threads, so each has several reads in flight. `w` is the next window to be completed.
    Real total = 0, excess = 0;
    int w = forward ? first + 1 : last;
    const auto add_own = [&](bool stores) {
        for (int done = start; done < end; done += JOINED) {
            Real terms[JOINED];
#pragma unroll
            for (int i = 0; i < JOINED; i++) terms[i] = segments[(long long)min(done + i, end - 1) * step * width];
#pragma unroll
            for (int i = 0; i < JOINED; i++) {
                if (done + i >= end) break;
                fft::add(total, excess, terms[i]);
                if (stores && done + i + 1 == terms_of(w)) to[(long long)w * width] = total, w += step;
            }
        }
    };

    // Add the earlier pieces.
    if (pieces > 1) {
        add_own(false);
        totals[threadIdx.x] = total;
        __syncthreads();
        total = excess = 0;
        for (int earlier = 0; earlier < piece; earlier++) fft::add(total, excess, totals[earlier * scans + scan]);
    }
    if (start >= end) return;

    // Skip the windows that they complete.
    for (int rest = piece == 0 ? 0 : last - first + !forward; rest > 1; rest -= rest / 2) {
        if (terms_of(w + (rest / 2 - 1) * step) <= start) w += rest / 2 * step;
    }

    // Scan.
    add_own(true);
}

// The peaks are those of the run's signals in x, y and z. If `rests` are given, they are added to the records.
template <class Real>
__device__ void finish(long long block, WaveletOutput out, const int* index, const WaveletCell* cells, int cell_count,
                       const Real* records, const Real* rests, const double* x_peaks, const double* y_peaks,
                       const double* z_peaks, DType dtype, void* to) {
    const int grid = out.rows * out.cols;
    const long long at = block * THREADS + threadIdx.x;
    const int record = at / grid, within = at - (long long)record * grid, signal = record / out.windows;
    if (signal >= out.signals) return;
    const int cell = index[within / out.cols * out.down + within % out.cols * out.across];
    const long long start = out.first_start + (record - signal * out.windows) * out.hop;
    const long long margin = cell < 0 ? out.samples : cells[cell].margin;
    const long long count = min(start + out.window, out.samples - margin) - max(start, margin);
    double2 result = make_double2(not_a_number(), not_a_number());
    if (count > 0 && isfinite(x_peaks[signal]) && isfinite(y_peaks[signal]) && isfinite(z_peaks[signal])) {
        const auto sum_of = [&](int plane) -> double {
            const long long place = ((long long)record * (out.bicoherence ? 4 : 2) + plane) * cell_count + cell;
            return rests ? records[place] + rests[place] : records[place];
        };
        const double re = sum_of(0), im = sum_of(1), norm = re * re + im * im;
        if (out.bicoherence) {
            const double divisor = sum_of(2) * sum_of(3);
            result.x = divisor > 0 ? fmin(norm / divisor, 1.0) : 0;
        } else {
            const int exponent = exponent_of(x_peaks[signal]) + exponent_of(y_peaks[signal]) + exponent_of(z_peaks[signal]);
            result.x = ldexp((out.magnitude ? sqrt(norm) : re) / count, exponent);
            if (!out.magnitude) result.y = ldexp(im / count, exponent);
        }
    }
    store(to, dtype, at, result);
}

#define SUM(name, INTERPOLATED, PLANES, Real, Complex)                                                                \
    extern "C" __global__ void __launch_bounds__(TILE_THREADS, 3)                                                     \
        wavelet_sum_##name(long long first, const WaveletTile* tiles, int tile_count, const WaveletCell* cells,       \
                           int cell_count, const int* slots, WaveletBatch batch, const WaveletStretch* stretches,     \
                           const Complex* rows, int slot_count, int block_length, int samples, const Real* table,     \
                           Real* records) {                                                                           \
        sum<INTERPOLATED, PLANES>(first + blockIdx.x, tiles, tile_count, cells, cell_count, slots, batch, stretches,  \
                                  rows, slot_count, block_length, samples, table, records);                           \
    }

#define FEW(name, PLANES, Real, Complex)                                                                              \
    extern "C" __global__ void __launch_bounds__(TILE_THREADS, 4)                                                     \
        wavelet_few_##name(long long first, const WaveletTile* tile, const WaveletCell* cells, int cell_count,        \
                           const int* slots, WaveletBatch batch, const WaveletStretch* stretches,                     \
                           const Complex* rows, int slot_count, int block_length, int samples, Real* records) {       \
        sum_few<PLANES>(first + blockIdx.x, *tile, cells, cell_count, slots, batch, stretches, rows,                  \
                        slot_count, block_length, samples, records);                                                  \
    }

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)
#define KERNELS(type, Real, Complex)                                                                                  \
    SUM(direct_##type, false, 2, Real, Complex)                                                                       \
    SUM(direct_powers_##type, false, 4, Real, Complex)                                                                \
    SUM(interpolated_##type, true, 2, Real, Complex)                                                                  \
    SUM(interpolated_powers_##type, true, 4, Real, Complex)                                                           \
    FEW(products_##type, 2, Real, Complex)                                                                            \
    FEW(powers_##type, 4, Real, Complex)                                                                              \
    KERNEL wavelet_fold_##type(long long first, WaveletBatch batch, const int* bounds, int width, bool resumes,       \
                               const Real* stretches, const Real* carried, Real* left, Real* segments) {              \
        fold(first + blockIdx.x, batch, bounds, width, resumes, stretches, carried, left, segments);                  \
    }                                                                                                                 \
    KERNEL wavelet_join_##type(long long first, const WaveletWindow* windows, int window_count, int overlap,          \
                               int signals, int segment_count, int width, int pieces, const Real* segments,           \
                               Real* before, Real* after) {                                                           \
        join(first + blockIdx.x, windows, window_count, overlap, signals, segment_count, width, pieces, segments,     \
             before, after);                                                                                          \
    }                                                                                                                 \
    KERNEL wavelet_finish_##type(long long first, WaveletOutput out, const int* index, const WaveletCell* cells,      \
                                 int cell_count, const Real* records, const Real* rests, const double* x_peaks,       \
                                 const double* y_peaks, const double* z_peaks, DType dtype, void* to) {               \
        finish(first + blockIdx.x, out, index, cells, cell_count, records, rests, x_peaks, y_peaks, z_peaks, dtype,   \
               to);                                                                                                   \
    }

KERNELS(complex64, float, float2)
KERNELS(complex128, double, double2)
