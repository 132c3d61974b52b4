#pragma once

#include <cstdio>
#include <optional>
#include <string>

#include "lockstep/error.h"

namespace lockstep::sim {

/// Source, IR or machine code. The ending of its path tells the language of source.
struct Input {
  std::string path;                       ///< `-` is standard input.
  std::optional<std::string_view> bytes;  ///< If given, no file is read, and the path is only a name.
};

/// The name that messages give for a path.
std::string displayName(const std::string& path);
Error fileError(const std::string& path, std::string_view action, std::string_view reason);
/// The rest of `file`, which is null if it could not be opened. Standard input stays open.
Result<std::string> readAndClose(std::FILE* file, const std::string& path);

}  // namespace lockstep::sim
