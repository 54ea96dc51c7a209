// A tree of bounding boxes in GPU memory. core/spatial explains it, and spatial.cu builds it.
#pragma once

// The boxes in a group: one for each lane of a warp.
constexpr int WIDTH_BITS = 5, WIDTH = 1 << WIDTH_BITS;
constexpr int MOST_DIMS = 8;
// The index of a place that holds no point.
constexpr unsigned NO_POINT = ~0u;
constexpr unsigned ALL_LANES = ~0u;

struct BoxTree {
    void* values;
    unsigned* indices;
    int dims, top;
    unsigned last;  // the highest index

    // These two are those of a Layout.
    __device__ int groups(int level) const { return int(last >> WIDTH_BITS * level) / WIDTH + 1; }
    __device__ int start(int level) const { return level + int((last - (last >> WIDTH_BITS * level)) / (WIDTH - 1)); }

    // The low sides of a group's boxes, a row for each dimension.
    template <class T>
    __device__ T* low(int level, int group) const {
        const long long sides = level == 0 ? group : 2 * (start(level) + group) - start(1);
        return static_cast<T*>(values) + sides * (dims * WIDTH);
    }

    // The high sides are that many values further on.
    __device__ int to_high(int level) const { return level == 0 ? 0 : dims * WIDTH; }

    // The least index in each of a group's boxes.
    __device__ unsigned* least(int level, int group) const { return indices + (start(level) + (long long)group) * WIDTH; }
};
