#pragma once

#include "sim/opencl/device.h"

namespace lockstep::sim::opencl {

struct Context : Handled<Context, cl_context> {
  static constexpr ObjectKind kKind{"context", CL_INVALID_CONTEXT};
  using Notify = void (*)(const char* message, const void* details, size_t size, void* data);

  /// Throws unless `object` belongs to this context.
  template <class T>
  void checkOwns(const T& object) const {
    if (object.context.get() != this)
      invalid(CL_INVALID_CONTEXT, "the ", T::kKind.noun, " belongs to another context");
  }

  std::vector<cl_context_properties> properties;
  Notify notify = nullptr;
  void* notifyData = nullptr;
  /// For what calls do without a queue, such as filling a new buffer.
  host::Stream stream;
};

}  // namespace lockstep::sim::opencl
