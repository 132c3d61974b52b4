#include <gmock/gmock.h>

#include "targets/r600/bundle.h"
#include "tests/support/gpu_test.h"

namespace lockstep::targets::r600 {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using enum Opcode;

class R600Compiler : public test::GpuTest {
 protected:
  /// Runs the image's first symbol on one word of zeros.
  sim::Outcome call(const isel::Image& image, unsigned lanes = 1) const {
    EXPECT_FALSE(machine_->load(image));
    return machine_->call(0, *machine_->allocate(4, 4, 1), lanes, 100ms);
  }

  std::unique_ptr<sim::Machine> machine_ = *sim::openMachine(spec_);
};

Bundle bundleOf(std::initializer_list<Alu> insts) {
  Bundle bundle;
  for (const Alu& inst : insts) EXPECT_TRUE(bundle.append(inst));
  return bundle;
}

TEST(R600Bundle, HasOneTransSlotAtTheEnd) {
  EXPECT_FALSE(bundleOf({{MULLO_INT}}).append({MOV, {0, 1}}));
  EXPECT_FALSE(bundleOf({{MOV}}).append({BFE_INT}));
  EXPECT_TRUE(bundleOf({{MOV}, {ADD_INT}}).slots[kTransSlot]);
}

TEST(R600Bundle, ReadsThreeRegistersOfAChannel) {
  const Alu first{ADD_INT, {0, 0}, {{{1, 0}, {2, 0}}}};
  Bundle three = bundleOf({first, {ADD_INT, {0, 1}, {{{3, 0}, {1, 0}}}}});
  EXPECT_THAT(three.brokenRule(), HasSubstr("read ports"));
  EXPECT_TRUE(three.chooseSwizzles());
  EXPECT_EQ(three.brokenRule(), "");
  EXPECT_FALSE(bundleOf({first, {ADD_INT, {0, 1}, {{{3, 0}, {4, 0}}}}}).chooseSwizzles());
}

TEST(R600Bundle, LimitsItsConstants) {
  EXPECT_EQ(bundleOf({{BFI_INT, {}, {{{kCache0, 0}, {kCache0, 1}, {kCache0, 2}}}}}).brokenRule(), "");
  EXPECT_THAT(bundleOf({{BFI_INT, {}, {{{kCache0, 0}, {kCache0, 2}, {kCache0 + 1}}}}}).brokenRule(),
              HasSubstr("constants"));
  EXPECT_FALSE(bundleOf({{MOV}, {CNDE_INT, {}, {{{kOne}, {kLiteral}, {kZero}}}}}).chooseSwizzles());
}

TEST_P(R600Compiler, APlainFunctionPacksItsWorkAndReturnsInRegisters) {
  const std::string text = compile(R"(
define <4 x i32> @f(<4 x i32> %a, <4 x i32> %b) {
  %r = xor <4 x i32> %a, %b
  ret <4 x i32> %r
})")
                               .assembly;
  EXPECT_THAT(text,
              AllOf(HasSubstr("ALU 3, @2"), HasSubstr("RETURN"), HasSubstr("XOR_INT   T4.X, T4.X, T5.X"),
                    HasSubstr("XOR_INT * T4.W, T4.W, T5.W"), Not(HasSubstr(".AMDGPU.config"))));
  EXPECT_THAT(compile(programs()).assembly, HasSubstr("long_branches:"));
}

TEST_P(R600Compiler, ReadsArgumentsBeyondTheConstantCachesReach) {
  const isel::Image image = compile(R"(
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %pad, [200 x i32] %all) {
  %a = extractvalue [200 x i32] %all, 2
  %b = extractvalue [200 x i32] %all, 9
  %c = extractvalue [200 x i32] %all, 20
  %far = extractvalue [200 x i32] %all, 199
  %r = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 %c)
  %sum = add i32 %r, %far
  store i32 %sum, ptr addrspace(1) %out
  ret void
})");
  std::vector<u8> bytes(800);
  for (u32 i = 0; i < 200; ++i) bytes[4 * i] = i;
  EXPECT_THAT(launch(image, {}, 1, bytes), ElementsAre((2 << 12) + 199));
}

