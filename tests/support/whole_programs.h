#pragma once

#include <array>
#include <string>
#include <vector>

namespace lockstep::test {

inline constexpr const char* kProgramFolder = LOCKSTEP_SOURCE_DIR "/tests/programs/";
inline constexpr const char* kLockstep = LOCKSTEP_BINARY_DIR "/lockstep";

/// A program of tests/programs.
struct WholeProgram {
  std::string source() const { return std::string(kProgramFolder) + name + suffix; }

  /// `command`, and then the program's arguments.
  std::vector<std::string> withArguments(std::vector<std::string> command, int size) const {
    command.push_back(std::to_string(size));
    if (!takesScripts) return command;
    for (const char* script : {"numbers.js", "objects.js", "strings.js"})
      command.push_back(std::string(kProgramFolder) + script);
    return command;
  }

  const char* name;
  int benchmarkSize;  ///< For a run of about 0.1 s.
  bool takesScripts = false;
  const char* suffix = ".c";
};

inline constexpr WholeProgram kDuktape{"javascript", 10, true};
inline constexpr std::array<WholeProgram, 9> kWholePrograms{{{"sort", 40},
                                                             {"hash_tables", 50},
                                                             {"matrix", 250},
                                                             {"nbody", 150},
                                                             {"interpreter", 110},
                                                             {"compress", 25},
                                                             {"images", 18},
                                                             {"hashes", 350},
                                                             kDuktape}};
/// These are only fast once they are optimised.
inline constexpr std::array<WholeProgram, 5> kFrontEndPrograms{
    {{"rows", 300}, {"dynamic", 200}, {"arrays", 200}, {"batches", 250}, {"containers", 400, false, ".cpp"}}};

}  // namespace lockstep::test
