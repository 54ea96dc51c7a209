// Prepares the rows of a set that is in GPU memory or has just arrived, as core/metric/rows.go and whiten.go do on the host.
// core/metric/gpu_reader.go launches these.
#include "products.cuh"
#include "rows.cuh"
#include "sphere.cuh"

// ---- Unit vectors and distributions ----

// What is found out about a row, in the order that its transform needs. Each is a sum or a maximum over its values as
// the earlier ones leave them.
enum Statistic { NEGATIVE, FIRST_SCALE, PIVOT, MEAN, MASS, SECOND_SCALE, THIRD_SCALE, LENGTH };

__device__ inline double joined(Statistic statistic, double total, double term) {
    const bool is_maximum = statistic == FIRST_SCALE || statistic == SECOND_SCALE || statistic == THIRD_SCALE;
    if (!is_maximum) return total + term;
    return magnitude_bits(term) > magnitude_bits(total) ? term : total;
}

__device__ inline double term_of(Statistic statistic, double value, const double* weights, long long col) {
    if (statistic == NEGATIVE) return value < 0;
    if (statistic == MEAN && weights) return value * weights[col];
    return statistic == LENGTH ? value * value : value;
}

// A thread has the statistic of one run of one row, among `cols` columns from `left`. The block fetches its threads'
// terms DEPTH at a time, so that a warp reads along the rows. Only `each` of its threads have a run.
extern "C" __global__ void __launch_bounds__(THREADS)
    prepare_runs(long long first, ChangedRows rows, Statistic statistic, const double* weights, long long left, int cols,
                 int each, double* partials) {
    __shared__ double terms[THREADS][DEPTH + 1];
    const int runs = (cols + RUN - 1) / RUN, start = int(first + blockIdx.x) * each, count = int(rows.set.rows) * runs;
    double total = 0;
    for (int done = 0; done < min(cols, RUN); done += DEPTH) {
#pragma unroll 4
        for (int thread = threadIdx.x / DEPTH; thread < each; thread += THREADS / DEPTH) {
            const int run = start + thread, col = run % runs * RUN + done + threadIdx.x % DEPTH;
            double term = 0;
            if (run < count && col < cols) term = term_of(statistic, rows.load(run / runs, left + col), weights, left + col);
            terms[thread][threadIdx.x % DEPTH] = term;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k++) total = joined(statistic, total, terms[min(int(threadIdx.x), each - 1)][k]);
        __syncthreads();
    }
    if (int(threadIdx.x) < min(each, count - start)) partials[start + threadIdx.x] = total;
}

// As vector.bringNearOne.
__device__ inline int scale_for(double top) {
    int exponent = 0;
    if (isfinite(top)) frexp(top, &exponent);
    return exponent < -100 || exponent > 100 ? -exponent : 0;
}

__device__ inline void take_in(RowChange& c, Statistic statistic, double total, double all_weights) {
    switch (statistic) {
    case NEGATIVE: c.negative = total > 0; break;
    case FIRST_SCALE: c.first_scale = scale_for(total); break;
    case PIVOT: c.pivot = total; break;
    case MEAN: c.mean = total / all_weights; break;
    case MASS: c.divisor = total, c.divides = true, c.no_distribution = total == 0 || (c.negative && !isnan(total)); break;
    case SECOND_SCALE: c.second_scale = scale_for(total); break;
    case THIRD_SCALE: c.third_scale = scale_for(total); break;
    case LENGTH: c.divisor = sqrt(total), c.divides = true; break;
    }
}

// A thread adds one row's runs to its total, in order. If they close it, the row's change takes it in.
extern "C" __global__ void __launch_bounds__(THREADS)
    prepare_totals(long long first, RowChange* changes, int rows, Statistic statistic, const double* partials, int runs,
                   bool closes, double all_weights) {
    const int row = int(first + blockIdx.x) * THREADS + threadIdx.x;
    if (row >= rows) return;
    RowChange& c = changes[row];
    double total = c.total;
    for (int run = 0; run < runs; run++) total = joined(statistic, total, partials[row * runs + run]);
    c.total = closes ? 0 : total;
    if (closes) take_in(c, statistic, total, all_weights);
}

// A thread finds the whole change of one short row. `statistics` has a bit for each, and the pivot is in column `heaviest`.
extern "C" __global__ void __launch_bounds__(THREADS)
    prepare_short(long long first, ChangedRows rows, int statistics, const double* weights, int heaviest, double all_weights) {
    const long long row = (first + blockIdx.x) * THREADS + threadIdx.x;
    if (row >= rows.set.rows) return;
    RowChange c = {};
#pragma unroll
    for (int each = NEGATIVE; each <= LENGTH; each++) {
        if (!(statistics >> each & 1)) continue;
        const Statistic statistic = Statistic(each);
        const int left = statistic == PIVOT ? heaviest : 0, end = statistic == PIVOT ? left + 1 : int(rows.set.dims);
        double total = 0;
#pragma unroll 1
        for (int col = left; col < end; col++) {
            const double value = c.applied(rows.set.load(row, col), statistic >= THIRD_SCALE ? rows.roots : nullptr, col);
            total = joined(statistic, total, term_of(statistic, value, weights, col));
        }
        take_in(c, statistic, total, all_weights);
    }
    rows.changes[row] = c;
}

