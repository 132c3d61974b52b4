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

/// Runs a program of the PATH on `input`, with no shell. Unless `seconds` is 0, its processor time is limited
/// to them and its memory to `bytes`. Neither it nor what it starts outlives the call, or this process.
Result<Finished> runCommand(std::vector<std::string> words, std::string_view input, unsigned seconds,
                            std::uint64_t bytes = std::uint64_t{4} << 30);

}  // namespace lockstep::sim
