// Expected values are worked out from LLVM's language reference, or come from LLVM's own folding.

#include <gmock/gmock.h>

#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/compare/inputs/numbers.h"
#include "sim/reference/arithmetic.h"
#include "sim/values/parser.h"
#include "sim/values/printer.h"
#include "tests/support/programs.h"

namespace lockstep::reference {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kLittle = "e-i64:64";
constexpr std::string_view kBig = "E-p:32:32-i64:64";

/// Calls @f, and gives its result as text, or why there is none.
std::string outcome(const std::string& text, const std::vector<std::string>& words = {},
                    std::string_view layout = kLittle) {
  const Result<ir::Module> module = text::readModule(text, "test.ll");
  if (!module) return module.error().toString();
  const values::Setting setting(*module, ir::DataLayout::parse(layout).value_or(ir::DataLayout()));
  const ir::Function& function = module->functionOf(module->find("f"));
  const Result<Call> call = parseCall(setting, function, words);
  if (!call) return call.error().toString();
  const Execution execution =
      Interpreter(*module, setting.layout).run(function, *call, {.steps = 100'000, .depth = 500});
  constexpr std::array kStatuses = {"", "UB: ", "indeterminate: ", "trap: ", "unsupported: ", "limit: "};
  if (execution.status != Execution::Status::Returned)
    return kStatuses[static_cast<u8>(execution.status)] + execution.detail;
  constexpr std::array kCertainties = {"", "unspecified", "undef", "poison"};
  values::ValuePrinter printer(setting, *call);
  printer.unspecified = kCertainties[static_cast<u8>(execution.resultCertainty)];
  return printer.value(execution.result, function.resultType);
}

/// The same for a body that ends with `%r` of this type.
std::string value(std::string_view type, std::string_view body, std::string_view layout = kLittle) {
  return outcome(cat("@g = global [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 16\n@h = global i32 9\n@c = "
                     "constant i32 5\n",
                     "define ", type, " @f() {\n", body, "\nret ", type, " %r\n}"),
                 {}, layout);
}

TEST(Reference, FlagsMakePoisonExactlyWhenBroken) {
  const std::array<std::string_view, 4> rows[] = {
      {"i8", "add nsw i8 127, 1", "add nsw i8 126, 1", "127"},
      {"i8", "add nuw i8 255, 1", "add nuw i8 254, 1", "-1"},
      {"i8", "sub nuw i8 0, 1", "sub nuw i8 1, 1", "0"},
      {"i8", "sub nsw i8 0, -128", "sub nsw i8 -1, -128", "127"},
      {"i1", "mul nsw i1 true, true", "mul nuw i1 true, true", "true"},
      {"i200", "shl nsw i200 1, 199", "lshr exact i200 256, 8", "1"},
      {"i8", "shl nuw i8 128, 1", "shl nsw i8 -64, 1", "-128"},
      {"i8", "shl i8 1, 8", "shl i8 1, 7", "-128"},
      {"i8", "ashr exact i8 -3, 1", "ashr exact i8 -4, 1", "-2"},
      {"i8", "sdiv exact i8 -7, 2", "sdiv exact i8 -8, 2", "-4"},
      {"i8", "or disjoint i8 3, 1", "or disjoint i8 2, 1", "3"},
      {"i8", "zext nneg i4 -1 to i8", "zext nneg i4 7 to i8", "7"},
      {"i8", "trunc nuw i16 256 to i8", "trunc nuw i16 255 to i8", "-1"},
      {"i8", "trunc nsw i16 128 to i8", "trunc nsw i16 -128 to i8", "-128"},
      {"i1", "icmp samesign ult i8 1, -1", "icmp samesign ult i8 -2, -1", "true"},
      {"i8", "call i8 @llvm.cttz.i8(i8 0, i1 true)", "call i8 @llvm.cttz.i8(i8 0, i1 false)", "8"},
      {"i8", "call i8 @llvm.abs.i8(i8 -128, i1 true)", "call i8 @llvm.abs.i8(i8 -128, i1 false)", "-128"},
      {"i8", "call range(i8 0, 3) i8 @llvm.ctpop.i8(i8 7)", "call range(i8 -1, 4) i8 @llvm.ctpop.i8(i8 7)",
       "3"},
      {"i8", "extractelement <2 x i8> <i8 1, i8 2>, i32 2", "extractelement <2 x i8> <i8 1, i8 2>, i1 true",
       "2"},
      {"i8", "select i1 poison, i8 1, i8 1", "select i1 true, i8 1, i8 poison", "1"},
      {"ptr", "getelementptr inbounds i32, ptr @g, i32 5", "getelementptr inbounds i32, ptr @g, i32 4",
       "&@g+16"},
  };
  for (const auto& [type, broken, kept, result] : rows) {
    EXPECT_EQ(value(type, cat("%r = ", broken)), "poison") << broken;
    EXPECT_EQ(value(type, cat("%r = ", kept)), result) << kept;
  }
  EXPECT_EQ(value("<2 x i8>", "%r = lshr <2 x i8> <i8 4, i8 4>, <i8 1, i8 9>"), "<2, poison>");
}

TEST(Reference, FindsUndefinedBehaviour) {
  for (const std::string_view body : {
           "%r = udiv i32 1, 0",
           "%r = srem i32 -2147483648, -1",
           "%r = udiv i32 1, undef",
           "%r = sdiv i32 poison, -1",
           "%r = load i32, ptr null",
           "%r = load i32, ptr getelementptr (i8, ptr @g, i32 13), align 1",
           "%r = load i32, ptr getelementptr (i8, ptr @g, i32 2)",
           "%r = load i32, ptr @h, align 8",
           "store i32 1, ptr @c\n%r = add i32 0, 0",
           "%p = alloca i32\n%r = load i32, ptr %p, !noundef !{}",
           ("%p = alloca i32\ncall void @llvm.lifetime.start.p0(i64 4, ptr %p)\ncall void "
            "@llvm.lifetime.end.p0(i64 4, ptr %p)\n"
            "store i32 1, ptr %p\n%r = add i32 0, 0"),
           ("call void @llvm.memcpy.p0.p0.i64(ptr @g, ptr getelementptr (i8, ptr @g, i32 4), i64 8, i1 "
            "false)\n%r = add i32 0, 0"),
           "call void @llvm.assume(i1 false)\n%r = add i32 0, 0",
           "br i1 undef, label %a, label %a\na:\n%r = add i32 0, 0",
           "%r = call i32 @g()",
           "%r = call i32 @f(i32 1)",
       }) {
    EXPECT_THAT(value("i32", body), StartsWith("UB: ")) << body;
  }
  EXPECT_THAT(outcome("define ptr @leak() { %p = alloca i8\nret ptr %p }\n"
                      "define i8 @f() { %p = call ptr @leak()\n%r = load i8, ptr %p\nret i8 %r }"),
              HasSubstr("lifetime"));
}

TEST(Reference, AReadOnlyParameterIsNotWrittenThrough) {
  const std::string tail = "store i8 1, ptr %p\nret i8 2 }";
  EXPECT_THAT(outcome("define i8 @f(ptr readonly %p) {" + tail, {"i8[0]"}), StartsWith("UB"));
  EXPECT_EQ(outcome("define i8 @f(ptr readonly %q, ptr %p) {" + tail, {"i8[0]", "&%q"}), "2");
}

TEST(Reference, AVariableWithoutAnAlignmentHasThePreferredOne) {
  const auto load = [](std::string_view variable, unsigned alignment, std::string_view layout = kLittle) {
    return outcome(
        cat("@v = ", variable, "\ndefine i8 @f() { %r = load i8, ptr @v, align ", alignment, "\nret i8 %r }"),
        {}, layout);
  };
  // Each alignment is the one that `opt -passes=infer-alignment` writes on the load.
  const std::tuple<std::string_view, unsigned, std::string_view> rows[] = {
      {"global [17 x i8] zeroinitializer", 16, kLittle},
      {"global [16 x i8] zeroinitializer", 1, kLittle},
      {"global [2 x {i8}] zeroinitializer", 8, kLittle},
      {"global {i8} zeroinitializer", 4, "e-a:0:32"},
      {"global i64 0", 8, "e"},
      {"global i8 0", 4, "E-i8:8:32"},
      {"global [17 x i8] zeroinitializer, align 2", 2, kLittle},
  };
  for (const auto& [variable, alignment, layout] : rows) {
    EXPECT_EQ(load(variable, alignment, layout), "0") << variable;
    EXPECT_THAT(load(variable, 2 * alignment, layout), HasSubstr("not aligned")) << variable;
  }
}

TEST(Reference, NoFpClassMakesPoisonOfTheClassesThatItNames) {
  const auto pass = [](std::string_view classes, const std::string& number) {
    return outcome(cat("define float @f(float nofpclass(", classes, ") %x) { ret float %x }"), {number});
  };
  const std::array<std::string, 3> rows[] = {
      {"nan", "nan", "inf"},    {"pinf", "inf", "-inf"},   {"ninf nan", "-inf", "inf"},
      {"nzero", "-0.0", "0.0"}, {"zero", "0.0", "1.0"},    {"sub", "1e-40", "0.0"},
      {"nnorm", "-1.0", "1.0"}, {"psub", "1e-40", "-1.0"}, {"547", "-0.0", "0.0"},
  };
  for (const auto& [classes, excluded, allowed] : rows) {
    EXPECT_EQ(pass(classes, excluded), "poison") << classes;
    EXPECT_EQ(pass(classes, allowed), allowed) << classes;
  }
  EXPECT_THAT(pass("nans", "0.0"), HasSubstr("a class of floats"));
  EXPECT_THAT(outcome("define void @f(i32 nofpclass(nan) %x) { ret void }"), HasSubstr("nofpclass"));
}

TEST(Reference, PromisesAboutPointersAreChecked) {
  const auto assume = [](std::string_view bundles) {
    return cat("call void @llvm.assume(i1 true) [", bundles, "]\n%r = add i32 1, 0");
  };
  const auto reload = [](std::string_view pointer, std::string_view metadata) {
    return cat("%s = alloca ptr\nstore ptr ", pointer, ", ptr %s\n%p = load ptr, ptr %s, !noundef !{}, ",
               metadata, "\n%r = add i32 1, 0");
  };
  const auto pass = [](std::string_view argument) {
    return cat("call void @llvm.memset.p0.i64(ptr ", argument, ", i8 0, i64 0, i1 false)\n%r = add i32 1, 0");
  };
  const std::string inner = "getelementptr (i8, ptr @g, i32 4)";
  const std::array<std::string, 2> rows[] = {
      {assume(R"("cold"(), "nonnull"(ptr null))"), assume(R"("nonnull"(ptr @g), "ignore"(ptr undef))")},
      {assume(R"("noundef"(i8 undef))"), assume(R"("noundef"(i8 1))")},
      {assume(R"("dereferenceable"(ptr @g, i64 17))"), assume(R"("dereferenceable"(ptr @g, i64 16))")},
      {assume(cat(R"("align"(ptr )", inner, ", i64 16)")),
       assume(cat(R"("align"(ptr )", inner, ", i64 16, i32 4)"))},
      {reload(inner, "!align !{i64 8}"), reload(inner, "!align !{i64 4}")},
      {reload("null", "!dereferenceable !{i64 1}"), reload("null", "!dereferenceable_or_null !{i64 1}")},
      {reload("@h", "!dereferenceable_or_null !{i64 5}"), reload("@h", "!dereferenceable !{i64 4}")},
      {pass("dereferenceable_or_null(5) @h"), pass("dereferenceable_or_null(5) null")},
      {pass("dereferenceable(1) dereferenceable_or_null(4) null"), pass("dereferenceable(4) @h")},
  };
  for (const auto& [broken, kept] : rows) {
    EXPECT_THAT(value("i32", broken), StartsWith("UB: ")) << broken;
    EXPECT_EQ(value("i32", kept), "1") << kept;
  }
}

TEST(Reference, ALoadOutsideTheLifetimeMarkersGivesPoison) {
  const std::string start = "call void @llvm.lifetime.start.p0(ptr %p)\nstore i8 1, ptr %p\n";
  const std::string load = "%r = load i8, ptr %p\n";
  EXPECT_EQ(value("i8", "%p = alloca i8\n" + load + start), "poison");
  EXPECT_EQ(value("i8", "%p = alloca i8\n" + start + load), "1");
  EXPECT_EQ(value("i8", "%p = alloca i8\n" + start + "call void @llvm.lifetime.end.p0(ptr %p)\n" + load),
            "poison");
}

TEST(Reference, OnlyNullIsKnownToBeOutsideEveryObject) {
  EXPECT_EQ(value("ptr", "%r = getelementptr inbounds i8, ptr null, i32 8"), "poison");
  EXPECT_EQ(value("ptr", "%r = getelementptr inbounds i8, ptr inttoptr (i32 4096 to ptr), i32 8"),
            "unspecified");
}

TEST(Reference, DenormalsMayBeFlushedWhereTheFunctionSaysSo) {
  const auto compare = [](std::string_view mode, const std::string& number) {
    return outcome(cat(R"(define i1 @f(double %x) "denormal-fp-math"=")", mode,
                       "\" { %r = fcmp oeq double %x, 0.0\nret i1 %r }"),
                   {number});
  };
  EXPECT_EQ(compare("ieee,ieee", "1e-310"), "false");
  EXPECT_EQ(compare("preserve-sign,preserve-sign", "1e-310"), "unspecified");
  EXPECT_EQ(compare("positive-zero", "-1e-310"), "unspecified");
  EXPECT_EQ(compare("preserve-sign", "1e-300"), "false");
}

TEST(Reference, ADecimalBeyondTheRangeOfDoubleIsRounded) {
  EXPECT_EQ(value("double", "%r = fneg double 1.0e400"), "-inf");
  EXPECT_EQ(value("double", "%r = fneg double -1.0e-400"), "0.0");
}

TEST(Reference, ANarrowPointerMaskIsExtendedAsItsModuleMeantIt) {
  const std::string function =
      "define i64 @f() { %p = call ptr @llvm.ptrmask.p0.i32(ptr inttoptr (i64 -1 to ptr), i32 -16)\n"
      "%r = ptrtoint ptr %p to i64\nret i64 %r }";
  EXPECT_EQ(outcome("target datalayout = \"e\"\n" + function), "4294967280");
  EXPECT_EQ(outcome(function), "unspecified");
}

TEST(Reference, WhatIsStoredThroughADeadOnReturnPointerIsNotKept) {
  const Result<ir::Module> module = text::readModule(
      "define void @f(ptr dead_on_return %p, ptr %q) { store i8 7, ptr %p\nstore i8 7, ptr %q\nret void }",
      "test.ll");
  ASSERT_TRUE(module);
  const values::Setting setting(*module, ir::DataLayout::parse(kLittle).value_or(ir::DataLayout()));
  const Result<Call> call =
      parseCall(setting, module->functions[0], std::vector<std::string>{"i8[1, 2]", "i8[1, 2]"});
  ASSERT_TRUE(call);
  const Execution execution = Interpreter(*module, setting.layout).run(module->functions[0], *call);
  EXPECT_THAT(execution.buffers.at(0).unspecified, testing::ElementsAre(0xff, 0));
  EXPECT_THAT(execution.buffers.at(1).bytes, testing::ElementsAre(7, 2));
}

TEST(Reference, UndefIsTrackedByBit) {
  EXPECT_EQ(value("i8", "%r = and i8 undef, 0"), "0");
  EXPECT_EQ(value("i8", "%r = and i8 poison, 0"), "poison");
  EXPECT_EQ(value("i8", "%u = add i8 undef, 0\n%r = xor i8 %u, %u"), "undef");
  EXPECT_EQ(value("i8", "%u = freeze i8 poison\n%r = xor i8 %u, %u"), "0");
  EXPECT_EQ(value("i8", "%r = freeze i8 undef"), "unspecified");
  EXPECT_EQ(value("i1", "%u = or i8 undef, 1\n%r = icmp eq i8 %u, 0"), "false");
  EXPECT_THAT(value("i8", "%c = freeze i1 undef\nbr i1 %c, label %a, label %a\na:\n%r = add i8 0, 0"),
              StartsWith("indeterminate"));
  const std::string_view lowHalf = "%w = bitcast <2 x i8> <i8 7, i8 undef> to i16\n%r = trunc i16 %w to i8";
  EXPECT_EQ(value("i8", lowHalf, kLittle), "7");
  EXPECT_EQ(value("i8", lowHalf, kBig), "undef");
}

/// Whatever the unknown bits turn out to be, the result must be one that the abstract result allows.
TEST(Reference, UnknownBitsNeverClaimTooMuch) {
  constexpr unsigned kWidth = 3;
  std::vector<Lane> lanes;
  for (u64 bits = 0; bits < 8; ++bits) {
    for (u64 mask = 0; mask < 8; ++mask) {
      if ((bits & mask) == 0) lanes.emplace_back(Integer(kWidth, bits), Integer(kWidth, mask), Doubt::Undef);
    }
  }
  const auto holds = [&](const std::function<Lane(const Lane&, const Lane&)>& operation) {
    for (const Lane& a : lanes) {
      for (const Lane& b : lanes) {
        Lane claimed;
        try {
          claimed = operation(a, b);
        } catch (const Stop&) {
          continue;
        }
        for (u64 pair = 0; pair < 64 && !claimed.poison; ++pair) {
          const Integer x(kWidth, pair);
          const Integer y(kWidth, pair >> kWidth);
          if (!a.mayEqual(x) || !b.mayEqual(y)) continue;
          const Lane real = operation(Lane(x), Lane(y));
          if (real.poison || !claimed.mayEqual(real.bits)) return false;
        }
      }
    }
    return true;
  };
  for (const u16 flags : std::initializer_list<u16>{0, ir::kNuw, ir::kNsw, ir::kExact, ir::kDisjoint,
                                                    ir::kNonNeg, ir::kSameSign}) {
    for (u8 op = static_cast<u8>(ir::Op::Add); op <= static_cast<u8>(ir::Op::Xor); ++op) {
      EXPECT_TRUE(holds([&](const Lane& a, const Lane& b) { return binary(ir::Op{op}, flags, a, b); }))
          << spelling(ir::Op{op}) << flags;
    }
    for (u8 cond = 0; cond <= static_cast<u8>(ir::Cond::Sle) && (flags & ~ir::kSameSign) == 0; ++cond) {
      EXPECT_TRUE(holds([&](const Lane& a, const Lane& b) { return compare(ir::Cond{cond}, flags, a, b); }))
          << spelling(ir::Cond{cond});
    }
    for (const ir::Op op : {ir::Op::Trunc, ir::Op::ZExt, ir::Op::SExt}) {
      EXPECT_TRUE(holds([&](const Lane& a, const Lane&) {
        return convert(op, flags, a, op == ir::Op::Trunc ? 2 : 5);
      })) << spelling(op);
    }
  }
}

TEST(Reference, AddressesCountOnlyWhereTheyCancel) {
  const std::string both =
      "%a = ptrtoint ptr @g to i64\n%b = ptrtoint ptr getelementptr (i32, ptr @g, i32 3) to i64\n";
  EXPECT_EQ(value("i64", both + "%r = sub i64 %b, %a"), "12");
  EXPECT_EQ(value("i64", both + "%r = and i64 %b, 15"), "12");
  EXPECT_EQ(value("i64", both + "%r = and i64 %b, 31"), "unspecified");
  EXPECT_EQ(value("i32", both + "%c = add i64 %a, 4\n%p = inttoptr i64 %c to ptr\n%r = load i32, ptr %p"),
            "2");
  EXPECT_EQ(value("i1", "%r = icmp eq ptr @g, @h"), "false");
  EXPECT_EQ(value("i1", "%r = icmp ne ptr @g, null"), "true");
  EXPECT_EQ(value("i1", "%r = icmp ult ptr @g, @h"), "unspecified");
  EXPECT_EQ(value("i1", "%r = icmp eq ptr getelementptr (i32, ptr @g, i32 4), @h"), "unspecified");
  EXPECT_EQ(value("i8", "%p = alloca ptr\nstore ptr @g, ptr %p\n%r = load i8, ptr %p"), "unspecified");
}

TEST(Reference, MemoryFollowsTheByteOrder) {
  const std::string_view bits =
      "%p = alloca i8\nstore <8 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>, ptr %p\n%r = load "
      "i8, ptr %p";
  EXPECT_EQ(value("i8", bits, kLittle), "3");
  EXPECT_EQ(value("i8", bits, kBig), "-64");
  EXPECT_EQ(value("i8", "%r = load i8, ptr @h", kLittle), "9");
  EXPECT_EQ(value("i8", "%r = load i8, ptr @h", kBig), "0");
  for (const std::string_view layout : {kLittle, kBig}) {
    EXPECT_EQ(value("<3 x i5>",
                    "%p = alloca i16\nstore <3 x i5> <i5 1, i5 -2, i5 3>, ptr %p\n%r = load <3 x i5>, ptr %p",
                    layout),
              "<1, -2, 3>");
    EXPECT_EQ(value("i8", "%p = alloca i8\nstore i1 true, ptr %p\n%r = load i8, ptr %p", layout),
              "unspecified");
    EXPECT_EQ(value("i1", "%p = alloca i8\nstore i8 2, ptr %p\n%r = load i1, ptr %p", layout), "poison");
  }
}

TEST(Reference, Calls) {
  const std::string sum = R"(define i32 @f(i32 %n) {
    %zero = icmp eq i32 %n, 0
    br i1 %zero, label %done, label %more
  more:
    %m = sub i32 %n, 1
    %rest = call i32 @f(i32 %m)
    %total = add i32 %rest, %n
    ret i32 %total
  done:
    ret i32 0 })";
  EXPECT_EQ(outcome(sum, {"100"}), "5050");
  EXPECT_THAT(outcome(sum, {"1000"}), StartsWith("limit"));
  EXPECT_THAT(outcome("define i8 @f() { br label %a\na: br label %a }"), StartsWith("limit"));
  EXPECT_EQ(outcome(R"(define void @clear(ptr byval(i32) %p) { store i32 0, ptr %p
      ret void }
    define i32 @f(ptr %callee, ptr %p) { call void %callee(ptr byval(i32) %p)
      %r = load i32, ptr %p
      ret i32 %r })",
                    {"&@clear", "i32[7]"}),
            "7");
  EXPECT_EQ(outcome(R"(define i32 @f() { br label %loop
    loop: %a = phi i32 [1, %0], [%b, %loop]
      %b = phi i32 [2, %0], [%a, %loop]
      %again = icmp eq i32 %a, 1
      br i1 %again, label %loop, label %done
    done: ret i32 %b })"),
            "1");
}

