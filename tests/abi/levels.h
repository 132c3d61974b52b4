#pragma once

#include <gmock/gmock.h>

#include <array>
#include <string>
#include <vector>

#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {

using Words = std::vector<std::string>;

/// A processor, as clang's -march and llc's -mcpu name it.
struct Level {
  /// Those of Lockstep's targets that are tried with it.
  Words targets() const {
    if (hasZmm) return {"x86-64+sse4.1", "host"};
    return __builtin_cpu_supports("avx2") ? Words{"x86-64+sse4.1", "x86-64+avx2"} : Words{"x86-64+sse4.1"};
  }

  const char* name;
  const char* processor;
  bool runsHere;
  bool hasZmm = false;
};

inline std::vector<Level> levels() {
  __builtin_cpu_init();
  return {{"Sse", "x86-64", true},
          {"Avx", "sandybridge", __builtin_cpu_supports("avx") != 0},
          {"Avx2", "x86-64-v3", __builtin_cpu_supports("avx2") != 0},
          {"Avx512", "x86-64-v4", __builtin_cpu_supports("avx512vl") != 0, true}};
}

class AtLevel : public testing::TestWithParam<Level> {
 protected:
  void SetUp() override {
    if (!GetParam().runsHere) GTEST_SKIP() << "this processor is below " << GetParam().processor;
  }

  /// GTEST_REPEAT and GTEST_RANDOM_SEED, with GTEST_SHUFFLE, make a campaign of a test.
  static unsigned seed() {
    return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed()
                                   : std::string_view(GetParam().name).size();
  }

  /// What the program made of these files prints.
  std::string linkAndRun(Words files) const {
    files.insert(files.begin(), {"clang-19", "-o", folder_.path("program")});
    outputOf(files);
    return outputOf({folder_.path("program")});
  }

  const TempDir folder_;
};

inline void PrintTo(const Level& level, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << level.name;
}

}  // namespace lockstep::test
