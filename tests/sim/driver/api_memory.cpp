// Allocating, pinning and freeing.
#include "call.h"
#include "queue.h"
#include "regions.h"

using namespace cusim;

namespace {

using Kind = Region::Kind;
using Placement = platform::GuardedPages::Placement;

Gauge &gauge_of(const Region &region) {
  return region.on_device() ? region.card->device_bytes : region.card->pinned_bytes;
}

size_t free_bytes(const Card &card, bool with_hidden) {
  const size_t used =
      card.device_bytes.level + (with_hidden || !card.held_hidden ? card.held_bytes : 0);
  return card.model.memory_bytes - std::min(used, card.model.memory_bytes);
}

void add_region(Region region) {
  const auto shared = std::make_shared<Region>(std::move(region));
  driver().regions.emplace(shared->start, shared);
  gauge_of(*shared).add(shared->bytes);
}

void remove_region(const Region &region) {
  gauge_of(region).level -= region.bytes;
  driver().regions.erase(uintptr_t{region.start});
}

uintptr_t allocate(Lock &lock, Kind kind, size_t bytes) {
  Card &card = healthy_card();
  require(bytes > 0, CUDA_ERROR_INVALID_VALUE, "allocation of no bytes");
  const auto check_room = [&] {
    refuse_unless(kind != Kind::device || bytes <= free_bytes(card, true), CUDA_ERROR_OUT_OF_MEMORY,
                  "the card is full");
  };
  check_room();
  std::unique_ptr<Allocation> allocation;
  {
    const Unlocked unlocked(lock);
    const platform::DeviceAccess access;
    allocation = std::make_unique<Allocation>(
        bytes, kind == Kind::device ? Placement::device : Placement::isolated);
  }
  check_room();  // Another thread may have taken it meanwhile.
  const auto start = reinterpret_cast<uintptr_t>(allocation->data());
  add_region({&card, context_stack().back(), kind, start, bytes, std::move(allocation)});
  return start;
}

bool still_to_run(const Mark &mark) { return !reached(mark) && !mark.stream->card->sticky_error; }

// As in CUDA, this waits for the card. Unlike CUDA it frees on a poisoned card too, so that tests
// can look for leaks after a fault.
void release(Lock &lock, Kind kind, uintptr_t start) {
  Card &card = current_card();
  const auto region = region_at(start);
  require(region && region->start == start &&
              (kind == Kind::device ? region->on_device() : region->kind == kind),
          kind == Kind::host_registered ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED
                                        : CUDA_ERROR_INVALID_VALUE,
          "not the start of such memory");
  require(kind != Kind::device || region->card == &card, CUDA_ERROR_INVALID_VALUE,
          "memory of another card");
  if (std::any_of(region->uses.begin(), region->uses.end(), still_to_run)) {
    ++driver().violations;
    trace("pinned memory", CUDA_SUCCESS, "released while queued copies use it");
  }
  for (const Mark &use : std::vector(region->uses)) wait_for(lock, use);
  wait_for_card(lock, card);
  if (region_at(start) == region) remove_region(*region);
  card.check_healthy();
}

}  // namespace

std::shared_ptr<Region> cusim::region_at(uintptr_t address) {
  const auto after = driver().regions.upper_bound(address);
  if (after == driver().regions.begin()) return nullptr;
  const auto &region = std::prev(after)->second;
  return address - region->start < region->bytes ? region : nullptr;
}

