#pragma once

#include "tools/cli/commands.h"

namespace lockstep::cli {

/// Loads the `--load` libraries for the whole process, and gives their handles.
std::vector<void*> loadLibraries(const RunArguments& arguments);

/// Runs the file's `main` on this processor, with this process's C library, and gives its exit status.
int runNativeMain(const RunArguments& arguments);

}  // namespace lockstep::cli
