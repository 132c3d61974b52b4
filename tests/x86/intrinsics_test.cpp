// Each row of x86_instructions.def runs on this processor, from Lockstep's code and from clang's.
#include <gmock/gmock.h>

#include "jit/ir/x86_intrinsics.h"
#include "jit/support/strings.h"
#include "tests/support/whole_programs.h"
#include "tests/x86/beside_clang.h"

namespace lockstep::test {
namespace {

using ir::Type;
using ir::X86Instruction;
using testing::HasSubstr;

/// A part of a row's name, and the macro that `-march=native` defines if the processor has that.
constexpr std::pair<std::string_view, std::string_view> kFeatures[] = {
    {"sse42", "SSE4_2"},   {"sse4a", "SSE4A"},  {"avx", "AVX"},        {"avx2", "AVX2"},     {"fma.", "FMA"},
    {"vcvtps2ph", "F16C"}, {"bmi", "BMI2"},     {"aesni", "AES"},      {"pclmul", "PCLMUL"}, {"sha", "SHA"},
    {"gf2p8", "GFNI"},     {"512", "AVX512BW"}, {".qi.", "AVX512VBMI"}};

std::string conditionFor(const X86Instruction& row) {
  const auto has = [&](std::string_view part) {
    return row.about.spelling.find(part) != std::string_view::npos;
  };
  std::string condition = "1";
  for (const auto& [part, macro] : kFeatures) {
    if (has(part)) append(condition, " && __", macro, "__");
  }
  if (row.bits > 128 && has("aesni")) condition += " && __VAES__";
  if (row.bits > 128 && has("pclmul")) condition += " && __VPCLMULQDQ__";
  return condition;
}

std::string spellInC(Type type) {
  if (type.isPointer()) return "void*";
  const std::string_view lane = type.isFloat()      ? (type.bits() == 32 ? "float" : "double")
                                : type.bits() == 8  ? "char"
                                : type.bits() == 16 ? "short"
                                : type.bits() == 32 ? "int"
                                                    : "long";
  return type.isVector() ? cat("VECTOR(", lane, ", ", type.totalBits() / 8, ')') : std::string(lane);
}

/// One that the instruction takes.
unsigned immediateFor(const X86Instruction& row, unsigned round) {
  const auto has = [&](std::string_view part) {
    return row.about.spelling.find(part) != std::string_view::npos;
  };
  if (row.effect == ir::X86Effect::Gathers) return 1 << round;
  const unsigned any = std::array{0x01, 0x0c, 0x72, 0xbd}[round];
  return any % (has(".cmp.") || has("sse4a") ? 32 : has("round") ? 16 : has("ps2ph") ? 8 : 256);
}

/// A function that calls the intrinsic with four immediates and many inputs, and prints a hash of what it
/// gives.
std::string testOf(const X86Instruction& row, const std::string& name) {
  const std::vector<X86Instruction::Operand> parameters = row.parameters();
  const Type result = row.results().empty() ? ir::kVoid : row.results()[0].type;
  std::string types;
  std::string calls;
  for (unsigned round = 0; round < 4; ++round) {
    std::string arguments;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto [type, isImmediate] = parameters[i];
      const bool isIndex = row.effect == ir::X86Effect::Gathers && i == 2;
      if (round == 0) append(types, i == 0 ? "" : ", ", spellInC(type));
      append(arguments, i == 0 ? "" : ", ",
             isImmediate        ? cat(immediateFor(row, round))
             : type.isPointer() ? "memory + 256"
                                : cat("INPUT(", spellInC(type), ", ", i, ')', isIndex ? " % 30" : ""));
    }
    const std::string call = cat(name, '(', arguments, ')');
    append(calls,
           result.isVoid() ? call : cat("NOTE(", call, ", ", result.isFloat() ? result.bits() : 0, ')'),
           ";\n");
    if (std::ranges::none_of(parameters, &X86Instruction::Operand::isImmediate)) break;
  }
  return cat(result.isVoid() ? "void" : spellInC(result), ' ', name, '(', types, ") asm(\"llvm.",
             row.about.spelling, "\");\nstatic void use_", name, "(void) {\n", calls, "}\n");
}

TEST(X86Intrinsics, GiveWhatClangsCodeGives) {
  std::string functions;
  std::string calls;
  std::size_t count = 0;
  for (const X86Instruction& row : ir::x86Instructions()) {
    // C cannot declare two results, and the others follow the processor's state. state.c has those.
    if (row.effect == ir::X86Effect::Any || row.results().size() > 1 || row.parameters().empty()) continue;
    const std::string name = cat("row", count++);
    append(functions, "#if ", conditionFor(row), '\n', testOf(row, name), "#endif\n");
    append(calls, "#if ", conditionFor(row), "\ncheck(\"", row.about.spelling, "\", use_", name,
           ");\n#endif\n");
  }
  const TempDir folder;
  const std::string source = folder.write("rows.c", cat("#include \"", x86Program("rows.h"), "\"\n",
                                                        functions, "int main(void) {\n", calls, "}\n"));
  const std::string text = folder.path("rows.ll");
  clang({"-march=native", "-O0", "-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm", source, "-o", text});
  clang({text, "-o", folder.path("theirs")});
  const std::string expected = outputOf({folder.path("theirs")});
  // Every processor that Lockstep runs on has more rows than this.
  ASSERT_GT(std::ranges::count(expected, '\n'), 90);
  for (const char* target : {"x86-64+sse4.1", "host"}) {
    const std::string ours = outputOf({kLockstep, "run", text, "-t", target});
    EXPECT_THAT(split(ours, "\n"), testing::ElementsAreArray(split(expected, "\n"))) << target;
  }
}

TEST(X86Intrinsics, ReachTheProcessorsState) { expectAsClang(x86Program("state.c")); }

TEST(X86Intrinsics, ServeAProgramThatDispatches) {
  EXPECT_THAT(expectAsClang(x86Program("dispatch.c")), HasSubstr("crc 3808858755"));
}

TEST(X86Intrinsics, AreRefusedByNameElsewhere) {
  const TempDir folder;
  const std::string file = folder.write("a.ll", R"(define i32 @f(i32 %a) {
    %r = call i32 @llvm.x86.sse42.crc32.32.32(i32 %a, i32 %a)
    ret i32 %r
  })");
  for (const char* target : {"ref", "sparc", "tonga"}) {
    const ProgramResult result = runProgram({kLockstep, "run", file, "-t", target, "-f", "f", "1"});
    EXPECT_THAT(result.err, HasSubstr("the intrinsic llvm.x86.sse42.crc32.32.32")) << target;
  }
}

TEST(X86Intrinsics, StayBehindTheTestOfAFeature) {
  const TempDir folder;
  const std::string file = folder.write("a.ll", R"(define i32 @f(i1 %has, i32 %a, i32 %n) {
    entry:
      %sum = alloca i32
      store i32 0, ptr %sum
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %latch]
      br i1 %has, label %use, label %latch
    use:
      %r = call i32 @llvm.x86.bmi.pdep.32(i32 %a, i32 %a)
      store i32 %r, ptr %sum
      br label %latch
    latch:
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %n
      br i1 %more, label %loop, label %done
    done:
      %last = load i32, ptr %sum
      ret i32 %last
  })");
  const std::string code = outputOf({kLockstep, "compile", file, "-S", "-o", "-"});
  ASSERT_THAT(code, HasSubstr("pdep"));
  EXPECT_LT(code.find("\tj"), code.find("pdep")) << code;
}

}  // namespace
}  // namespace lockstep::test
