#pragma once

#include "jit/support/bits.h"

/// What the writer and the reader of AMDGPU code objects both know.
namespace lockstep::targets::gcn::format {

inline constexpr u8 kHsaAbi = 64;
inline constexpr u8 kMesaAbi = 66;
inline constexpr u8 kKernelSymbolType = 10;
inline constexpr u32 kMetadataNote = 32;
/// mesa3d describes no parameters, so Lockstep adds the same metadata under its own name.
inline constexpr const char* kOwnNoteOwner = "Lockstep";
inline constexpr u32 kDescriptorBytes = 64;
inline constexpr u32 kMesaHeaderBytes = 256;
inline constexpr u32 kKernelAlignment = 256;

}  // namespace lockstep::targets::gcn::format
