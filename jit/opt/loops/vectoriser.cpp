// The vector loop goes before the original one, which does the rounds that are left, or all if the tests
// before it fail. It takes only rounds that the original is sure to run, so the trip count may be a lower
// bound: afterwards the original's own test decides whether to go on.
#include <numeric>
#include <utility>

#include "jit/opt/graph/variables.h"
#include "jit/opt/loops/passes.h"
#include "jit/opt/loops/vector_plan.h"

namespace lockstep::opt {
namespace {

using Access = VectorPlan::Access;

class Vectoriser {
 public:
  Vectoriser(Graph& graph, const LoopForest& forest, const Loop& loop, Recurrences& recurrences,
             const VectorPlan& plan)
      : g_(graph), f_(graph.f), forest_(forest), loop_(loop), recurrences_(recurrences), plan_(plan) {}

  void run(Duplicator& duplicator, const LiveOuts& liveOuts) {
    g_.moveToEnd(loop_.preheader);
    const Type counting = g_.context.machine.legality.registerType();
    const u64 width = plan_.lanes * plan_.parts;
    const Value backEdges = f_.resize(plan_.backEdges, counting);
    const Value done = f_.bitAnd(f_.add(backEdges, 1), -width);
    const Value isSafe = f_.bitAnd(f_.icmp(Cond::Ne, done, 0), testAssumptions(backEdges));

    entry_ = g_.addBlock();
    body_ = g_.addBlock();
    const BlockId middle = g_.addBlock();
    const BlockId rest = g_.gatherEdges({&loop_.preheader, 1}, loop_.header);
    g_.branch(loop_.preheader, isSafe, entry_, rest);
    g_.jump(entry_, body_);
    g_.jump(body_, middle);
    round_ = g_.addPhi(body_, counting);
    g_.addIncoming(round_, f_.constant(counting, 0), entry_);
    for (part_ = 0; part_ < plan_.parts; ++part_) emitPart();
    for (const auto& [scalar, counter] : counters_) g_.addIncoming(counter.phi, counter.next, body_);
    g_.moveToEnd(body_);
    const Value next = f_.add(round_, width);
    g_.addIncoming(round_, next, body_);
    g_.branch(body_, f_.icmp(Cond::Ne, next, done), body_, middle);

    // What the last round left: for the phis, for the test, and for the code after the loop.
    const Value condition = g_[g_.terminator(loop_.latch)].args[0];
    std::vector<std::pair<Value, Value>> results;
    g_.jump(middle, rest);
    g_.moveToEnd(middle);
    const Value last = f_.sub(done, 1);
    for (const Value phi : g_.phis(loop_.header)) {
      const Value resumed = g_.addPhi(rest, g_.typeOf(phi));
      g_.addIncoming(resumed, g_.incoming(phi, loop_.preheader), loop_.preheader);
      g_.addIncoming(resumed, valueAfter(g_.incoming(phi, loop_.latch), last, middle), middle);
      g_.incoming(phi, rest) = resumed;
    }
    for (const BlockId block : loop_.blocks) {
      g_.markFallback(block);
      for (const Value value : g_.insts(block)) {
        if (liveOuts.contains(value)) results.emplace_back(value, valueAfter(value, last, middle));
      }
    }
    const Inst test = g_[condition];
    const Value left = valueAfter(test.args[0], last, middle);
    const Value outcome = f_.icmp(test.cond(), left, valueAfter(test.args[1], last, middle));
    duplicator.redefine(results);
    const bool staysIfTrue = g_.successors(loop_.latch)[0] == loop_.header;
    const BlockId exit = g_.successors(loop_.latch)[staysIfTrue ? 1 : 0];
    g_.copyIncoming(exit, loop_.latch, middle);
    g_.branch(middle, outcome, staysIfTrue ? rest : exit, staysIfTrue ? exit : rest);
  }

 private:
  struct Counter {
    Value phi;
    Value next;
    Value step;
  };

  Type wideType(Type type) const { return Type::vector(type, plan_.lanes); }
  Value asInteger(Value pointer) { return f_.cast(Op::PtrToInt, g_.context.indexType(ir::kPtr), pointer); }

