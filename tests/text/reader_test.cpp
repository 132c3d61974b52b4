#include "jit/text/reader.h"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <sstream>

#include "jit/ir/attributes.h"
#include "jit/ir/builder.h"
#include "jit/ir/intrinsics.h"
#include "jit/ir/kernel_abi.h"
#include "jit/ir/verifier.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "tests/support/programs.h"

namespace lockstep::text {
namespace {

using namespace ir;
using testing::HasSubstr;
using testing::Not;

Module read(std::string_view text) {
  Result<Module> module = readModule(text, "t.ll");
  if (!module) throw std::runtime_error(module.error().toString());
  return *std::move(module);
}

std::string reprint(std::string_view text) { return printModule(read(text)); }

/// `line:column: cause`
std::string errorOf(std::string_view text) {
  const Result<Module> module = readModule(text, "t.ll");
  return module ? "no error"
                : cat(module.error().line, ':', module.error().column, ": ", module.error().cause);
}

/// The statements start on line 2.
std::string inFunction(std::string_view statements) {
  return cat("define void @f(i32 %a, ptr %p, i1 %c) {\n", statements, "\nret void\n}\n");
}

std::string language() { return test::readFile(LOCKSTEP_SOURCE_DIR "/tests/text/language.ll"); }

/// LLVM's own print of the text.
std::string throughLlvm(const std::string& text) {
  const test::ProgramResult result = test::runProgram({"opt-19", "-S"}, text);
  EXPECT_EQ(result.status, 0) << result.err;
  return result.out;
}

TEST(Reader, AgreesWithLlvmOnTheWholeLanguage) {
  const std::string printed = reprint(language());
  EXPECT_EQ(reprint(printed), printed);
  // Whatever LLVM finds in the source and Lockstep keeps, it must also find in the print.
  const std::string original = throughLlvm(language());
  const std::string copy = throughLlvm(printed);
  for (const char* piece :
       {"%hidden = type opaque",
        "i128 -170141183460469231731687303715884105728",
        R"(c"a\\\0A\00")",
        "half 0xH3C00, float 1.500000e+00, double -2.500000e-03, x86_fp80 0xK3FFF8000000000000000",
        "fp128 0xL00000000000000003FFF000000000000",
        "external addrspace(3) global %hidden",
        "extern_weak global i32",
        "sub (i64 ptrtoint (ptr @record to i64), i64 ptrtoint (ptr @floats to i64))",
        "getelementptr inbounds (i8, ptr @record, i64 1)",
        "i8 signext, i16 inreg zeroext",
        "internal fastcc noundef range(i32 0, 9) i32 @integers",
        "add nuw nsw i32 %a, -1",
        "sdiv exact",
        "or disjoint",
        "trunc nuw",
        "zext nneg",
        "load volatile i32, ptr %p, align 2, !range",
        "!{i32 0, i32 2, i32 5, i32 9}",
        "tail call i32 (ptr, ...) @printf",
        "<i32 3, i32 3>",
        "getelementptr nusw nuw",
        "<i32 3, i32 poison, i32 0, i32 0>",
        "0x7FF4000000000000",
        "fcmp ult",
        "atomicrmw volatile umax",
        "cmpxchg weak",
        "acq_rel acquire",
        "align 4, addrspace(5)",
        "@llvm.memcpy.p0.p5.i64(ptr align 4",
        "noinline"}) {
    EXPECT_THAT(original, HasSubstr(piece));
    EXPECT_THAT(copy, HasSubstr(piece));
  }
}

TEST(Reader, AgreesWithClangOnRealCode) {
  const std::string source = R"(
    int printf(const char*, ...);
    struct Node { struct Node* next; unsigned char key[3]; };
    static int step(int x) { static void* to[] = {&&odd, &&even}; goto *to[x & 1]; odd: return x / 2; even: return 3 * x + 1; }
    int main(int argc, char** argv) {
      struct Node b = {0, "ab"}, a = {&b, "yz"};
      unsigned __int128 sum = argc;
      for (struct Node* n = &a; n; n = n->next) for (int i = 0; i < 3; ++i) sum = sum * 0xfedcba987 + n->key[i];
      switch (argc) { case 1: case 5: sum += step(argc + 6); break; case 2: sum = 0; }
      printf("%llx %.2f\n", (unsigned long long)(sum >> 50), argc * 0.25f);
    })";
  for (const char* level : {"-O0", "-O2"}) {
    const std::string text =
        test::runProgram({"clang-19", level, "-g", "-S", "-emit-llvm", "-xc", "-", "-o-"}, source).out;
    const test::ProgramResult expected = test::runProgram({"lli-19"}, text);
    ASSERT_THAT(expected.out, HasSubstr(" 0.25"));
    EXPECT_EQ(test::runProgram({"lli-19"}, reprint(text)).out, expected.out);
  }
}

TEST(Reader, FillsInTheModule) {
  const Module module = read(language());
  EXPECT_FALSE(verify(module));
  EXPECT_EQ(module.globals[module.find("table")].line, 11U);
  EXPECT_TRUE(module.globals[module.find("later")].threadLocal);
  const Function& integers = module.functionOf(module.find("integers"));
  EXPECT_TRUE(integers.attrs.has(ir::Attr::NoInline));
  EXPECT_EQ(integers.params[1].name, "0");
  EXPECT_EQ(static_cast<Likely>(integers.terminator(0).aux), Likely::False);
  EXPECT_THAT(integers.incomingBlocks(integers[integers.instsOf(1)[0]]), testing::ElementsAre(0, 1));
}

TEST(Reader, KeepsNamesAndMetadata) {
  const Module module = read(R"(
; A comment does not count: %no = alloca i8, !tbaa !0
define amdgpu_kernel void @k(ptr %p, i32 %n) !kernel_arg_type !3 !kernel_arg_base_type !4 {
  %1 = alloca i8
  %total = alloca i32
  store i32 0, ptr %total, !tbaa !0, !alias.scope !5
  ret void
}
!0 = !{!1, !1, i64 8}
!1 = !{!"int", !2}
!2 = !{!"root"}
!3 = !{!"float4*", !"count"}
!4 = !{!"float __attribute__((ext_vector_type(4)))*", !"uint"}
!5 = distinct !{!5})");
  const Function& kernel = module.functions[0];
  EXPECT_THAT(sourceTypesOf(module, kernel), testing::ElementsAre("float4*", "uint"));
  const std::span<const Value> insts = kernel.instsOf(0).last(4);
  EXPECT_EQ(kernel.nameOf(insts[0]), "");
  EXPECT_EQ(kernel.nameOf(insts[1]), "total");
  ASSERT_EQ(kernel.attachments.size(), 4U);
  const auto [access, kind, node] = kernel.attachments[2];
  EXPECT_EQ(access, insts[2]);
  EXPECT_EQ(kind, MetadataKind::Tbaa);
  EXPECT_EQ(module.metadata[module.metadata[node][0].number][0].text, "int");
  EXPECT_EQ(module.metadata[node][2].number, 8U);
  EXPECT_EQ(module.metadata[kernel.attachments[3].node][0].number, kernel.attachments[3].node);
}

TEST(Reader, ExpandsNoIntrinsic) {
  for (const char* call : {"{ float, float } @llvm.sincos.f32(float", "{ float, float } @llvm.modf.f32(float",
                           "{ float, i32 } @llvm.frexp.f32.i32(float"})
    EXPECT_THAT(reprint(inFunction(cat("call ", call, " 1.0)"))), HasSubstr(cat("call ", call)));
}

TEST(Reader, KeepsConstantsUnfoldedAndFindsSplats) {
  const Module module = read("@v = global <2 x i8> <i8 255, i8 -1>\n@e = global i8 add (i8 1, i8 2)");
  const Inst& splat = module.constants[module.globals[0].initializer];
  EXPECT_EQ(splat.op, Op::Const);
  EXPECT_EQ(splat.constant(), -1);
  EXPECT_EQ(module.constants[module.globals[1].initializer].op, Op::Add);
}

TEST(Reader, TakesFilesAsEditorsSaveThem) {
  const std::string clean = language();
  const auto replacing = [&](char from, std::string_view to) {
    std::string text;
    for (const char c : clean) text += c == from ? to : std::string_view(&c, 1);
    return text;
  };
  for (const std::string& variant :
       {replacing('\n', "\r\n"), replacing('\n', "\r"), replacing('\n', " \t\n\t"),
        replacing('\n', " ; } \" {\n"), replacing('\n', " /* } */\n"), "\xef\xbb\xbf" + clean,
        clean.substr(0, clean.size() - 1)}) {
    EXPECT_EQ(reprint(variant), reprint(clean));
  }
  EXPECT_EQ(reprint(""), "");
}

TEST(Reader, UpgradesOldAndNewSpellings) {
  const std::pair<const char*, const char*> kCases[] = {
      {"call i32 @llvm.AMDGPU.bfe.u32(i32 %a, i32 1, i32 2)", "@llvm.amdgcn.ubfe.i32(i32 %a, i32 1, i32 2)"},
      {"call i32 @llvm.r600.read.tgid.y()", "@llvm.amdgcn.workgroup.id.y()"},
      {"call void @llvm.memset.p0i8.i32(i8* %p, i8 0, i32 %a, i32 8, i1 true)",
       "(ptr align 8 %p, i8 0, i32 %a, i1 true)"},
      {"call void @llvm.memcpy.inline.p0.p0.i32(ptr %p, ptr %p, i32 1, i1 false)", "@llvm.memcpy.p0.p0.i32("},
      {"call void @llvm.lifetime.end.p0(ptr %p)", "@llvm.lifetime.end.p0(i64 -1, ptr %p)"},
      {"call i8 @llvm.experimental.vector.reduce.or.i8.v2i8(<2 x i8> undef)", "@llvm.vector.reduce.or.v2i8("},
      {"call i64 @llvm.objectsize.i64.p0i8(i8* %p, i1 true)", "(ptr %p, i1 true, i1 false, i1 false)"},
      {"call i1 @llvm.expect.with.probability.i1(i1 %c, i1 true, double 0.5)",
       "@llvm.expect.i1(i1 %c, i1 true)"},
      {"call ptr @llvm.load.relative.i32(ptr %p, i32 %a)",
       "load i32, ptr %0, align 4\n  %2 = getelementptr i8, ptr %p, i32 %1"},
      {R"(call void @llvm.assume(i1 true) ["align"(ptr %p, i64 32)])",
       "@llvm.is.constant.p0(ptr noundef align 32 %p)"},
      {"call void %p(float nofpclass(nan pinf nzero) 1.0)", "float nofpclass(547) "},
      {"call void %p(ptr dereferenceable_or_null(8) %p)", "ptr dereferenceable_or_null(8) %p"},
      {"load ptr, ptr %p, !align !{i64 8}, !dereferenceable !{i64 4}",
       ", !align !{i64 8}, !dereferenceable !{i64 4}"},
      {"call void @llvm.ubsantrap(i8 3)", "@llvm.trap()"},
      {"call void @llvm.dbg.value(metadata i32 %a, metadata !1, metadata !DIExpression())",
       "b0:\n  ret void"},
      {"#dbg_value(i32 %a, !1, !DIExpression(), !2)\n#dbg_label(!1,\n!2)", "b0:\n  ret void"},
      {"call <4 x i8> @llvm.mips.addu.qb(<4 x i8> undef, <4 x i8> undef)", "b0:\n  ret void"},
      {"call void %p([2 x i8]* byval captures(a, b: (c)) %p)", "(ptr byval([2 x i8]) %p)"},
      {"%f = load void (i8)* addrspace(2)*, void (i8)* addrspace(2)** %p", "load ptr addrspace(2), ptr %p"},
      {"%7 = icmp samesign ult i32 %a, 1 %9999999 = xor i1 %7, true", "icmp samesign ult i32 %a, 1"},
      {"store i32 zext (i1 icmp eq (ptr @f, ptr null) to i32), ptr %p",
       "%1 = zext i1 %0 to i32\n  store i32 %1"},
      {R"(call { i32, i1 } asm " ", "=r,=r,1,0"(i1 %c, i32 %a))", R"(call i32 asm "", "=r,X,0,~{memory}")"},
  };
  for (const auto& [source, printed] : kCases) EXPECT_THAT(reprint(inFunction(source)), HasSubstr(printed));
}

TEST(Reader, TakesTypesInAnyOrder) {
  EXPECT_EQ(
      reprint("@g = global %a zeroinitializer\n%a = type { [2 x %b]*, void (%b)*, %a* }\n%b = type { %a }"),
      "@g = global { ptr, ptr, ptr } zeroinitializer\n");
}

TEST(Reader, FindsKernelsFromBeforeTheyWereMarked) {
  const Module module = read(R"(
    define void @helper() { call i32 @llvm.AMDGPU.bfe.i32(i32 0, i32 0, i32 0) ret void }
    define void @kernel() { call void @helper() ret void }
    define i32 @value() { ret i32 0 })");
  EXPECT_EQ(module.functions[0].callConv, CallConv::C);
  EXPECT_EQ(module.functions[1].callConv, CallConv::Kernel);
  EXPECT_EQ(module.functions[2].callConv, CallConv::C);
}

TEST(Reader, RefusesOnlyTheDefinitionThatIsUnsupported) {
  const std::pair<std::string, const char*> kCases[] = {
      {inFunction("call void @llvm.x86.xend()"), "the intrinsic llvm.x86.xend"},
      {inFunction("call void @llvm.memset.element.unordered.atomic.p0.i32()"), "memset.element"},
      {inFunction("cleanupret from none unwind to caller"), "the instruction cleanupret"},
      {inFunction(R"(call void @good() [ "deopt"() ])"), "deopt"},
      {inFunction("call ghccc void @good()"), "the calling convention ghccc"},
      {inFunction("alloca { i8, [2 x x86_mmx] }"), "the type x86_mmx"},
      {inFunction("zext i32 %a to i4097"), "the type i4097"},
      {inFunction("load <4097 x i1>, ptr %p"), "the type <4097 x i1>"},
      {"define void @f(<vscale x 2 x i8> %v) { ret void }", "the type <vscale x 2 x i8>"},
      {"define amdgpu_ps void @f() { ret void }", "the calling convention amdgpu_ps"},
      {"@f = global [1 x ppc_fp128] [ppc_fp128 0xM00000000000000000000000000000000], align 16", "ppc_fp128"},
      {"@f = global ptr blockaddress(@g, %x) define void @g() { br label %x x: alloca x86_mmx ret void }",
       "a block in @g"},
  };
  for (const auto& [source, reason] : kCases) {
    const Module module = read(source + "\ndefine void @good() { ret void }");
    EXPECT_THAT(module.globals[0].unsupported, HasSubstr(reason));
    EXPECT_TRUE(module.globals[0].defined);
    EXPECT_TRUE(module.functions.back().hasBody());
    EXPECT_THAT(printModule(module), Not(HasSubstr("define void @f")));
  }
}

TEST(Printer, KeepsEachFastMathFlagApart) {
  for (const char* flag : {"reassoc", "arcp", "afn"}) {
    EXPECT_THAT(reprint(inFunction(cat("%x = fneg ", flag, " float 1.0"))),
                HasSubstr(cat("fneg ", flag, " float")));
  }
  EXPECT_THAT(errorOf(inFunction("%x = fneg nneg float 1.0")), HasSubstr("cannot be 'nneg'"));
  EXPECT_THAT(errorOf(inFunction("%x = icmp arcp eq i32 1, 1")), HasSubstr("cannot be 'arcp'"));
}

// LLVM takes a name that it does not know for a plain function, which then gets no attributes.
TEST(Printer, SpellsGpuIntrinsicsAsLlvmKnowsThem) {
  const std::map<char, std::string> types{{'v', "void"},   {'b', "i1"},         {'m', "i1"},
                                          {'d', "i64"},    {'F', "float"},      {'f', "float"},
                                          {'D', "double"}, {'H', "<2 x half>"}, {'h', "<2 x i16>"}};
  std::string calls;
  for (unsigned i = 0; i < intrinsicCount(); ++i) {
    const auto [spelling, signature, traits] = info(static_cast<Intrinsic>(i));
    // The types of the last kind are not in the table. The tests of newer GPUs give them to llc.
    if (!spelling.starts_with("amdgcn.") || signature.find('A') != std::string_view::npos) continue;
    // Its operands have been of the type bfloat since LLVM 19.
    if (static_cast<Intrinsic>(i) == Intrinsic::BfloatDot) continue;
    const auto typeOf = [&](char letter, const char* pointer) {
      return letter == 'p' ? pointer : types.contains(letter) ? types.at(letter) : "i32";
    };
    std::string arguments;
    for (const char letter : signature.substr(2))
      append(arguments, arguments.empty() ? "" : ", ", typeOf(letter, "ptr"), " zeroinitializer");
    append(calls, "call ", typeOf(signature[0], "ptr addrspace(4)"), " @llvm.", spelling, '(', arguments,
           ")\n");
  }
  const test::ProgramResult theirs =
      test::runProgram({"opt-19", "-S"}, reprint(cat("define void @f() {\n", calls, "ret void }")));
  ASSERT_EQ(theirs.status, 0) << theirs.err;
  std::istringstream lines(theirs.out);
  i64 known = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("declare ")) continue;
    EXPECT_THAT(line, HasSubstr(") #"));
    ++known;
  }
  EXPECT_EQ(known, std::ranges::count(calls, '\n'));
}

