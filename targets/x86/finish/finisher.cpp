#include "targets/x86/finish/finisher.h"

#include <elf.h>

#include <algorithm>

#include "isel/select/block_graph.h"
#include "targets/x86/dispatch.h"
#include "targets/x86/finish/x87_stack.h"
#include "targets/x86/select/flags.h"

namespace lockstep::targets::x86 {
namespace {

using Argument = Instruction::Argument;
using Kind = Operand::Kind;

Argument registerArgument(PhysReg reg, u8 size) {
  return {.kind = Argument::Kind::Register, .size = size, .reg = reg};
}
Argument immediate(i64 value) { return {.value = value}; }

u8 sizeFor(char letter, Details details) {
  switch (letter) {
    case 't': return details.secondSize;
    case 'b': return 1;
    case 'w': return 2;
    case 'd': return 4;
    case 'q': return 8;
    case 'x': return 16;
    default: return details.size;
  }
}

}  // namespace

void Finisher::run(MachineFunction& function, isel::Emission& emission) {
  function_ = &function;
  emission_ = &emission;
  encoder_.restart();
  bodies_.clear();
  lines_.clear();
  tables_.clear();
  marks_.clear();
  labelUses_.clear();
  openUses_.clear();
  statementCount_ = 0;
  unwinding_.steps.clear();
  unwinding_.sites.clear();
  planFrame();
  usesYmm_ = hasAvx_ && std::ranges::count(function.vregs, kYmm, &isel::VRegInfo::regClass) != 0;
  dropRepeatedCompares(function);
  landings_ = addLandings(function);
  stackifyX87(function);
  copyDispatch(function);
  const std::vector<u32> order = isel::layOutBlocks(function);
  for (std::size_t i = 0; i < order.size(); ++i)
    putBlock(order[i], i + 1 < order.size() ? order[i + 1] : kNone);
  linkOpenUses();
  sizeJumps();
  joinBodies();
  writeUnwindTables(unwinding_, function.source->handlers, emission);
}

void Finisher::putBytes(std::span<const u8> bytes, std::string text) {
  encoder_.append(bytes);
  if (emission_->wantsText) lines_.push_back({std::move(text), encoder_.size()});
}

void Finisher::put(const Instruction& instruction) {
  const u32 field = encoder_.encode(instruction);
  if (field != kNone) {
    const u32 type = instruction.count == 0   ? R_X86_64_PLT32
                     : instruction.throughGot ? R_X86_64_GOTPCREL
                                              : R_X86_64_PC32;
    emission_->refer(field, type, instruction.symbol, static_cast<i64>(field) - encoder_.size());
  }
  if (emission_->wantsText)
    lines_.push_back(
        {print(instruction, field != kNone ? emission_->spell(instruction.symbol) : ""), encoder_.size()});
}

void Finisher::put(Opcode opcode, u8 size, std::initializer_list<Argument> arguments) {
  Instruction instruction{opcode, {size}, hasAvx_ && rowOf(opcode).has(kHasVexForm)};
  for (const Argument& argument : arguments) instruction.add(argument);
  put(instruction);
}

Argument Finisher::slotArgument(u32 slot, i64 offset, u8 size) const {
  return {.kind = Argument::Kind::Memory,
          .size = size,
          .reg = slots_.reg,
          .value = slots_.offset + static_cast<i64>(slotOffsets_[slot]) + offset};
}

Argument Finisher::memoryArgument(std::span<const Operand> parts, u8 size, Instruction& instruction) const {
  const Operand& base = parts[1];
  Argument argument{Argument::Kind::Memory, size,           scaleOf(parts[0]), base.reg,
                    parts[2].reg,           parts[0].value, spaceOf(parts[0])};
  if (base.is(Kind::Slot) || base.is(Kind::Incoming)) {
    const Anchor& anchor = base.is(Kind::Slot) ? slots_ : incoming_;
    argument.reg = anchor.reg;
    argument.value += anchor.offset + base.value + (base.is(Kind::Slot) ? slotOffsets_[base.id] : 0);
  } else if (base.is(Kind::Global) || base.is(Kind::Pool)) {
    instruction.symbol = base;
    instruction.symbol.value += argument.value;
    instruction.throughGot = base.is(Kind::Global) && !emission_->globals.isInReach(base.id);
  }
  return argument;
}

Instruction Finisher::resolve(const MachineInst& inst) const {
  const Row& row = rowOf(inst.opcode);
  Instruction instruction{static_cast<Opcode>(inst.opcode), detailsOf(inst), hasAvx_ && row.has(kHasVexForm)};
  std::span<const Operand> operands = function_->operandsOf(inst);
  for (const char* letter = row.operands; *letter != 0; ++letter) {
    const Operand& operand = operands[0];
    const u8 size = sizeFor(*letter == '-' ? row.operands[0] : *letter, instruction.details);
    if (operand.is(Kind::None)) {
      instruction.add(memoryArgument(operands, size, instruction));
      operands = operands.subspan(2);
    } else if (operand.is(Kind::Spilled)) {
      instruction.add(slotArgument(operand.value, 0, size));
    } else if (operand.is(Kind::Imm)) {
      instruction.add(immediate(operand.value));
    } else if (operand.is(Kind::Global)) {
      instruction.symbol = operand;
    } else if (*letter != '-' || instruction.usesVex) {
      instruction.add(registerArgument(operand.reg, size));
    }
    operands = operands.subspan(1);
  }
  // The short VEX prefix reaches a high register only as the first source.
  auto& [result, first, second, unused] = instruction.arguments;
  if (instruction.usesVex && row.has(kCommutative) && instruction.details.size >= 16 &&
      second.kind == Argument::Kind::Register && hardwareNumber(second.reg) >= 8 &&
      hardwareNumber(first.reg) < 8) {
    std::swap(first, second);
  }
  return instruction;
}

void Finisher::putCommon(const MachineInst& inst) {
  if (inst.opcode != isel::kMove && inst.opcode != isel::kSpill && inst.opcode != isel::kReload) return;
  const u8 size = 8 << inst.aux;
  const auto argument = [&](const Operand& operand) {
    return operand.is(Kind::Slot) ? slotArgument(operand.id, 0, size) : registerArgument(operand.reg, size);
  };
  const std::span<const Operand> operands = function_->operandsOf(inst);
  put(inst.aux == kGeneral         ? Mov
      : inst.opcode == isel::kMove ? Movaps
                                   : Movups,
      size, {argument(operands[0]), argument(operands[1])});
}

void Finisher::putVectorConstant(const MachineInst& inst) {
  const std::span<const Operand> operands = function_->operandsOf(inst);
  const u8 size = detailsOf(inst).size;
  if (operands[1].is(Kind::Pool)) {
    Instruction load{Movaps, {size}, hasAvx_};
    load.add(registerArgument(operands[0].reg, size));
    load.add(memoryArgument(std::array{Operand(), operands[1], Operand()}, size, load));
    return put(load);
  }
  const bool isZero = operands[1].value == 0;
  const Argument reg = registerArgument(operands[0].reg, isZero ? 16 : size);
  if (hasAvx_) return put(isZero ? Pxor : Pcmpeqd, size, {reg, reg, reg});
  put(isZero ? Pxor : Pcmpeqd, size, {reg, reg});
}

/// The operands are a temporary, the index, and the blocks.
void Finisher::putJumpTable(const MachineInst& inst) {
  const std::span<const Operand> operands = function_->operandsOf(inst);
  isel::Piece& pool = emission_->pool;
  pool.alignment = std::max<u64>(pool.alignment, 8);
  const auto [entry, isNew] = tables_.try_emplace(inst.firstOperand, alignUp(pool.bytes.size(), 8));
  const u64 table = entry->second;
  if (isNew) pool.bytes.resize(table + 8 * (operands.size() - 2));
  for (std::size_t i = 2; isNew && i < operands.size(); ++i)
    pool.references.push_back({table + 8 * (i - 2), R_X86_64_64, emission_->function, 0, operands[i].id});

  Instruction address{Lea};
  address.add(registerArgument(operands[0].reg, 8));
  address.add(memoryArgument(std::array{memoryHeader(table, 0), Operand{Kind::Pool}, Operand()}, 8, address));
  put(address);
  put(JumpThrough, 8, {{Argument::Kind::Memory, 8, 3, operands[0].reg, operands[1].reg}});
}

void Finisher::fillWideRegisters(const MachineInst& inst) {
  const std::span<const Operand> operands = function_->operandsOf(inst);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].is(Kind::Phys)) continue;
    const u8 size = operands[i].value;
    put(MoveWide, size, {registerArgument(operands[i].reg, size), slotArgument(operands[i + 1].id, 0, size)});
  }
}