TEST_P(R600Compiler, KeepsLocalReadsWholeAtEveryClauseBoundary) {
  std::string text = "define i32 @f(ptr addrspace(3) %p, i32 %v0) {\n";
  for (int i = 0; i < 300; ++i) {
    append(text, "%w", i, " = load volatile i32, ptr addrspace(3) %p\n%m", i, " = mul i32 %v", i, ", ",
           i % 7 == 0 ? "%v0" : "77", "\n%v", i + 1, " = add i32 %m", i, ", %w", i, '\n');
  }
  EXPECT_EQ(expectNoDifference(text + "ret i32 %v300\n}", 8), 1);
}

TEST_P(R600Compiler, NestsBeyondOneStackEntryAndReachesFarIntoTheFrame) {
  std::string text = R"(define i32 @f(i32 %x) {
%frame = alloca [3 x [9000 x i32]]
%p = getelementptr i32, ptr %frame, i32 26999
store volatile i32 0, ptr %p
br label %in0
)";
  constexpr int kDepth = 9;
  for (int i = 0; i < kDepth; ++i) {
    append(text, "in", i, ":\n%c", i, " = icmp ugt i32 %x, ", 1 << 3 * i, "\nbr i1 %c", i, ", label %in",
           i + 1, ", label %out", i, "\nout", i + 1, ":\n%v", i, " = load volatile i32, ptr %p\n%n", i,
           " = add i32 %v", i, ", 1\nstore volatile i32 %n", i, ", ptr %p\nbr label %out", i, '\n');
  }
  append(text, "in", kDepth, ":\nbr label %out", kDepth,
         "\nout0:\n%r = load volatile i32, ptr %p\nret i32 %r\n}");
  EXPECT_THAT(compile(text).assembly, HasSubstr("\tPUSH @"));
  EXPECT_EQ(expectNoDifference(text, 64), 1);
}

TEST_P(R600Compiler, FaultsAreReportedAndTheMachineStaysUsable) {
  isel::Image image = compile(R"(
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i8, ptr addrspace(1) %out, i32 %id
  store i8 1, ptr addrspace(1) %p
  ret void
})");
  EXPECT_THAT(call(image, 5).detail, AllOf(HasSubstr("out-of-bounds write"), HasSubstr("at k+0x8")));
  EXPECT_EQ(call(image, 4).kind, sim::Outcome::Kind::Returned);

  std::vector<u8>& bytes = image[isel::SectionId::Text].bytes;
  const auto patch = [&](std::initializer_list<u64> words) {
    std::memcpy(bytes.data(), words.begin(), 8 * words.size());
  };
  patch({encode(Control{.op = ControlOp::Alu, .address = 1, .count = 1}),
         encode(Alu{MOV, {0, 0}, {{{1, 0}}}}),
         encode(Alu{.result = {0, 1}, .sources = {{{2, 0}}}, .last = true})});
  EXPECT_THAT(call(image).detail, HasSubstr("illegal bundle"));
  patch({encode(Control{ControlOp::Push})});
  EXPECT_THAT(call(image).detail, HasSubstr("stack overflows"));
  patch({0xfefefefefefefefe});
  EXPECT_EQ(call(image).detail, "unknown instruction [0xfe,0xfe,0xfe,0xfe,0xfe,0xfe,0xfe,0xfe] (at k+0x0)");

  EXPECT_EQ(call(compile("define amdgpu_kernel void @k(ptr addrspace(1) %out) {\ncall void "
                         "@llvm.trap()\nunreachable\n}"))
                .kind,
            sim::Outcome::Kind::Trap);
  EXPECT_EQ(
      call(compile("define amdgpu_kernel void @k(ptr addrspace(1) %out) {\nbr label %l\nl:\nbr label %l\n}"))
          .kind,
      sim::Outcome::Kind::Timeout);
}

INSTANTIATE_TEST_SUITE_P(Evergreen, R600Compiler, testing::Values("redwood"));

}  // namespace
}  // namespace lockstep::targets::r600
