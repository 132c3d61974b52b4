// Faults that only the source shows, in the form of faults.cl.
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
