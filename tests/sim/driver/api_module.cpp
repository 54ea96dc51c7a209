// Modules, functions and launches.
#include "call.h"
#include "launch.h"
#include "queue.h"

using namespace cusim;

namespace {

unsigned max_threads(const Kernel &kernel) {
  return kernel.max_threads ? kernel.max_threads : max_block_threads;
}

bool within(Index3 extent, Index3 limit) {
  return extent.x - 1 < limit.x && extent.y - 1 < limit.y &&
         extent.z - 1 < limit.z;  // 0 wraps round.
}

CUfunction new_function(const Module &module, const char *name) {
  const auto &entries = module.image.entries;
  refuse_unless(!entries || entries->count(name), CUDA_ERROR_NOT_FOUND,
                "the image has no such kernel");
  const Kernel *kernel = find_kernel(name);
  refuse_unless(kernel, CUDA_ERROR_NOT_FOUND,
                "this kernel's source is not compiled into the simulator");
  const size_t static_bytes = entries ? entries->at(name) : 0;
  refuse_unless(static_bytes <= default_shared_bytes, CUDA_ERROR_INVALID_IMAGE,
                "too much static shared memory");
  const Function function{module.card, kernel, module.image.architecture, static_bytes,
                          default_shared_bytes - static_bytes};
  return driver().functions.add(std::make_shared<Function>(function), driver().serial());
}

int attribute_of(const Function &function, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return max_threads(*function.kernel);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return int(function.static_shared_bytes);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return int(function.max_dynamic_shared_bytes);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return function.card->model.architecture;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return 32;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return 0;
    default: throw Failure{CUDA_ERROR_INVALID_VALUE, "this attribute is not simulated", true};
  }
}

}  // namespace

CUresult cuModuleLoadData(CUmodule *module, const void *data) {
  return call("cuModuleLoadData", [&](Lock &lock) {
    Card &card = healthy_card();
    sleep_unlocked(lock, driver().profile->load_delay_seconds);
    CUmodule &result = non_null(module);
    const Image image = read_image(data, card.model.architecture, driver().profile->driver_version);
    result =
        driver().modules.add(std::make_shared<Module>(Module{&card, image}), driver().serial());
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return releasing_call("cuModuleUnload", [&](Lock &lock) {
    Card &card = current_card();
    const auto unloaded = driver().modules.on(card, module);
    for (const auto &[name, function] : unloaded->functions) driver().functions.remove(function);
    driver().modules.remove(module);
    wait_for_card(lock, card);
    card.check_healthy();
  });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
  return call("cuModuleGetFunction", [&](Lock &) {
    const auto module = driver().modules.on(healthy_card(), handle);
    require(function && name, CUDA_ERROR_INVALID_VALUE, "null pointer");
    if (!module->functions.count(name))
      module->functions.emplace(name, new_function(*module, name));
    *function = module->functions.at(name);
  });
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  return call("cuFuncGetAttribute", [&](Lock &) {
    non_null(value) = attribute_of(*driver().functions.on(healthy_card(), function), attribute);
  });
}

extern "C" CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *bytes) {
  return call("cuFuncGetParamInfo", [&](Lock &) {
    const Kernel &kernel = *driver().functions.on(healthy_card(), handle)->kernel;
    refuse_unless(driver().profile->driver_version >= 12040, CUDA_ERROR_NOT_SUPPORTED, "new in 12.4");
    refuse_unless(index < kernel.parameter_count, CUDA_ERROR_INVALID_VALUE, "no such parameter");
    non_null(offset) = 0;  // Not simulated.
    non_null(bytes) = kernel.parameter_bytes[index];
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return call("cuFuncSetAttribute", [&](Lock &) {
    const Card &card = healthy_card();
    const auto function = driver().functions.on(card, handle);
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) return;  // Only a hint.
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0,
            CUDA_ERROR_INVALID_VALUE, "this attribute cannot be set so");
    refuse_unless(function->static_shared_bytes + value <= size_t(card.model.optin_shared_bytes),
                  CUDA_ERROR_INVALID_VALUE, "more shared memory than the card has");
    function->max_dynamic_shared_bytes = value;
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
  return call("cuLaunchKernel", [&](Lock &) {
    Card &card = healthy_card();
    const auto function = driver().functions.on(card, handle);
    const Grid grid{function->kernel, function->architecture, {grid_x, grid_y, grid_z},
                    {block_x, block_y, block_z}, shared_bytes};
    require(within(grid.blocks, max_grid_extent), CUDA_ERROR_INVALID_VALUE,
            "grid is empty or too large");
    require(within(grid.threads, max_block_extent) &&
                block_x * block_y * block_z <= max_threads(*grid.kernel),
            CUDA_ERROR_INVALID_VALUE, "block is empty or too large");
    require(shared_bytes <= function->max_dynamic_shared_bytes, CUDA_ERROR_INVALID_VALUE,
            "too much shared memory");
    require(!extra || !*extra, CUDA_ERROR_NOT_SUPPORTED, "packed arguments are not simulated");
    queue_launch(find_stream(card, stream), grid, arguments);
  });
}
