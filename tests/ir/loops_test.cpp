#include "jit/ir/loops.h"

#include <gmock/gmock.h>

#include "jit/ir/builder.h"
#include "sim/reference/block_order.h"
#include "tests/ir/common.h"
#include "tests/support/random_flow.h"

namespace lockstep::ir {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// A body whose block n has the nth list of successors.
Body graph(const std::vector<std::vector<BlockId>>& successors) {
  Body body;
  Builder builder(body);
  for (const std::vector<BlockId>& targets : successors) {
    builder.setBlock(builder.addBlock());
    builder.terminate({.op = Op::JumpTable}, targets);
  }
  body.seal();
  return body;
}

Cfg withDominators(const Body& body) {
  Cfg cfg(body);
  cfg.computeDominators();
  return cfg;
}

TEST(Loops, NestsNaturalLoops) {
  const Body body = graph({{1}, {2}, {2, 3}, {1, 4}, {}});
  Loops loops;
  loops.compute(body, withDominators(body));
  ASSERT_EQ(loops.all().size(), 2);
  const u32 outer = loops.innermost(3);
  const u32 inner = loops.innermost(2);
  EXPECT_THAT(loops.entries(outer), ElementsAre(1));
  EXPECT_THAT(loops.entries(inner), ElementsAre(2));
  EXPECT_EQ(loops[inner].parent, outer);
  EXPECT_EQ(loops[outer].blockCount, 3);
  EXPECT_EQ(loops[outer].enteringEdges, 1);
  EXPECT_EQ(loops.innermost(4), kNone);
  EXPECT_FALSE(loops.isEntry(3));
}

TEST(Loops, FindsACycleWithTwoEntriesOnlyWhenAsked) {
  const Body body = graph({{1, 2}, {2}, {1, 3}, {}});
  Loops loops;
  loops.compute(body, withDominators(body));
  EXPECT_TRUE(loops.all().empty());
  ASSERT_TRUE(loops.computeWithIrreducible(body, withDominators(body), 1));
  ASSERT_EQ(loops.all().size(), 1);
  EXPECT_THAT(loops.entries(0), UnorderedElementsAre(1, 2));
  EXPECT_EQ(loops[0].enteringEdges, 2);
}

TEST(Loops, RefusesWhatNestsTooDeeply) {
  const Body reducible = graph({{1}, {2}, {2, 3}, {1, 4}, {}});
  const Body irreducible = graph({{1, 3}, {2}, {2, 3}, {1, 4}, {}});
  for (const Body* body : {&reducible, &irreducible}) {
    EXPECT_FALSE(Loops().computeWithIrreducible(*body, withDominators(*body), 1));
    EXPECT_TRUE(Loops().computeWithIrreducible(*body, withDominators(*body), 2));
  }
}

/// The two share no code, so each checks the other.
TEST(Loops, AreWholeInTheReferencesOrder) {
  std::size_t found = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    const Module module = test::read(test::randomFlow(seed, 2 + seed % 30));
    const Body& body = module.functions[0];
    const Cfg cfg = withDominators(body);
    Loops loops;
    loops.compute(body, cfg);
    const reference::BlockOrder order(body);
    found += loops.all().size();
    EXPECT_EQ(order.loopEnds.size() - std::ranges::count(order.loopEnds, 0U), loops.all().size());
    for (const BlockId block : cfg.order()) {
      for (u32 loop = loops.innermost(block); loop != kNone; loop = loops[loop].parent) {
        const u32 first = order.numbers[loops.entries(loop)[0]];
        EXPECT_EQ(order.loopEnds[first], first + loops[loop].blockCount);
        EXPECT_LT(order.numbers[block] - first, loops[loop].blockCount);
      }
      for (const BlockId next : body.successors(block)) {
        if (cfg.position(next) > cfg.position(block)) {
          EXPECT_GT(order.numbers[next], order.numbers[block]);
        }
      }
    }
  }
  EXPECT_GT(found, 200);
}

}  // namespace
}  // namespace lockstep::ir
