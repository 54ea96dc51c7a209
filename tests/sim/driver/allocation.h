// Memory that the driver hands out.
#pragma once

#include <vector>

#include "platform.h"

namespace cusim {

// Poisoned bytes, aligned as CUDA's are and as close to the rear guard page as that allows.
// Canaries fill the rest of the pages, on both sides. On the device, making and checking them
// takes a DeviceAccess.
class Allocation {
 public:
  Allocation(size_t bytes, platform::GuardedPages::Placement placement);

  unsigned char *data() const { return data_; }
  bool canaries_intact() const;

 private:
  platform::GuardedPages pages_;
  unsigned char *data_;
  std::vector<unsigned char> front_, rear_;
};

}  // namespace cusim
