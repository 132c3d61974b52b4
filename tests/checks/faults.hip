// As faults.cl, for what HIP adds: generic pointers, calls, dynamic local memory and more atomics.
#include <hip/hip_runtime.h>

#ifdef FIXED
#define BUG(wrong, right) right
#else
#define BUG(wrong, right) wrong
#endif

// launch 128 128 --shared 512 f32[0;128]
__global__ void dynamic_memory(float* out) {
  extern __shared__ float values[];
  values[threadIdx.x + BUG(1, 0)] = threadIdx.x;  // finds out-of-bounds
  __syncthreads();
  out[threadIdx.x] = values[127 - threadIdx.x];
}

__device__ __attribute__((noinline)) int total(const int* values, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += values[i];
  return sum;
}

// launch 64 64 i32[0;64] 5
__global__ void through_calls(int* out, int n) {
  __shared__ int tile[64];
  int own[6];
  for (int i = 0; i < n + BUG(0, 1); i++) own[i] = i;
  tile[threadIdx.x] = n;
  __syncthreads();
  out[threadIdx.x] = total(own, 6) + total(tile, 64) + total(out + threadIdx.x, 1);  // finds uninitialized
}

// launch 256 128 f32[0;1] f32[1;256]
__global__ void float_atomics(float* out, const float* in) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, in[blockIdx.x * blockDim.x + threadIdx.x]);
  BUG(, __syncthreads());
  if (threadIdx.x == 0) atomicAdd(out, sum);  // finds race
}

// launch 64 64 i32[0;64] 32
__global__ void shuffles(int* out, int n) {
  __shared__ int tile[64];
  if (threadIdx.x < n) tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const int x = ((volatile int*)tile)[threadIdx.x];
  out[threadIdx.x] = __shfl(x, threadIdx.x % (n + BUG(1, 0)));  // finds uninitialized
}

// launch 256 64 i32[0;1] i32[0;1]
__global__ void locked(int* lock, volatile int* count) {
  if (threadIdx.x != 0) return;
  BUG(, while (atomicCAS(lock, 0, 1) != 0){});
  __threadfence();
  *count = *count + 1;  // finds race own
  __threadfence();
  BUG(, atomicExch(lock, 0));
}

// launch 128 128 i32[0;128]
__global__ void two_barriers(int* out) {
  if (threadIdx.x < 64) {
    out[threadIdx.x] = 1;
    BUG(__syncthreads(), );  // finds barrier-divergence
  }
  out[threadIdx.x] += 2;
  __syncthreads();
}

// launch 64 64 i32[0;64] i32[0;1]
__global__ void __launch_bounds__(64) one_wave(int* out, int* last) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
  __syncthreads();
  if (BUG(true, threadIdx.x == 0)) *last = out[63 - threadIdx.x];  // finds race
}

__device__ void publish(int* slot, int value);

// launch 128 128 i32[0;128]
__global__ void one_barrier_by_two_calls(int* out) {
  if (BUG(threadIdx.x < 64, blockIdx.x == 0)) {
    publish(out + threadIdx.x, 1);
    out[threadIdx.x] += 3;
  } else {
    out[threadIdx.x] = 4;
    publish(out + threadIdx.x, 2);
  }
}

__device__ __attribute__((noinline)) void publish(int* slot, int value) {
  *slot = value;
  __syncthreads();  // finds barrier-divergence
}
