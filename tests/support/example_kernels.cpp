#include "tests/support/example_kernels.h"

#include <cstring>
#include <random>

#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

using sim::LaunchArgument;

template <class T>
LaunchArgument value(T number) {
  const auto bytes = std::bit_cast<std::array<u8, sizeof(T)>>(number);
  return {.bytes = {bytes.begin(), bytes.end()}};
}

/// Random whole numbers below `limit`.
template <class T>
LaunchArgument buffer(std::size_t count, u64 limit = 1) {
  std::mt19937_64 random(count + limit);
  LaunchArgument argument{LaunchArgument::Kind::Buffer, "a buffer", std::vector<u8>(count * sizeof(T))};
  for (std::size_t i = 0; i < count; ++i) {
    const auto number = static_cast<T>(random() % limit);
    std::memcpy(&argument.bytes[i * sizeof(T)], &number, sizeof(T));
  }
  return argument;
}

sim::Grid line(u32 items) { return {1, {items, 1, 1}, {256, 1, 1}}; }
sim::Grid square(u32 side) { return {2, {side, side, 1}, {16, 16, 1}}; }

}  // namespace

std::vector<sim::Launch> exampleLaunches(u32 scale) {
  const u32 n = 1024 * scale * scale;
  const u32 side = 32 * scale;
  const u32 order = 16 * divideUp(3 * scale, 4);
  const LaunchArgument local{.kind = LaunchArgument::Kind::Local, .size = 1024};
  return {{"saxpy",
           line(8 * n),
           {value(2.5F), buffer<float>(u64{8} * n, 1000), buffer<float>(u64{8} * n, 999), value(8 * n - 5)}},
          {"matmul",
           square(order),
           {buffer<float>(u64{order} * order, 100), buffer<float>(u64{order} * order, 99),
            buffer<float>(u64{order} * order), value(order)}},
          {"reduce", line(2 * n), {buffer<i32>(u64{2} * n, 1 << 20), buffer<i32>(n / 128), local}},
          {"scan", line(n), {buffer<u32>(n, 1 << 30), local}},
          {"histogram", line(n / 2), {buffer<u8>(u64{8} * n, 256), value(8 * n - 3), buffer<u32>(256)}},
          {"mandelbrot", square(side), {buffer<u32>(n), value(2.5F / static_cast<float>(side)), value(128U)}},
          {"hash", line(n), {buffer<u64>(n, ~u64{0}), value(16U)}},
          {"stencil", square(2 * side), {buffer<float>(u64{4} * n, 1000), buffer<float>(u64{4} * n)}}};
}

std::string exampleSource(const sim::Launch& launch) {
  return readFile(LOCKSTEP_SOURCE_DIR "/examples/kernels/" + launch.kernel + ".cl");
}

std::string buffersOf(const sim::Launch& launch) {
  std::string bytes;
  for (const LaunchArgument& argument : launch.arguments) {
    if (argument.kind == LaunchArgument::Kind::Buffer)
      bytes.append(argument.bytes.begin(), argument.bytes.end());
  }
  return bytes;
}

}  // namespace lockstep::test
