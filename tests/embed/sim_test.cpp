#include "lockstep/sim.h"

#include <numeric>
#include <sstream>

#include "tests/embed/common.h"

namespace lockstep::test {
namespace {

using sim::Reply;
using testing::HasSubstr;

sim::Program program() {
  return orThrow(sim::Program::read(R"(
define amdgpu_kernel void @scale(ptr addrspace(1) %data, i32 %factor) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 64
  %i = add i32 %first, %lane
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %i
  %old = load i32, ptr addrspace(1) %p
  %new = mul i32 %old, %factor
  store i32 %new, ptr addrspace(1) %p
  ret void
}
define double @swap(ptr %p, double %x) {
  %old = load double, ptr %p
  store double %x, ptr %p
  ret double %old
}
define void @spin() {
  br label %again
again:
  br label %again
})"));
}

TEST(Sim, CallsWithBuffersInTheTargetsByteOrder) {
  for (const char* target : {"ref", "host", "sparc", "mipsel", "tonga"}) {
    std::vector numbers{1.5, 7.0};
    EXPECT_EQ(orThrow(program().call(target, "swap", {numbers, 0.1})).result, "1.5") << target;
    EXPECT_THAT(numbers, testing::ElementsAre(0.1, 7.0)) << target;
  }
}

TEST(Sim, FaultsAreRepliesAndMistakesAreErrors) {
  EXPECT_EQ(orThrow(program().call("host", "swap", {"null", 1})).kind, Reply::Kind::Trap);
  EXPECT_EQ(orThrow(program().call("sparcv9", "spin", {}, 0.1)).kind, Reply::Kind::Timeout);
  EXPECT_THAT(errorOf(program().call("spark", "spin", {})), HasSubstr("did you mean 'sparc'"));
  EXPECT_THAT(errorOf(program().call("host", "swap", {1})), HasSubstr("2"));
  EXPECT_THAT(errorOf(program().launch("mipsel", "scale", {}, {})), HasSubstr("needs a GPU"));
}

TEST(Sim, LaunchesKernels) {
  for (const char* target : {"ref", "tahiti", "tonga", "redwood"}) {
    std::vector<int> data(256);
    std::iota(data.begin(), data.end(), 0);
    EXPECT_TRUE(orThrow(program().launch(target, "scale", {{256, 1, 1}, {64, 1, 1}}, {data, 3}))) << target;
    EXPECT_EQ(std::accumulate(data.begin(), data.end(), 0), 3 * 255 * 128) << target;
    EXPECT_EQ(orThrow(program().launch(target, "scale", {{320, 1, 1}, {64, 1, 1}}, {data, 3})).kind,
              Reply::Kind::Trap);
  }
}

TEST(Sim, AComparisonFailsUnlessEveryTargetIsOk) {
  EXPECT_EQ(orThrow(program().compare("swap", {"cpu"}, 8)).entries.size(), 12);
  EXPECT_TRUE(orThrow(program().compare("swap", {"cpu"}, 8)));
  const sim::Comparison endless = orThrow(program().compare("spin", {"mipsel"}, 1));
  EXPECT_FALSE(endless);
  EXPECT_THAT((std::ostringstream() << endless).str(), HasSubstr("mipsel: skipped"));
}

}  // namespace
}  // namespace lockstep::test
