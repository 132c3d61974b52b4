#pragma once

#include "sim/wave/gcn/step_builder.h"

namespace lockstep::sim::wave::gcn {

class GcnProgram final : public Program {
 public:
  GcnProgram(Text text, const isa::InstructionSet& set)
      : text_(text), set_(set), byWord_(text.bytes.size() / 4), builder_(set) {}

  std::unique_ptr<Wave> createWave() override;
  void takeApproximations(Approximations& counts) override;

  /// Traps if there is no instruction that can run.
  const Step& at(u64 address, u8 lanes) {
    const u64 word = std::rotr(address - text_.address, 2);  // A misaligned address is then out of range too.
    const Step* known = word < byWord_.size() ? byWord_[word] : nullptr;
    return known && known->lanes == lanes ? *known : decode(address, lanes);
  }
  bool holds(u64 address) const { return address - text_.address < text_.bytes.size(); }
  u64 textAddress() const { return text_.address; }
  const isa::InstructionSet& instructionSet() const { return set_; }

 private:
  const Step& decode(u64 address, u8 lanes);

  Text text_;
  const isa::InstructionSet& set_;
  std::vector<const Step*> byWord_;
  StepBuilder builder_;
};

class GcnWave final : public Wave {
 public:
  explicit GcnWave(GcnProgram& program) : program_(program) {}

  void prepare(const KernelStart& kernel, const WavePosition& position) override;
  void start(const Extent& group) override;
  Status run(u32 steps) override;
  u64 programCounter() const override { return state_.next; }
  Mask activeLanes() const override { return state_.exec(); }
  Mask predicate() const override { return kAllLanes; }
  u64 fingerprint() const override;

  /// The scalar registers that start with words of the arguments, and the address of the first word.
  struct Preloaded {
    Operand first = 0;
    u32 count = 0;
    u64 address = 0;
  };

  const Preloaded& preloaded() const { return preloaded_; }
  State& state() { return state_; }
  const Step& nextStep() { return program_.at(state_.next, state_.lanes); }

 private:
  void setUserRegisters(const KernelStart& kernel);
  const Step& follow(const Step* last);
  void runIndexed(const Step& step);

  State state_;
  GcnProgram& program_;
  const WavePosition* position_ = nullptr;
  isa::KernelConfig config_;
  Preloaded preloaded_;
  u64 entry_ = 0;
  bool isDecoding_ = false;
  std::array<u32, kScalarCount> firstScalars_{};
  std::array<Row, 3> firstVgprs_;
  u32 firstVgprCount_ = 0;
};

/// Each wave's private memory lies at an offset from here, which flat_scratch at first counted in 256 bytes.
constexpr u64 scratchBase(u64 textAddress) { return textAddress & ~u64{255}; }
/// The first two words of its descriptor.
constexpr u64 scratchDescriptor(u64 textAddress, const isa::InstructionSet& set) {
  return scratchBase(textAddress) | u64{1} << (set.hasTwoSwizzleBits ? 62 : 63);
}

}  // namespace lockstep::sim::wave::gcn
