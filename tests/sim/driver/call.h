// What every driver call goes through: locking, counting, injected failures and tracing.
#pragma once

#include "state.h"

namespace cusim {

// Runs `body` under the driver's mutex and returns the error of the Failure it throws, if any.
CUresult call(const char *name, const std::function<void(Lock &)> &body);

// The same, except that `body` runs even when a failure is injected.
CUresult releasing_call(const char *name, const std::function<void(Lock &)> &body);

// Prints a line if CUSIM_TRACE=1. `reason` may be null.
void trace(const char *subject, CUresult result, const char *reason);

}  // namespace cusim
