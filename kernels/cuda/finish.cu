// The last steps for a tile of distances: repairing those that extreme values have spoilt, which
// core/metric/gpu_repair.go launches, and storing them in a result in GPU memory, which core/pairwise/gpu.go does.
// A thread has one pair.
#include "distance_formula.cuh"
#include "strided.cuh"

constexpr int THREADS = 256;
// The mark of a pair that waits for no attempt.
constexpr int SETTLED = 255;

// A rectangle of distances, and of the pairs of points that they are between.
struct Distances {
    void* values;
    int pitch, rows, cols;
    long long top, left;
};

template <class T>
struct Pair {
    int index, row, col;
    bool exists;
    T& value;

    __device__ Pair(long long first, const Distances& d)
        : index(int(first + blockIdx.x) * THREADS + threadIdx.x), row(index / d.cols), col(index % d.cols),
          exists(row < d.rows), value(static_cast<T*>(d.values)[exists ? row * d.pitch + col : 0]) {}
};

// Flags each square of the tile that holds a suspect distance. That of a point from itself may well be 0.
template <class T>
__device__ void find(long long first, Distances d, double tiny, bool square, int side, bool* flags) {
    const Pair<T> pair(first, d);
    if (!pair.exists || !suspect(pair.value, tiny)) return;
    if (square && pair.value == 0 && d.top + pair.row == d.left + pair.col) return;
    flags[pair.col / side * ((d.rows + side - 1) / side) + pair.row / side] = true;
}

// Gives each pair the number of the attempt that it waits for.
template <class T>
__device__ void mark(long long first, Distances d, double tiny, int first_tiny, unsigned char* marks) {
    const Pair<T> pair(first, d);
    if (pair.exists) marks[pair.index] = !suspect(pair.value, tiny) ? SETTLED : pair.value < tiny ? first_tiny : 0;
}

template <class T>
__device__ void merge(long long first, Distances d, const double* again, int attempt, double least, double factor,
                      unsigned char* marks) {
    const Pair<T> pair(first, d);
    if (!pair.exists || marks[pair.index] != attempt) return;
    if (again[pair.index] < least) {
        marks[pair.index]++;
    } else {
        pair.value = T(again[pair.index] * factor);
    }
}

// The result is a matrix or, if `condensed` is not 0, a vector with the pairs i < j of that many points.
template <class T>
__device__ void store(long long first, Distances d, long long condensed, bool narrow, const Strided& out) {
    const Pair<T> pair(first, d);
    const long long i = d.top + pair.row, j = d.left + pair.col;
    if (!pair.exists || (condensed && j <= i)) return;
    char* to = condensed ? out.at(0, i * (2 * condensed - i - 1) / 2 + j - i - 1) : out.at(i, j);
    if (narrow) {
        *reinterpret_cast<float*>(to) = float(pair.value);
    } else {
        *reinterpret_cast<T*>(to) = pair.value;
    }
}

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)
#define KERNELS(type, T)                                                                                              \
    KERNEL repair_find_##type(long long first, Distances tile, double tiny, bool square, int side, bool* flags) {     \
        find<T>(first, tile, tiny, square, side, flags);                                                              \
    }                                                                                                                 \
    KERNEL repair_mark_##type(long long first, Distances tile, double tiny, int first_tiny, unsigned char* marks) {   \
        mark<T>(first, tile, tiny, first_tiny, marks);                                                                \
    }                                                                                                                 \
    KERNEL repair_merge_##type(long long first, Distances tile, const double* again, int attempt, double least,       \
                               double factor, unsigned char* marks) {                                                 \
        merge<T>(first, tile, again, attempt, least, factor, marks);                                                  \
    }                                                                                                                 \
    KERNEL store_distances_##type(long long first, Distances tile, long long condensed, bool narrow, Strided out) {   \
        store<T>(first, tile, condensed, narrow, out);                                                                \
    }

KERNELS(float32, float)
KERNELS(float64, double)
