// Kernels with a bug each, which the simulator must expose.

extern "C" __global__ void off_by_one(const float *in, float *out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= count) out[i] = in[i];
}

extern "C" __global__ void write_at(char *base, long long offset) { base[offset] = 0; }

extern "C" __global__ void read_at(char *base, long long offset) { *base = base[offset]; }

extern "C" __global__ void write_vector_at(char *base, long long offset) {
  *reinterpret_cast<float2 *>(base + offset) = make_float2(1, 2);
}

extern "C" __global__ void missing_barrier(int *out, int step) {
  __shared__ int tile[64];
  const int i = threadIdx.x;
  tile[i] = i;
  out[blockIdx.x * 64 + i] = i + step >= 0 && i + step < 64 ? tile[i + step] : 0;
}

extern "C" __global__ void deadlock() {
  if (threadIdx.x == 0) {
    __syncthreads();
  } else {
    __syncwarp();
  }
}

extern "C" __global__ void endless(volatile int *never_zero) {
  while (*never_zero) {
  }
}

__device__ __noinline__ int recurse(volatile int *caller) {
  volatile int local = *caller;
  return local ? recurse(&local) + local : 0;
}

extern "C" __global__ void overflow_stack(int *never_zero) { *never_zero = recurse(never_zero); }
