// Random C signatures, with one half of the program compiled by clang and the other by Lockstep.
#include "jit/support/strings.h"
#include "tests/abi/levels.h"
#include "tests/support/signatures.h"

namespace lockstep::test {
namespace {

class CSignatures : public AtLevel {};

TEST_P(CSignatures, AgreeWithClangInBothDirections) {
  SCOPED_TRACE(cat("seed ", seed()));
  const std::string source = folder_.write("calls.c", randomSignatures(seed(), 30, Dialect::X86));
  const auto clang = [&](const std::string& output, Words words) {
    words.insert(words.begin(), {"clang-19", "-w", "-fPIC", seed() % 3 == 0 ? "-O0" : "-O2",
                                 cat("-march=", GetParam().processor), source, "-o", folder_.path(output)});
    outputOf(words);
    return folder_.path(output);
  };
  const std::string right = clang("right.o", {"-DSELF=right", "-DPEER=left", "-c"});
  const std::string expected = linkAndRun({clang("theirs.o", {"-DSELF=left", "-DPEER=right", "-c"}), right});
  ASSERT_THAT(expected, testing::MatchesRegex("[1-9][0-9]+ intact, 0 broken\n"));

  // llc 19 gets `musttail` wrong where arguments in memory change places, so only Lockstep's half has it.
  const std::string left = clang(
      "left.ll", {"-DSELF=left", "-DPEER=right", "-DTAIL=__attribute__((musttail))", "-S", "-emit-llvm"});
  ASSERT_THAT(readFile(left), testing::HasSubstr("musttail call"));
  const std::string sharedRight = folder_.path("right.so");
  outputOf({"clang-19", "-shared", right, "-o", sharedRight});
  const std::string ours = folder_.path("ours.o");
  for (const std::string& target : GetParam().targets()) {
    outputOf({kLockstep, "compile", left, "-t", target, "-o", ours});
    EXPECT_EQ(linkAndRun({ours, right}), expected) << target;
    const std::string library = folder_.path("ours.so");
    outputOf({"clang-19", "-shared", "-Wl,-z,text", ours, "-o", library});
    EXPECT_EQ(linkAndRun({right, library}), expected) << target << ", as a shared library";
    EXPECT_EQ(linkAndRun({ours, sharedRight}), expected) << target << ", with a shared library";
  }
}

INSTANTIATE_TEST_SUITE_P(Abi, CSignatures, testing::ValuesIn(levels()), testing::PrintToStringParamName());

}  // namespace
}  // namespace lockstep::test
