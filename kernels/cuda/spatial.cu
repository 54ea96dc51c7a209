// Builds a tree of bounding boxes over dense rows. core/spatial/gpu.go launches these, with a sort after each keys kernel.
#include "spatial.cuh"

constexpr int THREADS = 256;
// The points that each lane samples to choose a segment's axis.
constexpr int SAMPLES = 2;

// The points in their order so far, in segments of 2^bits.
struct Segments {
    const void* points;
    const unsigned* order;  // null before the first sort
    long long count;
    int dims, bits;

    __device__ unsigned index(long long place) const { return order ? order[place] : unsigned(place); }

    // Reads a point, as all NaN if any coordinate is, or if there is none in that place.
    template <class T>
    __device__ void load(long long place, T (&point)[MOST_DIMS]) const {
        bool spoilt = place >= count;
        const T* row = static_cast<const T*>(points) + (spoilt ? 0 : index(place)) * (long long)dims;
#pragma unroll
        for (int dim = 0; dim < MOST_DIMS; dim++) point[dim] = dim < dims ? row[dim] : T(0);
#pragma unroll
        for (int dim = 0; dim < MOST_DIMS; dim++) spoilt |= isnan(point[dim]);
#pragma unroll
        for (int dim = 0; dim < MOST_DIMS; dim++) point[dim] = spoilt ? T(__uint_as_float(0x7fc00000)) : point[dim];
    }
};

// What the metric multiplies a length by in each dimension.
struct Stretch {
    double factors[MOST_DIMS];
};

// The axis along which a segment is sorted, and a finite coordinate among those of its points.
struct Cut {
    double origin;
    long long axis;
};

__device__ inline long long thread_from(long long first) { return (first + blockIdx.x) * THREADS + threadIdx.x; }

// A warp chooses the axis on which a sample of its segment is widest. The sample is irregular, lest it follow a lattice.
template <class T>
__device__ void choose_cut(long long thread, const Segments& all, const Stretch& stretch, Cut* cuts) {
    const long long start = thread / WIDTH << all.bits, length = min(1ll << all.bits, all.count - start);
    if (length <= 0) return;
    const unsigned lane = threadIdx.x % WIDTH;
    T sample[SAMPLES][MOST_DIMS];
#pragma unroll
    for (int i = 0; i < SAMPLES; i++) all.load(start + __umulhi((lane * SAMPLES + i + 1) * 0x9e3779b9u, unsigned(length)), sample[i]);
    Cut cut = {0, 0};
    double widest = 0;
#pragma unroll
    for (int dim = 0; dim < MOST_DIMS; dim++) {
        if (dim >= all.dims) continue;
        T low = sample[0][dim], high = low;
#pragma unroll
        for (int i = 1; i < SAMPLES; i++) low = fmin(low, sample[i][dim]), high = fmax(high, sample[i][dim]);
        for (int other = 1; other < WIDTH; other *= 2) {
            low = fmin(low, __shfl_xor_sync(ALL_LANES, low, other)), high = fmax(high, __shfl_xor_sync(ALL_LANES, high, other));
        }
        const double width = (double(high) - low) * stretch.factors[dim];
        if (width > widest) widest = width, cut = {isfinite(sample[0][dim]) ? sample[0][dim] : 0.0, dim};
    }
    if (lane == 0) cuts[thread / WIDTH] = cut;
}

// Keys order by segment and then by coordinate, with NaN last. A float64 coordinate gives up its low bits to the segment's
// number, so it is counted from the origin: the points of a tight cluster then still differ.
__device__ inline unsigned long long sort_key(unsigned long long segment, int, float coordinate, double) {
    const unsigned bits = __float_as_uint(coordinate);
    return segment << 32 | (isnan(coordinate) ? ~0u : bits >> 31 ? ~bits : bits | 1u << 31);
}
__device__ inline unsigned long long sort_key(unsigned long long segment, int segment_bits, double coordinate, double origin) {
    const unsigned long long bits = __double_as_longlong(coordinate - origin);
    return segment << (64 - segment_bits) | (isnan(coordinate) ? ~0ull : bits >> 63 ? ~bits : bits | 1ull << 63) >> segment_bits;
}

// Before the first sort it also writes the order.
template <class T>
__device__ void make_key(long long place, const Segments& all, const Cut* cuts, unsigned long long* keys, unsigned* order) {
    if (place >= all.count) return;
    const Cut cut = cuts[place >> all.bits];
    T point[MOST_DIMS], coordinate = 0;
    all.load(place, point);
#pragma unroll
    for (int dim = 0; dim < MOST_DIMS; dim++) coordinate = dim == cut.axis ? point[dim] : coordinate;
    keys[place] = sort_key(place >> all.bits, 64 - __clzll((all.count - 1) >> all.bits | 1), coordinate, cut.origin);
    if (!all.order) order[place] = unsigned(place);
}

// A thread fills one place of a leaf.
template <class T>
__device__ void fill_leaf(long long place, const Segments& all, const BoxTree& tree) {
    const int group = int(place / WIDTH), lane = int(place % WIDTH);
    if (group >= tree.groups(0)) return;
    T point[MOST_DIMS];
    all.load(place, point);
#pragma unroll
    for (int dim = 0; dim < MOST_DIMS; dim++) {
        if (dim < tree.dims) tree.low<T>(0, group)[dim * WIDTH + lane] = point[dim];
    }
    tree.least(0, group)[lane] = place < all.count ? all.index(place) : NO_POINT;
}

// A thread fits one box of a level round a group of the level below. fmin and fmax pass over NaN.
template <class T>
__device__ void fit_box(long long thread, const BoxTree& tree, int level) {
    const int below = int(thread), group = below / WIDTH, lane = below % WIDTH;
    if (group >= tree.groups(level)) return;
    const int parts = below < tree.groups(level - 1) ? WIDTH : 0;
    for (int dim = 0; dim < tree.dims; dim++) {
        const T* from = tree.low<T>(level - 1, below) + dim * WIDTH;
        T low = __uint_as_float(0x7fc00000), high = low;
        for (int i = 0; i < parts; i++) low = fmin(low, from[i]), high = fmax(high, from[tree.to_high(level - 1) + i]);
        T* to = tree.low<T>(level, group) + dim * WIDTH + lane;
        to[0] = low, to[tree.to_high(level)] = high;
    }
    unsigned least = NO_POINT;
    for (int i = 0; i < parts; i++) least = min(least, tree.least(level - 1, below)[i]);
    tree.least(level, group)[lane] = least;
}

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)
#define KERNELS(type, T)                                                                                                       \
    KERNEL spatial_cuts_##type(long long first, Segments segments, Stretch stretch, Cut* cuts) {                               \
        choose_cut<T>(thread_from(first), segments, stretch, cuts);                                                            \
    }                                                                                                                          \
    KERNEL spatial_keys_##type(long long first, Segments segments, const Cut* cuts, unsigned long long* keys, unsigned* order) { \
        make_key<T>(thread_from(first), segments, cuts, keys, order);                                                          \
    }                                                                                                                          \
    KERNEL spatial_leaves_##type(long long first, Segments segments, BoxTree tree) {                                           \
        fill_leaf<T>(thread_from(first), segments, tree);                                                                      \
    }                                                                                                                          \
    KERNEL spatial_boxes_##type(long long first, BoxTree tree, int level) { fit_box<T>(thread_from(first), tree, level); }

KERNELS(float32, float)
KERNELS(float64, double)
