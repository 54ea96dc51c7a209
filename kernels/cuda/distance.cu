// Euclidean distances, in a module of their own so that the most common job loads the least code.
// core/metric/gpu.go launches these.
#include "distance_tile.cuh"

struct Squares : Term {
    static constexpr int UNROLLED = DEPTH;
    static constexpr bool FINISHES = true;
    template <class T>
    __device__ static T add(T sum, T x, T y, Given<T>) {
        return fma(x - y, x - y, sum);
    }
};

SUM_KERNELS(squares_large, Large, Squares)
SUM_KERNELS(squares_small, Small, Squares)
FOLD_KERNEL(sums_float32, float, Term)
FOLD_KERNEL(sums_float64, double, Term)

// ---- The same sums in float32, for tiles of many blocks whose rows are aligned to 16 bytes ----
//
// Where the general kernel spends over a quarter of its instructions on addresses, bounds and shared memory, this
// spends a tenth: a thread has 8 x 8 pairs, and moves four values at a time.

// A thread fetches one quad of each set for every SLICE dimensions. More would not fit its registers.
constexpr int HUGE_SIDE = 128, SLICE = 4 * THREADS / HUGE_SIDE;
struct Huge {};

// As Panel. A row beyond the edge reads as the last, and its sums are dropped.
struct QuadPanel {
    using Shared = float[SLICE][HUGE_SIDE + 4];

    const float4* next;
    float4 quad;

    __device__ static int row() { return threadIdx.x / (SLICE / 4); }
    __device__ static int dim() { return threadIdx.x % (SLICE / 4) * 4; }

    __device__ QuadPanel(const float* corner, long long pitch, int rows)
        : next(reinterpret_cast<const float4*>(corner + min(row(), rows - 1) * pitch + dim())) {}

    __device__ void fetch(int dims_left) {
        quad = dim() < dims_left ? __ldg(next) : make_float4(0, 0, 0, 0);
        next += SLICE / 4;
    }

    __device__ void share(Shared& shared) const {
        shared[dim()][row()] = quad.x, shared[dim() + 1][row()] = quad.y;
        shared[dim() + 2][row()] = quad.z, shared[dim() + 3][row()] = quad.w;
    }
};

// Four adjacent pairs' sums go to Destination, or to `partials` if there are any.
__device__ inline void store_quad(const float* sums, long long pair, float* partials, const Destination<float, Squares>& to) {
    const float4 quad = make_float4(sums[0], sums[1], sums[2], sums[3]);
    if (partials) {
        *reinterpret_cast<float4*>(partials + pair) = quad;
        return;
    }
    double2 *carry = reinterpret_cast<double2*>(to.carry + pair), low = {}, high = {};
    if (!to.opens) low = carry[0], high = carry[1];
    low.x += quad.x, low.y += quad.y, high.x += quad.z, high.y += quad.w;
    if (!to.closes) {
        carry[0] = low, carry[1] = high;
        return;
    }
    if (to.root) low = make_double2(sqrt(low.x), sqrt(low.y)), high = make_double2(sqrt(high.x), sqrt(high.y));
    *reinterpret_cast<float4*>(to.out + pair) = make_float4(float(low.x), float(low.y), float(high.x), float(high.y));
}

template <>
__device__ void sum_tile<float, Huge, Squares>(long long block, const float* x, long long x_pitch, const float* y,
                                               long long y_pitch, int rows, int cols, int dims, Parameters<float>,
                                               long long pitch, float* image, float* partials,
                                               Destination<float, Squares> destination) {
    __shared__ __align__(16) QuadPanel::Shared x_shared[2];
    __shared__ __align__(16) QuadPanel::Shared y_shared[2];

    // Locate.
    const int down = (rows + HUGE_SIDE - 1) / HUGE_SIDE, across = (cols + HUGE_SIDE - 1) / HUGE_SIDE;
    const int run = int(block) / (down * across), tile = int(block) % (down * across);
    const int top = tile % down * HUGE_SIDE, left = tile / down * HUGE_SIDE, length = min(RUN, dims - run * RUN);
    const int me = threadIdx.x, row_quad = me / 64 * 4 + me % 32 / 8, col_quad = me / 32 % 2 * 8 + me % 8;

    // Sum. With two buffers, one barrier a turn is enough.
    QuadPanel x_panel(x + top * x_pitch + run * RUN, x_pitch, rows - top), y_panel(y + left * y_pitch + run * RUN, y_pitch, cols - left);
    x_panel.fetch(length), y_panel.fetch(length);
    float sums[8][8] = {};
#pragma unroll 1
    for (int remaining = length, turn = 0; remaining > 0; remaining -= SLICE, turn ^= 1) {
        x_panel.share(x_shared[turn]), y_panel.share(y_shared[turn]);
        __syncthreads();
        x_panel.fetch(remaining - SLICE), y_panel.fetch(remaining - SLICE);
#pragma unroll
        for (int k = 0; k < SLICE; k++) {
            const Eight a(reinterpret_cast<const float4*>(x_shared[turn][k]), row_quad);
            const Eight b(reinterpret_cast<const float4*>(y_shared[turn][k]), col_quad);
#pragma unroll
            for (int pair = 0; pair < 64; pair++) {
                const float gap = a.of[pair / 8] - b.of[pair % 8];
                sums[pair / 8][pair % 8] = fma(gap, gap, sums[pair / 8][pair % 8]);
            }
        }
    }

    // Store.
    if (partials) {
        partials += run * rows * cols;
    } else if (destination.opens && destination.closes) {
        partials = destination.out;
#pragma unroll
        for (int pair = 0; pair < 64; pair++) sums[pair / 8][pair % 8] = destination.whole(sums[pair / 8][pair % 8]);
    }
#pragma unroll
    for (int quad = 0; quad < 16; quad++) {
        const int row = top + Eight::place(row_quad, quad / 2), col = left + Eight::place(col_quad, quad % 2 * 4);
        if (row < rows && col < cols) store_quad(sums[quad / 2] + quad % 2 * 4, row * pitch + col, partials, destination);
    }
    if (!image) return;
#pragma unroll
    for (int quad = 0; quad < 16; quad++) {
        const int i = quad % 2 * 4, j = quad / 2, row = top + Eight::place(row_quad, i), col = left + Eight::place(col_quad, j);
        if (row >= rows || col >= cols) continue;
        *reinterpret_cast<float4*>(image + col * pitch + row) = make_float4(sums[i][j], sums[i + 1][j], sums[i + 2][j], sums[i + 3][j]);
    }
}

SUM_KERNEL(squares_huge_float32, float, Huge, Squares)
