// A slot is promoted if its accesses fall into cells that do not overlap, each with one type.
#include "jit/opt/promote_slots.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "jit/opt/ssa_builder.h"

namespace lockstep::opt {
namespace {

using namespace ir;

struct CellAccess {
  u32 slot;
  i64 offset;
  u32 position;  // In the function's order.
  Type type;
  Value inst;
};

class Promoter {
 public:
  explicit Promoter(Function& function) : function_(function) {}

  bool run() {
    collect();
    if (accesses_.empty()) return false;
    std::ranges::sort(accesses_, {},
                      [](const CellAccess& a) { return std::tuple(a.slot, a.offset, a.position); });
    for (std::size_t i = 1; i < accesses_.size(); ++i) {
      const CellAccess& before = accesses_[i - 1];
      const CellAccess& after = accesses_[i];
      const bool overlaps =
          before.slot == after.slot && before.offset * 8 + before.type.totalBits() > after.offset * 8;
      if (overlaps && (before.offset != after.offset || before.type != after.type))
        escapes_[after.slot] = true;
    }
    std::erase_if(accesses_, [&](const CellAccess& access) { return escapes_[access.slot]; });
    if (accesses_.empty()) return false;

    cfg_.compute(function_);
    cfg_.computeDominators();
    SsaBuilder ssa(function_, cfg_);
    replacement_.resize(function_.insts.size());
    for (auto first = accesses_.begin(); first != accesses_.end();) {
      const auto last = std::find_if(first, accesses_.end(), [&](const CellAccess& access) {
        return access.slot != first->slot || access.offset != first->offset;
      });
      promote(ssa, {first, last});
      first = last;
    }
    replacement_.resize(function_.insts.size());
    phis_ = ssa.phis();
    removeTrivialPhis();
    for (Inst& inst : function_.insts) {
      for (Value& operand : function_.operands(inst)) operand = resolve(operand);
    }
    function_.seal();
    return true;
  }

 private:
  void collect() {
    escapes_.assign(function_.slots.size(), false);
    for (u32 position = 0; position < function_.order.size(); ++position) {
      const Value value = function_.order[position];
      const Inst& inst = function_[value];
      std::span<const Value> operands = function_.operands(inst);
      if ((inst.op == Op::Load || inst.op == Op::Store) && inst.memoryBits == 0 && !inst.has(kVolatile)) {
        if (const Inst& address = function_[operands[0]]; address.op == Op::Slot) {
          const Type type = inst.op == Op::Load ? inst.type : function_.typeOf(operands[1]);
          accesses_.push_back({address.imm, address.constant() + inst.offset(), position, type, value});
          operands = operands.subspan(1);
        }
      }
      for (const Value operand : operands) {
        if (function_[operand].op == Op::Slot) escapes_[function_[operand].imm] = true;
      }
    }
    std::erase_if(accesses_, [&](const CellAccess& access) { return escapes_[access.slot]; });
  }

  void promote(SsaBuilder& ssa, std::span<const CellAccess> accesses) {
    ssa.begin(accesses[0].type);
    exposed_.clear();
    for (const CellAccess& access : accesses) {
      Inst& inst = function_[access.inst];
      if (inst.op == Op::Store) {
        ssa.define(inst.block, inst.args[1]);
      } else if (const Value current = ssa.latestIn(inst.block); current != kNoValue) {
        replacement_[index(access.inst)] = current;
      } else {
        exposed_.emplace_back(access.inst, inst.block);
      }
      inst = {};
    }
    for (const auto& [load, block] : exposed_) replacement_[index(load)] = ssa.atEntry(block);
    ssa.fillPhis();
  }

  Value resolve(Value value) {
    Value root = value;
    while (replacement_[index(root)] != kNoValue) root = replacement_[index(root)];
    while (value != root) value = std::exchange(replacement_[index(value)], root);
    return root;
  }

  void removeTrivialPhis() {
    std::ranges::sort(phis_, {},
                      [&](Value phi) { return std::pair(cfg_.position(function_[phi].block), phi); });
    const auto removeIfTrivial = [&](Value phi) {
      Value only = kNoValue;
      for (const Value operand : function_.operands(function_[phi])) {
        const Value input = resolve(operand);
        if (input == phi || input == only) continue;
        if (only != kNoValue) return false;
        only = input;
      }
      replacement_[index(phi)] = only;
      function_[phi] = {};
      return true;
    };
    while (std::erase_if(phis_, removeIfTrivial) != 0) {
    }
  }

  Function& function_;
  Cfg cfg_;
  std::vector<CellAccess> accesses_;
  std::vector<bool> escapes_;
  std::vector<Value> replacement_;
  std::vector<Value> phis_;
  std::vector<std::pair<Value, BlockId>> exposed_;
};

}  // namespace

bool promoteSlots(ir::Function& function) {
  // After a longjmp, a variable must hold what was last stored in it.
  return !function.slots.empty() && !function.callsSetjmp && Promoter(function).run();
}

}  // namespace lockstep::opt
