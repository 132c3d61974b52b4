#pragma once

#include "sim/compare/cases.h"
#include "sim/compare/verdict.h"

namespace lockstep::compare {

/// No invented input takes more stack in the reference, when the target is a GPU.
inline constexpr u32 kGpuStackBytes = 112 << 10;

/// The cases for one function under one data layout.
struct Plan {
  ir::GlobalId function = kNone;
  std::vector<Case> cases;
  /// The reference's own verdict. With no cases, it says why there are none.
  Verdict reference;
  /// Calls with undef, poison or the barest buffers. Only the reference can tell what they show.
  std::vector<Case> variations;
};

/// One plan for each function that has `; run:` lines, or for `only`. A line whose call is undefined is an
/// error.
Result<std::vector<Plan>> planRunLines(const Setting& setting, std::string_view text, ir::GlobalId only);

/// The functions that the module defines, in the order of its text, or `only`.
std::vector<ir::GlobalId> definitionsOf(const ir::Module& module, ir::GlobalId only);
/// One plan for each function, with up to `count` inputs that have a defined outcome.
std::vector<Plan> planInputs(const Setting& setting, u32 count, u64 seed,
                             std::span<const ir::GlobalId> functions);
inline std::vector<Plan> planInputs(const Setting& setting, u32 count, u64 seed, ir::GlobalId only) {
  return planInputs(setting, count, seed, definitionsOf(setting.module, only));
}

/// Tells calls apart, whatever their buffers' names.
u64 fingerprint(const Call& call);

/// The reference has no addresses, so to be compared like a machine it is lent some.
Addresses lentAddresses(Place::Kind kind, std::size_t count);

/// A verdict on this call, with its input spelled out.
Verdict failedCall(const Setting& setting, const ir::Function& function, const Case& failed,
                   Verdict::Kind kind, std::string detail);
Verdict mismatch(const Setting& setting, const ir::Function& function, const Case& failed,
                 Difference difference);

}  // namespace lockstep::compare
