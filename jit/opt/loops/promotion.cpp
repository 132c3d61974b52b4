// If a loop stores to an invariant address, and nothing else in it writes there, a variable can hold the
// value and the loads go. The stores go too, for one at each exit, if nothing else reads there and the loop
// is sure to store. Otherwise another thread might see a store that the source never made.
#include <algorithm>

#include "jit/opt/analysis/aliasing.h"
#include "jit/opt/loops/loop_forest.h"
#include "jit/opt/loops/passes.h"

namespace lockstep::opt {
namespace {

constexpr std::size_t kMaxAccesses = 96;
constexpr unsigned kMaxPromoted = 8;

class Promotion {
 public:
  Promotion(Graph& graph, const LoopForest& forest, const Aliasing& aliasing, const Loop& loop)
      : g_(graph), forest_(forest), aliasing_(aliasing), loop_(loop) {}

  bool run() {
    bool isSure = true;
    for (const BlockId block : loop_.blocks) {
      for (const Value value : g_.insts(block)) {
        if (!hasTrait(g_[value].op, ir::kEffect | ir::kReadsMemory) || isPure(g_[value])) continue;
        accesses_.push_back({value, isSure && g_.cfg().dominates(block, loop_.latch)});
        mayStop_ = mayStop_ || effectsOf(g_, value).mayStop || g_[g_.next(value)].op == Op::Invoke;
        isSure = isSure && !mayStop_;
      }
      isSure = isSure && !forest_.isExiting(loop_, block);
    }
    if (accesses_.size() > kMaxAccesses) return false;
    unsigned promoted = 0;
    for (Access& access : accesses_) {
      const Inst& inst = g_[access.value];
      if (promoted < kMaxPromoted && !access.isSettled && inst.op == Op::Store && isPlainAccess(inst) &&
          forest_.isInvariant(loop_, inst.args[0]) && !g_.typeOf(inst.args[1]).isAggregate() &&
          promote(access.value))
        ++promoted;
    }
    return promoted != 0;
  }

 private:
  struct Access {
    Value value;
    bool isSureToRun;
    bool isSettled = false;
  };

  bool promote(Value store) {
    const Value address = g_[store].args[0];
    const Type type = g_.typeOf(g_[store].args[1]);
    Location location = aliasing_.accessedBy(store);
    u8 alignLog2 = g_[store].alignLog2;
    std::vector<Value> own;
    bool isLoaded = false;
    bool isSurelyStored = false;
    bool isSurelyAccessed = false;
    for (Access& access : accesses_) {
      const Inst& inst = g_[access.value];
      if (!isPlainAccess(inst) || inst.args[0] != address ||
          (inst.op == Op::Load ? inst.type : g_.typeOf(inst.args[1])) != type)
        continue;
      access.isSettled = true;
      own.push_back(access.value);
      if (g_.note(access.value).tag != location.tag) location.tag = kNone;
      alignLog2 = std::min(alignLog2, inst.alignLog2);
      isLoaded = isLoaded || inst.op == Op::Load;
      isSurelyAccessed = isSurelyAccessed || access.isSureToRun;
      isSurelyStored = isSurelyStored || (access.isSureToRun && inst.op == Op::Store);
    }
    const std::optional<u8> readable = readableAlignment(g_, address, location.size);
    if (!isSurelyAccessed && (!readable || *readable < alignLog2)) return false;
    const bool isOwnMemory = aliasing_.isInFrame(location.origin) && aliasing_.isPrivate(location.origin);
    bool sinksStores = !mayStop_ && (isSurelyStored || isOwnMemory);
    for (const Access& access : accesses_) {
      if (std::ranges::count(own, access.value) != 0 || isPromoted(access.value)) continue;
      if (aliasing_.mayWrite(access.value, location)) return false;
      sinksStores = sinksStores && !aliasing_.mayRead(access.value, location);
    }
    if (!sinksStores && !isLoaded) return false;

    g_.moveToEnd(loop_.preheader);
    const Value variable = g_.insert(
        {.op = Op::Alloca, .type = ir::kPtr, .args = {g_.f.constant(ir::kI32, 1)}, .imm = type.raw()});
    variables_.push_back(variable);
    const auto copy = [&](Value to, Value from) {
      const Value loaded = g_.insert({.op = Op::Load, .alignLog2 = alignLog2, .type = type, .args = {from}});
      const Value stored = g_.insert({.op = Op::Store, .alignLog2 = alignLog2, .args = {to, loaded}});
      g_.note(loaded).tag = g_.note(stored).tag = location.tag;
    };
    copy(variable, address);
    for (const Value access : own) {
      g_.moveBefore(access);
      const Value local = sinksStores || g_[access].op == Op::Load ? access : g_.insertCopy(access);
      g_[local].args[0] = variable;
    }
    if (!sinksStores) return true;
    for (const BlockId exit : dedicatedExits()) {
      g_.moveToEnd(exit);
      copy(address, variable);
    }
    return true;
  }

  bool isPromoted(Value access) const {
    return isPlainAccess(g_[access]) && std::ranges::count(variables_, g_[access].args[0]) != 0;
  }

  const std::vector<BlockId>& dedicatedExits() {
    if (!exits_.empty()) return exits_;
    for (const BlockId block : loop_.blocks) {
      for (std::size_t i = 0; i < g_.successors(block).size(); ++i) {
        const BlockId target = g_.successors(block)[i];
        if (!forest_.contains(loop_, target) && std::ranges::count(exits_, target) == 0)
          exits_.push_back(g_.gatherEdges({&block, 1}, target));
      }
    }
    return exits_;
  }

  Graph& g_;
  const LoopForest& forest_;
  const Aliasing& aliasing_;
  const Loop& loop_;
  std::vector<Access> accesses_;
  std::vector<Value> variables_;
  std::vector<BlockId> exits_;
  bool mayStop_ = false;
};

}  // namespace

bool promoteMemory(Graph& g) {
  if (g.context.machine.runsInWaves) return false;
  const LoopForest forest(g);
  const Aliasing aliasing(g);
  bool changed = false;
  for (const Loop& loop : forest.all())
    changed |= loop.isSimple() && Promotion(g, forest, aliasing, loop).run();
  g.settle();
  return changed;
}

}  // namespace lockstep::opt
