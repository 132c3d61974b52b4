#include <gmock/gmock.h>

#include <cstdlib>
#include <set>

#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "jit/text/reader.h"
#include "sim/compare/inputs/numbers.h"
#include "sim/compare/plans.h"
#include "sim/compare/thunks.h"
#include "sim/values/floats.h"
#include "sim/values/parser.h"
#include "sim/values/printer.h"

namespace lockstep::compare {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

ir::Module read(const std::string& text) {
  Result<ir::Module> module = text::readModule(text, "a.ll");
  if (!module) throw std::runtime_error(module.error().toString());
  return std::move(*module);
}

struct Fixture {
  explicit Fixture(const std::string& text, std::string_view layout = "e-i64:64")
      : module(read(text)),
        setting(module, ir::DataLayout::parse(layout).value_or(ir::DataLayout())),
        function(module.functionOf(module.find("f"))) {}

  Plan invent(u64 seed = 0) const { return planInputs(setting, 256, seed, function.global)[0]; }
  std::vector<std::string> print(const Call& call) const {
    return ValuePrinter(setting, call).arguments(function);
  }

  ir::Module module;
  Setting setting;
  const ir::Function& function;
};

std::string reprint(std::string_view type, const std::string& word, std::string_view layout = "e-i64:64") {
  const Fixture fixture(cat("@table = global i64 0\ndefine void @f(", type, " %x) { ret void }"), layout);
  const Result<Call> call = parseCall(fixture.setting, fixture.function, std::array{word});
  return call ? fixture.print(*call)[0] : cat(call.error().column, ": ", call.error().cause);
}

TEST(Values, PrintAsTheyWereRead) {
  const std::pair<std::string_view, std::string> rows[] = {
      {"i8", "-128"},
      {"i1", "true"},
      {"i130", "-680564733841876926926749214863536422912"},
      {"<3 x i5>", "<1, -16, 15>"},
      {"{i8, [2 x i1], {}, ptr}", "{1, [true, false], {}, null}"},
      {"float", "-0.0"},
      {"double", "0.1"},
      {"half", "-inf"},
      {"half", "0.5"},
      {"fp128", "0x3p-16494"},
      {"x86_fp80", "nan"},
      {"ptr", "&@table+8"},
      {"ptr", "u8[255, 0]"},
      {"ptr", "i24[1, -1]+4"},
      {"ptr", "f32[1.5, 0.0; 99]"},
      {"ptr", "ptr[i8[1], null, &%x+8, 0x10]"},
      {"ptr", "i32[]"}};
  for (const auto& [type, word] : rows) {
    EXPECT_EQ(reprint(type, word), word);
    EXPECT_EQ(reprint(type, word, "E-p:32:32"), word);
  }
  EXPECT_EQ(reprint("i8", "0xff"), "-1");
  EXPECT_EQ(reprint("ptr addrspace(3)", "local[2]"), "i8[0, 0]");
}

TEST(Values, MistakesAreLocated) {
  EXPECT_EQ(reprint("i8", "256"), "1: 256 does not fit in i8");
  EXPECT_EQ(reprint("i8", "-129"), "1: -129 does not fit in i8");
  EXPECT_THAT(reprint("i8", "1.5"), StartsWith("1: expected an integer"));
  EXPECT_THAT(reprint("<2 x i8>", "<1, 2, 3>"), StartsWith("6: expected '>'"));
  EXPECT_THAT(reprint("ptr", "5"), StartsWith("1: expected a pointer"));
  EXPECT_THAT(reprint("ptr", "i8[0; 4000000000]"), HasSubstr("at most"));
  EXPECT_THAT(reprint("ptr", "&%y"), HasSubstr("%y is not given a buffer"));
  EXPECT_THAT(reprint("float", "0x3f800000"), HasSubstr("floating-point"));
}

TEST(Values, FloatsRoundAsTheCLibraryDoes) {
  Random random(7);
  for (int i = 0; i < 2000; ++i) {
    const std::string text = cat(random.below(1000), '.', random.next(), 'e',
                                 (static_cast<i64>(random.below(700)) - 350) / (1 + i % 8));
    EXPECT_EQ(parseFloat(text, 64).value_or(Integer()).low(),
              std::bit_cast<u64>(std::strtod(text.c_str(), nullptr)))
        << text;
    EXPECT_EQ(parseFloat(text, 32).value_or(Integer()).low(),
              std::bit_cast<u32>(std::strtof(text.c_str(), nullptr)))
        << text;
  }
  // Halfway cases go to the even neighbour.
  EXPECT_EQ(reprint("half", "2049"), "2048.0");
  EXPECT_EQ(reprint("half", "2051"), "2052.0");
  EXPECT_EQ(reprint("half", "65520"), "1: 65520 does not fit in half; write inf for infinity");
}

std::string checkLine(const std::string& line) {
  const std::string text =
      "define i8 @f(i8 %a, ptr %p) {\n  %r = udiv exact i8 8, %a\n  store i8 %a, ptr %p\n  ret i8 %r\n}\n" +
      line;
  const Fixture fixture(text);
  const Result<std::vector<Plan>> plans = planRunLines(fixture.setting, text, kNone);
  if (!plans) return cat(plans.error().line, ':', plans.error().column, ": ", plans.error().cause);
  if (plans->empty()) return "none";
  const Verdict& verdict = (*plans)[0].reference;
  return cat(spelling(verdict.kind),
             verdict.isFailure() ? cat(' ', verdict.expected, ' ', verdict.actual) : "");
}

TEST(RunLines, AreChecked) {
  EXPECT_EQ(checkLine("; run: @f(2, i8[0]) == 4, %p == i8[2]"), "ok");
  EXPECT_EQ(checkLine("\t;; run:@f( 2,i8[0;2] )==4 ; why\r\n"), "ok");
  EXPECT_EQ(checkLine("; run: @f(2, i8[0]) == 5"), "mismatch 5 4");
  EXPECT_EQ(checkLine("; run: @f(2, i8[0]), %p == u8[255]"), "mismatch u8[255] u8[2]");
  EXPECT_EQ(checkLine("; RUN: llc @f == 1\n; the first run: slow\n@s = constant [6 x i8] c\"; run:\""),
            "none");
}

TEST(RunLines, MistakesAreLocated) {
  EXPECT_EQ(checkLine("; run: @g(1) == 1"), "6:8: nothing is named 'g'; did you mean 'f'?");
  EXPECT_EQ(checkLine("; run: @\"@f\"(1) == 1"), "6:8: the '@' belongs before the quotes alone");
  EXPECT_EQ(checkLine("; run: @f(1) == 1"), "6:12: @f takes 2 arguments");
  EXPECT_EQ(checkLine("; run: @f(1, i8[0]) = 8"), "6:21: expected '=='");
  EXPECT_EQ(checkLine("; run: @f(1, i8[0]), %p == i16[1]"), "6:28: %p has 1 bytes, but this has 2");
  EXPECT_EQ(checkLine("; run: @f(1, i8[0]), %q == i8[1]"), "6:22: %q is not given a buffer in this call");
  EXPECT_EQ(checkLine("; Run: @f(1, i8[0]) == 8"), "6:3: expected 'run:'");
  EXPECT_EQ(checkLine("; run @f(1, i8[0]) == 8"), "6:3: expected 'run:'");
  EXPECT_EQ(checkLine("; run: @f(0, i8[0]) == 8"), "6:8: this call is undefined: division by zero");
  EXPECT_EQ(checkLine("; run: @f(3, i8[0]) == 2"), "6:8: this call is undefined: the result is poison");
}

TEST(Inputs, IncludeLimitsConstantsAndEqualOperands) {
  const Fixture fixture(
      "define i1 @f(i32 %a, i32 %b) { %c = add i32 %a, %b\n%r = icmp eq i32 %c, 123456789\nret i1 %r }");
  const Plan plan = fixture.invent();
  ASSERT_EQ(plan.cases.size(), 256);
  std::set<std::string> seen;
  std::set<std::vector<std::string>> calls;
  int equal = 0;
  for (const Case& each : plan.cases) {
    const std::vector<std::string> words = fixture.print(each.call);
    seen.insert(words.begin(), words.end());
    calls.insert(words);
    equal += words[0] == words[1] ? 1 : 0;
  }
  EXPECT_THAT(seen, testing::IsSupersetOf(
                        {"0", "-1", "2147483647", "-2147483648", "123456788", "123456789", "123456790"}));
  EXPECT_GT(equal, 10);
  EXPECT_EQ(calls.size(), 256);
  EXPECT_EQ(fixture.invent().cases.back().call.arguments, plan.cases.back().call.arguments);
  EXPECT_NE(fixture.invent(1).cases.back().call.arguments, plan.cases.back().call.arguments);
}

TEST(Inputs, AreFoundForFussyFunctionsAndCanBeTypedBackIn) {
  for (const char* text : {
           "define i8 @f(i8 %a) { ret i8 %a }",
           "define i64 @f(i64 %a, i64 %b, i64 %c) { %x = shl i64 %a, %b\n%y = lshr i64 %x, %c\nret i64 %y }",
           "define <8 x i32> @f(<8 x i32> %a, <8 x i32> %b) { %x = mul nsw <8 x i32> %a, %b\nret <8 x i32> "
           "%x }",
           "define i16 @f(ptr %p, i64 %i) { %q = getelementptr inbounds [3 x i16], ptr %p, i64 %i, i64 "
           "-2\n%x = load i16, ptr %q\nret i16 %x }",
           "define i1 @f(ptr %p, i32 %n) { %a = getelementptr {i32, ptr}, ptr %p, i32 0, i32 1\n%q = load "
           "ptr, ptr %a\n%x = load i1, ptr %q\nret i1 %x }",
           "define float @f(ptr %p, x86_fp80 %y) { %s = alloca ptr\nstore ptr %p, ptr %s\n%q = load ptr, ptr "
           "%s\n%x = load float, ptr %q, align 64\nret float %x }",
           "define i32 @id(i32 %x) { ret i32 %x }\ndefine i32 @f(ptr %g, i32 %x) { %r = call i32 %g(i32 "
           "%x)\nret i32 %r }",
       }) {
    const Fixture fixture(text);
    const Plan plan = fixture.invent();
    EXPECT_EQ(plan.cases.size(), 256) << text;
    for (const Case& each : plan.cases) {
      const Result<Call> again = parseCall(fixture.setting, fixture.function, fixture.print(each.call));
      ASSERT_TRUE(again) << again.error().toString();
      ASSERT_EQ(fixture.print(*again), fixture.print(each.call));
      ASSERT_EQ(again->arguments.back().bytes, each.call.arguments.back().bytes);
    }
  }
}

TEST(Thunks, AreValidIr) {
  const Fixture fixture(
      "define {i1, <3 x i7>} @f(ptr addrspace(5) %p, [2 x {i200, ptr}] %a, <2 x float> %b, {} %c, <4 x i1> "
      "%d) {\n"
      "store i16 1, ptr addrspace(5) %p\nret {i1, <3 x i7>} zeroinitializer }",
      "e-p5:32:32");
  const Plan plan = fixture.invent();
  ThunkModule thunks(fixture.setting);
  for (const Thunk::Kind kind : {Thunk::Kind::Plain, Thunk::Kind::PerLane, Thunk::Kind::Uniform}) {
    EXPECT_EQ(thunks.add(fixture.function, kind, plan.cases).staging[0].size != 0,
              kind != Thunk::Kind::Plain);
    for (const Case& each : std::span(plan.cases).first(20))
      thunks.addFolded(fixture.function, kind, each, std::vector<bool>(5, true));
  }
  const Result<ir::Module> again = text::readModule(text::printModule(thunks.module()), "thunks.ll");
  EXPECT_TRUE(again) << again.error().toString();
}

TEST(Inputs, SayWhyThereAreNone) {
  const Verdict poison = Fixture("define i8 @f(i8 %a) { %r = shl i8 %a, 9\nret i8 %r }").invent().reference;
  EXPECT_EQ(poison.kind, Verdict::Kind::Skipped);
  EXPECT_THAT(poison.detail, HasSubstr("poison"));
  const Verdict external =
      Fixture("declare void @g()\ndefine void @f() { call void @g()\nret void }").invent().reference;
  EXPECT_EQ(external.kind, Verdict::Kind::Unsupported);
  EXPECT_THAT(external.detail, HasSubstr("@g"));
}

}  // namespace
}  // namespace lockstep::compare
