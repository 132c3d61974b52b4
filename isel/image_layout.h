#pragma once

#include <unordered_map>

#include "isel/data.h"
#include "isel/emission.h"
#include "isel/target.h"

namespace lockstep::isel {

/// Lays finished definitions end to end in an image, numbers their symbols, and prints them if asked.
class ImageLayout {
 public:
  ImageLayout(const Globals& globals, const Target& target, bool wantsText);

  void placeFunction(const Emission& function);
  void placeVariable(ir::GlobalId id, const Variable& variable, const ir::TypeLayout& layout);
  /// Comes after what it names.
  void placeAlias(ir::GlobalId id, const Variable& pointer);
  /// With `leavesGap`, the definition stays as an undefined symbol.
  void refuse(ir::GlobalId id, const Error& error, bool leavesGap);
  Image finish();

 private:
  u32 symbolFor(ir::GlobalId id);
  void appendPiece(u32 symbolIndex, SectionId id, const Piece& piece, u64 size, u32 pool = kNone);
  void placeHooks(ir::GlobalId id, const Piece& piece, const ir::TypeLayout& layout, Hooks& hooks);
  void placeFrame(const Emission& function, u64 start, u32 pool);
  void placeLines(const Emission& function, u64 start);
  void printBinding(const Symbol& symbol, const std::string& name);
  void printSymbol(ir::GlobalId id, std::string_view content);
  void printConfig(const KernelInfo& kernel);

  const Globals& globals_;
  const Target& target_;
  bool wantsText_;
  std::unordered_map<ir::GlobalId, u32> symbols_;
  u32 textStart_ = kNone;
  std::optional<u64> sharedFrame_;
  Image image_;
};

}  // namespace lockstep::isel
