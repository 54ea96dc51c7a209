// Distances between boolean rows that are packed into bits, and the packing of resident rows.
// core/metric/bits_gpu.go launches these.
#include "bits.cuh"
#include "mma.cuh"
#include "points.cuh"

constexpr int THREADS = 256;
// Packed rows are aligned to a quad of that many words, and padded with zeros to whole quads.
constexpr int QUAD = 4;
static_assert(sizeof(uint4) == QUAD * sizeof(unsigned));

// ---- Tiles. A block counts one run of quads for ROWS x COLS pairs, and each of its warps has a square of them. ----

constexpr int ROWS = 64, COLS = 128, WARP_SIDE = 32;
constexpr int LONGEST_RUN = 511;
static_assert(LONGEST_RUN * QUAD * 32 < 1 << 16, "the counts of a run must fit 16 bits");

// Some quads of some packed rows.
struct BitRows {
    const uint4* __restrict__ quads;
    long long pitch;  // in quads
    int rows;

    __device__ BitRows from(int row, long long quad) const { return {quads + row * pitch + quad, pitch, rows - row}; }

    // The last row stands in for those beyond it, whose counts are dropped.
    __device__ uint4 load(int row, int quad, int length) const {
        return quad < length ? quads[min(row, rows - 1) * pitch + quad] : make_uint4(0, 0, 0, 0);
    }
};

__device__ inline int count(uint4 a) { return __popc(a.x) + __popc(a.y) + __popc(a.z) + __popc(a.w); }

// A lane's share of a warp's square, in the order of the tensor cores.
using WarpCounts = mma::Sums<int>[WARP_SIDE / mma::ROWS][WARP_SIDE / mma::COLUMNS];

// BLOCKS is how many fit a multiprocessor with the registers that each way of counting needs.
struct TensorCores {
    static constexpr int BLOCKS = 3;

    // A count does not depend on the order of the words, as long as both rows have the same. So each lane loads whole
    // quads, and takes them for its fragments of two products.
    __device__ static void add(WarpCounts& both, const BitRows& x, const BitRows& y, int length, int lane) {
        for (int first = 0; first < length; first += 4) {
            uint4 a[4], b[4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                a[i] = x.load(8 * i + lane / 4, first + lane % 4, length);
                b[i] = y.load(8 * i + lane / 4, first + lane % 4, length);
            }
#pragma unroll
            for (int i = 0; i < 2; i++) {
                const uint4 upper = a[2 * i], lower = a[2 * i + 1];
#pragma unroll
                for (int j = 0; j < 4; j++) {
                    mma::multiply_bits(both[i][j], {{upper.x, lower.x, upper.y, lower.y}}, {{b[j].x, b[j].y}});
                    mma::multiply_bits(both[i][j], {{upper.z, lower.z, upper.w, lower.w}}, {{b[j].z, b[j].w}});
                }
            }
        }
    }
};

struct Popcount {
    static constexpr int BLOCKS = 2;

    __device__ static void add(WarpCounts& both, const BitRows& x, const BitRows& y, int length, int lane) {
        for (int quad = 0; quad < length; quad++) {
            uint4 b[8];
#pragma unroll
            for (int j = 0; j < 8; j++) b[j] = y.load(mma::COLUMNS * (j / 2) + mma::sum_column(lane, j), quad, length);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                if (8 * i >= x.rows) break;
                const uint4 a = x.load(8 * i + lane / 4, quad, length);
#pragma unroll
                for (int j = 0; j < 8; j++) {
                    both[i / 2][j / 2].values[2 * (i % 2) + j % 2] +=
                        count(make_uint4(a.x & b[j].x, a.y & b[j].y, a.z & b[j].z, a.w & b[j].w));
                }
            }
        }
    }
};

// What a block has counted. The padding puts the counts of a column in different banks.
struct BlockCounts {
    unsigned short both[ROWS][COLS + 2];
    int x[ROWS], y[COLS];
};

// Four lanes count each row.
template <int MOST>
__device__ void count_rows(int (&counts)[MOST], const BitRows& set, int length) {
#pragma unroll
    for (int top = 0; top < MOST; top += THREADS / 4) {
        const int row = top + threadIdx.x / 4;
        int total = 0;
        if (row < set.rows) {
#pragma unroll 4
            for (int quad = threadIdx.x % 4; quad < length; quad += 4) total += count(set.load(row, quad, length));
        }
        total += __shfl_xor_sync(~0u, total, 1);
        total += __shfl_xor_sync(~0u, total, 2);
        if (threadIdx.x % 4 == 0) counts[row] = total;
    }
}

