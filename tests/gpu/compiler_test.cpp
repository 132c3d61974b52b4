// What must hold on every GPU.
#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/gpu_test.h"

namespace lockstep {
namespace {

using testing::ElementsAre;
using GpuCompiler = test::GpuTest;

TEST_P(GpuCompiler, AgreesWithTheReference) { EXPECT_EQ(expectNoDifference(programs(), 32), 11); }

TEST_P(GpuCompiler, KeepsLanesApartInRandomControlFlow) {
  EXPECT_GT(expectNoDifference(randomFlows(40), 64), 25);
}

// With so few registers, nearly every edge carries moves, spills and reloads.
TEST_P(GpuCompiler, KeepsLanesApartWhenRegistersAreScarce) {
  for (isel::RegClass& regClass : backend_->registers.classes) {
    const unsigned kept = spec_.family == targets::Family::Gcn && regClass.bank == 0 ? 12 : 5;
    isel::RegSet few;
    regClass.units.forEach([&](isel::PhysReg unit) {
      if (few.size() < kept) few.add(unit);
    });
    regClass.units = few;
  }
  EXPECT_GT(expectNoDifference(randomFlows(40), 64), 25);
}

TEST_P(GpuCompiler, FindsKernelArgumentsWhereTheAbiPutsThem) {
  const isel::Image image = compile(R"(
define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %unused, i8 signext %a, i16 %b, i64 %c, <{i8, i32}> %d, <2 x i8> %e) {
  %a32 = sext i8 %a to i32
  %b32 = zext i16 %b to i32
  %d32 = extractvalue <{i8, i32}> %d, 1
  %e8 = extractelement <2 x i8> %e, i32 1
  %e32 = zext i8 %e8 to i32
  %r0 = insertvalue {i32, i32, i64, i32, i32} poison, i32 %a32, 0
  %r1 = insertvalue {i32, i32, i64, i32, i32} %r0, i32 %b32, 1
  %r2 = insertvalue {i32, i32, i64, i32, i32} %r1, i64 %c, 2
  %r3 = insertvalue {i32, i32, i64, i32, i32} %r2, i32 %d32, 3
  %r4 = insertvalue {i32, i32, i64, i32, i32} %r3, i32 %e32, 4
  store {i32, i32, i64, i32, i32} %r4, ptr addrspace(1) %out
  ret void
})");
  std::vector<u8> bytes(32);
  std::iota(bytes.begin(), bytes.end(), 0x78);
  EXPECT_THAT(launch(image, {}, 6, bytes),
              ElementsAre(0xffffff80, 0x8382, 0x8b8a8988, 0x8f8e8d8c, 0x94939291, 0x97));
}

TEST_P(GpuCompiler, WavesOfAGroupMeetAtABarrier) {
  const isel::Image image = compile(R"(
@row = addrspace(3) global [160 x i32] undef
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %own = alloca i32, addrspace(5)
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.z()
  %rows = mul i32 %y, 40
  %item = add i32 %rows, %x
  %first = mul i32 %group, 160
  %id = add i32 %first, %item
  store volatile i32 %id, ptr addrspace(5) %own
  %mine = getelementptr i32, ptr addrspace(3) @row, i32 %item
  store i32 %id, ptr addrspace(3) %mine
  call void @llvm.amdgcn.s.barrier()
  %mirror = sub i32 159, %item
  %theirs = getelementptr i32, ptr addrspace(3) @row, i32 %mirror
  %v = load i32, ptr addrspace(3) %theirs
  %kept = load volatile i32, ptr addrspace(5) %own
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %kept
  store i32 %v, ptr addrspace(1) %p
  ret void
})");
  std::vector<u32> expected(320);
  for (u32 i = 0; i < 320; ++i) expected[i] = i / 160 * 160 + 159 - i % 160;
  EXPECT_EQ(launch(image, {.groups = {1, 1, 2}, .groupSize = {40, 4, 1}}, 320), expected);
}

INSTANTIATE_TEST_SUITE_P(All, GpuCompiler, testing::Values("tahiti", "hawaii", "tonga", "redwood"));

}  // namespace
}  // namespace lockstep
