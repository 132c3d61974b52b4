#include "jit/ir/inserter.h"

#include <gmock/gmock.h>

#include "jit/ir/verifier.h"
#include "jit/text/printer.h"
#include "tests/ir/common.h"

namespace lockstep::ir {
namespace {

Value first(const Function& function, Op op) {
  return *std::ranges::find(function.order, op, [&](Value value) { return function[value].op; });
}

TEST(Inserter, PutsInstructionsBeforeAndAfterOthers) {
  Module module = test::read(R"(
define i32 @f(i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
})");
  Function& function = module.functions[0];
  const Value add = first(function, Op::Add);
  const Value compare = first(function, Op::ICmp);
  Inserter inserter(function);
  inserter.moveAfter(add);
  const Value masked = inserter.binary(Op::And, add, inserter.constant(kI32, 7));
  function[compare].args[0] = masked;
  inserter.moveBefore(add);
  const Value squared = inserter.binary(Op::Mul, function[add].args[0], function[add].args[0]);
  const Value mixed = inserter.binary(Op::Xor, squared, function.params[0].value);
  function[add].args[0] = mixed;
  const std::vector<Value> renamed = inserter.finish();

  EXPECT_EQ(function[renamed[index(mixed)]].op, Op::Xor);
  EXPECT_FALSE(verify(module));
  const Module expected = test::read(R"(
define i32 @f(i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
  %squared = mul i32 %i, %i
  %mixed = xor i32 %squared, %x
  %next = add i32 %mixed, 1
  %masked = and i32 %next, 7
  %again = icmp ne i32 %masked, 0
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
})");
  EXPECT_EQ(text::printModule(module), text::printModule(expected));
}

TEST(Inserter, GivesNewInstructionsTheirAnchorsLine) {
  Function function;
  Builder builder(function);
  builder.setBlock(builder.addBlock());
  const Value x = addParameter(function, kI32);
  function.setLocation(1);
  const Value sum = builder.binary(Op::Add, x, x);
  function.setLocation(2);
  builder.ret(std::array{sum});
  function.seal();

  Inserter inserter(function);
  inserter.moveBefore(sum);
  inserter.binary(Op::Mul, x, x);
  inserter.finish();
  std::vector<std::pair<Op, u32>> lines;
  lines.reserve(function.order.size());
  for (const Value value : function.order) lines.emplace_back(function[value].op, function.locationOf(value));
  using P = std::pair<Op, u32>;
  EXPECT_THAT(lines, testing::ElementsAre(P(Op::Param, 0), P(Op::Mul, 1), P(Op::Add, 1), P(Op::Ret, 2)));
}

}  // namespace
}  // namespace lockstep::ir
