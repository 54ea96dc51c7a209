// The tiled kernel that sums a term over the columns, for every row of x against every row of y.
//
// The order of summation is part of the contract in cuferry.h and is the CPU's too: terms are summed with fused
// multiply-adds in runs of RUN columns, and the runs' sums are added in order in float64. So neither the tiling
// nor the grouping into launches can change a bit of the result.
#pragma once

constexpr int RUN = 256;
constexpr int THREADS = 256;
// Columns in shared memory at once: a 128-byte line of float64 from each row.
constexpr int DEPTH = 16;

// A block's tile of pairs. Each thread keeps OWN_ROWS x OWN_COLS sums in registers; its rows are adjacent, and
// its columns are ACROSS apart so that a warp's stores are contiguous.
template <int ROWS_, int COLS_, int ACROSS_>
struct Tile {
    static constexpr int ROWS = ROWS_, COLS = COLS_, ACROSS = ACROSS_;
    static constexpr int OWN_ROWS = ROWS / (THREADS / ACROSS), OWN_COLS = COLS / ACROSS;
};
// 64 arithmetic instructions for 12 values read from shared memory, at two blocks a multiprocessor.
constexpr int LARGE_ROWS = 64, LARGE_COLS = 128;
using Large = Tile<LARGE_ROWS, LARGE_COLS, 32>;
// For sets so small that most of a large tile would be padding.
constexpr int SMALL_SIDE = 16;
using Small = Tile<SMALL_SIDE, SMALL_SIDE, SMALL_SIDE>;
// For one set of a few points and another of many.
using Row = Tile<1, THREADS, THREADS>;
using Column = Tile<THREADS, 1, 1>;

// A thread's rows or columns: a quad from each of COUNT parts of a line of 128, so that a warp's reads meet no bank twice.
template <int COUNT>
struct Quads {
    float of[4 * COUNT];
    __device__ Quads(const float4* line, int quad) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            const float4 part = line[quad + i * (32 / COUNT)];
            of[4 * i] = part.x, of[4 * i + 1] = part.y, of[4 * i + 2] = part.z, of[4 * i + 3] = part.w;
        }
    }
    __device__ static int place(int quad, int i) { return 4 * quad + i % 4 + i / 4 * (128 / COUNT); }
};

// What a term may use besides its two coordinates.
template <class T>
struct Given {
    T weight, a, b;
    T scale;  // the pair's result from an earlier pass
};

// A term says how one column adds to a pair's sum. This is what most have in common.
struct Term {
    // Columns in one turn of the inner loop. More gain up to a quarter, and cost the compiler much time.
    static constexpr int UNROLLED = 1;
    // So does finishing the sums in the tiled kernel. Without that, it only leaves them in `partials`.
    static constexpr bool FINISHES = false;
    static constexpr bool SCALED = false;
    __device__ static double join(double runs, double run) { return runs + run; }
};

template <class T>
struct Parameters {
    const T* weights;  // one for each column; null means ones
    const T* scales;   // one for each pair
    T a, b;
};

// Where a pair's sum goes once one or more further runs have been added to it.
template <class T, class Kind>
struct Destination {
    double* carry;  // sums so far; for float64 it may be `out` itself
    T* out;
    bool opens, closes, root;  // these runs are the first; are the last; the metric takes the square root

    // That of one of some runs, by its number.
    __device__ Destination of_run(int run, int runs) const { return {carry, out, opens && run == 0, closes && run == runs - 1, root}; }

    __device__ double before(long long pair) const { return opens ? 0.0 : carry[pair]; }

    __device__ void after(long long pair, double sum) const {
        if (closes) {
            out[pair] = T(root ? sqrt(sum) : sum);
        } else {
            carry[pair] = sum;
        }
    }

    // Where one run is all, this has the same bits without float64.
    __device__ T whole(T sum) const { return root ? sqrt(sum) : sum; }

    __device__ void add(long long pair, T sum) const {
        if (opens && closes) {
            out[pair] = whole(sum);
        } else {
            after(pair, Kind::join(before(pair), sum));
        }
    }
};

// DEPTH columns of ROWS rows on their way from global to shared memory, where they lie column by column.
// They pass through registers so that the next are fetched while these are used. What is outside the matrix
// reads as zero, which changes no sum.
template <class T, int ROWS>
struct Panel {
    static constexpr int STEP = THREADS / DEPTH, OWN = (ROWS + STEP - 1) / STEP;
    // The padding spreads a row's values over the banks and keeps 16-byte reads aligned.
    using Shared = T[DEPTH][ROWS + 16 / sizeof(T)];

