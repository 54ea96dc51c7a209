// The tensor cores' filter in half precision, for sums of squares and for dot products. core/neighbors/tensor_halves.go
// launches these, and proves the bounds, under the same names.
#include "filter.cuh"
#include "measure.cuh"

struct Halves {
    using Sum = float;
    // The terms go into the sums, which then are the score, or the margin.
    static constexpr bool STARTS_WITH_TERMS = true;

    __device__ static void multiply(mma::Sums<float>& sums, const mma::A& a, const mma::B& b) { mma::multiply_halves(sums, a, b); }
    __device__ float score(float sum, float, float) const { return sum; }
    __device__ float margin(float sum, float, float, float) const { return sum; }
};

extern "C" __global__ void __launch_bounds__(BLOCK, 2)
    halves_sample(long long first, Packs x, Packs sample, int length, int queries, Maxima maxima) {
    score_sample(first + blockIdx.x, Halves{}, x, sample, length, queries, maxima);
}

extern "C" __global__ void __launch_bounds__(BLOCK, 2) halves_list(long long first, Pairs pairs, Bins bins) {
    list_points(first + blockIdx.x, Halves{}, pairs, bins);
}

extern "C" __global__ void __launch_bounds__(BLOCK, 2) halves_within(long long first, Pairs pairs, CandidateList list) {
    list_points(first + blockIdx.x, Halves{}, pairs, list);
}

// ---- Rounding to halves ----

constexpr double ETA = 1.01 * 0x1p-11, LARGEST_HALF = 65504, QUERY_NORM = 1024;

// How prepared rows become halves.
struct Rounding {
    SquaresMetric metric;
    int dims;
    const void* weights;   // of the rows' type; may be null
    const double* centre;  // null for dot products
    double* scale;
    double gamma, delta;

    __device__ bool dot() const { return metric.formula == NEGATED; }

    __device__ double centre_of(int k) const { return centre ? centre[k] : 0; }

    template <class T>
    __device__ double root_of(int k) const { return weights ? sqrt(double(static_cast<const T*>(weights)[k])) : 1; }

    // At least the distance between the halves of a query with that squared norm and of any point within the radius.
    __device__ double widened(double radius, double norm) const { return (radius + 2 * ETA * sqrt(norm) + 2 * delta) / (1 - ETA); }
    // The same for a dot product.
    __device__ double widened(double limit) const { return limit + 2 * gamma * fabs(limit) + 2 * delta * QUERY_NORM; }

    // The least limit of a query that takes in every pair whose distance is within that of a key. See `pack` for its norm.
    __device__ double limit_for(Key key, double norm) const {
        if (!dot()) return sqrt(squares_within(key, metric)) * *scale;
        return (distance_of(key, metric.wide) + dims * least_distance(metric)) * norm * *scale;
    }

    // The query's term for a limit.
    __device__ double term_for(double limit, double norm) const {
        if (dot()) return widened(limit);
        const double rho = widened(limit, norm);
        return rho * rho * (0.5 + gamma) - norm * (0.5 - gamma);
    }
};

// The nearest half that is finite and not subnormal, or zero.
__device__ inline float to_half(double value) {
    const float clamped = fminf(fmaxf(float(value), -float(LARGEST_HALF)), float(LARGEST_HALF));
    return fabsf(clamped) < 0x1p-14f ? 0 : __uint_as_float((__float_as_uint(clamped) + 0x1000) & ~0x1fffu);
}

// One block brings most rows' largest value near 2^7, which leaves halves room for outliers above and for small rows below.
template <class T>
__device__ void find_scale(const T* points, long long count, Rounding rounding) {
    __shared__ double sizes[BLOCK];
    const T* row = points + threadIdx.x * count / BLOCK * rounding.dims;
    double size = 0;
#pragma unroll 8
    for (int k = 0; k < rounding.dims; k++) size = fmax(size, fabs((row[k] - rounding.centre_of(k)) * rounding.root_of<T>(k)));
    sizes[threadIdx.x] = size = isfinite(size) ? size : 0;
    const int positive = __syncthreads_count(size > 0);
    int larger = 0, exponent = 0;
    for (int other = 0; other < BLOCK; other++) larger += sizes[other] > size || (sizes[other] == size && other < int(threadIdx.x));
    if (larger != positive / 8) return;
    frexp(size, &exponent);
    *rounding.scale = ldexp(1.0, max(-500, min(7 - exponent, 500)));
}

