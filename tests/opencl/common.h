#pragma once

#include "tests/cli/common.h"

namespace lockstep::test {

inline constexpr const char* kOpenClPrograms = LOCKSTEP_SOURCE_DIR "/tests/opencl/programs/";

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// One of the C programs, built and run in a folder of its own.
class HostProgram {
 public:
  explicit HostProgram(const std::string& name) : path_(folder.path(name)) {
    outputOf({"gcc", "-g", "-pthread", cat(kOpenClPrograms, name, ".c"), "-lOpenCL", "-o", path_});
  }

  ProgramResult exec(const Words& options, const Words& arguments) const {
    return run(Words{kLockstep, "exec"} + options + Words{"--", path_} + arguments);
  }
  ProgramResult onPocl(const Words& arguments) const {
    return run(Words{"OCL_ICD_VENDORS=pocl.icd", path_} + arguments);
  }

  const TempDir folder;

 private:
  ProgramResult run(const Words& words) const {
    return runProgram(Words{"env", "-C", folder.path("")} + words);
  }

  std::string path_;
};

}  // namespace lockstep::test
