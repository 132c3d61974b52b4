// One walk down the dominator tree. Each instruction is folded again with what is known of its operands by
// then, and looked up among those that dominate it. A load is looked up by its address, and memory SSA says
// whether the value found still holds. A branch that is decided takes its edges away at once, so the phis
// below see only what can reach them. The dominator tree stays the old one, which errs on the safe side.
#include <algorithm>
#include <utility>

#include "jit/opt/analysis/conditions.h"
#include "jit/opt/analysis/memory_ssa.h"
#include "jit/opt/graph/combine.h"
#include "jit/opt/scalar/passes.h"

namespace lockstep::opt {
namespace {

/// One opening is worth visiting so many instructions again.
constexpr std::size_t kVisitsForOpening = 64;
/// The table then starts again, so that it stays in the cache.
constexpr std::size_t kMaxNumbered = 16'000;
constexpr std::size_t kMaxComparedPhis = 16;
constexpr std::size_t kMaxLoadedInputs = 4;

class ValueNumbering final : Graph::Numbering {
 public:
  explicit ValueNumbering(Graph& graph) : g_(graph), f_(graph.f), cfg_(graph.cfg()) {}

  bool run() {
    table_.reset(std::min(g_.valueCount() / 8, kMaxNumbered));
    std::vector<BlockId> preorder(cfg_.order().size());
    for (const BlockId block : cfg_.order()) preorder[cfg_.subtree(block).first] = block;
    blocks_[0].isReached = true;
    g_.numbering = this;
    for (const BlockId block : preorder) {
      if (blocks_[block].isReached || hasSideEntry(block)) visitBlock(block);
      blocks_[block].isDone = true;
    }
    g_.numbering = nullptr;
    for (const Value phi : openPhis_) {
      if (const Value only = onlyInput(phi); only != kNoValue) replace(phi, only, true);
    }
    g_.settle();
    return kVisitsForOpening * openings_ > visits_;
  }

 private:
  struct BlockState {
    bool isReached = false;
    bool isDone = false;
    BlockId only = kNone;  // The one target that its branch has left.
  };
  /// The latest access to an address.
  struct Access {
    Value value = kNoValue;
    BlockId block = kNone;
    MemorySsa::State state = 0;
    u32 outer = kNone;  // The one before, which may dominate more.
  };

  bool hasSideEntry(BlockId block) const {
    return std::ranges::any_of(cfg_.predecessors(block), [&](BlockId source) {
      return !blocks_[source].isDone && !cfg_.dominates(block, source);
    });
  }
  bool isLive(BlockId source, BlockId target) const {
    const BlockState& state = blocks_[source];
    return !state.isDone || (state.isReached && (state.only == kNone || state.only == target));
  }

  void replace(Value value, Value replacement, bool opensMore = false) {
    g_.replace(value, replacement);
    openings_ += opensMore ? 1 : 0;
  }

  void visitBlock(BlockId block) {
    block_ = block;
    blocks_[block].isReached = true;
    conditions_.enter(block);
    state_ = memory_.atEntry(block);
    keptPhis_.clear();
    for (const Value value : g_.insts(block)) {
      if (g_[value].op == Op::Phi) {
        visitPhi(value);
        continue;
      }
      for (Value& operand : g_.operands(value)) operand = conditions_.refined(g_.resolve(operand));
      ++visits_;
      g_.moveBefore(value);
      const MemorySsa::State after = memory_.after(state_, value);
      visit(value, after);
      state_ = after;
    }
    for (const BlockId target : g_.successors(block)) blocks_[target].isReached = true;
  }

  void visit(Value value, MemorySsa::State after) {
    const Inst inst = g_[value];
    if (isPure(inst)) return visitPure(value, inst);
    if (isPlainAccess(inst))
      return inst.op == Op::Load ? visitLoad(value, inst) : visitStore(value, inst, after);
    if (inst.op == Op::Call) return visitCall(value, inst);
    if (inst.op == Op::CondBr || inst.op == Op::Switch) return visitBranch(value, inst);
    if (isTransfer(g_, value)) visitTransfer(value);
  }

