// Kernels for test_mma.py. The simulated driver has them compiled in.
#include "../../kernels/cuda/mma.cuh"

// An item is a warp's work: the sums, and `steps` pairs of matrices whose products are added to them. B is transposed.
template <class T, void multiply(mma::Sums<T>&, const mma::A&, const mma::B&)>
__device__ void add_products(long long count, int steps, const unsigned* a, const unsigned* b, T* sums) {
    const int lane = threadIdx.x % 32;
    const long long item = blockIdx.x;
    if (item >= count) return;
    sums += item * mma::ROWS * mma::COLUMNS;
    mma::Sums<T> own;
    for (int i = 0; i < 4; i++) own.values[i] = sums[mma::sum_row(lane, i) * mma::COLUMNS + mma::sum_column(lane, i)];
    for (long long step = item * steps; step < (item + 1) * steps; step++) {
        mma::A left;
        mma::B right;
        for (int i = 0; i < 4; i++) {
            left.words[i] = a[(step * mma::ROWS + mma::a_row(lane, i)) * mma::WORDS + mma::a_word(lane, i)];
        }
        for (int i = 0; i < 2; i++) {
            right.words[i] = b[(step * mma::COLUMNS + mma::b_column(lane)) * mma::WORDS + mma::b_word(lane, i)];
        }
        multiply(own, left, right);
    }
    for (int i = 0; i < 4; i++) sums[mma::sum_row(lane, i) * mma::COLUMNS + mma::sum_column(lane, i)] = own.values[i];
}

extern "C" __global__ void mma_test_halves(long long, long long count, int steps, const unsigned* a, const unsigned* b,
                                           float* sums) {
    add_products<float, mma::multiply_halves>(count, steps, a, b, sums);
}

extern "C" __global__ void mma_test_bits(long long, long long count, int steps, const unsigned* a, const unsigned* b,
                                         int* sums) {
    add_products<int, mma::multiply_bits>(count, steps, a, b, sums);
}

extern "C" __global__ void mma_test_pack(long long, long long count, const float* pairs, unsigned* words) {
    const long long item = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (item < count) words[item] = mma::pack_halves(pairs[2 * item], pairs[2 * item + 1]);
}
