#pragma once

#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::isel {

/// What ELF, assembler text and a loader need to know of a processor. It needs no back end.
struct ObjectFormat {
  /// Patches `place`, which will live at `address`, to refer to `value` (the symbol plus the addend). False
  /// if the type is unknown or the value out of its reach. Without explicit addends, an object file's
  /// addend is stored by a call with `address` 0.
  bool relocate(u32 type, u8* place, u64 address, u64 value) const {
    return relocator(*this, type, place, address, value);
  }

  bool (*relocator)(const ObjectFormat& format, u32 type, u8* place, u64 address, u64 value) = nullptr;
  u16 machine = 0;
  u32 flags = 0;
  bool is64Bit = false;
  bool isBigEndian = false;
  bool explicitAddends = true;  ///< RELA rather than REL.
  /// The relocations that put an address into data.
  u32 absolute32 = 0;
  u32 relative32 = 0;  ///< The distance from the place itself, if the target has that.
  u32 absolute64 = 0;
  /// The relocation of a call, if an assembler leaves none for a local callee.
  u32 relativeCall = 0;
  u32 functionAlignment = 4;
  std::vector<u8> padding = {0};  ///< Repeated between functions, as an assembler would.
  std::string comment = "#";
  std::string preamble;  ///< Directives that start a file.
};

}  // namespace lockstep::isel
