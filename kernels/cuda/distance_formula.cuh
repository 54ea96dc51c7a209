// What turns a pair's sums into its distance. core/metric/formula.go is the CPU's twin, and explains each.
#pragma once
#include "sphere.cuh"

enum Formula {
    AS_SUMMED, HALF, RATIO, SHARE, DICE, JACCARD, ROGERS_TANIMOTO, RUSSELL_RAO, SOKAL_SNEATH, YULE, MINKOWSKI,
    JENSEN_SHANNON, RESCALED, NEGATED, ARC
};

// Unlike fmin, this keeps a NaN.
__device__ inline double at_most(double value, double limit) { return value > limit ? limit : value; }

__device__ inline double half_chord(double squares, double nearly_four) {
    return squares >= nearly_four ? 2.0 : squares / 2;
}

// The distance of "dot", from its sum.
__device__ inline double negated(double sum, double vanishing) { return fabs(sum) <= vanishing ? 0 : -sum; }

// A term of "minkowski": a difference's ratio to the pair's largest, to the power p. Multiplying is the quicker way to a
// small whole power, and its p - 1 roundings shrink to less than one when the root is taken.
template <class T>
__device__ T power_of_ratio(T difference, T largest, T p) {
    const T ratio = fmin(difference / largest, T(1));
    const int whole = int(fmin(p, T(16)));
    if (T(whole) != p) return exp2(p * log2(ratio));
    T power = 1;
#pragma unroll 1
    for (int i = 0; i < whole; i++) power *= ratio;
    return power;
}

// `apply` for the formulas that follow a sum of squares, or its root.
__device__ inline double of_squares(Formula formula, double constant, double sum) {
    return formula == HALF ? half_chord(sum, constant) : formula == RESCALED ? sum * constant : formula == ARC ? arc_over(sum) : sum;
}

// The inverse of of_squares, but for a few roundings.
__device__ inline double squares_of(Formula formula, double constant, double distance) {
    return formula == HALF ? 2 * distance : formula == RESCALED ? distance / constant : formula == ARC ? squares_under(distance) : distance;
}

// Whether extreme values may have spoilt a distance. See core/metric/repair.go.
__device__ inline bool suspect(double distance, double tiny) { return !(distance >= tiny && isfinite(distance)); }

// `sums` points to the pair's first sum, and the others follow `plane` apart.
template <class T>
__device__ double apply(Formula formula, double constant, const T* sums, int plane) {
    const auto sum = [&](int pass) { return fabs(double(sums[pass * plane])); };
    const double s = sum(0);
    switch (formula) {
    case HALF: return half_chord(s, constant);
    case RATIO: return s / sum(1);
    case SHARE: return at_most(s / constant, 1);
    case DICE: return s / (s + 2 * sum(1));
    case JACCARD: return s == 0 ? 0 : s / (s + sum(1));
    case ROGERS_TANIMOTO: return at_most(2 * s / (s + constant), 1);
    case RUSSELL_RAO: return at_most((s + sum(1)) / constant, 1);
    case SOKAL_SNEATH: return 2 * s / (2 * s + sum(1));
    case YULE: {
        const double discord = s * sum(1);
        return discord == 0 ? 0 : 2 * discord / (discord + sum(2) * sum(3));
    }
    case MINKOWSKI: return s == 0 || !isfinite(s) ? s : s * exp(log(sum(1)) / constant);
    case JENSEN_SHANNON: return s > 4 ? __longlong_as_double(0x7ffLL << 52) : sqrt(s / 4);
    case RESCALED: return s * constant;
    case NEGATED: return negated(sums[0], constant);
    case ARC: return arc_over(s);
    default: return s;
    }
}
