#include "isel/risc/rows.h"

#include <algorithm>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"

namespace lockstep::isel::risc {
namespace {

/// Spreads the low bits of `value` over the bits of `mask`.
u32 deposit(u64 value, u32 mask) {
  u64 word = 0;
  while (mask != 0) {
    const unsigned first = std::countr_zero(mask);
    const unsigned length = std::countr_one(mask >> first);
    word |= (value & lowMask(length)) << first;
    value >>= length;
    mask &= ~(lowMask(length) << first);
  }
  return word;
}

u64 numberOf(const Field& field, const Operand& operand) {
  return operand.is(Operand::Kind::Phys) ? operand.reg - field.firstUnit : operand.value;
}

std::string spellPlain(const Field& field, const Operand& operand) {
  if (operand.is(Operand::Kind::Phys) || field.form == Field::Named || field.form == Field::Annul) {
    return std::string(field.names[numberOf(field, operand)]);
  }
  return cat(field.form == Field::Relative ? ".+" : "", operand.value);
}

}  // namespace

u32 Row::find(Field::Form form) const {
  for (u32 i = 0; i < count; ++i) {
    if (storage[i].field->form == form) return i;
  }
  return kNone;
}

std::string_view InstructionSet::nameOf(u16 opcode) const {
  static constexpr std::string_view kPseudoNames[] = {
      "constant",  "call",      "return",         "tailjump",  "floatconstant",
      "growstack", "copywords", "compareandswap", "jumptable", "threadlocal"};
  return opcode < kFirstRow ? kPseudoNames[opcode - kConstant] : (*this)[opcode].name;
}

u32 InstructionSet::encode(u16 opcode, std::span<const Operand> operands) const {
  const Row& row = (*this)[opcode];
  u32 word = row.fixedBits;
  for (std::size_t i = 0; i < row.count; ++i) {
    const Row::Place& place = row.storage[i];
    u64 number = numberOf(*place.field, operands[i]);
    switch (place.field->form) {
      // A field of twice the width names its register twice.
      case Field::Result: number |= number << 5; break;
      case Field::SourceOrSigned:
        number |= operands[i].is(Operand::Kind::Imm) ? u64{1} << (place.width - 1) : 0;
        break;
      case Field::Count: --number; break;
      case Field::Relative: number = (operands[i].value - branchOrigin) / 4; break;
      default: break;
    }
    word |= deposit(number, place.mask);
  }
  return word;
}

std::string InstructionSet::print(u16 opcode, std::span<const Operand> operands,
                                  const std::function<std::string(const Operand&)>& spell) const {
  const Row& row = (*this)[opcode];
  std::string out;
  std::string_view rest = row.syntax;
  for (std::size_t open = 0; (open = rest.find('{')) != std::string_view::npos;) {
    const std::size_t close = rest.find('}');
    const std::string_view inner = rest.substr(open + 1, close - open - 1);
    out += rest.substr(0, open);
    rest.remove_prefix(close + 1);

    const std::size_t letter = inner.find_first_not_of(", ");
    const auto place =
        std::ranges::find(row.places(), inner[letter], [](const Row::Place& p) { return p.field->letter; });
    const Field& field = *place->field;
    const Operand& operand = operands[place - row.places().begin()];
    if (operand.is(Operand::Kind::Phys) || operand.is(Operand::Kind::Imm)) {
      if (inner.size() > 1 && numberOf(field, operand) == 0) continue;
      append(out, inner.substr(0, letter), spellPlain(field, operand), inner.substr(letter + 1));
    } else {
      out += field.addressPart.empty() ? spell(operand) : cat(field.addressPart, '(', spell(operand), ')');
    }
  }
  return out += rest;
}

void patchWord(u8* place, u64 value, unsigned bits, bool bigEndian) {
  storeNumber(place, (loadNumber(place, 4, bigEndian) & ~lowMask(bits)) | (value & lowMask(bits)), 4,
              bigEndian);
}

}  // namespace lockstep::isel::risc
