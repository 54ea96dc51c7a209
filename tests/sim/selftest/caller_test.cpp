// What a program with arrays and streams of its own sees.
#include <setjmp.h>
#include <signal.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <iterator>
#include <thread>

#include "harness.h"

namespace {

template <class T>
T attribute(CUpointer_attribute which, CUdeviceptr pointer) {
  T value;
  OK(cuPointerGetAttribute(&value, which, pointer));
  return value;
}

bool has_protection_keys() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  return std::string(std::istreambuf_iterator<char>(cpuinfo), {}).find(" ospke") != std::string::npos;
}

template <class Access>
bool faults(Access access) {
  static sigjmp_buf before;
  signal(SIGSEGV, [](int) { siglongjmp(before, 1); });
  if (sigsetjmp(before, true)) return true;
  access();
  return false;
}

CUstream blocking_stream() {
  CUstream stream;
  OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  return stream;
}

// Whether an event on the stream completes when it is polled.
bool drains(CUstream stream) {
  CUevent event;
  OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  OK(cuEventRecord(event, stream));
  for (int i = 0; i < 100; ++i) {
    const CUresult result = cuEventQuery(event);
    if (result == CUDA_SUCCESS) return true;
    CHECK(result == CUDA_ERROR_NOT_READY);
  }
  return false;
}

struct Strided {
  int count, stride;
  CUdeviceptr first;
};

}  // namespace

CASE(the_host_cannot_touch_device_memory) {
  const Gpu gpu;
  const CUdeviceptr device = gpu.allocate(1);
  auto *byte = reinterpret_cast<volatile char *>(device);
  const bool guarded = has_protection_keys();
  CHECK(faults([&] { (void)+*byte; }) == guarded);
  gpu.queue("fill", {1, 1}, 'x', device, 1);
  CHECK(gpu.download<char>(device, 1)[0] == 'x');
  CHECK(faults([&] { *byte = 0; }) == guarded);
  std::thread([&] { CHECK(faults([&] { *byte = 0; }) == guarded); }).join();
}

CASE(a_kernels_fault_leaves_device_memory_closed) {
  const Gpu gpu;
  const CUdeviceptr device = gpu.allocate(1);
  gpu.queue("write_at", {1, 1}, device, 1LL << 20);
  CHECK(gpu.wait() == CUDA_ERROR_ILLEGAL_ADDRESS);
  CHECK(faults([&] { *reinterpret_cast<volatile char *>(device) = 0; }) == has_protection_keys());
}

CASE(interior_pointers_are_described_without_a_context) {
  const Gpu gpu("twins", 1);
  const CUdeviceptr device = gpu.allocate(1000), inside = device + 999;
  OK(cuCtxSetCurrent(nullptr));
  CHECK(attribute<unsigned>(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, inside) == CU_MEMORYTYPE_DEVICE);
  CHECK(attribute<int>(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, inside) == 1);
  CHECK(attribute<CUcontext>(CU_POINTER_ATTRIBUTE_CONTEXT, inside) == gpu.context);
  CHECK(attribute<unsigned>(CU_POINTER_ATTRIBUTE_IS_MANAGED, inside) == 0);
  CHECK(attribute<CUdeviceptr>(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, inside) == device);
  CHECK(attribute<size_t>(CU_POINTER_ATTRIBUTE_RANGE_SIZE, inside) == 1000);
  int ordinal;
  CHECK(cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, inside + 1) ==
        CUDA_ERROR_INVALID_VALUE);
  CHECK(cusim_stat(-1, "violations") == 0);
}

CASE(managed_memory_serves_host_and_device) {
  const Gpu gpu;
  CUdeviceptr managed;
  OK(cuMemAllocManaged(&managed, 2, CU_MEM_ATTACH_GLOBAL));
  CHECK(attribute<unsigned>(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, managed) == CU_MEMORYTYPE_DEVICE);
  CHECK(attribute<unsigned>(CU_POINTER_ATTRIBUTE_IS_MANAGED, managed + 1) == 1);
  char *host = reinterpret_cast<char *>(managed);
  host[0] = host[1] = 'a';
  gpu.queue("fill", {1, 1}, 'x', managed, 1);
  CHECK(host[0] == 'a');
  CHECK(gpu.download<char>(managed, 2) == std::vector<char>{'x', 'a'} && host[0] == 'x');
  OK(cuMemFree(managed));
  CHECK(cusim_stat(0, "device_bytes") == 0);
}

