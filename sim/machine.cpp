#include "sim/machine.h"

#include "jit/support/strings.h"

namespace lockstep::sim {

Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target) {
  return Error(Error::Kind::Unsupported, cat("no machine runs ", target.name));
}

}  // namespace lockstep::sim
