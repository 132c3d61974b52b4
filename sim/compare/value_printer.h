#pragma once

#include "sim/compare/leaves.h"

namespace lockstep::compare {

/// Writes the value syntax, naming addresses after the buffers of one call.
class ValuePrinter {
 public:
  ValuePrinter(const Setting& setting, const Call& call) : setting_(setting), call_(call) {}

  std::string value(const Contents& contents, ir::Type type);
  /// `like` gives the element type.
  std::string buffer(const Contents& contents, const Buffer& like);
  /// Each buffer is spelled out at the place that its name gives. If one has no such place, each is spelled
  /// out where it is first pointed to.
  std::vector<std::string> arguments(const ir::Function& function);

  std::string_view unspecified = "undef";  ///< What stands for a number with unspecified bits.
  bool abbreviate = true;                  ///< Whether long buffers use `0; 256`.

 private:
  std::string part(const Contents& contents, ir::Type type, u64 offset);
  std::string leaf(const Contents& contents, const Leaf& leaf, bool isUnsigned);
  /// Moves to a member of the place whose name has the length `outer`.
  void enter(std::size_t outer, u64 member);
  std::string address(const StoredAddress& address);

  const Setting& setting_;
  const Call& call_;
  std::vector<bool> pending_;
  std::string place_;  // Such as `%p.0`, while arguments are printed by name.
};

}  // namespace lockstep::compare
