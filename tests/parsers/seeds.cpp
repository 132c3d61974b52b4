#include <random>

#include "jit/support/strings.h"
#include "runtime/elf/elf_writer.h"
#include "targets/backends.h"
#include "targets/gcn/isa/instruction.h"
#include "targets/object_formats.h"
#include "targets/r600/instruction.h"
#include "tests/parsers/parsers.h"
#include "tests/support/gpu_compilers.h"
#include "tests/support/programs.h"
#include "tools/fuzz/generator.h"

namespace lockstep::test {
namespace {

using Seeds = std::vector<std::string>;

constexpr const char* kKernel = R"(
constant int squares[] = {0, 1, 4, 9};
kernel void k(global float* p, local int* l) {
  const int i = __builtin_amdgcn_workitem_id_x();
  l[i] = squares[i & 3];
  __builtin_amdgcn_s_barrier();
  for (int j = 0; j < l[1]; ++j) p[i] = p[i] * 0.5f + l[i ^ 1];
})";

constexpr const char* kPortableKernel = R"(
kernel void k(global int* p, local int* l) {
  const int i = get_local_id(0);
  int own[6];
  for (int j = 0; j < 6; ++j) own[j] = j * i;
  l[i] = own[p[0] & 3];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = 0; j < (i & 3); ++j) if (p[j] > 0) atomic_add(&p[i], l[i ^ 1] * 0.5f);
})";

constexpr const char* kProgram = R"(
@common = common global i32 0
@table = constant [2 x ptr] [ptr @f, ptr getelementptr (i8, ptr @far, i32 70000)]
@far = external global i8
define i64 @f(i64 %a, ptr %p) {
  %b = load i64, ptr @far
  %c = udiv i64 %a, %b
  store ptr @table, ptr %p
  store i32 1, ptr @common
  ret i64 %c
})";

/// OpenCL C, as clang compiles it without any library.
std::string fromClang(std::vector<std::string> flags) {
  const TempDir folder;
  flags.insert(flags.begin(),
               {"clang-19", "-O2", "-nogpulib", folder.write("k.cl", kKernel), "-o", folder.path("k")});
  outputOf(flags);
  return readFile(folder.path("k"));
}

std::string bundleOf(const std::string& object) {
  std::string bundle = "__CLANG_OFFLOAD_BUNDLE__";
  for (const u64 number : {u64{1}, u64{60}, u64{object.size()}, u64{4}})
    bundle.append(reinterpret_cast<const char*>(&number), sizeof number);
  return cat(bundle, "hipv", object);
}

std::string numPyFile(char version, std::string_view type, std::string_view order, std::string_view shape,
                      std::size_t bytes) {
  const std::string header =
      cat("{'descr': '", type, "', 'fortran_order': ", order, ", 'shape': ", shape, ", }\n");
  return cat("\x93NUMPY", version, '\0', static_cast<char>(header.size()),
             std::string(version == 1 ? 1 : 3, '\0'), header,
             std::string_view("abcdefghijklmnopqrstuvwxyz0123456789").substr(0, bytes));
}

/// Random words that are instructions of the GPU.
std::string randomGcnCode(std::mt19937_64& random, const targets::gcn::InstructionSet& isa, unsigned count) {
  std::string code;
  while (count != 0) {
    // Most fields of a valid instruction are small, or zero.
    u64 sparse = random();
    sparse &= random();
    const u64 word = random() % 2 == 0 ? random() : (random() & 0xffff0000) | (sparse & random());
    const auto bytes = std::bit_cast<std::array<u8, 8>>(word);
    if (const std::optional<targets::gcn::Decoded> decoded = targets::gcn::decode(bytes, isa)) {
      code.append(bytes.begin(), bytes.begin() + decoded->size);
      --count;
    }
  }
  return code;
}

/// One clause with a bundle for each random instruction.
std::string randomR600Code(std::mt19937_64& random, u8 count) {
  namespace isa = targets::r600;
  std::vector<u64> words{0, encode(isa::Control{.endsProgram = true})};
  for (std::size_t row = 0; words[0] == 0; ++row) {
    if (isa::kControlRows[row].format == isa::ControlRow::Format::Bundles)
      words[0] = encode(isa::Control{static_cast<isa::ControlOp>(row), 2, static_cast<u8>(count - 1)});
  }
  while (words.size() < 2U + count) {
    isa::Alu inst{.opcode = static_cast<isa::Opcode>(random() % std::size(isa::kAluRows)), .last = true};
    for (isa::Source* source : {&inst.result, &inst.sources[0], &inst.sources[1], &inst.sources[2]})
      *source = {static_cast<u16>(random() % 4), static_cast<u8>(random() % 4), random() % 16 == 0};
    words.push_back(encode(inst));
  }
  return {reinterpret_cast<const char*>(words.data()), 8 * words.size()};
}

}  // namespace

