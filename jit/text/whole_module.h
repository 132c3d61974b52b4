#pragma once

#include "jit/text/reader.h"

namespace lockstep::text {

/// Stands in for a reader where the bodies are all there already.
class WholeModule final : public LazyReader {
 public:
  explicit WholeModule(ir::Module module) : module_(std::move(module)) {}
  ir::Module& module() override { return module_; }
  std::optional<Error> readBody(ir::GlobalId /*id*/) override { return std::nullopt; }
  bool isShort(ir::GlobalId /*id*/) const override { return true; }

 private:
  ir::Module module_;
};

}  // namespace lockstep::text
