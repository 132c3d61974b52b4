// The reference against this machine, which runs what llc makes of each operation, with libgcc and libm.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/compare/plans.h"
#include "tests/support/operations.h"
#include "tests/support/programs.h"

namespace lockstep::compare {
namespace {

/// Loads the arguments of `function` from three buffers, and stores its result in a fourth.
std::string wrapperOf(const ir::Module& module, const ir::Function& function) {
  std::string text =
      cat("define void @wrap.", module.nameOf(function), "(ptr %out, ptr %p0, ptr %p1, ptr %p2) {\n");
  std::string arguments;
  for (std::size_t i = 0; i < function.params.size(); ++i) {
    const std::string type = spell(function.params[i].type);
    append(text, "%a", i, " = load ", type, ", ptr %p", i, ", align 1\n");
    append(arguments, i == 0 ? "" : ", ", type, " %a", i);
  }
  const std::string result = spell(function.resultType);
  return cat(text, "%r = call ", result, " @", module.nameOf(function), '(', arguments, ")\nstore ", result,
             " %r, ptr %out, align 1\nret void }\n");
}

void expectAgreement(std::string text, const std::string& features, bool optimise = false) {
  const Result<ir::Module> module = text::readModule(text, "operations.ll");
  ASSERT_TRUE(module) << module.error().toString();
  for (const ir::Function& function : module->functions) text += wrapperOf(*module, function);
  if (optimise) text = test::runProgram({"opt-19", "-O2", "-S"}, text).out;
  const test::TempDir folder;
  const std::string object = folder.path("operations.o");
  const std::string path = folder.path("operations.so");
  const test::ProgramResult compiled =
      test::runProgram({"llc-19", "-mtriple=x86_64-linux-gnu", features, "-relocation-model=pic",
                        "-filetype=obj", "-o", object},
                       text);
  ASSERT_EQ(compiled.status, 0) << compiled.err;
  ASSERT_EQ(test::runProgram({"clang-19", "-shared", "-Wl,-Bsymbolic", object, "-lm", "-o", path}).status, 0);
  void* library = dlopen(path.c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr) << dlerror();

  const Setting setting(*module, referenceLayout(*module));
  std::size_t compared = 0;
  for (const Plan& plan : planInputs(setting, optimise ? 100 : 400, 1, kNone)) {
    const ir::Function& function = module->functionOf(plan.function);
    const std::string& name = module->nameOf(function);
    const auto wrapper = std::bit_cast<void (*)(u8*, const u8*, const u8*, const u8*)>(
        dlsym(library, ("wrap." + name).c_str()));
    EXPECT_TRUE(optimise || !plan.cases.empty()) << name;
    compared += plan.cases.size();
    for (const Case& each : plan.cases) {
      const std::vector<Contents>& in = each.call.arguments;
      Observation seen{.result = setting.blank(function.resultType)};
      wrapper(seen.result.bytes.data(), in[0].bytes.data(), in[1 % in.size()].bytes.data(),
              in.back().bytes.data());
      const std::optional<Difference> difference = findDifference(setting, function, each, seen, {});
      if (!difference) continue;
      ADD_FAILURE() << name
                    << testing::PrintToString(mismatch(setting, function, each, *difference).arguments)
                    << " is " << difference->actual << ", not " << difference->expected;
      break;
    }
  }
  EXPECT_GT(compared, 10 * module->functions.size());
  dlclose(library);
}

/// What LLVM 19 cannot compile for x86-64, or gets wrong.
bool isBeyondLlc(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const bool isWide = has("f80") || has("f128");
  return has("imumnum") || has("canonicalize") || (has("imum") && isWide) || has("i200") ||
         (has("f16") && (name.starts_with("fma.") || name.starts_with("l")));
}

TEST(Hardware, AgreesOnEveryFloatOperation) {
  std::string text;
  for (const unsigned width : {16, 32, 64, 80, 128}) {
    for (const auto& [name, definition] : test::floatOperations(width, 0))
      text += isBeyondLlc(name) ? "" : definition;
  }
  for (const auto& [name, definition] : test::floatOperations(32, 4))
    text += isBeyondLlc(name) ? "" : definition;
  expectAgreement(text, "-mattr=+sse4.1");
}

/// LLVM takes the liberties that the flags give it, and none may pass for a fault.
TEST(Hardware, OptimisedFastMathRaisesNoAlarm) {
  if (!__builtin_cpu_supports("fma")) GTEST_SKIP() << "this processor lacks FMA";
  std::string text;
  for (unsigned seed = 0; seed < 400; ++seed) {
    // LLVM 19 spreads flags to instructions that lack them, which its language reference forbids.
    const std::string function = test::randomFloatFunction(seed, false);
    // It also turns such a comparison and a select into a maximum, and loses the sign of a zero.
    if (function.find("fcmp nnan") == std::string::npos) text += function;
  }
  expectAgreement(text, "-mattr=+fma", true);
}

TEST(Hardware, AgreesOnTheX86Intrinsics) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor lacks AVX2";
  const bool hasAvx512 = __builtin_cpu_supports("avx512bw");
  std::string text;
  for (const auto& [name, definition] : test::x86Operations()) {
    if (hasAvx512 || name.find("avx512") == std::string::npos) text += definition;
  }
  expectAgreement(text, hasAvx512 ? "-mattr=+avx512bw" : "-mattr=+avx2");
}

}  // namespace
}  // namespace lockstep::compare