TEST(Reader, PlacesAndExplainsErrors) {
  const std::pair<std::string, const char*> kCases[] = {
      {inFunction("%x = ad i32 1, 2"), "2:6: unknown instruction 'ad'"},
      {inFunction("%x = add i32 %a %a"), "2:17: expected ',', but found '%a'"},
      {inFunction("%x = add i32 %y, 1"), "2:14: '%y' is not defined"},
      {inFunction("%x = add i64 %a, 1"), "2:14: '%a' has type i32, but is used as i64"},
      {inFunction("%a = add i32 1, 1"), "2:1: '%a' is defined twice"},
      {inFunction("%5 = add i8 1, 1\n%4 = add i8 1, 1"), "3:1: '%4' is out of order"},
      {inFunction("%x = add i32 %x, 1"), "2:6: an operand is used before it is defined"},
      {inFunction("%x = add exact i32 1, 1"), "2:10: this operation cannot be 'exact'"},
      {inFunction("%x = fadd i32 1, 1"), "2:6: fadd needs floating-point operands, not i32"},
      {inFunction("%x = fadd float 0.1, 1.0"), "2:17: '0.1' is not exactly a value of type float"},
      {inFunction("%x = trunc i32 %a to i64"), "2:6: trunc cannot turn i32 into i64"},
      {inFunction("%x = store i32 0, ptr %p"), "2:1: this instruction gives no value"},
      {inFunction("store i32 0, ptr %p, align 3"), "2:28: an alignment is a power of two"},
      {inFunction("load i8, ptr %p, !range !{i32 0, i32 1}"), "2:1: a range of i32 cannot bound i8"},
      {inFunction("getelementptr {i8}, ptr %p, i32 0, i32 1"), "2:1: { i8 } has no member 1"},
      {inFunction("call void @g()"), "2:11: '@g' is neither defined nor declared"},
      {inFunction("call i32 @llvm.ctlz.i32(i32 %a)"), "2:1: llvm.ctlz takes 2 arguments, not 1"},
      {inFunction("call i32 @llvm.ctlz.i32(i32 %a, i1 %c)"), "2:1: llvm.ctlz needs a constant as argument 2"},
      {inFunction("call i32 @llvm.smin.i32(i32 %a, i8 1)"), "2:1: llvm.smin cannot take i8 as argument 2"},
      {inFunction("br label %x"), "2:10: the block '%x' is not defined"},
      {inFunction("e: br label %e"), "2:4: nothing may branch to the entry block"},
      {inFunction("x: y:"), "2:4: the block before this has no terminator"},
      {inFunction("ret i32 0"), "2:1: the function returns void, not i32"},
      {inFunction("switch i32 %a, label %x [i32 1, label %x i32 1, label %x] x:"),
       "2:1: the case 1 appears twice"},
      {inFunction("br i1 %c, label %x, label %y\nx: %v = add i8 1, 1 br label %y\ny: add i8 %v, 1"),
       "4:4: an operand is not defined on every path"},
      {inFunction("br i1 %c, label %x, label %y\nx: br label %y\ny: phi i8 [1, %x]"),
       "4:4: this phi lacks a value"},
      {inFunction("e: br label %x\nx: phi i8 [1, %e], [2, %e]"), "3:20: this phi has two different values"},
      {"define int @f()", "1:8: expected a type, but found 'int'"},
      {"define void @f() {\nret void", "1:18: this function's body has no closing '}'"},
      {"@s = global [1 x i8] c\"a", "1:23: this string has no closing"},
      {"@g = global [2 x i8] [i8 1]", "1:22: [2 x i8] needs 2 members, not 1"},
      {"@g = global i8 0\n@g = global i8 0", "2:1: '@g' already appears on line 1"},
      {"@a = alias i8, ptr @a", "1:1: this alias leads back to itself"},
      {"%t = type { %t }", "1:13: the type '%t' contains itself"},
      {"@g = global " + std::string(100000, '{'), "1:269: nested more than 256 levels deep"},
      {"\177ELF", "1:1: this is an ELF file"},
  };
  for (const auto& [source, error] : kCases) EXPECT_THAT(errorOf(source), testing::StartsWith(error));
}

