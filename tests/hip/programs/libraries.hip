// Debian's rocPRIM, which is headers, and its prebuilt rocRAND.
#define FQUALIFIERS __host__ __device__ inline
#include <rocrand/rocrand.h>

#include <algorithm>
#include <numeric>
#include <rocprim/rocprim.hpp>
#include <rocrand/rocrand_philox4x32_10.h>
#include <vector>

#include "scenarios.h"

using Numbers = std::vector<unsigned>;
constexpr unsigned kCount = 5000;
constexpr std::size_t kBytes = kCount * sizeof(unsigned);

static unsigned* upload(const Numbers& numbers) {
  unsigned* copy;
  OK(hipMalloc(&copy, kBytes));
  OK(hipMemcpy(copy, numbers.data(), kBytes, hipMemcpyHostToDevice));
  return copy;
}

static Numbers download(const unsigned* numbers) {
  Numbers copy(kCount);
  OK(hipMemcpy(copy.data(), numbers, kBytes, hipMemcpyDeviceToHost));
  return copy;
}

/// rocPRIM's algorithms first say how much room they need.
template <class Algorithm>
static void withRoom(const Algorithm& algorithm) {
  void* room = nullptr;
  std::size_t size = 0;
  OK(algorithm(room, size));
  OK(hipMalloc(&room, size));
  OK(algorithm(room, size));
  OK(hipFree(room));
}

SCENARIO(primitives) {
  Numbers numbers(kCount);
  for (unsigned i = 0; i < kCount; ++i) numbers[i] = i * 2654435761U;
  unsigned *in = upload(numbers), *out = upload(numbers);
  withRoom([&](void* room, std::size_t& size) { return rocprim::inclusive_scan(room, size, in, out, kCount); });
  Numbers sums(kCount);
  std::partial_sum(numbers.begin(), numbers.end(), sums.begin());
  EXPECT(download(out) == sums);
  withRoom([&](void* room, std::size_t& size) { return rocprim::radix_sort_keys(room, size, in, out, kCount); });
  std::sort(numbers.begin(), numbers.end());
  EXPECT(download(out) == numbers);
}

SCENARIO(randomNumbers) {
  unsigned* out = upload(Numbers(kCount));
  rocrand_generator generator;
  EXPECT(!rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
  EXPECT(!rocrand_set_seed(generator, 2026) && !rocrand_generate(generator, out, kCount));
  // The same generator, on the host.
  rocrand_state_philox4x32_10 state;
  rocrand_init(2026, 0, 0, &state);
  for (const unsigned number : download(out)) EXPECT(number == rocrand(&state));
  EXPECT(!rocrand_destroy_generator(generator));
}

int main(int argc, char** argv) { return runScenario(argc, argv); }
