// How the convolution kernels read arrays of any type as float64, and write them back.
#pragma once

// cuferry_dtype.
enum DType { FLOAT64, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, COMPLEX64, COMPLEX128 };

// Dense rows of an input, with zeros on either side; `operand` in core/convolution. NaN and Inf read as zero too,
// and are noted for the host to put into the outputs that they reach.
struct Source {
    static constexpr unsigned SAW_NAN = 1, SAW_INF = 2, INF_HIGH_WORD = 0x7ff00000;

    const void* data;
    int cols, origin;  // origin is the column at position 0
    int format;        // a byte each: the dtype, whether to conjugate, and an integer limb's lowest bit and width
    double scale;
    unsigned* seen;  // the greatest high word of a finite magnitude, then the SAW flags
    unsigned peak = 0, flags = 0;

    // Calls body(dtype), with a constant for the commonest types so that its loads can be issued together.
    template <class Body>
    __device__ __forceinline__ void typed(Body body) const {
        const int dtype = format & 0xff;
        if (dtype == FLOAT32) {
            body(FLOAT32);
        } else if (dtype == FLOAT64) {
            body(FLOAT64);
        } else {
            body(dtype);
        }
    }

    __device__ __forceinline__ double2 read(int dtype, int row, int position) {
        const int col = origin + position;
        const bool inside = col >= 0 && col < cols;
        const long long at = (long long)row * cols + col;
        if (dtype == FLOAT32) return make_double2(admit(inside ? ((const float*)data)[at] : 0.0f), 0);
        if (dtype == FLOAT64) return make_double2(admit(inside ? ((const double*)data)[at] : 0.0), 0);
        const double2 value = inside ? other(data, format, at) : make_double2(0, 0);
        return make_double2(admit(value.x), admit(value.y));
    }

    // Few threads get as far as an atomic, since the first to finish raise what the rest compare with.
    __device__ void report() const {
        if (peak > __ldcg(seen)) atomicMax(seen, peak);
        if (flags && (flags & ~__ldcg(seen + 1))) atomicOr(seen + 1, flags);
    }

    __device__ __forceinline__ double admit(double value) {
        const unsigned high = __double2hiint(value) & 0x7fffffff, word = high | (__double2loint(value) != 0);
        const bool finite = high < INF_HIGH_WORD;
        peak = max(peak, finite ? word : 0u);
        flags |= finite ? 0u : word == INF_HIGH_WORD ? SAW_INF : SAW_NAN;
        return finite ? value * scale : 0.0;
    }

    __device__ __noinline__ static double2 other(const void* data, int format, long long at) {
        const int dtype = format & 0xff;
        if (dtype >= COMPLEX64) {
            const float2* narrow = (const float2*)data + at;
            const double2 value = dtype == COMPLEX128 ? ((const double2*)data)[at] : make_double2(narrow->x, narrow->y);
            return make_double2(value.x, format >> 8 & 1 ? -value.y : value.y);
        }
        const long long value = integer(data, dtype, at);
        const bool negative = value < 0 && dtype != UINT64;
        const unsigned long long magnitude = negative ? 0ull - value : value;
        const double limb = magnitude >> (format >> 16 & 0xff) & ~0ull >> (64 - (format >> 24));
        return make_double2(negative ? -limb : limb, 0);
    }

    __device__ static long long integer(const void* data, int dtype, long long at) {
        switch (dtype) {
            case INT8: return ((const signed char*)data)[at];
            case INT16: return ((const short*)data)[at];
            case INT32: return ((const int*)data)[at];
            case UINT8: return ((const unsigned char*)data)[at];
            case UINT16: return ((const unsigned short*)data)[at];
            case UINT32: return ((const unsigned*)data)[at];
            default: return ((const long long*)data)[at];
        }
    }
};

// Dense rows of the result.
struct Sink {
    void* data;
    int cols, dtype;

    __device__ __forceinline__ void write(int row, int col, double2 value) const {
        const long long at = (long long)row * cols + col;
        if (dtype == FLOAT32) {
            ((float*)data)[at] = float(value.x);
        } else if (dtype == FLOAT64) {
            ((double*)data)[at] = value.x;
        } else if (dtype == INT64) {
            ((long long*)data)[at] = __double2ll_rn(value.x);
        } else if (dtype == COMPLEX64) {
            ((float2*)data)[at] = make_float2(float(value.x), float(value.y));
        } else {
            ((double2*)data)[at] = value;
        }
    }
};

// Kernels take only scalars, so these spell the two out as parameters and gather them again.
#define SOURCE_PARAMETERS(s) \
    const void* s, int s##_cols, int s##_origin, int s##_format, double s##_scale, unsigned* s##_seen
#define SOURCE(s) Source{s, s##_cols, s##_origin, s##_format, s##_scale, s##_seen}
#define SINK_PARAMETERS(s) void* s, int s##_cols, int s##_dtype
#define SINK(s) Sink{s, s##_cols, s##_dtype}
