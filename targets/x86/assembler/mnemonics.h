#pragma once

#include "targets/x86/assembler/syntax.h"

/// What the GNU assembler's mnemonics mean, where asmjit does not know them as they are.
namespace lockstep::targets::x86::syntax {

/// The bytes of a prefix, or of an instruction without operands that asmjit lacks. Else empty.
std::string_view prefixBytes(std::string_view mnemonic);
std::string_view fixedBytes(std::string_view mnemonic);

/// The encoding of `ne`, `nbe` and the like.
std::optional<u8> findCondition(std::string_view name);

/// The opcodes of a branch to a label, before an offset of one byte or of four. Either may be empty.
struct Branch {
  std::string shortForm;
  std::string longForm;
};
std::optional<Branch> findBranch(std::string_view mnemonic);

/// The bytes of `movsb` and its kin, whose operands say no more than their size. Empty for another
/// instruction.
std::string stringInstruction(std::string_view mnemonic, const std::vector<Argument>& arguments);

/// An instruction by Intel's name, with its operands in Intel's order.
struct Reading {
  std::string name;
  std::vector<Argument> arguments;
};
/// What the instruction may mean, likeliest first. The first that can be encoded is right.
std::vector<Reading> readingsOf(std::string_view mnemonic, std::vector<Argument> arguments, bool isIntel);

}  // namespace lockstep::targets::x86::syntax
