#include "targets/x86/target.h"

#include "targets/x86/abi.h"
#include "targets/x86/expansions.h"
#include "targets/x86/finish/finisher.h"
#include "targets/x86/object_format.h"
#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {
namespace {

class Generator final : public isel::Generator {
 public:
  Generator(const isel::Target& target, const TargetSpec& spec, const isel::Globals& globals)
      : expansions_(target, spec.has(kAvx2), statements_),
        selector_(spec, globals, statements_),
        finisher_(spec.has(kAvx2), statements_),
        globals_(globals) {}

  isel::Expansions& expander() override { return expansions_; }
  void select(ir::Function& function, opt::Folder& /*folder*/, MachineFunction& machine) override {
    selector_.run(function, machine);
    reserveFrameRegisters(globals_, machine);
    selector_.checkFrameRegisters();
  }
  void finish(MachineFunction& machine, isel::Emission& emission) override {
    finisher_.run(machine, emission);
  }
  void makeIfunc(ir::GlobalId resolver, isel::Emission& emission) override {
    finisher_.makeIfunc(resolver, emission);
  }

 private:
  Statements statements_;
  Expansions expansions_;
  Selector selector_;
  Finisher finisher_;
  const isel::Globals& globals_;
};

opt::Legality legalityOf(const TargetSpec& spec) {
  using namespace opt;
  Legality legality{.layout = spec.dataLayout(),
                    .narrowestBits = 8,
                    .registerBits = 64,
                    .vectorBits = spec.has(kAvx2) ? 256U : 128U,
                    .minOffset = -(1 << 29),
                    .maxOffset = 1 << 29,
                    .sufficientAlignLog2 = 0,
                    .stackAlignLog2 = 4,
                    .hasPrefetch = true,
                    .hasScaledIndex = true};
  isel::keepBasicOperations(legality, kIntClass);
  legality.keep({Op::JumpTable}, kVoidClass);
  legality.keep({Op::Pin}, kI1Class | kIntClass | kVecClass | kFloatClass | kFvecClass | kF80Class);
  legality.keep({Op::AtomicRmw, Op::CmpXchg, Op::StackAlloc}, kIntClass);
  legality.keep({Op::AddCarry, Op::SubBorrow, Op::SAddOverflow, Op::SSubOverflow, Op::Bitcast}, kIntClass);
  legality.keep({Op::UDiv, Op::SDiv, Op::URem, Op::SRem, Op::Ctlz, Op::Cttz, Op::Bswap, Op::Fshl, Op::Fshr,
                 Op::SMulOverflow, Op::UMulOverflow},
                kI32Class | kI64Class);
  legality.keep({Op::MulHiS, Op::MulHiU}, kI64Class);
  if (spec.has(kPopcnt)) legality.keep({Op::Ctpop}, kI32Class | kI64Class);

  legality.keep({Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Select, Op::Freeze, Op::ZExt, Op::SExt,
                 Op::Bitcast, Op::Load, Op::Store, Op::ExtractElement, Op::InsertElement, Op::SignBits},
                kVecClass);
  legality.keep({Op::SMin, Op::SMax, Op::UMin, Op::UMax, Op::Abs}, kV8Class | kV16Class | kV32Class);
  legality.keep({Op::SAddSat, Op::UAddSat, Op::SSubSat, Op::USubSat}, kV8Class | kV16Class);
  legality.keep({Op::Mul}, kV16Class | kV32Class);
  legality.keep({Op::MulHiS, Op::MulHiU}, kV16Class);
  legality.keep({Op::MulHalves}, kV64Class);
  legality.keep({Op::Average, Op::PackS, Op::PackU, Op::SumProducts, Op::SumDistances, Op::LookUpBytes},
                kVecClass);

  legality.keep({Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FNeg, Op::FAbs, Op::FSqrt, Op::FRound, Op::FPExt,
                 Op::FPTrunc, Op::Select, Op::Freeze, Op::Bitcast, Op::Load, Op::Store},
                kFloatClass | kFvecClass);
  legality.keep({Op::FCmp}, kFloatClass);
  legality.keep({Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FNeg, Op::FAbs, Op::FSqrt, Op::FPExt, Op::FCmp,
                 Op::Select, Op::Freeze},
                kF80Class);
  legality.keep({Op::ExtractElement, Op::InsertElement}, kFvecClass);
  if (spec.has(kAvx2)) legality.keep({Op::Intrinsic}, kV32Class | kV64Class | kFvecClass);
  if (spec.has(kFma)) legality.keep({Op::Fma}, kFloatClass | kFvecClass);
  if (spec.has(kFma)) legality.keep({Op::FPTrunc}, kI16Class | kV16Class);
  return legality;
}

isel::Environment environmentOf(const TargetSpec& spec) {
  using isel::ThreadLocals;
  return {.cLibrary = isel::CLibrary::Whole,
          .hasLibgcc = true,
          .hasUnwinding = true,
          .stackGuard = isel::StackGuard::Thread,
          .dspControl = isel::DspControl::HostThread,
          .hasThreads = true,
          .hasPairAtomics = true,
          .memoryModel = isel::MemoryModel::TotalStoreOrder,
          .threadLocals = spec.linking == Linking::InMemory ? ThreadLocals::Emulated : ThreadLocals::Native,
          .hasIfuncs = true};
}

class Target final : public isel::Target {
 public:
  explicit Target(const TargetSpec& spec) : spec_(spec) {
    legality = legalityOf(spec);
    environment = environmentOf(spec);
    abi = std::make_unique<Abi>(spec);
    const isel::RegSet vectors = isel::RegSet::range(Xmm0, 16);
    const isel::RegSet extendeds = isel::RegSet::range(St0, kX87Registers);
    registers.classes = {
        {.units = isel::RegSet::range(0, Rsp), .spillBytes = 8},
        {.units = vectors, .bank = 1, .spillBytes = 16},
        {.units = vectors, .bank = 1, .spillBytes = static_cast<u8>(legality.vectorBits / 8)},
        {.units = extendeds, .bank = 2, .spillBytes = 16}};
    registers.clobbers[isel::kCallClobbers] = isel::RegSet::range(0, Rbx) | vectors | extendeds;
    registers.clobbers.resize(kX87Clobbers + 1, extendeds);
    format = objectFormat();
    opcodeName = [](u16 opcode) { return rowOf(opcode).name; };
  }

  std::unique_ptr<isel::Generator> createGenerator(const isel::Globals& globals) const override {
    return std::make_unique<Generator>(*this, spec_, globals);
  }

 private:
  TargetSpec spec_;
};

}  // namespace

std::unique_ptr<isel::Target> createTarget(const TargetSpec& spec) { return std::make_unique<Target>(spec); }

}  // namespace lockstep::targets::x86
