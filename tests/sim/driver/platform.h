// Everything that depends on the operating system or the processor.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace cusim::platform {

constexpr size_t page_bytes = 4096;

// A hint in a stretch that neither the loader, malloc nor the race detector's shadow uses. Nothing
// is reserved, so a limit on address space is not strained.
inline void *isolated_address(size_t bytes) {
  constexpr uintptr_t base = 0x4000'0000'0000, span = 0x1400'0000'0000;
  constexpr uintptr_t gap = (uintptr_t{37} << 30) + (2 << 20);  // Not a plausible stride.
  static std::atomic<uintptr_t> cursor;
  return reinterpret_cast<void *>(base + cursor.fetch_add(bytes + gap) % span);
}

// Whole pages of memory between two inaccessible ones. Throws std::bad_alloc.
class GuardedPages {
 public:
  // An isolated mapping lies gigabytes from any other, so a far stray access faults too. One on
  // the device is isolated, and faults for every thread that holds no DeviceAccess.
  enum class Placement { anywhere, isolated, device };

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

// Opens device memory to the calling thread alone, with one of the processor's protection keys.
// Where there are none, device memory is open to all.
class DeviceAccess {
 public:
  DeviceAccess();
  ~DeviceAccess();
  DeviceAccess(const DeviceAccess &) = delete;
  DeviceAccess &operator=(const DeviceAccess &) = delete;
};

bool is_mapped(const void *address, size_t bytes);

// Whether this process was forked since an ancestor called watch_for_fork.
void watch_for_fork();
bool was_forked();

// A suspended flow of control: its stack pointer.
using Fiber = void *;

// `stack_top` is 16-byte aligned, and `entry` never returns.
Fiber make_fiber(unsigned char *stack_top, void (*entry)());
extern "C" [[gnu::visibility("hidden"), gnu::sysv_abi]] void switch_fiber(Fiber *from, Fiber to);
// The second half of switch_fiber, where a fault's handler continues with another fiber's stack.
extern "C" [[gnu::visibility("hidden")]] void resume_fiber();

enum class Fault { none, address, alignment, arithmetic };

// Runs `first` until some fiber switches to `*home`, or the processor faults on this thread.
// One thread at a time may call it. Faults of other threads go to the host's handlers.
Fault run_fibers(Fiber *home, Fiber first);

}  // namespace cusim::platform
