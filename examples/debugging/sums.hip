// A whole HIP program that adds each value to its neighbour's. It has one bug.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

constexpr int kCount = 128;

__global__ void pairs(const int* values, int* sums) {
  const int i = threadIdx.x;
  sums[i] = values[i] + values[i + 1];
}

int main() {
  std::vector<int> numbers(kCount, 5);
  int* values;
  int* sums;
  if (hipMalloc(&values, kCount * sizeof(int)) || hipMalloc(&sums, kCount * sizeof(int))) return 2;
  if (hipMemcpy(values, numbers.data(), kCount * sizeof(int), hipMemcpyHostToDevice)) return 2;
  pairs<<<1, kCount>>>(values, sums);
  if (hipMemcpy(numbers.data(), sums, kCount * sizeof(int), hipMemcpyDeviceToHost)) return 2;
  std::printf("first %d, last %d\n", numbers.front(), numbers.back());
  return hipFree(values) || hipFree(sums);
}
