// A stable radix sort from the lowest byte up: one kernel counts every byte of the keys, then one launch series for
// each byte that varies moves the rows, reading and writing each once. core/sorting/sweep.go launches these.
#include "sort_rows.cuh"
#include "sort_sweep.cuh"

// A counting block reads this many keys with each thread, so that its atomics on the totals are few.
constexpr int COUNT_THREADS = 512, COUNT_ITEMS = 64;

// Adds a block's keys to totals[byte][digit]. The block that finds all rows under one digit sets constant[byte].
template <class O>
__device__ void count(long long block, const typename O::Key* keys, long long rows, O order, u64* totals,
                      u32* constant) {
    constexpr int BYTES = sizeof(typename O::Key), BATCH = 16;
    __shared__ u32 counts[BYTES * DIGITS];
    for (int i = threadIdx.x; i < BYTES * DIGITS; i += COUNT_THREADS) counts[i] = 0;
    __syncthreads();

    const long long start = block * (COUNT_THREADS * COUNT_ITEMS);
    const int length = int(min(rows - start, (long long)(COUNT_THREADS * COUNT_ITEMS)));
    keys += start;
    for (int at = threadIdx.x; at < length; at += BATCH * COUNT_THREADS) {
        typename O::Key batch[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) batch[i] = at + i * COUNT_THREADS < length ? keys[at + i * COUNT_THREADS] : 0;
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            if (at + i * COUNT_THREADS >= length) break;
#pragma unroll
            for (int byte = 0; byte < BYTES; byte++) {
                atomicAdd(&counts[byte * DIGITS + digit_of(order, batch[i], byte)], 1u);
            }
        }
    }
    __syncthreads();

    for (int i = threadIdx.x; i < BYTES * DIGITS; i += COUNT_THREADS) {
        if (counts[i] && atomicAdd(&totals[i], u64(counts[i])) + counts[i] == u64(rows)) constant[i / DIGITS] = 1;
    }
}

#define KERNELS(name, Key, FLOAT)                                                                        \
    extern "C" __global__ void __launch_bounds__(COUNT_THREADS) sort_count_##name(                       \
        long long first, const Key* keys, long long rows, SortOrder order, u64* totals, u32* constant) { \
        count(first + blockIdx.x, keys, rows, Order<Key, FLOAT>(order), totals, constant);               \
    }                                                                                                    \
    SWEEP(whole_##name, Key, FLOAT, false)
FOR_EACH_KEY_TYPE(KERNELS)
