// What a launch takes beyond plain buffers and numbers.
#include "tests/kernels/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Arguments : public testing::Test {
 protected:
  TempDir dir_;
};

TEST_F(Arguments, FollowPointersInStructsAndBuffers) {
  const std::string file = dir_.write("k.ll", R"(
    define amdgpu_kernel void @k({ptr addrspace(1), i32} %span, ptr addrspace(1) %table, ptr addrspace(1) %plain) {
      %data = extractvalue {ptr addrspace(1), i32} %span, 0
      %n = extractvalue {ptr addrspace(1), i32} %span, 1
      store i32 %n, ptr addrspace(1) %data
      %place = getelementptr ptr addrspace(1), ptr addrspace(1) %table, i32 1
      %row = load ptr addrspace(1), ptr addrspace(1) %place
      store i32 7, ptr addrspace(1) %row
      ret void
    })");
  for (const char* gpu : {"tonga", "redwood"}) {
    EXPECT_THAT(launchK(file, "1", {"-t", gpu, "{i32[0; 2], 4}", "ptr1[null, i32[1, 2]]", "null"}),
                Prints("%span.0 = i32[4, 0]\n%table.1 = i32[7, 2]\n"));
  }
  EXPECT_THAT(launchK(file, "1", {"{&%plain+4, 4}", "ptr1[null, &%plain]", "i32[0; 3]", "--check"}),
              Prints("%plain = i32[7, 4, 0]\n"));
  EXPECT_THAT(launchK(file, "1", {"{&%plain+12, 4}", "ptr1[null, &%plain]", "i32[0; 3]"}),
              Refuses("offset 12 in the 12 bytes of %plain"));
}

TEST_F(Arguments, KnowWhichBytesAreUnset) {
  const std::string file = dir_.write("k.cl", "kernel void k(global int* p) { p[get_global_id(0)] += 1; }");
  EXPECT_THAT(launchK(file, "2", {"--check", "i32[1, 2, undef; 2]"}), Prints("%p = i32[2, 3, 0, 0]\n"));
  const ProgramResult result =
      launchK(file, "3", {"--check", "i32[1, 2, undef; 2]", "--save", "0=" + dir_.path("p")});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr(": uninitialized: "), HasSubstr("work-item 2, at offset 8 in %p")));
  EXPECT_EQ(readFile(dir_.path("p")).size(), 16);
}

TEST_F(Arguments, FillVariablesAndHideWarningsAboutTheHost) {
  const std::string file = dir_.write("k.cu", R"(
    __constant__ float weights[2];
    __device__ int bias, unused;
    __global__ void k(int* p) {
      p[0] == 1;
      p[threadIdx.x] = weights[threadIdx.x] * SCALE + bias;
    }
    int main() { hipFree(nullptr); })");
  const auto launch = [&](const std::string& weights) {
    return launchK(file, "2",
                   {"--clang-args", "-DSCALE=2 -Wall", "--set", weights, "--set", "bias=10", "--set",
                    "unused=1", "i32[0; 2]"});
  };
  const ProgramResult result = launch("weights=[1.5, 4]");
  EXPECT_THAT(result, Prints("%p = i32[13, 18]\n"));
  EXPECT_THAT(result.err, AllOf(HasSubstr("p[0] == 1"), Not(HasSubstr("hipFree"))));
  EXPECT_THAT(launch("weights=i32[1, 2]"), Refuses("the variable holds float, not i32"));
  EXPECT_THAT(launch("weights=f32[1; 3]"), Refuses("it has 8 bytes, and the value has 12"));
  EXPECT_THAT(launch("wait=f32[1]"), Refuses("there is no variable 'wait'"));
}

TEST_F(Arguments, ChooseAGroupSize) {
  const std::string file = dir_.write("k.cl", R"(
    kernel void any(global int* p) { p[0] = get_local_size(0); p[1] = get_local_size(1); }
    __attribute__((reqd_work_group_size(2, 1, 1))) kernel void fixed(global int* p) { p[0] = get_num_groups(0); })");
  EXPECT_THAT(lockstep({"launch", file, "-f", "any", "--global", "1000", "i32[0; 2]"}),
              Prints("i32[250, 1]\n"));
  EXPECT_THAT(lockstep({"launch", file, "-f", "any", "--global", "16,48", "i32[0; 2]"}),
              Prints("i32[16, 16]\n"));
  EXPECT_THAT(lockstep({"launch", file, "-f", "fixed", "--global", "10", "i32[0]"}), Prints("i32[5]\n"));
}

TEST_F(Arguments, ReachOpenCl2WithClangsFlags) {
  const std::string file = dir_.write("k.cl", R"(
    kernel void k(global int* p) { p[get_global_id(0)] = work_group_scan_inclusive_add(2) + get_sub_group_size(); })");
  EXPECT_THAT(launchK(file, "3", {"--clang-args", "-cl-std=CL2.0", "i32[0; 3]"}), Prints("i32[5, 7, 9]\n"));
}

TEST_F(Arguments, SuppressWhatIsMeant) {
  const std::string file = dir_.write("k.cl", "kernel void k(global int* p) { p[0] = get_global_id(0); }");
  const auto launch = [&](const std::string& rules) {
    return launchK(file, "2", {"--check", "--suppress", dir_.write("rules", rules), "i32[0]"});
  };
  for (const char* rules :
       {"race", "\ufeff# meant\r\nrace function:k file:k.cl  # why\r\n", "* file:\"*.cl\""}) {
    const ProgramResult hidden = launch(rules);
    EXPECT_THAT(hidden, Prints("%p = i32[1]\n")) << rules;
    EXPECT_EQ(hidden.err, "lockstep: 0 findings, and 1 suppressed\n");
  }
  for (const char* rules : {"", "race function:other", "race file:l", "out-of-bounds"})
    EXPECT_EQ(launch(rules).status, 1) << rules;
  EXPECT_THAT(launch("\nrase"), Refuses("rules:2:1: error: there is no kind of finding 'rase'"));
  EXPECT_THAT(launch("race k"), Refuses("expected function:NAME or file:NAME"));
}

}  // namespace
}  // namespace lockstep::test
