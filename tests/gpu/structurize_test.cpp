#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "isel/gpu/uniformity.h"
#include "jit/ir/verifier.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/reference/interpreter.h"
#include "targets/targets.h"
#include "tests/support/random_flow.h"

namespace lockstep::isel {
namespace {

using ir::BlockId;
using ir::Op;
using reference::Execution;
using testing::ElementsAre;

ir::Module read(const std::string& text) {
  Result<ir::Module> module = text::readModule(text, "test.ll");
  if (!module) throw std::runtime_error(module.error().toString());
  return *std::move(module);
}

Execution run(const ir::Module& module, u32 a, u32 b, u64 steps) {
  const ir::DataLayout data = targets::host().dataLayout();
  const ir::TypeLayout layout(data, module.types);
  reference::Call call;
  for (const u32 value : {a, b})
    std::memcpy(call.arguments.emplace_back(std::vector<u8>(4)).bytes.data(), &value, 4);
  return reference::Interpreter(module, layout).run(module.functions[0], call, {.steps = steps});
}

void expectShape(const ir::Function& function, const Structure& structure) {
  ASSERT_EQ(function.blocks.size(), 2 * structure.regions.size() + 1);
  for (const Region& region : structure.regions) {
    const bool isIf = region.kind == Region::Kind::If;
    EXPECT_THAT(function.successors(region.decider()), ElementsAre(region.first, region.after()));
    EXPECT_THAT(function.successors(isIf ? region.last : region.before()),
                ElementsAre(isIf ? region.after() : region.first));
    EXPECT_EQ(structure.regionOf[region.before()], region.parent);
    EXPECT_EQ(structure.regionOf[region.after()], region.parent);
  }
  for (const ir::Value value : function.order) {
    const ir::Inst& inst = function[value];
    for (std::size_t i = 0; i < function.operands(inst).size(); ++i) {
      const BlockId source = function[function.operands(inst)[i]].block;
      if (source == kNone || structure.regionOf[source] == kNone) continue;
      const BlockId user = inst.op == Op::Phi ? function.incomingBlocks(inst)[i] : inst.block;
      EXPECT_LE(user, structure.regions[structure.regionOf[source]].last) << "a value leaves without a phi";
    }
  }
}

TEST(Structurize, KeepsTheMeaningOfRandomControlFlow) {
  std::mt19937 random(1);
  unsigned compared = 0;
  for (unsigned seed = 0; seed < 600; ++seed) {
    const std::string text = test::randomFlow(seed, 2 + seed % 24 + (seed % 100 == 0 ? 100 : 0));
    SCOPED_TRACE(seed);
    const ir::Module original = read(text);
    ir::Module structured = original;
    expectShape(structured.functions[0], structurize(structured.functions[0]));
    ASSERT_EQ(ir::verify(structured).value_or(Error(Error::Kind::Internal, "")).cause, "");
    for (int input = 0; input < 8; ++input) {
      const u32 a = random(), b = random();
      const Execution expected = run(original, a, b, 2000);
      if (expected.status != Execution::Status::Returned) continue;
      const Execution actual = run(structured, a, b, 1'000'000);
      ASSERT_EQ(actual.detail, "");
      ASSERT_EQ(actual.result, expected.result);
      ++compared;
    }
  }
  EXPECT_GT(compared, 2400);
}

constexpr const char* kLoopInIf = R"(
define amdgpu_kernel void @f(i32 %n, ptr %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %some = icmp sgt i32 %n, 0
  br i1 %some, label %loop, label %done
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  %count = phi i32 [0, %entry], [%next, %loop]
  store i32 %count, ptr %out
  ret void
})";

TEST(Structurize, AddsNoWorkToStructuredCode) {
  ir::Module module = read(kLoopInIf);
  ir::Function& function = module.functions[0];
  const Structure structure = structurize(function);
  std::string code;
  for (const ir::Value value : function.order) append(code, spelling(function[value].op), ' ');
  EXPECT_EQ(code, "param param intrinsic icmp br br phi add icmp br phi br phi store ret ");
  EXPECT_EQ(structure.regions.size(), 2);
}

TEST(Structurize, TakesALongChainOfEarlyReturns) {
  constexpr unsigned kLength = 20'000;
  std::string text = "define i32 @f(i32 %a, i32 %b) {\n";
  for (unsigned i = 0; i < kLength; ++i)
    append(text, 'b', i, ":\n%c", i, " = icmp eq i32 %a, ", i, "\nbr i1 %c", i, ", label %r", i, ", label %b",
           i + 1, "\nr", i, ":\nret i32 ", 3 * i, '\n');
  ir::Module module = read(cat(text, 'b', kLength, ":\nret i32 %b\n}"));
  structurize(module.functions[0]);
  EXPECT_THAT(run(module, 15'000, 0, 1'000'000).result.bytes, ElementsAre(45'000 % 256, 45'000 / 256, 0, 0));
}

TEST(Uniformity, ACounterDivergesOnlyOnceItLeavesADivergentLoop) {
  ir::Module module = read(kLoopInIf);
  ir::Function& function = module.functions[0];
  const Structure structure = structurize(function);
  const Uniformity uniformity(function, structure, [](const ir::Inst&) { return false; });
  const Region& loop = structure.regions[1];
  EXPECT_FALSE(uniformity.isDivergent(structure.regions[0]));
  EXPECT_TRUE(uniformity.isDivergent(loop));
  EXPECT_FALSE(uniformity.isDivergent(function.instsOf(loop.first)[0]));
  EXPECT_TRUE(uniformity.isDivergent(function.instsOf(loop.after())[0]));
}

}  // namespace
}  // namespace lockstep::isel
