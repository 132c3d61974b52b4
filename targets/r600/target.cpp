#include "targets/r600/target.h"

#include <cstring>

#include "isel/kernel_arguments.h"
#include "targets/r600/selector.h"

namespace lockstep::targets::r600 {
namespace {

constexpr u32 kRel32 = 4;  // R_AMDGPU_REL32

constexpr u32 kFirstArgumentByte = 36;

/// A generic pointer is a global address. Those below the first global memory stand for local memory.
class Dispatcher final : public isel::GenericDispatcher {
 public:
  using GenericDispatcher::GenericDispatcher;

 private:
  Value toGeneric(Value local) override {
    return f_.keep({.op = Op::Or, .type = ir::kI32, .args = {local, f_.constant(ir::kI32, kLocalBytes)}});
  }
  Value toLocal(Value generic) override { return f_.bitAnd(generic, kLocalBytes - 1); }
  Value isLocal(Value generic) override { return f_.icmp(Cond::Ult, generic, 2 * kLocalBytes); }
};

class Expansions final : public isel::Expansions {
 public:
  Value expand(opt::Folder& f, const Inst& inst) override {
    if (inst.op != Op::AddrSpaceCast) return isel::Expansions::expand(f, inst);
    if (inst.type.isVector() || inst.imm == isel::kLocalSpace) return ir::kNoValue;
    return inst.space == isel::kLocalSpace ? f.bitAnd(inst.args[0], kLocalBytes - 1) : inst.args[0];
  }
};

class Generator final : public isel::Generator {
 public:
  Generator(const isel::Globals& globals, const ir::DataLayout& layout)
      : globals_(globals), selector_(globals, layout) {}

  opt::Expander& expander() override { return expansions_; }

  void select(ir::Function& function, opt::Folder& folder, isel::MachineFunction& machine) override {
    if (function.callConv == ir::CallConv::Kernel) {
      std::swap(function, spare_);
      isel::loadKernelArguments(folder, globals_, kFirstArgumentByte, spare_, function);
    }
    if (isel::makesLocalPointersGeneric(function)) {
      std::swap(function, spare_);
      Dispatcher(folder).run(spare_, function);
    }
    info_ = selector_.selectFunction(function, machine);
  }

  void finish(isel::MachineFunction& machine, isel::Emission& emission) override {
    r600::finish(machine, info_, emission);
  }

 private:
  const isel::Globals& globals_;
  Expansions expansions_;
  Selector selector_;
  ir::Function spare_;
  FunctionInfo info_;
};

std::string_view nameOf(u16 opcode) {
  constexpr std::string_view kPseudoNames[] = {"load", "store", "store.field", "branch", "return"};
  return opcode < kFirstAlu ? kPseudoNames[opcode - isel::kFirstTargetOpcode]
                            : kAluRows[opcode - kFirstAlu].mnemonic;
}

class Target final : public isel::Target {
 public:
  explicit Target(const TargetSpec& spec) {
    traits.layout = spec.dataLayout();
    traits.resultRegisters = kArgumentUnits;
    traits.maxOffset = kMaxFetchOffset;
    traits.sufficientAlignLog2 = 2;
    traits.stackAlignLog2 = floorLog2(kFrameAlignment);
    traits.hasCalls = false;
    traits.isGpu = true;
    traits.dspControl = opt::DspControl::Local;
    using enum Op;
    isel::keepBasicOperations(traits, opt::kI32Class);
    traits.keep({SMin, SMax, UMin, UMax, Abs, Ctpop, Ctlz, Cttz, Bswap, BitReverse, Fshl, Fshr, MulHiS,
                 MulHiU, SBfe, UBfe, UDiv},
                opt::kI32Class);

    registers.classes = {{.units = isel::RegSet::range(0, kUnitCount) -
                                   isel::RegSet::range(kStoreIndex, kFirstArgument - kStoreIndex)}};
    format = {.machine = 224,
              .flags = 0xb,
              .explicitAddends = false,
              .absolute32 = kAbs32,
              .relative32 = kRel32,
              .comment = ";"};
    opcodeName = nameOf;
  }

  std::unique_ptr<isel::Generator> createGenerator(const isel::Globals& globals) const override {
    return std::make_unique<Generator>(globals, traits.layout);
  }

  bool relocate(u32 type, u8* place, u64 address, u64 value) const override {
    if (type != kAbs32 && type != kRel32) return false;
    if (type == kRel32) value -= address;
    std::memcpy(place, &value, 4);
    return true;
  }
};

}  // namespace

std::unique_ptr<isel::Target> createTarget(const TargetSpec& spec) { return std::make_unique<Target>(spec); }

}  // namespace lockstep::targets::r600
