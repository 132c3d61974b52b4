#pragma once

#include "tests/cli/common.h"

namespace lockstep::test {

inline const Words kHipGpus{"gfx803", "gfx90a", "gfx1030", "gfx1100"};

/// One of those in programs.cmake.
inline std::string hipProgram(const std::string& name) { return LOCKSTEP_BINARY_DIR "/tests/hip/" + name; }

inline ProgramResult exec(Words options, const std::string& program, const Words& arguments) {
  options.insert(options.begin(), "exec");
  options.insert(options.end(), {"--", hipProgram(program)});
  options.insert(options.end(), arguments.begin(), arguments.end());
  return lockstep(options);
}

/// The scenario came to its end, and Lockstep had nothing to say.
MATCHER(EndsQuietly, "") {
  *result_listener << "status " << arg.status << '\n' << arg.out << arg.err;
  return arg.status == 0 && arg.out.ends_with("done\n") && arg.err.empty();
}

}  // namespace lockstep::test
