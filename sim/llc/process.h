#pragma once

#include <string>
#include <vector>

#include "lockstep/error.h"

namespace lockstep::llc {

struct Finished {
  bool succeeded = false;
  std::string ending;  ///< Otherwise, such as `Segmentation fault`.
  std::string output;
  std::string messages;
};

/// Runs a program of the PATH on `input`, within limits on its processor time and memory.
Result<Finished> runProgram(std::vector<std::string> words, std::string_view input, unsigned seconds);

}  // namespace lockstep::llc
