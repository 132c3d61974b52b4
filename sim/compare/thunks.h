#pragma once

#include "sim/compare/cases.h"

namespace lockstep::compare {

/// A GPU's private memory exists only within a launch. So a buffer there is passed in global memory, and
/// the thunk copies it in and out.
struct Staging {
  u64 size = 0;  ///< 0 for an argument that is not staged.
  i64 displacement = 0;
};

/// A function that loads arguments from a block of memory, calls the function under test, and stores
/// the result. The compiler under test compiles it too, so nothing here knows an ABI.
struct Thunk {
  enum class Kind : u8 {
    Plain,    ///< `void (ptr)`, for a CPU.
    PerLane,  ///< A kernel in which each lane has a block of its own.
    Uniform,  ///< A kernel whose one block is never written; it ends with the address for the result.
  };

  Kind kind = Kind::Plain;
  ir::GlobalId id = kNone;
  std::vector<u64> offsets;  ///< Of each argument.
  /// As each lies in the block. On a CPU a narrow integer is the low part of a word of junk, which reaches
  /// the function unless the ABI has it extended.
  std::vector<ir::Type> slotTypes;
  std::vector<Staging> staging;
  u64 resultOffset = 0;
  /// Variables that have no address outside the call, and where in the block the thunk copies them.
  std::vector<std::pair<ir::GlobalId, u64>> copiedVariables;
  u64 size = 0;
  u64 alignment = 0;
  u32 foldedCase = kNone;  ///< The one case that it can run, if it has arguments built in.
};

/// Adds thunks to a copy of a module.
class ThunkModule {
 public:
  explicit ThunkModule(const Setting& setting);

  Thunk add(const ir::Function& function, Thunk::Kind kind, std::span<const Case> cases);
  /// The function is inlined, with constants for the arguments that `folded` marks.
  Thunk addFolded(const ir::Function& function, Thunk::Kind kind, const Case& only,
                  const std::vector<bool>& folded);
  /// Whether the function can be copied, and takes anything that could be a constant.
  static bool isFoldable(const ir::Function& function, const Call& call);

  const ir::Module& module() const { return module_; }

 private:
  Thunk build(ir::GlobalId callee, Thunk::Kind kind, std::span<const Case> cases,
              const std::vector<bool>& folded);
  Thunk layOut(const ir::Function& function, Thunk::Kind kind, std::span<const Case> cases) const;
  ir::Value constant(ir::Body& body, const Contents& contents, ir::Type type, u64 offset) const;
  ir::GlobalId addFunction(std::string name, ir::Function function, ir::Linkage linkage);

  const Setting& setting_;
  ir::Module module_;
  bool usesDsp_ = false;
};

}  // namespace lockstep::compare
