// A product of half-precision matrices by MFMA and WMMA, beside plain loops on one thread of the host.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <random>

#include "tests/bench/bench.h"
#include "tests/support/gpu_compilers.h"
#include "tests/support/programs.h"

namespace lockstep::bench {
namespace {

constexpr u32 kSize = 512;
constexpr std::size_t kElements = std::size_t{kSize} * kSize;
constexpr int kRounds = 5;

using Halves = std::vector<_Float16>;

/// The loops as the definition has them, on factors that were widened first. B is stored by columns.
void multiplyByDefinition(const float* a, const float* b, float* __restrict c) {
  for (std::size_t i = 0; i < kSize; ++i) {
    for (std::size_t j = 0; j < kSize; ++j) {
      float sum = 0;
      for (std::size_t k = 0; k < kSize; ++k) sum += a[i * kSize + k] * b[j * kSize + k];
      c[i * kSize + j] = sum;
    }
  }
}

/// In the order that the compiler can vectorise. B is stored by rows.
void multiplyByRows(const float* a, const float* b, float* __restrict c) {
  std::fill_n(c, kElements, 0);
  for (std::size_t i = 0; i < kSize; ++i) {
    for (std::size_t k = 0; k < kSize; ++k) {
      for (std::size_t j = 0; j < kSize; ++j) c[i * kSize + j] += a[i * kSize + k] * b[k * kSize + j];
    }
  }
}

template <class Work>
Job onProcessorTime(Work work) {
  return [work] {
    const std::clock_t start = std::clock();
    work();
    return Cost{static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC};
  };
}

sim::LaunchArgument argumentOf(sim::LaunchArgument::Kind kind, const void* data, std::size_t size) {
  const auto* bytes = static_cast<const u8*>(data);
  return {kind, "a matrix", {bytes, bytes + size}};
}

}  // namespace

void compareMatrixProducts() {
  std::mt19937 random(1);
  std::array<Halves, 2> halves{Halves(kElements), Halves(kElements)};
  for (Halves& matrix : halves) {
    for (_Float16& element : matrix)
      element = static_cast<_Float16>(std::uniform_real_distribution<float>(-1, 1)(random));
  }
  const std::vector<float> a(halves[0].begin(), halves[0].end());
  const std::vector<float> columns(halves[1].begin(), halves[1].end());
  std::vector<float> rows(kElements);
  for (std::size_t i = 0; i < kElements; ++i) rows[i] = columns[i % kSize * kSize + i / kSize];
  std::vector<float> expected(kElements);

  std::printf("\n%-17s %8s %22s %22s\n", "512-cubed halves", "ms", "this / C, by definition",
              "this / C, vectorised");
  for (const char* name : {"gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1201"}) {
    const targets::TargetSpec& gpu = *targets::find(name);
    const auto launcher =
        orThrow(test::OpenClBuild(gpu, test::readFile(LOCKSTEP_SOURCE_DIR "/tests/bench/matrix_product.cl"))
                    .loadLlcs());
    const u32 lanes = gpu.gpu.waveLanes;
    using Kind = sim::LaunchArgument::Kind;
    sim::Launch launch{.kernel = "product",
                       .grid = {.global = {kSize / 32 * lanes, kSize / 32, 1}, .local = {lanes, 1, 1}},
                       .arguments = {argumentOf(Kind::Buffer, halves[0].data(), 2 * kElements),
                                     argumentOf(Kind::Buffer, halves[1].data(), 2 * kElements),
                                     argumentOf(Kind::Buffer, rows.data(), 4 * kElements),
                                     argumentOf(Kind::Value, &kSize, 4)}};
    const std::vector<Cost> costs =
        leastCosts({onProcessorTime([&] { orThrow(launcher->launch(launch)); }),
                    onProcessorTime([&] { multiplyByDefinition(a.data(), columns.data(), expected.data()); }),
                    onProcessorTime([&] { multiplyByRows(a.data(), rows.data(), expected.data()); })},
                   kRounds);
    std::vector<float> actual(kElements);
    std::memcpy(actual.data(), launch.arguments[2].bytes.data(), 4 * kElements);
    if (!std::ranges::equal(actual, expected, [](float x, float y) { return std::abs(x - y) < 1e-3; }))
      throw std::runtime_error(std::string("the matrix product is wrong on ") + name);
    std::printf("%-17s %8.0f %22.2f %22.2f\n", name, 1e3 * costs[0].seconds,
                costs[0].seconds / costs[1].seconds, costs[0].seconds / costs[2].seconds);
  }
}

}  // namespace lockstep::bench
