// Convolution by overlap-save in float64. core/convolution/gpu_kernels.go launches this.
//
// The one kernel is a pass over many transforms, and its arguments say which of its phases run. Where a transform is
// a single tile, all run in one launch and the spectrum never leaves shared memory.
#include "convolution_io.cuh"
#include "fft.cuh"

using fft::OWN;
using fft::THREADS;

// The windows of the signal that are transformed, and the outputs that each gives.
struct OverlapSave {
    int length_levels, per_row;
    int hop, lead;  // a window's first `lead` results are spoilt by wrapping around; the next `hop` are outputs
    bool is_real;   // a window is twice the transform's length: its second half goes in the imaginary parts
};

__device__ inline int own(int i) { return threadIdx.x + i * THREADS; }

__device__ void read_window(fft::Tile& tile, fft::Pass pass, OverlapSave windows, int window, Reader source) {
    const int row = window / windows.per_row, start = window % windows.per_row * windows.hop;
    source.typed([&](DType dtype) {
        if (windows.is_real) {
#pragma unroll
            for (int i = 0; i < OWN; i++) {
                const int at = start + pass.index(own(i));
                const double early = source.read(dtype, row, at).x;
                tile[own(i)] = make_double2(early, source.read(dtype, row, at + (1 << windows.length_levels)).x);
            }
        } else {
#pragma unroll 1
            for (int i = 0; i < OWN; i++) tile[own(i)] = source.read(dtype, row, start + pass.index(own(i)));
        }
    });
    source.report();
}

__device__ void write_window(fft::Tile& tile, fft::Pass pass, OverlapSave windows, int window, const Sink& out,
                             double2 factors) {
    const int row = window / windows.per_row, start = window % windows.per_row * windows.hop;
    const int outputs = min(windows.hop, out.lines.cols - start);
#pragma unroll 2
    for (int i = 0; i < OWN; i++) {
        const double2 raw = tile[own(i)];
        const double2 value = make_double2(raw.x * factors.x * factors.y, raw.y * factors.x * factors.y);
        const int early = pass.index(own(i)) - windows.lead, late = early + (1 << windows.length_levels);
        if (early >= 0 && early < outputs) out.write(row, start + early, value);
        if (windows.is_real && late >= 0 && late < outputs) out.write(row, start + late, make_double2(value.y, 0));
    }
}

// The pass reads `from`, or without it the signal; goes forward if asked; multiplies by `filter` and adds `sum`,
// if given; goes back if asked; and writes `to`, or without it `out`. Outputs are multiplied by two factors, whose
// product need not be a float64. The plan keeps a chunk's values below 2^30.
extern "C" __global__ void __launch_bounds__(THREADS, 3)
    convolve_pass(long long first, const double2* roots, OverlapSave windows, int done, int levels, Source signal,
                  const double2* from, bool forward, const double2* filter, const double2* sum, bool inverse,
                  double2* to, Sink out, double factor, double second_factor) {
    __shared__ fft::Tile tile;

    // Locate.
    const int block = int(first) + blockIdx.x, length_levels = windows.length_levels;
    const int tile_levels = length_levels - fft::TILE_LEVELS;
    const int window = block >> tile_levels, base = window << length_levels;
    const fft::Pass pass(length_levels, done, levels, block & ((1 << tile_levels) - 1));
    tile.start_at(pass.node(fft::RIGHT_ANGLE));

    // Load.
    if (from) {
#pragma unroll
        for (int i = 0; i < OWN; i++) tile[own(i)] = from[base + pass.index(own(i))];
    } else {
        read_window(tile, pass, windows, window, Reader(signal));
    }

    // Transform, multiply, and transform back.
    if (forward) tile.forward(roots, levels);
    if (filter) {
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            const int at = pass.index(own(i));
            const double2 product = fft::times(tile[own(i)], filter[at]);
            tile[own(i)] = sum ? make_double2(sum[base + at].x + product.x, sum[base + at].y + product.y) : product;
        }
    }
    if (inverse) tile.inverse(roots, levels);

    // Store.
    if (to) {
#pragma unroll
        for (int i = 0; i < OWN; i++) to[base + pass.index(own(i))] = tile[own(i)];
    } else {
        write_window(tile, pass, windows, window, out, make_double2(factor, second_factor));
    }
}
