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
SMALL_KERNELS(squares, Squares)
FOLD_KERNEL(sums_float32, float, Term)
FOLD_KERNEL(sums_float64, double, Term)

// ---- The same sums in float32, for tiles of many blocks ----
//
// Where the general kernel spends over a quarter of its instructions on addresses, bounds and shared memory, this
// spends a tenth: a thread has 16 x 8 pairs, and moves four values at a time where rows are aligned to 16 bytes.

constexpr int HUGE_SIDE = 128, HUGE_THREADS = 128;
constexpr int ROW_QUADS = 4, COL_QUADS = 2;  // of each thread
struct Huge {};

__device__ inline bool in_quads(const void* corner, long long pitch, int length) {
    return reinterpret_cast<size_t>(corner) % 16 == 0 && (pitch | length) % 4 == 0;
}

// As Panel. A row beyond the edge reads as the last, and its sums are dropped.
struct QuadPanel {
    static constexpr int STEP = HUGE_THREADS / (DEPTH / 4), OWN = HUGE_SIDE / STEP;
    using Shared = float[DEPTH][HUGE_SIDE + 4];

    const float* next[OWN];
    float4 quads[OWN];
    bool aligned;

    __device__ static int row(int i) { return threadIdx.x / (DEPTH / 4) + i * STEP; }
    __device__ static int dim() { return threadIdx.x % (DEPTH / 4) * 4; }

    __device__ QuadPanel(const float* corner, long long pitch, int rows, int dims) : aligned(in_quads(corner, pitch, dims)) {
#pragma unroll
        for (int i = 0; i < OWN; i++) next[i] = corner + min(row(i), rows - 1) * pitch + dim();
    }

    __device__ void fetch(int dims_left) {
        const int inside = dims_left - dim();
        if (aligned) {
#pragma unroll
            for (int i = 0; i < OWN; i++) quads[i] = inside > 0 ? __ldg(reinterpret_cast<const float4*>(next[i])) : float4{};
        } else {
#pragma unroll
            for (int i = 0; i < OWN; i++) {
                const auto value = [&](int k) { return k < inside ? __ldg(next[i] + k) : 0.0f; };
                quads[i] = make_float4(value(0), value(1), value(2), value(3));
            }
        }
#pragma unroll
        for (int i = 0; i < OWN; i++) next[i] += DEPTH;
    }

    __device__ void share(Shared& shared) const {
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            shared[dim()][row(i)] = quads[i].x, shared[dim() + 1][row(i)] = quads[i].y;
            shared[dim() + 2][row(i)] = quads[i].z, shared[dim() + 3][row(i)] = quads[i].w;
        }
    }
};

// The bits of 2^-101 and of Inf.
constexpr unsigned LEAST_BITS = 0x0d000000, INF_BITS = 0x7f800000;

// For a value between those two, sqrt compiles to this one Newton step, which rounds correctly.
__device__ inline float ordinary_root(float value) {
#ifdef __CUDA_ARCH__
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
    const float root = value * inverse;
    return fma(fma(-root, root, value), inverse * 0.5f, root);
#else
    return sqrt(value);
#endif
}

__device__ __noinline__ float any_root(float value) { return sqrt(value); }

struct HugeSums {
    static constexpr int OWN_ROWS = 4 * ROW_QUADS, OWN_COLS = 4 * COL_QUADS;
    float of[OWN_ROWS][OWN_COLS] = {};

    // A warp has 4 x 8 threads, and a block 2 x 2 warps.
    __device__ static int row_quad() { return threadIdx.x / 64 * 4 + threadIdx.x % 32 / 8; }
    __device__ static int col_quad() { return threadIdx.x / 32 % 2 * 8 + threadIdx.x % 8; }
    __device__ static int row(int i) { return Quads<ROW_QUADS>::place(row_quad(), i); }
    __device__ static int col(int j) { return Quads<COL_QUADS>::place(col_quad(), j); }

    // Adds one column.
    __device__ void accumulate(const float* x, const float* y) {
        const Quads<ROW_QUADS> a(reinterpret_cast<const float4*>(x), row_quad());
        const Quads<COL_QUADS> b(reinterpret_cast<const float4*>(y), col_quad());
#pragma unroll
        for (int pair = 0; pair < OWN_ROWS * OWN_COLS; pair++) {
            const int i = pair / OWN_COLS, j = pair % OWN_COLS;
            of[i][j] = Squares::add(of[i][j], a.of[i], b.of[j], {});
        }
    }

    // With a branch in each sqrt, these would wait for each other.
    __device__ void take_roots() {
        unsigned farthest = 0;
#pragma unroll
        for (int pair = 0; pair < OWN_ROWS * OWN_COLS; pair++) {
            farthest = max(farthest, __float_as_uint(of[pair / OWN_COLS][pair % OWN_COLS]) - LEAST_BITS);
        }
        if (farthest < INF_BITS - LEAST_BITS) {
            change([](float sum) { return ordinary_root(sum); });
        } else {
            change([](float sum) { return any_root(sum); });
        }
    }

