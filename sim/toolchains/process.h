#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lockstep/error.h"

namespace lockstep::sim {

struct Finished {
  bool succeeded = false;
  std::string ending;  ///< Otherwise, such as `Segmentation fault`.
  std::string output;
  std::string messages;
};

/// The `name-N` on the PATH with the preferred N, or else the highest, or else `name`.
std::string newestVersion(const std::string& name, unsigned preferred = 0);

/// Runs a program of the PATH on `input`, with no shell. Unless `seconds` is 0, its processor time is limited
/// to them and its memory to `bytes`. Neither it nor what it starts outlives the call, or this process.
Result<Finished> runCommand(std::vector<std::string> words, std::string_view input, unsigned seconds,
                            std::uint64_t bytes = std::uint64_t{4} << 30, std::string_view attachment = {});
/// Where the program finds the attachment.
inline constexpr std::string_view kAttachmentPath = "/dev/fd/3";

}  // namespace lockstep::sim
