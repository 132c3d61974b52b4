#pragma once

#include "sim/compare/leaves.h"
#include "sim/compare/toolchain.h"
#include "sim/compare/verdict.h"

namespace lockstep::compare {

/// What one call did, in the value syntax.
struct CallResult {
  Verdict::Kind kind = Verdict::Kind::Ok;  ///< Undefined behaviour in the reference is a trap.
  std::string detail;
  std::string result;  ///< Empty if the function returns nothing.
  std::vector<std::pair<std::string, std::string>> changedBuffers;
  std::vector<std::string> buffers;  ///< The bytes of each, afterwards.
};

/// Makes one call in a worker process. A null target is the reference.
CallResult callOnce(const Setting& setting, const ir::Function& function, const Call& call,
                    const targets::TargetSpec* target, const Toolchain& toolchain,
                    std::chrono::milliseconds limit);

}  // namespace lockstep::compare
