#pragma once

#include "sim/opencl/code.h"
#include "sim/opencl/context.h"

namespace lockstep::sim::opencl {

struct Program : Handled<Program, cl_program> {
  static constexpr ObjectKind kKind{"program", CL_INVALID_PROGRAM};

  /// The symbols of its kernels. Throws unless it has been built.
  const std::vector<std::string>& kernelNames() const;

  Ref<Context> context;
  std::optional<std::string> source;  ///< If it was created from source.
  bool isLinked = false;              ///< It was created by a link.
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  Code code;
  Ref<device::Module> module;  ///< A held launch may outlive a build.
  unsigned kernelCount = 0;    ///< Of the kernel objects that live.
};

}  // namespace lockstep::sim::opencl
