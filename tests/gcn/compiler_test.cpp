#include <gmock/gmock.h>

#include <sstream>

#include "jit/support/strings.h"
#include "runtime/elf_writer.h"
#include "targets/gcn/code.h"
#include "targets/gcn/kernel_config.h"
#include "tests/support/gpu_test.h"

namespace lockstep::targets::gcn {
namespace {

using isel::SectionId;

class GcnCompiler : public test::GpuTest {
 protected:
  std::string assembled(const std::string& assembly) const {
    const std::string object = dir_.path("theirs.o");
    EXPECT_EQ(test::runProgram({"llvm-mc-19", "-triple=amdgcn--", cat("-mcpu=", GetParam()), "-filetype=obj",
                                "-o", object},
                               assembly)
                  .err,
              "");
    return object;
  }
};

TEST_P(GcnCompiler, TextAssemblesToTheObjectsBytes) {
  const isel::Image image = compile(programs() + randomFlows(10));
  const std::vector<u8> object = runtime::writeElf(image, *backend_);
  const std::string ours = dir_.write("ours.o", std::string(object.begin(), object.end()));
  const std::string theirs = assembled(image.assembly);
  EXPECT_GT(sectionOf(ours, ".text").size(), 1 << 17);
  for (const char* name : {".text", ".AMDGPU.config"})
    EXPECT_TRUE(sectionOf(ours, name) == sectionOf(theirs, name)) << name;
}

// llc's caller passes arguments on the stack too, and keeps values in registers that a callee must preserve.
TEST_P(GcnCompiler, APlainFunctionServesLlcsCaller) {
  isel::Image image = compile(R"(
define i32 @callee(<64 x i32> %v, i1 %flip) {
  %array = alloca <64 x i32>, align 4, addrspace(5)
  %triple = mul <64 x i32> %v, splat (i32 3)
  store <64 x i32> %triple, ptr addrspace(5) %array, align 4
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(5) %array, i32 %id
  %own = load i32, ptr addrspace(5) %p
  %sum = call i32 @llvm.vector.reduce.add(<64 x i32> %v)
  %r = select i1 %flip, i32 %own, i32 %sum
  ret i32 %r
})");
  const std::string object = dir_.path("caller.o");
  // For a call, llc wants more scalar registers than tonga has. fiji has the same instructions.
  const std::string_view processor = spec_.generation == 3 ? "fiji" : GetParam();
  ASSERT_EQ(test::runProgram(
                {"llc-19", "-mtriple=amdgcn--", cat("-mcpu=", processor), "-filetype=obj", "-o", object}, R"(
declare hidden i32 @callee(<64 x i32>, i1)
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <64 x i32>, ptr addrspace(1) %out, i32 %id
  %one = insertelement <64 x i32> poison, i32 %id, i32 0
  %all = shufflevector <64 x i32> %one, <64 x i32> poison, <64 x i32> zeroinitializer
  store volatile <64 x i32> %all, ptr addrspace(1) %p
  %kept = load volatile <64 x i32>, ptr addrspace(1) %p
  %odd = trunc i32 %id to i1
  %r = call i32 @callee(<64 x i32> %kept, i1 %odd)
  %result = insertelement <64 x i32> %kept, i32 %r, i32 0
  store <64 x i32> %result, ptr addrspace(1) %p
  ret void
})")
                .err,
            "");

  isel::Section& text = image[SectionId::Text];
  const std::string caller = sectionOf(object, ".text");
  image.symbols.push_back({.name = "k", .section = SectionId::Text, .offset = text.size, .kernel = 0});
  for (const std::string_view name : kScratchSymbols) image.symbols.push_back({std::string(name)});
  std::istringstream lines(test::runProgram({"llvm-readelf-19", "-r", object}).out);
  for (std::string line; std::getline(lines, line);) {
    u64 offset = 0, info = 0;
    std::string type, value, name;
    if (!(std::istringstream(line) >> std::hex >> offset >> info >> type >> value >> name)) continue;
    const u32 symbol = std::ranges::find(image.symbols, name, &isel::Symbol::name) - image.symbols.begin();
    text.relocations.push_back({text.size + offset, static_cast<u32>(info), symbol, caller[offset]});
  }
  text.bytes.insert(text.bytes.end(), caller.begin(), caller.end());
  text.size = text.bytes.size();
  const KernelConfig config{.vgprs = 256,
                            .userSgprs = 6,
                            .groupIds = {true, true, true},
                            .scratch = true,
                            .localIds = 3,
                            .scratchBytesPerWave = 1 << 18};
  image.kernels.push_back({.config = config.pack(spec_.generation)});

  std::vector<u32> expected(64 * 64);
  for (u32 i = 0; i < expected.size(); ++i)
    expected[i] = i / 64 * (i % 64 != 0 ? 1 : i / 64 % 2 != 0 ? 3 : 64);
  EXPECT_EQ(launch(image, {.groupSize = {64, 1, 1}}, expected.size()), expected);
}

INSTANTIATE_TEST_SUITE_P(Generations, GcnCompiler, testing::Values("tahiti", "hawaii", "tonga"));

std::string withWaits(Generation generation, const std::vector<Instruction>& insts) {
  Code code{generation};
  for (const Instruction& inst : insts) code.add(inst);
  insertWaits(code);
  std::string text;
  for (const Line& line : code.lines) {
    const bool waits = line.inst.opcode == Opcode::s_waitcnt || line.inst.opcode == Opcode::s_nop;
    waits ? print(text += ' ', line.inst, generation) : append(text, " .");
  }
  return text;
}

// The counts are those of sections 4.4 and 4.5 of the GCN 3 manual.
TEST(GcnWaits, AreTheWeakestThatSuffice) {
  using enum Opcode;
  const auto load = [](Operand to) {
    return Instruction{buffer_load_dword, to, {kAbsent, kAbsent, 0, kZero}};
  };
  const auto copy = [](Operand to, Operand from) { return Instruction{v_mov_b32, to, {from}}; };
  const Instruction store{buffer_store_dword, kAbsent, {kAbsent, kV0 + 7, 0, kZero}};
  constexpr Operand kV1 = kV0 + 1;
  EXPECT_EQ(withWaits(2, {load(kV0), load(kV1), store, copy(kV0, kV0), copy(kV1, kZero)}),
            " . . . s_waitcnt vmcnt(2) . s_waitcnt vmcnt(1) .");
  EXPECT_EQ(withWaits(3, {{flat_load_dword, kV0, {kV1}}, store, copy(kV1, kV0)}),
            " . . s_waitcnt vmcnt(0) lgkmcnt(0) .");
  EXPECT_EQ(withWaits(3, {{s_load_dword, 2, {4, kAbsent, kAbsent, kAbsent}}, store}),
            " . s_waitcnt lgkmcnt(0) .");
  EXPECT_EQ(withWaits(1, {store, copy(kV0 + 7, kZero)}), " . s_waitcnt expcnt(0) .");
  EXPECT_EQ(withWaits(2, {store, copy(kV0 + 7, kZero)}), " . .");
  EXPECT_EQ(withWaits(3, {{v_readlane_b32, 1, {kV0, kZero}}, copy(kV1, kZero), store}), " . . s_nop 3 .");
}

}  // namespace
}  // namespace lockstep::targets::gcn