// The factor that gives a query of a dot product the common norm, or NaN if a product could overflow or the norm is lost.
template <class T, class Row>
__device__ double query_scale(Row row, const Rounding& rounding) {
    double squares = 0;
    for (int k = threadIdx.x % QUAD; k < rounding.dims; k += QUAD) squares += double(row[k]) * row[k];
    const double norm = sqrt(Packer::row_sum(squares)), largest = norm * LARGEST_HALF * sqrt(double(rounding.dims)) / *rounding.scale;
    return norm > 0x1p-400 && norm < 0x1p400 && largest < (sizeof(T) == 4 ? 0x1p120 : 0x1p1000) ? QUERY_NORM / norm : __longlong_as_double(0x7ff8LL << 48);
}

// A query's `norms` get its squared norm or, for a dot product, its scale; -1 if it holds a NaN.
template <class T, class Rows>
__device__ void pack(long long block, Rows row_of, Picked picked, Rounding rounding, Role role, Packs packs, double* norms) {
    const Packer packer(block, picked, packs, role != QUERIES);
    const decltype(row_of(0)) rows[2] = {row_of(packer.rows[0]), row_of(packer.rows[1])};
    double scales[2] = {*rounding.scale, *rounding.scale}, squares[2] = {};
    int nans[2] = {}, clamped[2] = {};
    if (rounding.dot() && role == QUERIES) scales[0] = query_scale<T>(rows[0], rounding), scales[1] = query_scale<T>(rows[1], rounding);
#pragma unroll 2
    for (int step = 0; step < packs.steps; step++) {
        // All the loads come first, so that their latencies overlap. Columns beyond the last read that one.
        T given[2][4];
        double centres[4], roots[4] = {1, 1, 1, 1};
        const auto column = [&](int i) { return min(2 * Packer::first_word(step) + i, rounding.dims - 1); };
#pragma unroll
        for (int i = 0; i < 4; i++) given[0][i] = rows[0][column(i)], given[1][i] = rows[1][column(i)], centres[i] = rounding.centre_of(column(i));
        if (rounding.weights) {
#pragma unroll
            for (int i = 0; i < 4; i++) roots[i] = rounding.root_of<T>(column(i));
        }
        unsigned words[2][2];
#pragma unroll
        for (int half = 0; half < 2; half++) {
            float values[4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const float value = to_half((given[half][i] - centres[i]) * roots[i] * scales[half]);
                values[i] = 2 * Packer::first_word(step) + i < rounding.dims ? value : 0;
                nans[half] += isnan(given[half][i]);
                clamped[half] += fabsf(values[i]) == float(LARGEST_HALF);
                squares[half] += values[i] * values[i];
            }
            words[half][0] = mma::pack_halves(values[0], values[1]), words[half][1] = mma::pack_halves(values[2], values[3]);
        }
        packer.store(step, words);
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const double norm = Packer::row_sum(squares[half]), sign = role == POINTS ? 1 : -1;
        const bool has_nan = Packer::row_sum(nans[half]) > 0, too_large = Packer::row_sum(clamped[half]) > 0 && rounding.dot();
        if (role == QUERIES) {
            if (threadIdx.x % QUAD == 0) norms[block * PACK + Packer::place(half)] = has_nan ? -1 : rounding.dot() ? scales[half] : norm;
            continue;
        }
        // A point's score errs upwards, so that it passes if it should. In the sample it errs downwards.
        const double term = rounding.dot() ? sign * QUERY_NORM * sqrt(norm) * (1.1 * 0x1p-10 + 2 * rounding.gamma)
                                           : norm * (sign * rounding.gamma - 0.5);
        packer.store_term(half, has_nan || !packer.exists[half] || (too_large && role == SAMPLE) ? NEVER : too_large ? ALWAYS : float(term));
    }
}

// ---- Thresholds ----

