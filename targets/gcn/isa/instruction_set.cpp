#include "targets/gcn/isa/instruction_set.h"

#include "targets/gcn/isa/gfx12.h"
#include "targets/gcn/isa/gfx7.h"
#include "targets/gcn/isa/gfx942.h"
#include "targets/targets.h"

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
  const bool isInRange = placement.code < (placement.format == Format::Vop3 ? kVop3Codes : kCodes);
  const u16 number = isInRange ? numbers_[slotOf(placement.format, placement.code)] : 0;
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

const InstructionSet& instructionSetOf(const TargetSpec& spec) {
  switch (spec.gcnIsa) {
    case GcnIsa::Gfx6: return kGfx6;
    case GcnIsa::Gfx7: return kGfx7;
    case GcnIsa::Gfx8: return kGfx8;
    case GcnIsa::Gfx900: return kGfx900;
    case GcnIsa::Gfx906: return kGfx906;
    case GcnIsa::Gfx908: return kGfx908;
    case GcnIsa::Gfx90a: return kGfx90a;
    case GcnIsa::Gfx942: return kGfx942;
    case GcnIsa::Gfx10: return kGfx10;
    case GcnIsa::Gfx11: return kGfx11;
    case GcnIsa::Gfx115: return kGfx115;
    case GcnIsa::Gfx12: return kGfx12;
    case GcnIsa::None: break;
  }
  internalError("the processor has no amdgcn instruction set");
}

}  // namespace lockstep::targets::gcn
