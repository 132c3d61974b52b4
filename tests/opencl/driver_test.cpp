// Host programs of our own, beside PoCL and the specification.
#include "tests/opencl/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

std::string scenarioName(const testing::TestParamInfo<const char*>& info) { return info.param; }

class AsOnPocl : public testing::TestWithParam<const char*> {};

TEST_P(AsOnPocl, OnEachKindOfGpuAndUnderTheChecks) {
  const HostProgram program("portable");
  const ProgramResult expected = program.onPocl({GetParam()});
  ASSERT_THAT(expected, ExitsWith(0));
  ASSERT_NE(expected.out, "");
  for (const Words& options :
       {Words{}, {"--check"}, {"-t", "tahiti"}, {"-t", "redwood"}, {"-t", "gfx1100"}}) {
    SCOPED_TRACE(testing::PrintToString(options));
    const ProgramResult result = program.exec(options, {GetParam()});
    EXPECT_THAT(result, ExitsWith(0));
    EXPECT_EQ(result.out, expected.out);
    EXPECT_EQ(result.err, "");
  }
}

INSTANTIATE_TEST_SUITE_P(OpenCl, AsOnPocl,
                         testing::Values("boxes", "hostPointers", "grids", "userEvents", "outOfOrder",
                                         "linking", "binaries", "argumentInfo", "printing", "threads"),
                         scenarioName);

class AsSpecified : public testing::TestWithParam<const char*> {};

TEST_P(AsSpecified, InWavesOfBothSizesAndUnderTheChecks) {
  const HostProgram program("specified");
  for (const Words& options : {Words{}, {"--check"}, {"-t", "gfx90a"}, {"-t", "gfx1100"}}) {
    SCOPED_TRACE(testing::PrintToString(options));
    const ProgramResult result = program.exec(options, {GetParam()});
    EXPECT_THAT(result, ExitsWith(0));
    EXPECT_EQ(result.err, "");
  }
}

INSTANTIATE_TEST_SUITE_P(OpenCl, AsSpecified,
                         testing::Values("subGroups", "groupFunctions", "genericPointers", "unevenGroups",
                                         "halvesAndDoubles", "builtIns", "atomics", "sharedMemory",
                                         "failedEvent", "longChain", "forks", "probes"),
                         scenarioName);

TEST(OpenCl, CallsDestructorsLastFirstWhenTheLastReferenceGoes) {
  EXPECT_EQ(HostProgram("specified").exec({}, {"destructors"}).out, "0\n2\n21\n");
}

TEST(OpenCl, HoldsMemoryFlat) {
  const HostProgram program("specified");
  for (const Words& options : {Words{}, {"--check"}})
    EXPECT_THAT(program.exec(options, {"manyRounds"}), ExitsWith(0));
}

TEST(OpenCl, AnswersMistakesWithTheirErrorCodes) {
  const HostProgram program("specified");
  for (const char* scenario : {"badHandles", "badRanges", "badPrograms"})
    EXPECT_THAT(program.exec({}, {scenario}), ExitsWith(0)) << scenario;
}

TEST(OpenCl, GivesAKernelsFaultToTheNextWait) {
  const ProgramResult result = HostProgram("specified").exec({}, {"wildKernel"});
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr("out-of-bounds"));
}

TEST(OpenCl, LetsOnlyAnUncheckedKernelReadALittleTooFar) {
  const HostProgram program("specified");
  EXPECT_THAT(program.exec({}, {"readsTooFar"}), ExitsWith(0));
  EXPECT_THAT(program.exec({"--check"}, {"readsTooFar"}).err, HasSubstr("out-of-bounds"));
}

TEST(OpenCl, NamesWhatItLacksOnce) {
  const ProgramResult result = HostProgram("specified").exec({}, {"images"});
  EXPECT_THAT(result, ExitsWith(0));
  EXPECT_EQ(result.err, "lockstep: clCreateSampler is not supported\n");
}

}  // namespace
}  // namespace lockstep::test
