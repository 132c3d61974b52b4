#pragma once

#include "sim/values/leaves.h"

namespace lockstep::values {

/// Writes the value syntax, naming addresses after the buffers of one call.
class ValuePrinter {
 public:
  using Sink = std::function<void(std::string_view)>;

  ValuePrinter(const Setting& setting, const Call& call) : setting_(setting), call_(call) {}

  std::string value(const Contents& contents, ir::Type type);
  /// `like` gives the element type.
  std::string buffer(const Contents& contents, const Buffer& like);
  /// The same in pieces, so that the text of a large buffer is never whole in memory. `bytes` stand in for
  /// those of `contents`.
  void buffer(std::span<const u8> bytes, const Contents& contents, const Buffer& like, const Sink& sink);
  /// Each buffer is spelled out at the place that its name gives. If one has no such place, each is spelled
  /// out where it is first pointed to.
  std::vector<std::string> arguments(const ir::Function& function);

  /// What stands for a number with unspecified bits. If empty, `poison` or `undef` as it is.
  std::string_view unspecified;
  bool abbreviate = true;  ///< Whether long buffers use `0; 256`.

 private:
  std::string part(const Contents& contents, ir::Type type, u64 offset);
  /// `addresses` include those that touch the leaf.
  std::string leaf(std::span<const u8> bytes, const Contents& contents,
                   std::span<const StoredAddress> addresses, const Leaf& leaf, bool isUnsigned);
  /// Moves to a member of the place whose name has the length `outer`.
  void enter(std::size_t outer, u64 member);
  std::string address(const StoredAddress& address);

  const Setting& setting_;
  const Call& call_;
  std::vector<bool> pending_;
  std::string place_;  // Such as `%p.0`, while arguments are printed by name.
};

}  // namespace lockstep::values
