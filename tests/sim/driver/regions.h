// The table of device and pinned memory.
#pragma once

#include "state.h"

namespace cusim {

constexpr size_t max_pitch_bytes = 0x7fffffff;

// Null for pageable or unmapped memory.
std::shared_ptr<Region> region_at(uintptr_t address);

void remove_regions(const std::function<bool(const Region &)> &doomed);

}  // namespace cusim
