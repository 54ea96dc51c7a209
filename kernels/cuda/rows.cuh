// Prepared rows that are made from a set's own values as they are read.
#pragma once
#include "points.cuh"

// What prepare.cu has found out about a row. All zeros change nothing.
struct RowChange {
    double total;  // of the statistic in hand
    double pivot, mean, divisor;
    int first_scale, second_scale, third_scale;
    bool negative, divides, no_distribution;

    __device__ double applied(double value, const double* roots, long long col) const {
        value = times_power_of_two(times_power_of_two(value, first_scale) - pivot - mean, second_scale);
        value = times_power_of_two(roots ? value * roots[col] : value, third_scale);
        return divides ? value / divisor : value;
    }
};

struct ChangedRows {
    PointSet set;
    RowChange* changes;   // may be null
    const double* roots;  // of the weights; null until the transform has come to them

    __device__ double load(long long row, long long col) const {
        const double value = set.load(row, col);
        return changes ? changes[row].applied(value, roots, col) : roots ? value * roots[col] : value;
    }
};

template <class T, int WIDTH>
struct __align__(WIDTH * sizeof(T)) Group {
    T of[WIDTH];
};

// A row of a dense set.
template <class T>
struct NarrowRow {
    const ChangedRows& rows;
    long long row;

    __device__ T operator[](int col) const { return T(rows.load(row, col)); }

    // The usual types and changes have no branch between the values, so that their latencies overlap.
    template <int WIDTH>
    __device__ Group<T, WIDTH> group(int col) const {
        const PointSet& set = rows.set;
        const RowChange* c = rows.changes ? rows.changes + row : nullptr;
        Group<T, WIDTH> values;
        if (set.is_scaled() || rows.roots || (c && (c->first_scale | c->second_scale | c->third_scale))) {
#pragma unroll 1
            for (int i = 0; i < WIDTH; i++) {
                const T value = (*this)[col + i];
#pragma unroll
                for (int j = 0; j < WIDTH; j++) values.of[j] = j >= i ? value : values.of[j];
            }
            return values;
        }
        const auto load_as = [&](DType dtype) {
#pragma unroll
            for (int i = 0; i < WIDTH; i++) values.of[i] = T(load_real(set.at(row, col + i), dtype));
        };
        if (sizeof(T) == 4 || set.dtype == FLOAT16) {  // nothing else is narrower than float32
            load_as(FLOAT16);
        } else if (set.dtype == UINT8) {
            load_as(UINT8);
        } else if (set.dtype == INT8) {
            load_as(INT8);
        } else {
            load_as(set.dtype);
        }
        if (c) {
#pragma unroll
            for (int i = 0; i < WIDTH; i++) values.of[i] = T((values.of[i] - c->pivot - c->mean) / c->divisor);
        }
        return values;
    }
};

// Each of these returns the row with some number.
template <class T>
struct DenseRows {
    const void* values;
    int dims;

    __device__ const T* operator()(long long row) const { return static_cast<const T*>(values) + row * dims; }
};

template <class T>
struct NarrowRows {
    const ChangedRows& rows;

    __device__ NarrowRow<T> operator()(long long row) const { return {rows, row}; }
};

// The prepared rows of a search. See core/metric/gpu_narrow.go.
struct HeldRows {
    const void* dense;  // null if they are narrow
    ChangedRows narrow;
};
