#pragma once

#include <string>

#include "lockstep/error.h"

namespace lockstep::cli {

/// Whether the file's name says that it holds C or bitcode.
bool needsFrontEnd(const std::string& path);

/// The file as IR text, from the newest clang or llvm-dis on the PATH, whose messages go to standard error.
Result<std::string> runFrontEnd(const std::string& path);

}  // namespace lockstep::cli
