#pragma once

#include <functional>
#include <span>
#include <string>

#include "isel/image/image.h"
#include "jit/ir/module.h"

namespace lockstep::opt {
class Optimiser;
struct Machine;
}  // namespace lockstep::opt

namespace lockstep::isel {

class Globals;
class Target;
struct Emission;

struct CompileOptions {
  bool assembly = false;      ///< Fill in the image's text too.
  bool showEncoding = false;  ///< Put each instruction's bytes beside its text.
  bool verify = false;        ///< Verify the IR after each pass, and check the register allocation.
  /// Compile only these and what they use. If empty, every definition. The lists of constructors and
  /// destructors count as definitions.
  std::vector<ir::GlobalId> roots;
  /// If given, what uses an external symbol that this denies is refused as BadInput.
  std::function<bool(const std::string&)> isAvailable;
  /// A function that is refused or unavailable becomes an undefined symbol, and its users are kept.
  bool keepsCallers = false;
  /// Definitions that an earlier image holds, within this one's reach. They become undefined symbols.
  std::function<bool(const Globals&, ir::GlobalId)> isElsewhere;
  /// If given, it makes each function's code in the compiler's stead.
  std::function<void(Emission&)> makeStandIn;
  /// Run the optimiser. Functions that only the module can name, and that it no longer uses, are then no
  /// roots.
  bool optimises = false;
  bool keepsLinkOnce = false;             ///< Functions with that linkage stay roots even so.
  std::vector<ir::GlobalId> unoptimised;  ///< These are compiled as they are.
  opt::Optimiser* optimiser = nullptr;    ///< One that lasts for several compiles, in place of `optimises`.
  /// The most threads to use. The image does not depend on it.
  unsigned threads = 1;
  /// One of `passNames()`; `print` then receives each function after that pass.
  std::string printAfter;
  std::function<void(std::string_view)> print;
};

std::span<const std::string_view> passNames();
/// What the optimiser needs to know of a target.
opt::Machine machineOf(const Target& target);

/// Compiles a verified module. What cannot be compiled is listed in the image's refusals, as Unsupported
/// or Internal errors, and the rest works.
Image compile(const ir::Module& module, const Target& target, const CompileOptions& options = {});

}  // namespace lockstep::isel
