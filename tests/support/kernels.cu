// Kernels that stand for a user's. The simulated driver has them compiled in.
#define KERNEL(name, ...) \
    extern "C" __global__ void name([[maybe_unused]] long long first, [[maybe_unused]] long long count, __VA_ARGS__)
#define ITEM (blockIdx.x * (long long)blockDim.x + threadIdx.x)

KERNEL(saxpy, float a, const float *x, float *y) {
    if (ITEM < count) y[ITEM] = fmaf(a, x[ITEM], y[ITEM]);
}

KERNEL(add_position, const long long *x, long long *out) {
    if (ITEM < count) out[ITEM] = 3 * x[ITEM] + first + ITEM;
}

// Copies items of any size, and adds 1 to each byte of a third array of that size.
KERNEL(copy_and_count, long long bytes, const unsigned char *x, unsigned char *out, unsigned char *counts) {
    if (ITEM >= count) return;
    for (long long at = ITEM * bytes; at < (ITEM + 1) * bytes; at++) {
        out[at] = x[at];
        counts[at]++;
    }
}

KERNEL(look_up, const double *table, const int *index, double *out) {
    if (ITEM < count) out[ITEM] = table[index[ITEM]];
}

// A block for each item: the n x n outer product of a window of n values with itself plus 1.
KERNEL(outer, int n, const double *windows, double *out) {
    extern __shared__ __align__(8) unsigned char dynamic_shared[];
    double *window = (double *)dynamic_shared;
    for (int j = threadIdx.x; j < n; j += blockDim.x) window[j] = windows[blockIdx.x * (long long)n + j];
    __syncthreads();
    for (int at = threadIdx.x; at < n * n; at += blockDim.x) {
        out[blockIdx.x * (long long)n * n + at] = window[at / n] * (window[at % n] + 1);
    }
}

struct Pair {
    double real, imaginary;
};

KERNEL(scalars, signed char a, unsigned short b, int c, long long d, float e, double f, Pair g, double *out) {
    if (ITEM >= count) return;
    const double values[] = {(double)a, (double)b, (double)c, (double)d, e, f, g.real, g.imaginary};
    for (int i = 0; i < 8; i++) out[8 * ITEM + i] = values[i];
}

extern "C" __global__ void __launch_bounds__(64) block_size(long long first, long long count, int *out) {
    if (ITEM < count && (first + ITEM) % 2 == 0) out[ITEM] = blockDim.x;
}

// Takes scale * steps[i] steps that no compiler can shorten. Each squares the state modulo 2^32 and adds 1.
KERNEL(churn, int scale, const int *steps, unsigned *state) {
    if (ITEM >= count) return;
    unsigned value = state[ITEM];
    for (long long left = (long long)scale * steps[ITEM]; left > 0; left--) value = value * value + 1;
    state[ITEM] = value;
}

// ---- Mistakes ----

KERNEL(one_too_many, const float *x, float *out) {
    if (ITEM <= count) out[ITEM] = x[ITEM];
}

KERNEL(one_too_many_in_place, const float *x, float *y) {
    if (ITEM <= count) y[ITEM] += x[ITEM];
}

KERNEL(no_bound, const float *x, float *out) { out[ITEM] = x[ITEM]; }

KERNEL(adds_first, const float *x, float *out) {
    if (ITEM < count) out[first + ITEM] = x[ITEM];
}

// Adds 1 to each item, but the item `culprit` does so `distance` items away.
KERNEL(stray, long long culprit, long long distance, float *y) {
    if (ITEM < count) y[ITEM + (first + ITEM == culprit ? distance : 0)] += 1;
}

extern "C" __global__ void short_count(int, int, float *) {}

__global__ void mangled(long long, long long, float *) {}
