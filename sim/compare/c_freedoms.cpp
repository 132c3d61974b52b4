// Unoptimised IR keeps every variable in memory, so an instruction's operands are one C expression's. Their
// order matters if one has a call that writes and another reads or writes memory that the call may reach.
#include "sim/compare/c_freedoms.h"

#include <algorithm>
#include <utility>

#include "jit/ir/intrinsics.h"
#include "sim/toolchains/excerpt.h"

namespace lockstep::compare {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

enum Effect : u8 { kReads = 1, kWrites = 2 };

bool fillsMemory(const Inst& inst) {
  return inst.op == Op::Intrinsic && intrinsicOf(inst) >= ir::Intrinsic::Memcpy &&
         intrinsicOf(inst) < ir::Intrinsic::LifetimeStart;
}

class Orders {
 public:
  explicit Orders(const ir::Module& module) : module_(module), effects_(module.globals.size()) {
    for (bool isChanged = true; isChanged;) {
      isChanged = false;
      for (const ir::Function& function : module.functions) {
        const std::vector<bool> none(function.insts.size());
        u8 all = function.hasBody() ? 0 : kReads | kWrites;
        for (const Value value : function.order) all |= effectOf(function, function[value], none);
        isChanged |= std::exchange(effects_[function.global], all) != all;
      }
    }
  }

  bool matterIn(const ir::Function& function) const {
    const std::vector<bool> isShared = sharedVariables(function);
    std::vector<u8> trees(function.insts.size());
    for (const Value value : function.order) {
      const Inst& inst = function[value];
      u8& tree = trees[index(value)];
      for (const Value operand : function.operands(inst)) {
        const u8 next = trees[index(operand)];
        const bool clashes = tree != 0 && next != 0 && ((tree | next) & kWrites) != 0;
        if (clashes && inst.op != Op::Phi) return true;
        tree |= next;
      }
      tree |= effectOf(function, inst, isShared);
    }
    // A struct travels through a temporary, which hides the expression that it is part of.
    return std::ranges::any_of(function.insts, [&](const Inst& inst) {
      const auto isInMemory = [](const ir::Attributes& it) {
        return it.has(ir::kByVal) || it.has(ir::kStructRet);
      };
      return inst.op == Op::Call &&
             (inst.type.isAggregate() || std::ranges::any_of(function.attributes(inst), isInMemory)) &&
             (effectOf(function, inst, isShared) & kWrites) != 0 && writersIn(function, isShared) > 1;
    });
  }

 private:
  static Value baseOf(const ir::Function& function, Value address) {
    while (function[address].op == Op::Gep) address = function.operands(function[address])[0];
    return address;
  }

  /// By value: the allocas whose addresses a callee may know.
  static std::vector<bool> sharedVariables(const ir::Function& function) {
    std::vector<bool> isShared(function.insts.size());
    for (const Value value : function.order) {
      const Inst& inst = function[value];
      if (inst.op == Op::Load || inst.op == Op::Gep || inst.op == Op::Intrinsic) continue;
      for (const Value operand : function.operands(inst).subspan(inst.op == Op::Store ? 1 : 0))
        isShared[index(baseOf(function, operand))] = true;
    }
    return isShared;
  }

  std::size_t writersIn(const ir::Function& function, const std::vector<bool>& isShared) const {
    return std::ranges::count_if(function.insts, [&](const Inst& inst) {
      return inst.op == Op::Call && (effectOf(function, inst, isShared) & kWrites) != 0;
    });
  }

  u8 effectOf(const ir::Function& function, const Inst& inst, const std::vector<bool>& isShared) const {
    const auto touch = [&](std::size_t operand, u8 effect) -> u8 {
      const Value base = baseOf(function, function.operands(inst)[operand]);
      const bool isConstant = function[base].op == Op::Global && module_.globals[function[base].imm].constant;
      return isConstant || (function[base].op == Op::Alloca && !isShared[index(base)]) ? 0 : effect;
    };
    if (inst.op == Op::Load) return touch(0, kReads);
    if (inst.op == Op::Store || inst.op == Op::AtomicRmw || inst.op == Op::CmpXchg) return touch(0, kWrites);
    if (fillsMemory(inst))
      return touch(0, kWrites) |
             (function.typeOf(function.operands(inst)[1]).isPointer() ? touch(1, kReads) : 0);
    if (inst.op != Op::Call) return 0;
    const Inst& callee = function[function.operands(inst)[0]];
    const bool isKnown = callee.op == Op::Global && module_.globals[callee.imm].function != kNone;
    return isKnown ? effects_[callee.imm] : kReads | kWrites;
  }

  const ir::Module& module_;
  std::vector<u8> effects_;  // By global.
};

bool hasPaddedStruct(const ir::Module& module, const ir::DataLayout& data) {
  const ir::TypeLayout layout(data, module.types);
  return std::ranges::any_of(module.types.all(), [&](const ir::CompositeType& type) {
    if (type.kind != ir::Type::Kind::Struct) return false;
    u64 size = 0;
    u64 alignment = 1;
    for (const ir::Type member : type.members) {
      // clang spells some padding as an array of bytes.
      const bool isBytes =
          member.kind() == ir::Type::Kind::Array && module.types[member].members[0] == ir::kI8;
      if (isBytes || size % layout.alignment(member) != 0 ||
          layout.storeSize(member) != layout.allocSize(member))
        return true;
      size += layout.allocSize(member);
      alignment = std::max(alignment, layout.alignment(member));
    }
    return size % alignment != 0;
  });
}

}  // namespace

std::string freedomIn(const ir::Module& module, ir::GlobalId function, const ir::DataLayout& layout) {
  const std::vector<bool> reached = sim::reachedFrom(module, {&function, 1});
  const Orders orders(module);
  const bool hasPadding = hasPaddedStruct(module, layout);
  for (const ir::Function& each : module.functions) {
    if (!reached[each.global]) continue;
    if (orders.matterIn(each)) return "the order in which operands are evaluated";
    if (hasPadding && std::ranges::any_of(each.insts, fillsMemory)) return "what a struct's padding holds";
  }
  return "";
}

}  // namespace lockstep::compare
