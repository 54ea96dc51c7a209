// Initialisation and devices.
#include <cstdio>

#include "call.h"
#include "platform.h"
#include "regions.h"

using namespace cusim;

namespace {

Profile configured_profile() {
  const auto profile = driver().profile ? driver().profile : profile_from_environment();
  require(profile.has_value(), CUDA_ERROR_INVALID_VALUE, "a CUSIM_ variable has a bad value");
  return *profile;
}

int attribute_of(const CardModel &card, CUdevice device, CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return card.architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return card.architecture % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return card.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return card.clock_khz;
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: return card.watchdog_seconds > 0;
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: return card.float64_ratio;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
      return card.busy ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH: return max_pitch_bytes;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return warp_threads;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return max_block_threads;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return card.architecture == 89 ? 1536 : 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: return max_block_extent.x;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return max_block_extent.y;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return max_block_extent.z;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return max_grid_extent.x;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y: return max_grid_extent.y;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return max_grid_extent.z;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return default_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return card.optin_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY: return 1 << 16;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return device + 1;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT: return 2;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED: return 1;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
    case CU_DEVICE_ATTRIBUTE_TCC_DRIVER:
    case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
    case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID: return 0;
    default: throw Failure{CUDA_ERROR_INVALID_VALUE, "this attribute is not simulated", true};
  }
}

}  // namespace

CUresult cuInit(unsigned flags) {
  return call("cuInit", [&](Lock &) {
    driver().init_called = true;
    platform::watch_for_fork();
    require(flags == 0, CUDA_ERROR_INVALID_VALUE, "flags must be 0");
    if (driver().profile) return;
    const Profile profile = configured_profile();
    refuse_unless(!profile.cards.empty(), CUDA_ERROR_NO_DEVICE, "the profile has no card");
    for (size_t i = 0; i < profile.cards.size(); ++i) driver().cards[i].model = profile.cards[i];
    driver().profile = profile;
  });
}

CUresult cuDriverGetVersion(int *version) {
  return call("cuDriverGetVersion",
              [&](Lock &) { non_null(version) = configured_profile().driver_version; });
}

CUresult cuDeviceGetCount(int *count) {
  return call("cuDeviceGetCount", [&](Lock &) {
    require_initialised();
    non_null(count) = int(driver().profile->cards.size());
  });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return call("cuDeviceGet", [&](Lock &) {
    card_at(ordinal);
    non_null(device) = ordinal;
  });
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice device) {
  return call("cuDeviceGetName", [&](Lock &) {
    require(name && capacity > 0, CUDA_ERROR_INVALID_VALUE, "no room for the name");
    std::snprintf(name, capacity, "%s", card_at(device).model.name);
  });
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  return call("cuDeviceTotalMem",
              [&](Lock &) { non_null(bytes) = card_at(device).model.memory_bytes; });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  return call("cuDeviceGetAttribute", [&](Lock &) {
    non_null(value) = attribute_of(card_at(device).model, device, attribute);
  });
}

// NVRTC 12.9 asks the driver for its private compile cache, and crashes if this is not exported.
CUresult cuGetExportTable(const void **table, const CUuuid *) {
  if (table) *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}