    T values[OWN];

    __device__ static bool takes_part() { return ROWS >= STEP || threadIdx.x / DEPTH < ROWS; }

    __device__ void fetch(const T* __restrict__ corner, long long pitch, int rows, int columns) {
        const int row = threadIdx.x / DEPTH, column = threadIdx.x % DEPTH;
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            const bool inside = takes_part() && row + i * STEP < rows && column < columns;
            values[i] = inside ? corner[(row + i * STEP) * pitch + column] : T(0);
        }
    }

    __device__ void share(Shared& shared) const {
        if (!takes_part()) return;
#pragma unroll
        for (int i = 0; i < OWN; i++) shared[threadIdx.x % DEPTH][threadIdx.x / DEPTH + i * STEP] = values[i];
    }
};

template <class T, class Shape, class Kind>
struct Sums {
    T of[Shape::OWN_ROWS][Shape::OWN_COLS] = {};
    T scale = 0;
    static_assert(!Kind::SCALED || Shape::OWN_ROWS * Shape::OWN_COLS == 1, "a thread keeps one scale");

    __device__ static int row(int i) { return threadIdx.x / Shape::ACROSS * Shape::OWN_ROWS + i; }
    __device__ static int col(int j) { return threadIdx.x % Shape::ACROSS + j * Shape::ACROSS; }

    // Adds one column.
    __device__ void accumulate(const T* x, const T* y, const Parameters<T>& with, int column) {
        const Given<T> given = {with.weights ? with.weights[column] : T(1), with.a, with.b, scale};
#pragma unroll
        for (int j = 0; j < Shape::OWN_COLS; j++) {
            const T other = y[col(j)];
#pragma unroll
            for (int i = 0; i < Shape::OWN_ROWS; i++) of[i][j] = Kind::add(of[i][j], x[row(i)], other, given);
        }
    }
};

// A block sums one run for one tile of the rows x cols pairs. With `partials`, each run leaves its sums in a plane of its
// own for fold; without, they go straight to their destination.
// If that run is the whole distance, its rows may have a `pitch` other than cols, and an `image` may get its transpose.
template <class T, class Shape, class Kind>
__device__ void sum_tile(long long block, const T* x, long long x_pitch, const T* y, long long y_pitch, int rows,
                         int cols, int dims, Parameters<T> with, long long pitch, T* image, T* partials,
                         Destination<T, Kind> destination) {
    using XPanel = Panel<T, Shape::ROWS>;
    using YPanel = Panel<T, Shape::COLS>;
    __shared__ __align__(16) typename XPanel::Shared x_shared;
    __shared__ __align__(16) typename YPanel::Shared y_shared;

    // Locate.
    const int down = (rows + Shape::ROWS - 1) / Shape::ROWS, across = (cols + Shape::COLS - 1) / Shape::COLS;
    const int run = int(block) / (down * across), tile = int(block) % (down * across);
    const int top = tile % down * Shape::ROWS, left = tile / down * Shape::COLS;
    const int length = min(RUN, dims - run * RUN);
    x += top * x_pitch + run * RUN;
    y += left * y_pitch + run * RUN;

    // Sum.
    Sums<T, Shape, Kind> sums;
    if (Kind::SCALED && top + sums.row(0) < rows && left + sums.col(0) < cols) {
        sums.scale = with.scales[(top + sums.row(0)) * cols + left + sums.col(0)];
    }
    XPanel x_panel;
    YPanel y_panel;
    x_panel.fetch(x, x_pitch, rows - top, length);
    y_panel.fetch(y, y_pitch, cols - left, length);
    for (int done = 0; done < length; done += DEPTH) {
        x_panel.share(x_shared);
        y_panel.share(y_shared);
        __syncthreads();
        const int next = done + DEPTH, depth = min(DEPTH, length - done), column = run * RUN + done;
        x_panel.fetch(x + next, x_pitch, rows - top, length - next);
        y_panel.fetch(y + next, y_pitch, cols - left, length - next);
        if (Kind::UNROLLED > 1 && next <= length) {
#pragma unroll 1
            for (int k = 0; k < DEPTH; k += Kind::UNROLLED) {
#pragma unroll
                for (int i = 0; i < Kind::UNROLLED; i++) {
                    sums.accumulate(x_shared[k + i], y_shared[k + i], with, column + k + i);
                }
            }
        } else {
#pragma unroll 1
            for (int k = 0; k < depth; k++) sums.accumulate(x_shared[k], y_shared[k], with, column + k);
        }
        __syncthreads();
    }

    // Store.
#pragma unroll
    for (int i = 0; i < Shape::OWN_ROWS; i++) {
#pragma unroll
        for (int j = 0; j < Shape::OWN_COLS; j++) {
            const int row = top + sums.row(i), col = left + sums.col(j);
            if (row >= rows || col >= cols) continue;
            const long long pair = row * pitch + col;
            if (!Kind::FINISHES || partials) {
                partials[run * rows * cols + pair] = sums.of[i][j];
            } else {
                destination.add(pair, sums.of[i][j]);
            }
            if (image) image[col * pitch + row] = Kind::FINISHES ? destination.whole(sums.of[i][j]) : sums.of[i][j];
        }
    }
}

