#include "sim/device/slots.h"

#include <algorithm>
#include <bitset>
#include <map>

#include "jit/ir/cfg.h"
#include "jit/ir/inserter.h"
#include "jit/ir/intrinsics.h"

namespace lockstep::sim::device {
namespace {

using ir::Inst;
using ir::Intrinsic;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr u64 kLargestSafeSlot = 256;
/// Each round follows pointers through one more struct.
constexpr unsigned kForwardingRounds = 6;

using Bytes = std::bitset<kLargestSafeSlot>;

bool isIntrinsic(const Inst& inst, Intrinsic id) {
  return inst.op == Op::Intrinsic && intrinsicOf(inst) == id;
}

bool derivesPointer(const Inst& inst) { return inst.op == Op::Gep || inst.op == Op::AddrSpaceCast; }

bool isMember(const ir::Module& module, Type whole, const Inst& position) {
  return whole.isAggregate() && position.op == Op::Const &&
         static_cast<u64>(position.constant()) < module.types[whole].count;
}

bool isVariableOfType(const ir::Function& function, const ir::Module& module, Value pointer, Type type) {
  const Inst& inst =
      function[function[pointer].op == Op::AddrSpaceCast ? function[pointer].args[0] : pointer];
  return (inst.op == Op::Alloca && inst.immType() == type) ||
         (inst.op == Op::Global && module.globals[inst.imm].valueType == type);
}

struct SlotUse {
  enum class Kind : u8 { Read, Write, Start };

  Value user;
  Kind kind;
  Bytes bytes;
};

/// Finds how each slot of a function is used.
class SlotUses {
 public:
  SlotUses(const ir::Function& function, const ir::Module& module, const ir::TypeLayout& layout)
      : function_(function), module_(module), layout_(layout), cfg_(function) {
    for (const Value value : function.order) {
      const Inst& inst = function[value];
      if (inst.op == Op::Alloca) slots[value].uses.push_back({value, SlotUse::Kind::Start});
      const std::span<const Value> operands = function.operands(inst);
      for (std::size_t i = derivesPointer(inst) ? 1 : 0; i < operands.size(); ++i) {
        if (const Value base = baseOf(function, operands[i]); function[base].op == Op::Alloca)
          slots[base].isSafe &= addUse(base, value, i);
      }
    }
    for (auto& [slot, it] : slots) {
      it.isIndexed &= it.isSafe;
      it.isSafe = it.isSafe && !it.isIndexed && std::ranges::none_of(it.uses, [&](const SlotUse& use) {
                    return use.kind == SlotUse::Kind::Read && mayBeUnset(it.uses, use);
                  });
    }
  }

  struct Slot {
    std::vector<SlotUse> uses;  ///< By block, and in each as they run.
    bool isSafe = true;
    bool isIndexed = false;
  };
  std::map<Value, Slot> slots;

 private:
  /// False if the use may do harm.
  bool addUse(Value slot, Value user, std::size_t position) {
    const Inst& inst = function_[user];
    const std::span<const Value> operands = function_.operands(inst);
    std::vector<SlotUse>& uses = slots[slot].uses;
    if (startsLifetime(inst)) uses.push_back({user, SlotUse::Kind::Start});
    if (startsLifetime(inst) || isIntrinsic(inst, Intrinsic::LifetimeEnd)) return true;
    if (position >= pointersOf(function_, inst).size() || inst.op == Op::AtomicRmw || inst.op == Op::CmpXchg)
      return false;
    const u64 bytes = bytesOf(function_, layout_, inst);
    const u64 size = sizeOfSlot(function_, layout_, slot);
    if (size > kLargestSafeSlot || bytes == 0 || bytes > size) return false;
    u64 offset = 0;
    if (!termsOf(function_, module_, layout_, operands[position], offset).empty())
      return slots[slot].isIndexed = true;
    if (offset > size - bytes || !innerIndicesOf(function_, module_, operands[position]).empty())
      return false;
    const bool reads = inst.op == Op::Load || position == 1;
    // A copy reads before it writes.
    uses.insert(uses.end() - (reads && !uses.empty() && uses.back().user == user ? 1 : 0),
                {user, reads ? SlotUse::Kind::Read : SlotUse::Kind::Write,
                 ~Bytes() >> (kLargestSafeSlot - bytes) << offset});
    return true;
  }

