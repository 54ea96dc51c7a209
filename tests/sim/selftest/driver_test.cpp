// Handles, memory, images, injected failures and counters.
#include <cmath>
#include <cstring>

#include "harness.h"

namespace {

CUresult load(const std::string &image) {
  CUmodule module;
  return cuModuleLoadData(&module, image.c_str());
}

// An ELF header as NVRTC 12.9 writes it, with one empty section.
std::string cubin(int architecture) {
  std::string elf = "\177ELF";
  elf.resize(128);
  elf[8] = architecture >= 100 ? 8 : 7;
  elf[18] = char(190);
  elf[40] = 64;
  elf[architecture >= 100 ? 49 : 48] = char(architecture);
  return elf;
}

}  // namespace

CASE(counters_show_leaks) {
  CHECK(cusim_stat(0, "initialised") == 0);
  const Gpu gpu;
  const CUdeviceptr device = gpu.upload(std::vector<char>(1000));
  char *host = gpu.pinned(300);
  const CUevent event = gpu.record();
  CUmodule module;
  OK(cuModuleLoadData(&module, ptx("fill").c_str()));
  const std::map<std::string, double> live{
      {"device_bytes", 1000}, {"allocations", 1}, {"pinned_bytes", 300}, {"streams", 1},
      {"events", 1},          {"modules", 1},     {"retains", 1},        {"context_depth", 1}};
  for (const auto &[name, count] : live) CHECK(cusim_stat(0, name.c_str()) == count);
  OK(cuMemFree(device));
  OK(cuMemFreeHost(host));
  OK(cuEventDestroy(event));
  OK(cuModuleUnload(module));
  OK(cuStreamDestroy(gpu.stream));
  OK(cuCtxPopCurrent(nullptr));
  CHECK(cusim_stat(0, "retains") == 1);
  for (const auto &[name, count] : live)
    CHECK(name == "retains" || cusim_stat(0, name.c_str()) == 0);
  OK(cuDevicePrimaryCtxRelease(0));
  CHECK(cusim_stat(0, "retains") == 0 && cusim_stat(0, "initialised") == 1);
  CHECK(cusim_stat(0, "peak_device_bytes") == 1000 && cusim_stat(0, "bytes_up") == 1000);
  cusim_reset_stats();
  CHECK(cusim_stat(0, "peak_device_bytes") == 0 && cusim_stat(0, "bytes_up") == 0);
  CHECK(std::isnan(cusim_stat(0, "no such figure")));
}

CASE(misuse_is_refused_and_counted) {
  const Gpu first("twins", 0);
  const CUdeviceptr device = first.allocate(8);
  char host[16] = {};
  CHECK(cuMemcpyHtoDAsync(device + 1, host, 8, first.stream) == CUDA_ERROR_INVALID_VALUE);
  CHECK(cuMemFree(device + 1) == CUDA_ERROR_INVALID_VALUE);
  OK(cuMemHostRegister(host, 8, 0));
  OK(cuMemcpyDtoHAsync(host, device, 8, first.stream));
  OK(cuMemHostUnregister(host));
  OK(cuCtxPopCurrent(nullptr));
  CHECK(first.wait() == CUDA_ERROR_INVALID_CONTEXT);
  const Gpu second("twins", 1);
  CHECK(first.wait() == CUDA_ERROR_INVALID_HANDLE);
  CHECK(cuMemsetD8Async(device, 0, 8, second.stream) == CUDA_ERROR_INVALID_VALUE);
  CHECK(cusim_stat(0, "violations") == 6);
  second.queue("fill", {1, 1}, 'x', device, 1);
  CHECK(second.wait() == CUDA_ERROR_ILLEGAL_ADDRESS);
}

