#pragma once

#include <cstdio>
#include <span>

#include "jit/support/failure.h"
#include "sim/compare/check.h"
#include "sim/target_names.h"
#include "sim/toolchains/clang.h"

namespace lockstep::cli {

using sim::displayName;
using sim::fileError;
using sim::FrontEndOptions;
using sim::isForGpu;
using sim::nameOf;
using sim::readAndClose;
using sim::targetNamed;
using sim::targetsNamed;

void print(std::string_view text);
/// Fails if standard output has lost anything.
void flushOutput();
void printError(std::string_view text);
void printError(const Error& error);

Error outOfMemory();
/// The file's bytes, or the IR that its front end makes of it. That program's messages go to standard error.
Result<std::string> readInput(const std::string& path, const FrontEndOptions& options = {});
Result<compare::Source> readSource(const std::string& path, const FrontEndOptions& options = {});
/// Replaces each folder by the files of IR below it, or of C, in order of name.
std::vector<std::string> expandFolders(std::span<const std::string> paths, bool wantsC = false);
/// Fails now if `writeOutput` plainly would later. An empty path stands for no output.
void requireWritable(const std::string& path);
/// Whether writing there would replace something.
bool holdsData(const std::string& path);
/// Whether it names a file that can be written again, as a pipe cannot.
bool isReplaceable(const std::string& path);
/// The file appears whole or not at all. `-` is standard output. `more` follows `bytes`.
void writeOutput(const std::string& path, std::string_view bytes, std::string_view more = "");
/// Fails if writing `output` would destroy `input`.
void protectInput(const std::string& input, const std::string& output);

std::string joined(std::span<const std::string> words, std::string_view separator);
/// The words as one command for a POSIX shell.
std::string shellCommand(std::span<const std::string> words);

}  // namespace lockstep::cli
