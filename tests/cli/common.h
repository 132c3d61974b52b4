#pragma once

#include <gmock/gmock.h>

#include <sstream>

#include "jit/support/strings.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {

using Words = std::vector<std::string>;

inline constexpr const char* kIncrement =
    "define i32 @inc(i32 %x) {\n  %r = add i32 %x, 1\n  ret i32 %r\n}\n";
inline constexpr const char* kUnsupported =
    "define void @odd() {\n  call void asm \"frob\", \"\"()\n  ret void\n}\n";

inline ProgramResult lockstep(Words words, const std::string& input = {}) {
  words.insert(words.begin(), kLockstep);
  return runProgram(words, input);
}

/// An llc that runs this shell text, except for `--version`.
inline std::string llcWrapper(const TempDir& folder, const std::string& text) {
  const std::string path =
      folder.write("llc", cat("#!/bin/sh\n[ \"$1\" = --version ] && exec llc-19 \"$@\"\n", text, '\n'));
  std::filesystem::permissions(path, std::filesystem::perms::owner_exec, std::filesystem::perm_options::add);
  return path;
}

/// Such as `f:ok g:mismatch `.
inline std::string verdictsOf(const ProgramResult& result) {
  const auto field = [](const std::string& line, std::string_view name) {
    const std::size_t start = line.find(cat('"', name, "\": \"")) + name.size() + 5;
    return line.substr(start, line.find('"', start) - start);
  };
  std::string text;
  std::istringstream lines(result.out);
  for (std::string line; std::getline(lines, line);)
    append(text, field(line, "function"), ':', field(line, "verdict"), ' ');
  return text + result.err;
}

MATCHER_P(ExitsWith, status, "") {
  *result_listener << "status " << arg.status << '\n' << arg.out << arg.err;
  return arg.status == status;
}

}  // namespace lockstep::test
