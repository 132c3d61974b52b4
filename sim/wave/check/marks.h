#pragma once

#include <optional>

#include "jit/ir/data_layout.h"
#include "jit/ir/module.h"

namespace lockstep::sim::wave::check {

/// Keeps for the checks what machine code would lose: which variable a pointer belongs to, which values were
/// never set, and which loads and stores are atomic. The module computes the same as before.
/// Private variables get their names from `text`, which it was read from.
void addMarks(ir::Module& module, const ir::DataLayout& layout, std::string_view text);

/// Stands for a variable in an image: a symbol with two words of zero, to which the checks give tags. The
/// code reads a byte at the variable's address plus the first, and adds the second to that address for all
/// other uses.
struct Mark {
  static std::optional<Mark> read(std::string_view symbol);
  /// `number` makes it unique.
  std::string symbol(std::size_t number) const;

  std::string name;
  u64 size = 0;         ///< 0 for the local memory whose size the launch gives.
  std::string padding;  ///< For each byte of an element, `1` if it is padding. Empty if none is.
};

/// Eight bytes that stand for `undef`.
inline constexpr std::string_view kUnsetSymbol = "lockstep.unset";

}  // namespace lockstep::sim::wave::check
