// Finds the pairs that could enter a query's shortlist of neighbours. No kernel's time
// depends much on how many it finds: each thread reserves its room with one atomic, and none once the list is full.
// core/distance/nearest_gpu.go launches these, and core/distance/filter.go proves the filter's bound.
#include "distance_formula.cuh"
#include "distance_tile.cuh"
#include "nearest_shortlist.cuh"

struct List {
    unsigned* count;  // ends above the capacity if any candidate was left out
    Candidate* entries;
    unsigned capacity;

    // Returns room for that many, or null.
    __device__ Candidate* reserve(unsigned wanted) const {
        if (wanted == 0 || *static_cast<volatile unsigned*>(count) > capacity) return nullptr;
        const unsigned start = atomicAdd(count, wanted);
        return start + wanted <= capacity ? entries + start : nullptr;
    }
};

// ---- Sifting a tile of finished distances ----

constexpr int SIFTED = 8;  // pairs for each thread

// The tile's first point is number `left`. If `trusted` is not 0, lesser keys and those not finite pass too, for the
// host to compute again.
template <class T>
__device__ void sift(long long block, const T* distances, int pairs, int cols, long long left, const Neighbor* bars,
                     Key trusted, List list) {
    const int start = int(block) * THREADS * SIFTED + threadIdx.x;
    unsigned passed = 0;
#pragma unroll
    for (int i = 0; i < SIFTED; i++) {
        const int pair = start + i * THREADS;
        if (pair >= pairs) continue;
        const Key key = key_of(distances[pair]);
        const bool enters = Neighbor{key, left + pair % cols}.before(bars[pair / cols]);
        passed |= unsigned(enters || key < trusted || (trusted != 0 && !isfinite(distances[pair]))) << i;
    }
    for (Candidate* to = list.reserve(__popc(passed)); to && passed; passed &= passed - 1) {
        const int pair = start + (__ffs(passed) - 1) * THREADS;
        *to++ = Candidate::of(key_of(distances[pair]), pair / cols, left + pair % cols);
    }
}

// ---- The filter ----

// A block filters SIDE x SIDE pairs, 8 x 8 in each thread, taking SLICE columns at a time: one float4 a thread.
constexpr int SIDE = 128, SLICE = 8, QUADS = SIDE / 4;

// Each SIDE rows become a pack of 1 + depth lines of SIDE floats: their discounted half norms, then their centred
// columns. A row too large for float32, or with a NaN, gets a norm that always passes; padding, one that never does.
template <class T>
__device__ void pack(long long block, const T* rows, long long count, int columns, int depth, const T* centre,
                     double discount, float* packs) {
    const long long row = block * SIDE + threadIdx.x;
    float* to = packs + block * (1 + depth) * SIDE + threadIdx.x;
    // Padding reads the last row, so that all blocks take alike.
    const T* from = rows + min(row, count - 1) * columns;
    const auto centred = [&](int k) { return float(from[k] - centre[k]); };
    double norm = 0;
    for (int k = 0; k < columns; k++) norm = fma(double(centred(k)), double(centred(k)), norm);
    const bool usable = row < count && norm < 0x1p120;
    to[0] = usable ? float(norm * discount / 2) : __uint_as_float(row < count ? 0xff800000u : 0x7fc00000u);
    for (int k = 0; k < depth; k++) to[(1 + k) * SIDE] = usable && k < columns ? centred(k) : 0.0f;
}

// Gives each query at least half the exact D^2 of any pair whose computed distance is within its bar.
extern "C" __global__ void __launch_bounds__(THREADS) nearest_reach(long long first, const Neighbor* bars, int rows, int wide, int root, int formula,
                                         double constant, float* reaches) {
    const int query = int(first + blockIdx.x) * THREADS + threadIdx.x;
    if (query >= rows) return;
    const Key key = bars[query].key;
    double distance = wide ? __longlong_as_double(key) : __uint_as_float(unsigned(key));
    // Scaling back rounds a subnormal distance, by less than the least of them.
    if (formula == RESCALED) distance = (distance + (wide ? 0x1p-1074 : 0x1p-149)) / constant;
    const double square = root ? distance * distance : formula == HALF ? 2 * distance : distance;
    const double reach = square / 2 * (1 + 0x1p-14) + 0x1p-120;  // the bound in cuferry.h is under 2^-15
    reaches[query] = reach < 0x1p127 ? float(reach) : __uint_as_float(0x7f800000u);  // Inf, for a NaN too
}

