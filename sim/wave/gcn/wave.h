#pragma once

#include <deque>

#include "sim/wave/constant_rows.h"
#include "sim/wave/gcn/step.h"
#include "targets/gcn/kernel_config.h"

namespace lockstep::sim::wave::gcn {

class GcnProgram final : public Program {
 public:
  GcnProgram(Text text, const isa::InstructionSet& set)
      : text_(text), set_(set), byWord_(text.bytes.size() / 4) {}

  std::unique_ptr<Wave> createWave() override;

  /// Traps if there is no instruction that can run.
  const Step& at(u64 address) {
    const u64 word = std::rotr(address - text_.address, 2);  // A misaligned address is then out of range too.
    return word < byWord_.size() && byWord_[word] ? *byWord_[word] : decode(address);
  }
  bool holds(u64 address) const { return address - text_.address < text_.bytes.size(); }
  u64 textAddress() const { return text_.address; }
  const isa::InstructionSet& instructionSet() const { return set_; }

 private:
  const Step& decode(u64 address);

  Text text_;
  const isa::InstructionSet& set_;
  std::vector<const Step*> byWord_;
  std::deque<Step> steps_;
  ConstantRows constants_;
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

  State& state() { return state_; }
  const Step& nextStep() { return program_.at(state_.next); }

 private:
  void setUserRegisters(const KernelStart& kernel);
  const Step& follow(const Step* last);

  State state_;
  GcnProgram& program_;
  const WavePosition* position_ = nullptr;
  isa::KernelConfig config_;
  u64 entry_ = 0;
  bool isDecoding_ = false;
  std::array<u32, isa::kZero> firstScalars_{};
};

/// Each wave's private memory lies at an offset from here, which flat_scratch counts in 256 bytes.
constexpr u64 scratchBase(u64 textAddress) { return textAddress & ~u64{255}; }
/// The first two words of its descriptor.
constexpr u64 scratchDescriptor(u64 textAddress) { return scratchBase(textAddress) | u64{1} << 63; }

}  // namespace lockstep::sim::wave::gcn