TEST(Reference, CRoutines) {
  const std::string order = R"(declare i32 @memcmp(ptr, ptr, i64)
    define {i1, i1, i32} @f(ptr %a, ptr %b) { %c = call i32 @memcmp(ptr %a, ptr %b, i64 2)
      %same = icmp eq i32 %c, 0
      %after = icmp sgt i32 %c, 0
      %1 = insertvalue {i1, i1, i32} poison, i1 %same, 0
      %2 = insertvalue {i1, i1, i32} %1, i1 %after, 1
      %3 = insertvalue {i1, i1, i32} %2, i32 %c, 2
      ret {i1, i1, i32} %3 })";
  EXPECT_EQ(outcome(order, {"u8[1, 200]", "u8[1, 2]"}), "{false, true, unspecified}");
  EXPECT_EQ(outcome(order, {"u8[1, 2]", "u8[1, 2]"}), "{true, false, 0}");
  EXPECT_THAT(outcome(order, {"u8[1, 2]", "u8[1, 2]"}, kBig), StartsWith("unsupported"));
  const std::string length =
      "declare i64 @strlen(ptr)\ndefine i64 @f(ptr %s) { %n = call i64 @strlen(ptr %s)\nret i64 %n }";
  EXPECT_EQ(outcome(length, {"i8[1, 2, 0]"}), "2");
  EXPECT_THAT(outcome(length, {"i8[1, 2]"}), StartsWith("UB"));
}