// A thread's eight rows or columns: a quad from each half of a line, so that a warp's reads meet no bank twice.
struct Eight {
    float of[8];
    __device__ Eight(const float4* line, int quad) {
        const float4 a = line[quad], b = line[quad + QUADS / 2];
        of[0] = a.x, of[1] = a.y, of[2] = a.z, of[3] = a.w, of[4] = b.x, of[5] = b.y, of[6] = b.z, of[7] = b.w;
    }
    __device__ static int place(int quad, int i) { return 4 * quad + i % 4 + i / 4 * (SIDE / 2); }
};

// Lists the pairs with x.y - half_norm(y) >= half_norm(x) - reach. The points come in tiles of `packs` packs, at the
// stops of a route (see nearest_plan.go).
extern "C" __global__ void __launch_bounds__(THREADS, 2)
    nearest_filter(long long first, const float4* __restrict__ x, const float4* __restrict__ y, int rows, int depth,
                   int packs, long long route_first, long long route_count, long long stride, long long at,
                   const float* __restrict__ reaches, unsigned* count, Candidate* entries, int capacity) {
    __shared__ float4 x_shared[2][SLICE * QUADS];
    __shared__ float4 y_shared[2][SLICE * QUADS];
    __shared__ float4 needed[QUADS];

    // Locate.
    const int block = int(first) + blockIdx.x, down = (rows + SIDE - 1) / SIDE, me = threadIdx.x;
    const int top = block % down * SIDE, pack = block / down;
    const long long left = ((route_first + (at + pack / packs * stride) % route_count) * packs + pack % packs) * SIDE;
    const int row_quad = me / 64 * 4 + me % 32 / 8, col_quad = me / 32 % 2 * 8 + me % 8;
    x += static_cast<long long>(top / 4) * (1 + depth);
    y += left / 4 * (1 + depth);

    // Start.
    float4 x_next = x[QUADS + me], y_next = y[QUADS + me];
    const Eight norms(y, col_quad);
    if (me < SIDE) {
        const float reach = reaches[min(top + me, rows - 1)];
        reinterpret_cast<float*>(needed)[me] = reinterpret_cast<const float*>(x)[me] - reach;
    }
    float sums[8][8];
#pragma unroll
    for (int pair = 0; pair < 64; pair++) sums[pair / 8][pair % 8] = -norms.of[pair % 8];

    // Multiply. With two buffers, one barrier a slice is enough.
    x += QUADS + me, y += QUADS + me;
    for (int remaining = depth, turn = 0; remaining > 0; remaining -= SLICE, turn ^= 1) {
        x_shared[turn][me] = x_next, y_shared[turn][me] = y_next;
        __syncthreads();
        x += SLICE * QUADS, y += SLICE * QUADS;
        if (remaining > SLICE) x_next = *x, y_next = *y;
#pragma unroll
        for (int k = 0; k < SLICE; k++) {
            const Eight a(x_shared[turn] + k * QUADS, row_quad), b(y_shared[turn] + k * QUADS, col_quad);
#pragma unroll
            for (int pair = 0; pair < 64; pair++) {
                const int i = pair / 8, j = i % 2 ? 7 - pair % 8 : pair % 8;  // to and fro reuses an operand
                sums[i][j] = fma(a.of[i], b.of[j], sums[i][j]);
            }
        }
    }

    // List.
    const Eight least(needed, row_quad);
    unsigned long long passed = 0;
#pragma unroll
    for (int pair = 0; pair < 64; pair++) {
        if (sums[pair / 8][pair % 8] >= least.of[pair / 8]) passed |= 1ull << pair;
    }
    const List list = {count, entries, unsigned(capacity)};
    for (Candidate* to = list.reserve(__popcll(passed)); to && passed; passed &= passed - 1) {
        const int pair = __ffsll(passed) - 1;
        *to++ = Candidate::of(0, top + Eight::place(row_quad, pair / 8), left + Eight::place(col_quad, pair % 8));
    }
}