  Value testAssumptions(Value backEdges) {
    Value holds = f_.constant(ir::kI1, 1);
    for (const auto& [narrow, bySign] : plan_.assumptions)
      holds = f_.bitAnd(holds, recurrences_.staysInRange(narrow, backEdges, bySign));
    for (const auto& [earlier, later] : plan_.conflicts)
      holds = f_.bitAnd(holds, areApart(plan_.accesses[earlier], plan_.accesses[later], backEdges));
    return holds;
  }

  Value areApart(const Access& earlier, const Access& later, Value backEdges) {
    if (earlier.kind == later.kind && earlier.size == later.size) {
      const Value a = asInteger(earlier.address.start);
      const Value b = asInteger(later.address.start);
      const Value ahead = earlier.kind == Access::Kind::Forward ? f_.sub(b, a) : f_.sub(a, b);
      return f_.icmp(Cond::Uge, f_.sub(ahead, 1), plan_.lanes * earlier.size - 1);
    }
    const auto extent = [&](const Access& access) {
      std::array ends{asInteger(access.address.start), asInteger(recurrences_.at(access.address, backEdges))};
      if (g_[access.address.step].constant() < 0) std::swap(ends[0], ends[1]);
      return std::array{ends[0], f_.add(ends[1], access.size)};
    };
    const std::array a = extent(earlier);
    const std::array b = extent(later);
    const Value isBelow = f_.icmp(Cond::Ule, a[1], b[0]);
    // Beyond this count, an end might wrap.
    const Value isShort = f_.icmp(Cond::Ule, backEdges, lowMask(f_.bitsOf(backEdges) / 2));
    return f_.bitAnd(isShort, f_.bitOr(isBelow, f_.icmp(Cond::Ule, b[1], a[0])));
  }

  template <class Build>
  Value inEntry(const Build& build) {
    const Graph::Cursor cursor = g_.cursor();
    g_.moveToEnd(entry_);
    const Value made = build();
    g_.restore(cursor);
    return made;
  }

  Value wide(Value value) {
    if (const auto known = wide_.find(value); known != wide_.end()) return known->second;
    return wide_[value] = inEntry([&] { return f_.splat(wideType(g_.typeOf(value)), value); });
  }

  void emitPart() {
    g_.moveToEnd(body_);
    masks_.clear();
    for (const BlockId block : loop_.blocks) {
      if (!g_.cfg().dominates(block, loop_.latch)) {
        Value mask = f_.constant(wideType(ir::kI1), 0);
        for (const BlockId source : g_.cfg().predecessors(block))
          mask = f_.bitOr(mask, edgeMask(source, block));
        masks_[block] = mask;
      }
      for (const Value value : g_.insts(block)) {
        g_.setLocation(g_.note(value).location);
        if (g_[value].op == Op::Store) emitAccess(value);
        if (plan_.widened.contains(value)) wide_[value] = emit(value);
      }
    }
    for (const VectorPlan::Reduction& reduction : plan_.reductions) {
      g_.addIncoming(wide_.at(reduction.phi), wide_.at(reduction.result), body_);
      partials_[reduction.result].push_back(wide_.at(reduction.result));
    }
  }

  Value edgeMask(BlockId source, BlockId target) {
    const Value reached = masks_.contains(source) ? masks_.at(source) : f_.constant(wideType(ir::kI1), -1);
    const Inst branch = g_[g_.terminator(source)];
    if (branch.op == Op::Br || g_.successors(source)[0] == g_.successors(source)[1]) return reached;
    const Value condition = wide(branch.args[0]);
    return f_.bitAnd(reached, g_.successors(source)[0] == target ? condition : f_.bitNot(condition));
  }

  Value emit(Value value) {
    Inst inst = g_[value];
    if (inst.op == Op::Load) return emitAccess(value);
    if (inst.op == Op::Phi) return inst.block == loop_.header ? emitHeaderPhi(value) : blend(value);
    std::vector<Value> operands(g_.operands(value).begin(), g_.operands(value).end());
    for (Value& operand : operands) operand = wide(operand);
    inst.type = wideType(inst.type);
    if (inst.op == Op::Intrinsic) return g_.insertList(inst, operands);
    // A lane's share of a sum may overflow where the whole does not.
    if (inst.type.isInt()) inst.flags &= ~(ir::kNsw | ir::kNuw | ir::kDisjoint);
    std::ranges::copy(operands, inst.args.begin());
    return f_.emit(inst);
  }