template <class Unit>
__device__ void count_pairs(BlockCounts& counts, const BitRows& x, const BitRows& y, int length) {
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int top = warp / (COLS / WARP_SIDE) * WARP_SIDE, left = warp % (COLS / WARP_SIDE) * WARP_SIDE;
    if (top >= x.rows || left >= y.rows) return;
    WarpCounts both = {};
    Unit::add(both, x.from(top, 0), y.from(left, 0), length, lane);
#pragma unroll
    for (int i = 0; i < WARP_SIDE / mma::ROWS; i++) {
#pragma unroll
        for (int j = 0; j < WARP_SIDE / mma::COLUMNS; j++) {
#pragma unroll
            for (int k = 0; k < 4; k++) {
                const int row = top + mma::ROWS * i + mma::sum_row(lane, k);
                counts.both[row][left + mma::COLUMNS * j + mma::sum_column(lane, k)] = both[i][j].values[k];
            }
        }
    }
}

// Visits a block's pairs so that consecutive threads have consecutive columns, of which there are at most WIDTH.
template <int WIDTH, class Visit>
__device__ __forceinline__ void each_pair(int rows, int cols, Visit visit) {
    const int col = threadIdx.x % WIDTH;
    if (col >= cols) return;
    for (int row = threadIdx.x / WIDTH; row < rows; row += THREADS / WIDTH) visit(row, col);
}

// The counts of a tile whose rows have several runs: those of its pairs, dense, then of its rows, then of its columns.
struct BitTotals {
    unsigned long long* counts;
    int rows, cols;

    __device__ unsigned long long& both(int row, int col) const { return counts[1ll * row * cols + col]; }
    __device__ unsigned long long& x(int row) const { return both(rows, row); }
    __device__ unsigned long long& y(int col) const { return both(rows, rows + col); }
};

// If there are totals, the blocks add their counts to them, which gives the same integers in any order. Otherwise the
// rows are one run, and their distances go to `out`, and transposed to `image` unless that is null.
template <class Unit, class T>
__device__ void tile(long long block, BitRows x, BitRows y, long long quads, int run, BitMetric metric, T* out,
                     T* image, long long pitch, const BitTotals& totals) {
    __shared__ BlockCounts counts;
    const int across = (y.rows + COLS - 1) / COLS;
    const long long blocks = 1ll * ((x.rows + ROWS - 1) / ROWS) * across, first = block / blocks * run;
    const int place = int(block % blocks), top = place / across * ROWS, left = place % across * COLS;
    const int length = quads - first < run ? int(quads - first) : run;
    x = x.from(top, first), y = y.from(left, first);

    count_rows(counts.x, x, length);
    count_rows(counts.y, y, length);
    count_pairs<Unit>(counts, x, y, length);
    __syncthreads();

    const int rows = min(x.rows, ROWS), cols = min(y.rows, COLS);
    if (totals.counts) {
        const auto add = [](unsigned long long& total, unsigned long long more) { atomicAdd(&total, more); };
        each_pair<COLS>(rows, cols, [&](int row, int col) {
            add(totals.both(top + row, left + col), counts.both[row][col]);
            if (left + col == 0) add(totals.x(top + row), counts.x[row]);
            if (top + row == 0) add(totals.y(left + col), counts.y[col]);
        });
        return;
    }
    metric.wide = sizeof(T) == 8;  // which it is already, but the compiler cannot know that
    const auto distance = [&](int row, int col) {
        return T(bit_distance<int>(metric, counts.both[row][col], counts.x[row], counts.y[col]));
    };
    each_pair<COLS>(rows, cols, [&](int row, int col) { out[(top + row) * pitch + left + col] = distance(row, col); });
    if (!image) return;
    each_pair<ROWS>(cols, rows, [&](int col, int row) {
        image[(left + col) * pitch + top + row] = distance(row, col);
    });
}

#define TILE_KERNEL(name, Unit, T)                                                                                  \
    extern "C" __global__ void __launch_bounds__(THREADS, Unit::BLOCKS)                                             \
        name(long long first, BitRows x, BitRows y, long long quads, int run, BitMetric metric, T* out, T* image,   \
             long long pitch, BitTotals totals) {                                                                   \
        tile<Unit>(first + blockIdx.x, x, y, quads, run, metric, out, image, pitch, totals);                        \
    }

