// Faults that only the source shows, in the form of faults.cl.
#include <hip/hip_cooperative_groups.h>

#ifdef FIXED
#define BUG(wrong, right) right
#else
#define BUG(wrong, right) wrong
#endif

// launch 4 1 i32[0;4] i32[0] i32[0]
__global__ void fence_of_a_block(int* parts, int* done, int* sum) {
  parts[blockIdx.x] = 1;
  BUG(__threadfence_block(), __threadfence());
  if (atomicAdd(done, 1) == 3) *sum = parts[0] + parts[1];  // finds race
}

// launch 2 1 i32[0] i32[0] i32[0]
__global__ void release_without_acquire(int* data, int* flag, int* out) {
  if (blockIdx.x == 0) {
    *data = 1;
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
  } else if (__atomic_load_n(flag, BUG(__ATOMIC_RELAXED, __ATOMIC_ACQUIRE))) {
    *out = *data;  // finds race
  }
}

// launch 32 32 i32[0;32]
__global__ void wave_barrier_without_fences(int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  BUG(, __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"));
  __builtin_amdgcn_wave_barrier();
  BUG(, __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront"));
  out[threadIdx.x] = tile[31 - threadIdx.x];  // finds race
}

// launch 32 32 i32[0;32] 20
__global__ void shuffle_from_a_finished_lane(int* out, int n) {
  const int i = threadIdx.x;
  if (i >= n) return;
  const int next = __shfl_down(i, 1);  // finds uninitialized
  out[i] = i + BUG(0, 1) < n ? next : 0;
}

// launch 512 128 i32[0;512] u32[0] i32[0]
__global__ void fence_of_one_thread(int* parts, unsigned* done, int* sum) {
  __shared__ bool isLast;
  parts[blockIdx.x * 128 + threadIdx.x] = 1;
  BUG(, __syncthreads());
  if (threadIdx.x == 0) {
    __threadfence();
    isLast = atomicAdd(done, 1) == 3;
  }
  __syncthreads();
  if (isLast) atomicAdd(sum, parts[threadIdx.x]);  // finds race
  if (isLast && threadIdx.x == 5) *done = 0;
}

// launch 256 128 i32[0;128] i32[0] i32[0;128]
__global__ void one_thread_waits(int* data, int* flag, int* out) {
  if (blockIdx.x == 0) {
    data[threadIdx.x] = 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicExch(flag, 1);
    return;
  }
  while (threadIdx.x == 0 && atomicAdd(flag, 0) == 0) continue;
  BUG(, __syncthreads());
  out[threadIdx.x] = data[threadIdx.x];  // finds race
}

// launch 20 1 i32[0;20] i32[0;20] i32[0]
__global__ void chain_of_flags(int* data, int* flags, int* out) {
  const int i = blockIdx.x;
  while (i != 0 && __atomic_load_n(flags + i - 1, __ATOMIC_RELAXED) == 0) continue;
  if (BUG(i != 9, true)) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  data[i] = i;
  __atomic_store_n(flags + i, 1, __ATOMIC_RELEASE);
  if (i == 19) *out = data[0];  // finds race
}

// launch 2 1 i32[0] i32[0;2] i32[0]
__global__ void another_flag(int* data, int* flags, int* out) {
  if (blockIdx.x == 0) {
    *data = 1;
    __threadfence();
    atomicExch(flags, 1);
  } else if (atomicAdd(flags + BUG(1, 0), 1) >= 0) {
    *out = *data;  // finds race
  }
}

// launch 2 1 i32[0] i8[0] i32[0]
__global__ void acquire_of_a_block(int* data, bool* flag, int* out) {
  if (blockIdx.x == 0) {
    *data = 1;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
    __atomic_store_n(flag, true, __ATOMIC_RELAXED);
  } else if (__atomic_load_n(flag, __ATOMIC_RELAXED)) {
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, BUG("workgroup", "agent"));
    *out = *data;  // finds race
  }
}

// launch 128 64 i32[0]
__global__ void atomic_of_a_block(int* count) {
  constexpr int kScope = BUG(__HIP_MEMORY_SCOPE_WORKGROUP, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_add(count, 1, __ATOMIC_RELAXED, kScope);  // finds race
}

// launch 2 1 i32[0] i32[0] i32[0]
__global__ void volatile_flag(int* data, volatile int* flag, int* out) {
  if (blockIdx.x == 0) {
    *data = 1;
    __threadfence();
    BUG(*data = 2, );
    *flag = 1;
  } else if (*flag) {
    *out = *data;  // finds race
  }
}

// launch 128 128 i32[0]
__global__ void lock_in_a_block(int* out) {
  __shared__ int lock, count;
  if (threadIdx.x == 0) lock = count = 0;
  __syncthreads();
  if (threadIdx.x % 64 == 0) {
    while (atomicCAS(&lock, 0, 1) != 0) continue;
    __threadfence_block();
    ++count;  // finds race
    BUG(, __threadfence_block());
    atomicExch(&lock, 0);
  }
  __syncthreads();
  if (threadIdx.x == 0) *out = count;
}

// launch 4 4 f32[1;20] f32[0;16]
__global__ void misaligned_class(const float* in, float4* out) {
  const float4 four = reinterpret_cast<const float4*>(in + BUG(1, 4))[threadIdx.x];  // finds misaligned
  out[threadIdx.x] = four;
}

struct Point {
  __device__ float sum() const { return x + y; }
  float x, y;
};

// launch 1 1 f32[0]
__global__ void unset_behind_a_lambda(float* out) {
  Point point;
  const auto set = [&](float to) { point.x = BUG(, point.y =) to; };
  set(1);
  *out = point.sum();  // finds uninitialized
}

// launch 1 1 f32[0]
__global__ void past_a_scalar(float* out) {
  float one = 1, other = 2;
  const float* pointer = &one;
  *out = pointer[BUG(1, 0)] + other;  // finds out-of-bounds
}

// launch 32 32 i32[0;32]
__global__ void tile_without_sync(int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  BUG(__threadfence(), cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block()).sync());
  out[threadIdx.x] = tile[31 - threadIdx.x];  // finds race
}

// launch 1 1 i32[0]
__global__ void overrun_that_nothing_reads(int* out) {
  int spare[4];
  for (int i = 0; i < BUG(5, 4); ++i) spare[i] = i;  // finds out-of-bounds
  *out = 1;
}
