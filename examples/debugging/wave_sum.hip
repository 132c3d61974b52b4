// Adds the numbers 1 to 64 by shuffles. It takes for granted that 64 work-items are one wave.
#include <hip/hip_runtime.h>

__global__ void total(int* result) {
  int sum = threadIdx.x + 1;
  for (int distance = 32; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
  if (threadIdx.x == 0) *result = sum;
}