  /// The one value that all live edges bring, if there is one that dominates the phi.
  Value onlyInput(Value phi) {
    const BlockId block = g_[phi].block;
    Value only = kNoValue;
    bool hasUndef = false;
    for (std::size_t i = 0; i < g_.operands(phi).size(); ++i) {
      const Value input = g_.operands(phi)[i] = g_.resolve(g_.operands(phi)[i]);
      if (input == phi || input == only || !isLive(g_.body().incomingBlocks(g_[phi])[i], block)) continue;
      if (g_[input].op == Op::Undef) {
        hasUndef = true;
      } else if (std::exchange(only, input) != kNoValue) {
        return kNoValue;
      }
    }
    if (only == kNoValue) return f_.undef(g_.typeOf(phi));
    const BlockId home = g_[only].block;
    return !hasUndef || home == kNone || (home != block && cfg_.dominates(home, block)) ? only : kNoValue;
  }

  void visitPhi(Value phi) {
    if (const Value only = onlyInput(phi); only != kNoValue) return replace(phi, only);
    const std::span<const BlockId> sources = g_.body().incomingBlocks(g_[phi]);
    for (const Value other : std::span(keptPhis_).last(std::min(keptPhis_.size(), kMaxComparedPhis))) {
      if (g_.typeOf(other) == g_.typeOf(phi) && std::ranges::equal(g_.operands(other), g_.operands(phi)) &&
          std::ranges::equal(g_.body().incomingBlocks(g_[other]), sources))
        return replace(phi, other);
    }
    keptPhis_.push_back(phi);
    if (!blocks_[cfg_.predecessors(block_).back()].isDone) openPhis_.push_back(phi);
    if (!g_.typeOf(phi).isInt() || f_.bitsOf(phi) > 64) return;
    std::optional<Facts> known;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (!isLive(sources[i], block_)) continue;
      const Facts input =
          blocks_[sources[i]].isDone ? f_.facts(g_.operands(phi)[i]) : factsOfStep(phi, g_.operands(phi)[i]);
      known = known ? meet(*known, input) : input;
    }
    f_.setFacts(phi, known.value_or(Facts()));
  }

  /// What holds for the phi's next value if it holds for the phi.
  Facts factsOfStep(Value phi, Value next) {
    const Inst& step = g_[next];
    if (step.op == Op::Const) return f_.facts(next);
    if (step.op != Op::Add || g_.resolve(step.args[0]) != phi || g_[step.args[1]].op != Op::Const) return {};
    const i64 addend = g_[step.args[1]].constant();
    const u64 sign = step.has(ir::kNsw) && addend >= 0 ? u64{1} << (step.type.bits() - 1) : 0;
    return {.zeros =
                sign | (lowMask(std::countr_zero(static_cast<u64>(addend))) & lowMask(step.type.bits()))};
  }

  void visitPure(Value value, Inst inst) {
    const auto [first, second, third] = inst.args;
    const bool isScalar = inst.type.isInt() && !inst.type.isVector() && inst.type.bits() <= 64;
    if (inst.op == Op::ICmp) {
      if (const std::optional<bool> holds = conditions_.decide(inst.cond(), first, second))
        return replace(value, f_.constant(inst.type, *holds ? 1 : 0));
    } else if (inst.op == Op::Intrinsic && intrinsicOf(inst) == ir::Intrinsic::IsConstant) {
      if (f_.isConstant(g_.operands(value)[0])) return replace(value, f_.constant(ir::kI1, 1));
    } else if (inst.op == Op::Add && isScalar && g_[second].op == Op::Const && g_[first].op == Op::Phi) {
      inst.flags |= conditions_.wrapFlags(first, g_[second].constant());
    } else if ((inst.op == Op::SDiv || inst.op == Op::SRem) && isScalar && conditions_.isNonNegative(first) &&
               conditions_.isNonNegative(second)) {
      inst.op = inst.op == Op::SDiv ? Op::UDiv : Op::URem;
    }
    current_ = value;
    Value made = kNoValue;
    if (inst.op == Op::Shuffle) {
      const std::span<const i32> mask = g_.body().shuffleMask(inst);
      made = f_.shuffle(first, second, std::vector(mask.begin(), mask.end()));
    } else {
      made = info(inst.op).operands == ir::kList ? number(inst) : f_.emit(inst);
    }
    endFolding(made);
  }