Seeds irSeeds() {
  Seeds seeds;
  for (const char* name : {"text/language", "risc/language", "gpu/intrinsics", "gpu/kernels", "backend/cases",
                           "programs/atomics", "programs/floats", "programs/frames", "programs/labels",
                           "programs/masked", "programs/thread_locals", "programs/variadics"})
    seeds.push_back(readFile(cat(LOCKSTEP_SOURCE_DIR "/tests/", name, ".ll")));
  for (u64 seed = 0; seed < 20; ++seed) seeds.push_back(fuzz::generate("f", seed, fuzz::Dialect::Everything));
  seeds.push_back(fromClang({"--target=amdgcn-amd-amdhsa", "-gline-tables-only", "-S", "-emit-llvm"}));
  seeds.emplace_back(R"(
%node = type { %node*, [2 x %pair], void (i8)* }
%pair = type <{ i8, <2 x half> }>
$c = comdat any
@_ZTIi = external constant i8*
@a = alias i8, i8* bitcast (%node* @n to i8*)
@n = linkonce_odr global %node zeroinitializer, section ".data", comdat($c), align 8
declare i32 @personality(...)
define i32 @f(%node* byval(%node) %p) personality i32 (...)* @personality {
  %1 = invoke i32 @f(%node* byval(%node) @n) to label %ok unwind label %pad, !prof !0
ok:
  %b = call i32 @llvm.AMDGPU.bfe.u32(i32 %1, i32 1, i32 2) #0
  ret i32 %b
pad:
  %l = landingpad { i8*, i32 } cleanup catch i8* bitcast (i8** @_ZTIi to i8*)
  resume { i8*, i32 } %l
}
attributes #0 = { nounwind "a"="b" memory(none) }
!0 = !{!"branch_weights", i32 2000, i32 1})");
  return seeds;
}

Seeds bitcodeSeeds() {
  const auto assembled = [](const char* name, int version) {
    return outputOf({cat("llvm-as-", version), "-disable-verify",
                     cat(LOCKSTEP_SOURCE_DIR "/tests/", name, ".ll"), "-o", "-"});
  };
  Seeds seeds{assembled("bitcode/old", 14), assembled("bitcode/rare", 19), assembled("text/language", 22)};
  for (const char* name : {"risc/language", "gpu/intrinsics", "programs/labels", "programs/masked"})
    seeds.push_back(assembled(name, 19));
  seeds.push_back(fromClang({"--target=amdgcn-amd-amdhsa", "-g", "-O0", "-c", "-emit-llvm"}));
  seeds.push_back(
      runProgram({"clang++-14", "--target=x86_64-apple-macosx", "-O1", "-g", "-c", "-emit-llvm", "-xc++", "-",
                  "-o", "-"},
                 "struct S { int n : 3; ~S(); }; void g(S); void f() try { g(S()); } catch (int) { throw; }")
          .out);
  return seeds;
}

Seeds valueSeeds() {
  return {
      "; run: @i(true, -128, 0xffffffffffffffff, -340282366920938463463374607431768211456) == 7 ; why",
      "; run: @f(1.5, -inf, 0x1.8p-16400, 1e4000) == nan\r\n;; run: @f(6e-8, nan, -0.0, 0.1)",
      "; run: @v(<1.0, 2.0>, {1, [2, 3], {}}, <i8[1], &@table+8>) == <1, 2, 3>",
      "; run: @p(i32[1, 2; 3]+8, &%\"p\"-4) == &%p+4, %p == u32[0; 4]",
      "; run: @p(ptr[i8[104, 0], null, 0x1000, ptr1[&%q]], f16[1.0; 9]), %p.0 == i8[1, 2], %q == f16[nan; 9]",
      "; run: @p(f32[@x.bin], @x.npy), %q == @\"x.npy\"\n; RUN: llc @p(null) == 1",
      "; run: @\"l \\6d\"(local[16], i77[5; 2])"};
}

Seeds objectSeeds() {
  Seeds seeds{fromClang({"--target=amdgcn-amd-amdhsa", "-mcpu=gfx802"}),
              fromClang({"--target=amdgcn-amd-amdhsa", "-mcpu=gfx701", "-c", "-gline-tables-only"}),
              fromClang({"--target=amdgcn-mesa-mesa3d", "-mcpu=tahiti", "-c"}),
              fromClang({"--target=amdgcn--", "-mcpu=tonga", "-c"}),
              *OpenClBuild(*targets::find("redwood"), kPortableKernel).object()};
  seeds.push_back(bundleOf(seeds[0]));
  for (const char* triple : {"mips", "mipsel", "sparc", "sparcv9", "x86_64"})
    seeds.push_back(runProgram({"llc-19", cat("-mtriple=", triple), "-filetype=obj"}, kProgram).out);
  const targets::TargetSpec& gpu = *targets::find("redwood");
  const std::vector<u8> own =
      runtime::writeElf(compiled(*OpenClBuild(gpu, kPortableKernel).ir(), gpu), targets::objectFormatOf(gpu));
  seeds.emplace_back(own.begin(), own.end());
  return seeds;
}

Seeds numPySeeds() {
  return {numPyFile(1, "<f4", "False", "(2, 3)", 24), numPyFile(1, ">i2", "True", "(2, 3, 2)", 24),
          numPyFile(2, "|b1", "False", "()", 1), numPyFile(3, ">c16", "True", "(1, 2)", 32),
          numPyFile(1, "<u8", "True", "(0L, 4L)", 0)};
}

Seeds instructionSeeds() {
  Seeds seeds;
  std::seed_seq seed{1};
  std::mt19937_64 random(seed);
  for (std::size_t i = 0; i < std::size(kGpus); ++i) {
    const targets::TargetSpec& gpu = *targets::find(kGpus[i]);
    const auto add = [&](const auto& code) {
      seeds.push_back(static_cast<char>(i) + std::string(code.begin(), code.end()));
    };
    add(compiled(*OpenClBuild(gpu, kPortableKernel).ir(), gpu)[isel::SectionId::Text].bytes);
    for (unsigned round = 0; round < 250; ++round)
      add(gpu.family == targets::Family::Gcn ? randomGcnCode(random, targets::gcn::instructionSetOf(gpu), 6)
                                             : randomR600Code(random, 4));
  }
  return seeds;
}

}  // namespace lockstep::test
