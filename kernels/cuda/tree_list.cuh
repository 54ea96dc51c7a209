// The nearest points of one query, kept in order by one warp, for any k.
#pragma once
#include "selection.cuh"
#include "spatial.cuh"

// A point and the key of its distance, or the least of both that a box can hold. Keys are as wide as distances.
template <class Word>
struct __align__(2 * sizeof(Word)) Entry {
    Word key;
    unsigned point;

    // Without branches, which would cost more than the comparisons.
    __device__ bool before(Entry other) const {
        if constexpr (sizeof(Word) == 4) return (Key(key) << 32 | point) < (Key(other.key) << 32 | other.point);
        return (key < other.key) | ((key == other.key) & (point < other.point));
    }

    __device__ Entry of_lane(int lane) const { return {__shfl_sync(ALL_LANES, key, lane), __shfl_sync(ALL_LANES, point, lane)}; }
};

// A warp's shared memory for the points that have beaten the threshold, but are not in the list yet.
template <class Word>
struct Batch {
    Entry<Word> entries[WIDTH];
    int places[WIDTH];
};

// All lanes call each method together, and have the same fields.
template <class Word>
class List {
  public:
    // The list starts with that many entries filled. NaN is the key of a NaN.
    __device__ List(Entry<Word>* entries, int k, int filled, Word nan, Batch<Word>& batch)
        : filled(filled), entries(entries), k(k), batch(batch), threshold(filled == k ? entries[k - 1] : Entry<Word>{nan, NO_POINT}) {}

    __device__ bool admits(Entry<Word> entry) const { return entry.before(threshold); }

    // Takes the entries of the lanes that want it. A merge takes longer the longer the list is, so a long one waits for
    // more entries, at the price of a stale threshold.
    __device__ void offer(bool wanted, Entry<Word> entry) {
        const unsigned lanes = __ballot_sync(ALL_LANES, wanted);
        if (lanes == 0) return;
        const int place = waiting + __popc(lanes & ((1u << lane()) - 1)), total = waiting + __popc(lanes);
        for (int start = 0; start < total; start += WIDTH) {
            if (wanted && unsigned(place - start) < WIDTH) batch.entries[place - start] = entry;
            waiting = min(total - start, WIDTH);
            if (waiting == WIDTH || waiting > k / 8 || (filled < k && filled + waiting >= k)) merge();
        }
    }

    // Puts all that has been offered into the list.
    __device__ void settle() {
        if (waiting > 0) merge();
    }

    int filled;
    // Each merge adds 1 here, and 1 for each row of WIDTH entries that it moves.
    int rows_moved = 0;

  private:
    __device__ static int lane() { return threadIdx.x % WIDTH; }

    __device__ void merge() {
        // Find where each new entry goes: after so many of the old, and so many of the new.
        __syncwarp();
        const bool has_one = lane() < waiting;
        const Entry<Word> own = batch.entries[has_one ? lane() : 0];
        int old_before = 0, new_before = 0;
        for (int count = filled; count > 0; count /= 2) {
            if (entries[old_before + count / 2].before(own)) old_before += (count + 1) / 2;
        }
#pragma unroll 4
        for (int i = 0; i < waiting; i++) new_before += batch.entries[i].before(own);
        batch.places[has_one ? new_before : lane()] = has_one ? old_before : k;
        __syncwarp();

        // Make room, from the far end, so that nothing is overwritten before it has been read.
        const int first = batch.places[0];
        for (int end = filled; end > first; end -= WIDTH, rows_moved++) {
            const int at = max(end - 1 - lane(), first);
            const Entry<Word> old = entries[at];
            int shift = 1;
#pragma unroll
            for (int step = WIDTH / 2; step > 0; step /= 2) shift += batch.places[shift + step - 1] <= at ? step : 0;
            __syncwarp();
            if (end - lane() > first && at + shift < k) entries[at + shift] = old;
        }
        if (has_one && old_before + new_before < k) entries[old_before + new_before] = own;
        __syncwarp();

        filled = min(filled + waiting, k), waiting = 0, rows_moved++;
        if (filled == k) threshold = entries[k - 1];
    }

    Entry<Word>* const entries;
    const int k;
    Batch<Word>& batch;
    Entry<Word> threshold;
    int waiting = 0;
};
