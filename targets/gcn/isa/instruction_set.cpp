#include "targets/gcn/isa/instruction_set.h"

#include "targets/gcn/isa/instruction_sets.h"

namespace lockstep::targets::gcn {

std::string_view InstructionSet::mnemonicOf(Opcode opcode) const {
  const char* own = entries_[static_cast<u16>(opcode)].mnemonic;
  return own ? own : rowOf(opcode).name;
}

Placement InstructionSet::promoted(Placement native) const {
  constexpr u16 kVop2InVop3 = 256;
  const u16 base = native.format == Format::Vop1   ? vop1InVop3
                   : native.format == Format::Vop2 ? kVop2InVop3
                                                   : 0;
  return {Format::Vop3, static_cast<u16>(base + native.code)};
}

std::optional<Opcode> InstructionSet::nativeAt(Placement placement) const {
  const u16 number =
      placement.code < kMaxCodes ? numbers_[static_cast<u8>(placement.format)][placement.code] : 0;
  return number != 0 ? std::optional(static_cast<Opcode>(number - 1)) : std::nullopt;
}

std::optional<Opcode> InstructionSet::operationAt(Placement placement) const {
  if (const std::optional<Opcode> native = nativeAt(placement); native || placement.format != Format::Vop3)
    return native;
  for (const Format format : {Format::Vop1, Format::Vop2, Format::Vopc}) {
    const std::optional<Opcode> found =
        nativeAt({format, static_cast<u16>(placement.code - promoted({format, 0}).code)});
    if (found && !rowOf(*found).has(kOneEncoding)) return found;
  }
  return std::nullopt;
}

const InstructionSet& instructionSetOf(const TargetSpec& spec) { return describe(spec.gcnIsa); }

}  // namespace lockstep::targets::gcn
