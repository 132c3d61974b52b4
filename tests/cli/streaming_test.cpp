// A run that is cut short keeps what it found.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Checks three files with an llc that hangs on the one named, and sends the signal once `awaited` has text.
std::string cutShort(const TempDir& folder, const std::string& hangs, const std::string& flags,
                     const std::string& awaited, const std::string& signal) {
  for (const char* name : {"a", "b", "c"})
    folder.write(cat(name, ".ll"), cat("define i8 @", name, "(i8 %x) { ret i8 %x }"));
  llcWrapper(folder, cat("text=$(cat); case \"$text\" in *@", hangs,
                         "\\(*) echo > hanging; sleep 50 ;; esac; echo \"$text\" | llc-19 \"$@\""));
  return runProgram({"bash", "-c",
                     cat("cd \"$0\"; \"$1\" diff . -t host --llc ./llc ", flags, " > out & until [ -s ",
                         awaited, " ] || ! kill -0 $!; do sleep 0.05; done; kill -", signal,
                         " $!; wait $!; echo status $?; cat out"),
                     folder.path(""), kLockstep})
      .out;
}

TEST(Streaming, AKilledRunKeepsTheFilesThatWereDone) {
  EXPECT_THAT(cutShort(TempDir(), "c", "-j 1", "hanging", "KILL"),
              AllOf(HasSubstr("status 137"), HasSubstr("./b.ll\n"), HasSubstr("ok  ")));
  const TempDir folder;
  EXPECT_THAT(cutShort(folder, "b", "-j 1 --json --junit out.xml", "hanging", "KILL"),
              HasSubstr(R"("function": "a")"));
  EXPECT_THAT(readFile(folder.path("out.xml")),
              AllOf(HasSubstr("name=\"a on host\""), HasSubstr("the run had not ended")));
}

TEST(Streaming, ASlowFileHoldsNoOtherBack) {
  EXPECT_THAT(
      cutShort(TempDir(), "a", "-j 2 --json", "out", "TERM"),
      AllOf(HasSubstr("status 143"), HasSubstr(R"("function": "b")"), Not(HasSubstr(R"("function": "a")"))));
}

TEST(Engines, AMissingUnicornIsOneError) {
  const TempDir folder;
  folder.write("libunicorn.so.2", "not a library");
  const std::string file =
      folder.write("a.ll", cat("; RUN: llc -mtriple=sparc\n; run: @inc(1) == 2\n", kIncrement));
  for (Words words : {Words{"diff", file},
                      {"test", file, "-t", "run-lines"},
                      {"run", file, "-t", "mipsel", "-f", "inc", "1"},
                      {"fuzz", "-t", "sparc", "-o", folder.path("found")}}) {
    words.insert(words.begin(), {"env", "LD_LIBRARY_PATH=" + folder.path(""), kLockstep});
    const ProgramResult result = runProgram(words);
    EXPECT_THAT(result, ExitsWith(2));
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr("need Unicorn"));
    EXPECT_EQ(std::ranges::count(result.err, '\n'), 1);
  }
}

}  // namespace
}  // namespace lockstep::test