// With `partials` each block has one run. Without, it takes all the runs in turn.
template <class T, class Shape, class Kind>
__device__ void sum_runs(long long block, const T* x, long long x_pitch, const T* y, long long y_pitch, int rows, int cols,
                         int dims, Parameters<T> with, long long pitch, T* image, T* partials,
                         Destination<T, Kind> destination) {
    const int runs = Kind::FINISHES && !partials ? max((dims + RUN - 1) / RUN, 1) : 1;
#pragma unroll 1
    for (int run = 0; run < runs; run++) {
        if (run > 0) __syncthreads();
#ifdef __CUDA_ARCH__
        // If it knew that these stay the same, the compiler would keep every address for the next run, and run out of registers.
        asm volatile("" : "+l"(block), "+l"(x_pitch), "+l"(y_pitch), "+l"(pitch), "+r"(rows), "+r"(cols));
#endif
        sum_tile<T, Shape, Kind>(block, x + run * RUN, x_pitch, y + run * RUN, y_pitch, rows, cols, dims - run * RUN, with, pitch,
                                 image, partials, destination.of_run(run, runs));
    }
}

// One thread adds up one pair's runs, in order.
template <class T, class Kind>
__device__ void fold(long long block, const T* __restrict__ partials, int pairs, int runs,
                     Destination<T, Kind> destination) {
    const long long pair = block * THREADS + threadIdx.x;
    if (pair >= pairs) return;
    double sum = destination.before(pair);
#pragma unroll 8
    for (int run = 0; run < runs; run++) sum = Kind::join(sum, partials[run * pairs + pair]);
    destination.after(pair, sum);
}

// The plan keeps a chunk's pairs, times its runs, below 2^31; only offsets that have a pitch need 64 bits.
#define SUM_KERNEL(name, T, Shape, Kind, threads)                                                                   \
    extern "C" __global__ void __launch_bounds__(threads, 2)                                                        \
        sum_##name(long long first, const T* x, long long x_pitch, const T* y, long long y_pitch, int rows,         \
                   int cols, int dims, const T* weights, const T* scales, double a, double b, long long pitch,      \
                   T* image, T* partials, double* carry, T* out, bool opens, bool closes, bool root) {              \
        sum_runs<T, Shape, Kind>(first + blockIdx.x, x, x_pitch, y, y_pitch, rows, cols, dims,                      \
                                 {weights, scales, T(a), T(b)}, pitch, image, partials,                             \
                                 {carry, out, opens, closes, root});                                                \
    }

#define FOLD_KERNEL(name, T, Kind)                                                                                  \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                           \
        fold_##name(long long first, const T* partials, int pairs, int runs, double* carry, T* out, bool opens,     \
                    bool closes, bool root) {                                                                       \
        fold<T, Kind>(first + blockIdx.x, partials, pairs, runs, {carry, out, opens, closes, root});                \
    }

#define SUM_KERNELS(prefix, Shape, Kind)                                                                            \
    SUM_KERNEL(prefix##_float32, float, Shape, Kind, THREADS)                                                       \
    SUM_KERNEL(prefix##_float64, double, Shape, Kind, THREADS)

// The shapes in which a thread has one pair.
#define SMALL_KERNELS(name, Kind)          \
    SUM_KERNELS(name##_small, Small, Kind) \
    SUM_KERNELS(name##_row, Row, Kind)     \
    SUM_KERNELS(name##_column, Column, Kind)
