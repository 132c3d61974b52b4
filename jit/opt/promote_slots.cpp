// A slot is promoted if its accesses fall into cells that do not overlap, each with one type. A cell changes
// in the blocks that store to it, and at the joins in their iterated dominance frontier (Cytron and others).
// Any other block sees the value of the nearest change that dominates it, its reaching definition, which
// a binary search finds. A phi is made only when a load needs it. So a cell costs nothing in the blocks that
// it merely lives through.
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
    cfg_.computeDominators();
    findFrontiers();
    blocks_.resize(function_.blocks.size());
    replacement_.resize(function_.insts.size());
    for (auto first = accesses_.begin(); first != accesses_.end();) {
      const auto last = std::find_if(first, accesses_.end(), [&](const CellAccess& access) {
        return access.slot != first->slot || access.offset != first->offset;
      });
      promote({first, last});
      first = last;
    }
    replacement_.resize(function_.insts.size());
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
    bool isJoin = false;
    Value phi = kNoValue;
    Value exit = kNoValue;  // The last that it stores.
  };
  using ReachingDefinition = std::pair<u32, BlockId>;  // From this place in the dominator tree on.

  void findFrontiers() {
    frontiers_.resize(function_.blocks.size());
    for (const BlockId join : cfg_.order()) {
      for (BlockId block : cfg_.predecessors(join)) {
        for (; block != cfg_.immediateDominator(join); block = cfg_.immediateDominator(block)) {
          if (!frontiers_[block].empty() && frontiers_[block].back() == join) break;
          frontiers_[block].push_back(join);
        }
      }
    }
  }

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
    changes_.clear();
    for (const CellAccess& access : accesses) {
      Inst& inst = function_[access.inst];
      Value& current = valuesOf(inst.block).exit;
      if (inst.op == Op::Store) {
        if (current == kNoValue && cfg_.reachable(inst.block)) changes_.push_back(inst.block);
        current = inst.args[1];
      } else if (current != kNoValue) {
        replacement_[index(access.inst)] = current;
      } else {
        exposed_.emplace_back(access.inst, inst.block);
      }
      inst = {};
    }

    if (exposed_.empty()) return;
    findReachingDefinitions();
    std::size_t next = phis_.size();
    for (const auto& [load, block] : exposed_) replacement_[index(load)] = entryValue(block);
    std::vector<Value> inputs;
    for (; next < phis_.size(); ++next) {
      const std::span<const BlockId> sources = cfg_.predecessors(function_[phis_[next]].block);
      inputs.clear();
      for (const BlockId source : sources) inputs.push_back(exitValue(source));
      builder_.setIncoming(phis_[next], inputs, sources);
    }
  }

  /// Adds the joins to `changes_`, and finds which of them all reaches each stretch of the dominator tree.
  void findReachingDefinitions() {
    for (std::size_t i = 0; i < changes_.size(); ++i) {
      for (const BlockId join : frontiers_[changes_[i]]) {
        BlockValues& values = valuesOf(join);
        if (!std::exchange(values.isJoin, true) && values.exit == kNoValue) changes_.push_back(join);
      }
    }
    std::ranges::sort(changes_, {}, [&](BlockId block) { return cfg_.subtree(block).first; });
    reaching_.assign({{0, kNone}});
    open_.assign({kNone});
    const auto closeUpTo = [&](u32 place) {
      while (open_.back() != kNone && cfg_.subtree(open_.back()).second <= place) {
        const u32 end = cfg_.subtree(open_.back()).second;
        open_.pop_back();
        reaching_.emplace_back(end, open_.back());
      }
    };
    for (const BlockId block : changes_) {
      closeUpTo(cfg_.subtree(block).first);
      reaching_.emplace_back(cfg_.subtree(block).first, open_.emplace_back(block));
    }
    closeUpTo(kNone);
  }

  Value phiAt(BlockId block) {
    Value& phi = valuesOf(block).phi;
    if (phi != kNoValue) return phi;
    builder_.setBlock(block);
    return phi = phis_.emplace_back(builder_.phi(type_));
  }

  Value exitValue(BlockId block) {
    const BlockId definition = std::prev(std::ranges::upper_bound(reaching_, cfg_.subtree(block).first, {},
                                                                  &ReachingDefinition::first))
                                   ->second;
    if (definition == kNone) return builder_.undef(type_);
    return valuesOf(definition).exit != kNoValue ? valuesOf(definition).exit : phiAt(definition);
  }

  Value entryValue(BlockId block) {
    if (cfg_.predecessors(block).empty()) return builder_.undef(type_);
    return valuesOf(block).isJoin ? phiAt(block) : exitValue(cfg_.immediateDominator(block));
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
  std::vector<std::vector<BlockId>> frontiers_;
  std::vector<BlockId> changes_;
  std::vector<BlockId> open_;
  std::vector<ReachingDefinition> reaching_;
  u32 cell_ = 0;
  Type type_;
};

}  // namespace

bool promoteSlots(ir::Function& function) {
  // After a longjmp, a variable must hold what was last stored in it.
  return !function.slots.empty() && !function.callsSetjmp && Promoter(function).run();
}

}  // namespace lockstep::opt
