// The float32 filter, which finds the pairs that could enter a query's shortlist, and the exact distances of those.
// core/neighbors/filter.go launches these, and proves the filter's bound.
#include "measure.cuh"

// ---- The filter ----

// A block filters SIDE x SIDE pairs, 8 x 8 in each thread, taking SLICE columns at a time: one float4 a thread.
constexpr int SIDE = 128, SLICE = 8, QUADS = SIDE / 4;
using Eight = Quads<2>;

// Each SIDE rows become a pack of 1 + depth lines of SIDE floats: their discounted half norms, then their centred
// columns. A row too large for float32, or with a NaN, gets a norm that always passes; padding, one that never does.
template <class T>
__device__ void pack(long long block, const T* rows, long long count, int dims, int depth, const double* centre,
                     double discount, float* packs) {
    const long long row = block * SIDE + threadIdx.x;
    float* to = packs + block * (1 + depth) * SIDE + threadIdx.x;
    // Padding reads the last row, so that all blocks take alike.
    const T* from = rows + min(row, count - 1) * dims;
    const auto centred = [&](int k) { return float(from[k] - T(centre[k])); };
    double norm = 0;
    for (int k = 0; k < dims; k++) norm = fma(double(centred(k)), double(centred(k)), norm);
    const bool usable = row < count && norm < 0x1p120;
    to[0] = usable ? float(norm * discount / 2) : __uint_as_float(row < count ? 0xff800000u : 0x7fc00000u);
    for (int k = 0; k < depth; k++) to[(1 + k) * SIDE] = usable && k < dims ? centred(k) : 0.0f;
}

// Gives each query at least half the exact D^2 of any pair whose computed distance is within its threshold.
extern "C" __global__ void __launch_bounds__(THREADS)
    nearest_reach(long long first, Shortlists lists, SquaresMetric metric, float* reaches) {
    const int query = int(first + blockIdx.x) * THREADS + threadIdx.x;
    if (query >= lists.queries) return;
    const double reach = squares_within(lists.threshold(query).key, metric) / 2 + 0x1p-120;
    reaches[query] = reach < 0x1p127 ? float(reach) : __uint_as_float(0x7f800000u);  // Inf, for a NaN too
}

// Lists the pairs with x.y - half_norm(y) >= half_norm(x) - reach. The points come in tiles of `packs` packs, at the
// stops of a route (see core/neighbors/plan.go).
extern "C" __global__ void __launch_bounds__(THREADS, 2)
    nearest_filter(long long first, const float4* __restrict__ x, const float4* __restrict__ y, int rows, int depth,
                   int packs, long long route_first, long long route_count, long long stride, long long at,
                   const float* __restrict__ reaches, CandidateList list) {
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
    for (Candidate* to = list.reserve(__popcll(passed)); to && passed; passed &= passed - 1) {
        const int pair = __ffsll(passed) - 1;
        *to++ = Candidate::of(0, top + Eight::place(row_quad, pair / 8), left + Eight::place(col_quad, pair % 8));
    }
}

// ---- Exact distances for what the filter lists ----

// One thread gives one candidate the key that the direct method would. Threads beyond the count do the last one
// again, into entries that nobody reads, so that all blocks take alike.
template <class T>
__device__ void measure(long long block, const T* x, const T* y, int dims, Candidate* entries, int count,
                        SquaresMetric metric, Suspects suspects) {
    const int entry = int(block) * THREADS + threadIdx.x;
    const Candidate candidate = {0, entries[min(entry, count - 1)].pair};
    const RowPair<T> pair = {x + candidate.query() * dims, y + candidate.point() * dims, dims};
    const T distance = pair.distance(metric, nullptr);
    entries[entry].key = key_of(distance);
    if (pair.needs_repair(distance, suspects)) atomicAdd(suspects.count, 1u);
}

// Copies the rows with the given numbers, a thread for each word.
extern "C" __global__ void __launch_bounds__(THREADS)
    nearest_gather(long long first, const unsigned* rows, const int* numbers, int count, int words, unsigned* to) {
    const int at = int(first + blockIdx.x) * THREADS + threadIdx.x;
    if (at < count * words) to[at] = rows[numbers[at / words] * words + at % words];
}

#define NEAREST_KERNELS(type, T)                                                                                 \
    extern "C" __global__ void __launch_bounds__(SIDE)                                                           \
        nearest_pack_##type(long long first, const T* rows, long long count, int dims, int depth,                \
                            const double* centre, double discount, float* packs) {                               \
        pack(first + blockIdx.x, rows, count, dims, depth, centre, discount, packs);                             \
    }                                                                                                            \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                        \
        nearest_measure_##type(long long first, const T* x, const T* y, int dims, Candidate* entries, int count, \
                               SquaresMetric metric, Suspects suspects) {                                        \
        measure(first + blockIdx.x, x, y, dims, entries, count, metric, suspects);                               \
    }

NEAREST_KERNELS(float32, float)
NEAREST_KERNELS(float64, double)
