#pragma once

#include <gmock/gmock.h>

#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// How a program ended, and what it printed.
inline std::string endOf(const Words& command) {
  const ProgramResult result = runProgram(command);
  return result.out + " -> " + std::to_string(result.status);
}

/// Builds one source with clang, and with Lockstep from clang's IR.
class BesideClang : public testing::Test {
 protected:
  std::string irOf(const std::string& name, const std::string& text, const Words& flags = {}) {
    std::string source = folder_.write(name, text);
    if (name.ends_with(".ll")) return source;
    outputOf(Words{"clang-19", "-O2", "-S", "-emit-llvm", source, "-o", source + ".ll"} + flags);
    return source + ".ll";
  }

  /// clang's object, then Lockstep's object and assembly.
  static Words buildsOf(const std::string& ir, const Words& flags = {}) {
    outputOf(
        Words{"clang-19", "-O2", "-Xclang", "-disable-llvm-passes", "-w", "-c", ir, "-o", ir + ".clang.o"} +
        flags);
    for (const char* ending : {".o", ".s"}) outputOf({kLockstep, "compile", ir, "-o", ir + ending});
    return {ir + ".clang.o", ir + ".o", ir + ".s"};
  }

  /// Each build must end as `expected` says, once linked with `others`.
  static void expectLinked(const std::string& ir, const Words& others, const std::string& expected) {
    for (const std::string& build : buildsOf(ir)) {
      outputOf(Words{"clang++-19", "-w", build, "-o", build + ".exe"} + others);
      EXPECT_EQ(endOf({build + ".exe"}), expected) << build;
    }
  }

  /// The same, and in memory too.
  static void expectEverywhere(const std::string& ir, const std::string& expected) {
    expectLinked(ir, {}, expected);
    EXPECT_EQ(endOf({kLockstep, "run", ir}), expected);
    EXPECT_EQ(endOf({kLockstep, "run", "--lazy", ir}), expected);
  }

  std::string objectOf(const std::string& name, const std::string& text, const Words& flags = {}) {
    const std::string source = folder_.write(name, text);
    outputOf(Words{"clang-19", "-O2", "-w", "-c", source, "-o", source + ".o"} + flags);
    return source + ".o";
  }

  TempDir folder_;
};

}  // namespace lockstep::test
