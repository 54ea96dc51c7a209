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
// spends a tenth: a thread has 16 x 8 pairs, and moves four values at a time.

constexpr int HUGE_SIDE = 128, HUGE_THREADS = 128;
constexpr int ROW_QUADS = 4, COL_QUADS = 2;  // of each thread
struct Huge {};

// As Panel. A row beyond the edge reads as the last, and its sums are dropped.
struct QuadPanel {
    static constexpr int STEP = HUGE_THREADS / (DEPTH / 4), OWN = HUGE_SIDE / STEP;
    using Shared = float[DEPTH][HUGE_SIDE + 4];

    const float4* next[OWN];
    float4 quads[OWN];

    __device__ static int row(int i) { return threadIdx.x / (DEPTH / 4) + i * STEP; }
    __device__ static int dim() { return threadIdx.x % (DEPTH / 4) * 4; }

    __device__ QuadPanel(const float* corner, long long pitch, int rows) {
#pragma unroll
        for (int i = 0; i < OWN; i++) next[i] = reinterpret_cast<const float4*>(corner + min(row(i), rows - 1) * pitch + dim());
    }

    __device__ void fetch(int dims_left) {
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            quads[i] = dim() < dims_left ? __ldg(next[i]) : make_float4(0, 0, 0, 0);
            next[i] += DEPTH / 4;
        }
    }

    __device__ void share(Shared& shared) const {
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            shared[dim()][row(i)] = quads[i].x, shared[dim() + 1][row(i)] = quads[i].y;
            shared[dim() + 2][row(i)] = quads[i].z, shared[dim() + 3][row(i)] = quads[i].w;
        }
    }
};

// Adds a run's sums of four adjacent pairs to those of other runs.
__device__ inline void carry_quad(const float* sums, long long pair, const Destination<float, Squares>& to) {
    double2 *carry = reinterpret_cast<double2*>(to.carry + pair), low = {}, high = {};
    if (!to.opens) low = carry[0], high = carry[1];
    low.x += sums[0], low.y += sums[1], high.x += sums[2], high.y += sums[3];
    if (!to.closes) {
        carry[0] = low, carry[1] = high;
        return;
    }
    if (to.root) low = make_double2(sqrt(low.x), sqrt(low.y)), high = make_double2(sqrt(high.x), sqrt(high.y));
    *reinterpret_cast<float4*>(to.out + pair) = make_float4(float(low.x), float(low.y), float(high.x), float(high.y));
}

// Nothing reads these soon, so they need not displace the points in the cache.
__device__ inline void store_quad(float* to, float a, float b, float c, float d) {
    __stcs(reinterpret_cast<float4*>(to), make_float4(a, b, c, d));
}

template <>
__device__ void sum_tile<float, Huge, Squares>(long long block, const float* x, long long x_pitch, const float* y,
                                               long long y_pitch, int rows, int cols, int dims, Parameters<float>,
                                               long long pitch, float* image, float* partials,
                                               Destination<float, Squares> destination) {
    using Rows = Quads<ROW_QUADS>;
    using Cols = Quads<COL_QUADS>;
    constexpr int OWN_COLS = 4 * COL_QUADS, PAIRS = 4 * ROW_QUADS * OWN_COLS;
    __shared__ __align__(16) QuadPanel::Shared x_shared[2];
    __shared__ __align__(16) QuadPanel::Shared y_shared[2];

    // Locate.
    const int down = (rows + HUGE_SIDE - 1) / HUGE_SIDE, across = (cols + HUGE_SIDE - 1) / HUGE_SIDE;
    const int run = int(block) / (down * across), tile = int(block) % (down * across);
    const int top = tile / across * HUGE_SIDE, left = tile % across * HUGE_SIDE, length = min(RUN, dims - run * RUN);
    const int me = threadIdx.x, row_quad = me / 64 * 4 + me % 32 / 8, col_quad = me / 32 % 2 * 8 + me % 8;

    // Sum. With two buffers, one barrier a turn is enough.
    QuadPanel x_panel(x + top * x_pitch + run * RUN, x_pitch, rows - top), y_panel(y + left * y_pitch + run * RUN, y_pitch, cols - left);
    x_panel.fetch(length), y_panel.fetch(length);
    float sums[4 * ROW_QUADS][OWN_COLS] = {};
#pragma unroll 1
    for (int remaining = length, turn = 0; remaining > 0; remaining -= DEPTH, turn ^= 1) {
        x_panel.share(x_shared[turn]), y_panel.share(y_shared[turn]);
        __syncthreads();
        x_panel.fetch(remaining - DEPTH), y_panel.fetch(remaining - DEPTH);
#pragma unroll 1
        for (int first = 0; first < min(DEPTH, remaining); first += 4) {
#pragma unroll
            for (int k = 0; k < 4; k++) {
                const Rows a(reinterpret_cast<const float4*>(x_shared[turn][first + k]), row_quad);
                const Cols b(reinterpret_cast<const float4*>(y_shared[turn][first + k]), col_quad);
#pragma unroll
                for (int pair = 0; pair < PAIRS; pair++) {
                    const int i = pair / OWN_COLS, j = pair % OWN_COLS;
                    const float gap = a.of[i] - b.of[j];
                    sums[i][j] = fma(gap, gap, sums[i][j]);
                }
            }
        }
    }

    // Store.
    float* to = partials ? partials + run * rows * cols : nullptr;
    if (!partials && destination.opens && destination.closes) {
        to = destination.out;
#pragma unroll
        for (int pair = 0; pair < PAIRS; pair++) {
            float& sum = sums[pair / OWN_COLS][pair % OWN_COLS];
            sum = destination.whole(sum);
        }
    }
    if (!to) {
#pragma unroll
        for (int pair = 0; pair < PAIRS; pair += 4) {
            const int i = pair / OWN_COLS, j = pair % OWN_COLS, row = top + Rows::place(row_quad, i), col = left + Cols::place(col_quad, j);
            if (row < rows && col < cols) carry_quad(sums[i] + j, row * pitch + col, destination);
        }
        return;
    }
#pragma unroll
    for (int pair = 0; pair < PAIRS; pair += 4) {
        const int i = pair / OWN_COLS, j = pair % OWN_COLS, row = top + Rows::place(row_quad, i), col = left + Cols::place(col_quad, j);
        if (row < rows && col < cols) store_quad(to + row * pitch + col, sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
    }
    if (!image) return;
#pragma unroll
    for (int quad = 0; quad < PAIRS / 4; quad++) {
        const int i = quad % ROW_QUADS * 4, j = quad / ROW_QUADS, row = top + Rows::place(row_quad, i), col = left + Cols::place(col_quad, j);
        if (row < rows && col < cols) store_quad(image + col * pitch + row, sums[i][j], sums[i + 1][j], sums[i + 2][j], sums[i + 3][j]);
    }
}

SUM_KERNEL(squares_huge_float32, float, Huge, Squares, HUGE_THREADS)