CASE(allocations_know_their_context) {
  const Gpu gpu;
  CUdeviceptr pooled;
  OK(cuMemAllocAsync(&pooled, 8, gpu.stream));
  CHECK(attribute<CUcontext>(CU_POINTER_ATTRIBUTE_CONTEXT, pooled) == nullptr);
  CUcontext second, current;
  OK(cuCtxCreate(&second, 0, 0));
  CHECK(second != gpu.context);
  CHECK(attribute<CUcontext>(CU_POINTER_ATTRIBUTE_CONTEXT, gpu.allocate(100)) == second);
  OK(cuCtxDestroy(second));
  OK(cuCtxGetCurrent(&current));
  CHECK(current == gpu.context && cuCtxPushCurrent(second) == CUDA_ERROR_INVALID_CONTEXT);
  CHECK(cusim_stat(0, "device_bytes") == 8 && cusim_stat(0, "retains") == 1);
}

CASE(the_legacy_stream_waits_for_blocking_streams_only) {
  const Gpu gpu, reader;
  const CUdeviceptr device = gpu.allocate(3);
  OK(cuMemcpyHtoD(device, "abc", 3));
  OK(cuMemsetD8Async(device, 'x', 1, gpu.stream));
  OK(cuMemsetD8Async(device + 1, 'y', 1, blocking_stream()));
  CHECK(reader.download<char>(device, 3) == std::vector<char>{'a', 'b', 'c'});
  CHECK(drains(CU_STREAM_LEGACY));
  CHECK(reader.download<char>(device, 3) == std::vector<char>{'a', 'y', 'c'});
  OK(cuMemsetD8Async(device + 2, 'z', 1, blocking_stream()));
  char host[4] = {};
  OK(cuMemcpyDtoH(host, device, 3));
  CHECK(host == std::string("ayz"));
}

CASE(each_thread_has_its_own_default_stream) {
  const Gpu gpu;
  const CUdeviceptr device = gpu.allocate(1);
  OK(cuMemsetD8Async(device, 'x', 1, CU_STREAM_PER_THREAD));
  std::thread([&] {
    OK(cuCtxSetCurrent(gpu.context));
    CHECK(drains(CU_STREAM_PER_THREAD));
  }).join();
  CHECK(gpu.download<char>(device, 1)[0] == '\xff');
  CHECK(drains(CU_STREAM_PER_THREAD));
  CHECK(gpu.download<char>(device, 1)[0] == 'x');
}

CASE(a_held_stream_waits_for_its_release) {
  const Gpu gpu;
  const CUdeviceptr device = gpu.allocate(1);
  const CUstream held = blocking_stream();
  CHECK(cusim_hold_stream(held) == CUDA_SUCCESS);
  OK(cuMemsetD8Async(device, 'x', 1, held));
  CHECK(!drains(held) && !drains(nullptr) && drains(gpu.stream));
  std::atomic<bool> released = false;
  std::thread waiter([&] {
    OK(cuCtxSetCurrent(gpu.context));
    OK(cuStreamSynchronize(held));
    CHECK(released.load());
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(gpu.download<char>(device, 1)[0] == '\xff');
  released = true;
  cusim_release_streams();
  waiter.join();
  CHECK(drains(nullptr) && gpu.download<char>(device, 1)[0] == 'x');
}

CASE(a_capture_is_seen_and_survives_only_if_left_alone) {
  const Gpu gpu;
  const CUstream captured = blocking_stream();
  CUstreamCaptureStatus status;
  CUgraph graph;
  OK(cuStreamBeginCapture(captured, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(cuStreamIsCapturing(captured, &status));
  CHECK(status == CU_STREAM_CAPTURE_STATUS_ACTIVE);
  OK(cuStreamIsCapturing(gpu.stream, &status));
  CHECK(status == CU_STREAM_CAPTURE_STATUS_NONE);
  CHECK(cuStreamIsCapturing(nullptr, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  OK(cuStreamEndCapture(captured, &graph));
  OK(cuGraphDestroy(graph));
  CHECK(cusim_stat(0, "violations") == 0);

  const CUevent event = gpu.record();
  OK(cuStreamBeginCapture(captured, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CHECK(cuEventRecord(event, nullptr) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  CHECK(cuStreamEndCapture(captured, &graph) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  CHECK(drains(captured));
}

CASE(a_struct_may_point_into_an_allocation_of_its_own_card) {
  const CUdeviceptr elsewhere = Gpu("twins", 1).allocate(5);
  const Gpu gpu("twins", 0);
  const CUdeviceptr device = gpu.upload<char>({'a', 'b', 'c', 'd', 'e'});
  gpu.queue("fill_strided", {1, 32}, 'x', Strided{2, -2, device + 3});
  CHECK(gpu.download<char>(device, 5) == std::vector<char>{'a', 'x', 'c', 'x', 'e'});
  gpu.queue("fill_strided", {1, 32}, 'x', Strided{2, -2, elsewhere + 3});
  CHECK(gpu.wait() == CUDA_ERROR_ILLEGAL_ADDRESS);
}

CASE(a_streams_handle_can_be_read) {
  const Gpu gpu;
  CHECK(!faults([&] { (void)+*reinterpret_cast<volatile char *>(gpu.stream); }));
}