  Value blend(Value phi) {
    Value result = wide(g_.operands(phi)[0]);
    for (std::size_t i = 1; i < g_.operands(phi).size(); ++i) {
      const Value mask = edgeMask(g_.body().incomingBlocks(g_[phi])[i], g_[phi].block);
      result = f_.select(mask, wide(g_.operands(phi)[i]), result);
    }
    return result;
  }

  Value emitHeaderPhi(Value phi) {
    const Type type = wideType(g_.typeOf(phi));
    const Value start = g_.incoming(phi, loop_.preheader);
    const auto reduction = std::ranges::find(plan_.reductions, phi, &VectorPlan::Reduction::phi);
    if (reduction != plan_.reductions.end()) {
      const Value made = g_.addPhi(body_, type);
      g_.addIncoming(made, inEntry([&] { return firstPartial(reduction->op, type, start); }), entry_);
      return made;
    }
    if (part_ == 0) {
      const Graph::Cursor cursor = g_.cursor();
      const Value step = recurrences_.of(phi).value_or(Recurrence{}).step;
      g_.moveToEnd(entry_);
      std::vector<Value> numbers(plan_.lanes);
      for (unsigned lane = 0; lane < plan_.lanes; ++lane) numbers[lane] = f_.constant(type.element(), lane);
      const Value offsets = f_.mul(f_.vector(type, numbers), f_.splat(type, step));
      const Value made = g_.addPhi(body_, type);
      g_.addIncoming(made, f_.add(f_.splat(type, start), offsets), entry_);
      counters_[phi] = {made, made, f_.splat(type, f_.mul(step, plan_.lanes))};
      g_.restore(cursor);
    }
    Counter& counter = counters_.at(phi);
    return std::exchange(counter.next, f_.add(counter.next, counter.step));
  }

  /// One lane of the first part starts with the phi's value, and the others with what changes nothing.
  Value firstPartial(Op op, Type type, Value start) {
    const unsigned bits = type.bits();
    i64 identity = 0;
    switch (op) {
      case Op::Mul: identity = 1; break;
      case Op::FAdd: identity = static_cast<i64>(u64{1} << (bits - 1)); break;
      case Op::FMul: identity = bits == 32 ? std::bit_cast<i32>(1.0F) : std::bit_cast<i64>(1.0); break;
      case Op::Add:
      case Op::Xor: break;
      default: return f_.splat(type, start);  // These do not mind a repetition.
    }
    const Value neutral = f_.constant(type, identity);
    return part_ == 0 ? f_.insert(neutral, start, 0) : neutral;
  }

  Value reversed(Value vector) {
    std::vector<i32> mask(plan_.lanes);
    std::iota(mask.rbegin(), mask.rend(), 0);
    return f_.shuffle(vector, vector, mask);
  }

  /// Lanes are cheapest to insert into the narrowest registers.
  template <class LoadLane>
  Value gather(Type element, unsigned first, unsigned count, const LoadLane& loadLane) {
    constexpr unsigned kNarrowestVector = 128;
    if (count * element.bits() > kNarrowestVector) {
      const Value low = gather(element, first, count / 2, loadLane);
      return f_.concat(low, gather(element, first + count / 2, count / 2, loadLane));
    }
    Value lanes = f_.undef(Type::vector(element, count));
    for (unsigned lane = 0; lane < count; ++lane) lanes = f_.insert(lanes, loadLane(first + lane), lane);
    return lanes;
  }

