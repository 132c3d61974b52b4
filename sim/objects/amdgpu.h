#pragma once

#include "sim/objects/elf.h"
#include "targets/targets.h"

namespace lockstep::sim::objects {

/// An object for a GPU, with the description of each kernel in its image.
struct GpuObject {
  Object object;
  const targets::TargetSpec* target = nullptr;
};

/// Whether the bytes start as an ELF file does, or as clang's bundle of them.
bool isGpuObject(std::string_view bytes);

/// Reads an amdhsa code object of version 4 to 6, or a mesa3d, bare or R600 object. `wanted` may be null; it
/// must agree with the processor that the file names. If neither says, GCN is taken to be tonga.
Result<GpuObject> readGpuObject(std::string_view bytes, const std::string& file,
                                const targets::TargetSpec* wanted, bool keepsLines = false);

/// The same for a file that `holdsBundles`: one object from each of its translation units. See bundles.cpp.
Result<std::vector<GpuObject>> readBundles(std::string_view bytes, const std::string& file,
                                           const targets::TargetSpec* wanted, bool keepsLines = false);

}  // namespace lockstep::sim::objects
