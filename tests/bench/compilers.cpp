// What `diff --llc` costs beyond its two parts.
#include <cstdio>

#include "jit/support/strings.h"
#include "tests/bench/bench.h"
#include "tests/support/programs.h"
#include "tools/fuzz/generator.h"

namespace lockstep::bench {
namespace {

/// A sample of the corpus. Without one, files like a back end's tests: a few small functions each.
Words fill(const test::TempDir& folder, const targets::TargetSpec& target) {
  constexpr std::size_t kMostFiles = 25;
  constexpr u64 kFunctionsInFile = 8;
  const Words corpus = corpusFiles();
  Words files;
  for (std::size_t i = 0; i < corpus.size(); i += corpus.size() / kMostFiles + 1)
    std::filesystem::copy(corpus[i], files.emplace_back(folder.path(cat(i, ".ll"))));
  for (u64 seed = 0; corpus.empty() && files.size() < kMostFiles;) {
    std::string text;
    for (const u64 end = seed + kFunctionsInFile; seed < end; ++seed)
      text += fuzz::generate(cat('f', seed), seed, fuzz::llcDialectOf(target));
    files.push_back(folder.write(cat(seed, ".ll"), text));
  }
  return files;
}

}  // namespace

void compareTestingLlc(const Selection& /*selection*/) {
  constexpr std::array<const char*, 3> kTargets[] = {{"x86-64+avx2", "-mtriple=x86_64", "-mcpu=x86-64-v3"},
                                                     {"sparcv9", "-mtriple=sparcv9", "-mcpu=v9"},
                                                     {"mipsel", "-mtriple=mipsel", "-mcpu=mips32r2"},
                                                     {"tonga", "-mtriple=amdgcn", "-mcpu=tonga"}};

  // Neither a finding nor a failure of llc ends the measurement.
  const auto secondsOf = [](const Words& command) { return test::runProgram(command).seconds; };
  std::puts("diff --llc llc-19 over a folder, in processor time");
  for (const auto& [target, triple, processor] : kTargets) {
    const test::TempDir folder;
    const Words files = fill(folder, *targets::find(target));
    const Words plain{test::kLockstep, "diff", folder.path(""), "-t", target, "-j", "1", "--json"};
    Words both = plain;
    both.insert(both.end(), {"--llc", "llc-19"});
    double alone = 0;
    for (const std::string& file : files) {
      alone += secondsOf({"env", "LLVM_DISABLE_SYMBOLIZATION=1", "prlimit", "--cpu=5", "llc-19", "-O2",
                          triple, processor, "-filetype=obj", file, "-o", "/dev/null"});
    }
    const double own = secondsOf(plain);
    const double together = secondsOf(both);
    std::printf(
        "  %-12s %zu files: %.2f s, against llc's %.2f s and plain diff's %.2f s: %.2f times their sum\n",
        target, files.size(), together, alone, own, together / (alone + own));
  }
  std::puts("");
}

}  // namespace lockstep::bench
