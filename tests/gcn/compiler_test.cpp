#include <gmock/gmock.h>

#include <cstring>
#include <numeric>
#include <sstream>

#include "isel/compile.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "runtime/elf_writer.h"
#include "sim/compare/check.h"
#include "sim/wave/gcn/gcn_machine.h"
#include "targets/backends.h"
#include "targets/gcn/code.h"
#include "targets/gcn/kernel_config.h"
#include "tests/support/programs.h"
#include "tests/support/random_flow.h"

namespace lockstep::targets::gcn {
namespace {

using namespace std::chrono_literals;
using isel::SectionId;
using testing::ElementsAre;

compare::Source read(const std::string& text) {
  Result<ir::Module> module = text::readModule(text, "test.ll");
  if (!module) throw std::runtime_error(module.error().toString());
  return {text, *std::move(module)};
}

std::string programs() { return test::readFile(LOCKSTEP_SOURCE_DIR "/tests/gcn/programs.ll"); }

std::string randomFlows(unsigned count) {
  std::string text;
  for (unsigned seed = 0; seed < count; ++seed) text += test::randomFlow(seed, 3 + seed % 30);
  return text;
}

class GcnCompiler : public testing::TestWithParam<const char*> {
 protected:
  isel::Image compile(const std::string& text) const {
    isel::Image image =
        isel::compile(read(text).module, *backend_, {.assembly = true, .checkAllocation = true});
    for (const isel::Refusal& refusal : image.refusals)
      ADD_FAILURE() << refusal.name << ": " << refusal.error.cause;
    return image;
  }

  /// Returns how many functions had inputs to compare.
  unsigned expectNoDifference(const std::string& text, u32 inputs) const {
    const compare::Source source = read(text);
    compare::CheckOptions options{.targets = {&spec_}, .inputCount = inputs};
    options.toolchain.compile = [&](const ir::Module& module, const TargetSpec&,
                                    std::vector<ir::GlobalId> roots) {
      return isel::compile(module, *backend_, {.checkAllocation = true, .roots = std::move(roots)});
    };
    unsigned compared = 0;
    const compare::Report report = compare::check({&source, 1}, options);
    for (const compare::Verdict& verdict : report.verdicts) {
      if (verdict.kind == compare::Verdict::Kind::Skipped) continue;
      EXPECT_EQ(spelling(verdict.kind), "ok")
          << source.module.globals[verdict.function].name << ": " << verdict.detail;
      ++compared;
    }
    return compared;
  }

  std::string sectionOf(const std::string& object, std::string_view name) const {
    test::runProgram({"llvm-objcopy-19", cat("--dump-section=", name, "=", dir_.path("section")), object});
    return test::readFile(dir_.path("section"));
  }

  std::string assembled(const std::string& assembly) const {
    const std::string object = dir_.path("theirs.o");
    EXPECT_EQ(test::runProgram({"llvm-mc-19", "-triple=amdgcn--", cat("-mcpu=", GetParam()), "-filetype=obj",
                                "-o", object},
                               assembly)
                  .err,
              "");
    return object;
  }

  /// Launches the image's first kernel with a buffer of `words`, and then `arguments`.
  std::vector<u32> launch(const isel::Image& image, sim::wave::Launch what, std::size_t words,
                          const std::vector<u8>& arguments = {}) const {
    const auto machine = sim::wave::gcn::createMachine(spec_);
    EXPECT_FALSE(machine->load(image));
    std::vector<u32> out(words);
    const u64 address = *machine->allocate(4 * words, 4, 1);
    what.symbol = std::ranges::find(image.symbols, 0, &isel::Symbol::kernel) - image.symbols.begin();
    what.arguments.resize(8);
    std::memcpy(what.arguments.data(), &address, 8);
    what.arguments.insert(what.arguments.end(), arguments.begin(), arguments.end());
    EXPECT_EQ(machine->launch(what, 20s).detail, "");
    machine->read(address, {reinterpret_cast<u8*>(out.data()), 4 * words}, 1);
    return out;
  }

  const TargetSpec& spec_ = *find(GetParam());
  std::unique_ptr<isel::Target> backend_ = *createBackend(spec_);
  test::TempDir dir_;
};

TEST_P(GcnCompiler, AgreesWithTheReference) { EXPECT_EQ(expectNoDifference(programs(), 32), 11); }

TEST_P(GcnCompiler, KeepsLanesApartInRandomControlFlow) {
  EXPECT_GT(expectNoDifference(randomFlows(40), 64), 25);
}

// With so few registers, nearly every edge carries moves, spills and reloads of both units.
TEST_P(GcnCompiler, KeepsLanesApartWhenRegistersAreScarce) {
  for (isel::RegClass& regClass : backend_->registers.classes)
    regClass.units = regClass.bank == 0 ? isel::RegSet::range(0, 12) : isel::RegSet::range(kV0, 5);
  EXPECT_GT(expectNoDifference(randomFlows(40), 64), 25);
}

TEST_P(GcnCompiler, TextAssemblesToTheObjectsBytes) {
  const isel::Image image = compile(programs() + randomFlows(10));
  const std::vector<u8> object = runtime::writeElf(image, *backend_);
  const std::string ours = dir_.write("ours.o", std::string(object.begin(), object.end()));
  const std::string theirs = assembled(image.assembly);
  EXPECT_GT(sectionOf(ours, ".text").size(), 1 << 17);
  for (const char* name : {".text", ".AMDGPU.config"})
    EXPECT_TRUE(sectionOf(ours, name) == sectionOf(theirs, name)) << name;
}

TEST_P(GcnCompiler, FindsKernelArgumentsWhereTheAbiPutsThem) {
  const isel::Image image = compile(R"(
define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 signext %a, i16 %b, i64 %c, <{i8, i32}> %d, <2 x i8> %e) {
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
  std::vector<u8> bytes(24);
  std::iota(bytes.begin(), bytes.end(), 0x80);
  EXPECT_THAT(launch(image, {}, 6, bytes),
              ElementsAre(0xffffff80, 0x8382, 0x8b8a8988, 0x8f8e8d8c, 0x94939291, 0x97));
}

TEST_P(GcnCompiler, WavesOfAGroupMeetAtABarrier) {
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