TEST(Reference, FloatsFixOnlyWhatTheLanguageDoes) {
  // 1 + 2^-12, whose square needs 25 bits.
  const std::string x = "float 0x3FF0010000000000";
  const std::string square = cat("%p = fmul contract ", x, ", 0x3FF0010000000000\n");
  const std::string signalling = "float 0x7FF4000000000000";
  const std::string nan = "%n = fdiv float 0.0, 0.0\n";
  const std::array<std::string, 3> rows[] = {
      {"float", nan + "%r = fadd float %n, 1.0", "nan"},
      {"i1", nan + "%r = fcmp uno float %n, 1.0", "true"},
      {"i32", nan + "%r = bitcast float %n to i32", "unspecified"},
      {"float", nan + "%r = call float @llvm.copysign.f32(float 1.0, float %n)", "unspecified"},
      {"i32", "%n = fneg " + signalling + "\n%r = bitcast float %n to i32", "-6291456"},
      {"float", nan + "%r = call float @llvm.minnum.f32(float 1.0, float %n)", "1.0"},
      {"float", "%r = call float @llvm.minnum.f32(float 1.0, " + signalling + ")", "unspecified"},
      {"float", "%r = call float @llvm.minimumnum.f32(float 1.0, " + signalling + ")", "1.0"},
      {"float", "%r = call float @llvm.maxnum.f32(float 0.0, float -0.0)", "unspecified"},
      {"fp128",
       "%z = fpext float 0.0 to fp128\n%m = fneg fp128 %z\n%r = call fp128 @llvm.minimum.f128(fp128 %z, "
       "fp128 %m)",
       "-0.0"},
      {"float", "%r = fdiv nnan float 0.0, 0.0", "poison"},
      {"float", "%r = fdiv ninf float 1.0, 0.0", "poison"},
      {"float", "%r = fdiv nsz float 1.0, 0.0", "unspecified"},
      {"float", "%z = fsub nsz float 1.0, 1.0\n%r = fadd float %z, 2.0", "2.0"},
      {"float", "%r = select nsz i1 true, float 0.0, float 1.0", "unspecified"},
      {"i8", "%r = fptosi float 128.0 to i8", "poison"},
      {"i8", "%r = fptosi float -128.5 to i8", "-128"},
      {"i8", "%r = fptoui float -0.5 to i8", "0"},
      {"float", cat("%r = call float @llvm.fmuladd.f32(", x, ", ", x, ", float -1.0)"), "unspecified"},
      {"float", cat("%r = call float @llvm.fma.f32(", x, ", ", x, ", float -1.0)"), "0.00048834085"},
      {"float", "%r = call float @llvm.fmuladd.f32(float 2.0, float 3.0, float 1.0)", "7.0"},
      {"float", square + "%r = fsub float %p, 1.0", "0.00048828125"},
      {"float", square + "%r = fsub contract float %p, 1.0", "unspecified"},
      {"float", square + "%r = fadd contract float %p, 1024.0", "1025.0005"},
      {"float",
       square + "store float %p, ptr @h\n%q = load float, ptr @h\n%m = fneg float %q\n%r = fadd contract "
                "float 1.0, %m",
       "unspecified"},
      {"float", "%r = fadd fast float 1.0, 2.0", "3.0"},
      {"half", "%r = fptrunc afn double 0x3FF0020000000001 to half", "unspecified"},
      {"float", "%s = fadd reassoc float 1.0, 2.0\n%r = fadd reassoc float %s, 4.0", "unspecified"},
      {"float", "%r = fdiv arcp float 1.0, 3.0", "unspecified"},
      {"float",
       "%r = call reassoc float @llvm.vector.reduce.fadd.v2f32(float 1.0, <2 x float> <float 2.0, float "
       "3.0>)",
       "6.0"},
      {"float",
       "%r = call reassoc float @llvm.vector.reduce.fadd.v2f32(float 1.0, <2 x float> <float "
       "0x4330000000000000, float 0xC330000000000000>)",
       "unspecified"},
      {"float", "%r = call float @llvm.powi.f32.i32(float 3.0, i32 20)", "unspecified"},
      {"float", "%r = call float @llvm.sin.f32(float 1.0)", "unspecified"},
      {"x86_fp80", "%r = fadd x86_fp80 0xK3FFF0000000000000001, 0xK3FFF8000000000000000", "unspecified"},
      // 1 + 2^-10 plus a little under half an ulp, which rounding to float first would make a tie.
      {"half", "%r = call half @llvm.fma.f16(half 0xH3C01, half 0xH0FFE, half 0xH3C01)", "1.0009766"},
  };
  for (const auto& [type, body, result] : rows) EXPECT_EQ(value(type, body), result) << body;
}

