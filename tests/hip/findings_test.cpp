#include "tests/hip/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

struct Bug {
  std::string scenario;
  std::string kind;
  Words mentions;  ///< Such as the source's lines, which the report quotes.
};

const Bug kBugs[] = {
    {"kernelAfterFree", "use-after-free", {"values[threadIdx.x] = value", "launched by", "freed by hipFree"}},
    {"copyAfterFree", "use-after-free", {"hipMemcpy(values", "freed by hipFree", "allocated by hipMalloc"}},
    {"freeTwice", "bad-free", {"freed twice", "OK(hipFree(buffer))"}},
    {"freeInside", "bad-free", {"at offset 4"}},
    {"copyOverruns", "out-of-bounds", {"write of 256 bytes at offset 4"}},
    {"symbolOverruns", "out-of-bounds", {"hipMemcpyToSymbol(table"}},
    {"hostPointer", "out-of-bounds", {"the host's own memory"}},
    {"neverSet", "uninitialized", {"from[threadIdx.x]", "work-item 63"}},
    {"streamsRace", "race", {"writer>>>", "reader>>>"}},
    {"nullStreamRaces", "race", {"hipMemcpy(&read", "stream>>>"}},
    {"branchesRace", "race", {"hipGraphAddMemsetNode", "hipGraphAddMemcpyNode1D"}},
    {"hostRaces", "race", {"values[3]"}},
    {"hostRacesWithCopy", "race", {"pinned[0] = 1", "hipMemcpyAsync"}},
    {"blockTooLarge", "api-error", {"2048", "the limit is 1024"}},
    {"staleStream", "api-error", {"the stream has been destroyed"}},
    {"wrongDirection", "api-error", {"the source is on the device"}},
    {"waitsInCapture", "api-error", {"the stream is capturing"}},
    {"assertion", "assertion", {"value == 0"}},
    {"leak", "leak", {"1000 bytes", "hipMalloc(&lost"}},
};

class HipFindings : public testing::TestWithParam<Bug> {};

TEST_P(HipFindings, ShowOnceInTheFaultyProgramAndNotInItsTwin) {
  const Bug& bug = GetParam();
  const TempDir folder;
  for (const std::string& gpu : kHipGpus) {
    SCOPED_TRACE(gpu);
    const Words options{"-t", gpu, "--check", "--check-leaks", "--findings", folder.path("found")};
    const ProgramResult result = exec(options, "faults", {bug.scenario, "faulty"});
    EXPECT_THAT(result, ExitsWith(1));
    for (const std::string& text : bug.mentions) EXPECT_THAT(result.err, HasSubstr(text));
    const std::string found = readFile(folder.path("found"));
    EXPECT_THAT(found, testing::StartsWith(cat("{\"kind\": \"", bug.kind, '"')));
    EXPECT_EQ(std::ranges::count(found, '\n'), 1) << result.err;
    EXPECT_THAT(exec(options, "faults", {bug.scenario, "clean"}), EndsQuietly());
  }
}

INSTANTIATE_TEST_SUITE_P(, HipFindings, testing::ValuesIn(kBugs),
                         [](const auto& it) { return it.param.scenario; });

TEST(HipRuntime, AFaultSparesTheHostsMemoryAndStaysWithoutTheChecks) {
  EXPECT_EQ(exec({}, "faults", {"hostPointer", "faulty"}).out, "done\n");
}

}  // namespace
}  // namespace lockstep::test
