// An array with any strides, seen as rows and columns: an array.Batch in GPU memory. pipeline.Strided describes one.
#pragma once

// The most axes that the rows of one launch can lie along.
constexpr int AXES = 8;

struct Strided {
    char* base;
    long long first_row, col_stride;  // strides are in bytes
    int axes;
    long long lengths[AXES], strides[AXES];  // the fastest axis first

    __device__ char* row(long long index) const {
        index += first_row;
        if (axes == 1) return base + index * strides[0];
        char* start = base;
#pragma unroll
        for (int axis = 0; axis < AXES; axis++) {
            if (axis < axes) start += index % lengths[axis] * strides[axis], index /= lengths[axis];
        }
        return start;
    }

    __device__ char* at(long long index, long long col) const { return row(index) + col * col_stride; }
};
