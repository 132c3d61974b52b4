#include "sim/device/slots.h"

#include <algorithm>
#include <map>

#include "jit/ir/intrinsics.h"

namespace lockstep::sim::device {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

bool isIntrinsic(const Inst& inst, ir::Intrinsic id) {
  return inst.op == Op::Intrinsic && intrinsicOf(inst) == id;
}

/// Whether `user` leaves a slot of that type fit for a register, if the slot is its first operand.
bool takesWhole(const ir::Function& function, const Inst& user, ir::Type type) {
  if (user.op == Op::Load) return user.type == type;
  if (user.op == Op::Store) return function.typeOf(user.args[1]) == type;
  return user.op == Op::AddrSpaceCast || startsLifetime(user) ||
         isIntrinsic(user, ir::Intrinsic::LifetimeEnd);
}

/// `uses` are the slot and what takes it, in the function's order.
bool mayBeReadUnset(const ir::Function& function, std::span<const Value> uses) {
  struct Summary {
    bool readsFirst = false;
    bool isTouched = false;
    bool leavesUnset = false;
  };
  std::map<ir::BlockId, Summary> blocks;
  for (const Value use : uses) {
    const Inst& inst = function[use];
    Summary& block = blocks[inst.block];
    if (inst.op == Op::Load && block.leavesUnset) return true;
    if (inst.op == Op::Load && !block.isTouched) block.readsFirst = true;
    if (inst.op != Op::Store && inst.op != Op::Alloca && !startsLifetime(inst)) continue;
    block.isTouched = true;
    block.leavesUnset = inst.op != Op::Store;
  }
  std::vector<ir::BlockId> work;
  for (const auto& [block, summary] : blocks) {
    if (summary.leavesUnset) work.push_back(block);
  }
  for (std::vector<bool> isSeen(function.blocks.size()); !work.empty();) {
    const ir::BlockId from = work.back();
    work.pop_back();
    for (const ir::BlockId next : function.successors(from)) {
      if (blocks[next].readsFirst) return true;
      if (!isSeen[next] && !blocks[next].isTouched) work.push_back(next);
      isSeen[next] = true;
    }
  }
  return false;
}

}  // namespace

Value slotOf(const ir::Function& function, Value pointer) {
  if (function[pointer].op == Op::AddrSpaceCast) pointer = function[pointer].args[0];
  return function[pointer].op == Op::Alloca ? pointer : ir::kNoValue;
}

bool startsLifetime(const Inst& inst) { return isIntrinsic(inst, ir::Intrinsic::LifetimeStart); }

std::vector<Value> riskySlots(const ir::Function& function) {
  struct Uses {
    std::vector<Value> all;
    bool escapes = false;
  };
  std::map<Value, Uses> slots;
  for (const Value value : function.order) {
    const Inst& inst = function[value];
    if (inst.op == Op::Alloca) slots[value].all.push_back(value);
    const std::span<const Value> operands = function.operands(inst);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Value slot = slotOf(function, operands[i]);
      if (slot == ir::kNoValue) continue;
      Uses& uses = slots[slot];
      uses.all.push_back(value);
      const bool isCastTwice = inst.op == Op::AddrSpaceCast && operands[i] != slot;
      if (i != 0 || isCastTwice || !takesWhole(function, inst, function[slot].immType())) uses.escapes = true;
    }
  }
  std::vector<Value> risky;
  for (const auto& [slot, uses] : slots) {
    if (uses.escapes || mayBeReadUnset(function, uses.all)) risky.push_back(slot);
  }
  return risky;
}

}  // namespace lockstep::sim::device
