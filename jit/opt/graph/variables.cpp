#include "jit/opt/graph/variables.h"

#include <algorithm>

#include "jit/opt/ssa_builder.h"

namespace lockstep::opt {

u32 Variables::add(Type type) {
  variables_.push_back({type});
  return variables_.size() - 1;
}

Value Variables::record(u32 variable, Event::Kind kind, BlockId block, Value value) {
  Variable& it = variables_[variable];
  events_.push_back({kind, block, value, it.lastEvent});
  it.lastEvent = events_.size() - 1;
  it.isRead = it.isRead || kind != Event::Kind::Write;
  if (kind == Event::Kind::ReadAtEnd) return value;
  it.block = block;
  return it.value = value;
}

void Variables::write(u32 variable, BlockId block, Value value) {
  record(variable, Event::Kind::Write, block, value);
}

Value Variables::read(u32 variable, BlockId block) {
  const Variable& it = variables_[variable];
  return it.block == block ? it.value
                           : record(variable, Event::Kind::ReadAtEntry, block, g_.placeholder(it.type));
}

Value Variables::readAtEnd(u32 variable, BlockId block) {
  return record(variable, Event::Kind::ReadAtEnd, block, g_.placeholder(variables_[variable].type));
}

void Variables::finish() {
  if (std::ranges::any_of(variables_, &Variable::isRead)) {
    SsaBuilder ssa(g_.body(), g_.cfg());
    for (const Variable& variable : variables_) {
      if (!variable.isRead) continue;
      ssa.begin(variable.type);
      for (u32 i = variable.lastEvent; i != kNone; i = events_[i].previous) {
        const Event& event = events_[i];
        if (event.kind == Event::Kind::Write && ssa.latestIn(event.block) == kNoValue)
          ssa.define(event.block, event.value);
      }
      for (u32 i = variable.lastEvent; i != kNone; i = events_[i].previous) {
        const Event& event = events_[i];
        if (event.kind == Event::Kind::Write) continue;
        g_.replace(event.value,
                   event.kind == Event::Kind::ReadAtEnd ? ssa.atEnd(event.block) : ssa.atEntry(event.block));
      }
      ssa.fillPhis();
    }
    g_.adoptAppended();
  }
  g_.settle();
}

void Duplicator::join(Value original, Value copy) {
  if (g_.typeOf(original).isVoid()) return;
  variableOf_.resize(g_.valueCount(), kNone);
  u32& variable = variableOf_[index(original)];
  if (variable == kNone) variable = variables_.add(g_.typeOf(original));
  variableOf_[index(copy)] = variable;
}

std::vector<BlockId> Duplicator::copy(std::span<const BlockId> blocks) {
  hasCopied_ = true;
  std::vector<BlockId> copies;
  copyOf_.resize(g_.blockCount(), kNone);
  for (const BlockId block : blocks) copyOf_[block] = copies.emplace_back(g_.addBlock());
  const auto isInside = [&](BlockId block) { return block < copyOf_.size() && copyOf_[block] != kNone; };
  std::vector<BlockId> targets;
  for (const BlockId block : blocks) {
    const BlockId made = copyOf_[block];
    g_.moveToEnd(made);
    for (const Value value : g_.insts(block)) {
      if (g_[value].op != Op::Phi) {
        join(value, g_.insertCopy(value));
        continue;
      }
      const Value phi = g_.addPhi(made, g_.typeOf(value));
      for (std::size_t i = 0; i < g_.operands(value).size(); ++i) {
        const BlockId source = g_.body().incomingBlocks(g_[value])[i];
        g_.addIncoming(phi, g_.operands(value)[i], isInside(source) ? copyOf_[source] : source);
      }
      join(value, phi);
    }
    targets.assign(g_.successors(block).begin(), g_.successors(block).end());
    for (BlockId& target : targets) {
      if (isInside(target)) {
        target = copyOf_[target];
      } else {
        g_.copyIncoming(target, block, made);
      }
    }
    g_.terminate(made, Inst(g_[g_.terminator(made)]), targets);
  }
  for (const BlockId block : blocks) copyOf_[block] = kNone;
  return copies;
}

// A cast to its own type is a move, which `finish` removes.
void Duplicator::redefine(std::span<const std::pair<Value, Value>> originalsAndValues) {
  hasCopied_ = true;
  const auto move = [&](Value value) {
    return g_.insert({.op = Op::Bitcast, .type = g_.typeOf(value), .args = {value}});
  };
  std::vector<Value> read;
  for (const auto& [original, value] : originalsAndValues) read.push_back(move(value));
  for (std::size_t i = 0; i < read.size(); ++i) join(originalsAndValues[i].first, move(read[i]));
}

bool Duplicator::finish() {
  g_.settle();
  if (!hasCopied_) return false;
  variableOf_.resize(g_.valueCount(), kNone);
  for (const BlockId block : g_.order()) {
    for (const Value value : g_.insts(block)) {
      for (std::size_t i = 0; i < g_.operands(value).size(); ++i) {
        const u32 variable = variableOf_[index(g_.operands(value)[i])];
        if (variable == kNone) continue;
        const Value read = g_[value].op == Op::Phi
                               ? variables_.readAtEnd(variable, g_.body().incomingBlocks(g_[value])[i])
                               : variables_.read(variable, block);
        g_.operands(value)[i] = read;
      }
      if (variableOf_[index(value)] != kNone) variables_.write(variableOf_[index(value)], block, value);
      if (const Inst& inst = g_[value]; inst.op == Op::Bitcast && inst.type == g_.typeOf(inst.args[0]))
        g_.replace(value, inst.args[0]);
    }
  }
  variables_.finish();
  return true;
}

}  // namespace lockstep::opt
