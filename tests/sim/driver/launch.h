// A queued kernel: its time on the virtual clock, the watchdog and the check for overruns.
#pragma once

#include "state.h"

namespace cusim {

// Copies the arguments, which the caller may reuse at once.
void queue_launch(const std::shared_ptr<Stream> &stream, const Grid &grid, void *const *arguments);

}  // namespace cusim
