// Copies between strided arrays in GPU memory. The type in a kernel's name stands only for its size.
// core/pipeline/resident.go launches these.
#include "strided.cuh"

constexpr int THREADS = 256;
// A block of the linear copy moves this many elements, of which each thread has OWN in flight at once.
constexpr int OWN = 8, ELEMENTS = OWN * THREADS;
// A block of the tiled copy moves a square with this side.
constexpr int SIDE = 32;

template <class T>
__device__ void linear(long long block, const Strided& to, const Strided& from, long long rows, long long cols) {
    // One long division for each thread; a block spans so few elements that the others have 32 bits.
    const long long start = block * ELEMENTS + threadIdx.x, top = start / cols, left = start - top * cols;
    const auto locate = [&](int i, long long& row, long long& col) {
        col = left + i * THREADS;
        const unsigned down = cols >= ELEMENTS ? col >= cols : unsigned(col) / unsigned(cols);
        row = top + down, col -= down * cols;
        return row < rows;
    };
    T values[OWN];
    long long row, col;
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        if (locate(i, row, col)) values[i] = *reinterpret_cast<const T*>(from.at(row, col));
    }
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        if (locate(i, row, col)) *reinterpret_cast<T*>(to.at(row, col)) = values[i];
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
