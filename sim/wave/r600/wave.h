#pragma once

#include <map>

#include "sim/wave/r600/kernel_code.h"
#include "sim/wave/wave.h"

namespace lockstep::sim::wave::r600 {

class R600Program final : public Program {
 public:
  explicit R600Program(Text text) : text_(text) {}

  std::unique_ptr<Wave> createWave() override;
  KernelCode& kernelAt(u64 entry, unsigned gprCount);

 private:
  Text text_;
  std::map<u64, KernelCode> kernels_;
};

/// A step is a control instruction, or a bundle or fetch of its clause.
class R600Wave final : public Wave {
 public:
  explicit R600Wave(R600Program& program) : program_(program) {}

  void prepare(const KernelStart& kernel, const WavePosition& position) override;
  void start(const Extent& group) override;
  Status run(u32 steps) override;
  u64 programCounter() const override { return entry_ + u64{8} * place_; }
  Mask activeLanes() const override { return state_.active; }
  Mask predicate() const override { return state_.predicate; }
  u64 fingerprint() const override;

  u64 entry() const { return entry_; }
  u32 gprCount() const { return gprCount_; }
  State& state() { return state_; }
  /// The control instruction that is next or under way.
  const Step& nextStep() { return clause_ ? *clause_ : code_->step(next_, place_); }
  /// Which of its bundles or fetches is next, if it is under way.
  std::optional<u32> placeInClause() const { return clause_ ? std::optional(nextInClause_) : std::nullopt; }

 private:
  struct Loop {
    Mask entered;
    std::size_t depth;  // Of `masks_`.
    Mask broken = 0;
    Mask idle = 0;  // Those that broke out or continued.
  };

  void enterClause(const Step& step);
  Status stepInClause();
  Status perform(const isa::Control& control);
  void branch(const isa::Control& control);
  void checkStack() const;
  void push();
  Mask saved(unsigned count) const;
  void pop(unsigned count);
  Loop& innermostLoop();
  void startLoop(const isa::Control& control);
  void leaveIteration(const isa::Control& control);
  void endIteration(const isa::Control& control);

  State state_{};
  R600Program& program_;
  KernelCode* code_ = nullptr;
  const WavePosition* position_ = nullptr;
  const Step* clause_ = nullptr;
  u64 entry_ = 0;
  u32 place_ = 0;
  u32 next_ = 0;
  u32 nextInClause_ = 0;
  u32 gprCount_ = 0;
  u32 stackSize_ = 0;
  std::vector<Mask> masks_;
  std::vector<Loop> loops_;
};

}  // namespace lockstep::sim::wave::r600
