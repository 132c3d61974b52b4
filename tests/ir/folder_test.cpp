// Folding without a target, on IR that is not lowered.
#include <gtest/gtest.h>

#include <cstring>

#include "jit/ir/verifier.h"
#include "jit/opt/rewriter.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "sim/reference/interpreter.h"
#include "targets/targets.h"
#include "tests/ir/common.h"
#include "tests/support/random_flow.h"

namespace lockstep::opt {
namespace {

/// Only the accesses need telling, as the Rewriter's own are lowered ones.
class Simplifier : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(Value value, const Inst& inst) override {
    if (inst.op != Op::Load && inst.op != Op::Store) return Rewriter::visit(value, inst);
    define(value, f_.emit(translated(inst)));
  }
};

/// Folds the module's first function.
ir::Module folded(const ir::Module& module) {
  ir::Module result = module;
  Folder folder;
  Simplifier(folder).run(module.functions[0], result.functions[0]);
  for (std::size_t i = 0; i < module.functions[0].params.size(); ++i)
    result.functions[0].params[i].name = module.functions[0].params[i].name;
  if (const std::optional<Error> error = ir::verify(result)) ADD_FAILURE() << error->toString();
  return result;
}

void expectFolds(std::string_view signature, std::string_view before, std::string_view after) {
  const auto read = [&](std::string_view body) {
    return test::read(cat("define ", signature, " {\n", body, "\n}"));
  };
  const ir::Module actual = folded(read(before));
  const ir::Module expected = read(after);
  EXPECT_EQ(text::printModule(actual), text::printModule(expected));
}

void expectUnchanged(std::string_view signature, std::string_view body) {
  expectFolds(signature, body, body);
}

TEST(FolderWithoutTarget, EvaluatesRewritesAndNumbers) {
  expectFolds("i37 @f(i37 %x, ptr %p)", R"(
    %eight = shl i37 1, 3
    %a = mul i37 %x, %eight
    %b = shl i37 %x, 3
    %zero = sub i37 %a, %b
    %loaded = load i37, ptr %p
    %r = add i37 %loaded, %zero
    store i37 %a, ptr %p
    ret i37 %r)",
              R"(
    %a = shl i37 %x, 3
    %loaded = load i37, ptr %p
    store i37 %a, ptr %p
    ret i37 %loaded)");
}

TEST(FolderWithoutTarget, ExpandsNothing) {
  expectUnchanged("i32 @f(i32 %x)", "%r = udiv i32 %x, 7  ret i32 %r");
  expectUnchanged("i256 @f(i256 %x, i256 %y)", "%r = srem i256 %x, %y  ret i256 %r");
  expectUnchanged("<3 x half> @f(<3 x half> %x)", "%r = frem <3 x half> %x, %x  ret <3 x half> %r");
  expectUnchanged("i32 @f(i32 %x)",
                  "%a = shl i32 %x, 8  %b = lshr i32 %x, 24  %r = or i32 %a, %b  ret i32 %r");
}

TEST(FolderWithoutTarget, TakesNoPointerForANumber) {
  expectUnchanged("ptr @f(i1 %c, ptr %p)", "%r = select i1 %c, ptr %p, ptr null  ret ptr %r");
  expectUnchanged("i1 @f(ptr %p)", "%r = icmp eq ptr %p, null  ret i1 %r");
}

TEST(FolderWithoutTarget, SpreadsNoPoison) {
  expectUnchanged("i1 @f(i1 %c, i1 %x)", "%r = select i1 %c, i1 %x, i1 false  ret i1 %r");
  expectFolds("i8 @f(i1 %c, i8 %x)", "%r = select i1 %c, i8 %x, i8 undef  ret i8 %r",
              "%r = select i1 %c, i8 %x, i8 0  ret i8 %r");
}

reference::Execution run(const ir::Module& module, u32 a, u32 b) {
  const ir::DataLayout data = targets::host().dataLayout();
  const ir::TypeLayout layout(data, module.types);
  reference::Call call;
  for (const u32 value : {a, b})
    std::memcpy(call.arguments.emplace_back(std::vector<u8>(4)).bytes.data(), &value, 4);
  return reference::Interpreter(module, layout).run(module.functions[0], call, {.steps = 2000});
}

TEST(FolderWithoutTarget, KeepsTheMeaningOfRandomFunctions) {
  unsigned compared = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const ir::Module original = test::read(test::randomFlow(seed, 2 + seed % 24));
    const ir::Module simpler = folded(original);
    for (u32 input = 1; input <= 4; ++input) {
      const u32 a = input * 0x9e3779b9, b = a * (seed + 1);
      const reference::Execution expected = run(original, a, b);
      if (expected.status != reference::Execution::Status::Returned) continue;
      EXPECT_EQ(run(simpler, a, b).result.bytes, expected.result.bytes);
      ++compared;
    }
  }
  EXPECT_GT(compared, 300);
}

}  // namespace
}  // namespace lockstep::opt
