#include "targets/x86/finish/template.h"

#include "jit/ir/assembly.h"
#include "jit/support/failure.h"

namespace lockstep::targets::x86 {
namespace {

using Argument = Instruction::Argument;

/// The modifiers that ask for a register of a size: from 1 byte on for general ones, and from 16 for vectors.
constexpr std::string_view kGeneralSizes = "bwkq";
constexpr std::string_view kVectorSizes = "xtg";

// Each of these gives nothing for a modifier that does not suit it.

std::string spellRegister(const Argument& argument, char modifier, bool isIntel) {
  const bool isGeneral = argument.reg < Xmm0;
  const std::size_t log2 = (isGeneral ? kGeneralSizes : kVectorSizes).find(modifier);
  const unsigned size = log2 != std::string_view::npos ? (isGeneral ? 1 : 16) << log2
                        : modifier == 'a'              ? 8
                                                       : argument.size;
  std::string name = registerName(argument.reg, size);
  if (modifier == 'h') {
    if (!isGeneral || hardwareNumber(argument.reg) >= 4) return {};
    name = cat('%', "acdb"[hardwareNumber(argument.reg)], 'h');
  }
  if (isIntel || modifier == 'V') name.erase(0, 1);
  if (modifier == 'a') return isIntel ? cat('[', name, ']') : cat('(', name, ')');
  if (modifier == 'A') return isIntel ? name : '*' + name;
  return modifier == 0 || std::string_view("bwkqxtghVP").find(modifier) != std::string_view::npos ? name : "";
}

std::string spellImmediate(const PlacedOperand& operand, char modifier, bool isIntel) {
  const bool isSymbol = !operand.symbol.empty();
  std::string bare = isSymbol ? operand.symbol : cat(operand.argument.value);
  switch (modifier) {
    case 'a': return !isSymbol ? bare : isIntel ? cat("[rip + ", bare, ']') : bare + "(%rip)";
    case 'n': return isSymbol ? "" : cat(static_cast<i64>(-static_cast<u64>(operand.argument.value)));
    case 'c':
    case 'l':
    case 'p':
    case 'P': return bare;
    case 0:
    case 'b':
    case 'h':
    case 'w':
    case 'k':
    case 'q': return (!isIntel ? "$" : isSymbol ? "offset " : "") + bare;
    default: return {};
  }
}

std::string spellMemory(PlacedOperand operand, char modifier, bool isIntel) {
  Argument& address = operand.argument;
  if (modifier != 0 && std::string_view("bhwkqaHP").find(modifier) == std::string_view::npos) return {};
  if (modifier == 'P' && !operand.symbol.empty()) return operand.symbol;
  if (modifier == 'H') address.value += 8;
  if (modifier == 'H' && !operand.symbol.empty()) operand.symbol += "+8";
  const std::string segment = !ir::isSegment(address.space)
                                  ? ""
                                  : cat(isIntel ? "" : "%", address.space == ir::kFsSpace ? "fs:" : "gs:");
  if (!isIntel) return segment + printAddress(address, operand.symbol, false);
  if (!operand.symbol.empty()) return cat(segment, "[rip + ", operand.symbol, ']');
  std::string text = cat(segment, '[', registerName(address.reg, 8).substr(1));
  if (address.index != isel::kNoReg)
    append(text, " + ", 1 << address.scaleLog2, '*', registerName(address.index, 8).substr(1));
  if (address.value != 0) append(text, address.value > 0 ? " + " : " ", address.value);
  return text + ']';
}

std::string spell(const PlacedOperand& operand, std::string_view modifier, bool isIntel) {
  if (modifier.size() > 1) return {};
  const char letter = modifier.empty() ? '\0' : modifier[0];
  switch (operand.argument.kind) {
    case Argument::Kind::Register: return spellRegister(operand.argument, letter, isIntel);
    case Argument::Kind::Immediate: return spellImmediate(operand, letter, isIntel);
    case Argument::Kind::Memory: return spellMemory(operand, letter, isIntel);
  }
  __builtin_unreachable();
}

}  // namespace

std::string expandTemplate(std::string_view text, bool isIntel,
                           std::span<const std::optional<PlacedOperand>> operands, u64 unique) {
  using enum ir::TemplatePiece::Kind;
  std::string out;
  // Between `$(` and `$)` there is a variant for each dialect.
  std::optional<unsigned> variant;
  for (const ir::TemplatePiece& piece : ir::splitTemplate(text)) {
    if (piece.text == "$(" || piece.text == "$)" || (piece.text == "$|" && variant)) {
      variant =
          piece.text == "$)" ? std::nullopt : std::optional(piece.text == "$(" ? 0 : variant.value_or(0) + 1);
      continue;
    }
    if (variant.value_or(isIntel ? 1 : 0) != (isIntel ? 1 : 0) || (piece.text == "$$" && isIntel)) continue;
    std::string spelled;
    switch (piece.kind) {
      case Text: spelled = piece.text; break;
      case Escape: spelled = piece.modifier == "$" || piece.modifier == "|" ? piece.modifier : ""; break;
      case Special:
        spelled = piece.modifier == "uid"       ? cat(unique)
                  : piece.modifier == "comment" ? "#"
                  : piece.modifier == "private" ? ".L"
                                                : "";
        break;
      case Operand:
        if (const auto& operand = piece.operand < operands.size() ? operands[piece.operand] : std::nullopt)
          spelled = spell(*operand, piece.modifier, isIntel);
    }
    if (spelled.empty()) unsupported(cat("inline assembly with the operand ", piece.text.substr(0, 40)));
    out += spelled;
  }
  return out;
}

}  // namespace lockstep::targets::x86
