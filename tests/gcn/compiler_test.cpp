#include <gmock/gmock.h>

#include <sstream>

#include "jit/support/strings.h"
#include "runtime/elf/elf_writer.h"
#include "sim/objects/amdgpu.h"
#include "targets/gcn/code.h"
#include "targets/gcn/kernel_config.h"
#include "tests/support/gpu_test.h"
#include "tests/support/operations.h"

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
  std::string text = programs() + randomFlows(10) +
                     test::readFile(LOCKSTEP_SOURCE_DIR "/tests/gpu/intrinsics.ll") +
                     test::readFile(LOCKSTEP_SOURCE_DIR "/tests/gpu/waves.ll");
  for (const unsigned width : {16, 32, 64}) {
    for (const auto& [name, definition] : test::floatOperations(width, 0)) text += definition;
  }
  const isel::Image image = compile(text);
  const std::vector<u8> object = runtime::writeElf(image, backend_->format);
  const std::string ours = dir_.write("ours.o", std::string(object.begin(), object.end()));
  const std::string theirs = assembled(image.assembly);
  EXPECT_GT(sectionOf(ours, ".text").size(), 1 << 17);
  for (const char* name : {".text", ".AMDGPU.config"})
    EXPECT_TRUE(sectionOf(ours, name) == sectionOf(theirs, name)) << name;
}

TEST_P(GcnCompiler, GlobalMemoryIsReadByTheScalarUnitOnlyWhereThatPays) {
  const auto kernel = [&](const char* use) {
    return compile(cat(R"(define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
      %loaded = load i32, ptr addrspace(1) %in
      %x = xor i32 %loaded, 77
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      )",
                       use, "\nret void }"))
        .assembly;
  };
  using testing::HasSubstr;
  EXPECT_THAT(kernel("store i32 %x, ptr addrspace(1) %out"), HasSubstr("v_xor_b32"));
  EXPECT_THAT(kernel("%y = add i32 %x, %id\nstore i32 %y, ptr addrspace(1) %out"), HasSubstr("s_xor_b32"));
  EXPECT_THAT(
      kernel("%p = getelementptr i32, ptr addrspace(1) %out, i32 %x\nstore i32 1, ptr addrspace(1) %p"),
      HasSubstr("s_xor_b32"));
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
  const std::string_view processor = spec_.name == "tonga" ? "fiji" : GetParam();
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
  image.kernels.push_back({.config = config.pack(instructionSetOf(spec_))});

  std::vector<u32> expected(64 * 64);
  for (u32 i = 0; i < expected.size(); ++i)
    expected[i] = i / 64 * (i % 64 != 0 ? 1 : i / 64 % 2 != 0 ? 3 : 64);
  EXPECT_EQ(launch(image, {.groupSize = {64, 1, 1}}, expected.size()), expected);
}

// Two kernels, a table, a call, a frame and local memory: all that a descriptor or a relocation speaks of.
constexpr std::string_view kTwoKernels = R"(
@table = addrspace(4) constant [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@shared = addrspace(3) global i32 undef
define void @aligned_like_a_kernel() {
  ret void
}
define amdgpu_kernel void @first() {
  ret void
}
define i32 @look_up(i32 %i) noinline {
  %own = alloca i32, addrspace(5)
  store volatile i32 %i, ptr addrspace(5) %own
  %j = load volatile i32, ptr addrspace(5) %own
  %p = getelementptr i32, ptr addrspace(4) @table, i32 %j
  %r = load i32, ptr addrspace(4) %p
  ret i32 %r
}
declare i32 @_Z13get_global_idj(i32)
define amdgpu_kernel void @second(ptr addrspace(1) %out, ptr addrspace(3) %spare, i32 %more) {
  store volatile i32 %more, ptr addrspace(3) %spare
  store volatile i32 0, ptr addrspace(3) @shared
  %id = call i32 @_Z13get_global_idj(i32 0)
  %found = call i32 @look_up(i32 %id)
  %again = load volatile i32, ptr addrspace(3) %spare
  %r = add i32 %found, %again
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %p
  ret void
})";

