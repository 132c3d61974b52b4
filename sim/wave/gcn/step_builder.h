#pragma once

#include <deque>

#include "sim/wave/constant_rows.h"
#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::gcn {

/// Makes instructions ready to run, and owns the steps.
class StepBuilder {
 public:
  explicit StepBuilder(const isa::InstructionSet& set) : set_(set) {}

  /// The step's `run` is null if the instruction has a modifier that is not simulated.
  Step& build(const isa::Instruction& instruction);
  /// The steps whose results may differ from the hardware's.
  std::span<const Step* const> approximate() const { return approximate_; }

 private:
  Step& start(const isa::Instruction& instruction);
  Input inputOf(const Step& step, unsigned i, u8 width);
  void selectParts(Step& step) const;
  void finish(Step& step);
  void chooseHandler(Step& step);
  LaneFunction functionOf(Step& step, Opcode opcode) const;
  bool isApproximate(const isa::Row& row) const;

  Step& part(const Step& whole, Opcode opcode, Operand result, std::initializer_list<Input> inputs,
             Field field = {});
  Step& element(const Step& whole, unsigned which);
  Input elementOf(const Step& whole, unsigned i, bool isHigh, bool isNegated);
  void joinPair(Step& whole, Step& first, Step& second);
  void join(Step& whole, std::span<Step* const> parts);
  void expandComposite(Step& step);
  void expandLoadToLocal(Step& step);

  const isa::InstructionSet& set_;
  std::deque<Step> steps_;
  ConstantRows constants_;
  std::vector<const Step*> approximate_;
};

}  // namespace lockstep::sim::wave::gcn
