// What compiled kernels and the grid runner share. It includes no system header, because kernel
// sources are written for NVRTC and may use any name that the C library declares.
#pragma once

namespace cusim {

using Size = decltype(sizeof 0);
using Bits = unsigned long long;

struct Index3 {
  unsigned x, y, z;
};

// One grid runs at a time in the process, so these need no thread-local storage. Being hidden
// saves each access an indirection.
namespace builtin {
[[gnu::visibility("hidden")]] extern Index3 threadIdx, blockIdx, blockDim, gridDim;
[[gnu::visibility("hidden")]] extern unsigned char *dynamic_shared;
}  // namespace builtin

// Work is counted in cycles of one float32 lane.
namespace cost {
constexpr int thread = 64;  // Stands for a thread's straight-line code and its few memory accesses.
constexpr int iteration = 3;
constexpr int unrolled_iteration = 1;
constexpr int barrier = 8;
constexpr int warp_exchange = 4;
constexpr int mma = 4;  // With its exchange, about the rate of an H100's tensor cores.
constexpr int atomic = 16;
constexpr int root = 8;                            // In multiply-adds of the same type.
constexpr int transcendental = 32;                 // Likewise.
[[gnu::visibility("hidden")]] extern int float64;  // One multiply-add on the running card.
}  // namespace cost

// Work left until the runner next looks at the watchdog and lets another thread run.
[[gnu::visibility("hidden")]] extern long long fuel;
[[gnu::cold]] void refuel();

[[gnu::always_inline]] constexpr void count_iteration() {
  if (!__builtin_is_constant_evaluated() && (fuel -= cost::iteration) < 0) refuel();
}

// A loop marked for unrolling is bounded; without the check the host compiler can vectorise it.
[[gnu::always_inline]] constexpr void count_unrolled_iteration() {
  if (!__builtin_is_constant_evaluated()) fuel -= cost::unrolled_iteration;
}

struct BarrierVotes {
  int yes, voters;
};
BarrierVotes block_barrier(bool vote);

// A lane's operands of a tensor-core instruction. Their address is its value in the exchange.
struct Fragments {
  const unsigned *a, *b;
  void *sums;
};

enum class Exchange { sync, shuffle, ballot, match, mma_halves, mma_bits };
Bits warp_exchange(Exchange kind, unsigned mask, Bits value, unsigned source_lane = 0);
unsigned lane();

void sleep_thread(unsigned nanoseconds);
[[noreturn]] void trap();

// Poisons a static __shared__ variable when the first thread of a block reaches its declaration.
bool declare_shared(const volatile void *variable, Size bytes);

struct Kernel {
  const char *name;
  int max_threads;  // From __launch_bounds__; 0 where there are none.
  Size parameter_count;
  const Size *parameter_bytes;
  void (*invoke)(void *const *arguments);
};
bool register_kernel(const Kernel &kernel);

template <class... Parameters>
struct Unpack {
  template <auto function, class... Values>
  static void call(void *const *, Values... values) {
    function(values...);
  }
};

template <class First, class... Rest>
struct Unpack<First, Rest...> {
  template <auto function, class... Values>
  static void call(void *const *arguments, Values... values) {
    Unpack<Rest...>::template call<function>(arguments + 1, values...,
                                             *static_cast<First *>(*arguments));
  }
};

template <auto function, class Signature = decltype(function)>
struct Entry;

template <auto function, class... Parameters>
struct Entry<function, void (*)(Parameters...)> {
  static constexpr Size bytes[] = {sizeof(Parameters)..., 0};

  static bool add(const char *name, int max_threads = 0, int /*min_blocks*/ = 0) {
    return register_kernel({name, max_threads, sizeof...(Parameters), bytes,
                            Unpack<Parameters...>::template call<function>});
  }
};

}  // namespace cusim
