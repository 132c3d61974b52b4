// printf, assert and malloc, from source and from LLVM's objects. The expected text is C's.
#include "jit/support/strings.h"
#include "sim/device/printf_format.h"
#include "tests/kernels/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

const std::string kSource = LOCKSTEP_SOURCE_DIR "/tests/kernels/services.hip";

struct Build {
  const char* name;
  Words clangFlags;  ///< Empty for source.
  Words launchFlags;
};

class HostServices : public testing::TestWithParam<Build> {
 protected:
  void SetUp() override {
    if (GetParam().clangFlags.empty()) return;
    file_ = dir_.path("services.o");
    Words words{"clang-19",
                "-O2",
                "-x",
                "hip",
                "--offload-arch=gfx803",
                "--cuda-device-only",
                "--rocm-path=/usr",
                "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
                kSource,
                "-c",
                "-o",
                file_};
    words.insert(words.end(), GetParam().clangFlags.begin(), GetParam().clangFlags.end());
    outputOf(words);
  }

  ProgramResult launch(const std::string& kernel, const std::string& global, const std::string& local,
                       const std::string& buffer) const {
    Words words{"launch", file_, "-f", kernel, "--global", global, "--local", local, buffer};
    words.insert(words.end(), GetParam().launchFlags.begin(), GetParam().launchFlags.end());
    return lockstep(words);
  }

  TempDir dir_;
  std::string file_ = kSource;
};

TEST_P(HostServices, PrintAssertAndAllocate) {
  const std::string tail = "|1|%|a text that is longer than the fifty-six bytes of one packet\n";
  const ProgramResult printed = launch("talk", "3", "3", "i32[0, 5, 10]");
  EXPECT_EQ(printed.out + printed.err,
            cat("1:  1.25|ab  |fffffff000000000|b| -5", tail, "2:  2.50|ab  |fffffff000000000|c|-10", tail));
  EXPECT_THAT(launch("insist", "256", "128", "i32[0; 256]"), Prints(""));
  const ProgramResult failed = launch("insist", "256", "128", "i32[0; 197, 1, 0; 58]");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out,
              HasSubstr("services.hip:14: assertion: p[blockIdx.x * blockDim.x + threadIdx.x] == 0 "
                        "failed, work-item 197"));
  EXPECT_THAT(launch("borrow", "3", "3", "i32[3, 100, 5000]"), Prints(" = i32[3, 200, 15000]\n"));
}

INSTANTIATE_TEST_SUITE_P(All, HostServices,
                         testing::Values(Build{"Source"}, Build{"CheckedSource", {}, {"--check"}},
                                         Build{"Version4", {"-mcode-object-version=4"}},
                                         Build{"CheckedVersion5", {"-g"}, {"--check"}}),
                         [](const auto& info) { return info.param.name; });

TEST(OpenClPrintf, PrintsVectorsOnEveryGpu) {
  const TempDir dir;
  const std::string file = dir.write("k.cl", R"(
    int noisy(int x) { printf("inner "); return x; }
    kernel void k(global int* p) {
      printf("%d %.1v4hlf %s %#v3hhx %e %v2ld\n", noisy(p[0]), (float4)(1, 2, 3, 4), "exactly8", (uchar3)(1, 2, 255),
             1.5f, (long2)(-5, 1L << 40));
    })");
  for (const char* gpu : {"tahiti", "hawaii", "tonga", "redwood"}) {
    EXPECT_THAT(launchK(file, "1", {"-t", gpu, "i32[-7]"}),
                Prints("inner -7 1.0,2.0,3.0,4.0 exactly8 0x1,0x2,0xff 1.500000e+00 -5,1099511627776\n"))
        << gpu;
  }
}

/// llc writes the records, for a library function that only hands out the buffer.
TEST(BufferedPrintf, ReadsLlcsRecords) {
  const TempDir dir;
  const std::string ir = dir.write("k.ll", cat(kHsa, R"(
    @format = private addrspace(4) constant [22 x i8] c"a:%d %s %v2hlf %v3hd\0A\00"
    @text = private addrspace(4) constant [6 x i8] c"hello\00"
    declare i32 @printf(ptr addrspace(4), ...)
    define ptr addrspace(1) @__printf_alloc(i32 %size) {
      %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
      %place = getelementptr i8, ptr addrspace(4) %hidden, i64 72
      %buffer = load ptr addrspace(1), ptr addrspace(4) %place
      %used = atomicrmw add ptr addrspace(1) %buffer, i32 %size monotonic
      %offset = add i32 %used, 8
      %record = getelementptr i8, ptr addrspace(1) %buffer, i32 %offset
      ret ptr addrspace(1) %record
    }
    define amdgpu_kernel void @k(i32 %n) {
      call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i32 %n, ptr addrspace(4) @text,
                                               <2 x float> <float 1.0, float 2.5>, <3 x i16> <i16 1, i16 -2, i16 3>)
      ret void
    })"));
  outputOf({"llc-19", "-mcpu=gfx803", "-filetype=obj", ir, "-o", dir.path("k.o")});
  EXPECT_THAT(launchK(dir.path("k.o"), "1", {"9"}), Prints("a:9 hello 1.000000,2.500000 1,-2,3\n"));
}

TEST(BufferedPrintf, ReadsClangsRecordsForHip) {
  const TempDir dir;
  const std::string source = dir.write("k.hip", R"(#include <hip/hip_runtime.h>
    extern "C" __device__ __attribute__((address_space(1))) char* __printf_alloc(unsigned size) {
      char* buffer = ((char**)__builtin_amdgcn_implicitarg_ptr())[9];
      return (__attribute__((address_space(1))) char*)(buffer + 8 + atomicAdd((unsigned*)buffer, size));
    }
    extern "C" __global__ void k(int n) { printf("%d %s %g\n", n, n > 0 ? "yes" : "no", 0.5); })");
  outputOf({"clang-19", "-O2", "--offload-arch=gfx803", "--cuda-device-only", "--rocm-path=/usr",
            "-mprintf-kind=buffered", "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
            source, "-c", "-o", dir.path("k.o")});
  EXPECT_THAT(launchK(dir.path("k.o"), "1", {"9"}), Prints("9 yes 0.5\n"));
}

TEST(PrintfFormat, NeverWritesOrReadsBeyondItsArguments) {
  sim::device::PrintfArguments none("");
  EXPECT_EQ(sim::device::formatPrintf("%n %d %s|%v4hlf %q 100%", none),
            "%n 0 |0.000000,0.000000,0.000000,0.000000 %q 100%");
}

}  // namespace
}  // namespace lockstep::test
