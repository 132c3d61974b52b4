#pragma once

#include "jit/ir/builder.h"

namespace lockstep::ir {

/// Builds instructions in the middle of a sealed function's blocks.
///
/// Within a block, values are numbered in the order in which they run. So new ones are appended for now, and
/// `finish` renumbers the whole function in one pass. Until then, every value keeps its number and `order`
/// lists only the old instructions.
class Inserter : public Builder {
 public:
  explicit Inserter(Function& function);

  /// What is built from now on goes directly before or after `anchor`, an old instruction in a block, and
  /// has its source line. At one place, instructions run in the order of their making. Phis always lead
  /// their block and the terminator ends it.
  void moveBefore(Value anchor) { moveTo(anchor, false); }
  void moveAfter(Value anchor) { moveTo(anchor, true); }

  /// Seals the function again. Returns each value's new number, by its old one.
  std::vector<Value> finish();

 private:
  /// The values from `first` to the next run's go to one place.
  struct Run {
    u32 first;
    u32 place;  // Twice the anchor's number, plus 1 for after it.
  };

  void moveTo(Value anchor, bool isAfter);
  std::vector<Value> sequence() const;

  Function& function_;
  std::vector<Run> runs_;
};

}  // namespace lockstep::ir
