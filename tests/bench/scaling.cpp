// What ten times the input costs.
#include <cstdio>
#include <fstream>
#include <regex>
#include <sstream>

#include "jit/support/strings.h"
#include "tests/bench/bench.h"
#include "tests/support/large_modules.h"
#include "tests/support/programs.h"

namespace lockstep::bench {
namespace {

/// `jobOf` takes the factor: 0, 1 or 10.
void measureGrowth(const std::string& name, const std::function<Job(int)>& jobOf) {
  constexpr double kMebibyte = 1 << 20;
  const std::vector<Cost> costs = leastCosts({jobOf(0), jobOf(1), jobOf(10)}, 3);
  const Cost small{costs[1].seconds - costs[0].seconds, costs[1].bytes - costs[0].bytes};
  const Cost large{costs[2].seconds - costs[0].seconds, costs[2].bytes - costs[0].bytes};
  std::printf("  %-24s %7.1f ms %7.1f ms  %4.1f times the time %7.1f MiB %7.1f MiB  %4.1f times the memory\n",
              name.c_str(), 1e3 * small.seconds, 1e3 * large.seconds, large.seconds / small.seconds,
              small.bytes / kMebibyte, large.bytes / kMebibyte, large.bytes / small.bytes);
}

}  // namespace

void measureScaling(const Selection& selection) {
  std::puts("Ten times the input, less the cost of the least one");
  for (const test::Growth& growth : test::growths()) {
    const auto measureOn = [&](const std::string& name, const char* target) {
      measureGrowth(name, [&](int factor) {
        const std::string path = keptPath(cat("scaling-", factor, ".ll"));
        std::ostringstream module;
        writeModule(module, growth, std::max(growth.usualSize * factor, 1));
        std::ofstream out(path);
        for (int copy = 1; copy < growth.copies; ++copy)
          out << std::regex_replace(module.str(), std::regex("@f"), cat("@f", copy)) << '\n';
        out << module.view();
        return process(withOutput(lockstepCommand(path, {.target = target}), keptPath("scratch.o")));
      });
    };
    if (*growth.targets == '\0') measureOn(growth.name, selection.processors[0].target);
    std::istringstream targets(growth.targets);
    for (std::string target; targets >> target;) measureOn(cat(growth.name, ", ", target), target.c_str());
  }
  const std::string kernel = keptPath("scaling-kernel.ll");
  std::ofstream(kernel) << R"(define amdgpu_kernel void @fill(ptr addrspace(1) %out) {
    %group = call i32 @llvm.amdgcn.workgroup.id.x()
    %item = call i32 @llvm.amdgcn.workitem.id.x()
    %first = mul i32 %group, 64
    %i = add i32 %first, %item
    %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
    store i32 %i, ptr addrspace(1) %p
    ret void
  })";
  measureGrowth("a launch", [&](int factor) {
    const int items = std::max(factor << 22, 64);
    return process({test::kLockstep, "launch", kernel, "-f", "fill", "--global", cat(items), "--local", "64",
                    "-j", "1", "--json", "--", cat("i32[0; ", items, ']')});
  });
  std::puts("");
}

}  // namespace lockstep::bench
