// Kernels without bugs.

extern __shared__ __align__(16) unsigned char dynamic_shared[];

constexpr int block_threads = 256;

template <class T>
__device__ __forceinline__ T warp_sum(T value) {
  for (int delta = 16; delta > 0; delta /= 2) value += __shfl_down_sync(~0u, value, delta);
  return value;
}

template <class T>
__device__ void block_sum(const T *in, long long count, T *total) {
  __shared__ T partial[block_threads / 32];
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  const T sum = warp_sum(i < count ? in[i] : T(0));
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  const T all = warp_sum(threadIdx.x < block_threads / 32 ? partial[threadIdx.x] : T(0));
  if (threadIdx.x == 0) atomicAdd(total, all);
}

#define SUM(T)                                                   \
  extern "C" __global__ void __launch_bounds__(block_threads, 2) \
      sum_##T(const T *in, long long count, T *total) {          \
    block_sum(in, count, total);                                 \
  }
SUM(int)
SUM(double)

extern "C" __global__ void fill(char value, char *out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = value;
}

extern "C" __global__ void reverse(int *values) {
  int *tile = reinterpret_cast<int *>(dynamic_shared);
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

extern "C" __global__ void coordinates(int *out) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int i = block * blockDim.x * blockDim.y * blockDim.z + thread;
  out[i] += i;
}

// One warp; eight results for each lane.
extern "C" __global__ void collectives(unsigned *out) {
  const unsigned lane = threadIdx.x;
  out += 8 * lane;
  out[0] = __ballot_sync(~0u, lane % 2);
  out[1] = __match_any_sync(~0u, lane / 4);
  out[2] = __shfl_up_sync(~0u, lane, 3, 8);
  out[3] = __shfl_xor_sync(~0u, lane, 5);
  out[4] = lane < 16 ? __shfl_sync(0xffffu, lane, 2) : __shfl_sync(0xffff0000u, lane, 2, 16);
  out[5] = __syncthreads_count(lane < 7);
  out[6] = 2 * __any_sync(~0u, lane == 9) + __all_sync(~0u, lane != 9);
  out[7] = __brev(lane + 1);
}

extern "C" __global__ void wait_for_last_thread(volatile int *flag) {
  if (threadIdx.x == blockDim.x - 1) *flag = 1;
  while (*flag == 0) {
  }
}

extern "C" __global__ void circle(double2 *out) {
  double sine, cosine;
  sincospi((int(threadIdx.x) - 16) / 6.0, &sine, &cosine);
  out[threadIdx.x] = make_double2(cosine, sine);
}

// Does 16 * rounds multiply-adds in each thread.
extern "C" __global__ void work(double *out, long long rounds) {
  double sums[16] = {};
  for (long long round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 16; ++i) sums[i] = fma(sums[i], 0.5, double(i));
  }
  double total = 0;
  for (double sum : sums) total += sum;
  *out = total;
}

struct Strided {
  int count, stride;
  char *first;
};

extern "C" __global__ void fill_strided(char value, Strided array) {
  if (int(threadIdx.x) < array.count) array.first[int(threadIdx.x) * array.stride] = value;
}
