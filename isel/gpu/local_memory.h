#pragma once

#include <map>

#include "isel/image/emission.h"
#include "jit/ir/data_layout.h"

/// A GPU's local memory, which the work-items of a group share.
namespace lockstep::isel {

enum AddressSpace : u8 { kGenericSpace = 0, kLocalSpace = 3, kConstantSpace = 4, kPrivateSpace = 5 };

/// Throws a Failure for a variable whose value no GPU's loader could provide.
void checkGpuVariable(const Globals& globals, ir::GlobalId id);

/// Places a function's local variables from address 0.
class LocalLayout {
 public:
  LocalLayout(const Globals& globals, const ir::DataLayout& layout, u32 limit)
      : globals_(globals), layout_(layout), limit_(limit) {}

  /// `shared` come first, so that functions which call each other agree on them. Variables without a
  /// definition all start at the end, where the launch adds the memory for them.
  void place(const ir::Function& function, std::span<const ir::GlobalId> shared);
  /// The value of a Global instruction.
  u32 addressOf(const ir::Inst& global) const;
  u32 size() const { return size_; }
  std::vector<LocalVariable> variables() const;

 private:
  void add(ir::GlobalId id);

  const Globals& globals_;
  const ir::DataLayout& layout_;
  u32 limit_;
  u32 size_ = 0;
  std::map<ir::GlobalId, u32> addresses_;  // kNone for a variable without a definition.
  bool knowsEnd_ = false;
};

}  // namespace lockstep::isel
