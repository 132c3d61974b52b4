#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "jit/ir/module.h"
#include "lockstep/error.h"

namespace lockstep::text {

struct DebugNodes;

struct ReadOptions {
  /// Keep each instruction's source line. A module without debug information gets the lines of its own text.
  bool keepsLines = false;
  DebugNodes* debugNodes = nullptr;  ///< With `keepsLines`, it gets the rest of the debug information.
};

/// Reads and verifies the text of LLVM 3.8 to 22, or the bitcode of 14 to 22. Nothing is folded. A
/// definition that needs something unsupported is kept with the reason, and does not fail the module.
Result<ir::Module> readModule(std::string_view text, std::string_view fileName, ReadOptions options = {});

/// Reads a module's variables and signatures at once, and each function's body only when asked.
class LazyReader {
 public:
  static Result<std::unique_ptr<LazyReader>> open(std::string_view text, std::string_view fileName,
                                                  ReadOptions options = {});
  virtual ~LazyReader() = default;

  virtual ir::Module& module() = 0;
  /// Gives the function its body, or its reason for being unsupported. Asking again gives the same answer.
  virtual std::optional<Error> readBody(ir::GlobalId id) = 0;
  /// Whether reading that body takes little time.
  virtual bool isShort(ir::GlobalId id) const = 0;
};

}  // namespace lockstep::text
