#pragma once

#include "isel/legalise/expand.h"
#include "targets/x86/statement.h"

namespace lockstep::targets::x86 {

/// Inline assembly as LLVM's IR writes it, on lowered values.
struct AssemblyCall {
  std::string text;
  std::string constraints;
  std::vector<ir::Type> results;
  opt::Values arguments;
  std::vector<u8> spaces;  ///< Of the arguments. Those that are left out are 0.
  u8 options = 0;          ///< ir::AssemblyOptions.
  bool needsFramePointer = false;
  /// Users' code often reads all of a narrow input's register, and counts on the zeros that it tends to find.
  bool extendsInputs = false;
};

/// A constraint of the back end's own, for an operand without an argument.
inline constexpr std::string_view kReturnAddressConstraint = "{@return}";

/// Chooses a place for each operand, adds the statement to the list, emits it, and gives its results.
opt::Values emitAssembly(opt::Folder& f, Statements& statements, const AssemblyCall& call);

}  // namespace lockstep::targets::x86
