#include "tests/x86/beside_clang.h"

#include <gmock/gmock.h>

#include "tests/support/whole_programs.h"

namespace lockstep::test {

std::string x86Program(const std::string& name) { return LOCKSTEP_SOURCE_DIR "/tests/x86/programs/" + name; }

void clang(Words words, const Words& more) {
  words.insert(words.begin(), {"clang-19", "-w"});
  words.insert(words.end(), more.begin(), more.end());
  outputOf(words);
}

std::string expectAsClang(const std::string& source, const Words& flags) {
  const TempDir folder;
  const std::string text = folder.path("a.ll");
  const auto outputOfBuild = [&](const Words& words) {
    clang(words, {"-lm", "-o", folder.path("program")});
    return outputOf({folder.path("program")});
  };
  std::string expected;
  for (Words level : {Words{"-O0"}, Words{"-O2"}, Words{"-O2", "-Xclang", "-disable-llvm-passes"}}) {
    SCOPED_TRACE(level.back());
    level.insert(level.end(), {"-S", "-emit-llvm", source, "-o", text});
    clang(level, flags);
    if (expected.empty()) expected = outputOfBuild({text});
    EXPECT_EQ(outputOf({kLockstep, "run", text, "-t", "x86-64+sse4.1"}), expected);
    EXPECT_EQ(outputOf({kLockstep, "run", text}), expected);
    EXPECT_EQ(outputOf({kLockstep, "run", text, "--lazy"}), expected);
    outputOf({"llvm-as-19", text, "-o", folder.path("a.bc")});
    EXPECT_EQ(outputOf({kLockstep, "run", folder.path("a.bc")}), expected);
    for (const char* file : {"a.o", "a.s"}) {
      outputOf({kLockstep, "llc", text, "-relocation-model=pic", "-verify-machineinstrs",
                file[2] == 'o' ? "-filetype=obj" : "-filetype=asm", "-o", folder.path(file)});
      EXPECT_EQ(outputOfBuild({folder.path(file)}), expected) << file;
    }
  }
  return expected;
}

}  // namespace lockstep::test