// A warp sets a query's limit a little beyond the point of the sample that has the wanted rank. That takes no proof:
// halves_certify holds the limit against the neighbours that were found.
extern "C" __global__ void __launch_bounds__(BLOCK)
    halves_threshold(long long first, Maxima maxima, Shortlists lists, Rounding rounding, const double* norms, Thresholds thresholds,
                     Bins bins) {
    const int query = int(first + blockIdx.x) * (BLOCK / 32) + threadIdx.x / 32;
    if (query >= lists.queries) return;
    const double norm = norms[query], gamma = rounding.gamma, score = maxima.ranked(query, thresholds.rank);
    if (norm < 0) {
        // Every distance is NaN, so the first points are the nearest.
        for (int at = threadIdx.x % 32; at <= lists.k; at += 32) bins.of(query)[at].point = at;
        if (threadIdx.x % 32 == 0) thresholds.of[query] = {0, NEVER, 0}, bins.filled[query] = unsigned(lists.k) + 1;
        return;
    }
    const double limit = rounding.dot() ? rounding.widened(-score)
                                        : rounding.widened(sqrt(fmax(norm * (1 + 2 * gamma) - 2 * score, 0.0)), norm) * (1 + 0x1p-13);
    const double term = rounding.term_for(limit, norm);
    // The sample's scores err downwards by about as much as the points' do upwards.
    const double least = -term - (rounding.dot() ? 0 : 2 * gamma * norm);
    thresholds.set(query, {limit, float(term), 0}, fabs(term) < 0x1p60 && !isnan(norm), float(least), maxima, bins);
}

// A thread sets a query's limit from a radius. Where the bound does not hold, every point passes that has no NaN.
extern "C" __global__ void __launch_bounds__(BLOCK)
    halves_radius(long long first, int queries, Key radius, Rounding rounding, const double* norms, Threshold* thresholds) {
    const int query = int(first + blockIdx.x) * BLOCK + threadIdx.x;
    if (query >= queries) return;
    const double norm = norms[query], limit = rounding.limit_for(radius, norm), term = rounding.term_for(limit, norm);
    thresholds[query] = {limit, norm < 0 ? NEVER : term < 0x1p60 ? float(fmax(term, -0x1p60)) : ALWAYS, 0};
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    halves_certify(long long first, Shortlists lists, Rounding rounding, const double* norms, const Threshold* thresholds, Bins bins,
                   Unsettled unsettled) {
    unsettled.check(first + blockIdx.x, lists, bins, thresholds, [&](int query, Key last, double limit) {
        if (norms[query] < 0) return true;
        return (!rounding.dot() || isfinite(distance_of(last, rounding.metric.wide))) && rounding.limit_for(last, norms[query]) <= limit;
    });
}

// Measuring waits on memory, so the registers that narrow rows would like must not cost a multiprocessor one of its blocks.
template <class T>
constexpr int MEASURING_BLOCKS = sizeof(T) == 4 ? 7 : 5;

#define KERNELS(type, T)                                                                                                     \
    extern "C" __global__ void __launch_bounds__(BLOCK)                                                             \
        halves_scale_##type(long long first, const T* points, long long count, Rounding rounding) {                          \
        if (first == 0) find_scale(points, count, rounding);                                                                 \
    }                                                                                                                        \
    extern "C" __global__ void __launch_bounds__(PACKING_THREADS) halves_pack_##type(                                        \
        long long first, HeldRows set, Picked picked, Rounding rounding, Role role, Packs packs, double* norms) {            \
        if (!set.dense) return pack<T>(first + blockIdx.x, NarrowRows<T>{set.narrow}, picked, rounding, role, packs, norms); \
        pack<T>(first + blockIdx.x, DenseRows<T>{set.dense, rounding.dims}, picked, rounding, role, packs, norms);           \
    }                                                                                                                        \
    extern "C" __global__ void __launch_bounds__(MEASURING_THREADS, MEASURING_BLOCKS<T>)                                     \
        halves_measure_##type(long long first, Candidates candidates, Shortlists lists, Measuring measuring) {               \
        candidates.measure(first + blockIdx.x, lists, [&](int query, long long point) { return measuring.key<T>(query, point); }); \
    }

KERNELS(float32, float)
KERNELS(float64, double)
