// Runs two kernels on a simulated GPU. The second has a bug, which the checks find.
#include <lockstep/sim.h>

#include <iostream>

namespace sim = lockstep::sim;

constexpr const char* kSource = R"(
kernel void squares(global int* out) {
  const int i = get_global_id(0);
  out[i] = i * i;
}
kernel void differences(global const int* in, global int* out) {
  const int i = get_global_id(0);
  out[i] = in[i + 1] - in[i];
})";

template <class T>
T must(lockstep::Result<T> result) {
  if (result) return *std::move(result);
  std::cerr << result.error().toString() << '\n';
  std::exit(1);
}

int main() {
  const sim::Device gpu = must(sim::Device::open("tonga"));
  const sim::DeviceModule module = must(gpu.load(kSource, "steps.cl", {.checks = true}));
  const sim::DeviceBuffer squares = must(gpu.allocate(64 * sizeof(int), "squares"));
  const sim::DeviceBuffer steps = must(gpu.allocate(64 * sizeof(int), "steps"));

  const sim::LaunchSize size{.global = {64, 1, 1}, .local = {64, 1, 1}};
  must(module.launch("squares", size, {squares}));
  const sim::LaunchReport report = must(module.launch("differences", size, {squares, steps}));

  std::cout << "steps[3] = " << must(steps.read<int>())[3] << '\n';
  for (const sim::Finding& finding : report.findings)
    std::cout << "line " << finding.sides[0].line << ": " << finding.message << '\n';
}
