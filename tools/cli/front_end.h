#pragma once

#include <string>
#include <vector>

#include "lockstep/error.h"
#include "targets/targets.h"

namespace lockstep::cli {

struct FrontEndOptions {
  const targets::TargetSpec* target = nullptr;  ///< OpenCL and HIP are compiled for tonga unless it is a GPU.
  std::vector<std::string> defines;
  std::vector<std::string> includes;
  bool keepsLines = false;
  bool keepsFaults = false;  ///< No optimiser runs, since it would fold undefined behaviour away.
  bool mayBeEmpty = false;
};

/// Whether the file's name says that it holds OpenCL C or HIP.
bool isForGpu(const std::string& path);
/// Whether the file's name says that it holds C, OpenCL C, HIP or bitcode.
bool needsFrontEnd(const std::string& path);

/// The file as IR text, from clang or llvm-dis on the PATH, whose messages go to standard error.
Result<std::string> runFrontEnd(const std::string& path, const FrontEndOptions& options);

}  // namespace lockstep::cli
