#pragma once

#include "sim/compare/single_call.h"
#include "tools/cli/findings.h"

/// What `--json` prints: one object on one line.
namespace lockstep::cli {

std::string jsonLine(const Findings& findings, const compare::Verdict& verdict);
std::string jsonLine(const compare::CallResult& result);
std::string jsonLine(std::string_view target, std::string_view group, std::string_view description);
/// What `launch` found.
std::string findingLine(std::string_view kind, const std::string& detail);

/// Replaces the bytes that are not UTF-8.
std::string validUtf8(const std::string& text);

}  // namespace lockstep::cli
