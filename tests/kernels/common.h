#pragma once

#include "tests/cli/common.h"

namespace lockstep::test {

inline const Words kGcnTargets{"tahiti", "hawaii", "tonga"};
inline constexpr std::string_view kHsa = "target triple = \"amdgcn-amd-amdhsa\"\n";

/// Launches one group of the kernel `k`. A file `-` is `text`.
inline ProgramResult launchK(const std::string& file, const std::string& size, const Words& rest,
                             const std::string& text = {}) {
  Words words{"launch", file, "-f", "k", "--global", size, "--local", size};
  words.insert(words.end(), rest.begin(), rest.end());
  return lockstep(words, text);
}

MATCHER_P(Prints, text, "") {
  *result_listener << "status " << arg.status << '\n' << arg.out << arg.err;
  return arg.status == 0 && arg.out.ends_with(text);
}

MATCHER_P(Refuses, cause, "") {
  *result_listener << "status " << arg.status << '\n' << arg.out << arg.err;
  return arg.status != 0 && arg.out.empty() && arg.err.find(cause) != std::string::npos;
}

}  // namespace lockstep::test