CASE(pinned_ranges) {
  const Gpu gpu;
  char host[64];
  const auto address = reinterpret_cast<CUdeviceptr>(host);
  size_t bytes;
  OK(cuMemHostRegister(host + 16, 32, 0));
  CHECK(cuMemHostRegister(host, 17, 0) == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  CHECK(cuPointerGetAttribute(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address + 48) ==
        CUDA_ERROR_INVALID_VALUE);
  OK(cuPointerGetAttribute(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address + 47));
  CHECK(bytes == 32);
}

CASE(rectangles) {
  const Gpu gpu;
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  copy.srcHost = "abcdef";
  copy.srcPitch = 3;
  copy.srcXInBytes = 1;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.dstDevice = gpu.upload(std::vector(6, '.'));
  copy.dstPitch = 4;
  copy.WidthInBytes = copy.Height = 2;
  OK(cuMemcpy2DAsync(&copy, gpu.stream));
  CHECK(std::memcmp(gpu.download<char>(copy.dstDevice, 6).data(), "bc..ef", 6) == 0);
  copy.dstPitch = 5;
  CHECK(cuMemcpy2DAsync(&copy, gpu.stream) == CUDA_ERROR_INVALID_VALUE);
}

CASE(held_memory) {
  setenv("CUSIM_MEMORY", "1000", 1);
  const Gpu gpu;
  CUdeviceptr pointer;
  size_t free, total;
  for (int hidden : {0, 1}) {
    cusim_hold_memory(0, 600, hidden);
    OK(cuMemGetInfo(&free, &total));
    CHECK(free == (hidden ? 1000 : 400) && total == 1000);
    CHECK(cuMemAlloc(&pointer, 401) == CUDA_ERROR_OUT_OF_MEMORY);
  }
  cusim_hold_memory(0, 0, 0);
  OK(cuMemAlloc(&pointer, 1000));
}

CASE(injection) {
  cusim_fail_at(1, CUDA_ERROR_UNKNOWN, 0);
  CHECK(cuInit(0) == CUDA_ERROR_UNKNOWN && cusim_calls() == 1);
  const Gpu gpu;
  cusim_fail_at(2, CUDA_ERROR_UNKNOWN, 0);
  const CUdeviceptr device = gpu.allocate(8);
  const char *name;
  OK(cuGetErrorName(CUDA_ERROR_LAUNCH_TIMEOUT, &name));
  CHECK(name == std::string("CUDA_ERROR_LAUNCH_TIMEOUT") && !*cusim_failed_call());
  CHECK(cuMemFree(device) == CUDA_ERROR_UNKNOWN && cusim_stat(0, "allocations") == 0);
  CHECK(cusim_failed_call() == std::string("cuMemFree"));
  OK(gpu.wait());
  cusim_fail_at(1, CUDA_ERROR_LAUNCH_FAILED, 1);
  CHECK(cuStreamQuery(gpu.stream) == CUDA_ERROR_LAUNCH_FAILED);
  CHECK(gpu.wait() == CUDA_ERROR_LAUNCH_FAILED);
}

CASE(reset_kills_handles) {
  const Gpu gpu;
  unsigned long long before, after;
  const CUdeviceptr device = gpu.allocate(8);
  OK(cuCtxGetId(gpu.context, &before));
  OK(cuDevicePrimaryCtxReset(0));
  CHECK(gpu.wait() == CUDA_ERROR_CONTEXT_IS_DESTROYED);
  OK(cuCtxGetId(Gpu().context, &after));
  CHECK(after != before);
  CHECK(gpu.wait() == CUDA_ERROR_INVALID_HANDLE);
  CHECK(cuMemFree(device) == CUDA_ERROR_INVALID_VALUE);
}

CASE(images_must_suit_card_and_driver) {
  setenv("CUSIM_DRIVER_VERSION", "12020", 1);
  const Gpu gpu("display+compute", 0);
  OK(load(cubin(80)));
  for (int other : {75, 90, 120}) CHECK(load(cubin(other)) == CUDA_ERROR_NO_BINARY_FOR_GPU);
  OK(load(ptx("fill", "8.2", 89)));
  CHECK(load(ptx("fill", "8.2", 90)) == CUDA_ERROR_NO_BINARY_FOR_GPU);
  CHECK(load(ptx("fill", "8.3")) == CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  CHECK(load("nonsense") == CUDA_ERROR_INVALID_IMAGE);
  CUmodule module;
  CUfunction function;
  OK(cuModuleLoadData(&module, ptx("fill").c_str()));
  CHECK(cuModuleGetFunction(&function, module, "reverse") == CUDA_ERROR_NOT_FOUND);
}

CASE(profiles_without_a_card) {
  setenv("CUSIM_PROFILE", "no-card", 1);
  CHECK(cuInit(0) == CUDA_ERROR_NO_DEVICE);
  setenv("CUSIM_PROFILE", "misspelt", 1);
  CHECK(cuInit(0) == CUDA_ERROR_INVALID_VALUE);
}

CASE(nvrtc_is_told_there_is_no_cache) {
  const CUuuid id{};
  const void *table = &id;
  CHECK(cuGetExportTable(&table, &id) == CUDA_ERROR_NOT_SUPPORTED && !table);
}