TEST(Reader, RefusesTypesThatDoubleAtEachLevel) {
  std::string text = "%t0 = type { i8 }\n";
  for (int i = 0; i < 100; ++i) append(text, "%t", i + 1, " = type { %t", i, ", %t", i, " }\n");
  EXPECT_THAT(errorOf(text), HasSubstr("a type has more than"));
}

TEST(Reader, GivesDamagedTextAPlaceOrAModule) {
  const std::string clean = language();
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int i = 0; i < 3000; ++i) {
    std::string text = clean;
    const std::size_t place = random() % text.size();
    const std::size_t erased = random() % 8;
    const std::size_t source = random() % text.size();
    text.replace(place, erased, clean, source, random() % 8);
    if (const Result<Module> module = readModule(text, "t.ll")) {
      EXPECT_EQ(errorOf(printModule(*module)), "no error") << text;
    } else {
      EXPECT_NE(module.error().line, 0U) << text;
    }
  }
}

/// What the verifier says of `i32 @f(i32)` once `build` has filled its entry block.
template <class Build>
std::string verdictOn(const Build& build) {
  Function function;
  function.resultType = kI32;
  Builder builder(function);
  builder.setBlock(builder.addBlock());
  build(builder, addParameter(function, kI32));
  function.seal();
  Module module;
  module.addFunction("f", std::move(function));
  const std::optional<Error> error = verify(module);
  return error ? error->cause : "sound";
}

