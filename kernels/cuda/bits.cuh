// The distance between two boolean rows, from the counts of their bits.
#pragma once
#include "distance_formula.cuh"

// An unweighted boolean metric, or Hamming's. Problem.BitMetric in core/metric fills it.
struct BitMetric {
    Formula formula;
    bool wide;  // the distances are float64, and otherwise float32
    long long columns;
};

// Takes the number of columns that are true in both rows, in x and in y, in a signed type that holds twice the number
// of columns. The result has the bits that summing the columns in floating point gives: each sum is exact until it is
// rounded to the type of the distances. core/metric/bits_cpu.go has the CPU's twin.
template <class Count>
__device__ __forceinline__ double bit_distance(const BitMetric& metric, Count both, Count x, Count y) {
    const auto rounded = [&](Count sum) { return metric.wide ? double(sum) : double(float(sum)); };
    const auto of = [&](Formula formula, Count first, Count second, Count third = 0, Count fourth = 0) {
        const double sums[] = {rounded(first), rounded(second), rounded(third), rounded(fourth)};
        const double distance = apply(formula, double(metric.columns), sums, 1);
        return metric.wide ? distance : double(float(distance));
    };
    const Count differ = x + y - 2 * both, neither = Count(metric.columns) - differ - both;
    // Each case names its formula again, so that the compiler keeps only that one and the sums that it reads.
    switch (metric.formula) {
    case JACCARD: return of(JACCARD, differ, both);
    case DICE: return of(DICE, differ, both);
    case ROGERS_TANIMOTO: return of(ROGERS_TANIMOTO, differ, 0);
    case RUSSELL_RAO: return of(RUSSELL_RAO, differ, neither);
    case SOKAL_SNEATH: return of(SOKAL_SNEATH, differ, both);
    case YULE: return of(YULE, x - both, y - both, both, neither);
    default: return of(SHARE, differ, 0);
    }
}