void cusim::remove_regions(const std::function<bool(const Region &)> &doomed) {
  for (auto at = driver().regions.begin(); at != driver().regions.end();) {
    const Region &region = *(at++)->second;
    if (doomed(region)) remove_region(region);
  }
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  return call("cuMemGetInfo", [&](Lock &) {
    const Card &card = healthy_card();
    if (free) *free = free_bytes(card, false);
    if (total) *total = card.model.memory_bytes;
  });
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes) {
  return call("cuMemAlloc", [&](Lock &lock) {
    CUdeviceptr &result = non_null(pointer);
    result = allocate(lock, Kind::device, bytes);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t bytes, unsigned flags) {
  return call("cuMemAllocManaged", [&](Lock &lock) {
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, CUDA_ERROR_INVALID_VALUE,
            "unknown flags");
    CUdeviceptr &result = non_null(pointer);
    result = allocate(lock, Kind::managed, bytes);
  });
}

// The memory is ready at once, and cuMemFree frees it.
CUresult cuMemAllocAsync(CUdeviceptr *pointer, size_t bytes, CUstream stream) {
  return call("cuMemAllocAsync", [&](Lock &lock) {
    find_stream(healthy_card(), stream);
    CUdeviceptr &result = non_null(pointer);
    result = allocate(lock, Kind::device, bytes);
    region_at(result)->context = nullptr;
  });
}

CUresult cuMemFree(CUdeviceptr pointer) {
  return releasing_call("cuMemFree", [&](Lock &lock) {
    if (pointer) release(lock, Kind::device, pointer);
  });
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  return call("cuMemHostAlloc", [&](Lock &lock) {
    constexpr unsigned known =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    require(!(flags & ~known), CUDA_ERROR_INVALID_VALUE, "unknown flags");
    void *&result = non_null(pointer);
    result = reinterpret_cast<void *>(allocate(lock, Kind::host_allocated, bytes));
  });
}

CUresult cuMemFreeHost(void *pointer) {
  return releasing_call("cuMemFreeHost", [&](Lock &lock) {
    if (pointer) release(lock, Kind::host_allocated, reinterpret_cast<uintptr_t>(pointer));
  });
}

CUresult cuMemHostRegister(void *pointer, size_t bytes, unsigned flags) {
  return call("cuMemHostRegister", [&](Lock &) {
    Card &card = healthy_card();
    constexpr unsigned known =
        CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_READ_ONLY;
    require(pointer && bytes > 0 && !(flags & ~known), CUDA_ERROR_INVALID_VALUE,
            "empty range or unknown flags");
    refuse_unless(platform::is_mapped(pointer, bytes), CUDA_ERROR_INVALID_VALUE, "unmapped memory");
    const auto start = reinterpret_cast<uintptr_t>(pointer);
    const auto next = driver().regions.lower_bound(start);
    refuse_unless(
        !region_at(start) && (next == driver().regions.end() || next->first - start >= bytes),
        CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "overlaps pinned memory");
    add_region({&card, context_stack().back(), Kind::host_registered, start, bytes, nullptr});
  });
}

CUresult cuMemHostUnregister(void *pointer) {
  return releasing_call("cuMemHostUnregister", [&](Lock &lock) {
    release(lock, Kind::host_registered, reinterpret_cast<uintptr_t>(pointer));
  });
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr pointer) {
  return call("cuPointerGetAttribute", [&](Lock &) {
    require_initialised();
    const auto region = region_at(pointer);
    refuse_unless(region != nullptr, CUDA_ERROR_INVALID_VALUE, "pageable memory");
    const bool separate = driver().profile->separate_addresses && region->kind == Kind::host_registered;
    const CUdeviceptr shift = separate ? CUdeviceptr{1} << 50 : 0;
    switch (attribute) {
      case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        non_null(static_cast<CUdeviceptr *>(value)) = pointer + shift;
        break;
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        non_null(static_cast<unsigned *>(value)) =
            region->on_device() ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
        break;
      case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        non_null(static_cast<unsigned *>(value)) = region->kind == Kind::managed;
        break;
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        non_null(static_cast<int *>(value)) = int(region->card - driver().cards);
        break;
      case CU_POINTER_ATTRIBUTE_CONTEXT:
        non_null(static_cast<CUcontext *>(value)) =
            region->context ? region->context->handle() : nullptr;
        break;
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        non_null(static_cast<CUdeviceptr *>(value)) = region->start + shift;
        break;
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        non_null(static_cast<size_t *>(value)) = region->bytes;
        break;
      default: throw Failure{CUDA_ERROR_INVALID_VALUE, "this attribute is not simulated", true};
    }
  });
}
