#include "targets/gcn/target.h"

#include "targets/gcn/abi.h"
#include "targets/gcn/code.h"
#include "targets/gcn/code_object_format.h"
#include "targets/gcn/expansions.h"
#include "targets/gcn/object_format.h"
#include "targets/gcn/resources.h"
#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {
namespace {

class Generator final : public isel::GpuGenerator {
 public:
  Generator(const isel::Globals& globals, const isel::Target& target, const TargetSpec& spec)
      : GpuGenerator(globals, target),
        target_(target),
        isa_(instructionSetOf(spec)),
        expansions_(target, globals, isa_),
        selector_(globals, target.legality.layout, spec) {}

  Expansions& expander() override { return expansions_; }

  /// The simulator runs a group of any size, but hardware must have registers for all its waves.
  const isel::RegisterFile* fewerRegisters() override {
    // The last eight that a call keeps are left for the frame's address and for spilled scalars.
    const u32 count = vgprsForGroup(largestGroup_) / 16 * 16 - 8;
    if (target_.environment.linking == ir::Linking::InMemory || count >= kAllocatableVgprs) return nullptr;
    isel::RegisterFile& file = narrowFiles_.try_emplace(count, target_.registers).first->second;
    file.classes[kVgpr].units.remove(kV0 + count, kAllocatableVgprs - count);
    return &file;
  }

  void finish(isel::MachineFunction& machine, isel::Emission& emission) override {
    if (info_.isKernel) emission.code.alignment = format::kKernelAlignment;
    emission.hasOwnConvention =
        info_.hasOwnConvention && target_.environment.linking != ir::Linking::InMemory;
    Code code = linearise(machine, info_, isa_, emission);
    insertWaits(code);
    assemble(code, emission);
  }

 private:
  void selectPrepared(ir::Function& function, const isel::GpuContext& context,
                      isel::MachineFunction& machine) override {
    info_ = selector_.selectFunction(function, context, machine);
    largestGroup_ = info_.isKernel  ? info_.kernel.largestGroup()
                    : context.calls ? context.calls->largestGroup
                                    : 0;
  }

  const isel::Target& target_;
  const InstructionSet& isa_;
  Expansions expansions_;
  Selector selector_;
  FunctionInfo info_;
  u32 largestGroup_ = 0;
  std::map<u32, isel::RegisterFile> narrowFiles_;  // By the count of vector registers.
};

std::string_view nameOf(u16 opcode) {
  constexpr std::string_view kPseudoNames[] = {
      "branch.scc",    "branch.mask",    "restore.exec",  "return",          "call",
      "slot.address",  "global.address", "pair.constant", "flat.descriptor", "buffer.descriptor",
      "load.incoming", "store.outgoing", "shift.lanes",   "set.denormals",   "stack.end"};
  if (opcode < kFirstInstruction) return kPseudoNames[opcode - isel::kFirstTargetOpcode];
  return rows()[opcode - kFirstInstruction].name;
}

class Target final : public isel::Target {
 public:
  explicit Target(const TargetSpec& spec) : spec_(spec) {
    legality.layout = spec.dataLayout();
    abi = std::make_unique<Abi>();
    legality.maxOffset = kMaxBufferOffset;
    legality.stackAlignLog2 = floorLog2(kStackAlignment);
    legality.hasCrossLane = environment.hasLaunchRecords = true;
    environment.singleDenormals = isel::SingleDenormals::AsFunctionAsks;
    isel::describeGpu(*this);
    using enum Op;
    legality.keep({AddCarry, SubBorrow}, opt::kI32Class);
    legality.keep({Native, AtomicRmw, CmpXchg, Shl, LShr, AShr}, opt::kI64Class);
    if (instructionSetOf(spec).has(Opcode::v_mad_u64_u32)) legality.keep({MulAddS, MulAddU}, opt::kI64Class);

    const isel::RegSet scalars = isel::RegSet::range(0, kAllocatableSgprs);
    registers.classes = {{.units = scalars, .groupAlign = 4},
                         {.units = scalars, .width = 2, .spillBytes = 8},
                         {.units = scalars, .width = 4, .spillBytes = 16},
                         {.units = isel::RegSet::range(kV0, kAllocatableVgprs), .bank = 1}};
    isel::RegSet& clobbered = registers.clobbers[isel::kCallClobbers];
    clobbered.add(0, kFirstKeptUnit);
    for (u32 number = 0; number < kAllocatableVgprs; ++number) {
      if (!isKeptVgpr(number)) clobbered.add(kV0 + number);
    }

    format = objectFormat(spec);
    opcodeName = nameOf;
  }

  std::unique_ptr<isel::Generator> createGenerator(const isel::Globals& globals) const override {
    return std::make_unique<Generator>(globals, *this, spec_);
  }

  void provideFor(isel::KernelInfo& kernel, const isel::CallNeeds& needs) const override {
    gcn::provideFor(kernel, needs, instructionSetOf(spec_), environment.linking);
  }

 private:
  TargetSpec spec_;
};

}  // namespace

std::unique_ptr<isel::Target> createTarget(const TargetSpec& spec) { return std::make_unique<Target>(spec); }

}  // namespace lockstep::targets::gcn
