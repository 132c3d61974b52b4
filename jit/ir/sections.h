#pragma once

#include <optional>

#include "jit/ir/module.h"

namespace lockstep::ir {

/// Whether the section is `stem`, or `stem` with a dot and more after it.
bool isSection(std::string_view name, std::string_view stem);
/// Whether a linker defines `__start_` and `__stop_` symbols for it, as it does if C can spell them.
bool hasBounds(std::string_view section);
/// Gives each declaration of such a symbol its `bound` and `section`, if the module has something there.
void markSectionBounds(Module& module);

/// The section that `#pragma clang section` gave this definition, if any.
std::string_view sectionByPragma(const Module& module, const Global& global, const AttributeSet& attributes);

bool isZeroInitialized(const Module& module, const Global& variable);
/// Appends each global that the constant names.
void appendGlobalsIn(const Body& constants, Value root, std::vector<GlobalId>& out);

/// A function that runs before `main`, or after it.
struct Hook {
  static constexpr i64 kDefaultPriority = 65535;

  i64 priority = kDefaultPriority;
  GlobalId function = kNone;
  bool isListed =
      false;  ///< In `llvm.global_ctors` or `llvm.global_dtors`, which an object puts after its variables.

  std::pair<i64, bool> rank() const { return {priority, isListed}; }
};
enum class HookKind : u8 { Constructor, Destructor };

/// The kind of the functions that the variable lists: it is `llvm.global_ctors`, or in `.init_array`, or the
/// like.
std::optional<HookKind> hookKindOf(const Global& global);
/// The hooks of one such variable, in the order of an `.init_array` or `.fini_array`.
std::vector<Hook> hooksIn(const Module& module, const Global& list);
/// Those of the whole module by rising priority. Constructors run forwards, and destructors backwards.
std::vector<Hook> hooksOf(const Module& module, HookKind kind);

}  // namespace lockstep::ir
