// When the tensor cores refuse, and how coarsely they add. tests/cases/test_mma.py checks their products.
#include "harness.h"

namespace {

// Runs one product of matrices that hold the same word everywhere, with code for the target.
CUresult multiply(const Gpu &gpu, const char *name, int target, unsigned threads, CUdeviceptr sums,
                  unsigned a = 0, unsigned b = 0) {
  CUmodule module;
  CUfunction function;
  OK(cuModuleLoadData(&module, ptx(name, "7.1", target).c_str()));
  OK(cuModuleGetFunction(&function, module, name));
  OK(gpu.launch(function, {1, threads}, 0LL, 1LL, 1, gpu.upload(std::vector(128, a)),
                gpu.upload(std::vector(64, b)), sums));
  return gpu.wait();
}

}  // namespace

CASE(halves_need_capability_7_5) {
  const Gpu gpu("display+compute", 1);
  CHECK(multiply(gpu, "mma_test_halves", 70, 32, gpu.allocate(512)) == CUDA_ERROR_ILLEGAL_INSTRUCTION);
}

CASE(bits_need_code_for_8_0_even_on_a_newer_card) {
  const Gpu gpu;
  OK(multiply(gpu, "mma_test_halves", 75, 32, gpu.allocate(512)));
  OK(multiply(gpu, "mma_test_bits", 80, 32, gpu.allocate(512)));
  CHECK(multiply(gpu, "mma_test_bits", 75, 32, gpu.allocate(512)) == CUDA_ERROR_ILLEGAL_INSTRUCTION);
}

CASE(tensor_cores_need_a_whole_warp) {
  const Gpu gpu;
  CHECK(multiply(gpu, "mma_test_halves", 90, 31, gpu.allocate(512)) == CUDA_ERROR_ILLEGAL_INSTRUCTION);
}

CASE(tensor_cores_cut_off_each_term_and_the_sum) {
  const Gpu gpu;
  const auto add = [&](float sum, unsigned a, unsigned b) {
    const CUdeviceptr sums = gpu.upload(std::vector(128, sum));
    OK(multiply(gpu, "mma_test_halves", 90, 32, sums, a * 0x10001, b * 0x10001));
    return gpu.download<float>(sums, 1)[0];
  };
  constexpr unsigned one = 0x3c00, two_to_minus_12 = 0x0c00, two_to_minus_11 = 0x1000;
  CHECK(add(1, two_to_minus_12, two_to_minus_12) == 1);
  CHECK(add(1, two_to_minus_12, two_to_minus_11) == 1 + 16 * 0x1p-23f);
  CHECK(add(1 + 7 * 0x1p-23f, one, one) == 17);
  CHECK(add(-1 - 15 * 0x1p-23f, one, one | 0x8000) == -17);
}
