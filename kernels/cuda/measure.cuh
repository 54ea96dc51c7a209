// The exact distances of single pairs that a filter has let through, with the bits that the tiled kernel would give.
#pragma once
#include "distance_formula.cuh"
#include "distance_tile.cuh"
#include "rows.cuh"
#include "selection.cuh"

// What the columns of a pair add up to: the sum of their squared differences or of their products, or the sum or the
// largest of the magnitudes of their differences.
enum Summand { SQUARED, MULTIPLIED, MAGNITUDE, PEAK };

// How that becomes a distance.
struct SquaresMetric {
    bool wide, root, narrow;
    Formula formula;
    double constant;
};

__device__ inline double least_distance(SquaresMetric metric) { return metric.wide && !metric.narrow ? 0x1p-1074 : 0x1p-149; }

// Returns at least the exact sum of squares of any pair whose computed distance is within that of a key.
__device__ inline double squares_within(Key key, SquaresMetric metric) {
    // Scaling back, or narrowing, rounds a subnormal distance by less than the least of them.
    const double sum = squares_of(metric.formula, metric.constant, distance_of(key, metric.wide) + least_distance(metric));
    const double squares = metric.root ? sum * sum : sum;
    return squares * (1 + 0x1p-14) + (metric.wide ? 0x1p-1000 : 0x1p-120);  // the bound in cuferry.h is under 2^-15
}

// Where candidates may need repair, they are counted.
struct Suspects {
    unsigned* count;  // may be null
    double tiny;
    bool unscaled;  // so that rows which are equal here are at 0 indeed
};

// Unlike fmax, this keeps a NaN.
template <class T>
__device__ T larger(T a, T b) {
    return isnan(a) || a >= b ? a : b;
}

// Two prepared rows. The second is a pointer or a NarrowRow.
template <class T, class Row>
struct RowPair {
    const T* x;
    Row y;
    int dims;

    // Adds term(sum, x, y, column) for WIDTH columns from the kth on.
    template <int WIDTH, class Term>
    __device__ T add(T sum, const T* row, int k, Term term) const {
        using Columns = Group<T, WIDTH>;
        const Columns a = *reinterpret_cast<const Columns*>(x + k), b = *reinterpret_cast<const Columns*>(row + k);
#pragma unroll
        for (int i = 0; i < WIDTH; i++) sum = term(sum, a.of[i], b.of[i], k + i);
        return sum;
    }

    // A narrow row is read value by value, so x is too, and need not be aligned.
    template <int WIDTH, class Term>
    __device__ T add(T sum, NarrowRow<T> row, int k, Term term) const {
        T a[WIDTH];
#pragma unroll
        for (int i = 0; i < WIDTH; i++) a[i] = x[k + i];
        const Group<T, WIDTH> b = row.template group<WIDTH>(k);
#pragma unroll
        for (int i = 0; i < WIDTH; i++) sum = term(sum, a[i], b.of[i], k + i);
        return sum;
    }

    // Sums the terms in runs, reading WIDTH values at a time. Unless the row is RAGGED, that must divide its length.
    template <int WIDTH, int UNROLLED = 8, bool RAGGED = false, class Term>
    __device__ double sum_by(Term term, bool peak) const {
        double total = 0;
        for (int start = 0; start < dims; start += RUN) {
            const int end = min(start + RUN, dims), whole = RAGGED ? end - end % WIDTH : end;
            T sum = 0;
#pragma unroll UNROLLED
            for (int k = start; k < whole; k += WIDTH) sum = add<WIDTH>(sum, y, k, term);
            if constexpr (RAGGED) {
#pragma unroll 1
                for (int k = whole; k < end; k++) sum = add<1>(sum, y, k, term);
            }
            total = peak ? larger(total, double(sum)) : total + sum;
        }
        return total;
    }

    template <class Term>
    __device__ double sum(Term term, bool peak = false) const {
        return sum_with(y, term, peak);
    }

    template <class Term>
    __device__ double sum_with(NarrowRow<T>, Term term, bool peak) const {
        return sum_by<4, 1, true>(term, peak);
    }

    template <class Term>
    __device__ double sum_with(const T* row, Term term, bool peak) const {
        const size_t bytes = reinterpret_cast<size_t>(x) | reinterpret_cast<size_t>(row) | dims * sizeof(T);
        if (bytes % 16 == 0) return sum_by<16 / sizeof(T)>(term, peak);
        return sizeof(T) == 4 && bytes % 8 == 0 ? sum_by<8 / sizeof(T)>(term, peak) : sum_by<1>(term, peak);
    }

    // Only squares may have weights.
    __device__ double total(Summand summand, const T* weights) const {
        if (summand == MULTIPLIED) return sum([](T s, T a, T b, int) { return fma(a, b, s); });
        if (summand == MAGNITUDE) return sum([](T s, T a, T b, int) { return s + fabs(a - b); });
        if (summand == PEAK) return sum([](T s, T a, T b, int) { return larger(s, fabs(a - b)); }, true);
        if (weights) return sum([&](T s, T a, T b, int k) { return fma(weights[k] * (a - b), a - b, s); });
        return sum([](T s, T a, T b, int) { return fma(a - b, a - b, s); });
    }

    __device__ static T distance(double total, SquaresMetric metric) {
        const T whole = T(metric.root ? sqrt(total) : total);
        const double concluded = metric.formula == NEGATED ? negated(whole, metric.constant) : of_squares(metric.formula, metric.constant, whole);
        return metric.narrow ? T(float(concluded)) : T(concluded);
    }

    __device__ bool needs_repair(T distance, Suspects suspects) const {
        if (!suspects.count || !suspect(distance, suspects.tiny)) return false;
        bool equal = suspects.unscaled && distance == 0;
        for (int k = 0; k < dims && equal; k++) equal = x[k] == y[k];
        return !equal;
    }
};

// How the pairs of a search are measured.
struct Measuring {
    const void* queries;  // dense rows
    HeldRows points;
    int dims;
    Summand summand;
    const void* weights;  // may be null
    SquaresMetric metric;
    Suspects suspects;

    template <class T, class Row>
    __device__ Key key_to(int query, Row point) const {
        const RowPair<T, Row> pair = {DenseRows<T>{queries, dims}(query), point, dims};
        const T distance = pair.distance(pair.total(summand, static_cast<const T*>(weights)), metric);
        if (pair.needs_repair(distance, suspects)) atomicAdd(suspects.count, 1u);
        return key_of(distance);
    }

    template <class T>
    __device__ Key key(int query, long long point) const {
        return points.dense ? key_to<T>(query, DenseRows<T>{points.dense, dims}(point)) : key_to<T>(query, NarrowRow<T>{points.narrow, point});
    }
};