// ---- Reading ----

constexpr int OWN = 4;  // values for each thread

// Writes `cols` columns from `left` of all the rows. `invalid` is for the rows that are no distribution.
template <class T>
__device__ void read(long long block, const ChangedRows& rows, long long left, long long cols, bool truths, double invalid,
                     const Strided& to) {
    const Elements<THREADS, OWN> elements(block, rows.set.rows, cols);
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        long long row, col;
        if (!elements.locate(i, row, col)) continue;
        double value = rows.load(row, left + col);
        if (truths) value = value != 0;
        if (rows.changes && rows.changes[row].no_distribution) value = invalid;
        *reinterpret_cast<T*>(to.base + row * to.strides[0] + col * to.col_stride) = T(value);
    }
}

#define READ_KERNEL(type, T)                                                                                      \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                         \
        prepare_read_##type(long long first, ChangedRows rows, long long left, long long cols, bool truths,       \
                            double invalid, Strided to) {                                                         \
        read<T>(first + blockIdx.x, rows, left, cols, truths, invalid, to);                                       \
    }

READ_KERNEL(float32, float)
READ_KERNEL(float64, double)

// A thread makes a unit vector of one row's latitude and longitude, and writes `cols` of its coordinates from `left`.
extern "C" __global__ void __launch_bounds__(THREADS)
    prepare_sphere(long long first, PointSet angles, int left, int cols, double* vectors) {
    const long long row = (first + blockIdx.x) * THREADS + threadIdx.x;
    if (row >= angles.rows) return;
    double height, radius, sine, cosine;
    sine_and_cosine(angles.load(row, 0), height, radius);
    sine_and_cosine(angles.load(row, 1), sine, cosine);
    for (int k = left; k < left + cols; k++) vectors[row * cols + k - left] = k == 2 ? height : radius * (k == 0 ? cosine : sine);
}

// ---- Ranks. The rows are dense, and a thread has one value. ----

constexpr int SEGMENT = 1024;

// Sorts each segment of each row, by counting. A NaN spoils the order, but its row is lost anyway.
extern "C" __global__ void __launch_bounds__(THREADS)
    prepare_segments(long long first, const double* values, long long count, long long dims, double* sorted) {
    const long long at = (first + blockIdx.x) * THREADS + threadIdx.x;
    if (at >= count) return;
    const int own = int(at % dims % SEGMENT), length = int(min(dims - (at % dims - own), (long long)SEGMENT));
    const double *segment = values + (at - own), value = segment[own];
    int place = 0;
#pragma unroll 4
    for (int i = 0; i < length; i++) place += segment[i] < value || (segment[i] == value && i < own);
    sorted[at - own + place] = value;
}

// Adds to each rank the values below it and half of those equal, among the sorted segments in `cols` columns from `left`.
extern "C" __global__ void __launch_bounds__(THREADS)
    prepare_ranks(long long first, const double* values, const double* sorted, long long count, long long dims,
                  long long left, int cols, double* ranks) {
    const long long at = (first + blockIdx.x) * THREADS + threadIdx.x;
    if (at >= count) return;
    const double value = values[at];
    int halves = 0;
    for (int start = 0; start < cols; start += SEGMENT) {
        const double* segment = sorted + (at - at % dims + left + start);
        int below = 0, through = 0;
        for (int rest = min(cols - start, SEGMENT); rest > 1; rest -= rest / 2) {
            below += segment[below + rest / 2 - 1] < value ? rest / 2 : 0;
            through += segment[through + rest / 2 - 1] <= value ? rest / 2 : 0;
        }
        halves += below + (segment[below] < value) + through + (segment[through] <= value);
    }
    ranks[at] = isnan(value) ? value : (left == 0 ? 0 : ranks[at]) + halves / 2.0;
}

// ---- Whitening ----

// Multiplies the rows of a set, less a centre, by a band of `height` rows of the factor. The products' rows are set.dims apart.
extern "C" __global__ void __launch_bounds__(THREADS)
    prepare_whitened(long long first, PointSet set, const double* centre, const double* band, int height, double* products) {
    const long long block = first + blockIdx.x, across = (height + SIDE - 1) / SIDE;
    const long long top = block / across * SIDE, left = block % across * SIDE;
    const int rows = side_from(top, set.rows), cols = side_from(left, height);
    Products sums;
    for (long long start = 0; start < set.dims; start += RUN) {
        sums.add_run<true>(
            rows, cols, int(min(set.dims - start, (long long)RUN)),
            [&](int i, int k) { return set.load(top + i, start + k) - centre[start + k]; },
            [&](int j, int k) { return band[(left + j) * set.dims + start + k]; });
    }
    sums.store(rows, cols, products + top * set.dims + left, set.dims);
}
