#pragma once

#include <string_view>
#include <vector>

#include "jit/support/bits.h"

/// The two strings of LLVM's inline assembly. Any text is taken apart; its user judges the parts.
namespace lockstep::ir {

struct Constraint {
  enum class Role : u8 { Input, Output, Clobber, Label };

  bool takesArgument() const { return role == Role::Input || (role == Role::Output && isIndirect); }
  bool givesResult() const { return role == Role::Output && !isIndirect; }

  Role role = Role::Input;
  bool isIndirect = false;  ///< Its argument is the operand's address.
  bool isEarly = false;     ///< An output that is written before all inputs are read.
  u32 tied = kNone;         ///< Of an input: the output whose place it starts in.
  std::string_view codes;   ///< Letters, or a register in braces.
};

/// The template names an operand by its place among those that are not clobbers.
std::vector<Constraint> parseConstraints(std::string_view text);

struct TemplatePiece {
  enum class Kind : u8 {
    Text,
    Operand,  ///< `$1` or `${1:k}`.
    Special,  ///< `${:uid}`, with its name as the modifier.
    Escape,   ///< A dollar and the one character after it, which is the modifier.
  };

  Kind kind = Kind::Text;
  std::string_view text;  ///< As it was written.
  u32 operand = 0;
  std::string_view modifier;
};

std::vector<TemplatePiece> splitTemplate(std::string_view text);

}  // namespace lockstep::ir
