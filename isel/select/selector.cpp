// An IR value's virtual register has the value's own number, so a user can name it before its definition is
// selected. The definition then makes it an alias of whatever register the rule produced. Code is collected
// in reverse, and turned round at the end.
#include "isel/select/selector.h"

#include <algorithm>
#include <utility>

#include "isel/select/block_graph.h"
#include "jit/opt/uses.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

/// Constants stay in registers only across loops that are small and make no calls.
constexpr u32 kMaxBlocksToHoldConstants = 48;

}  // namespace

void Selector::run(const ir::Function& function, MachineFunction& machine) {
  function_ = &function;
  machine_ = &machine;
  machine.clear();
  machine.source = &function;
  cfg_.compute(function);
  cfg_.computeDominators();
  opt::countUses(function, cfg_, uses_, scratch_);
  loops_.compute(function, cfg_);
  buildBlockGraph(function, cfg_, loops_, machine, numbers_);
  values_.assign(function.insts.size(), {});
  machine.vregs.resize(function.insts.size());
  aliases_.assign(function.insts.size(), kNoVReg);
  slotNumbers_.assign(function.slots.size(), kNone);
  loopHoldsConstants_.assign(machine.loops.size(), true);
  chunkStart_ = 0;

  for (u32 block = 0; block < machine.blocks.size(); ++block) prepareBlock(block);
  gatherEdgeInputs();
  startFunction();
  for (u32 block = machine.blocks.size(); block-- > 0;) selectBlock(block);

  std::ranges::reverse(machine.insts);
  u32 first = 0;
  for (MachineBlock& block : machine.blocks) {
    block.firstInst = first;
    first += block.instCount;
  }
  for (Operand& operand : machine.operands) {
    if (operand.is(Operand::Kind::Reg)) operand.id = index(resolve(operand.vreg()));
  }
  for (VReg& value : machine.valueLists) value = resolve(value);
}

VReg Selector::resolve(VReg reg) const {
  while (index(reg) < aliases_.size() && aliases_[index(reg)] != kNoVReg) reg = aliases_[index(reg)];
  return reg;
}

void Selector::prepareBlock(u32 number) {
  MachineBlock& block = machine_->blocks[number];
  block.firstParam = machine_->valueLists.size();
  u32 effects = 0;
  for (const Value value : function_->instsOf(block.source)) {
    const Inst& inst = def(value);
    values_[index(value)].effectsBefore = effects;
    effects += hasTrait(inst.op, ir::kEffect) || inst.has(ir::kVolatile) ? 1 : 0;
    if (inst.op == Op::Phi && useCount(value) != 0) machine_->valueLists.push_back(reg(value));
    if (inst.op == Op::Call) {
      machine_->hasCalls = true;
      if (block.loop != kNone) loopHoldsConstants_[block.loop] = false;
    }
  }
  block.paramCount = machine_->valueLists.size() - block.firstParam;
}

/// Turns the phis' inputs into a list for each edge.
void Selector::gatherEdgeInputs() {
  MachineFunction& machine = *machine_;
  if (machine.valueLists.empty()) return;
  struct Arrival {
    u32 target;
    ir::BlockId source;
    u32 firstArgument;
  };
  std::vector<Arrival> arrivals;
  u32 total = machine.valueLists.size();
  for (const MachineBlock& block : machine.blocks) {
    for (MachineEdge& edge : std::span(machine.edges).subspan(block.firstEdge, block.edgeCount)) {
      edge.firstArgument = total;
      total += machine.blocks[edge.target].paramCount;
      if (total != edge.firstArgument) arrivals.push_back({edge.target, block.source, edge.firstArgument});
    }
  }
  machine.valueLists.resize(total);
  edgeInputs_.resize(total);
  std::ranges::sort(arrivals, {}, &Arrival::target);

  // Unreachable blocks have no edge, and are named by phis all the same.
  std::vector<u32> firstArgumentFrom(function_->blocks.size(), kNone);
  for (std::size_t next = 0; next < arrivals.size();) {
    const u32 block = arrivals[next].target;
    for (; next < arrivals.size() && arrivals[next].target == block; ++next)
      firstArgumentFrom[arrivals[next].source] = arrivals[next].firstArgument;
    for (u32 i = 0; i < machine.blocks[block].paramCount; ++i) {
      const Inst& phi = def(Value{index(machine.paramsOf(block)[i])});
      const std::span<const Value> inputs = function_->operands(phi);
      for (std::size_t k = 0; k < inputs.size(); ++k) {
        const u32 first = firstArgumentFrom[function_->incomingBlocks(phi)[k]];
        if (first != kNone) edgeInputs_[first + i] = inputs[k];
      }
    }
  }
}

