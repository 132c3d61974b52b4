// Kernels that call the host.
#include <hip/hip_runtime.h>

#include <cassert>

extern "C" __global__ void talk(const int* p) {
  const int i = threadIdx.x;
  if (p[i] != 0)
    printf("%d: %5.2f|%-4s|%llx|%c|%*d|%hhd|%%|%s\n", i, p[i] / 4.0, "ab", ~0ULL << 36, 'a' + i, 3, -p[i], 257,
           "a text that is longer than the fifty-six bytes of one packet");
}

extern "C" __global__ void insist(const int* p) {
  assert(p[blockIdx.x * blockDim.x + threadIdx.x] == 0);
}

extern "C" __global__ void borrow(int* p) {
  const int i = threadIdx.x;
  int* own = static_cast<int*>(malloc(p[i] * sizeof(int)));
  for (int j = 0; j < p[i]; ++j) own[j] = i + 1;
  __syncthreads();
  int sum = 0;
  for (int j = 0; j < p[i]; ++j) sum += static_cast<volatile int*>(own)[j];
  free(own);
  p[i] = sum;
}