    template <class Function>
    __device__ void change(Function function) {
#pragma unroll
        for (int pair = 0; pair < OWN_ROWS * OWN_COLS; pair++) {
            float& sum = of[pair / OWN_COLS][pair % OWN_COLS];
            sum = function(sum);
        }
    }
};

// Visits a thread's sums in quads along the rows of the tile or, if TURNED, of its transpose. The visitor gets a quad,
// its place in that matrix, and how many of the row's elements are left from there on.
template <bool TURNED, class Visit>
__device__ void each_quad(const HugeSums& sums, int top, int left, int rows, int cols, long long pitch, Visit visit) {
    constexpr int ALONG = TURNED ? ROW_QUADS : COL_QUADS;
#pragma unroll
    for (int quad = 0; quad < 4 * ROW_QUADS * COL_QUADS; quad++) {
        const int i = TURNED ? quad % ALONG * 4 : quad / ALONG, j = TURNED ? quad / ALONG : quad % ALONG * 4;
        const int row = top + sums.row(i), col = left + sums.col(j);
        if (row >= rows || col >= cols) continue;
        const auto value = [&](int k) { return TURNED ? sums.of[i + k][j] : sums.of[i][j + k]; };
        visit(make_float4(value(0), value(1), value(2), value(3)), TURNED ? col * pitch + row : row * pitch + col,
              TURNED ? rows - row : cols - col);
    }
}

template <bool TURNED>
__device__ void store(const HugeSums& sums, int top, int left, int rows, int cols, long long pitch, float* to) {
    if (in_quads(to, pitch, TURNED ? rows : cols)) {
        // Nothing reads these soon, so they need not displace the points in the cache.
        each_quad<TURNED>(sums, top, left, rows, cols, pitch,
                          [&](float4 quad, long long at, int) { __stcs(reinterpret_cast<float4*>(to + at), quad); });
        return;
    }
    each_quad<TURNED>(sums, top, left, rows, cols, pitch, [&](float4 quad, long long at, int inside) {
        to[at] = quad.x;
        if (inside > 1) to[at + 1] = quad.y;
        if (inside > 2) to[at + 2] = quad.z;
        if (inside > 3) to[at + 3] = quad.w;
    });
}

// Adds a run's sums of up to four adjacent pairs to those of other runs.
__device__ __noinline__ void carry_quad(float4 sums, long long pair, int inside, Destination<float, Squares> to) {
    if (inside < 4 || !in_quads(to.out + pair, pair, 0)) {
        const float of[4] = {sums.x, sums.y, sums.z, sums.w};
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if (k < inside) to.add(pair + k, of[k]);
        }
        return;
    }
    double2 *carry = reinterpret_cast<double2*>(to.carry + pair), low = {}, high = {};
    if (!to.opens) low = carry[0], high = carry[1];
    low.x += sums.x, low.y += sums.y, high.x += sums.z, high.y += sums.w;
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
    const int top = tile / across * HUGE_SIDE, left = tile % across * HUGE_SIDE, length = min(RUN, dims - run * RUN);

    // Sum. With two buffers, one barrier a turn is enough.
    QuadPanel x_panel(x + top * x_pitch + run * RUN, x_pitch, rows - top, length);
    QuadPanel y_panel(y + left * y_pitch + run * RUN, y_pitch, cols - left, length);
    x_panel.fetch(length), y_panel.fetch(length);
    HugeSums sums;
#pragma unroll 1
    for (int remaining = length, turn = 0; remaining > 0; remaining -= DEPTH, turn ^= 1) {
        x_panel.share(x_shared[turn]), y_panel.share(y_shared[turn]);
        __syncthreads();
        x_panel.fetch(remaining - DEPTH), y_panel.fetch(remaining - DEPTH);
#pragma unroll 1
        for (int first = 0; first < min(DEPTH, remaining); first += 4) {
#pragma unroll
            for (int k = 0; k < 4; k++) sums.accumulate(x_shared[turn][first + k], y_shared[turn][first + k]);
        }
    }

    // Store.
    if (!partials && !(destination.opens && destination.closes)) {
        each_quad<false>(sums, top, left, rows, cols, pitch,
                         [&](float4 quad, long long pair, int inside) { carry_quad(quad, pair, inside, destination); });
        return;
    }
    if (!partials && destination.root) sums.take_roots();
    store<false>(sums, top, left, rows, cols, pitch, partials ? partials + run * rows * cols : destination.out);
    if (image) store<true>(sums, top, left, rows, cols, pitch, image);
}

SUM_KERNEL(squares_huge_float32, float, Huge, Squares, HUGE_THREADS)