void Selector::closeChunk() {
  std::reverse(machine_->insts.begin() + chunkStart_, machine_->insts.end());
  chunkStart_ = machine_->insts.size();
}

void Selector::selectBlock(u32 number) {
  MachineFunction& machine = *machine_;
  const MachineBlock& block = machine.blocks[number];
  block_ = constantHome_ = number;
  if (block.loop != kNone && loopHoldsConstants_[block.loop]) {
    const Loop& loop = machine.loops[block.loop];
    const MachineBlock& header = machine.blocks[loop.header];
    if (loop.end - loop.header <= kMaxBlocksToHoldConstants && 4 * block.frequency >= header.frequency) {
      constantHome_ = numbers_[cfg_.immediateDominator(header.source)];
    }
  }

  const std::size_t start = machine.insts.size();
  const std::span<const Value> values = function_->instsOf(block.source);
  for (position_ = values.size(); position_-- > 0;) {
    root_ = values[position_];
    const Inst& inst = def(root_);
    if ((!isWanted(root_) && !opt::mustRun(inst)) || aliases_[index(root_)] != kNoVReg) continue;
    selectShared(inst);
    if (!function_->locations.empty()) {
      for (MachineInst& made : std::span(machine.insts).subspan(chunkStart_))
        made.location = function_->locationOf(root_);
    }
    closeChunk();
    if (position_ + 1 < values.size()) continue;

    const u32 home = std::exchange(constantHome_, number);
    for (const MachineEdge& edge : machine.edgesOf(number)) {
      for (u32 i = 0; i < machine.blocks[edge.target].paramCount; ++i) {
        machine.valueLists[edge.firstArgument + i] =
            phiInput(edgeInputs_[edge.firstArgument + i], classOf(machine.paramsOf(edge.target)[i]));
      }
    }
    constantHome_ = home;
    closeChunk();
  }
  selectBlockStart(block.source);
  closeChunk();
  if (number == 0) {
    selectEntry();
    closeChunk();
  }
  machine.blocks[number].instCount = machine.insts.size() - start;
}

void Selector::selectShared(const Inst& inst) {
  switch (inst.op) {
    case Op::Phi:
    case Op::Param:
    case Op::CallResult: return;
    case Op::Br: emit(kJump, {successor(0)}); return;
    case Op::Pin:
    case Op::Freeze: return define(root_, reg(inst.args[0]));
    case Op::Flag: return define(root_, part(inst.args[0], 0, classOf(root_)));
    default: return select(inst);
  }
}

bool Selector::canAbsorb(Value value) const {
  const Inst& inst = def(value);
  if (useCount(value) != 1 || inst.block != def(root_).block) return false;
  return inst.op != Op::Load || values_[index(value)].effectsBefore == values_[index(root_)].effectsBefore;
}

bool Selector::directlyPrecedes(Value value) const {
  const std::span<const Value> values = function_->instsOf(def(root_).block);
  for (u32 position = position_; position-- > 0;) {
    const Value before = values[position];
    if (before == value) return true;
    if (def(before).op != Op::Flag && useCount(before) != 0) break;
  }
  return false;
}

bool Selector::inSameLoop(Value value) const {
  return !isConstant(value) &&
         machine_->blocks[numbers_[def(value).block]].loop == machine_->blocks[block_].loop;
}

VReg Selector::newReg(u8 regClass) {
  machine_->vregs.push_back({regClass});
  return static_cast<VReg>(machine_->vregs.size() - 1);
}

VReg Selector::reg(Value value) {
  if (isConstant(value)) return constantReg(value, classOf(value));
  if (!std::exchange(values_[index(value)].wanted, true))
    machine_->vregs[index(value)].regClass = classOf(value);
  return VReg{index(value)};
}