/// A last operand that is a number says how many bytes the callee pops.
void Finisher::putCall(const MachineInst& inst) {
  const u32 start = encoder_.size();
  put(resolve(inst));
  if (detailsOf(inst).secondSize == kInvokedCall)
    marks_.push_back({Mark::Kind::InvokedCall, start, encoder_.size() - start});
  if (const Operand& popped = function_->operandsOf(inst).back(); popped.is(Kind::Imm))
    put(Sub, 8, {registerArgument(Rsp, 8), immediate(popped.value)});
}

/// A jump with such a number has its stack arguments where a call would.
void Finisher::putExit(const MachineInst& inst) {
  const std::span<const Operand> operands = function_->operandsOf(inst);
  const bool hasFrame = frameBytes_ != 0 || !saved_.empty();
  // The blocks that follow still have the frame.
  if (hasFrame) {
    noteFrame({FrameStep::Kind::Remember});
    inst.opcode == TailJump&& operands.back().is(Kind::Imm) ? putSlidingEpilogue(operands.back().value)
                                                            : putEpilogue();
  }
  inst.opcode == Ret&& poppedBytes_ != 0 ? put(Ret, 8, {immediate(poppedBytes_)}) : put(resolve(inst));
  if (hasFrame) noteFrame({FrameStep::Kind::Restore});
}

