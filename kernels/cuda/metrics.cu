// The terms of every metric but the Euclidean, and the kernel that applies a metric's formula to their sums.
// kernels/cpu/pairs/terms.go defines each term; core/metric/gpu.go launches these.
#include "distance_formula.cuh"
#include "distance_tile.cuh"

#define ADD \
    template <class T> \
    __device__ static T add(T sum, T x, T y, Given<T> given)

struct WeightedSquares : Term {
    ADD { return fma(given.weight * (x - y), x - y, sum); }
};

// With a = -1 this is Absolute, and with a = 1 it is Total.
struct Absolute : Term {
    static constexpr int UNROLLED = 4;
    ADD { return fma(given.weight, fabs(fma(given.a, y, x)), sum); }
};

struct Largest : Term {
    // Magnitudes order as their bits do, with NaN on top; fmax would drop it.
    __device__ static float larger(float a, float b) {
        return __uint_as_float(max(__float_as_uint(a), __float_as_uint(b)));
    }
    __device__ static double larger(double a, double b) {
        using Bits = unsigned long long;
        return Bits(__double_as_longlong(a)) > Bits(__double_as_longlong(b)) ? a : b;
    }
    __device__ static double join(double runs, double run) { return larger(runs, run); }
    ADD { return larger(sum, given.weight * fabs(x - y)); }
};

struct Unequal : Term {
    ADD { return fma(given.weight, x == y ? T(0) : x < y || x > y ? T(1) : x + y, sum); }
};

struct Either : Term {
    ADD { return x != 0 || y != 0 ? sum + given.weight : sum; }
};

struct Cell : Term {
    ADD { return fma(given.weight * (x - given.a), y - given.b, sum); }
};

struct Canberra : Term {
    ADD {
        const T size = fabs(x) + fabs(y);
        return fma(given.weight, fabs(x - y) / (size == 0 ? T(1) : size), sum);
    }
};

struct Power : Term {
    static constexpr bool SCALED = true;
    ADD {
        const T inner = given.b != 0 ? given.weight : T(1), outer = given.b != 0 ? T(1) : given.weight;
        return fma(outer, power_of_ratio(inner * fabs(x - y), given.scale, given.a), sum);
    }
};

struct Divergence : Term {
    ADD {
        constexpr T tiny = T(0x1p-120);
        const T both = x + y, above = 1 + fabs(x - y) / fmax(fabs(both), tiny), below = 2 - above;
        const T term = both * fma(above, log(above), below * log(fmax(below, tiny)));
        return fma(given.weight, -both > term ? -both : term, sum);
    }
};

#define ALL_SHAPES(name, Kind)             \
    SUM_KERNELS(name##_large, Large, Kind) \
    SMALL_KERNELS(name, Kind)

ALL_SHAPES(weighted_squares, WeightedSquares)
ALL_SHAPES(absolute, Absolute)
ALL_SHAPES(largest, Largest)
ALL_SHAPES(unequal, Unequal)
ALL_SHAPES(cell, Cell)
// The first of these is too rare for a large tile, and the others spend their time on arithmetic.
SMALL_KERNELS(either, Either)
SMALL_KERNELS(canberra, Canberra)
SMALL_KERNELS(power, Power)
SMALL_KERNELS(divergence, Divergence)
FOLD_KERNEL(largest_float32, float, Largest)
FOLD_KERNEL(largest_float64, double, Largest)

// One thread replaces a pair's first sum by its distance, rounded to float32 if `narrow`.
template <class T>
__device__ void conclude(long long block, T* sums, int pairs, Formula formula, double constant, bool narrow) {
    const long long pair = block * THREADS + threadIdx.x;
    if (pair >= pairs) return;
    const double distance = apply(formula, constant, sums + pair, pairs);
    sums[pair] = narrow ? T(float(distance)) : T(distance);
}

#define FORMULA_KERNEL(name, T)                                                                    \
    extern "C" __global__ void __launch_bounds__(THREADS)                                          \
        name(long long first, T* sums, int pairs, Formula formula, double constant, bool narrow) { \
        conclude(first + blockIdx.x, sums, pairs, formula, constant, narrow);                      \
    }

FORMULA_KERNEL(conclude_float32, float)
FORMULA_KERNEL(conclude_float64, double)
