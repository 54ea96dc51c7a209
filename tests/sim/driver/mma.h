// The tensor cores: mma.sync with the shapes m16n8k16 for halves and m16n8k256 for bits.
#pragma once

#include "grid.h"

namespace cusim {

void multiply_halves(const Fragments (&lanes)[warp_threads]);
void multiply_bits(const Fragments (&lanes)[warp_threads]);

}  // namespace cusim
