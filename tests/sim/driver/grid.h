// Runs a kernel's grid on the calling thread and counts its work.
#pragma once

#include <cuda.h>

#include <string>

#include "abi.h"
#include "profile.h"

namespace cusim {

constexpr unsigned max_block_threads = 1024;
constexpr unsigned warp_threads = 32;
constexpr Index3 max_block_extent{1024, 1024, 64};
constexpr Index3 max_grid_extent{0x7fffffff, 65535, 65535};
constexpr unsigned char poison_byte = 0xff;  // NaN as a float of either width, -1 as an integer.

struct Grid {
  const Kernel *kernel;
  int architecture;  // That the kernel was compiled for.
  Index3 blocks, threads;
  size_t dynamic_shared_bytes;
};

struct GridOutcome {
  CUresult error;
  const char *reason;  // Set where there is an error.
  double cycles;       // Of the card's clock.
};

// Null if no source compiled into this library defines it.
const Kernel *find_kernel(const std::string &name);

// Stops with CUDA_ERROR_LAUNCH_TIMEOUT once the grid has taken more than `cycle_limit`.
GridOutcome run_grid(const Grid &grid, void *const *arguments, const CardModel &card,
                     double cycle_limit);

}  // namespace cusim
