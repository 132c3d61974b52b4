// Runs both kernels of the file that it is given under the checks, and prints the results and the findings.
#include <lockstep/sim.h>

#include <iostream>

namespace {

namespace sim = lockstep::sim;

template <class T>
T must(lockstep::Result<T> result) {
  if (result) return *std::move(result);
  std::cerr << result.error().toString() << '\n';
  std::exit(1);
}

void show(const sim::LaunchReport& report) {
  std::cout << report.findings.size() << " found\n";
  for (const sim::Finding& finding : report.findings) {
    std::cout << nameOf(finding.kind) << ": " << finding.message << '\n';
    for (const sim::Finding::Side& side : finding.sides)
      std::cout << side.line << ": " << side.text << ' ' << side.buffer << '+' << side.offset << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const sim::Device gpu = must(sim::Device::open("tonga"));
  const sim::DeviceModule module = must(gpu.loadFile(argv[1], {.checks = true}));
  const sim::DeviceBuffer in = must(gpu.upload(std::array{1, 2, 3, 4}, "in"));
  const sim::DeviceBuffer middle = must(gpu.allocate(16, "middle"));
  const sim::DeviceBuffer out = must(gpu.allocate(16, "out"));
  const sim::LaunchSize size{{4, 1, 1}, {4, 1, 1}};
  show(must(module.launch("produce", size, {in, middle, 4})));
  show(must(module.launch("consume", size, {middle, out})));
  for (const int value : must(out.read<int>())) std::cout << value << ' ';
}
