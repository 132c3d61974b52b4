#pragma once

#include "sim/opencl/object.h"

namespace lockstep::sim::opencl {

struct Platform : Handled<Platform, cl_platform_id> {
  static constexpr ObjectKind kKind{"platform", CL_INVALID_PLATFORM};
  /// Not AMD's name: libraries that see it ask for AMD's extensions.
  static constexpr std::string_view kVendor = "Lockstep";
  static constexpr std::string_view kProfile = "FULL_PROFILE";

  static Platform& get();
  /// Null stands for the only one.
  static void check(cl_platform_id platform);
  /// Lockstep's.
  static std::string_view release();
  /// Of the clock that profiles commands.
  static cl_ulong nanoseconds();
};

/// The names, with spaces between them.
Info namesOf(const std::vector<cl_name_version>& items);

}  // namespace lockstep::sim::opencl