  /// Goes back along each path, with the bytes that it has yet to write.
  bool mayBeUnset(std::span<const SlotUse> uses, const SlotUse& read) const {
    const auto blockOf = [&](const SlotUse& use) { return function_[use.user].block; };
    std::map<ir::BlockId, Bytes> searched;
    std::vector<std::tuple<ir::BlockId, const SlotUse*, Bytes>> work{{blockOf(read), &read, read.bytes}};
    while (!work.empty()) {
      auto [block, use, wanted] = work.back();
      work.pop_back();
      for (; use != uses.data() && blockOf(use[-1]) == block && wanted.any(); --use) {
        if (use[-1].kind == SlotUse::Kind::Start) return true;
        if (use[-1].kind == SlotUse::Kind::Write) wanted &= ~use[-1].bytes;
      }
      for (const ir::BlockId before : cfg_.predecessors(block)) {
        Bytes& done = searched[before];
        if ((wanted & ~done).none()) continue;
        work.emplace_back(before, std::to_address(std::ranges::upper_bound(uses, before, {}, blockOf)),
                          wanted & ~done);
        done |= wanted;
      }
    }
    return false;
  }

  const ir::Function& function_;
  const ir::Module& module_;
  const ir::TypeLayout& layout_;
  ir::Cfg cfg_;
};

/// The loads of what `write` stores, if that is a pointer and nothing else touches its bytes.
std::vector<Value> onlyReadersOf(const ir::Function& function, std::span<const SlotUse> uses,
                                 const SlotUse& write) {
  const Inst& store = function[write.user];
  if (store.op != Op::Store || !function.typeOf(store.args[1]).isPointer() ||
      function[store.args[1]].op == Op::Const)
    return {};
  std::vector<Value> loads;
  for (const SlotUse& use : uses) {
    if (&use == &write || (use.bytes & write.bytes).none()) continue;
    const Inst& load = function[use.user];
    if (load.op != Op::Load || use.bytes != write.bytes || load.type != function.typeOf(store.args[1]))
      return {};
    loads.push_back(use.user);
  }
  // So that a pointer which is never read is dropped too.
  loads.push_back(ir::kNoValue);
  return loads;
}

}  // namespace

Value slotOf(const ir::Function& function, Value pointer) {
  if (function[pointer].op == Op::AddrSpaceCast) pointer = function[pointer].args[0];
  return function[pointer].op == Op::Alloca ? pointer : ir::kNoValue;
}

Value baseOf(const ir::Function& function, Value pointer) {
  // Code that cannot be reached may derive a pointer from itself.
  for (std::size_t left = function.insts.size(); left != 0 && derivesPointer(function[pointer]); --left)
    pointer = function.operands(function[pointer])[0];
  return pointer;
}

bool startsLifetime(const Inst& inst) { return isIntrinsic(inst, Intrinsic::LifetimeStart); }

std::span<const Value> pointersOf(const ir::Function& function, const Inst& inst) {
  const bool copies = isIntrinsic(inst, Intrinsic::Memcpy) || isIntrinsic(inst, Intrinsic::Memmove);
  const bool hasOne = (inst.op >= Op::Load && inst.op < Op::Fence) || isIntrinsic(inst, Intrinsic::Memset);
  return function.operands(inst).first(copies ? 2 : hasOne ? 1 : 0);
}

u64 bytesOf(const ir::Function& function, const ir::TypeLayout& layout, const Inst& access) {
  if (access.op != Op::Intrinsic)
    return layout.storeSize(access.op == Op::Load ? access.type : function.typeOf(access.args[1]));
  const Inst& size = function[function.operands(access)[2]];
  return size.op == Op::Const ? size.constant() : 0;
}

u64 sizeOfSlot(const ir::Function& function, const ir::TypeLayout& layout, Value slot) {
  const Inst& count = function[function[slot].args[0]];
  return count.op == Op::Const ? count.constant() * layout.allocSize(function[slot].immType()) : 0;
}

std::vector<std::pair<Value, u64>> termsOf(const ir::Function& function, const ir::Module& module,
                                           const ir::TypeLayout& layout, Value pointer, u64& constant) {
  std::vector<std::pair<Value, u64>> terms;
  for (const Value base = baseOf(function, pointer); pointer != base;
       pointer = function.operands(function[pointer])[0]) {
    const std::span<const Value> operands = function.operands(function[pointer]);
    Type type = function[pointer].immType();
    for (std::size_t i = 1; i < operands.size(); ++i) {
      const Inst& position = function[operands[i]];
      if (i > 1 && type.isAggregate() && type.kind() != Type::Kind::Array) {
        constant += layout.memberOffset(type, position.constant());
        type = module.types[type].member(position.constant());
        continue;
      }
      if (i > 1) type = type.isAggregate() ? module.types[type].member(0) : type.element();
      if (position.op == Op::Const) {
        constant += position.constant() * layout.allocSize(type);
      } else {
        terms.emplace_back(operands[i], layout.allocSize(type));
      }
    }
  }
  return terms;
}

std::vector<std::pair<Value, u64>> innerIndicesOf(const ir::Function& function, const ir::Module& module,
                                                  Value pointer) {
  std::vector<std::pair<Value, u64>> found;
  const bool isCycle = derivesPointer(function[baseOf(function, pointer)]);
  for (; !isCycle && function[pointer].op == Op::Gep; pointer = function.operands(function[pointer])[0]) {
    const std::span<const Value> operands = function.operands(function[pointer]);
    if (operands.size() < 3) break;
    const bool stays = function[operands[1]].op == Op::Const && function[operands[1]].constant() == 0;
    Type type = function[pointer].immType();
    bool isInner = stays && !isVariableOfType(function, module, operands[0], type);
    for (std::size_t i = 2; i < operands.size() && type.isAggregate(); ++i) {
      const Inst& position = function[operands[i]];
      const ir::CompositeType& whole = module.types[type];
      // An array of one element or none may be meant to grow.
      if (isInner && whole.count > 1 && !isMember(module, type, position) && position.type.bits() >= 32)
        found.emplace_back(operands[i], whole.count);
      // Rows within one instruction may be an optimiser's spelling of a walk through all of them.
      isInner = type.kind() != Type::Kind::Array;
      type = whole.member(isInner ? position.constant() : 0);
    }
    if (!stays) break;
  }
  return found;
}

std::vector<Value> riskySlots(const ir::Function& function, const ir::Module& module,
                              const ir::TypeLayout& layout) {
  const SlotUses all(function, module, layout);
  std::vector<Value> risky;
  for (const auto& [slot, it] : all.slots) {
    if (!it.isSafe) risky.push_back(slot);
  }
  return risky;
}

std::vector<Value> indexedSlots(const ir::Function& function, const ir::Module& module,
                                const ir::TypeLayout& layout) {
  const SlotUses all(function, module, layout);
  std::vector<Value> indexed;
  for (const auto& [slot, it] : all.slots) {
    if (it.isIndexed) indexed.push_back(slot);
  }
  return indexed;
}

void forwardPointers(ir::Function& function, const ir::Module& module, const ir::TypeLayout& layout) {
  ir::Inserter builder(function);
  for (unsigned round = 0; round < kForwardingRounds; ++round) {
    const SlotUses all(function, module, layout);
    std::vector<Value> replacements(function.insts.size());
    bool hasChanged = false;
    for (const auto& [slot, it] : all.slots) {
      for (const SlotUse& write : it.isSafe ? std::span(it.uses) : std::span<const SlotUse>()) {
        const std::vector<Value> loads = onlyReadersOf(function, it.uses, write);
        if (loads.empty()) continue;
        // The store is on every path to the loads, and so is its value.
        const Value pointer = function[write.user].args[1];
        for (const Value load : std::span(loads).first(loads.size() - 1)) replacements[index(load)] = pointer;
        const Value null = builder.zero(function.typeOf(pointer));
        function[write.user].args[1] = null;
        hasChanged = true;
      }
    }
    if (!hasChanged) break;
    replacements.resize(function.insts.size());
    for (const Value value : function.order) {
      for (Value& operand : function.operands(function[value])) {
        while (replacements[index(operand)] != ir::kNoValue) operand = replacements[index(operand)];
      }
    }
  }
  builder.finish();
}

}  // namespace lockstep::sim::device