  void endFolding(Value made) {
    if (made != current_) replace(current_, made);
    current_ = kNoValue;
  }

  Value number(const Inst& inst) override {
    if (table_.size() == kMaxNumbered) table_.reset(kMaxNumbered);
    Value& entry = table_[inst];
    const bool isRounded = followsRoundingMode(g_, inst);
    const MemorySsa::State state = isRounded ? memory_.roundingOf(state_) : 0;
    if (entry != kNoValue && cfg_.dominates(g_[entry].block, block_) &&
        (!isRounded || states_[index(entry)] == state))
      return entry;
    entry =
        current_ != kNoValue && isSameOperation(g_.body(), g_[current_], inst) ? current_ : g_.insert(inst);
    if (isRounded) {
      if (states_.size() <= index(entry)) states_.resize(2 * g_.valueCount());
      states_[index(entry)] = state;
    }
    return entry;
  }

  /// What the memory of a load or store is known to hold, as any type of that size.
  Value contentOf(Value access, Type type) {
    const Value address = g_[access].args[0];
    if (index(address) >= latest_.size()) return kNoValue;
    u32& latest = latest_[index(address)];
    while (latest != kNone && !cfg_.dominates(accesses_[latest].block, block_))
      latest = accesses_[latest].outer;
    if (latest == kNone) return kNoValue;
    const Access& known = accesses_[latest];
    const Type held = g_.typeOf(known.value);
    const auto sizeOf = [&](Type it) { return g_.context.layout.data().scalarBits(it) * it.lanes(); };
    const bool fits = held == type || (!held.isAggregate() && !type.isAggregate() &&
                                       sizeOf(held) == sizeOf(type) && sizeOf(type) % 8 == 0);
    return fits && memory_.isUnchanged(aliasing_.accessedBy(access), known.state, state_) ? known.value
                                                                                          : kNoValue;
  }

  void remember(Value address, Value content, MemorySsa::State state) {
    if (index(address) >= latest_.size()) latest_.resize(2 * g_.valueCount(), kNone);
    accesses_.push_back({content, block_, state, latest_[index(address)]});
    latest_[index(address)] = accesses_.size() - 1;
  }

  void visitLoad(Value load, const Inst& inst) {
    if (const Value constant = loadConstant(g_, inst.args[0], inst.type); constant != kNoValue)
      return replace(load, constant);
    Value content = contentOf(load, inst.type);
    if (content != kNoValue) content = reinterpret(g_, content, inst.type);
    if (content == kNoValue) content = loadEachInput(load, inst);
    if (content != kNoValue) replace(load, content);
    remember(inst.args[0], content != kNoValue ? content : load, state_);
  }

  /// Loads before a choice of addresses, not after it, so that the variables among them can become scalars.
  Value loadEachInput(Value load, const Inst& inst) {
    const Value choice = inst.args[0];
    const bool isPhi = g_[choice].op == Op::Phi;
    if (isPhi ? g_[choice].block != block_ || state_ != memory_.atEntry(block_) : g_[choice].op != Op::Select)
      return kNoValue;
    if (g_.operands(choice).size() > kMaxLoadedInputs || g_.context.machine.runsInWaves) return kNoValue;
    const std::vector<Value> addresses(g_.operands(choice).begin() + (isPhi ? 0 : 1),
                                       g_.operands(choice).end());
    if (std::ranges::none_of(addresses,
                             [&](Value it) { return g_[splitDisplacement(g_, it).base].op == Op::Alloca; }))
      return kNoValue;
    const auto sourceOf = [&](std::size_t i) { return g_.body().incomingBlocks(g_[choice])[i]; };
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      if (isPhi && (!blocks_[sourceOf(i)].isDone || g_[g_.terminator(sourceOf(i))].op == Op::Invoke))
        return kNoValue;
      const bool runsAnyway =
          isPhi && g_.successors(sourceOf(i)).size() == 1 && g_.firstAfterPhis(block_) == load;
      const std::optional<u8> alignment =
          readableAlignment(g_, addresses[i], g_.context.layout.storeSize(inst.type));
      if (!runsAnyway && (!alignment || *alignment < inst.alignLog2)) return kNoValue;
    }
    const Value merged = isPhi ? g_.addPhi(block_, inst.type) : kNoValue;
    std::vector<Value> loads;
    for (const Value address : addresses) {
      if (isPhi) g_.moveToEnd(sourceOf(loads.size()));
      const Value made = g_.insertCopy(load);
      g_[made].args[0] = address;
      if (isPhi) g_.addIncoming(merged, made, sourceOf(loads.size()));
      loads.push_back(made);
    }
    ++openings_;
    return isPhi ? merged : f_.select(g_[choice].args[0], loads[0], loads[1]);
  }

