#pragma once

#include <optional>
#include <unordered_map>

#include "isel/legalise/expand.h"
#include "jit/ir/kernel_abi.h"

namespace lockstep::isel::lower {

using namespace opt;

/// The largest frame, and the most scalars in one array or struct value.
inline constexpr u64 kMaxFrameBytes = u64{1} << 30;
inline constexpr std::size_t kMaxAggregateParts = PartLists::kMaxCount;

/// A scalar or vector within an aggregate.
struct Leaf {
  Type type;  ///< Lowered.
  u64 offset;
  Type original;
};

/// What all parts of the lowering share: the replay of one function, its module, and how types are lowered.
/// The parts of an array or struct value are its leaves.
class Context : public Rewriter {
 public:
  Context(Folder& folder, const ir::Module& module, ir::GlobalId firstGlobal)
      : Rewriter(folder),
        module(module),
        layout(folder.legality().layout, module.types),
        firstGlobal(firstGlobal),
        abi(abiOf(folder)),
        environment(environmentOf(folder)) {}

  /// For a scalar or vector.
  Type lowered(Type type) const { return type.isInt() || type.isVoid() ? type : loweredOther(type); }
  std::vector<Leaf> leavesOf(Type type) const;
  std::size_t leafCount(Type type) const;
  /// How many leaves come before that member's.
  std::size_t firstLeaf(Type aggregate, u32 member) const;
  /// `pointer` is a value of the source.
  Access accessThrough(Value pointer, u8 alignLog2, u16 flags);
  ir::KernelAbi kernelAbi();

  const ir::Module& module;
  const ir::TypeLayout layout;
  /// Added to the module's ids, which sets the library's modules apart.
  const ir::GlobalId firstGlobal;
  const Abi& abi;
  const Environment& environment;

 private:
  void splitType(Type type, std::vector<Type>& parts) final;
  Type loweredOther(Type type) const;
  void appendLeaves(Type type, u64 offset, std::vector<Leaf>& leaves) const;

  mutable std::unordered_map<u32, std::vector<std::size_t>> firstLeaves_;  // By struct, then by member.
  std::optional<ir::KernelAbi> kernelAbi_;
};

}  // namespace lockstep::isel::lower
