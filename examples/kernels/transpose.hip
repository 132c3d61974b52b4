// Transposes a square matrix through a tile in shared memory. `n` is a multiple of 4.
//   lockstep launch transpose.hip -f transpose --global 4,4 --local 4,4 -- 'i32[1; 4, 2; 4, 3; 4, 4; 4]' 'i32[0; 16]' 4
#include <hip/hip_runtime.h>

constexpr int kTile = 4;

__global__ void transpose(const int* from, int* to, int n) {
  __shared__ int tile[kTile][kTile];
  tile[threadIdx.y][threadIdx.x] = from[(blockIdx.y * kTile + threadIdx.y) * n + blockIdx.x * kTile + threadIdx.x];
  __syncthreads();
  to[(blockIdx.x * kTile + threadIdx.y) * n + blockIdx.y * kTile + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
