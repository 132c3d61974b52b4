// A slot is promoted if its accesses fall into cells that do not overlap, each with one type. For each cell,
// phis are made on demand, walking back from the loads that no store in their own block precedes (Braun and
// others, "Simple and efficient construction of SSA form"). The work is the size of the cell's live range.
#include "jit/opt/promote_slots.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "jit/ir/builder.h"
#include "jit/ir/cfg.h"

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
  explicit Promoter(Function& function) : function_(function), builder_(function) {}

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
    blocks_.resize(function_.blocks.size());
    replacement_.resize(function_.insts.size());
    for (auto first = accesses_.begin(); first != accesses_.end();) {
      const auto last = std::find_if(first, accesses_.end(), [&](const CellAccess& access) {
        return access.slot != first->slot || access.offset != first->offset;
      });
      promote({first, last});
      first = last;
    }
    removeTrivialPhis();
    for (Inst& inst : function_.insts) {
      for (Value& operand : function_.operands(inst)) operand = resolve(operand);
    }
    function_.seal();
    return true;
  }

 private:
  /// A cell's value at a block's two ends. Valid while `cell` is the current one.
  struct BlockValues {
    u32 cell = 0;
    Value entry = kNoValue;
    Value exit = kNoValue;
  };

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

  BlockValues& valuesOf(BlockId block) {
    if (blocks_[block].cell != cell_) blocks_[block] = {cell_};
    return blocks_[block];
  }

  void promote(std::span<const CellAccess> accesses) {
    ++cell_;
    type_ = accesses[0].type;
    exposed_.clear();
    for (const CellAccess& access : accesses) {
      Inst& inst = function_[access.inst];
      Value& current = valuesOf(inst.block).exit;
      if (inst.op == Op::Store) {
        current = inst.args[1];
      } else if (current != kNoValue) {
        replacement_[index(access.inst)] = current;
      } else {
        exposed_.emplace_back(access.inst, inst.block);
      }
      inst = {};
    }

    std::size_t next = phis_.size();
    for (const auto& [load, block] : exposed_) {
      const Value value = entryValue(block);
      replacement_[index(load)] = value;
    }
    std::vector<Value> inputs;
    for (; next < phis_.size(); ++next) {
      const std::span<const BlockId> sources = cfg_.predecessors(function_[phis_[next]].block);
      inputs.clear();
      for (const BlockId source : sources) {
        inputs.push_back(valuesOf(source).exit != kNoValue ? valuesOf(source).exit : entryValue(source));
      }
      builder_.setIncoming(phis_[next], inputs, sources);
    }
  }

  Value entryValue(BlockId block) {
    chain_.clear();
    Value found = valuesOf(block).entry;
    while (found == kNoValue) {
      chain_.push_back(block);
      const std::span<const BlockId> sources = cfg_.predecessors(block);
      if (sources.empty()) {
        found = builder_.undef(type_);
      } else if (sources.size() > 1) {
        builder_.setBlock(block);
        found = phis_.emplace_back(builder_.phi(type_));
      } else {
        block = sources[0];
        found = valuesOf(block).exit != kNoValue ? valuesOf(block).exit : valuesOf(block).entry;
      }
    }
    for (const BlockId link : chain_) valuesOf(link).entry = found;
    replacement_.resize(function_.insts.size());
    return found;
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
  Builder builder_;
  Cfg cfg_;
  std::vector<CellAccess> accesses_;
  std::vector<bool> escapes_;
  std::vector<BlockValues> blocks_;
  std::vector<Value> replacement_;
  std::vector<Value> phis_;
  std::vector<std::pair<Value, BlockId>> exposed_;
  std::vector<BlockId> chain_;
  u32 cell_ = 0;
  Type type_;
};

}  // namespace

bool promoteSlots(
    ir::Function& function) {  // After a longjmp, a variable must hold what was last stored in it.
  return !function.slots.empty() && !function.callsSetjmp && Promoter(function).run();
}

}  // namespace lockstep::opt
