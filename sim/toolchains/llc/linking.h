#pragma once

#include <functional>
#include <map>

#include "isel/image/image.h"
#include "jit/ir/module.h"
#include "sim/toolchains/llc/helpers.h"
#include "targets/targets.h"

namespace lockstep::llc {

struct Linked {
  isel::Image image;
  /// Each function whose code cannot run here, by name, and why.
  std::map<std::string, std::string> unsupported;
};

/// What is linked with an object.
struct Extras {
  const isel::Image* callers = nullptr;
  /// For a target without a back end: gives the object for the helpers' text.
  std::function<Result<std::string>(const std::string& text)> compileHelpers;
};

/// Renames what the module defines under a helper's name, so that llc's calls of the helper do not reach it.
/// `find` and the linked image still know it by its own name.
void keepClearOfHelpers(ir::Module& module, const targets::TargetSpec& target, HelperAbi abi);

/// Reads the object that llc made of `module`, and adds the helper routines that it calls.
Result<Linked> linkObject(std::string_view bytes, const ir::Module& module, const targets::TargetSpec& target,
                          HelperAbi abi, const Extras& extras);

}  // namespace lockstep::llc
