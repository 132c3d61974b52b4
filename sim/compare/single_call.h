#pragma once

#include "sim/compare/verdict.h"
#include "sim/toolchains/toolchain.h"
#include "sim/values/leaves.h"

namespace lockstep::compare {

using namespace values;

/// What one call did, in the value syntax.
struct CallResult {
  Verdict::Kind kind = Verdict::Kind::Ok;  ///< Undefined behaviour in the reference is a trap.
  std::string detail;
  std::string result;  ///< Empty if the function returns nothing.
};

/// Where the outcome of a call that returned goes, as it arrives. Each may be absent.
struct CallSinks {
  /// Gets each buffer that changed, in the value syntax and in pieces.
  std::function<void(const std::string& name, std::string_view piece)> text;
  std::function<void(u32 buffer, std::string_view bytes)> bytes;
  /// Gets the result, before any buffer.
  std::function<void(const std::string& result)> result;
};

/// Makes one call in a worker process. A null target is the reference.
CallResult callOnce(const Setting& setting, const ir::Function& function, Call call,
                    const targets::TargetSpec* target, const sim::Toolchain& toolchain,
                    std::chrono::milliseconds limit, const CallSinks& sinks = {});

}  // namespace lockstep::compare
