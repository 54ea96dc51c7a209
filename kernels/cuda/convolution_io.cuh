// How the convolution kernels read arrays of any type as float64, and write them back.
#pragma once
#include "dtype.cuh"

// Evenly spaced rows: a buffer, or one of the caller's arrays where it lies. Distances are in elements.
struct Lines {
    void* data;
    long long pitch;
    int step, cols;
    DType dtype;

    __device__ long long index(int row, int col) const { return row * pitch + col * step; }
};

// An element of `data`. The table has a hexadecimal digit for each DType: the base 2 logarithm of its size.
__device__ inline const void* element(const void* data, long long index, DType dtype) {
    return static_cast<const char*>(data) + index * (1 << (0x433210321023 >> 4 * dtype & 0xf));
}

// What stands for each real number of an input, when NaN and Inf are placed. nonfinite.go says why.
enum Recode { ITSELF, ONE, NOT_FINITE, SIGN, SIGN_OF_INF };

// What becomes of an element as it is read. Of an integer's magnitude, `width` bits from `lowest` on are kept.
struct Reading {
    Recode recode;
    int lowest, width;
    bool conjugate;
};

// What has been met in an input: the greatest high word of a finite magnitude, which is 0 only if that is, and flags.
struct Seen {
    unsigned peak, flags;
};
constexpr unsigned SAW_NAN = 1, SAW_INF = 2, INF_HIGH_WORD = 0x7ff00000;

// An input, with zeros on either side of each row; `operand` in core/convolution.
struct Source {
    Lines lines;
    int origin;  // the column at position 0
    Reading reading;
    double scale;
    Seen* seen;
};

__device__ inline unsigned long long magnitude(long long value, DType dtype) {
    return value < 0 && dtype != UINT64 ? 0ull - value : value;
}

// One thread's reading of a Source. NaN and Inf read as zero, and are noted.
class Reader {
  public:
    __device__ explicit Reader(const Source& source) : source(source) {}

    // Calls body(dtype) with a constant for read, so that loads of the commonest types can be issued together.
    template <class Body>
    __device__ __forceinline__ void typed(Body body) const {
        if (source.lines.dtype == FLOAT32 && source.reading.recode == ITSELF) {
            body(FLOAT32);
        } else if (source.lines.dtype == FLOAT64 && source.reading.recode == ITSELF) {
            body(FLOAT64);
        } else {
            body(COMPLEX128);  // stands for any type
        }
    }

    __device__ __forceinline__ double2 read(DType dtype, int row, int position) {
        const Lines& lines = source.lines;
        const int col = source.origin + position;
        const bool inside = col >= 0 && col < lines.cols;
        const long long at = lines.index(row, col);
        if (dtype == FLOAT32) return make_double2(admit(inside ? ((const float*)lines.data)[at] : 0.0f), 0);
        if (dtype == FLOAT64) return make_double2(admit(inside ? ((const double*)lines.data)[at] : 0.0), 0);
        const double2 value = inside ? convert(lines.data, at, lines.dtype, source.reading) : make_double2(0, 0);
        return make_double2(admit(value.x), admit(value.y));
    }

    // Few threads get as far as an atomic, since the first to finish raise what the rest compare with.
    __device__ void report() const {
        if (peak > __ldcg(&source.seen->peak)) atomicMax(&source.seen->peak, peak);
        if (flags && (flags & ~__ldcg(&source.seen->flags))) atomicOr(&source.seen->flags, flags);
    }

  private:
    const Source& source;
    unsigned peak = 0, flags = 0;

    __device__ __forceinline__ double admit(double value) {
        const unsigned high = __double2hiint(value) & 0x7fffffff, word = high | (__double2loint(value) != 0);
        const bool finite = high < INF_HIGH_WORD;
        peak = max(peak, finite ? word : 0u);
        flags |= finite ? 0u : word == INF_HIGH_WORD ? SAW_INF : SAW_NAN;
        return finite ? value * source.scale : 0.0;
    }

    __device__ static double recoded(double value, Recode recode) {
        const bool finite = (__double2hiint(value) & 0x7fffffff) < INF_HIGH_WORD;
        if (recode == NOT_FINITE) return !finite;
        return recode == SIGN_OF_INF && finite ? 0 : (value > 0) - (value < 0);
    }

    __device__ __noinline__ static double2 convert(const void* data, long long at, DType dtype, Reading reading) {
        if (reading.recode == ONE) return make_double2(1, 0);
        const void* from = element(data, at, dtype);
        double2 value = make_double2(0, 0);
        if (dtype == COMPLEX128) {
            value = *static_cast<const double2*>(from);
        } else if (dtype == COMPLEX64) {
            const float2 narrow = *static_cast<const float2*>(from);
            value = make_double2(narrow.x, narrow.y);
        } else if (dtype == FLOAT32 || dtype == FLOAT64) {
            value.x = load_real(from, dtype);
        } else {
            const long long whole = load_integer(from, dtype);
            const double limb = magnitude(whole, dtype) >> reading.lowest & ~0ull >> (64 - reading.width);
            value.x = whole < 0 && dtype != UINT64 ? -limb : limb;
        }
        if (reading.conjugate && dtype >= COMPLEX64) value.y = -value.y;
        if (reading.recode == ITSELF) return value;
        return make_double2(recoded(value.x, reading.recode), recoded(value.y, reading.recode));
    }
};

// Rows of results. If it `adds`, the type is FLOAT64, COMPLEX128 or INT64, and a value is added to what is there.
struct Sink {
    Lines lines;
    bool adds;
    int shift;  // of an integer that is added

    __device__ __forceinline__ void write(int row, int col, double2 value) const {
        const long long at = lines.index(row, col);
        if (lines.dtype == FLOAT32) {
            ((float*)lines.data)[at] = float(value.x);
        } else if (lines.dtype == FLOAT64) {
            double& to = ((double*)lines.data)[at];
            to = adds ? to + value.x : value.x;
        } else if (lines.dtype == INT64) {
            unsigned long long &to = ((unsigned long long*)lines.data)[at], whole = __double2ll_rn(value.x);
            to = adds ? to + (whole << shift) : whole;
        } else if (lines.dtype == COMPLEX64) {
            ((float2*)lines.data)[at] = make_float2(float(value.x), float(value.y));
        } else {
            double2& to = ((double2*)lines.data)[at];
            to = adds ? make_double2(to.x + value.x, to.y + value.y) : value;
        }
    }
};
