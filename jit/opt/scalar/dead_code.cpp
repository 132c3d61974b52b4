#include <algorithm>

#include <utility>
#include "jit/opt/analysis/aliasing.h"
#include "jit/opt/scalar/passes.h"

namespace lockstep::opt {
namespace {

constexpr std::size_t kMaxOverwritten = 16;

bool mustStay(const Graph& g, Value value) {
  const Inst& inst = g[value];
  if (inst.op == Op::Alloca) return false;
  if (hasTrait(inst.op, ir::kPinned | ir::kTerminator)) return true;
  if (!hasTrait(inst.op, ir::kEffect | ir::kReadsMemory)) return false;
  return (inst.op == Op::Call && inst.has(ir::kInvoked)) || !effectsOf(g, value).isRemovable();
}

bool onlyWrites(const Graph& g, Value value) {
  return (g[value].op == Op::Store && isPlainAccess(g[value])) || isTransfer(g, value);
}

/// By origin: whether anything reads through a pointer from there.
std::vector<bool> findReadOrigins(const Graph& g, const Aliasing& aliasing) {
  std::vector<bool> isRead(g.valueCount());
  for (const BlockId block : g.order()) {
    for (const Value value : g.insts(block)) {
      if (!hasTrait(g[value].op, ir::kEffect | ir::kReadsMemory)) continue;
      for (const Value operand : g.operands(value).subspan(onlyWrites(g, value) ? 1 : 0)) {
        if (g.typeOf(operand).isPointer()) isRead[index(aliasing.locate(operand).origin)] = true;
      }
    }
  }
  return isRead;
}

}  // namespace

std::vector<u32> removeDeadCode(Graph& g) {
  std::vector<u32> uses(g.valueCount());
  std::vector<bool> isLive(g.valueCount());
  std::vector<Value> work;
  for (const BlockId block : g.order()) {
    for (const Value value : g.insts(block)) {
      if (isLive[index(value)] || !mustStay(g, value)) continue;
      isLive[index(value)] = true;
      for (work.push_back(value); !work.empty();) {
        const std::span<const Value> operands = g.operands(work.back());
        work.pop_back();
        for (const Value operand : operands) {
          if (uses[index(operand)]++ != 0 || isLive[index(operand)]) continue;
          isLive[index(operand)] = true;
          if (g[operand].block != kNone) work.push_back(operand);
        }
      }
    }
  }
  for (const BlockId block : g.order()) {
    for (const Value value : g.insts(block)) {
      if (!isLive[index(value)]) g.remove(value);
    }
  }
  return uses;
}

// A store is dead if nothing ever reads its variable, or if its block overwrites it or returns before a read.
bool removeDeadStores(Graph& g) {
  const Aliasing aliasing(g);
  const std::vector<bool> isRead = findReadOrigins(g, aliasing);
  std::vector<Location> overwritten;
  bool changed = false;
  for (const BlockId block : g.order()) {
    overwritten.clear();
    bool isFrameDead = g[g.terminator(block)].op == Op::Ret;
    for (Value next = g.terminator(block); next != kNoValue;) {
      const Value value = std::exchange(next, g.previous(next));
      if (!hasTrait(g[value].op, ir::kEffect | ir::kReadsMemory)) continue;
      if (onlyWrites(g, value)) {
        const Location location = aliasing.accessedBy(value);
        const bool isNeverRead = !aliasing.isCaptured(location.origin) && !isRead[index(location.origin)];
        if ((aliasing.isInFrame(location.origin) && (isFrameDead || isNeverRead)) ||
            std::ranges::any_of(overwritten, [&](const Location& later) { return later.covers(location); })) {
          g.remove(value);
          changed = true;
          continue;
        }
        if (overwritten.size() == kMaxOverwritten) overwritten.erase(overwritten.begin());
        overwritten.push_back(location);
      }
      const Effects effects = effectsOf(g, value);
      if (effects.mayStop) overwritten.clear();
      if (effects.reads == Effects::Reach::None) continue;
      isFrameDead = false;
      std::erase_if(overwritten, [&](Location later) {
        // The store that is to go may have another type.
        later.tag = kNone;
        return aliasing.mayRead(value, later);
      });
    }
  }
  return changed;
}

}  // namespace lockstep::opt