void Finisher::putInst(const MachineInst& inst, std::span<const MachineInst> rest) {
  const std::span<const Operand> operands = function_->operandsOf(inst);
  const Details details = detailsOf(inst);
  if (inst.opcode == Call || inst.opcode == Ret || inst.opcode == TailJump) {
    if (usesYmm_ && !details.hasYmmOperands) put(Vzeroupper, 0, {});
    fillWideRegisters(inst);
  }
  switch (inst.opcode) {
    case Branch: return;
    case VectorConstant: return putVectorConstant(inst);
    case JumpThrough: return putJumpTable(inst);
    case Recast:
      if (operands[0].reg != operands[1].reg)
        put(Movaps, 16, {registerArgument(operands[0].reg, 16), registerArgument(operands[1].reg, 16)});
      return;
    case GrowStack: return putGrowStack(operands[0].reg, operands[1].reg);
    case ThreadAddress: return putThreadAddress(operands);
    case Assembly: return putAssembly(inst);
    case TailJump:
    case Ret: return putExit(inst);
    case Call: return putCall(inst);
    case Mov:
      if (operands[1].is(Kind::Imm) && operands[1].value == 0 && !readsFlags(rest)) {
        return put(Xor, 4, {registerArgument(operands[0].reg, 4), registerArgument(operands[0].reg, 4)});
      }
      break;
    case Sum:
      if (operands[0].reg == operands[1].reg) break;
      if (operands[2].is(Kind::Spilled)) {
        put(Mov, 8, {registerArgument(operands[0].reg, 8), registerArgument(operands[1].reg, 8)});
        break;
      }
      return put(Lea, details.size,
                 {registerArgument(operands[0].reg, details.size),
                  {Argument::Kind::Memory, 0, 0, operands[1].reg, operands[2].reg,
                   operands[2].is(Kind::Imm) ? operands[2].value : 0}});
    default: break;
  }
  put(resolve(inst));
}

void Finisher::putAll(std::span<const MachineInst> insts) {
  for (std::size_t i = 0; i < insts.size(); ++i) {
    if (insts[i].location != 0) marks_.push_back({Mark::Kind::Location, encoder_.size(), insts[i].location});
    if (insts[i].opcode < isel::kFirstTargetOpcode) {
      putCommon(insts[i]);
    } else {
      putInst(insts[i], insts.subspan(i + 1));
    }
  }
}

void Finisher::putBlock(u32 block, u32 next) {
  Body body{block,
            encoder_.size(),
            0,
            static_cast<u32>(lines_.size()),
            static_cast<u32>(emission_->code.references.size()),
            static_cast<u32>(marks_.size())};
  if (block == 0) putPrologue();
  const std::span<const MachineInst> insts = function_->instsOf(block);
  putAll(insts);
  body.end = encoder_.size();

  const std::span<const Operand> targets = function_->operandsOf(insts.back());
  if (insts.back().opcode == isel::kJump) body.otherwise.target = targets[0].id;
  if (insts.back().opcode == Branch) {
    const auto frequencyTo = [&](u32 target) {
      return std::ranges::find(function_->edgesOf(block), target, &isel::MachineEdge::target)->frequency;
    };
    // With two jumps, the likelier target gets the first.
    const bool inverts = targets[0].id == next ||
                         (targets[1].id != next && frequencyTo(targets[1].id) > frequencyTo(targets[0].id));
    body.condition = inverts ? negated(detailsOf(insts.back()).condition) : detailsOf(insts.back()).condition;
    body.taken.target = targets[inverts ? 1 : 0].id;
    body.otherwise.target = targets[inverts ? 0 : 1].id;
  }
  if (body.otherwise.target == next) body.otherwise.target = kNone;
  bodies_.push_back(body);
}

}  // namespace lockstep::targets::x86
