// What compiling costs: a large program, a tiny function, and inputs that grow.
#include <cstdio>
#include <fstream>

#include "jit/support/strings.h"
#include "lockstep/jit.h"
#include "tests/bench/bench.h"
#include "tests/support/programs.h"

namespace lockstep::bench {
namespace {

constexpr double kMebibyte = 1 << 20;

/// A step of a long function: a branch that joins again, a loop, memory and a call. Each step uses the
/// values of the last and of one far before it.
void writeStep(std::ostream& out, int step) {
  constexpr std::string_view kStep = R"(s#:
  %p# = getelementptr i64, ptr %data, i64 #
  %x# = load i64, ptr %p#
  %c# = icmp ult i64 %x#, %v<
  br i1 %c#, label %call#, label %loop#
call#:
  %r# = call i64 @outside(i64 %x#, i64 %v~)
  br label %join#
loop#:
  %i# = phi i64 [ %x#, %s# ], [ %n#, %loop# ]
  %a# = phi i64 [ %v<, %s# ], [ %m#, %loop# ]
  %t# = mul i64 %a#, %seed
  %m# = xor i64 %t#, %i#
  %n# = lshr i64 %i#, 3
  %z# = icmp eq i64 %n#, 0
  br i1 %z#, label %join#, label %loop#
join#:
  %j# = phi i64 [ %r#, %call# ], [ %m#, %loop# ]
  %v# = add i64 %j#, %v~
  store i64 %v#, ptr %p#
  br label %s>
)";
  for (const char c : kStep) {
    switch (c) {
      case '#': out << step; break;
      case '<': out << step - 1; break;
      case '>': out << step + 1; break;
      case '~': out << std::max(step - 20, 0); break;
      default: out << c;
    }
  }
}

std::string writeModule(int functions, int steps) {
  std::string path = keptPath(cat("scaling-", functions, 'x', steps, ".ll"));
  std::ofstream out(path);
  out << "declare i64 @outside(i64, i64)\n";
  for (int function = 0; function < functions; ++function) {
    out << "define i64 @f" << function << "(ptr %data, i64 %seed, i64 %v0) {\n  br label %s1\n";
    for (int step = 1; step <= steps; ++step) writeStep(out, step);
    out << 's' << steps + 1 << ":\n  ret i64 %v" << steps << "\n}\n";
  }
  return path;
}

}  // namespace

void compareCompileTimes(const Selection& selection) {
  const Processor& processor = selection.processors[0];
  const std::string input = irOf(test::kDuktape, processor);
  const std::string output = keptPath("scratch.o");
  const std::vector<Cost> costs = leastCosts({process(withOutput(lockstepCommand(input, processor), output)),
                                              process(withOutput(llcCommand(input, "-O0"), output)),
                                              process(withOutput(llcCommand(input, "-O2"), output))},
                                             3);
  std::printf("Duktape for %s: text to object, whole process, one thread\n", processor.name);
  std::printf("  Lockstep %9.1f ms %7.1f MiB\n", 1e3 * costs[0].seconds, costs[0].bytes / kMebibyte);
  for (const int i : {1, 2}) {
    std::printf("  llc -O%d  %9.1f ms %7.1f MiB   Lockstep is %.1f times faster, in %.2f of the memory\n",
                2 * i - 2, 1e3 * costs[i].seconds, costs[i].bytes / kMebibyte,
                costs[i].seconds / costs[0].seconds, costs[0].bytes / costs[i].bytes);
  }
  std::puts("");
}

void measureScaling(const Selection& selection) {
  const auto job = [&](int functions, int steps) {
    return process(withOutput(lockstepCommand(writeModule(functions, steps), selection.processors[0]),
                              keptPath("scratch.o")));
  };
  const std::vector<Cost> costs =
      leastCosts({job(0, 0), job(100, 25), job(1000, 25), job(1, 2500), job(1, 25000)}, 5);
  std::puts("Ten times the input (45,000 and 450,000 instructions), less the cost of an empty module");
  for (const int i : {1, 3}) {
    const Cost small{costs[i].seconds - costs[0].seconds, costs[i].bytes - costs[0].bytes};
    const Cost large{costs[i + 1].seconds - costs[0].seconds, costs[i + 1].bytes - costs[0].bytes};
    std::printf(
        "  %-14s %7.1f ms %7.1f ms  %4.1f times the time %7.1f MiB %7.1f MiB  %4.1f times the memory\n",
        i == 1 ? "many functions" : "one function", 1e3 * small.seconds, 1e3 * large.seconds,
        large.seconds / small.seconds, small.bytes / kMebibyte, large.bytes / kMebibyte,
        large.bytes / small.bytes);
  }
  std::puts("");
}

void compareLatency(const Selection& /*selection*/) {
  constexpr int kCompiles = 200;
  const std::string path = LOCKSTEP_SOURCE_DIR "/tests/bench/small.ll";
  const std::string text = test::readFile(path);
  const std::array<int, 4> values{5, -3, 900, 41};
  long answer = 0;
  const auto ours = [&] {
    std::vector<Module> modules;
    long (*score)(const int*, long, int) = nullptr;
    const Job compile = timed([&] {
      modules.push_back(orThrow(Module::compile(text)));
      score = orThrow(modules.back().function<long(const int*, long, int)>("score"));
    });
    const Cost cost = leastCosts({compile}, kCompiles)[0];
    answer = score(values.data(), values.size(), 100);
    return cost;
  };
  const auto theirs = [&] {
    const std::string output = test::outputOf({LOCKSTEP_BINARY_DIR "/lljit_peer", path, cat(kCompiles)});
    std::size_t end = 0;
    const double seconds = std::stod(output, &end);
    if (std::stol(output.substr(end)) != answer) throw std::runtime_error("LLJIT gives another answer");
    return Cost{seconds};
  };
  const std::vector<Cost> costs = leastCosts({ours, theirs}, 3);
  std::printf("A function of 20 instructions, text to callable, warm\n");
  std::printf("  Lockstep %.1f us, LLJIT -O2 %.1f us: %.1f times faster\n\n", 1e6 * costs[0].seconds,
              1e6 * costs[1].seconds, costs[1].seconds / costs[0].seconds);
}

}  // namespace lockstep::bench
