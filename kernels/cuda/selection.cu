// Keeps each query's k nearest points on the GPU, for any k. core/selection/gpu.go launches these.
//
// New points gather in a bin for each query. The bin is sorted in segments, and then every neighbour, old or new, finds
// its place in the next shortlist by counting those before it. Vacant places in a bin cost less, but the
// plan keeps even full bins to a few milliseconds, and the places of all bins and shortlists far below 2^31.
#include "selection.cuh"

constexpr int THREADS = 256;
constexpr int SIFTED = 8;  // pairs for each thread

struct Bins {
    Neighbour* neighbours;
    unsigned* filled;
    int room;     // in each; a multiple of the segment
    int segment;  // a power of two, up to THREADS
};

__device__ inline long long thread_from(long long first) { return (first + blockIdx.x) * THREADS + threadIdx.x; }

// Lists the pairs of a tile that beat their query's threshold. The tile's first point is number `left`.
template <class T>
__device__ void sift(long long block, const T* distances, int cols, long long left, Shortlists lists, CandidateList list) {
    const int start = int(block) * THREADS * SIFTED + threadIdx.x;
    unsigned passed = 0;
#pragma unroll
    for (int i = 0; i < SIFTED; i++) {
        const int pair = start + i * THREADS;
        if (pair >= lists.queries * cols) continue;
        passed |= unsigned(lists.admits(pair / cols, {key_of(distances[pair]), left + pair % cols})) << i;
    }
    for (Candidate* to = list.reserve(__popc(passed)); to && passed; passed &= passed - 1) {
        const int pair = start + (__ffs(passed) - 1) * THREADS;
        *to++ = Candidate::of(key_of(distances[pair]), pair / cols, left + pair % cols);
    }
}

// Fills the bins with some columns of a tile, a thread for each pair.
template <class T>
__device__ void take(long long pair, const T* distances, int pitch, int cols, long long left, Shortlists lists, Bins bins) {
    if (pair >= lists.queries * cols) return;
    const int query = int(pair) / cols, col = int(pair) % cols;
    const Neighbour neighbour = {key_of(distances[query * pitch + col]), left + col};
    bins.neighbours[query * bins.room + col] = {lists.admits(query, neighbour) ? neighbour.key : VACANT, neighbour.point};
    if (col == 0) bins.filled[query] = cols;
}

template <class T>
__device__ void store(long long at, Shortlists lists, bool wide, T* distances, long long* points) {
    if (at >= lists.queries * lists.k) return;
    const Neighbour neighbour = lists.neighbours[at];
    distances[at] = T(distance_of(neighbour.key, wide)), points[at] = neighbour.point;
}

#define KERNELS(type, T)                                                                                         \
    extern "C" __global__ void __launch_bounds__(THREADS) select_sift_##type(                                    \
        long long first, const T* distances, int cols, long long left, Shortlists lists, CandidateList list) {   \
        sift(first + blockIdx.x, distances, cols, left, lists, list);                                            \
    }                                                                                                            \
    extern "C" __global__ void __launch_bounds__(THREADS) select_take_##type(                                    \
        long long first, const T* distances, int pitch, int cols, long long left, Shortlists lists, Bins bins) { \
        take(thread_from(first), distances, pitch, cols, left, lists, bins);                                     \
    }                                                                                                            \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                        \
        select_store_##type(long long first, Shortlists lists, bool wide, T* distances, long long* points) {     \
        store(thread_from(first), lists, wide, distances, points);                                               \
    }

KERNELS(float32, float)
KERNELS(float64, double)

// One thread moves one candidate to its query's bin, or drops it if it is too far. Those for which there is no room
// stay in the list, and are counted.
extern "C" __global__ void __launch_bounds__(THREADS)
    select_bin(long long first, Candidate* candidates, int count, Shortlists lists, Bins bins, unsigned* left_over) {
    const long long index = thread_from(first);
    if (index >= count) return;
    const Candidate candidate = candidates[index];
    const Neighbour neighbour = {candidate.key, candidate.point()};
    if (neighbour.key != VACANT && lists.admits(candidate.query(), neighbour)) {
        const unsigned place = atomicAdd(bins.filled + candidate.query(), 1u);
        if (place >= unsigned(bins.room)) {
            atomicAdd(left_over, 1u);
            return;
        }
        bins.neighbours[candidate.query() * bins.room + place] = neighbour;
    }
    candidates[index].key = VACANT;
}

// Sorts each segment of the bins, with a thread for each place. Those that are not filled become vacant.
extern "C" __global__ void __launch_bounds__(THREADS) select_sort(long long first, Bins bins, int queries) {
    __shared__ Neighbour all[THREADS];
    const int at = int(thread_from(first)), query = at / bins.room, own = threadIdx.x % bins.segment;
    Neighbour neighbour = {VACANT, 0};
    if (query < queries) {
        if (unsigned(at % bins.room) < bins.filled[query]) neighbour = bins.neighbours[at];
        bins.neighbours[at].key = VACANT;
    }
    all[threadIdx.x] = neighbour;
    __syncthreads();
    if (neighbour.key == VACANT) return;
    int place = 0;
#pragma unroll 4
    for (int i = 0; i < bins.segment; i++) place += all[threadIdx.x - own + i].before(neighbour);
    bins.neighbours[at - own + place] = neighbour;
}

// How many of some sorted neighbours come before one.
__device__ inline int count_before(const Neighbour* sorted, int count, Neighbour neighbour) {
    int low = 0;
    for (; count > 1; count -= count / 2) low += sorted[low + count / 2 - 1].before(neighbour) ? count / 2 : 0;
    return low + sorted[low].before(neighbour);
}

// One thread puts one neighbour of a shortlist or a bin in the next shortlist, if it stays. That is never shorter than
// the one before last, whose memory it has, so its vacant places need no writing. The bins are then empty.
extern "C" __global__ void __launch_bounds__(THREADS)
    select_merge(long long first, Shortlists lists, Bins bins, Neighbour* next) {
    const int at = int(thread_from(first)), places = int(lists.k) + bins.room, query = at / places, own = at % places;
    if (query >= lists.queries) return;
    const Neighbour *list = lists.neighbours + query * lists.k, *bin = bins.neighbours + query * bins.room;
    const Neighbour neighbour = own < lists.k ? list[own] : bin[own - lists.k];
    if (own >= lists.k && neighbour.key == VACANT) return;
    int place = count_before(list, int(lists.k), neighbour);
    for (int start = 0; start < bins.room; start += bins.segment) place += count_before(bin + start, bins.segment, neighbour);
    if (neighbour.key != VACANT && place < lists.k) next[query * lists.k + place] = neighbour;
    if (own == 0) bins.filled[query] = 0;
}
