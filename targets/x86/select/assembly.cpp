// A statement's machine operands follow its own: three for memory, none for a flag or a named register, and
// one for any other. After them comes a definition for each register that it clobbers.
#include <algorithm>
#include <set>

#include "jit/support/failure.h"
#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {
namespace {

using isel::defOf;
using isel::RegSet;
using isel::useOf;
using Kind = Statement::Operand::Kind;

/// A statement with more operands has no registers to spare for indices.
constexpr std::size_t kMaxOperandsWithIndices = 6;
constexpr RegSet kGenerals = RegSet::range(0, Rsp);
constexpr RegSet kVectors = RegSet::range(Xmm0, 16);

}  // namespace

/// The allocator may give one value one register for all of its uses. That is wrong where the statement
/// overwrites one of them, and goes on reading the others.
VReg Selector::ownCopy(Value value) {
  const u8 regClass = classOf(value);
  return make({regClass == kGeneral ? Mov : Movups, 8U << regClass}, reg(value));
}

/// The most registers of a bank that the operands take at once.
unsigned Selector::registersNeeded(std::span<const Operand> operands, const RegSet& bank) const {
  RegSet fixed;
  std::set<u32> read;
  unsigned early = 0;
  unsigned late = 0;
  for (const Operand& operand : operands) {
    if (!operand.is(Operand::Kind::Reg) ||
        (isel::Selector::classOf(operand.vreg()) == kGeneral) != bank.has(Rax))
      continue;
    if (operand.has(isel::kFixed)) {
      fixed.add(operand.value);
    } else if (operand.isUse()) {
      read.insert(operand.id);
    } else {
      ++(operand.has(isel::kEarly) ? early : late);
    }
  }
  return fixed.size() + early + std::max<unsigned>(read.size(), late);
}

VReg Selector::assembly(const Inst& inst) {
  const Statement& statement = statements_[inst.imm];
  RegSet inputs;
  RegSet outputs;
  unsigned ties = 0;
  for (const Statement::Operand& operand : statement.operands) {
    if (operand.kind != Kind::Register) continue;
    if (operand.reg != isel::kNoReg) {
      RegSet& taken = operand.isOutput ? outputs : inputs;
      if (taken.has(operand.reg))
        unsupported(cat("inline assembly with two operands in ", registerName(operand.reg, operand.bytes)));
      taken.add(operand.reg);
    }
    ties += operand.tied != kNone ? 1 : 0;
  }
  const RegSet fixed = inputs | outputs | statement.clobbers;
  // Nothing else may be in a fixed register while the statement runs.
  const auto fixedDef = [&](VReg made, PhysReg place) {
    return defOf(made).fixedTo(place).with(inputs.has(place) ? 0 : isel::kEarly);
  };
  const auto isOverwritten = [&](const Statement::Operand& input) {
    if (input.reg == isel::kNoReg)
      return input.tied != kNone && (ties > 1 || fixed.size() != 0 || statement.operands[input.tied].isEarly);
    return statement.clobbers.has(input.reg) ||
           std::ranges::any_of(statement.operands, [&](const Statement::Operand& it) {
             return it.isEarly && it.reg == input.reg;
           });
  };

  const std::vector<Value> results = callResults();
  auto result = results.begin();
  auto value = body().operands(inst).begin();
  std::vector<Operand> operands;
  std::vector<u32> positions;
  std::vector<std::pair<Value, Condition>> flags;
  for (const Statement::Operand& operand : statement.operands) {
    positions.push_back(operands.size());
    const Value given = operand.takesValue() ? *value++ : operand.givesValue() ? *result++ : ir::kNoValue;
    switch (operand.kind) {
      case Kind::Named: break;
      case Kind::Flag: flags.emplace_back(given, operand.condition); break;
      case Kind::ReturnAddress:
        appendAddress(operands, {{.kind = Operand::Kind::Incoming, .value = -8}});
        break;
      case Kind::Immediate:
        operands.push_back(def(given).op == Op::Const ? isel::imm(def(given).constant())
                                                      : addressOperand(def(given)));
        break;
      case Kind::Memory: {
        const bool mayIndex =
            statement.operands.size() + statement.clobbers.size() <= kMaxOperandsWithIndices;
        Address address = mayIndex || isConstant(given) ? addressOf(given) : Address{useOf(reg(given))};
        address.space = operand.space;
        appendAddress(operands, address);
        break;
      }
      case Kind::Register:
        if (operand.isOutput) {
          operands.push_back(operand.reg != isel::kNoReg
                                 ? fixedDef(reg(given), operand.reg)
                                 : defOf(reg(given)).with(operand.isEarly ? isel::kEarly : 0));
          break;
        }
        operands.push_back(useOf(isOverwritten(operand) ? ownCopy(given) : reg(given)));
        if (operand.reg != isel::kNoReg) {
          operands.back() = operands.back().fixedTo(operand.reg);
        } else if (operand.tied != kNone) {
          Operand& output = operands[positions[operand.tied]];
          output = defOf(output.vreg()).tiedTo(operands.size() - 1);
        }
    }
  }
  (statement.clobbers - outputs).forEach([&](PhysReg place) {
    operands.push_back(fixedDef(newReg(place < Xmm0 ? kGeneral : kXmm), place));
  });

  fixedRegisters_ = fixedRegisters_ | fixed;
  generalsNeeded_ = std::max(generalsNeeded_, registersNeeded(operands, kGenerals));
  if (registersNeeded(operands, kVectors) > kVectors.size())
    unsupported("inline assembly that needs more registers than there are");
  machine().hasCalls |= statement.alignsStack;
  if (statement.needsFramePointer) machine().framePointer = Rbp;
  emitList(Assembly, operands, inst.imm).clobbers = statement.usesX87 ? kX87Clobbers : 0;
  for (const auto& [flag, condition] : flags) {
    if (isWanted(flag)) define(flag, make({Set, 1, 0, condition}));
  }
  return isel::kNoVReg;
}

void Selector::checkFrameRegisters() const {
  unsigned available = kGenerals.size();
  for (const PhysReg reserved : {machine().framePointer, machine().basePointer}) {
    if (reserved == isel::kNoReg) continue;
    if (fixedRegisters_.has(reserved))
      unsupported(
          cat("inline assembly or a call that uses ", registerName(reserved, 8), ", which this frame needs"));
    --available;
  }
  if (generalsNeeded_ > available) unsupported("inline assembly that needs more registers than there are");
}

}  // namespace lockstep::targets::x86
