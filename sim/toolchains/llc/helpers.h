#pragma once

#include <optional>
#include <string>
#include <vector>

#include "targets/targets.h"

namespace lockstep::llc {

/// What a helper's definition has in front of its name, so that Lockstep's code for it never calls itself.
inline constexpr std::string_view kHelperPrefix = "helper.";

/// What decides how llc passes values to a helper.
struct HelperAbi {
  unsigned version = 0;
  bool hasSoftFloat = false;
};

/// IR that defines a routine of libgcc, libatomic or libm as llc calls it, if it is known.
std::optional<std::string> helperText(std::string_view name, const targets::TargetSpec& target,
                                      HelperAbi abi);

/// A foreign CPU's helper only passes its arguments to the host, with the address of this and its name.
inline constexpr std::string_view kHostedPrefix = "lockstep.hosted.";
/// What each such text needs beside it.
std::string_view foreignPrelude();

/// The host's side of one.
struct HostedHelper {
  static constexpr unsigned kSlotBytes = 16;

  std::string text;  ///< Defines `void @run(ptr)`, over a slot for the result and one for each argument.
  std::vector<unsigned> bytes;  ///< Of each slot's value. 0 is a pointer, or no result.
};
std::optional<HostedHelper> hostedHelper(std::string_view name, const targets::TargetSpec& target);

}  // namespace lockstep::llc
