// A small test harness. Each case runs in a process of its own, since faults are sticky.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "cusim.h"

inline std::map<std::string, void (*)()> cases;

#define CASE(name)                                                     \
  static void name();                                                  \
  static const bool name##_listed = cases.emplace(#name, name).second; \
  static void name()

inline void check(bool passed, const char *text, const char *file, int line) {
  if (passed) return;
  std::fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
  std::_Exit(1);
}

#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__, __FILE__, __LINE__)
#define OK(...) CHECK((__VA_ARGS__) == CUDA_SUCCESS)

// Enough of a PTX module for the simulator, which reads only its header and entry names.
inline std::string ptx(const std::string &entry, const std::string &version = "7.0",
                       int target = 50) {
  return ".version " + version + "\n.target sm_" + std::to_string(target) + "\n.entry " + entry +
         "(\n";
}

struct Shape {
  unsigned blocks, threads, shared_bytes = 0;
};

// A current context and a stream.
struct Gpu {
  CUcontext context;
  CUstream stream;

  explicit Gpu(const char *profile = "fast", int card = 0) {
    setenv("CUSIM_PROFILE", profile, 1);
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, card));
    OK(cuCtxPushCurrent(context));
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  }

  CUresult wait() const { return cuStreamSynchronize(stream); }

  CUfunction function(const char *name) const {
    CUmodule module;
    CUfunction function;
    OK(cuModuleLoadData(&module, ptx(name).c_str()));
    OK(cuModuleGetFunction(&function, module, name));
    return function;
  }

  template <class... Arguments>
  CUresult launch(CUfunction function, Shape shape, Arguments... arguments) const {
    void *pointers[] = {&arguments..., nullptr};
    return cuLaunchKernel(function, shape.blocks, 1, 1, shape.threads, 1, 1, shape.shared_bytes,
                          stream, pointers, nullptr);
  }

  template <class... Arguments>
  void queue(const char *name, Shape shape, Arguments... arguments) const {
    OK(launch(function(name), shape, arguments...));
  }

  CUdeviceptr allocate(size_t bytes) const {
    CUdeviceptr pointer;
    OK(cuMemAlloc(&pointer, bytes));
    return pointer;
  }

  char *pinned(size_t bytes) const {
    void *pointer;
    OK(cuMemHostAlloc(&pointer, bytes, 0));
    return static_cast<char *>(pointer);
  }

  template <class T>
  CUdeviceptr upload(const std::vector<T> &values) const {
    const CUdeviceptr pointer = allocate(values.size() * sizeof(T));
    OK(cuMemcpyHtoDAsync(pointer, values.data(), values.size() * sizeof(T), stream));
    return pointer;
  }

  template <class T>
  std::vector<T> download(CUdeviceptr pointer, size_t count) const {
    std::vector<T> values(count);
    OK(cuMemcpyDtoHAsync(values.data(), pointer, count * sizeof(T), stream));
    return values;
  }

  CUevent record() const {
    CUevent event;
    OK(cuEventCreate(&event, CU_EVENT_BLOCKING_SYNC));
    OK(cuEventRecord(event, stream));
    return event;
  }

  // The virtual seconds of one launch of the `work` kernel.
  double time_work(Shape shape, long long rounds) const {
    const CUdeviceptr out = allocate(sizeof(double));
    const CUevent start = record();
    queue("work", shape, out, rounds);
    const CUevent end = record();
    float milliseconds;
    OK(cuEventSynchronize(end));
    OK(cuEventElapsedTime(&milliseconds, start, end));
    return milliseconds / 1e3;
  }
};
