#include "targets/r600/target.h"

#include "targets/r600/abi.h"
#include "targets/r600/expansions.h"
#include "targets/r600/object_format.h"
#include "targets/r600/selector.h"

namespace lockstep::targets::r600 {
namespace {

class Generator final : public isel::GpuGenerator {
 public:
  Generator(const isel::Globals& globals, const isel::Target& target)
      : GpuGenerator(globals, target), expansions_(target), selector_(globals, target.legality.layout) {}

  Expansions& expander() override { return expansions_; }

  void finish(isel::MachineFunction& machine, isel::Emission& emission) override {
    r600::finish(machine, info_, emission);
  }

 private:
  void selectPrepared(ir::Function& function, const isel::GpuContext& context,
                      isel::MachineFunction& machine) override {
    info_ = selector_.selectFunction(function, context, machine);
  }

  Expansions expansions_;
  Selector selector_;
  FunctionInfo info_;
};

std::string_view nameOf(u16 opcode) {
  constexpr std::string_view kPseudoNames[] = {"load", "store", "atomic", "store.field", "branch", "return"};
  return opcode < kFirstAlu ? kPseudoNames[opcode - isel::kFirstTargetOpcode]
                            : kAluRows[opcode - kFirstAlu].mnemonic;
}

class Target final : public isel::Target {
 public:
  explicit Target(const TargetSpec& spec) {
    legality.layout = spec.dataLayout();
    abi = std::make_unique<Abi>();
    legality.maxOffset = kMaxFetchOffset;
    legality.stackAlignLog2 = floorLog2(kFrameAlignment);
    environment.singleDenormals = isel::SingleDenormals::Flushed;
    isel::describeGpu(*this);

    registers.classes = {{.units = isel::RegSet::range(0, kUnitCount) -
                                   isel::RegSet::range(kStoreIndex, kFirstArgument - kStoreIndex),
                          .groupAlign = kChannels}};
    format = objectFormat(spec);
    opcodeName = nameOf;
  }

  std::unique_ptr<isel::Generator> createGenerator(const isel::Globals& globals) const override {
    return std::make_unique<Generator>(globals, *this);
  }
};

}  // namespace

std::unique_ptr<isel::Target> createTarget(const TargetSpec& spec) { return std::make_unique<Target>(spec); }

}  // namespace lockstep::targets::r600
