#pragma once

#include "sim/hip/api.h"

namespace lockstep::sim::hip {

/// The numbers of `hipMemoryType`.
struct MemoryTypes {
  int host;
  int device;
  int managed;
  int array;
  int unified;
};

/// What differs between AMD's releases.
struct Release {
  int major;
  int minor;
  int patch;
  MemoryTypes memoryTypes;
  int firstNodeType;             ///< That of a kernel's node.
  bool describesErrors;          ///< Or else `hipGetErrorString` gives the name.
  bool describesPlainPointers;   ///< Or else `hipPointerGetAttributes` fails for them.
  bool hasWideCopySizes;         ///< `HIP_MEMCPY3D` has `size_t` for `unsigned`.
  bool waitsForDeviceTransfers;  ///< `hipMemcpy` and `hipMemset` wait, also if the host has no part in them.
  bool keepsErrors;              ///< `hipGetLastError` looks past calls that succeeded.
};

/// The one that the program has loaded.
const Release& release();

}  // namespace lockstep::sim::hip
