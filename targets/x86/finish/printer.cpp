#include "jit/support/strings.h"
#include "targets/x86/instructions.h"

namespace lockstep::targets::x86 {
namespace {

using Argument = Instruction::Argument;

char suffix(unsigned size) { return "bwlq"[floorLog2(size)]; }

/// AT&T's syntax trades the names of a subtraction or division and its reverse, unless the result goes on
/// top.
Opcode spelledAs(const Instruction& instruction) {
  constexpr std::pair<Opcode, Opcode> kReverses[] = {
      {Fsub, Fsubr}, {Fsubp, Fsubrp}, {Fdiv, Fdivr}, {Fdivp, Fdivrp}};
  for (const auto& [plain, reversed] : kReverses) {
    if (instruction.arguments[0].reg == St0) break;
    if (instruction.opcode == plain) return reversed;
    if (instruction.opcode == reversed) return plain;
  }
  return instruction.opcode;
}

std::string_view x87Suffix(const Instruction& instruction) {
  if (instruction.arguments[0].kind != Argument::Kind::Memory) return "";
  const unsigned size = instruction.details.size;
  if (instruction.opcode == Fild || instruction.opcode == Fisttp) return size == 4 ? "l" : "ll";
  return size == 4 ? "s" : size == 8 ? "l" : "t";
}

std::string mnemonic(const Instruction& instruction) {
  const Details details = instruction.details;
  switch (instruction.opcode) {
    case Cdq: return "cltd";
    case CopyString: return "rep movsb";
    case Cqo: return "cqto";
    case Set: return cat("set", spelling(details.condition));
    case Cmov: return cat("cmov", spelling(details.condition), suffix(details.size));
    case Movzx: return cat("movz", suffix(details.secondSize), suffix(details.size));
    case Movsx:
    case Movsxd: return cat("movs", suffix(details.secondSize), suffix(details.size));
    default: break;
  }
  const Row& row = rowOf(spelledAs(instruction));
  std::string name = cat(row.has(kLocked) ? "lock " : instruction.usesVex ? "v" : "", row.name);
  for (char& letter : name) letter |= 0x20;
  if (row.has(kOnX87)) return cat(name, x87Suffix(instruction));
  return row.has(kVector | kNoSuffix) ? name : name + suffix(details.size);
}

}  // namespace

std::string printAddress(const Argument& argument, std::string_view symbol, bool throughGot) {
  if (argument.reg == isel::kNoReg && argument.index == isel::kNoReg)
    return cat(symbol, throughGot ? "@GOTPCREL" : "", "(%rip)");
  std::string text = argument.value != 0 ? cat(argument.value, '(') : "(";
  if (argument.reg != isel::kNoReg) text += registerName(argument.reg, 8);
  if (argument.index != isel::kNoReg)
    append(text, ',', registerName(argument.index, 8), ',', 1 << argument.scaleLog2);
  return text + ')';
}

std::string registerName(PhysReg reg, unsigned size) {
  const unsigned number = hardwareNumber(reg);
  if (isX87(reg)) return cat("%st(", number, ')');
  if (reg >= Xmm0) return cat(size == 64 ? "%zmm" : size == 32 ? "%ymm" : "%xmm", number);
  if (number >= 8) return cat("%r", number, std::array{"b", "w", "d", ""}[floorLog2(size)]);
  const std::string_view word = std::string_view("axcxdxbxspbpsidi").substr(2 * number, 2);
  if (size == 1) return cat('%', number < 4 ? word.substr(0, 1) : word, 'l');
  return cat('%', size == 8 ? "r" : size == 4 ? "e" : "", word);
}

std::string_view spelling(Condition condition) {
  return std::array{
      "o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"}[static_cast<u8>(
      condition)];
}

std::string print(const Instruction& instruction, std::string_view symbol) {
  std::string text = mnemonic(instruction);
  if (isTransfer(instruction.opcode) && instruction.count == 0)
    return cat(instruction.opcode == Call ? "callq " : "jmp ", symbol, "@PLT");
  for (unsigned i = instruction.count; i-- > 0;) {
    const Argument& argument = instruction.arguments[i];
    append(text, i + 1 == instruction.count ? " " : ", ", isTransfer(instruction.opcode) ? "*" : "");
    switch (argument.kind) {
      case Argument::Kind::Register: text += registerName(argument.reg, argument.size); break;
      case Argument::Kind::Immediate: append(text, '$', argument.value); break;
      case Argument::Kind::Memory:
        if (ir::isSegment(argument.space)) text += argument.space == ir::kFsSpace ? "%fs:" : "%gs:";
        text += printAddress(argument, symbol, instruction.throughGot);
        break;
    }
  }
  const Row& row = rowOf(instruction.opcode);
  return row.has(kOnX87) && row.has(kReadsFlags) ? text + ", %st" : text;
}

}  // namespace lockstep::targets::x86