TEST(Verifier, ChecksWhatABuilderMade) {
  EXPECT_EQ(verdictOn([](Builder& b, Value x) { b.ret({&x, 1}); }), "sound");
  EXPECT_EQ(verdictOn([](Builder&, Value) {}), "in @f: a block has no terminator");
  EXPECT_EQ(verdictOn([](Builder& b, Value) { b.br(7); }), "in @f: a successor does not exist");
  EXPECT_EQ(verdictOn([](Builder& b, Value) { b.ret(std::array{Value{99}}); }),
            "in @f: an operand is not a value");
  EXPECT_EQ(
      verdictOn([](Builder& b, Value x) { b.ret(std::array{b.binary(Op::Add, x, b.constant(kI8, 1))}); }),
      "in @f: add needs i32, not i8");
  EXPECT_EQ(verdictOn([](Builder& b, Value x) {
              b.unreachable();
              b.ret({&x, 1});
            }),
            "in @f: a block has two terminators");
}

TEST(Printer, DumpsLoweredFunctions) {
  Function function;
  function.global = 4;
  Builder builder(function);
  builder.setBlock(builder.addBlock());
  const Value slot = builder.appendFloating({.op = Op::Slot, .type = kI32, .imm = 2});
  const Value loaded = builder.append({.op = Op::Load, .memoryBits = 8, .type = kI32, .args = {slot}});
  builder.ret(std::array{loaded, builder.global(9, kI32)});
  function.seal();
  EXPECT_EQ(
      printFunction({}, function),
      "define void @4() {\nb0:\n  %v2 = load i32, i32 (slot i32, imm 2), bits 8\n  ret i32 %v2, i32 @9\n}\n");
}