TEST_P(GcnCompiler, CodeObjectsSuitLlvmsToolsAndTheLoader) {
  using testing::HasSubstr;
  using Kind = sim::LaunchArgument::Kind;
  const auto expectItRuns = [&](const std::string& path) {
    const auto loaded = sim::objects::readGpuObject(test::readFile(path), path, &spec_);
    ASSERT_TRUE(loaded) << loaded.error().cause;
    sim::wave::WaveMachine machine(spec_);
    ASSERT_FALSE(machine.load(loaded->object.image));
    sim::Launch launch{"second",
                       {.global = {2, 1, 1}, .offset = {1, 0, 0}},
                       {{Kind::Buffer, "out", std::vector<u8>(12)},
                        {.kind = Kind::Local, .size = 4},
                        {.bytes = {5, 0, 0, 0}}}};
    const Result<sim::LaunchResult> result = machine.launch(launch);
    EXPECT_EQ(result ? result->outcome.detail : result.error().cause, "") << path;
    EXPECT_THAT(launch.arguments[0].bytes, testing::ElementsAre(0, 0, 0, 0, 25, 0, 0, 0, 35, 0, 0, 0))
        << path;
  };
  for (const std::string_view system :
       {"unknown", "mesa3d", "amdhsa",
        "amdhsa\"\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 400};"}) {
    const isel::Image image = compile(cat("target triple = \"amdgcn-amd-", system, "\"\n", kTwoKernels));
    const std::vector<u8> bytes = runtime::writeElf(image, backend_->format);
    const std::string object =
        dir_.write(cat(system.substr(0, 6), system.size(), ".o"), std::string(bytes.begin(), bytes.end()));
    expectItRuns(object);
    const test::ProgramResult read = test::runProgram({"llvm-readelf-19", "--all", object});
    EXPECT_EQ(read.err, "");
    // LLVM has no disassembler for the other two.
    if (spec_.gcnIsa == GcnIsa::Gfx8) {
      EXPECT_THAT(test::outputOf({"llvm-objdump-19", "-d", object}),
                  testing::AllOf(HasSubstr("s_swappc_b64"), testing::Not(HasSubstr(".long"))));
    }
    if (!system.starts_with("amdhsa")) continue;
    EXPECT_THAT(read.out,
                testing::AllOf(HasSubstr("dynamic_shared_pointer"), testing::Not(HasSubstr("Invalid"))));
    test::outputOf({"ld.lld-19", "-shared", object, "-o", object + ".so"});
    expectItRuns(object + ".so");
  }
}

TEST_P(GcnCompiler, TheArgumentSegmentIsAsAlignedAsItsWidestArgument) {
  const std::vector<u8> bytes = runtime::writeElf(
      compile(
          "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @k(<16 x i32> %v) { ret void }"),
      backend_->format);
  const std::string object = dir_.write("wide.o", std::string(bytes.begin(), bytes.end()));
  EXPECT_THAT(test::outputOf({"llvm-readelf-19", "--notes", object}),
              testing::HasSubstr(".kernarg_segment_align: 64"));
}

INSTANTIATE_TEST_SUITE_P(InstructionSets, GcnCompiler, testing::Values("tahiti", "hawaii", "tonga"));

std::string withWaits(std::string_view gpu, const std::vector<Instruction>& insts) {
  const InstructionSet& isa = instructionSetOf(*find(gpu));
  Code code{isa};
  for (const Instruction& inst : insts) code.add(inst);
  insertWaits(code);
  std::string text;
  for (const Line& line : code.lines) {
    const bool waits = line.inst.opcode == Opcode::s_waitcnt || line.inst.opcode == Opcode::s_nop;
    waits ? print(text += ' ', line.inst, isa) : append(text, " .");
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
  EXPECT_EQ(withWaits("hawaii", {load(kV0), load(kV1), store, copy(kV0, kV0), copy(kV1, kZero)}),
            " . . . s_waitcnt vmcnt(2) . s_waitcnt vmcnt(1) .");
  EXPECT_EQ(withWaits("tonga", {{flat_load_dword, kV0, {kV1}}, store, copy(kV1, kV0)}),
            " . . s_waitcnt vmcnt(0) lgkmcnt(0) .");
  EXPECT_EQ(withWaits("tonga", {{s_load_dword, 2, {4, kAbsent, kAbsent, kAbsent}}, store}),
            " . s_waitcnt lgkmcnt(0) .");
  EXPECT_EQ(withWaits("tahiti", {store, copy(kV0 + 7, kZero)}), " . s_waitcnt expcnt(0) .");
  EXPECT_EQ(withWaits("hawaii", {store, copy(kV0 + 7, kZero)}), " . .");
  EXPECT_EQ(withWaits("tonga", {{v_readlane_b32, 1, {kV0, kZero}}, copy(kV1, kZero), store}),
            " . . s_nop 3 .");
}

}  // namespace
}  // namespace lockstep::targets::gcn
