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
