#pragma once

#include "jit/ir/module.h"
#include "sim/toolchains/process.h"

namespace lockstep::llc {

using sim::Finished;

/// Why llc failed.
struct Complaint {
  /// Unsupported if llc lacks the syntax or an intrinsic, and else Internal. The cause holds no address or
  /// place, so that like failures read alike.
  Error error;
  ir::GlobalId function = kNone;  ///< The one at fault, if llc says.
};

/// One for each error in the messages, and at least one. `text` is the module as llc read it.
std::vector<Complaint> complaintsOf(const Finished& failed, const ir::Module& module, std::string_view text);

/// The functions that `-global-isel-abort=2` says went to the other selector.
std::vector<ir::GlobalId> fallbacksOf(const Finished& finished, const ir::Module& module);

/// The passes that `-opt-bisect-limit` let run, in order.
std::vector<std::string> passesOf(const Finished& finished);

}  // namespace lockstep::llc
