// Each finding of a whole OpenCL program, and its clean twin.
#include "tests/opencl/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

struct Fault {
  const char* scenario;
  const char* kind;
  const char* lines;  ///< The comments on those that the finding must show.
  const char* option = "--check";
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.kind; }

constexpr Fault kFaults[] = {{"kernelAfterFree", "use-after-free", "loads launches frees allocates"},
                             {"copyAfterFree", "use-after-free", "copies frees allocates"},
                             {"releasedTwice", "bad-free", "errs frees allocates"},
                             {"freedInside", "bad-free", "errs allocates"},
                             {"copyOverruns", "out-of-bounds", "copies allocates"},
                             {"hostPointer", "out-of-bounds", "stores launches"},
                             {"neverSet", "uninitialized", "stores loads launches allocates"},
                             {"neverSetByKernel", "uninitialized", "stores loads launches allocates"},
                             {"twoQueues", "race", "loads stores launches allocates"},
                             {"outOfOrder", "race", "loads stores launches allocates"},
                             {"hostReadsEarly", "race", "touches copies"},
                             {"hostWritesEarly", "race", "touches copies"},
                             {"stillMapped", "race", "launches maps"},
                             {"largeGroup", "api-error", "errs"},
                             {"leak", "leak", "allocates", "--check-leaks"},
                             {"repeated", "out-of-bounds", "loads"},
                             {"linkedPart", "out-of-bounds", "stores allocates"}};

class Faulty : public testing::TestWithParam<Fault> {};

TEST_P(Faulty, IsFoundOnceAndItsTwinIsClean) {
  const auto& [scenario, kind, lines, option] = GetParam();
  const HostProgram program("faults");
  const std::string path = program.folder.path("findings");
  const ProgramResult faulty = program.exec({option, "--findings", path}, {scenario, "faulty"});
  EXPECT_THAT(faulty, ExitsWith(1));
  const std::string findings = readFile(path);
  EXPECT_EQ(std::ranges::count(findings, '\n'), 1) << faulty.err;
  EXPECT_THAT(findings, testing::StartsWith(cat("{\"kind\": \"", kind, '"')));
  for (const std::string_view line : split(lines, " ")) EXPECT_THAT(faulty.err, HasSubstr(cat("// ", line)));

  const ProgramResult clean = program.exec({option}, {scenario, "clean"});
  EXPECT_THAT(clean, ExitsWith(0));
  EXPECT_EQ(clean.err, "");
}

INSTANTIATE_TEST_SUITE_P(OpenCl, Faulty, testing::ValuesIn(kFaults),
                         [](const auto& info) { return info.param.scenario; });

}  // namespace
}  // namespace lockstep::test
