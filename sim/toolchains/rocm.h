#pragma once

#include <string>

#include "lockstep/error.h"
#include "targets/targets.h"

namespace lockstep::sim {

/// The programs, headers and device library that compile for a GPU as ROCm does.
struct Rocm {
  std::string root;
  std::string clang;
  std::string llc;
};

/// That of `ROCM_PATH` or /opt/rocm, for a GPU that Lockstep has no back end for. Otherwise, or if neither
/// has a device library, Debian's.
Rocm rocmFor(const targets::TargetSpec& gpu);

/// A folder with all of the device library for that GPU. Where the installed one is older than the GPU, this
/// is a copy in the cache, with the constants that it lacks.
Result<std::string> deviceLibraryFor(const Rocm& rocm, const targets::TargetSpec& gpu);

/// The object that clang makes of IR at -O2, with what it needs of the device library.
Result<std::string> compileAsRocm(std::string_view ir, const targets::TargetSpec& gpu, bool hasWideWaves,
                                  bool caches);

/// Whether it is one of ROCm's targets for a whole family, which need code objects of version 6.
bool isGeneric(const targets::TargetSpec& gpu);

}  // namespace lockstep::sim
