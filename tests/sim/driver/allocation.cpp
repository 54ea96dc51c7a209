#include "allocation.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <new>
#include <random>

#include "grid.h"

namespace cusim {
namespace {

constexpr size_t alignment = 256;

size_t padded(size_t bytes) {
  if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
  return (bytes + alignment - 1) / alignment * alignment;
}

// Each canary differs, so copying one overrun to another shows. No byte is 0 or poison, and the
// floats they spell are of modest size, so adding to one shows too.
std::vector<unsigned char> plant_canary(unsigned char *begin, unsigned char *end) {
  static std::atomic<unsigned> planted;
  std::minstd_rand random(++planted);
  for (unsigned char *at = begin; at < end; ++at) {
    const bool holds_exponent = reinterpret_cast<uintptr_t>(at) % 4 == 3;
    *at = holds_exponent ? 0xc0 : 0x80 + random() % 0x7f;
  }
  return {begin, end};
}

}  // namespace

Allocation::Allocation(size_t bytes, platform::GuardedPages::Placement placement)
    : pages_(padded(bytes) + alignment, placement),
      data_(pages_.end() - padded(bytes)),
      front_(plant_canary(pages_.begin(), data_)),
      rear_(plant_canary(data_ + bytes, pages_.end())) {
  std::fill_n(data_, bytes, poison_byte);
}

bool Allocation::canaries_intact() const {
  return std::equal(front_.begin(), front_.end(), pages_.begin()) &&
         std::equal(rear_.begin(), rear_.end(), pages_.end() - rear_.size());
}

}  // namespace cusim