TEST(Reference, AWeakExchangeMayFail) {
  const auto exchange = [](std::string_view how, int expected) {
    return value("{i32, i1}",
                 cat("%r = cmpxchg ", how, " ptr @h, i32 ", expected, ", i32 1 seq_cst seq_cst"));
  };
  EXPECT_EQ(exchange("", 9), "{9, true}");
  EXPECT_EQ(exchange("weak", 9), "{9, unspecified}");
  EXPECT_EQ(exchange("weak", 8), "{9, false}");
}

TEST(Reference, AVaListIsOpaque) {
  const auto inCallee = [](std::string_view body) {
    return outcome(cat("define i32 @v(...) { %ap = alloca [3 x i64]\ncall void @llvm.va_start.p0(ptr %ap)\n",
                       body,
                       "\nret i32 %r }\ndefine i32 @f() { %r = call i32 (...) @v(i32 7)\nret i32 %r }"));
  };
  EXPECT_EQ(inCallee("%r = va_arg ptr %ap, i32"), "7");
  EXPECT_THAT(inCallee("%a = va_arg ptr %ap, i32\n%r = va_arg ptr %ap, i32"), StartsWith("UB"));
  EXPECT_EQ(inCallee("%r = load i32, ptr %ap"), "unspecified");
  for (const std::string_view body :
       {"%p = load ptr, ptr %ap\n%r = load i32, ptr %p", "store i32 8, ptr %ap\n%r = va_arg ptr %ap, i32",
        "%a = va_arg ptr %ap, float\n%r = bitcast float %a to i32"}) {
    EXPECT_THAT(inCallee(body), StartsWith("indeterminate")) << body;
  }
}