// ---- Exact distances for what the filter lists ----

// Sums one run as the tiled kernel does, reading WIDTH values at a time.
template <class T, int WIDTH>
__device__ T sum_squares(const T* x, const T* y, int length) {
    struct __align__(WIDTH * sizeof(T)) Group {
        T of[WIDTH];
    };
    T sum = 0;
#pragma unroll 4
    for (int k = 0; k < length; k += WIDTH) {
        const Group a = *reinterpret_cast<const Group*>(x + k), b = *reinterpret_cast<const Group*>(y + k);
#pragma unroll
        for (int i = 0; i < WIDTH; i++) sum = fma(a.of[i] - b.of[i], a.of[i] - b.of[i], sum);
    }
    return sum;
}

// One thread gives one candidate the key that the direct method would. Threads beyond the count do the last one
// again, into entries that nobody reads, so that all blocks take alike.
template <class T>
__device__ void measure(long long block, const T* x, const T* y, int columns, Candidate* entries, int count,
                        bool root, int formula, double constant, bool narrow) {
    constexpr int WIDE = 16 / sizeof(T);
    const int entry = int(block) * THREADS + threadIdx.x;
    const Candidate candidate = {0, entries[min(entry, count - 1)].pair};
    x += candidate.query() * columns;
    y += candidate.point() * columns;
    double total = 0;
    for (int k = 0; k < columns; k += RUN) {
        const int length = min(RUN, columns - k);
        total += columns % WIDE ? sum_squares<T, 1>(x + k, y + k, length) : sum_squares<T, WIDE>(x + k, y + k, length);
    }
    T distance = T(root ? sqrt(total) : total);
    if (formula == HALF) distance = T(half_chord(distance, constant));
    if (formula == RESCALED) distance = T(distance * constant);
    entries[entry].key = key_of(narrow ? T(float(distance)) : distance);
}

#define NEAREST_KERNELS(type, T)                                                                                     \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                            \
        nearest_sift_##type(long long first, const T* distances, int pairs, int cols, long long left, Key trusted,   \
                            const Neighbor* bars, unsigned* count, Candidate* entries, int capacity) {                  \
        sift(first + blockIdx.x, distances, pairs, cols, left, bars, trusted,                                        \
             {count, entries, unsigned(capacity)});                                                                  \
    }                                                                                                                \
    extern "C" __global__ void __launch_bounds__(64) nearest_keep_tile_##type(long long first, Neighbor* shortlists, int rows, int k,         \
                                                        const T* distances, int cols, long long left) {              \
        keep_tile(first + blockIdx.x, shortlists, rows, k, distances, cols, left);                                   \
    }                                                                                                                \
    extern "C" __global__ void __launch_bounds__(SIDE)                                                               \
        nearest_pack_##type(long long first, const T* rows, long long count, int columns, int depth,                 \
                            const T* centre, double discount, float* packs) {                                        \
        pack(first + blockIdx.x, rows, count, columns, depth, centre, discount, packs);                              \
    }                                                                                                                \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                            \
        nearest_measure_##type(long long first, const T* x, const T* y, int columns, Candidate* entries, int count,  \
                               int root, int formula, double constant, int narrow) {                                 \
        measure(first + blockIdx.x, x, y, columns, entries, count, root != 0, formula, constant, narrow != 0);       \
    }

NEAREST_KERNELS(float32, float)
NEAREST_KERNELS(float64, double)
