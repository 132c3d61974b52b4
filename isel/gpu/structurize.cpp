// Turns any control flow into nested ifs and loops, without copying a block.
//
// Blocks are written out one after the other. At each point every lane is on its way to exactly one block
// that is not yet written; `Frontier` holds those blocks, each with a flag that is true in its lanes and with
// the values that its phis will have. A block is ready once all its incoming edges are in the frontier.
// Alone there, it needs no test. Otherwise it opens an if on its flag, with a frontier of its own, so the if
// also takes in just the blocks that it dominates; the two frontiers are merged at the join.
//
// A cycle is treated as one block from outside. Inside, edges to its entries wait in the frontier for the
// latch, which repeats while any of their flags holds. Irreducible cycles thus need nothing special.
//
// A definition may no longer dominate its uses, though it still runs before them in every lane that uses
// it, and in the same iteration of each loop around both. `reach` adds the missing phis on demand.

#include "isel/gpu/structurize.h"

#include <algorithm>
#include <map>

#include "jit/ir/builder.h"
#include "jit/ir/loops.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

using namespace ir;

/// Each level costs a saved execution mask. Deeper blocks follow their dominator instead of nesting in it.
constexpr unsigned kMaxIfDepth = 12;
constexpr unsigned kMaxLoopDepth = 256;

/// A removed instruction becomes this.
constexpr Inst kDropped{.op = Op::Undef, .type = kI1};

struct Goal {
  enum class Kind : u8 { Forward, NextIteration, Return };
  auto operator<=>(const Goal&) const = default;

  Kind kind;
  u32 position = 0;  ///< Of the block, in reverse post-order.
};

struct Arrival {
  Value flag = kNoValue;
  std::vector<Value> values;
  u32 edges = 0;
  u32 location = 0;  ///< Of a branch that leads there.
};

using Frontier = std::map<Goal, Arrival>;

class Structurizer {
 public:
  explicit Structurizer(Function& function)
      : source_(function), cfg_(source_), out_(function), builder_(function), copies_(source_.insts.size()) {
    cfg_.computeDominators();
    if (!loops_.computeWithIrreducible(source_, cfg_, kMaxLoopDepth))
      unsupported(cat("loops nested more than ", kMaxLoopDepth, " deep on a GPU"));
    cycleIsOpen_.resize(loops_.all().size());
  }

  Structure run() {
    for (u32 i = 1; i < out_.insts.size(); ++i) {
      if (out_.insts[i].block == kNone) {
        copies_[i] = Value{i};
      } else {
        out_.insts[i] = kDropped;
      }
    }
    out_.blocks.clear();
    true_ = builder_.constant(kI1, 1);
    false_ = builder_.constant(kI1, 0);
    startBlock();

    Frontier frontier{{{Goal::Kind::Forward, 0}, {true_}}};
    writeReady(frontier, kNone, 0);
    finish(frontier);
    dropUnused();
    for (Parameter& param : out_.params) param.value = copies_[index(param.value)];
    out_.seal();
    return std::move(structure_);
  }

 private:
  BlockId blockOf(Goal goal) const { return cfg_.order()[goal.position]; }
  Goal goalOf(BlockId block, Goal::Kind kind) const { return {kind, cfg_.position(block)}; }

  /// Writes all that is or becomes ready directly inside `cycle`.
  void writeReady(Frontier& frontier, u32 cycle, unsigned depth) {
    for (Frontier item; !(item = takeReady(frontier, cycle)).empty();) {
      if (frontier.empty()) {
        frontier = writeItem(std::move(item), cycle, depth);
        continue;
      }
      const u32 location = item.begin()->second.location;
      out_.setLocation(location);
      const Value guard = anyFlag(item);
      const u32 region = open(Region::Kind::If);
      Frontier inner = writeItem(std::move(item), cycle, depth + 1);
      if (depth < kMaxIfDepth) writeReady(inner, cycle, depth + 1);
      out_.setLocation(location);
      closeIf(region, guard, std::move(inner), frontier);
    }
  }

