// Copies between strided arrays in GPU memory. The type in a kernel's name stands only for its size.
// core/pipeline/resident.go launches these.
#include "strided.cuh"

constexpr int THREADS = 256;
// A thread of the linear copy has this many elements in flight at once.
constexpr int OWN = 8;
// A block of the tiled copy moves a square with this side.
constexpr int SIDE = 32;

template <class T>
__device__ void linear(long long block, const Strided& to, const Strided& from, long long rows, long long cols) {
    const Elements<THREADS, OWN> elements(block, rows, cols);
    T values[OWN];
    long long row, col;
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        if (elements.locate(i, row, col)) values[i] = *reinterpret_cast<const T*>(from.at(row, col));
    }
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        if (elements.locate(i, row, col)) *reinterpret_cast<T*>(to.at(row, col)) = values[i];
    }
}

// A warp follows the axis along which an array's elements lie closer together.
__device__ inline bool runs_down(const Strided& array) { return llabs(array.strides[0]) < llabs(array.col_stride); }

template <class T>
__device__ void tiled(long long block, const Strided& to, const Strided& from, long long rows, long long cols) {
    __shared__ T tile[SIDE][SIDE + 1];
    const long long across = (cols + SIDE - 1) / SIDE, top = block / across * SIDE, left = block % across * SIDE;
    const auto move = [&](const Strided& array, bool reads) {
#pragma unroll
        for (int turn = 0; turn < SIDE * SIDE / THREADS; turn++) {
            const int fast = threadIdx.x % SIDE, slow = threadIdx.x / SIDE + turn * (THREADS / SIDE);
            const int i = runs_down(array) ? fast : slow, j = runs_down(array) ? slow : fast;
            if (top + i >= rows || left + j >= cols) continue;
            T* global = reinterpret_cast<T*>(array.at(top + i, left + j));
            reads ? tile[i][j] = *global : *global = tile[i][j];
        }
    };
    move(from, true);
    __syncthreads();
    move(to, false);
}

#define KERNEL(method, type, T)                                                                              \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                    \
        copy_##method##_##type(long long first, Strided to, Strided from, long long rows, long long cols) {  \
        method<T>(first + blockIdx.x, to, from, rows, cols);                                                 \
    }
#define KERNELS(type, T) KERNEL(linear, type, T) KERNEL(tiled, type, T)

KERNELS(uint8, unsigned char)
KERNELS(uint16, unsigned short)
KERNELS(uint32, unsigned)
KERNELS(uint64, unsigned long long)
KERNELS(complex128, uint4)
