#include "jit/ir/inserter.h"

#include <algorithm>

#include "jit/ir/module.h"

namespace lockstep::ir {

Inserter::Inserter(Function& function) : Builder(function), function_(function) {}

void Inserter::moveTo(Value anchor, bool isAfter) {
  setBlock(function_[anchor].block);
  function_.setLocation(function_.locationOf(anchor));
  runs_.push_back({static_cast<u32>(function_.insts.size()), 2 * index(anchor) + (isAfter ? 1 : 0)});
}

/// All values in their new order: the constants, and then each block's instructions.
std::vector<Value> Inserter::sequence() const {
  const u32 count = function_.insts.size();
  std::vector<std::pair<u32, Value>> added;  // With their places.
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    for (u32 value = runs_[i].first; value < (i + 1 < runs_.size() ? runs_[i + 1].first : count); ++value) {
      if (function_.insts[value].block != kNone) added.emplace_back(runs_[i].place, Value{value});
    }
  }
  std::ranges::sort(added);

  std::vector<Value> values;
  values.reserve(count);
  for (u32 value = 0; value < count; ++value) {
    if (function_.insts[value].block == kNone) values.push_back(Value{value});
  }
  const auto addThoseAt = [&](u32 place) {
    for (const auto& entry : std::ranges::equal_range(added, place, {}, &std::pair<u32, Value>::first))
      values.push_back(entry.second);
  };
  for (const Value value : function_.order) {
    addThoseAt(2 * index(value));
    if (function_[value].block != kNone) values.push_back(value);
    addThoseAt(2 * index(value) + 1);
  }
  return values;
}

std::vector<Value> Inserter::finish() {
  const std::vector<Value> values = sequence();
  std::vector<Value> renamed(function_.insts.size());
  for (u32 i = 0; i < values.size(); ++i) renamed[index(values[i])] = Value{i};
  const auto rename = [&](Value& value) { value = renamed[index(value)]; };

  Body fresh;
  fresh.insts.clear();
  fresh.insts.reserve(values.size());
  for (const Value value : values) {
    fresh.setLocation(function_.locationOf(value));
    Inst& inst = fresh.insts.emplace_back(function_[value]);
    if (info(inst.op).operands != kList) std::ranges::for_each(function_.operands(inst), rename);
  }
  function_.insts = std::move(fresh.insts);
  function_.locations = std::move(fresh.locations);
  std::ranges::for_each(function_.valueLists, rename);
  for (Parameter& param : function_.params) rename(param.value);
  rename(function_.personality);
  for (Attachment& attachment : function_.attachments) rename(attachment.value);
  for (auto& [value, name] : function_.variableNames) rename(value);
  // Blocks need not have been numbered in the order of their values.
  std::ranges::stable_sort(function_.attachments, {}, &Attachment::value);
  std::ranges::sort(function_.variableNames);
  function_.seal();
  runs_.clear();
  setBlock(kNone);
  return renamed;
}

}  // namespace lockstep::ir
