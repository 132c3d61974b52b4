#include "tools/fuzz/draft.h"

#include <algorithm>

#include "jit/ir/builder.h"
#include "jit/ir/cfg.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "jit/text/reader.h"
#include "sim/toolchains/excerpt.h"

namespace lockstep::fuzz {
namespace {

using ir::BlockId;
using ir::Inst;
using ir::Op;
using ir::Value;

/// Drops phi inputs from removed edges, and phis with only one input left.
void prunePhis(ir::Function& function, const ir::Cfg& cfg) {
  for (const Value value : function.order) {
    const Inst phi = function[value];
    if (phi.op != Op::Phi || !cfg.reachable(phi.block)) continue;
    std::vector<Value> values;
    std::vector<BlockId> blocks;
    for (std::size_t i = 0; i < function.operands(phi).size(); ++i) {
      if (std::ranges::count(cfg.predecessors(phi.block), function.incomingBlocks(phi)[i]) == 0) continue;
      values.push_back(function.operands(phi)[i]);
      blocks.push_back(function.incomingBlocks(phi)[i]);
    }
    ir::Builder(function).setIncoming(value, values, blocks);
    if (values.size() != 1) continue;
    replaceUses(function, value, values[0]);
    function[value] = {};
  }
}

/// Joins each block to a sole predecessor that only jumps to it, and drops those that are out of reach.
void compactBlocks(ir::Function& function, const ir::Cfg& cfg) {
  std::vector<BlockId> renamed(function.blocks.size(), kNone);
  std::vector<ir::Block> blocks;
  std::vector<Value> jumps;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (!cfg.reachable(id)) continue;
    const std::span<const BlockId> from = cfg.predecessors(id);
    if (from.size() == 1 && from[0] < id && function.terminator(from[0]).op == Op::Br) {
      jumps.push_back(function.instsOf(from[0]).back());
      renamed[id] = renamed[from[0]];
      blocks[renamed[id]] = function.blocks[id];
    } else {
      renamed[id] = blocks.size();
      blocks.push_back(function.blocks[id]);
    }
  }
  for (const Value jump : jumps) function[jump] = {};
  for (Inst& inst : function.insts) {
    if (inst.block == kNone) continue;
    inst.block = renamed[inst.block];
    if (inst.block == kNone) inst = {};
  }
  for (BlockId& block : function.blockLists) block = block < renamed.size() ? renamed[block] : kNone;
  function.blocks = std::move(blocks);
}

void dropUnused(ir::Function& function) {
  std::vector<bool> isUsed(function.insts.size());
  std::vector<Value> work{function.personality};
  for (u32 i = 1; i < function.insts.size(); ++i) {
    const Inst& inst = function.insts[i];
    const bool isPure = inst.op == Op::Alloca ||
                        (inst.op == Op::Intrinsic && (info(intrinsicOf(inst)).traits & ir::kHasEffect) == 0);
    if (!isPure && hasTrait(inst.op, ir::kEffect | ir::kPinned | ir::kTerminator)) work.push_back(Value{i});
  }
  while (!work.empty()) {
    const Value value = work.back();
    work.pop_back();
    if (isUsed[index(value)]) continue;
    isUsed[index(value)] = true;
    std::ranges::copy(function.operands(function[value]), std::back_inserter(work));
  }
  for (u32 i = 1; i < function.insts.size(); ++i) {
    if (!isUsed[i]) function.insts[i] = {};
  }
}

void tidy(ir::Function& function) {
  function.seal();
  // Blocks whose addresses are taken keep their numbers.
  if (std::ranges::count(function.insts, Op::IndirectBr, &Inst::op) == 0) {
    const ir::Cfg cfg(function);
    prunePhis(function, cfg);
    compactBlocks(function, cfg);
  }
  dropUnused(function);
  function.seal();
}

u64 oddness(ir::Type type) {
  if (type.isVoid() || type.isAggregate() || type.isPointer()) return 0;
  const unsigned bits = type.bits();
  return (type.isVector() ? 8 + type.lanes() : 0) + (bits == 32 || bits == 1 ? 0
                                                     : !isPowerOfTwo(bits)   ? 4
                                                     : bits > 64             ? 2
                                                                             : 1);
}

}  // namespace

Draft::Draft(const Specimen& specimen)
    : module(*text::readModule(specimen.text, "")),
      entry(module.find(specimen.function)),
      arguments(specimen.arguments) {}

void replaceUses(ir::Function& function, Value from, Value to) {
  for (Inst& inst : function.insts) std::ranges::replace(function.operands(inst), from, to);
}

Printed print(Draft draft, std::string_view suffix) {
  ir::Module& module = draft.module;
  for (ir::Function& function : module.functions) {
    if (function.hasBody()) tidy(function);
  }
  Cost cost{};
  std::string input;
  for (const std::string& argument : draft.arguments.value_or(Arguments())) input += argument;
  const auto isInInput = [&](const ir::Global& global) {
    return input.find(cat('@', global.name)) != std::string::npos;
  };
  std::vector roots{draft.entry};
  for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
    if (isInInput(module.globals[id])) roots.push_back(id);
  }
  const std::vector<bool> reached = sim::reachedFrom(module, roots);
  for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
    ir::Global& global = module.globals[id];
    if (global.defined && (id == draft.entry || !isInInput(global))) global.name += suffix;
    if (!reached[id] || global.function == kNone) continue;
    for (const Inst& inst : module.functionOf(id).insts) {
      if (inst.block == kNone) continue;
      ++cost[inst.op == Op::Param ? 1 : 0];
      cost[1] += oddness(inst.type);
    }
  }
  std::string text = text::printModule(module, reached);
  cost[2] = text.size() + input.size() + std::ranges::count_if(input, [](char c) { return c != '0'; });
  return {{std::move(text), module.globals[draft.entry].name, std::move(draft.arguments)}, cost};
}

}  // namespace lockstep::fuzz
