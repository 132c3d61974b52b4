#include "jit/opt/analysis/memory_ssa.h"

#include <algorithm>
#include <utility>

namespace lockstep::opt {
namespace {

constexpr unsigned kMaxVisitedStates = 160;

}  // namespace

MemorySsa::MemorySsa(const Graph& graph, const Aliasing& aliasing)
    : g_(graph),
      aliasing_(aliasing),
      states_(1),
      blocks_(graph.blockCount()),
      madeBy_(graph.valueCount(), kNone) {
  const ir::Cfg& cfg = g_.cfg();
  for (const BlockId block : cfg.order()) {
    const std::span<const BlockId> sources = cfg.predecessors(block);
    State state = sources.empty() ? 0 : blocks_[sources[0]].exit;
    if (std::ranges::any_of(sources, [&](BlockId source) {
          return cfg.position(source) >= cfg.position(block) || blocks_[source].exit != state;
        })) {
      states_.push_back({kNoValue, block, states_[state].rounding});
      state = states_.size() - 1;
    }
    blocks_[block].entry = state;
    for (const Value value : g_.insts(block)) {
      if (!hasTrait(g_[value].op, ir::kEffect | ir::kReadsMemory)) continue;
      const Effects effects = effectsOf(g_, value);
      if (effects.writes == Effects::Reach::None && !effects.setsErrno) continue;
      const State made = states_.size();
      const bool setsRounding = effects.writes == Effects::Reach::Any && maySetRoundingMode(g_[value]);
      states_.push_back({value, state, setsRounding ? made : states_[state].rounding});
      state = madeBy_[index(value)] = made;
    }
    blocks_[block].exit = state;
  }
  findRoundings();
}

// Each merge starts with its first input's mode, and gets its own once its inputs are seen to differ.
void MemorySsa::findRoundings() {
  constexpr int kMaxOptimisticRounds = 4;
  for (int round = 0, changed = 1; changed != 0; ++round) {
    changed = 0;
    for (State state = 1; state < states_.size(); ++state) {
      Node& node = states_[state];
      if (node.rounding == state) continue;
      State rounding = state;
      if (node.writer != kNoValue) {
        rounding = states_[node.previous].rounding;
      } else if (round < kMaxOptimisticRounds) {
        const std::span<const BlockId> sources = g_.cfg().predecessors(node.previous);
        const auto inputFrom = [&](BlockId source) { return roundingOf(blocks_[source].exit); };
        // An input over a back edge is from the round before, like this state's own.
        const auto agrees = [&](BlockId source) {
          return inputFrom(source) == (blocks_[source].exit >= state ? node.rounding : inputFrom(sources[0]));
        };
        if (std::ranges::all_of(sources, agrees)) rounding = inputFrom(sources[0]);
      }
      changed += std::exchange(node.rounding, rounding) != rounding ? 1 : 0;
    }
  }
}

bool MemorySsa::isClear(const Location& location, State stop) {
  states_[stop].visit = ++visit_;
  for (unsigned budget = kMaxVisitedStates; !work_.empty();) {
    const State state = work_.back();
    work_.pop_back();
    Node& node = states_[state];
    if (std::exchange(node.visit, visit_) == visit_) continue;
    const std::size_t cost = node.writer != kNoValue ? 1 : g_.cfg().predecessors(node.previous).size();
    if (state == 0 || cost > budget) return false;
    budget -= cost;
    if (node.writer == kNoValue) {
      for (const BlockId source : g_.cfg().predecessors(node.previous)) work_.push_back(blocks_[source].exit);
    } else if (aliasing_.mayWrite(node.writer, location)) {
      return false;
    } else {
      work_.push_back(node.previous);
    }
  }
  return true;
}

bool MemorySsa::isUnchanged(const Location& location, State earlier, State later) {
  work_.assign({later});
  return isClear(location, earlier);
}

bool MemorySsa::isUnchangedInLoop(const Location& location, BlockId header) {
  const std::span<const BlockId> sources = g_.cfg().predecessors(header);
  if (sources.size() > kMaxVisitedStates) return false;
  work_.clear();
  for (const BlockId source : sources) {
    if (g_.cfg().dominates(header, source)) work_.push_back(blocks_[source].exit);
  }
  return isClear(location, atEntry(header));
}

}  // namespace lockstep::opt
