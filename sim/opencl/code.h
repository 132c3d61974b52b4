#pragma once

#include "sim/opencl/api.h"
#include "sim/opencl/options.h"

namespace lockstep::sim::opencl {

/// One source, as it was compiled.
struct Unit {
  /// For messages. Different sources have different names, and each run gives the same.
  std::string name() const;
  Options parsedOptions() const { return orThrow(Options::parse(options, Options::Step::Compile)); }

  std::string source;
  std::string options;
  std::string preprocessed;  ///< If the source includes files, which need not last. Else empty.
};

/// What a program's binary holds. Sources stay sources, so that a binary that an ordinary run has stored can
/// still be built for the checks. The cache makes that quick.
struct Code {
  /// Nothing unless it is a binary of `pack` for this GPU, or one of AMD's code objects.
  static std::optional<Code> unpack(std::string_view bytes);
  std::string pack() const;

  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  std::vector<Unit> units;
  std::string object;  ///< Another compiler's, in place of units.
};

}  // namespace lockstep::sim::opencl
