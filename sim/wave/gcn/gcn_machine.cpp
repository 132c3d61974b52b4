#include "sim/wave/gcn/gcn_machine.h"

#include <algorithm>

#include "jit/support/strings.h"
#include "sim/wave/gcn/state.h"
#include "targets/gcn/kernel_config.h"

namespace lockstep::sim::wave::gcn {
namespace {

constexpr u32 kLocalBytes = 65536;
constexpr u32 kSwizzleEnable = u32{1} << 31;

/// The instruction that starts at one word of the text.
struct Step {
  Handler run = nullptr;  ///< Null if there is none.
  Instruction inst;
  u8 size = 0;
  bool modified = false;
  u16 vgprsNeeded = 0;
};

Step prepare(std::span<const u8> bytes, isa::Generation generation) {
  const std::optional<isa::Decoded> decoded = isa::decode(bytes, generation);
  if (!decoded) return {};
  const Instruction& inst = decoded->instruction;
  const isa::Format format = isa::rowOf(inst.opcode).on(generation).format;
  Step step{nullptr, inst, decoded->size, hasModifiers(inst)};
  if (isa::isVectorAlu(format)) {
    step.run = vectorHandler(inst);
  } else {
    step.run = format < isa::Format::Smem ? scalarHandler(inst.opcode) : memoryHandler(inst.opcode);
  }
  const isa::Widths widths = isa::widthsOf(inst, generation);
  const auto note = [&](Operand operand, unsigned width) {
    if (isa::isVgpr(operand)) step.vgprsNeeded = std::max<u16>(step.vgprsNeeded, operand - isa::kV0 + width);
  };
  note(inst.result, widths.result);
  for (unsigned i = 0; i < inst.sources.size(); ++i) note(inst.sources[i], widths.sources[i]);
  return step;
}

class GcnMachine final : public WaveMachine {
 public:
  explicit GcnMachine(const targets::TargetSpec& target) : WaveMachine(target, 8, kLocalBytes) {}

  std::span<const Step> steps() const { return steps_; }

  /// Gives a wave its own scratch memory for this launch, as an offset from the descriptor's base.
  u32 allocateScratch(u32 bytes) {
    const u64 offset = globalMemory().allocate(bytes, 1024).value_or(0) - scratchBase();
    if (!fitsUnsigned(offset, 32)) trap("no room for scratch memory");
    return offset;
  }

 private:
  u64 scratchBase() const { return textAddress(); }

  u64 resolve(const isel::Symbol& symbol) override {
    if (symbol.name == isa::kScratchSymbols[0]) return scratchBase() & lowMask(32);
    return symbol.name == isa::kScratchSymbols[1] ? scratchBase() >> 32 | kSwizzleEnable : 0;
  }

  // Every word is decoded, since only running tells which ones start an instruction.
  void endLoad() override {
    const std::span<const u8> bytes = text();
    steps_.resize(bytes.size() / 4);
    for (std::size_t i = 0; i < steps_.size(); ++i)
      steps_[i] = prepare(bytes.subspan(4 * i), target().generation);
  }

  std::unique_ptr<Wave> createWave() override;

  std::vector<Step> steps_;
};

class GcnWave final : public Wave {
 public:
  explicit GcnWave(GcnMachine& machine) : machine_(machine) {
    state_.generation = machine.target().generation;
    for (Operand operand = isa::kZero; operand < isa::kLiteral; ++operand)
      state_.scalars[operand] = isa::inlineValue(operand, 32, state_.generation).value_or(0);
  }

  void start(const WaveStart& start) override {
    const auto config = isa::KernelConfig::unpack(start.kernel.config, state_.generation);
    address_ = state_.next = start.entry;
    if (start.group == Extent{} && config.scratch)
      scratchOffset_ = machine_.allocateScratch(config.scratchBytesPerWave);
    state_.global = MemoryPort(machine_.globalMemory());
    state_.local = MemoryPort(machine_.localMemory());
    state_.scc = false;
    state_.vgprCount = config.vgprs;
    std::fill_n(state_.scalars.begin(), isa::kExec, kJunk);
    for (u32 i = 0; i < config.vgprs; ++i) state_.vgprs[i].fill(kJunk);
    state_.setPair(isa::kExec, start.active);
    std::copy_n(start.localIds.begin(), config.localIds, state_.vgprs.begin());

    // The configuration does not say which user pair is the arguments', and LLVM's releases differ.
    for (Operand pair = 0; pair + 1U < config.userSgprs; pair += 2) state_.setPair(pair, start.arguments);
    u32* next = &state_.scalars[config.userSgprs];
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (config.groupIds[axis]) *next++ = start.group[axis];
    }
    if (config.groupSize) trap("the group-size register is not supported");
    if (config.scratch) *next = scratchOffset_;
  }

  Stop run(Budget& budget) override {
    const std::span<const Step> steps = machine_.steps();
    const u64 text = machine_.textAddress();
    state_.budget = &budget;
    state_.status = State::Status::Running;
    do {
      const u64 word = std::rotr(state_.next - text, 2);  // A misaligned address is then out of range too.
      if (word >= steps.size()) trap(cat("jump to ", Hex{state_.next}, ", outside the code"));
      const Step& step = steps[word];
      address_ = state_.next;
      if (step.run == nullptr || step.vgprsNeeded > state_.vgprCount) refuse(step);
      state_.next += step.size;
      state_.scalars[isa::kLiteral] = step.inst.literal;
      step.modified ? runModified(state_, step.inst, step.run) : step.run(state_, step.inst);
    } while (state_.status == State::Status::Running);
    return state_.status == State::Status::Finished ? Stop::Finished : Stop::Barrier;
  }

  u64 programCounter() const override { return address_; }

 private:
  [[noreturn]] void refuse(const Step& step) const {
    if (step.run != nullptr)
      trap(cat("use of v", step.vgprsNeeded - 1, " in a kernel that asked for ", state_.vgprCount,
               " registers"));
    const std::span<const u8> rest = machine_.text().subspan(address_ - machine_.textAddress());
    unknownInstruction(rest.first(std::min<std::size_t>(rest.size(), 8)));
  }

  GcnMachine& machine_;
  u64 address_ = 0;
  u32 scratchOffset_ = 0;
  State state_;
};

std::unique_ptr<Wave> GcnMachine::createWave() { return std::make_unique<GcnWave>(*this); }

}  // namespace

std::unique_ptr<WaveMachine> createMachine(const targets::TargetSpec& target) {
  return std::make_unique<GcnMachine>(target);
}

}  // namespace lockstep::sim::wave::gcn