TEST(Reference, StackRestoreEndsLaterAllocas) {
  const std::string start =
      "%a = alloca i8\nstore i8 1, ptr %a\n%s = call ptr @llvm.stacksave.p0()\n%b = alloca i8\n"
      "call void @llvm.stackrestore.p0(ptr %s)\n";
  EXPECT_EQ(value("i8", start + "%r = load i8, ptr %a"), "1");
  EXPECT_THAT(value("i8", start + "%r = load i8, ptr %b"), HasSubstr("lifetime"));
}

TEST(Reference, MaskedLanesTouchNothing) {
  const auto load = [](std::string_view mask) {
    return value("<2 x i32>", cat("%r = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr @h, i32 4, <2 x i1> ",
                                  mask, ", <2 x i32> <i32 5, i32 6>)"));
  };
  EXPECT_EQ(load("<i1 1, i1 0>"), "<9, 6>");
  EXPECT_THAT(load("<i1 0, i1 1>"), StartsWith("UB"));
}

TEST(Reference, DspControlCarriesBetweenInstructions) {
  EXPECT_EQ(
      value("i32",
            "%low = call i32 @llvm.mips.addsc(i32 -1, i32 1)\n%r = call i32 @llvm.mips.addwc(i32 2, i32 3)"),
      "6");
  const std::string extract = "%r = call i32 @llvm.mips.extp(i64 43981, i32 7)";
  EXPECT_EQ(value("i32", "call void @llvm.mips.wrdsp(i32 11, i32 1)\n" + extract), "188");
  EXPECT_EQ(value("i32", extract), "poison");
  const std::string_view left = "%r = call i32 @llvm.mips.preceq.w.phl(<2 x i16> <i16 1, i16 2>)";
  EXPECT_EQ(value("i32", left, kLittle), "131072");
  EXPECT_EQ(value("i32", left, kBig), "65536");
}