/// A constant's register, whose instruction the caller adds next.
VReg Selector::makeConstant(u8 regClass) {
  machine_->vregs.push_back({regClass, static_cast<u32>(machine_->constants.size()), constantHome_});
  return static_cast<VReg>(machine_->vregs.size() - 1);
}

VReg Selector::constantReg(Value constant, u8 regClass) {
  for (const VReg known : values_[index(constant)].parts) {
    const VRegInfo& info = machine_->vregs[index(known)];
    if (known != kNoVReg && info.home == constantHome_ && info.regClass == regClass) return known;
  }
  const VReg made = makeConstant(regClass);
  if (def(constant).op == Op::Undef) {
    emit(kUndef, {defOf(made)});
  } else {
    materialize(made, def(constant));
  }
  machine_->constants.push_back(machine_->insts.back());
  machine_->insts.pop_back();
  values_[index(constant)].parts = {made, values_[index(constant)].parts[0]};
  return made;
}

VReg Selector::constantReg(u16 opcode, Operand source, u8 regClass, u32 aux) {
  // Rules ask for the same few constants again and again, so the latest are worth a search.
  const std::vector<MachineInst>& known = machine_->constants;
  for (const MachineInst& inst : std::span(known).last(std::min<std::size_t>(known.size(), 16))) {
    const std::span<const Operand> operands = machine_->operandsOf(inst);
    const VRegInfo& info = machine_->vregs[operands[0].id];
    if (inst.opcode == opcode && inst.aux == aux && operands.size() == 2 && operands[1].is(source.kind) &&
        operands[1].id == source.id && operands[1].value == source.value && info.home == constantHome_ &&
        info.regClass == regClass) {
      return operands[0].vreg();
    }
  }
  const VReg made = makeConstant(regClass);
  machine_->constants.push_back(machine_->makeInst(opcode, std::array{defOf(made), source}, aux));
  return made;
}

void Selector::define(Value value, VReg reg) {
  if (index(reg) != index(value)) aliases_[index(value)] = reg;
}

VReg Selector::part(Value value, unsigned which, u8 regClass) {
  ValueState& state = values_[index(value)];
  if (!std::exchange(state.wanted, true)) machine_->vregs[index(value)].regClass = classOf(value);
  if (state.parts[which] == kNoVReg) state.parts[which] = newReg(regClass);
  return state.parts[which];
}

MachineInst& Selector::emitList(u16 opcode, std::span<const Operand> operands, u32 aux) {
  return machine_->insts.emplace_back(machine_->makeInst(opcode, operands, aux));
}

Operand Selector::addressOperand(const Inst& inst, i64 offset) {
  if (inst.op == Op::Global)
    return {.kind = Operand::Kind::Global, .id = inst.imm, .value = inst.constant() + offset};
  u32& number = slotNumbers_[inst.imm];
  if (number == kNone) {
    number = machine_->slots.size();
    machine_->slots.push_back(function_->slots[inst.imm]);
  }
  return {.kind = Operand::Kind::Slot, .id = number, .value = inst.constant() + offset};
}

std::vector<Value> Selector::callResults() const {
  std::vector<Value> results;
  for (const Value value : function_->instsOf(def(root_).block).subspan(position_ + 1)) {
    if (def(value).op == Op::Call || def(value).op == Op::Assembly) break;
    if (def(value).op == Op::CallResult) results.push_back(value);
  }
  return results;
}

Value Selector::callReturnedBy(const Inst& ret) const {
  const std::span<const Value> block = function_->instsOf(ret.block);
  std::span<const Value> results = function_->operands(ret);
  for (std::size_t i = block.size() - 1; i-- > 0;) {
    const Inst& inst = def(block[i]);
    if (inst.op == Op::CallResult) {
      if (results.empty() || results.back() != block[i]) break;
      results = results.first(results.size() - 1);
    } else if (useCount(block[i]) != 0) {
      return inst.op == Op::Call && results.empty() ? block[i] : ir::kNoValue;
    }
  }
  return ir::kNoValue;
}

void Selector::noRule(const Inst& inst) const {
  internalError(cat("no rule selects ", spelling(inst.op), " of type ", ir::spell(inst.type)));
}

}  // namespace lockstep::isel