  /// Removes the first ready block, or the entries of the first ready cycle.
  Frontier takeReady(Frontier& frontier, u32 cycle) const {
    Frontier item;
    for (const auto& [goal, arrival] : frontier) {
      if (goal.kind != Goal::Kind::Forward) break;
      const BlockId block = blockOf(goal);
      const u32 home = loops_.innermost(block);
      if (home == cycle && (loops_.isEntry(block) || arrival.edges == cfg_.predecessors(block).size())) {
        item.insert(frontier.extract(Goal(goal)));
        break;
      }
      if (!loops_.isEntry(block) || loops_[home].parent != cycle) continue;
      u32 edges = 0;
      for (const BlockId entry : loops_.entries(home)) {
        const auto found = frontier.find(goalOf(entry, Goal::Kind::Forward));
        edges += found == frontier.end() ? 0 : found->second.edges;
      }
      if (edges != loops_[home].enteringEdges) continue;
      for (const BlockId entry : loops_.entries(home))
        item.insert(frontier.extract(goalOf(entry, Goal::Kind::Forward)));
      break;
    }
    return item;
  }

  Frontier writeItem(Frontier item, u32 cycle, unsigned depth) {
    const BlockId block = blockOf(item.begin()->first);
    const u32 home = loops_.innermost(block);
    return home == cycle ? writeBlock(block, item.begin()->second.values)
                         : writeLoop(std::move(item), home, depth);
  }

  Frontier writeBlock(BlockId block, std::span<const Value> phiValues) {
    const std::span<const Value> insts = source_.instsOf(block);
    for (std::size_t i = 0; i + 1 < insts.size(); ++i) {
      out_.setLocation(source_.locationOf(insts[i]));
      copies_[index(insts[i])] =
          i < phiValues.size() ? phiValues[i] : builder_.append(copyOf(source_[insts[i]]));
    }
    out_.setLocation(source_.locationOf(insts.back()));

    const Inst& terminator = source_.terminator(block);
    const std::span<const BlockId> next = source_.successors(block);
    Frontier frontier;
    if (terminator.op == Op::Ret) {
      return_ = &terminator;
      frontier[{Goal::Kind::Return}] = {true_, usesOf(terminator)};
    } else if (terminator.op == Op::Br || (terminator.op == Op::CondBr && next[0] == next[1])) {
      addEdge(frontier, block, next[0], true_);
    } else if (terminator.op == Op::CondBr) {
      const Value condition = use(terminator.args[0]);
      addEdge(frontier, block, next[0], condition);
      addEdge(frontier, block, next[1], negation(condition));
    } else if (terminator.op != Op::Unreachable) {
      unsupported(cat(spelling(terminator.op), " on a GPU"));
    }
    return frontier;
  }

  void addEdge(Frontier& frontier, BlockId from, BlockId to, Value flag) {
    const bool repeats = loops_.isEntry(to) && cycleIsOpen_[loops_.innermost(to)];
    Arrival& arrival = frontier[goalOf(to, repeats ? Goal::Kind::NextIteration : Goal::Kind::Forward)];
    arrival = {flag, {}, 1, source_.locationOf(source_.instsOf(from).back())};
    for (const Value value : source_.instsOf(to)) {
      const Inst& phi = source_[value];
      if (phi.op != Op::Phi) break;
      const std::span<const BlockId> sources = source_.incomingBlocks(phi);
      arrival.values.push_back(
          use(source_.operands(phi)[std::ranges::find(sources, from) - sources.begin()]));
    }
  }

