#include "targets/sparc/sparc.h"

#include <elf.h>

#include "isel/risc/expansions.h"
#include "jit/support/bytes.h"
#include "targets/sparc/instructions.h"
#include "targets/sparc/quads.h"

namespace lockstep::targets::sparc {
namespace {

using namespace isel;

class SparcGenerator : public Generator {
 public:
  SparcGenerator(const Target& target, const TargetSpec& spec)
      : expansions_(spec.has(kSparc64) ? kV9 : kV8),
        selector_(createSelector(spec)),
        finisher_(createFinisher(target, spec)) {}

  opt::Expander& expander() override { return expansions_; }
  void select(ir::Function& function, Folder& /*folder*/, MachineFunction& machine) override {
    selector_->run(function, machine);
  }
  void finish(MachineFunction& machine, Emission& emission) override { finisher_->run(machine, emission); }

 private:
  QuadExpansions expansions_;
  std::unique_ptr<Selector> selector_;
  std::unique_ptr<risc::Finisher> finisher_;
};

bool patchDistance(u8* place, u64 bytes, unsigned bits) {
  risc::patchWord(place, bytes >> 2, bits, true);
  return fitsSigned(bytes, bits + 2);
}

class SparcTarget : public Target {
 public:
  explicit SparcTarget(const TargetSpec& spec) : spec_(spec) {
    const bool is64Bit = spec.has(kSparc64);
    const unsigned integers = opt::kI32Class | (is64Bit ? opt::kI64Class : 0);
    traits.layout = spec.dataLayout();
    risc::setCommonTraits(traits, is64Bit ? kV9 : kV8, spec.linking);
    traits.fitsResultRegisters = is64Bit ? risc::fitsResultRegisters<kV9> : risc::fitsResultRegisters<kV8>;
    traits.quadAbi = is64Bit ? opt::QuadAbi::Doubles : opt::QuadAbi::Memory;
    traits.minOffset = -4096;
    traits.maxOffset = 4095;
    if (isVersion9(spec)) traits.keep({Op::CmpXchg}, integers);
    traits.keep({Op::SDiv, Op::UDiv}, is64Bit ? opt::kI64Class : opt::kI32Class);
    traits.keep({Op::SAddOverflow, Op::SSubOverflow}, integers);
    traits.keep({Op::AddCarry, Op::SubBorrow}, opt::kI32Class);
    if (!is64Bit) traits.keep({Op::MulHiS, Op::MulHiU}, opt::kI32Class);
    if (spec.has(kPopc)) traits.keep({Op::Ctpop}, integers);
    if (spec.has(kVis3)) traits.keep({Op::Ctlz}, integers);
    // Below a set bit of an i32, the undefined upper half does no harm.
    if (spec.has(kVis3) && is64Bit) traits.keep({Op::Cttz}, opt::kI32Class);

    // The 32-bit ABI keeps %g5 for the system.
    const RegSet volatiles = RegSet::range(kG2, is64Bit ? 4 : 3) | RegSet::range(kO0, kArgumentRegisters);
    const RegSet general = volatiles | RegSet::range(kL0, 8 + kArgumentRegisters);
    const RegSet floats = RegSet::range(kF0, 32);
    registers.classes = {{.units = general, .spillBytes = static_cast<u8>(is64Bit ? 8 : 4)},
                         {.units = floats, .bank = 1},
                         {.units = floats, .bank = 1, .width = 2, .spillBytes = 8}};
    registers.clobbers = {{}, volatiles | floats, general | floats};
    opcodeName = [](u16 opcode) { return instructions(false).nameOf(opcode); };

    format.is64Bit = is64Bit;
    format.machine = is64Bit ? EM_SPARCV9 : isVersion9(spec) ? EM_SPARC32PLUS : EM_SPARC;
    format.flags = format.machine == EM_SPARC32PLUS ? EF_SPARC_32PLUS : 0;
    format.absolute32 = R_SPARC_UA32;
    format.relative32 = R_SPARC_DISP32;
    format.absolute64 = R_SPARC_UA64;
    format.relativeCall = R_SPARC_WDISP30;
    format.comment = "!";
    if (is64Bit) format.preamble = "\t.register %g2, #scratch\n\t.register %g3, #scratch\n";
  }

  std::unique_ptr<Generator> createGenerator(const Globals& /*globals*/) const override {
    return std::make_unique<SparcGenerator>(*this, spec_);
  }

  bool relocate(u32 type, u8* place, u64 address, u64 value) const override {
    const bool isLow = !format.is64Bit || fitsUnsigned(value, 32);
    switch (type) {
      case R_SPARC_64:
      case R_SPARC_UA64: storeNumber(place, value, 8, true); return true;
      case R_SPARC_32:
      case R_SPARC_UA32: risc::patchWord(place, value, 32, true); return isLow;
      case R_SPARC_DISP32:
        risc::patchWord(place, value - address, 32, true);
        return !format.is64Bit || fitsSigned(value - address, 32);
      case R_SPARC_HI22: risc::patchWord(place, value >> 10, 22, true); return isLow;
      case R_SPARC_H44: risc::patchWord(place, value >> 22, 22, true); return fitsUnsigned(value, 44);
      case R_SPARC_M44: risc::patchWord(place, value >> 12, 10, true); return true;
      case R_SPARC_L44: risc::patchWord(place, value, 12, true); return true;
      case R_SPARC_HH22: risc::patchWord(place, value >> 42, 22, true); return true;
      case R_SPARC_HM10: risc::patchWord(place, value >> 32, 10, true); return true;
      case R_SPARC_LM22: risc::patchWord(place, value >> 10, 22, true); return true;
      case R_SPARC_13: risc::patchWord(place, value, 13, true); return fitsSigned(value, 13);
      case R_SPARC_DISP64: storeNumber(place, value - address, 8, true); return true;
      case R_SPARC_WDISP19: return patchDistance(place, value - address, 19);
      case R_SPARC_WDISP22: return patchDistance(place, value - address, 22);
      case R_SPARC_LO10: risc::patchWord(place, value, 10, true); return true;
      case R_SPARC_WPLT30:
      case R_SPARC_WDISP30: return patchDistance(place, value - address, 30) || !format.is64Bit;
      default: return false;
    }
  }

 private:
  TargetSpec spec_;
};

}  // namespace

std::unique_ptr<Target> createTarget(const TargetSpec& spec) { return std::make_unique<SparcTarget>(spec); }

}  // namespace lockstep::targets::sparc
