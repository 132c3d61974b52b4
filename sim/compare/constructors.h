#pragma once

#include "sim/values/leaves.h"

namespace lockstep::compare {

using namespace values;

/// Finds the constructors that must run before a call. The others are left out, so that one which needs the
/// C++ library does not make every function of its module unsupported.
class Constructors {
 public:
  explicit Constructors(const ir::Module& module);

  /// Those that share a mutable variable with what `roots` reach, or with one another, in the order they run.
  std::vector<ir::GlobalId> neededBy(std::span<const ir::GlobalId> roots) const;
  /// The same for a function and the globals that this call gives it.
  std::vector<ir::GlobalId> neededBy(ir::GlobalId function, const Call& call) const;

 private:
  struct Constructor {
    ir::GlobalId id;
    std::vector<ir::GlobalId> variables;
  };

  const ir::Module& module_;
  std::vector<Constructor> all_;
};

}  // namespace lockstep::compare
