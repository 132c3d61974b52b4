#pragma once

#include <map>

#include "sim/values/leaves.h"

namespace lockstep::compare {

using namespace values;

/// What a pointer must point to, judging by its uses.
struct Shape {
  i64 low = 0;  ///< The range that constant offsets reach.
  i64 high = 0;
  u64 stride = 0;  ///< The longest step of a variable index or of a loop.
  bool walksBackwards = false;
  bool feedsArithmetic = false;  ///< What is loaded from it is taken for an integer, and not only for bits.
  std::map<i64, ir::Type> accesses;
  std::vector<ir::Type> scalars;      ///< What those and all other accesses are made of, each type once.
  std::map<i64, u32> pointees;        ///< The shapes of the pointers that are loaded from it.
  std::vector<ir::GlobalId> callees;  ///< If it is called: the functions that would fit.
};

/// What a function and its callees say about good inputs. It is a guess; the reference is the judge.
struct Survey {
  std::vector<Shape> shapes;  ///< The first are the parameters', in order.
  std::vector<Integer> constants;
  std::vector<Integer> floatConstants;
  std::vector<unsigned> fusedWidths;  ///< Of the floats that it may multiply and add in one step.
  bool convertsToFloat = false;
  bool castsBitsToFloat = false;
  bool allowsAliasing = true;
};

/// Whether no other argument should point into this one's buffer.
bool forbidsAliasing(const ir::Attributes& attributes);

Survey survey(const Setting& setting, const ir::Function& function);

}  // namespace lockstep::compare
