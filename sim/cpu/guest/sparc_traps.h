#pragma once

#include <optional>

#include "sim/cpu/guest/guest_machine.h"

namespace lockstep::sim::guest {

/// What a trap type from the processor's manual means.
inline Fault::Kind kindOfSparcTrap(u32 type, bool isVersion9) {
  if (type >= (isVersion9 ? 0x100 : 0x80)) return Fault::Kind::Trap;
  if (type == (isVersion9 ? 0x34 : 0x07)) return Fault::Kind::Misaligned;
  if (type == (isVersion9 ? 0x28 : 0x2a)) return Fault::Kind::DivisionByZero;
  return Fault::Kind::IllegalInstruction;
}

/// The instruction of VIS 3 that neither engine has.
struct Lzcnt {
  static std::optional<Lzcnt> decode(u32 word) {
    if ((word & 0xc1ffffe0) != 0x81b002e0) return std::nullopt;
    return Lzcnt{word & 31, word >> 25 & 31};
  }

  unsigned source;
  unsigned result;
};

}  // namespace lockstep::sim::guest
