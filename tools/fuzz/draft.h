#pragma once

#include <functional>

#include "tools/fuzz/judge.h"

namespace lockstep::fuzz {

/// A specimen while it is being edited. Edits only redirect and unlink, so every id stays good, and an edit
/// that was made for one draft applies to any later one. What they leave unused goes when it is printed.
struct Draft {
  /// The text must be valid.
  explicit Draft(const Specimen& specimen);

  ir::Function& functionOf(ir::GlobalId id) { return module.functions[module.globals[id].function]; }

  ir::Module module;
  ir::GlobalId entry;
  std::optional<Arguments> arguments;
};

/// Less is simpler: instructions count first, then types and parameters, then characters.
using Cost = std::array<u64, 3>;

struct Printed {
  Specimen specimen;
  Cost cost;
};

/// The suffix goes after the name of each definition, so that many drafts can share a module.
Printed print(Draft draft, std::string_view suffix = "");

void replaceUses(ir::Function& function, ir::Value from, ir::Value to);

/// It may leave a draft invalid, or no simpler.
using Edit = std::function<void(Draft&)>;

/// Every single step towards simpler code. The judge must outlive them.
std::vector<Edit> codeEdits(const Draft& draft, const Oracle& judge);
std::vector<Edit> inputEdits(const Arguments& arguments);

}  // namespace lockstep::fuzz
