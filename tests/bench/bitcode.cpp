// What bitcode saves: against text for a large program, and against LLVM's quickest code generator for an
// application that holds a module.
#include <cmath>
#include <cstdio>
#include <sstream>

#include "jit/support/strings.h"
#include "tests/bench/bench.h"
#include "tests/support/programs.h"

namespace lockstep::bench {
namespace {

void compareWithText(const Processor& processor) {
  const std::string text = irOf(test::kDuktape, processor);
  const std::string bitcode = keptPath(cat(test::kDuktape.name, '.', processor.name, ".bc"));
  update(bitcode, {text}, {"llvm-as-19", text});
  const std::array objects{keptPath("text.o"), keptPath("bitcode.o")};
  const std::vector<Cost> costs =
      leastCosts({process(withOutput(lockstepCommand(text, processor), objects[0])),
                  process(withOutput(lockstepCommand(bitcode, processor), objects[1]))},
                 15);
  if (test::readFile(objects[0]) != test::readFile(objects[1]))
    throw std::runtime_error("text and bitcode give different objects");
  std::printf("Duktape for %s to an object, whole process, one thread\n", processor.name);
  std::printf("  from text %.1f ms, from bitcode %.1f ms: %.2f times faster\n", 1e3 * costs[0].seconds,
              1e3 * costs[1].seconds, costs[0].seconds / costs[1].seconds);
}

void compareFromModules() {
  std::puts("From an LLVMModuleRef to callable code, with writing the bitcode, warm, one thread");
  std::puts("                 instructions  LLJIT -O0       Lockstep -O0    with its optimiser");
  std::array<double, 2> logSums{};
  int count = 0;
  for (const test::WholeProgram& program : test::kFrontEndPrograms) {
    if (std::string_view(program.suffix) != ".c") continue;
    const std::string module = keptPath(cat(program.name, ".module.bc"));
    update(module, {program.source()},
           {"clang-19", "-O2", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", program.source()});
    const std::string output = test::outputOf({LOCKSTEP_BINARY_DIR "/from_module", module, "100"});
    const std::size_t figures = output.rfind("least:");
    const std::string printed = output.substr(0, figures / 3);
    if (printed.empty() || output.substr(0, figures) != cat(printed, printed, printed))
      throw std::runtime_error(cat("the builds of ", module, " print different things"));
    std::string label;
    unsigned instructions = 0;
    std::array<double, 3> seconds{};
    std::istringstream(output.substr(figures)) >> label >> instructions >> seconds[0] >> seconds[1] >>
        seconds[2];
    std::printf("  %-14s %12u %7.2f ms", program.name, instructions, 1e3 * seconds[2]);
    for (const int way : {0, 1}) {
      std::printf(" %9.2f ms %5.1f", 1e3 * seconds[way], seconds[2] / seconds[way]);
      logSums[way] += std::log(seconds[2] / seconds[way]);
    }
    std::puts("");
    ++count;
  }
  std::printf("  Lockstep is %.1f times faster, and %.1f times with its optimiser (geometric means)\n\n",
              std::exp(logSums[0] / count), std::exp(logSums[1] / count));
}

}  // namespace

void compareBitcode(const Selection& selection) {
  compareWithText(selection.processors[0]);
  compareFromModules();
}

}  // namespace lockstep::bench
