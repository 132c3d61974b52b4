#include "targets/mips/mips.h"

#include <algorithm>
#include <tuple>

#include "isel/risc/expansions.h"
#include "targets/mips/abi.h"
#include "targets/mips/instructions.h"
#include "targets/mips/object_format.h"

namespace lockstep::targets::mips {
namespace {

using namespace isel;

/// Leaves rotations and misaligned words to the selector.
class MipsExpansions : public risc::RiscExpansions {
 public:
  MipsExpansions(const Target& target, const TargetSpec& spec, ControlReads& reads)
      : RiscExpansions(target), spec_(spec), reads_(reads) {}

  Value expand(Folder& f, const Inst& inst) override {
    const bool isRotation = (inst.op == Op::Fshl || inst.op == Op::Fshr) && inst.args[0] == inst.args[1];
    const bool isWhole = (inst.op == Op::Load || inst.op == Op::Store) && inst.memoryBits == 0;
    const Type type = inst.op == Op::Store ? f.typeOf(inst.args[1]) : inst.type;
    if ((isRotation || isWhole) && type == ir::kI32) return ir::kNoValue;
    const Value saturated = spec_.has(kDsp) ? saturateScalar(f, inst, spec_, reads_) : ir::kNoValue;
    return saturated != ir::kNoValue ? saturated : RiscExpansions::expand(f, inst);
  }

 private:
  const TargetSpec& spec_;
  ControlReads& reads_;
};

class MipsGenerator : public Generator {
 public:
  MipsGenerator(const Target& target, const TargetSpec& spec, const Globals& globals)
      : spec_(spec),
        reads_(globals.moduleOf(0)),
        expansions_(target, spec, reads_),
        selector_(createSelector(spec, reads_)),
        finisher_(createFinisher(target)) {}

  isel::Expansions& expander() override { return expansions_; }
  unsigned packVectors(ir::Function& function, Folder& folder, unsigned needs) override {
    if (!spec_.has(kDsp) || !hasPackedVectors(function)) return needs;
    std::swap(function, spare_);
    return mips::packVectors(folder, spare_, function, spec_, reads_);
  }
  void select(ir::Function& function, Folder& /*folder*/, MachineFunction& machine) override {
    selector_->run(function, machine);
  }

  void finish(MachineFunction& machine, Emission& emission) override {
    finisher_->run(machine, emission);
    // A linker finds the rest of a high half's addend in the next low half.
    std::ranges::sort(emission.code.references, {},
                      [](const Reference& r) { return std::tuple(r.global, r.addend, r.type, r.offset); });
  }

 private:
  const TargetSpec& spec_;
  ControlReads reads_;
  ir::Function spare_;
  MipsExpansions expansions_;
  std::unique_ptr<Selector> selector_;
  std::unique_ptr<risc::Finisher> finisher_;
};

class MipsTarget : public Target {
 public:
  explicit MipsTarget(const TargetSpec& spec) : spec_(spec) {
    const bool hasDsp = spec.has(kDsp);
    legality.layout = spec.dataLayout();
    risc::describeRisc(*this, kO32, spec.linking);
    abi = std::make_unique<mips::Abi>(legality.layout.bigEndian());
    legality.hasMultiplySubtract = true;
    legality.minOffset = -0x8000;
    legality.maxOffset = 0x7fff;
    environment.dspControl = spec.has(kDspR2) ? DspControl::Hardware
                             : hasDsp         ? DspControl::Revision1
                                              : DspControl::Global;
    legality.keep(
        {Op::SDiv, Op::UDiv, Op::SRem, Op::URem, Op::MulHiS, Op::MulHiU, Op::Ctlz, Op::Bswap, Op::CmpXchg},
        opt::kI32Class);
    legality.keep({Op::MulAddS, Op::MulAddU}, opt::kI64Class);

    // $1 and $24 are the finisher's own.
    const RegSet general = RegSet::range(kV0, kT8 - kV0) | RegSet::of({kT9, kFp});
    const RegSet accumulators = RegSet::range(kAc0, hasDsp ? 4 : 1);
    const RegSet floats = RegSet::range(kF0, 16);
    const RegSet all = general | floats | accumulators;
    registers.classes = {{.units = general},
                         {.units = floats, .bank = 1},
                         {.units = floats, .bank = 1, .spillBytes = 8},
                         {.units = accumulators, .bank = 2, .spillBytes = 8}};
    registers.clobbers = {{}, all - kCalleeSaved, all, RegSet::of({kAc0})};
    opcodeName = [](u16 opcode) { return instructions().nameOf(opcode); };

    format = objectFormat(spec);
  }

  std::unique_ptr<Generator> createGenerator(const Globals& globals) const override {
    return std::make_unique<MipsGenerator>(*this, spec_, globals);
  }

 private:
  TargetSpec spec_;
};

}  // namespace

std::unique_ptr<Target> createTarget(const TargetSpec& spec) { return std::make_unique<MipsTarget>(spec); }

}  // namespace lockstep::targets::mips
