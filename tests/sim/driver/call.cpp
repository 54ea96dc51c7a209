#include "call.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "platform.h"

namespace cusim {
namespace {

const char *error_name(CUresult error) {
  switch (error) {
#define CUSIM_ERROR(name) \
  case name: return #name;
#include "error_names.inc"
#undef CUSIM_ERROR
    default: return nullptr;
  }
}

CUresult injected_error(const char *name) {
  Injection &injection = driver().call_injection;
  if (!injection.fires()) return CUDA_SUCCESS;
  driver().failed_call = name;
  if (injection.sticky) {
    Card *card = context_stack().empty() ? driver().cards : context_stack().back()->card;
    card->poison(injection.error);
  }
  return injection.error;
}

CUresult dispatch(const char *name, bool releases, const std::function<void(Lock &)> &body) {
  if (platform::was_forked()) return CUDA_ERROR_NOT_INITIALIZED;  // As CUDA does, once it had started.
  Lock lock(driver().mutex);
  ++driver().calls;
  const CUresult injected = injected_error(name);
  Failure outcome{};
  try {
    if (!injected || releases) body(lock);
  } catch (const Failure &failure) {
    outcome = failure;
  } catch (const std::bad_alloc &) {
    outcome = {CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory", false};
  }
  driver().violations += outcome.misuse;
  if (injected) outcome = {injected, "injected", false};
  trace(name, outcome.error, outcome.reason);
  return outcome.error;
}

}  // namespace

CUresult call(const char *name, const std::function<void(Lock &)> &body) {
  return dispatch(name, false, body);
}

CUresult releasing_call(const char *name, const std::function<void(Lock &)> &body) {
  return dispatch(name, true, body);
}

void trace(const char *subject, CUresult result, const char *reason) {
  static const char *const setting = std::getenv("CUSIM_TRACE");
  static const bool enabled = setting && std::strcmp(setting, "1") == 0;
  if (!enabled) return;
  const char *name = error_name(result);
  std::fprintf(stderr, "cusim: %s: %s%s%s\n", subject, name ? name : "unknown error",
               reason ? ": " : "", reason ? reason : "");
}

}  // namespace cusim

CUresult cuGetErrorName(CUresult error, const char **name) {
  if (!name) return CUDA_ERROR_INVALID_VALUE;
  *name = cusim::error_name(error);
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
