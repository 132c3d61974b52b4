#pragma once

#include <string>
#include <vector>

#include "lockstep/error.h"

namespace lockstep::sim::opencl {

/// The options of a build, a compilation or a link. Only those that are known here ever reach clang.
struct Options {
  enum class Step : bool { Compile, Link };

  static Result<Options> parse(std::string_view text, Step step);

  /// Whether it is OpenCL C 2.0 or later.
  bool isModern() const { return !language.empty() && !language.starts_with("CL1."); }

  std::vector<std::string> forPreprocessor;
  std::vector<std::string> forCompiler;
  std::string language;  ///< As in `CL1.2`, or empty.
  bool hasUniformGroups = false;
  bool createsLibrary = false;
};

}  // namespace lockstep::sim::opencl
