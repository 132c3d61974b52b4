// What `diff --llc` costs beyond its two parts.
#include <cstdio>

#include "jit/support/strings.h"
#include "tests/bench/bench.h"
#include "tests/support/programs.h"

namespace lockstep::bench {

void compareTestingLlc(const Selection& /*selection*/) {
  namespace fs = std::filesystem;
  constexpr std::array<const char*, 3> kTargets[] = {{"x86-64+avx2", "-mtriple=x86_64", "-mcpu=x86-64-v3"},
                                                     {"sparcv9", "-mtriple=sparcv9", "-mcpu=v9"},
                                                     {"mipsel", "-mtriple=mipsel", "-mcpu=mips32r2"},
                                                     {"tonga", "-mtriple=amdgcn", "-mcpu=tonga"}};
  constexpr std::size_t kMostFiles = 25;
  Words all = corpusFiles();
  if (all.empty())
    all = {LOCKSTEP_SOURCE_DIR "/examples/demo.ll", LOCKSTEP_SOURCE_DIR "/tests/backend/cases.ll"};
  const test::TempDir folder;
  Words files;
  for (std::size_t i = 0; i < all.size(); i += all.size() / kMostFiles + 1)
    fs::copy(all[i], files.emplace_back(folder.path(cat(i, ".ll"))));

  // Neither a finding nor a failure of llc ends the measurement.
  const auto secondsOf = [](const Words& command) { return test::runProgram(command).seconds; };
  std::printf("diff --llc llc-19 over %zu files, in processor time\n", files.size());
  for (const auto& [target, triple, processor] : kTargets) {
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
    std::printf("  %-12s %.2f s, against llc's %.2f s and plain diff's %.2f s: %.2f times their sum\n",
                target, together, alone, own, together / (alone + own));
  }
  std::puts("");
}

}  // namespace lockstep::bench