TEST(Reference, AgreesWithLlvmsFolding) {
  const compare::Numbers numbers({});
  compare::Random random(1);
  std::vector<std::string> functions;
  std::string all;
  for (const unsigned width : {1, 7, 16, 33, 64, 65, 128, 129, 320}) {
    const std::string type = cat('i', width);
    const auto number = [&] { return numbers.draw(random, compare::Style::Any, width); };
    const auto operand = [&] { return cat(type, ' ', number().digits(10)); };
    const auto add = [&](const std::string& body) {
      const std::string tail = cat("() {\n", body, "\nret ", type, " %r\n}\n");
      functions.push_back(cat("define ", type, " @f", tail));
      append(all, "define ", type, " @f", functions.size(), tail);
    };
    const auto intrinsic = [&](std::string_view name, const std::string& operands) {
      add(cat("%r = call ", type, " @llvm.", name, '.', type, '(', operands, ')'));
    };
    for (int round = 0; round < 4; ++round) {
      for (const char* op : {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "and", "or", "xor"})
        add(cat("%r = ", op, ' ', operand(), ", ", number().digits(10)));
      for (const char* op : {"shl", "lshr", "ashr"})
        add(cat("%r = ", op, ' ', operand(), ", ", random.below(width)));
      for (const char* name : {"ctpop", "bitreverse"}) intrinsic(name, operand());
      if (width % 16 == 0) intrinsic("bswap", operand());
      for (const char* name : {"ctlz", "cttz", "abs"}) intrinsic(name, operand() + ", i1 false");
      for (const char* name : {"fshl", "fshr"})
        intrinsic(name, cat(operand(), ", ", operand(), ", ", operand()));
      for (const char* name :
           {"smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"})
        intrinsic(name, cat(operand(), ", ", operand()));
      for (const char* name : {"sadd", "uadd", "ssub", "usub", "smul", "umul"}) {
        const std::string pair = cat('{', type, ", i1}");
        add(cat("%p = call ", pair, " @llvm.", name, ".with.overflow.", type, '(', operand(), ", ", operand(),
                ")\n%o = extractvalue ", pair, " %p, 1\n%r = select i1 %o, ", type, " 1, ", type, " 0"));
      }
    }
  }
  const test::ProgramResult folded = test::runProgram({"opt-19", "-S", "-passes=instsimplify"}, all);
  ASSERT_EQ(folded.status, 0) << folded.err;
  std::size_t at = 0;
  std::size_t compared = 0;
  for (const std::string& function : functions) {
    at = folded.out.find(' ', folded.out.find("  ret ", at) + 6) + 1;
    const std::string expected = folded.out.substr(at, folded.out.find('\n', at) - at);
    const std::string actual = outcome(function);
    if (actual.starts_with("UB: ") && actual.find("division") != std::string::npos) continue;
    EXPECT_EQ(actual, expected) << function;
    ++compared;
  }
  EXPECT_GT(compared, 1100);
}

}  // namespace
}  // namespace lockstep::reference
