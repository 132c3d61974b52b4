#pragma once

#include "isel/image/emission.h"
#include "isel/target.h"

namespace lockstep::isel {

/// The most bytes in one variable.
inline constexpr u64 kMaxVariableBytes = u64{1} << 30;

struct Variable {
  SectionId section = SectionId::Data;
  u64 size = 0;
  Piece piece;  ///< No bytes in the zeroed section.
};

/// The bytes of a variable's initializer; for an alias, a pointer to its target; for an end of a section, a
/// reference to each member. Throws a Failure if they cannot be known before run time.
Variable layOutVariable(const Globals& globals, ir::GlobalId id, const ir::TypeLayout& layout,
                        const Target& target);

/// Data directives for `piece`.
void printData(std::string& text, const Piece& piece, const Globals& globals, const ObjectFormat& format);

}  // namespace lockstep::isel
