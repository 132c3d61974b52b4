#include "targets/x86/dispatch.h"

namespace lockstep::targets::x86 {
namespace {

constexpr u32 kMaxCopiedInstructions = 10;
/// Later passes walk each copy's table, so this bounds their work.
constexpr i64 kMaxTableEntries = 200'000;

bool isShortAndEndsIn(const MachineFunction& function, u32 block, Opcode opcode) {
  return function.blocks[block].instCount <= kMaxCopiedInstructions &&
         function.instsOf(block).back().opcode == opcode;
}

/// The block with the jump through a table that `block` is, or branches to; or kNone.
u32 dispatchOf(const MachineFunction& function, u32 block) {
  if (isShortAndEndsIn(function, block, JumpThrough)) return block;
  if (!isShortAndEndsIn(function, block, Branch)) return kNone;
  for (const isel::MachineEdge& edge : function.edgesOf(block)) {
    if (isShortAndEndsIn(function, edge.target, JumpThrough)) return edge.target;
  }
  return kNone;
}

/// Sends the edges from `from` to `target` to a new copy of that block, and returns the copy.
u32 copyFor(MachineFunction& function, u32 from, u32 target) {
  const u32 number = function.blocks.size();
  isel::MachineBlock copy = function.blocks[target];
  copy.frequency = function.blocks[from].frequency;
  // All copies of a jump through a table share its operands and edges, and so the table.
  if (function.instsOf(target).back().opcode == Branch) {
    const std::vector insts(function.instsOf(target).begin(), function.instsOf(target).end());
    const std::vector edges(function.edgesOf(target).begin(), function.edgesOf(target).end());
    const std::span<const Operand> targets = function.operandsOf(insts.back());
    copy.firstInst = function.insts.size();
    copy.firstEdge = function.edges.size();
    function.insts.insert(function.insts.end(), insts.begin(), insts.end());
    function.insts.back() = function.makeInst(Branch, std::array{targets[0], targets[1]}, insts.back().aux);
    function.edges.insert(function.edges.end(), edges.begin(), edges.end());
  }
  function.blocks.push_back(copy);

  for (Operand& operand : function.operandsOf(function.instsOf(from).back())) {
    if (operand.id == target) operand.id = number;
  }
  for (isel::MachineEdge& edge :
       std::span(function.edges).subspan(function.blocks[from].firstEdge, function.blocks[from].edgeCount)) {
    if (edge.target == target) edge = {number, 0, 2 * edge.frequency};
  }
  return number;
}

}  // namespace

void copyDispatch(MachineFunction& function) {
  i64 budget = kMaxTableEntries;
  for (u32 block = 0, count = function.blocks.size(); block < count && budget > 0; ++block) {
    const isel::MachineBlock& from = function.blocks[block];
    if (from.loop == kNone || from.instCount == 1 || function.instsOf(block).back().opcode != isel::kJump)
      continue;
    const u32 target = function.edgesOf(block)[0].target;
    const u32 dispatch = function.blocks[target].loop != kNone ? dispatchOf(function, target) : kNone;
    if (dispatch == kNone) continue;
    budget -= function.instsOf(dispatch).back().operandCount;
    const u32 copy = copyFor(function, block, target);
    if (dispatch != target) copyFor(function, copy, dispatch);
  }
}

}  // namespace lockstep::targets::x86