  Value emitAccess(Value value) {
    const Access& access = plan_.accessOf(value);
    Inst inst = g_[value];
    const auto addressOf = [&](unsigned lane) {
      return g_.offset(recurrences_.at(access.address, round_),
                       f_.mul(access.address.step, part_ * plan_.lanes + lane));
    };
    const auto add = [&] {
      const Value made = g_.insert(inst);
      g_.note(made).tag = g_.note(value).tag;
      return made;
    };
    const auto loadLane = [&](unsigned lane) {
      inst.args[0] = addressOf(lane);
      return add();
    };
    if (f_.isZero(access.address.step)) return f_.splat(wideType(inst.type), loadLane(0));
    if (access.kind == Access::Kind::Scattered) return gather(inst.type, 0, plan_.lanes, loadLane);
    const bool isBackward = access.kind == Access::Kind::Backward;
    inst.args[0] = addressOf(isBackward ? plan_.lanes - 1 : 0);
    inst.alignLog2 = std::min<u8>(inst.alignLog2, floorLog2(access.size));
    if (inst.op == Op::Load) inst.type = wideType(inst.type);
    if (inst.op == Op::Store) inst.args[1] = isBackward ? reversed(wide(inst.args[1])) : wide(inst.args[1]);
    if (access.isMasked) return emitMasked(inst, masks_.at(inst.block));
    return inst.op == Op::Load && isBackward ? reversed(add()) : add();
  }

  Value emitMasked(const Inst& inst, Value mask) {
    const Value alignment = f_.constant(ir::kI32, 1 << inst.alignLog2);
    const ir::Intrinsic id = inst.op == Op::Load ? ir::Intrinsic::MaskedLoad : ir::Intrinsic::MaskedStore;
    return g_.insertList({.op = Op::Intrinsic, .type = inst.type, .imm = static_cast<u32>(id)},
                         inst.op == Op::Load
                             ? std::array{inst.args[0], alignment, mask, f_.constant(inst.type, 0)}
                             : std::array{inst.args[1], inst.args[0], alignment, mask});
  }

  /// The value in the last round that the vector loop did, built in `block`.
  Value valueAfter(Value value, Value last, BlockId block) {
    if (forest_.isInvariant(loop_, value)) return value;
    if (const auto known = after_.find(value); known != after_.end()) return known->second;
    const std::optional<Recurrence> recurrence = recurrences_.of(value);
    g_.moveToEnd(block);
    const auto reduction = std::ranges::find(plan_.reductions, value, &VectorPlan::Reduction::result);
    return after_[value] = recurrence ? recurrences_.at(*recurrence, last)
                           : reduction != plan_.reductions.end()
                               ? reduce(reduction->op, partials_.at(value))
                               : f_.extract(wide_.at(value), plan_.lanes - 1);
  }

  Value reduce(Op op, std::span<const Value> partials) {
    Value total = partials[0];
    for (const Value partial : partials.subspan(1)) total = f_.binary(op, total, partial);
    const Type element = g_.typeOf(total).element();
    if (element.isInt())
      return g_.insertList(
          {.op = Op::Intrinsic, .type = element, .imm = static_cast<u32>(intrinsicFor(op, true))},
          {&total, 1});
    for (unsigned half = plan_.lanes / 2; half > 1; half /= 2) {
      const Value low = f_.slice(total, 0, half);
      total = f_.binary(op, low, f_.slice(total, half, half));
    }
    const Value first = f_.extract(total, 0);
    return f_.binary(op, first, f_.extract(total, 1));
  }

  Graph& g_;
  Folder& f_;
  const LoopForest& forest_;
  const Loop& loop_;
  Recurrences& recurrences_;
  const VectorPlan& plan_;
  BlockId entry_ = kNone;
  BlockId body_ = kNone;
  Value round_ = kNoValue;
  unsigned part_ = 0;
  std::map<Value, Value> wide_;  // In the current part.
  std::map<BlockId, Value> masks_;
  std::map<Value, Counter> counters_;
  std::map<Value, std::vector<Value>> partials_;  // By a reduction's result.
  std::map<Value, Value> after_;
};

}  // namespace

bool vectoriseLoops(Graph& g) {
  const LoopForest forest(g);
  const Aliasing aliasing(g);
  LiveOuts liveOuts(g, forest);
  Duplicator duplicator(g);
  for (const Loop& loop : forest.all()) {
    if (!loop.isSimple() || g.isFallback(loop.header)) continue;
    liveOuts.update();
    Recurrences recurrences(g, forest, loop);
    if (const std::optional<VectorPlan> plan = planVectors(g, forest, aliasing, loop, recurrences, liveOuts))
      Vectoriser(g, forest, loop, recurrences, *plan).run(duplicator, liveOuts);
  }
  return duplicator.finish();
}

}  // namespace lockstep::opt
