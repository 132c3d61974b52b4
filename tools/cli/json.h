#pragma once

#include "sim/compare/single_call.h"
#include "tools/cli/check/findings.h"
#include "tools/debug/profile.h"

/// What `--json` prints: one object on one line.
namespace lockstep::cli {

std::string jsonLine(const Findings& findings, const compare::Verdict& verdict);
/// `buffers` are the names and contents of those that changed.
std::string jsonLine(const compare::CallResult& result,
                     std::span<const std::pair<std::string, std::string>> buffers);
std::string jsonLine(std::string_view target, std::string_view group, std::string_view description);
/// For the fault that ended an unchecked launch.
std::string findingLine(std::string_view kind, const std::string& detail);

/// One instruction of a trace, or one row of a profile. `place` is as in `saxpy+0x1c`.
std::string traceLine(const sim::wave::SourceLine& source, const std::string& place,
                      const std::string& instruction, u64 lanes);
std::string profileLine(const debug::Profile::Row& row, const std::string& place);
std::string approximationLine(const std::string& instruction, u64 count);

/// Replaces the bytes that are not UTF-8.
std::string validUtf8(const std::string& text);

}  // namespace lockstep::cli
