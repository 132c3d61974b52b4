#pragma once

#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::cli {

/// The llc command on one of lit's `RUN:` lines.
struct LlcCommand {
  struct Flag {
    std::string spelling() const {
      return '-' + name + (value.empty() ? "" : name == "O" ? value : '=' + value);
    }

    std::string name;
    std::string value;
  };

  /// That of the last flag with this name, or empty.
  std::string valueOf(std::string_view name) const;

  u32 line = 0;             ///< Where it starts in the file.
  std::string triple;       ///< As llc works it out from `-mtriple`, `-march` and the module.
  std::vector<Flag> flags;  ///< The others, but for those that only shape llc's output.
  std::string obstacle;     ///< Why the command does not simply compile the file, if it does not.
};

std::vector<LlcCommand> llcCommandsIn(std::string_view text, const std::string& moduleTriple);

}  // namespace lockstep::cli
