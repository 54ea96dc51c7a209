// Copies and fills. A linear copy is a rectangle of one row.
#include <cstring>

#include "call.h"
#include "queue.h"
#include "regions.h"

using namespace cusim;

namespace {

constexpr double bus_bytes_per_second = 25e9;
constexpr double device_bytes_per_second = 1e12;

struct Extent {
  size_t row_bytes, rows;
};

struct Side {
  bool on_device;
  uintptr_t address;
  size_t pitch;
  std::shared_ptr<Region> region = {};  // Null for pageable memory.

  unsigned char *row(size_t index) const {
    return reinterpret_cast<unsigned char *>(address + index * pitch);
  }
};

Side device_side(CUdeviceptr pointer, size_t pitch) { return {true, pointer, pitch}; }
Side host_side(const void *pointer, size_t pitch) {
  return {false, reinterpret_cast<uintptr_t>(pointer), pitch};
}

void locate(Side &side, Extent extent, const Card &card) {
  size_t span;
  require(!__builtin_mul_overflow(extent.rows - 1, side.pitch, &span) &&
              !__builtin_add_overflow(span, extent.row_bytes, &span),
          CUDA_ERROR_INVALID_VALUE, "the range overflows");
  side.region = region_at(side.address);
  const bool is_device = side.region && side.region->kind == Region::Kind::device;
  const bool is_managed = side.region && side.region->kind == Region::Kind::managed;
  require(side.on_device == is_device || is_managed, CUDA_ERROR_INVALID_VALUE,
          "pointer to the wrong kind of memory");
  require(!is_device || side.region->card == &card, CUDA_ERROR_INVALID_VALUE,
          "memory of another card");
  require(side.region ? span <= side.region->start + side.region->bytes - side.address
                      : platform::is_mapped(side.row(0), span),
          CUDA_ERROR_INVALID_VALUE, "the range leaves its allocation");
}

void copy_rows(Lock &lock, const Side &to, const Side &from, Extent extent) {
  const Unlocked unlocked(lock);
  for (size_t i = 0; i < extent.rows; ++i) std::memmove(to.row(i), from.row(i), extent.row_bytes);
}

void note_use(const Side &side, const Mark &mark) {
  if (side.on_device || !side.region) return;
  auto &uses = side.region->uses;
  uses.erase(std::remove_if(uses.begin(), uses.end(), reached), uses.end());
  uses.push_back(mark);
}

// As in CUDA, a pageable source is read before the call returns, and a pageable destination
// written.
void copy(Lock &lock, Side to, Side from, Extent extent, CUstream handle) {
  Card &card = healthy_card();
  const auto stream = find_stream(card, handle);
  const size_t bytes = extent.row_bytes * extent.rows;
  if (extent.row_bytes == 0 || extent.rows == 0) return;
  locate(to, extent, card);
  locate(from, extent, card);
  std::shared_ptr<unsigned char[]> staging;
  if (!from.region) {
    staging.reset(new unsigned char[bytes]);
    const Side staged = host_side(staging.get(), extent.row_bytes);
    copy_rows(lock, staged, from, extent);
    from = staged;
  }
  const Mark done = enqueue(stream, {[&card, to, from, extent, bytes, staging](Lock &lock) {
                              copy_rows(lock, to, from, extent);
                              if (to.on_device == from.on_device)
                                return bytes / device_bytes_per_second;
                              (to.on_device ? card.counters.bytes_up : card.counters.bytes_down) +=
                                  bytes;
                              return bytes / bus_bytes_per_second;
                            }});
  note_use(to, done);
  note_use(from, done);
  if (to.region) return;
  wait_for(lock, done);
  card.check_healthy();
}

// CUDA may return before an upload from pageable memory has arrived. This does not.
void copy_and_wait(Lock &lock, const Side &to, const Side &from, size_t bytes) {
  Card &card = healthy_card();
  // A pageable source is read only after the earlier work, which may write to it.
  wait_for(lock, enqueue(card.default_stream, {}));
  copy(lock, to, from, {bytes, 1}, CU_STREAM_LEGACY);
  wait_for(lock, tail(find_stream(healthy_card(), CU_STREAM_LEGACY)));
  card.check_healthy();
}

Side rectangle_side(CUmemorytype type, const void *host, CUdeviceptr device, size_t x_bytes,
                    size_t y, size_t pitch, Extent extent) {
  require(
      type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED,
      CUDA_ERROR_INVALID_VALUE, "this memory type is not simulated");
  require(pitch <= max_pitch_bytes && (extent.rows <= 1 || x_bytes + extent.row_bytes <= pitch),
          CUDA_ERROR_INVALID_VALUE, "bad pitch");
  Side side = type == CU_MEMORYTYPE_HOST ? host_side(host, pitch) : device_side(device, pitch);
  side.address += y * pitch + x_bytes;
  if (type == CU_MEMORYTYPE_UNIFIED) {
    const auto region = region_at(side.address);
    side.on_device = region && region->on_device();
  }
  return side;
}

}  // namespace

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  return call("cuMemcpyHtoD", [&](Lock &lock) {
    copy_and_wait(lock, device_side(to, bytes), host_side(from, bytes), bytes);
  });
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  return call("cuMemcpyDtoH", [&](Lock &lock) {
    copy_and_wait(lock, host_side(to, bytes), device_side(from, bytes), bytes);
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return call("cuMemcpyHtoDAsync", [&](Lock &lock) {
    copy(lock, device_side(to, bytes), host_side(from, bytes), {bytes, 1}, stream);
  });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return call("cuMemcpyDtoHAsync", [&](Lock &lock) {
    copy(lock, host_side(to, bytes), device_side(from, bytes), {bytes, 1}, stream);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return call("cuMemcpyDtoDAsync", [&](Lock &lock) {
    copy(lock, device_side(to, bytes), device_side(from, bytes), {bytes, 1}, stream);
  });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *description, CUstream stream) {
  return call("cuMemcpy2DAsync", [&](Lock &lock) {
    const CUDA_MEMCPY2D &d = non_null(description);
    const Extent extent{d.WidthInBytes, d.Height};
    copy(lock,
         rectangle_side(d.dstMemoryType, d.dstHost, d.dstDevice, d.dstXInBytes, d.dstY, d.dstPitch,
                        extent),
         rectangle_side(d.srcMemoryType, d.srcHost, d.srcDevice, d.srcXInBytes, d.srcY, d.srcPitch,
                        extent),
         extent, stream);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr pointer, unsigned char value, size_t bytes, CUstream handle) {
  return call("cuMemsetD8Async", [&](Lock &) {
    Card &card = healthy_card();
    const auto stream = find_stream(card, handle);
    if (bytes == 0) return;
    Side to = device_side(pointer, bytes);
    locate(to, {bytes, 1}, card);
    enqueue(stream, {[to, value, bytes](Lock &lock) {
              const Unlocked unlocked(lock);
              std::memset(to.row(0), value, bytes);
              return bytes / device_bytes_per_second;
            }});
  });
}
