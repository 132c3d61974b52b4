#pragma once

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

/// Runs a program of the PATH on `input`, with no shell. Unless `seconds` is 0, its processor time and memory
/// are limited. Neither it nor what it starts outlives the call, or this process.
Result<Finished> runCommand(std::vector<std::string> words, std::string_view input, unsigned seconds);

}  // namespace lockstep::sim