  Frontier writeLoop(Frontier entries, u32 cycle, unsigned depth) {
    for (auto& [goal, arrival] : entries) reachAll(arrival);
    const u32 region = open(Region::Kind::Loop);
    Frontier frontier = entries;
    for (auto& [goal, arrival] : frontier) {
      arrival.flag = builder_.phi(kI1);
      for (Value& value : arrival.values) value = builder_.phi(out_.typeOf(value));
    }
    const Frontier phis = frontier;
    cycleIsOpen_[cycle] = true;
    writeReady(frontier, cycle, depth);
    cycleIsOpen_[cycle] = false;

    Frontier repeats;
    for (const auto& [goal, phi] : phis) {
      const Arrival& initial = entries[goal];
      Arrival& again = repeats[goal] =
          std::move(frontier.extract({Goal::Kind::NextIteration, goal.position}).mapped());
      reachAll(again);
      const std::array blocks{structure_.regions[region].before(), builder_.currentBlock()};
      builder_.setIncoming(phi.flag, std::array{initial.flag, again.flag}, blocks);
      for (std::size_t i = 0; i < phi.values.size(); ++i)
        builder_.setIncoming(phi.values[i], std::array{initial.values[i], again.values[i]}, blocks);
    }
    out_.setLocation(repeats.begin()->second.location);
    close(region, frontier.empty() ? true_ : anyFlag(repeats));
    return frontier;
  }

  void closeIf(u32 id, Value guard, Frontier inner, Frontier& outer) {
    if (inner.size() == 1) inner.begin()->second.flag = true_;
    if (outer.size() == 1 && inner.contains(outer.begin()->first)) outer.begin()->second.flag = true_;
    for (auto& [goal, arrival] : inner) {
      // A value that needs no merge gets its phi later, from `reach`, and only if it is used.
      arrival.flag = reach(arrival.flag);
      if (const auto met = outer.find(goal); met != outer.end()) reachAll(arrival), reachAll(met->second);
    }
    close(id, guard);

    const Region region = structure_.regions[id];
    for (auto& [goal, ran] : inner) {
      const auto [place, isNew] = outer.try_emplace(goal, Arrival{.flag = false_, .location = ran.location});
      Arrival& skipped = place->second;
      if (ran.flag != true_ || skipped.flag == true_) {
        skipped.flag = join(region, skipped.flag, ran.flag);
      } else {
        skipped.flag = isNew ? guard : builder_.binary(Op::Or, guard, skipped.flag);
      }
      if (isNew) skipped.values = ran.values;
      for (std::size_t i = 0; i < ran.values.size(); ++i)
        skipped.values[i] = join(region, skipped.values[i], ran.values[i]);
      skipped.edges += ran.edges;
    }
  }

  void finish(Frontier& frontier) {
    if (frontier.empty()) {
      builder_.unreachable();
      return;
    }
    Arrival& results = frontier.begin()->second;
    reachAll(results);
    Inst ret = *return_;
    builder_.setOperandList(ret, results.values);
    builder_.terminate(ret, {});
  }

  void startBlock() {
    builder_.setBlock(builder_.addBlock());
    structure_.regionOf.push_back(current_);
  }

  u32 open(Region::Kind kind) {
    structure_.regions.push_back({kind, builder_.currentBlock() + 1, kNone, current_});
    current_ = structure_.regions.size() - 1;
    startBlock();
    return current_;
  }

  void close(u32 id, Value condition) {
    Region& region = structure_.regions[id];
    region.last = builder_.currentBlock();
    const bool isIf = region.kind == Region::Kind::If;
    builder_.setBlock(isIf ? region.last : region.before());
    builder_.br(isIf ? region.after() : region.first);
    builder_.setBlock(region.decider());
    builder_.condBr(condition, region.first, region.after());
    current_ = region.parent;
    startBlock();
  }

  Value anyFlag(const Frontier& goals) {
    Value any = kNoValue;
    for (const auto& [goal, arrival] : goals)
      any = any == kNoValue ? reach(arrival.flag) : builder_.binary(Op::Or, any, reach(arrival.flag));
    return any;
  }

  Value negation(Value condition) {
    Inst compare = out_[condition];
    if (compare.op != Op::ICmp || compare.block != builder_.currentBlock())
      return builder_.binary(Op::Xor, condition, true_);
    compare.aux = static_cast<u8>(negated(compare.cond()));
    return builder_.append(compare);
  }

