#pragma once

#include "sim/opencl/object.h"

namespace lockstep::sim::opencl {

/// The process's one GPU, and what OpenCL says that it can do.
struct Device : Handled<Device, cl_device_id> {
  static constexpr ObjectKind kKind{"device", CL_INVALID_DEVICE};
  /// What clang compiles a kernel for, unless the kernel requires another size.
  static constexpr u32 kGroupSize = 256;
  /// Of the largest type, `long16`.
  static constexpr u32 kBaseAlignment = 128;
  static constexpr cl_command_queue_properties kQueueProperties =
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

  Device();
  /// Opens it.
  static Device& get();
  /// Throws unless the device is of one of these types.
  static void checkType(cl_device_type types);
  /// Checks a list that may be empty.
  static void checkList(cl_uint count, const cl_device_id* devices);

  u64 memoryBytes() const;
  u64 maxAllocation() const;
  std::vector<cl_name_version> extensions() const;
  /// The optional features of OpenCL C 3.0.
  std::vector<cl_name_version> features() const;

  const targets::TargetSpec& target;
  const unsigned pointerBytes;
  /// With ROCm's library, a GPU has OpenCL 3.0 and all the options that Lockstep offers. With libclc it
  /// has 1.2.
  const bool isVersion3;
  const bool hasDouble;
};

}  // namespace lockstep::sim::opencl
