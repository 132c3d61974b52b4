#include "targets/sparc/sparc.h"

#include "isel/risc/expansions.h"
#include "targets/sparc/abi.h"
#include "targets/sparc/instructions.h"
#include "targets/sparc/object_format.h"
#include "targets/sparc/quads.h"

namespace lockstep::targets::sparc {
namespace {

using namespace isel;

class SparcGenerator : public Generator {
 public:
  SparcGenerator(const Target& target, const TargetSpec& spec)
      : expansions_(target), selector_(createSelector(spec)), finisher_(createFinisher(target, spec)) {}

  isel::Expansions& expander() override { return expansions_; }
  void select(ir::Function& function, Folder& /*folder*/, MachineFunction& machine) override {
    selector_->run(function, machine);
  }
  void finish(MachineFunction& machine, Emission& emission) override { finisher_->run(machine, emission); }

 private:
  QuadExpansions expansions_;
  std::unique_ptr<Selector> selector_;
  std::unique_ptr<risc::Finisher> finisher_;
};

class SparcTarget : public Target {
 public:
  explicit SparcTarget(const TargetSpec& spec) : spec_(spec) {
    const bool is64Bit = spec.has(kSparc64);
    const unsigned integers = opt::kI32Class | (is64Bit ? opt::kI64Class : 0);
    legality.layout = spec.dataLayout();
    risc::describeRisc(*this, is64Bit ? kV9 : kV8, spec.linking);
    abi = std::make_unique<sparc::Abi>(is64Bit ? kV9 : kV8);
    legality.minOffset = -4096;
    legality.maxOffset = 4095;
    if (isVersion9(spec)) legality.keep({Op::CmpXchg}, integers);
    legality.keep({Op::SDiv, Op::UDiv}, is64Bit ? opt::kI64Class : opt::kI32Class);
    legality.keep({Op::SAddOverflow, Op::SSubOverflow}, integers);
    legality.keep({Op::AddCarry, Op::SubBorrow}, opt::kI32Class);
    if (!is64Bit) legality.keep({Op::MulHiS, Op::MulHiU}, opt::kI32Class);
    if (spec.has(kPopc)) legality.keep({Op::Ctpop}, integers);
    if (spec.has(kVis3)) legality.keep({Op::Ctlz}, integers);
    // Below a set bit of an i32, the undefined upper half does no harm.
    if (spec.has(kVis3) && is64Bit) legality.keep({Op::Cttz}, opt::kI32Class);

    // The 32-bit ABI keeps %g5 for the system.
    const RegSet volatiles = RegSet::range(kG2, is64Bit ? 4 : 3) | RegSet::range(kO0, kArgumentRegisters);
    const RegSet general = volatiles | RegSet::range(kL0, 8 + kArgumentRegisters);
    const RegSet floats = RegSet::range(kF0, 32);
    registers.classes = {{.units = general, .spillBytes = static_cast<u8>(is64Bit ? 8 : 4)},
                         {.units = floats, .bank = 1},
                         {.units = floats, .bank = 1, .width = 2, .spillBytes = 8}};
    registers.clobbers = {{}, volatiles | floats, general | floats};
    opcodeName = [](u16 opcode) { return instructions(false).nameOf(opcode); };

    format = objectFormat(spec);
  }

  std::unique_ptr<Generator> createGenerator(const Globals& /*globals*/) const override {
    return std::make_unique<SparcGenerator>(*this, spec_);
  }

 private:
  TargetSpec spec_;
};

}  // namespace

std::unique_ptr<Target> createTarget(const TargetSpec& spec) { return std::make_unique<SparcTarget>(spec); }

}  // namespace lockstep::targets::sparc