  Value phiAfter(const Region& region, Type type) {
    return builder_.appendFloating({.op = Op::Phi, .type = type, .block = region.after()});
  }

  Value join(const Region& region, Value skipped, Value ran) {
    if (skipped == ran) return ran;
    const Value phi = phiAfter(region, out_.typeOf(ran));
    builder_.setIncoming(phi, std::array{skipped, ran}, std::array{region.before(), region.last});
    return phi;
  }

  /// `value` as the current block sees it: carried out of the regions that have closed around it.
  Value reach(Value value) {
    while (out_[value].block != kNone) {
      const u32 home = structure_.regionOf[out_[value].block];
      if (home == kNone || structure_.regions[home].last == kNone) break;
      const Region& region = structure_.regions[home];
      if (out_.typeOf(value) == kI64) return reachByHalves(value);
      if (exports_.size() <= index(value)) exports_.resize(2 * out_.insts.size());
      Value& exported = exports_[index(value)];
      if (exported == kNoValue && region.kind == Region::Kind::If) {
        exported = join(region, builder_.undef(out_.typeOf(value)), value);
      } else if (exported == kNoValue) {
        exported = phiAfter(region, out_.typeOf(value));
        builder_.setIncoming(exported, std::array{value}, std::array{region.last});
      }
      value = exported;
    }
    return value;
  }

  /// A GPU's phi has one word.
  Value reachByHalves(Value pair) {
    Inst joined{.op = Op::Pair, .type = kI64};
    for (const Op half : {Op::Low, Op::High})
      joined.args[half == Op::Low ? 0 : 1] = reach(
          builder_.appendFloating({.op = half, .type = kI32, .args = {pair}, .block = out_[pair].block}));
    return builder_.append(joined);
  }

  void reachAll(Arrival& arrival) {
    arrival.flag = reach(arrival.flag);
    for (Value& value : arrival.values) value = reach(value);
  }

  Value use(Value original) { return reach(copies_[index(original)]); }

  std::vector<Value> usesOf(const Inst& inst) {
    std::vector<Value> values;
    for (const Value operand : source_.operands(inst)) values.push_back(use(operand));
    return values;
  }

  Inst copyOf(Inst inst) {
    if (info(inst.op).operands == kList) {
      builder_.setOperandList(inst, usesOf(inst));
    } else {
      for (Value& operand : out_.operands(inst)) operand = use(operand);
    }
    return inst;
  }

  void dropUnused() {
    std::vector<bool> used(out_.insts.size());
    std::vector<Value> work;
    const auto mark = [&](Value value) {
      if (!used[index(value)]) work.push_back(value);
      used[index(value)] = true;
    };
    for (u32 i = 1; i < out_.insts.size(); ++i) {
      if (hasTrait(out_.insts[i].op, kReadsMemory | kEffect | kPinned | kTerminator)) mark(Value{i});
    }
    while (!work.empty()) {
      const Value value = work.back();
      work.pop_back();
      std::ranges::for_each(out_.operands(out_[value]), mark);
    }
    for (u32 i = 1; i < out_.insts.size(); ++i) {
      if (!used[i] && out_.insts[i].block != kNone) out_.insts[i] = kDropped;
    }
  }

  const Body source_;
  Cfg cfg_;
  Loops loops_;
  Function& out_;
  Builder builder_;
  Structure structure_;
  std::vector<Value> copies_;   // By original value.
  std::vector<Value> exports_;  // By new value: the phi that carries it out of its region.
  std::vector<bool> cycleIsOpen_;
  u32 current_ = kNone;
  const Inst* return_ = nullptr;
  Value true_ = kNoValue;
  Value false_ = kNoValue;
};

}  // namespace

Structure structurize(Function& function) { return Structurizer(function).run(); }

}  // namespace lockstep::isel
