// Everything that depends on the operating system or the processor.
#pragma once

#include <cstddef>

namespace cusim::platform {

constexpr size_t page_bytes = 4096;

// Whole pages of memory between two inaccessible ones. Throws std::bad_alloc.
class GuardedPages {
 public:
  // An isolated mapping lies gigabytes from any other, so a far stray access faults too.
  enum class Placement { anywhere, isolated };

  GuardedPages(size_t least_bytes, Placement placement);
  ~GuardedPages();
  GuardedPages(const GuardedPages &) = delete;
  GuardedPages &operator=(const GuardedPages &) = delete;

  unsigned char *begin() const { return begin_; }
  unsigned char *end() const { return begin_ + bytes_; }

 private:
  size_t bytes_;
  unsigned char *begin_;
};

bool is_mapped(const void *address, size_t bytes);

// A suspended flow of control: its stack pointer.
using Fiber = void *;

// `stack_top` is 16-byte aligned, and `entry` never returns.
Fiber make_fiber(unsigned char *stack_top, void (*entry)());
extern "C" [[gnu::visibility("hidden")]] void switch_fiber(Fiber *from, Fiber to);

enum class Fault { none, address, alignment, arithmetic };

// Runs `first` until some fiber switches to `*home`, or the processor faults on this thread.
// One thread at a time may call it. Faults of other threads go to the host's handlers.
Fault run_fibers(Fiber *home, Fiber first);

}  // namespace cusim::platform