TILE_KERNEL(bits_tile_mma_float32, TensorCores, float)
TILE_KERNEL(bits_tile_mma_float64, TensorCores, double)
TILE_KERNEL(bits_tile_popcount_float32, Popcount, float)
TILE_KERNEL(bits_tile_popcount_float64, Popcount, double)

// One thread turns a pair's totals into its distance.
template <class T>
__device__ void conclude(long long block, const BitTotals& totals, const BitMetric& metric, T* out) {
    const long long pair = block * THREADS + threadIdx.x;
    const int row = int(pair / totals.cols), col = int(pair % totals.cols);
    if (row >= totals.rows) return;
    out[pair] = T(bit_distance<long long>(metric, totals.both(row, col), totals.x(row), totals.y(col)));
}

#define CONCLUDE_KERNEL(name, T)                                            \
    extern "C" __global__ void __launch_bounds__(THREADS)                   \
        name(long long first, BitTotals totals, BitMetric metric, T* out) { \
        conclude(first + blockIdx.x, totals, metric, out);                  \
    }

CONCLUDE_KERNEL(bits_conclude_float32, float)
CONCLUDE_KERNEL(bits_conclude_float64, double)

// ---- Resident rows ----

// A thread makes one word of dense packed rows, in which bit i says that the word's i-th column has any bit of the
// mask set. It is Pack in kernels/cpu/bits. Neighbouring threads follow the finer of the set's strides.
template <class Element>
__device__ void pack(long long block, const PointSet& set, Element mask, unsigned* to, long long words) {
    const long long index = block * THREADS + threadIdx.x;
    if (index >= set.rows * words) return;
    const bool down = llabs(set.row_stride) < llabs(set.col_stride);
    const long long row = down ? index % set.rows : index / words, word = down ? index / set.rows : index % words;
    const long long cols = set.dims - 32 * word;
    const char* from = set.at(row, 32 * word);
    unsigned bits = 0;
    const bool aligned = reinterpret_cast<unsigned long long>(from) % sizeof(ulonglong2) == 0;
    if (cols >= 32 && set.col_stride == sizeof(Element) && aligned) {
        constexpr int EACH = sizeof(ulonglong2) / sizeof(Element), WIDTH = 8 * sizeof(Element);
#pragma unroll
        for (int first = 0; first < 32; first += EACH) {
            const ulonglong2 halves = reinterpret_cast<const ulonglong2*>(from)[first / EACH];
#pragma unroll
            for (int i = 0; i < EACH; i++) {
                const unsigned long long half = i < EACH / 2 ? halves.x : halves.y;
                bits |= unsigned((Element(half >> i * WIDTH % 64) & mask) != 0) << (first + i);
            }
        }
    } else {
#pragma unroll 8
        for (int i = 0; i < 32; i++) {
            const auto element = reinterpret_cast<const Element*>(from + i * set.col_stride);
            if (i < cols) bits |= unsigned((*element & mask) != 0) << i;
        }
    }
    to[row * words + word] = bits;
}

#define PACK_KERNEL(name, Element)                                                                    \
    extern "C" __global__ void __launch_bounds__(THREADS)                                             \
        name(long long first, PointSet set, unsigned long long mask, unsigned* to, long long words) { \
        pack<Element>(first + blockIdx.x, set, mask, to, words);                                      \
    }

PACK_KERNEL(bits_pack_uint8, unsigned char)
PACK_KERNEL(bits_pack_uint16, unsigned short)
PACK_KERNEL(bits_pack_uint32, unsigned)
PACK_KERNEL(bits_pack_uint64, unsigned long long)

// The values that a thread of the survey reads.
constexpr int SURVEYED = 16;

// Sets `found` if a set has any value but 0 and 1.
extern "C" __global__ void __launch_bounds__(THREADS) bits_survey(long long first, PointSet set, int* found) {
    if (*static_cast<volatile int*>(found)) return;
    const Elements<THREADS, SURVEYED> elements(first + blockIdx.x, set.rows, set.dims);
    bool other = false;
#pragma unroll
    for (int i = 0; i < SURVEYED; i++) {
        long long row, col;
        if (!elements.locate(i, row, col)) continue;
        const double value = load_real(set.at(row, col), set.dtype);
        other |= value != 0 && value != 1;
    }
    if (other) atomicOr(found, 1);
}
