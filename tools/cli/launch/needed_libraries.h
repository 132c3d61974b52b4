#pragma once

#include <string>
#include <vector>

namespace lockstep::cli {

/// The libraries that an executable names, if it has an RPATH. The program is looked for as a shell would.
std::vector<std::string> librariesBehindRpath(const std::string& program);

}  // namespace lockstep::cli
