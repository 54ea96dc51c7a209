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

// A thread's share of a rectangle that blocks take in row-major order, OWN elements for each of their THREADS.
template <int THREADS, int OWN>
class Elements {
  public:
    // This is the only long division: a block spans so few elements that the others have 32 bits.
    __device__ Elements(long long block, long long rows, long long cols) : rows(rows), cols(cols) {
        const long long start = block * (OWN * THREADS) + threadIdx.x;
        top = start / cols, left = start - top * cols;
    }

    // Finds the thread's i-th element, and returns whether it exists.
    __device__ bool locate(int i, long long& row, long long& col) const {
        col = left + i * THREADS;
        const unsigned down = cols >= OWN * THREADS ? col >= cols : unsigned(col) / unsigned(cols);
        row = top + down, col -= down * cols;
        return row < rows;
    }

  private:
    long long rows, cols, top, left;
};
