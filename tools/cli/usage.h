#pragma once

#include <span>
#include <string>
#include <vector>

/// The man page and the shell completion, made from what `--help` knows, so that they cannot fall behind.
namespace lockstep::cli {

struct FlagUsage {
  std::vector<std::string> names;  ///< With their dashes.
  std::string description;
  bool takesValue = false;
  std::vector<std::string> choices;
};

struct CommandUsage {
  std::string name;
  std::string description;
  std::vector<FlagUsage> operands;
  std::vector<FlagUsage> flags;
};

std::string manPage(std::span<const CommandUsage> commands, std::string_view version);
/// `shell` is `bash` or `zsh`.
std::string completionScript(std::span<const CommandUsage> commands, std::string_view shell);

}  // namespace lockstep::cli
