#pragma once

#include <unordered_map>

#include "isel/image/data.h"
#include "isel/image/emission.h"
#include "isel/image/section_plan.h"
#include "isel/target.h"
#include "jit/ir/sections.h"

namespace lockstep::isel {

/// Lays finished definitions end to end in an image, numbers their symbols, and prints them if asked.
class ImageLayout {
 public:
  ImageLayout(const Globals& globals, const Target& target, SectionPlan& plan, bool wantsText);

  void placeFunction(const Emission& function, const SectionPlan::Choice& section);
  void placeVariable(ir::GlobalId id, const Variable& variable, const SectionPlan::Choice& section);
  /// These two come after what they name.
  void placeAlias(ir::GlobalId id, const Variable& pointer);
  void placeBound(ir::GlobalId id, const Variable& members);
  /// With `leavesGap`, the definition stays as an undefined symbol.
  void refuse(ir::GlobalId id, const Error& error, bool leavesGap);
  Image finish();

 private:
  u32 symbolFor(ir::GlobalId id);
  u32 localAliasOf(ir::GlobalId id);
  u32 startOf(SectionId section);
  SectionId sectionFor(const SectionPlan::Choice& choice);
  void appendPiece(u32 symbolIndex, const SectionPlan::Choice& choice, const Piece& piece, u64 size,
                   u32 pool = kNone);
  void placeCommon(ir::GlobalId id, const Variable& variable);
  void placeHooks(std::vector<ir::Hook>& found, Hooks& hooks);
  /// Gives each fragment its symbol, and then its place. The function's code is placed between the two.
  void nameFragments(const Emission& function);
  void placeFragments(const Emission& function, u32 code);
  void placeFrame(const Emission& function, u32 symbol, u32 pool);
  void placeLines(const Emission& function, u64 start);
  void printBinding(const Symbol& symbol, const std::string& name);
  void printSymbol(ir::GlobalId id, std::string_view content);
  void printConfig(const KernelInfo& kernel);

  const Globals& globals_;
  const Target& target_;
  SectionPlan& plan_;
  bool wantsText_;
  std::unordered_map<ir::GlobalId, u32> symbols_;
  std::map<ir::GlobalId, u32> localAliases_;
  std::map<SectionId, u32> starts_;
  std::map<std::pair<std::string, std::string>, SectionId> named_;  // By name and group.
  std::array<std::vector<ir::Hook>, 2> hooks_;                      // By kind.
  std::vector<u32> fragments_;                                      // The symbols of the latest function's.
  std::map<std::string, u32> sharedFragments_;                      // By group.
  std::optional<u64> sharedFrame_;
  Image image_;
};

}  // namespace lockstep::isel
