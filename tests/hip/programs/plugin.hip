#include <hip/hip_runtime.h>

__device__ int factor = 7;

extern "C" __global__ void scale(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= factor; }

extern "C" void scaleAll(int* values, int count) { scale<<<1, count>>>(values); }
