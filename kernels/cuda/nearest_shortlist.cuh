// Shortlists that stay on the GPU, for a small k. core/distance/nearest_keep.go launches these.
#pragma once

using Key = unsigned long long;

// Distances order as these do, with every NaN equal and last.
__device__ inline Key key_of(float distance) { return min(__float_as_uint(distance) & ~0u >> 1, 0x7fc00000u); }
__device__ inline Key key_of(double distance) {
    return min(Key(__double_as_longlong(distance)) & ~0ull >> 1, 0x7ff8ull << 48);
}

// Beyond every distance's key.
constexpr Key VACANT = ~0ull;

// A point and its distance from some query.
struct __align__(16) Neighbor {
    Key key;
    long long point;

    __device__ bool before(Neighbor other) const { return key < other.key || (key == other.key && point < other.point); }
};

constexpr int QUERY_BITS = 16;

struct __align__(16) Candidate {
    Key key;
    long long pair;

    __device__ static Candidate of(Key key, int query, long long point) { return {key, point << QUERY_BITS | query}; }
    __device__ long long query() const { return pair & ((1 << QUERY_BITS) - 1); }
    __device__ long long point() const { return pair >> QUERY_BITS; }
};

// One query's heap, as in shortlist.go. The heaps of all `rows` queries are interleaved, so they start with an array
// of each one's farthest: the bars that other points must beat.
struct Shortlist {
    Neighbor* heap;
    int rows, k;
    Neighbor farthest;

    __device__ Shortlist(Neighbor* heap, int rows, int k) : heap(heap), rows(rows), k(k), farthest(*heap) {}

    __device__ void offer(Neighbor entry) {
        if (!entry.before(farthest)) return;
        int at = 0;
        for (int child = 1; child < k; child = 2 * at + 1) {
            const Neighbor left = heap[child * rows], right = heap[min(child + 1, k - 1) * rows];
            const bool rightwards = left.before(right);
            const Neighbor larger = rightwards ? right : left;
            if (!entry.before(larger)) break;
            heap[at * rows] = larger, at = child + rightwards;
        }
        heap[at * rows] = entry;
        farthest = *heap;
    }
};

// One thread moves one candidate to its query's bin, or drops it if it is too far. Those for which there is no room
// stay as they are, and are counted.
extern "C" __global__ void __launch_bounds__(THREADS) nearest_bin(long long first, Candidate* candidates, int count, const Neighbor* bars, int rows,
                                       unsigned* filled, Neighbor* bins, int room, unsigned* left_over) {
    const int index = int(first + blockIdx.x) * blockDim.x + threadIdx.x;
    if (index >= count) return;
    const Candidate candidate = candidates[index];
    const Neighbor entry = {candidate.key, candidate.point()};
    if (entry.before(bars[candidate.query()])) {
        const int place = atomicAdd(filled + candidate.query(), 1u);
        if (place >= room) {
            atomicAdd(left_over, 1u);
            return;
        }
        bins[place * rows + candidate.query()] = entry;
    }
    candidates[index].key = VACANT;
}

// One thread empties one query's bin into its shortlist.
extern "C" __global__ void __launch_bounds__(64) nearest_keep_bins(long long first, Neighbor* shortlists, int rows, int k, unsigned* filled,
                                             const Neighbor* bins, int room) {
    const int query = int(first + blockIdx.x) * blockDim.x + threadIdx.x;
    if (query >= rows) return;
    Shortlist shortlist(shortlists + query, rows, k);
    const int count = min(int(filled[query]), room);
    for (int place = 0; place < count; place++) shortlist.offer(bins[place * rows + query]);
    filled[query] = 0;
}

// One thread offers a query its row of a tile, whose first point is number `left`.
template <class T>
__device__ void keep_tile(long long block, Neighbor* shortlists, int rows, int k, const T* distances, int cols,
                          long long left) {
    const int query = int(block) * blockDim.x + threadIdx.x;
    if (query >= rows) return;
    Shortlist shortlist(shortlists + query, rows, k);
    for (int col = 0; col < cols; col++) shortlist.offer({key_of(distances[query * cols + col]), left + col});
}
