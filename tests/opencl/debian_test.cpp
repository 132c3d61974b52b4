// A sample of Debian's OpenCL programs, unchanged and under the checks. `./dev opencl` runs them all.
#include "tests/opencl/common.h"

namespace lockstep::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

const std::string kPiglit = "/usr/lib/x86_64-linux-gnu/piglit/";

std::string checkedOutputOf(const Words& program) {
  const ProgramResult result = lockstep(Words{"exec", "--check", "--"} + program);
  EXPECT_THAT(result, ExitsWith(0));
  return result.out;
}

TEST(Package, RunsClinfoOutsideTheCheckout) {
  const TempDir folder;
  outputOf({LOCKSTEP_CMAKE, "--install", LOCKSTEP_BINARY_DIR, "--prefix", folder.path("prefix")});
  const std::string info =
      outputOf({"env", "-C", folder.path(""), "prefix/bin/lockstep", "exec", "--check", "--", "clinfo"});
  EXPECT_THAT(info, ContainsRegex("Device Name +Lockstep tonga"));
  // For this one it builds a kernel.
  EXPECT_THAT(info, ContainsRegex("size multiple \\(kernel\\) +64"));
}

TEST(OpenClPrograms, ClinfoSeesEachGpu) {
  const auto infoOf = [](const char* gpu) {
    return outputOf({kLockstep, "exec", "-t", gpu, "--", "clinfo"});
  };
  EXPECT_THAT(infoOf("tahiti"), ContainsRegex("OpenCL 1.2 Lockstep(.|\n)*Address bits +64"));
  EXPECT_THAT(infoOf("redwood"),
              ContainsRegex("Double-precision Floating-point support +\\(n/a\\)\n +Address bits +32"));
}

TEST(OpenClPrograms, PiglitsApiTestsPass) {
  for (const char* name :
       {"build-program", "compile-program", "link-program", "create-buffer", "create-context",
        "enqueue-copy-buffer-rect", "enqueue-fill-buffer", "enqueue-map-buffer", "get-event-info",
        "get-kernel-arg-info", "get-mem-object-info", "retain_release-event", "set-kernel-arg"}) {
    // They make invalid calls on purpose.
    EXPECT_THAT(lockstep({"exec", "--", cat(kPiglit, "bin/cl-api-", name)}).out,
                HasSubstr("{\"result\": \"pass\" }"))
        << name;
  }
}

TEST(OpenClPrograms, PiglitsProgramTesterPasses) {
  for (const char* file :
       {"tests/cl/program/execute/local-memory.cl", "tests/cl/program/build/version-declaration.cl",
        "tests/cl/program/execute/global-offset.cl",
        "generated_tests/cl/builtin/int/builtin-int-abs_diff-1.0.generated.cl",
        "generated_tests/cl/builtin/int/builtin-long-abs_diff-1.0.generated.cl",
        "generated_tests/cl/vload/vload-float-global.cl",
        "generated_tests/cl/vstore/vstorea_half-float-global.cl"}) {
    EXPECT_THAT(checkedOutputOf({kPiglit + "bin/cl-program-tester", kPiglit + file}),
                HasSubstr("{\"result\": \"pass\" }"))
        << file;
  }
}

TEST(OpenClPrograms, ClblastsDotProductPasses) {
  EXPECT_THAT(checkedOutputOf({"clblast_test_xdot", "-q"}), ContainsRegex("[1-9][0-9]* test\\(s\\) passed"));
}

TEST(OpenClPrograms, PyOpenClScans) {
  const TempDir cache;
  // That kernel hands global memory on through a barrier for local memory, which Oclgrind reports too.
  const ProgramResult result =
      lockstep({"exec", "--check", "--suppress", cache.write("known", "race function:scan_lev1\n"), "--",
                "env", "XDG_CACHE_HOME=" + cache.path(""), "/usr/bin/python3",
                cat(kOpenClPrograms, "arrays.py"), "arithmetic", "scans"});
  EXPECT_THAT(result, ExitsWith(0));
  EXPECT_EQ(result.out, "arithmetic passed on Lockstep\nscans passed on Lockstep\n");
}

}  // namespace
}  // namespace lockstep::test
