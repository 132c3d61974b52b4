#pragma once

#include <nlohmann/json_fwd.hpp>

#include "lockstep/finding.h"

namespace lockstep::sim {

/// Bytes that are not UTF-8 are replaced.
std::string dump(const nlohmann::ordered_json& value);
/// An object on one line, with a space after each separator, as the manual shows it.
std::string line(const nlohmann::ordered_json& object);
std::string jsonLine(const Finding& finding);

}  // namespace lockstep::sim
