// Windows on x86-64, as Wine provides it: the system is not told of the fibers' stacks.
#include <windows.h>

#include <atomic>
#include <cstdint>
#include <new>

#include "platform.h"

namespace cusim::platform {
namespace {

std::atomic<DWORD> fiber_thread;
Fiber *fiber_home;
volatile Fault fault;

LONG WINAPI on_fault(EXCEPTION_POINTERS *exception) {
  if (GetCurrentThreadId() != fiber_thread) return EXCEPTION_CONTINUE_SEARCH;
  switch (exception->ExceptionRecord->ExceptionCode) {
    case EXCEPTION_ACCESS_VIOLATION: fault = Fault::address; break;
    // Kernels are compiled so that a misaligned access executes an illegal instruction.
    case EXCEPTION_ILLEGAL_INSTRUCTION: fault = Fault::alignment; break;
    case EXCEPTION_INT_DIVIDE_BY_ZERO:
    case EXCEPTION_INT_OVERFLOW: fault = Fault::arithmetic; break;
    default: return EXCEPTION_CONTINUE_SEARCH;
  }
  exception->ContextRecord->Rsp = reinterpret_cast<DWORD64>(*fiber_home);
  exception->ContextRecord->Rip = reinterpret_cast<DWORD64>(&resume_fiber);
  return EXCEPTION_CONTINUE_EXECUTION;
}

}  // namespace

DeviceAccess::DeviceAccess() = default;
DeviceAccess::~DeviceAccess() = default;

GuardedPages::GuardedPages(size_t least_bytes, Placement placement)
    : bytes_((least_bytes + page_bytes - 1) / page_bytes * page_bytes) {
  if (least_bytes > PTRDIFF_MAX) throw std::bad_alloc();
  const size_t total = bytes_ + 2 * page_bytes;
  void *range = nullptr;
  if (placement != Placement::anywhere) {
    range = VirtualAlloc(isolated_address(total), total, MEM_RESERVE, PAGE_NOACCESS);
  }
  if (!range) range = VirtualAlloc(nullptr, total, MEM_RESERVE, PAGE_NOACCESS);
  if (!range) throw std::bad_alloc();
  begin_ = static_cast<unsigned char *>(range) + page_bytes;
  if (bytes_ > 0 && !VirtualAlloc(begin_, bytes_, MEM_COMMIT, PAGE_READWRITE)) {
    VirtualFree(range, 0, MEM_RELEASE);
    throw std::bad_alloc();
  }
}

GuardedPages::~GuardedPages() { VirtualFree(begin_ - page_bytes, 0, MEM_RELEASE); }

bool is_mapped(const void *address, size_t bytes) {
  uintptr_t at = reinterpret_cast<uintptr_t>(address);
  if (bytes > UINTPTR_MAX - at) return false;
  for (const uintptr_t end = at + bytes; at < end;) {
    MEMORY_BASIC_INFORMATION region;
    if (!VirtualQuery(reinterpret_cast<void *>(at), &region, sizeof region)) return false;
    if (region.State != MEM_COMMIT) return false;
    at = reinterpret_cast<uintptr_t>(region.BaseAddress) + region.RegionSize;
  }
  return true;
}

Fault run_fibers(Fiber *home, Fiber first) {
  fiber_home = home;
  fault = Fault::none;
  void *handler = AddVectoredExceptionHandler(true, on_fault);
  fiber_thread = GetCurrentThreadId();
  switch_fiber(home, first);
  fiber_thread = 0;
  RemoveVectoredExceptionHandler(handler);
  return fault;
}

void watch_for_fork() {}

bool was_forked() { return false; }

}  // namespace cusim::platform
