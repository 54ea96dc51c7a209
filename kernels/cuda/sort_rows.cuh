// The steps of a sort that treat each row, or each bucket, by itself. core/sorting launches these.
#pragma once
#include "sort_order.cuh"

constexpr int BLOCK_THREADS = 256, PER_BLOCK = 8 * BLOCK_THREADS;

template <class Visit>
__device__ void each_row(long long first, long long rows, Visit visit) {
    const long long start = (first + blockIdx.x) * PER_BLOCK + threadIdx.x;
#pragma unroll
    for (int i = 0; i < PER_BLOCK; i += BLOCK_THREADS) {
        if (start + i < rows) visit(start + i);
    }
}

// The first index below count at which a test holds, given that it holds from there on; or count.
template <class Test>
__device__ long long first_where(long long count, Test test) {
    long long low = 0;
    while (low < count) {
        const long long middle = low + (count - low) / 2;
        if (test(middle)) count = middle;
        else low = middle + 1;
    }
    return low;
}

// A row's tag is the number of its line, above its position in that line, which has the given bits.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    sort_tag(long long first, u32* tags, long long rows, u32 length, int bits) {
    each_row(first, rows, [&](long long i) { tags[i] = u32(i) / length << bits | u32(i) % length; });
}

// Writes positions of 4 or 8 bytes: those in the tags or, if there are none, consecutive ones.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) sort_number(
    long long first, void* positions, int size, long long rows, long long first_position, const u32* tags, int bits) {
    each_row(first, rows, [&](long long i) {
        const u64 position = tags ? tags[i] & ((1u << bits) - 1) : first_position + i;
        if (size == 4) ((u32*)positions)[i] = u32(position);
        else ((u64*)positions)[i] = position;
    });
}

// A bucket's rows in a sorted chunk: where they start, and how far that is from their place in the line.
struct SortRun {
    long long start, shift;
};

// For each bucket, which holds the ranks from its own lowest to the next one's, finds its run in some sorted keys and
// moves its cursor on by as many rows.
template <class O>
__device__ void find_runs(long long bucket, const typename O::Key* keys, long long rows, O order, const u64* lowest,
                          long long buckets, long long* cursors, SortRun* runs) {
    if (bucket >= buckets) return;
    const auto start_of = [&](long long b) {
        return b == buckets ? rows : first_where(rows, [&](long long i) { return order.rank(keys[i]) >= lowest[b]; });
    };
    const long long start = start_of(bucket);
    runs[bucket].start = start;
    runs[bucket].shift = cursors[bucket] - start;
    cursors[bucket] += start_of(bucket + 1) - start;
}

#define FIND_RUNS(name, Key, FLOAT)                                                                                \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)                                                    \
        sort_find_runs_##name(long long first, const Key* keys, long long rows, SortOrder order, const u64* lowest, \
                              long long buckets, long long* cursors, SortRun* runs) {                              \
        find_runs((first + blockIdx.x) * BLOCK_THREADS + threadIdx.x, keys, rows, Order<Key, FLOAT>(order), lowest, \
                  buckets, cursors, runs);                                                                         \
    }
FOR_EACH_KEY_TYPE(FIND_RUNS)

// One line of an array.
struct SortLine {
    char* base;
    long long stride, length;

    // The bound matters only if the caller changes the arrays during the sort.
    template <class T>
    __device__ T& at(u64 position) const {
        return *reinterpret_cast<T*>(base + (long long)min(position, u64(length - 1)) * stride);
    }
};

// Complex values are aligned only as their parts are.
struct Halves {
    u32 low, high;
};

// A gather sets to[i] = from[positions[i]], where positions have 4 or 8 bytes. A scatter moves each run to its place.
// The type in a name stands only for its size.
#define MOVES(name, T)                                                                                            \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) sort_gather_##name(                               \
        long long first, void* to, SortLine from, const void* positions, int position_size, long long rows) {     \
        each_row(first, rows, [&](long long i) {                                                                  \
            ((T*)to)[i] = from.at<T>(position_size == 4 ? ((const u32*)positions)[i] : ((const u64*)positions)[i]); \
        });                                                                                                       \
    }                                                                                                             \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) sort_scatter_##name(                              \
        long long first, SortLine to, const void* from, long long rows, const SortRun* runs, long long buckets) { \
        each_row(first, rows, [&](long long i) {                                                                  \
            const long long bucket = first_where(buckets, [&](long long b) { return runs[b].start > i; }) - 1;    \
            to.at<T>(i + runs[bucket].shift) = ((const T*)from)[i];                                               \
        });                                                                                                       \
    }
MOVES(uint8, u8)
MOVES(uint16, u16)
MOVES(uint32, u32)
MOVES(uint64, Halves)
