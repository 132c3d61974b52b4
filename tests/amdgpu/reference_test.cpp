// The reference's intrinsics of newer GPUs, against llc's code on the simulators.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

/// A kernel in which each lane has a different `%x` and `%y`, and stores the `%r` that the body makes.
std::string kernelWith(const std::string& attributes, const std::string& type, const std::string& body) {
  return cat("target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @k(ptr addrspace(1) %p) ",
             attributes, R"( {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = mul i32 %id, 2654435761
  %y = mul i32 %x, 40503
  %wide = zext i32 %x to i64
  %long = mul i64 %wide, 4294967311
  %pair = bitcast i64 %long to <2 x i32>
  %quad = shufflevector <2 x i32> %pair, <2 x i32> <i32 7, i32 9>, <4 x i32> <i32 0, i32 1, i32 3, i32 0>
)",
             body, "\n  %to = getelementptr ", type, ", ptr addrspace(1) %p, i32 %id\n  store ", type,
             " %r, ptr addrspace(1) %to\n  ret void\n}\n");
}

struct Case {
  const char* gpu;
  const char* type;
  const char* call;  ///< After `@llvm.amdgcn.`.
  const char* features = "";
};

TEST(Reference, AgreesWithTheSimulatorsOnTheirIntrinsics) {
  constexpr const char* kWide = "+wavefrontsize64";
  const Case cases[] = {
      {"gfx1030", "i32", "mbcnt.lo(i32 -1, i32 0)"},
      {"gfx1030", "i32", "ds.bpermute(i32 %y, i32 %x)", kWide},
      {"gfx1201", "i32", "ds.bpermute(i32 %y, i32 %x)", kWide},
      {"gfx1030", "i32",
       "permlanex16.i32(i32 0, i32 %x, i32 305419896, i32 -1698898192, i1 false, i1 false)"},
      {"gfx1201", "i32", "permlane16.var(i32 0, i32 %x, i32 %y, i1 false, i1 false)"},
      {"gfx1100", "i32", "permlane64.i32(i32 %x)", kWide},
      {"gfx1100", "i32", "mov.dpp8.i32(i32 %x, i32 1234567)"},
      {"gfx1100", "i32", "update.dpp.i32(i32 0, i32 %x, i32 357, i32 15, i32 15, i1 false)"},
      {"gfx906", "float",
       "fdot2(<2 x half> <half 2.0, half 3.0>, <2 x half> <half 4.0, half 5.0>, float 1.0, i1 true)"},
      {"gfx906", "i32", "sdot8(i32 %x, i32 %y, i32 %x, i1 true)"},
      {"gfx1100", "i32", "sudot4(i1 true, i32 %x, i1 false, i32 %y, i32 5, i1 false)"},
      {"gfx942", "float", "cvt.f32.bf8(i32 %id, i32 0)"},
      {"gfx1201", "<2 x float>", "cvt.pk.f32.fp8(i32 %id, i1 false)"},
      {"gfx1201", "i32", "cvt.pk.bf8.f32(float 1000.0, float -0.375, i32 %x, i1 true)"},
      {"gfx90a", "<4 x i32>", "mfma.i32.4x4x4i8(i32 %x, i32 %y, <4 x i32> %quad, i32 2, i32 1, i32 3)"},
      {"gfx908", "<32 x i32>",
       "mfma.i32.32x32x4i8(i32 %x, i32 %y, <32 x i32> zeroinitializer, i32 0, i32 0, i32 0)"},
      {"gfx942", "<4 x i32>",
       "smfmac.i32.16x16x64.i8(<2 x i32> %pair, <4 x i32> %quad, <4 x i32> %quad, i32 %y, i32 0, i32 1)"},
      {"gfx1100", "<8 x i32>",
       "wmma.i32.16x16x16.iu8(i1 true, <4 x i32> %quad, i1 false, <4 x i32> %quad, <8 x i32> "
       "zeroinitializer, i1 false)"},
      {"gfx1201", "<4 x i32>",
       "wmma.i32.16x16x32.iu4(i1 false, i32 %x, i1 true, i32 %y, <4 x i32> %quad, i1 true)", kWide},
      {"gfx1201", "<8 x i32>",
       "swmmac.i32.16x16x32.iu8(i1 true, <2 x i32> %pair, i1 true, <4 x i32> %quad, <8 x i32> "
       "zeroinitializer, i16 -9148, i1 false)"}};
  for (const Case& test : cases) {
    const std::string text =
        kernelWith(cat(R"("target-cpu"=")", test.gpu, R"(" "target-features"=")", test.features, '"'),
                   test.type, cat("  %r = call ", test.type, " @llvm.amdgcn.", test.call));
    const auto on = [&](const char* target) {
      return lockstep({"launch", "-", "-f", "k", "-t", target, "--global", "64", "--", "i8[0; 8192]"}, text);
    };
    const ProgramResult expected = on("ref");
    EXPECT_THAT(expected.out, HasSubstr("%p = ")) << test.call << expected.err;
    const ProgramResult actual = on(test.gpu);
    EXPECT_TRUE(actual.out == expected.out) << test.call << actual.err;
  }
}

TEST(Reference, TakesTheWaveSizeOfTheTargetAndOfLlcsFlags) {
  const std::string text =
      "define i32 @f() {\n  %r = call i32 @llvm.amdgcn.wavefrontsize()\n  ret i32 %r\n}\n";
  EXPECT_THAT(lockstep({"diff", "-", "-t", "gfx90a,gfx1100", "--llc", "llc-19"}, text).out,
              HasSubstr("2 ok"));
  EXPECT_THAT(
      lockstep({"diff", "-", "-t", "gfx1100", "--llc", "llc-19", "--llc-args=-mattr=+wavefrontsize64"}, text)
          .out,
      HasSubstr("1 ok"));
  EXPECT_THAT(lockstep({"diff", "-", "-t", "gfx1100"}, text).out, HasSubstr("no back end for gfx1100"));
}

TEST(Reference, LeavesOpenAProductThatMaySaturateOnTheWay) {
  const std::string text =
      kernelWith(R"("target-cpu"="gfx1100")", "<8 x i32>",
                 "  %r = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <4 x i32> splat (i32 "
                 "-65279), i1 true, "
                 "<4 x i32> splat (i32 16843009), <8 x i32> splat (i32 2147483647), i1 true)");
  EXPECT_THAT(lockstep({"diff", "-", "-t", "gfx1100", "--llc", "llc-19"}, text).out,
              HasSubstr("an unspecified value"));
}

TEST(Listings, LeaveOutTheMetadata) {
  const std::string text = "; run: @f(1) == 2\ndefine i32 @f(i32 %x) { ret i32 %x }\n";
  EXPECT_THAT(lockstep({"test", "-", "-t", "gfx90a", "--llc", "llc-19"}, text).out,
              AllOf(HasSubstr("s_endpgm"), Not(HasSubstr("amdhsa.kernels"))));
}

}  // namespace
}  // namespace lockstep::test
