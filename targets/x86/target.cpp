#include "targets/x86/target.h"

#include "targets/x86/expansions.h"
#include "targets/x86/finish/finisher.h"
#include "targets/x86/object_format.h"
#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {
namespace {

class Generator final : public isel::Generator {
 public:
  Generator(const TargetSpec& spec, const isel::Globals& globals)
      : expansions_(spec.has(kAvx2)),
        selector_(spec, globals),
        finisher_(spec.has(kAvx2)),
        globals_(globals) {}

  opt::Expander& expander() override { return expansions_; }
  void select(ir::Function& function, opt::Folder& /*folder*/, MachineFunction& machine) override {
    selector_.run(function, machine);
    reserveFrameRegisters(globals_, machine);
  }
  void finish(MachineFunction& machine, isel::Emission& emission) override {
    finisher_.run(machine, emission);
  }

 private:
  Expansions expansions_;
  Selector selector_;
  Finisher finisher_;
  const isel::Globals& globals_;
};

opt::Traits traitsOf(const TargetSpec& spec) {
  using namespace opt;
  Traits traits{
      .layout = spec.dataLayout(),
      .narrowestBits = 8,
      .registerBits = 64,
      .vectorBits = spec.has(kAvx2) ? 256U : 128U,
      .resultRegisters = 3,
      .minOffset = -(1 << 29),
      .maxOffset = 1 << 29,
      .sufficientAlignLog2 = 0,
      .stackAlignLog2 = 4,
      .hasTailCalls = true,
      .passesByValOnStack = true,
      .vaListBytes = 24,
      .hasCLibrary = true,
      .hasThreads = true,
      .threadLocals = spec.linking == Linking::InMemory ? ThreadLocals::Emulated : ThreadLocals::Native,
      .stackGuard = StackGuard::Segment,
      .probesStack = true,
      .hasSegments = true,
      .hasUnwinding = true,
      .hasPrefetch = true,
      .dspControl = DspControl::HostThread};
  isel::keepBasicOperations(traits, kIntClass);
  traits.keep({Op::JumpTable}, kVoidClass);
  traits.keep({Op::AtomicRmw, Op::CmpXchg, Op::StackAlloc}, kIntClass);
  traits.keep({Op::AddCarry, Op::SubBorrow, Op::SAddOverflow, Op::SSubOverflow, Op::Bitcast}, kIntClass);
  traits.keep({Op::UDiv, Op::SDiv, Op::URem, Op::SRem, Op::Ctlz, Op::Cttz, Op::Bswap, Op::Fshl, Op::Fshr,
               Op::SMulOverflow, Op::UMulOverflow},
              kI32Class | kI64Class);
  traits.keep({Op::MulHiS, Op::MulHiU}, kI64Class);
  if (spec.has(kPopcnt)) traits.keep({Op::Ctpop}, kI32Class | kI64Class);

  traits.keep({Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Select, Op::Freeze, Op::ZExt, Op::SExt,
               Op::Bitcast, Op::Load, Op::Store, Op::ExtractElement, Op::InsertElement, Op::SignBits},
              kVecClass);
  traits.keep({Op::SMin, Op::SMax, Op::UMin, Op::UMax, Op::Abs}, kV8Class | kV16Class | kV32Class);
  traits.keep({Op::SAddSat, Op::UAddSat, Op::SSubSat, Op::USubSat}, kV8Class | kV16Class);
  traits.keep({Op::Mul}, kV16Class | kV32Class);
  traits.keep({Op::MulHiS, Op::MulHiU}, kV16Class);
  traits.keep({Op::MulHalves}, kV64Class);
  traits.keep({Op::Average, Op::PackS, Op::PackU, Op::SumProducts, Op::SumDistances, Op::LookUpBytes},
              kVecClass);

  traits.keep({Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FNeg, Op::FAbs, Op::FSqrt, Op::FRound, Op::FPExt,
               Op::FPTrunc, Op::Select, Op::Freeze, Op::Bitcast, Op::Load, Op::Store},
              kFloatClass | kFvecClass);
  traits.keep({Op::FCmp}, kFloatClass);
  traits.keep({Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FNeg, Op::FAbs, Op::FSqrt, Op::FPExt, Op::FCmp,
               Op::Select, Op::Freeze},
              kF80Class);
  traits.keep({Op::ExtractElement, Op::InsertElement}, kFvecClass);
  if (spec.has(kAvx2)) traits.keep({Op::Intrinsic}, kV32Class | kV64Class | kFvecClass);
  if (spec.has(kFma)) traits.keep({Op::Fma}, kFloatClass | kFvecClass);
  if (spec.has(kFma)) traits.keep({Op::FPTrunc}, kI16Class | kV16Class);
  return traits;
}

class Target final : public isel::Target {
 public:
  explicit Target(const TargetSpec& spec) : spec_(spec), convention_(spec) {
    traits = traitsOf(spec);
    traits.abi = &convention_;
    const isel::RegSet vectors = isel::RegSet::range(Xmm0, 16);
    const isel::RegSet extendeds = isel::RegSet::range(St0, kX87Registers);
    registers.classes = {{.units = isel::RegSet::range(0, Rsp), .spillBytes = 8},
                         {.units = vectors, .bank = 1, .spillBytes = 16},
                         {.units = vectors, .bank = 1, .spillBytes = static_cast<u8>(traits.vectorBits / 8)},
                         {.units = extendeds, .bank = 2, .spillBytes = 16}};
    registers.clobbers[isel::kCallClobbers] = isel::RegSet::range(0, Rbx) | vectors | extendeds;
    format = objectFormat();
    opcodeName = [](u16 opcode) { return rowOf(opcode).name; };
  }

  std::unique_ptr<isel::Generator> createGenerator(const isel::Globals& globals) const override {
    return std::make_unique<Generator>(spec_, globals);
  }

 private:
  TargetSpec spec_;
  Convention convention_;
};

}  // namespace

std::unique_ptr<isel::Target> createTarget(const TargetSpec& spec) { return std::make_unique<Target>(spec); }

}  // namespace lockstep::targets::x86