  void visitStore(Value store, const Inst& inst, MemorySsa::State after) {
    const Value stored = inst.args[1];
    if (g_[stored].op == Op::Undef || contentOf(store, g_.typeOf(stored)) == stored) g_.remove(store);
    if (g_[stored].op != Op::Undef) remember(inst.args[0], stored, after);
  }

  void visitTransfer(Value transfer) {
    if (f_.isZero(g_.operands(transfer)[2])) g_.remove(transfer);
  }

  void visitCall(Value call, const Inst& inst) {
    const Effects effects = effectsOf(g_, call);
    if (inst.has(ir::kInvoked)) {
      if (effects.mayUnwind) return;
      g_[call].flags &= ~ir::kInvoked;
      return decide(g_.successors(block_)[0]);
    }
    const bool givesFreshMemory =
        inst.has(ir::kHasAttributes) && g_.body().attributes(inst)[0].has(ir::kNoAlias);
    if (!effects.isRemovable() || effects.reads != Effects::Reach::None || inst.type.isVoid() ||
        givesFreshMemory || g_.context.machine.runsInWaves)
      return;
    current_ = call;
    endFolding(number(inst));
  }

  void decide(BlockId target) {
    blocks_[block_].only = target;
    g_.jump(block_, target);
    ++openings_;
  }

  void visitBranch(Value branch, const Inst& inst) {
    const std::span<const BlockId> targets = g_.successors(block_);
    const std::span<const Value> operands = g_.operands(branch);
    const Inst subject = g_[operands[0]];
    if (subject.op == Op::Undef || std::ranges::count(targets, targets[0]) == std::ssize(targets))
      return decide(targets.back());
    if (inst.op == Op::Switch) {
      if (subject.op != Op::Const) return;
      const auto match = std::find(operands.begin() + 1, operands.end(), operands[0]);
      return decide(targets[match == operands.end() ? 0 : match - operands.begin()]);
    }
    if (subject.op == Op::Const) return decide(targets[subject.constant() != 0 ? 0 : 1]);
    if (subject.op != Op::Xor || !equalsConstant(g_[subject.args[1]], -1)) return;
    g_.branch(block_, subject.args[0], targets[1], targets[0],
              static_cast<ir::Likely>(inst.aux == 0 ? 0 : 3 - inst.aux));
  }

  Graph& g_;
  Folder& f_;
  const ir::Cfg& cfg_;
  Aliasing aliasing_{g_};
  MemorySsa memory_{g_, aliasing_};
  Conditions conditions_{g_};
  ValueTable table_{g_.body()};
  std::vector<BlockState> blocks_ = std::vector<BlockState>(g_.blockCount());
  std::vector<MemorySsa::State> states_;  // By value: the rounding mode that it was computed in.
  std::vector<Access> accesses_;
  std::vector<u32> latest_;  // By address.
  std::vector<Value> keptPhis_;
  std::vector<Value> openPhis_;
  BlockId block_ = 0;
  Value current_ = kNoValue;  // The instruction being folded, which may stay if it comes out the same.
  MemorySsa::State state_ = 0;
  std::size_t visits_ = 0;
  std::size_t openings_ = 0;  // Changes after which another round may find more.
};

}  // namespace

bool numberValues(Graph& g) { return ValueNumbering(g).run(); }

}  // namespace lockstep::opt
