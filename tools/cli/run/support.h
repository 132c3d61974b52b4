#pragma once

#include "tools/cli/commands.h"
#include "tools/cli/io.h"

/// What the ways of running a module share.
namespace lockstep::cli {

std::chrono::milliseconds limitOf(const RunArguments& arguments);
std::vector<std::string> argvOf(const RunArguments& arguments);
/// Fails unless a C program's `main` could have this signature.
void checkMain(const ir::Function& function);
Error inFile(Error error, const RunArguments& arguments);

/// Each prints why the run failed, and gives the exit status.
int reportFailure(const RunArguments& arguments, std::string_view function, compare::Verdict::Kind kind,
                  std::string_view detail);
int reportRefusal(const RunArguments& arguments, const Error& error);

}  // namespace lockstep::cli
