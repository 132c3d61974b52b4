// Generated functions on every target, against the reference interpreter.
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/compare/check.h"
#include "tests/support/large_modules.h"
#include "tests/support/operations.h"
#include "tests/support/programs.h"
#include "tests/support/random_flow.h"
#include "tools/fuzz/generator.h"

namespace lockstep::compare {
namespace {

/// `body` with each `T` replaced by `type`.
std::string instantiate(std::string_view body, const std::string& type) {
  std::string text;
  for (const char c : body) c == 'T' ? text += type : text += c;
  return text;
}

/// One function for each operation on `type`.
std::string operationsOn(const std::string& type) {
  std::string text;
  int count = 0;
  const auto add = [&](const std::string& lines) {
    text += instantiate(
        cat("define T @f", count++, ".", type, "(T %a, T %b, T %c) {\n", lines, "\n  ret T %r\n}\n"), type);
  };
  for (const char* op : {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem"})
    add(cat("%r = ", op, " T %a, %b"));
  for (const char* op : {"shl", "lshr", "ashr"})
    add(cat("%n = urem T %b, ", type.substr(1), "\n%r = ", op, " T %a, %n"));
  for (const char* cond : {"eq", "ult", "sle"})
    add(cat("%k = icmp ", cond, " T %a, %b\n%r = select i1 %k, T %c, T %a"));
  for (const char* name : {"ctpop", "bitreverse"}) add(cat("%r = call T @llvm.", name, ".T(T %a)"));
  for (const char* name : {"ctlz", "cttz", "abs"}) add(cat("%r = call T @llvm.", name, ".T(T %a, i1 false)"));
  for (const char* name : {"fshl", "fshr"}) add(cat("%r = call T @llvm.", name, ".T(T %a, T %b, T %c)"));
  for (const char* name :
       {"smin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "sshl.sat", "ushl.sat", "scmp"}) {
    add(cat("%r = call T @llvm.", name, ".T(T %a, T %b)"));
  }
  for (const char* name : {"sadd", "uadd", "ssub", "usub", "smul", "umul"}) {
    add(cat("%p = call { T, i1 } @llvm.", name,
            ".with.overflow.T(T %a, T %b)\n%v = extractvalue { T, i1 } %p, 0\n",
            "%k = extractvalue { T, i1 } %p, 1\n%r = select i1 %k, T %c, T %v"));
  }
  return text;
}

class OnTarget : public testing::TestWithParam<targets::TargetSpec> {
 protected:
  static void expectAgreement(const std::string& text, u32 inputs, bool fold = false,
                              std::size_t mostSkips = 0) {
    CheckOptions options;
    options.inputCount = inputs;
    options.fold = fold;
    expectOk(text, std::move(options), mostSkips);
  }

  /// The `; run:` lines of a file in tests/programs.
  static void expectRunLines(std::string_view name) {
    CheckOptions options;
    options.inputs = CheckOptions::Inputs::RunLines;
    expectOk(test::readFile(cat(LOCKSTEP_SOURCE_DIR "/tests/programs/", name)), std::move(options), 0);
  }

  static void expectOk(const std::string& text, CheckOptions options, std::size_t mostSkips) {
    Result<ir::Module> module = text::readModule(text, "generated.ll");
    ASSERT_TRUE(module) << module.error().toString();
    const Source source{text, *std::move(module)};
    options.targets = {&GetParam()};
    const Report report = check({&source, 1}, options);
    EXPECT_TRUE(report.errors.empty());
    std::size_t compared = 0;
    std::size_t skips = 0;
    for (const Verdict& verdict : report.verdicts) {
      compared += verdict.compared;
      if (verdict.kind == Verdict::Kind::Skipped && ++skips <= mostSkips) continue;
      EXPECT_EQ(verdict.kind, Verdict::Kind::Ok)
          << source.module.globals[verdict.function].name << testing::PrintToString(verdict.arguments) << ": "
          << verdict.detail << ' ' << verdict.expected << ' ' << verdict.actual;
    }
    EXPECT_GT(compared, 0);
  }

  static bool isX86() { return GetParam().isNative(); }

  void SetUp() override {
    if (isX86() && (GetParam().features & ~targets::host().features) != 0)
      GTEST_SKIP() << "this processor lacks AVX2";
  }
};

TEST_P(OnTarget, EveryOperationAtEveryKindOfWidth) {
  std::string text;
  for (const int bits : {3, 8, 16, 24, 32, 33, 64, 65, 128, 200}) text += operationsOn(cat('i', bits));
  expectAgreement(text, 48, true);
}

TEST_P(OnTarget, TheWidestInteger) {
  expectAgreement(instantiate(R"(
    define T @mix(T %a, T %b, i12 %n) {
      %sum = add T %a, %b
      %count = zext i12 %n to T
      %shifted = ashr T %sum, %count
      %product = mul T %shifted, 1000003
      %zeros = call T @llvm.ctlz.T(T %b, i1 false)
      %r = sub T %product, %zeros
      ret T %r
    }
    define T @divide(T %a, T %b) {
      %r = srem T %a, %b
      ret T %r
    })",
                              "i4096"),
                  4);
}

TEST_P(OnTarget, DivisionByConstants) {
  std::string text;
  int count = 0;
  for (const char* type : {"i8", "i32", "i64"}) {
    for (const char* op : {"udiv", "sdiv", "srem", "sdiv exact"}) {
      for (const int divisor : {2, 3, 7, 14, 64, 100, -2, -7, -128}) {
        text += instantiate(
            cat("define T @f", count++, "(T %a) {\n%r = ", op, " T %a, ", divisor, "\nret T %r\n}\n"), type);
      }
    }
  }
  expectAgreement(text, 64);
}

TEST_P(OnTarget, RandomFunctions) {
  std::string text;
  for (u64 seed = 0; seed < 60; ++seed) text += fuzz::generate(cat('f', seed), seed, fuzz::Dialect::Integers);
  expectAgreement(text, 16);
}

TEST_P(OnTarget, RandomControlFlow) {
  std::string text;
  for (unsigned seed = 0; seed < 30; ++seed) text += test::randomFlow(seed, 4 + seed % 12);
  expectAgreement(text, 16, true);
}

// At this size, the values that live longest stay in their slots.
TEST_P(OnTarget, LargeModules) {
  for (const test::Growth& growth : test::growths()) {
    SCOPED_TRACE(growth.name);
    const bool isLive = growth.name == std::string_view("live values");
    std::ostringstream text;
    // On a GPU, the reference follows 48 calls. Lists of parts are shared from 65 on.
    const bool isChain = std::string_view(growth.name).find("chain") != std::string_view::npos;
    writeModule(text, growth, isLive ? 600 : isChain ? 40 : *growth.targets != 0 ? 70 : 30);
    expectAgreement(text.str(), 4);
  }
}

TEST_P(OnTarget, EveryFloatOperation) {
  std::string text;
  const auto add = [&](unsigned width, unsigned lanes) {
    for (const auto& [name, definition] : test::floatOperations(width, lanes)) text += definition;
  };
  for (const unsigned width : {16, 32, 64, 80, 128}) {
    add(width, 0);
    if (isX86()) add(width, width == 32 ? 8 : width == 64 ? 4 : 2);
  }
  add(32, 3);
  if (isX86()) add(64, 2);
  expectAgreement(text, isX86() ? 96 : 16, isX86());
}

TEST_P(OnTarget, RandomFloatFunctions) {
  std::string text;
  const unsigned count = isX86() ? 200 : 16;
  for (unsigned seed = 0; seed < count; ++seed) text += test::randomFloatFunction(seed);
  // In about a sixth of them, the flags leave every result open.
  expectAgreement(text, 24, isX86(), count / 4);
}

TEST_P(OnTarget, EveryAtomicUpdate) {
  if (GetParam().isGpu()) GTEST_SKIP() << "tests/gpu tries them in every address space";
  std::string text;
  for (u8 op = 0; op <= static_cast<u8>(ir::AtomicOp::UDecWrap); ++op) {
    const std::string_view name = spelling(ir::AtomicOp{op});
    const std::vector<std::string> types = name.starts_with('f')
                                               ? std::vector<std::string>{"half", "float", "double"}
                                               : std::vector<std::string>{"i8", "i16", "i32", "i64"};
    for (const std::string& type : types) {
      text += instantiate(cat("define T @", name, ".T(ptr %p, T %v) {\n%r = atomicrmw ", name,
                              " ptr %p, T %v seq_cst\nret T %r\n}\n"),
                          type);
    }
  }
  expectAgreement(text, 32, true);
  expectRunLines("atomics.ll");
}

TEST_P(OnTarget, TheX86Intrinsics) {
  if (!isX86()) GTEST_SKIP() << "they are for x86-64";
  std::string text;
  for (const auto& [name, definition] : test::x86Operations()) text += definition;
  expectAgreement(text, 64, true);
}

TEST_P(OnTarget, TheRestOfTheLanguage) {
  expectRunLines("floats.ll");
  expectRunLines("masked.ll");
  if (!GetParam().isGpu()) expectRunLines("labels.ll");
  if (!isX86()) return;
  for (const char* name : {"variadics.ll", "frames.ll", "thread_locals.ll"}) expectRunLines(name);
}

TEST_P(OnTarget, CasesThatGeneratorsMiss) { expectRunLines("../backend/cases.ll"); }

INSTANTIATE_TEST_SUITE_P(All, OnTarget, testing::ValuesIn(targets::all().begin(), targets::all().end()),
                         [](const auto& parameter) {
                           std::string name(parameter.param.name);
                           for (char& c : name) c = std::isalnum(c) != 0 ? c : '_';
                           return name;
                         });

}  // namespace
}  // namespace lockstep::compare

namespace lockstep::targets {
void PrintTo(const TargetSpec& spec, std::ostream* out) { *out << spec.name; }
}  // namespace lockstep::targets
