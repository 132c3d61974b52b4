#pragma once

#include <map>
#include <set>

#include "isel/image/emission.h"
#include "isel/target.h"

namespace lockstep::isel {

/// Chooses each definition's section. In an object that is the section that the IR names. An image for memory
/// has only the usual four, so there the members of a named section lie together in one of those.
class SectionPlan {
 public:
  /// A section without its contents. An empty name stands for the usual section of that kind.
  using Choice = NamedSection;

  SectionPlan(const Globals& globals, const Target& target);

  /// `usual` is where the definition would go without a name. Throws a Failure if it fits nowhere.
  Choice choose(ir::GlobalId id, SectionId usual, bool holdsAddresses);
  /// For a function's constants.
  Choice chooseForPool(ir::GlobalId function, bool holdsAddresses);
  /// Whether the definition must lie beside the others of its section.
  bool keepsTogether(ir::GlobalId id) const;

 private:
  /// What is true of at least one member.
  struct Members {
    bool hasCode = false;
    bool isWritable = false;
    bool hasBytes = false;
    bool isRetained = false;
  };

  void survey();
  Choice chooseUsual(ir::GlobalId owner, SectionId usual, bool holdsAddresses, bool isThreadLocal);

  const Globals& globals_;
  const Target& target_;
  bool hasNamedSections_;
  bool isSurveyed_ = false;
  std::map<std::string_view, Members> sections_;
  std::set<std::string_view> groups_;
};

/// The assembler's directive that enters the section.
std::string directiveFor(const NamedSection& section);

}  // namespace lockstep::isel
