#pragma once

#include <unordered_map>

#include "isel/emission.h"
#include "jit/opt/rewriter.h"

/// A GPU's local memory, which the work-items of a group share.
namespace lockstep::isel {

inline constexpr u8 kGenericSpace = 0;
inline constexpr u8 kLocalSpace = 3;

/// Places a kernel's local variables from address 0, in the order in which they are asked for.
class LocalLayout {
 public:
  LocalLayout(const Globals& globals, const ir::DataLayout& layout, u32 limit)
      : globals_(globals), layout_(layout), limit_(limit) {}

  /// Starts a function. Only a kernel has local memory.
  void reset(bool isKernel);
  /// The value of a Global instruction.
  u32 addressOf(const ir::Inst& global);
  u32 size() const { return size_; }

 private:
  const Globals& globals_;
  const ir::DataLayout& layout_;
  u32 limit_;
  u32 size_ = 0;
  bool isKernel_ = false;
  std::unordered_map<ir::GlobalId, u32> addresses_;
};

bool makesLocalPointersGeneric(const ir::Function& function);

/// Has each access through a generic pointer test whether that points into local memory.
class GenericDispatcher : public opt::Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  virtual ir::Value toGeneric(ir::Value local) = 0;
  virtual ir::Value toLocal(ir::Value generic) = 0;
  virtual ir::Value isLocal(ir::Value generic) = 0;

 private:
  void visit(ir::Value value, const ir::Inst& inst) override;
};

}  // namespace lockstep::isel
