#include "tests/hip/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

class HipCalls : public testing::TestWithParam<std::string> {};

TEST_P(HipCalls, GiveTheRightResultsAndNoFinding) {
  const std::string file = hipProgram(GetParam() == "plugin" ? "plugin.so" : "plugin.hsaco");
  for (const std::string& gpu : kHipGpus) {
    EXPECT_THAT(exec({"-t", gpu}, "calls", {GetParam(), file}), EndsQuietly()) << gpu;
    EXPECT_THAT(exec({"-t", gpu, "--check", "--check-leaks"}, "calls", {GetParam(), file}), EndsQuietly())
        << gpu;
  }
}

INSTANTIATE_TEST_SUITE_P(, HipCalls,
                         testing::Values("arguments", "hostMemory", "boxes", "symbols", "streams", "pools",
                                         "graphs", "capture", "ownStream", "properties", "threads", "forks",
                                         "exitsWhileBusy", "plugin", "modules"),
                         [](const auto& it) { return it.param; });

TEST(HipRuntime, RunsAllBlocksOfACooperativeLaunchAtOnce) {
  for (const std::string& gpu : kHipGpus)
    EXPECT_THAT(exec({"-t", gpu}, "calls", {"cooperation"}), EndsQuietly());
}

TEST(HipRuntime, LetsResidentBlocksWaitForEachOther) {
  for (const char* threads : {"1", "3"}) {
    EXPECT_THAT(exec({"-j", threads}, "calls", {"blocksMeet"}), EndsQuietly());
    for (const char* failing : {"1", "40"})
      EXPECT_THAT(exec({"-j", threads}, "calls", {"blocksMeet", failing}).out, "done\n");
  }
}

TEST(HipRuntime, LetsAKernelWaitForTheHost) {
  EXPECT_THAT(exec({}, "calls", {"waitsForHost"}), EndsQuietly());
  EXPECT_EQ(exec({}, "calls", {"waitsForHost", "faults"}).out, "done\n");
}

TEST(HipRuntime, KeepsAGraphsCopyFromBecomingEmpty) {
  EXPECT_THAT(exec({}, "calls", {"emptiesACopy"}), EndsQuietly());
}

TEST(HipRuntime, CompilesSource) {
  const ProgramResult result = exec({}, "calls", {"compiles"});
  EXPECT_THAT(result, EndsQuietly());
  EXPECT_EQ(result.out, "from 2\ndone\n");
}

TEST(HipRuntime, NamesACallThatItLacksOnce) {
  const ProgramResult result = exec({}, "calls", {"lacks"});
  EXPECT_THAT(result, ExitsWith(0));
  EXPECT_EQ(result.err, "lockstep: hipMallocArray is not supported\n");
}

TEST(HipRuntime, ChoosesAGpuThatTheProgramHasCodeFor) {
  EXPECT_EQ(exec({}, "calls", {"properties"}).out, "gfx90a\ndone\n");
  EXPECT_EQ(exec({"-t", "gfx1031"}, "calls", {"properties"}).out, "gfx1031\ndone\n");
}

TEST(HipRuntime, SaysWhichCodeIsMissing) {
  const ProgramResult result = exec({"-t", "hawaii"}, "calls", {"hasNoCode"});
  EXPECT_THAT(result, ExitsWith(0));
  EXPECT_THAT(result.err, testing::ContainsRegex("calls has code for .*gfx803.*--offload-arch=gfx701"));
}

TEST(HipRuntime, RunsRocPrimAndThePrebuiltRocRand) {
  for (const char* gpu : {"gfx803", "gfx90a", "gfx1030"}) {
    EXPECT_THAT(exec({"-t", gpu}, "libraries", {"primitives"}), EndsQuietly()) << gpu;
    EXPECT_THAT(exec({"-t", gpu}, "libraries", {"randomNumbers"}), EndsQuietly()) << gpu;
  }
}

TEST(HipBundles, ALaunchFindsTheKernelsOfProgramsAndLibraries) {
  const auto launch = [](const std::string& file, const Words& rest) {
    Words words{"launch", file, "--global", "2", "--local", "2", "-f"};
    words.insert(words.end(), rest.begin(), rest.end());
    const ProgramResult result = lockstep(words);
    return result.out + result.err;
  };
  EXPECT_THAT(launch(hipProgram("calls"), {"add", "i32[1, 2]", "5"}), HasSubstr("[6, 7]"));
  EXPECT_THAT(launch(hipProgram("plugin.so"), {"scale", "i32[1, 2]"}), HasSubstr("[7, 14]"));
  const TempDir folder;
  const std::string whole = readFile(hipProgram("plugin.so"));
  const std::string cut = folder.write("cut.hsaco", whole.substr(whole.find("CCOB"), 200));
  EXPECT_THAT(launch(cut, {"scale", "i32[1, 2]"}), HasSubstr("cannot be decompressed"));
}

}  // namespace
}  // namespace lockstep::test
