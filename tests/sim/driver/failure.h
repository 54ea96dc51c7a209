// How the inside of a driver call gives up. Nothing is thrown across the C interface.
#pragma once

#include <cuda.h>

namespace cusim {

struct Failure {
  CUresult error;
  const char *reason;
  bool misuse;  // The caller's bug, which counts as a violation.
};

// For what a correct program may meet, or probe for.
inline void refuse_unless(bool condition, CUresult error, const char *reason) {
  if (!condition) throw Failure{error, reason, false};
}

// For what a correct program never does.
inline void require(bool condition, CUresult error, const char *reason) {
  if (!condition) throw Failure{error, reason, true};
}

template <class T>
T &non_null(T *pointer) {
  require(pointer, CUDA_ERROR_INVALID_VALUE, "null pointer");
  return *pointer;
}

}  // namespace cusim