TEST(DspLibrary, HasARoutineForEachIntrinsic) {
  const Module library = read(test::readFile(LOCKSTEP_SOURCE_DIR "/jit/library/dsp.ll") +
                              test::readFile(LOCKSTEP_SOURCE_DIR "/jit/library/dsp_r2.ll"));
  const auto typeOf = [](char letter) {
    return letter == 'v' ? kVoid : letter == 'd' ? kI64 : letter == 'p' ? kPtr : kI32;
  };
  for (unsigned i = 0; i < intrinsicCount(); ++i) {
    const IntrinsicInfo& intrinsic = info(static_cast<Intrinsic>(i));
    if ((intrinsic.traits & kDsp) == 0) continue;
    SCOPED_TRACE(intrinsic.spelling);
    ASSERT_NE(library.find(intrinsic.spelling), kNone);
    const Function& routine = library.functionOf(library.find(intrinsic.spelling));
    EXPECT_EQ(routine.blocks.size(), 1U);
    EXPECT_EQ(routine.resultType, typeOf(intrinsic.signature[0]));
    ASSERT_EQ(routine.params.size(), intrinsic.signature.size() - 2);
    for (std::size_t k = 0; k < routine.params.size(); ++k) {
      EXPECT_EQ(routine.params[k].type, typeOf(intrinsic.signature[k + 2]));
    }
  }
}

}  // namespace
}  // namespace lockstep::text
