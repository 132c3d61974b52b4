#pragma once

#include <array>
#include <span>
#include <vector>

#include "jit/ir/inst.h"

namespace lockstep::opt {

/// Immutable lists of the parts that stand for split values. Taking a member of a list, or replacing one,
/// costs the same for any length, so a chain of `insertvalue` or `insertelement` stays linear.
///
/// A long list that differs from another in a few members shares its storage, and has a persistent trie from
/// each replaced member's position to its list. So the members of one list must never overlap.
class PartLists {
 public:
  struct List {
    ir::Value first = ir::kNoValue;  ///< The part itself, or where several start in the storage.
    u32 count = kNone;
    u32 replaced = 0;  ///< The root of the trie, or 0.
  };
  static constexpr std::size_t kMaxCount = 1 << 16;

  void clear();
  List add(std::span<const ir::Value> parts);
  /// Gives `list` storage of its own if it needs that. The view lasts until the next change.
  std::span<const ir::Value> view(List& list) {
    if (list.replaced != 0) list = flattened(list);
    return {list.count == 1 ? &list.first : parts_.data() + index(list.first), list.count};
  }
  /// The `count` parts from `first` on.
  List member(const List& list, u32 first, u32 count) const;
  List withMember(const List& list, u32 first, const List& member);

 private:
  static constexpr unsigned kDigitBits = 4;
  static constexpr unsigned kRootShift = floorLog2(kMaxCount) - kDigitBits;
  /// An entry counts from 1 in `nodes_`, or on the last level in `members_`.
  using Node = std::array<u32, 1 << kDigitBits>;

  u32 withEntry(u32 node, unsigned shift, u32 position, u32 entry);
  List flattened(const List& list);
  void copyTo(u32 start, const List& list);
  void copyReplaced(u32 start, u32 node, unsigned shift);

  std::vector<ir::Value> parts_;
  std::vector<Node> nodes_;
  std::vector<List> members_;
};

}  // namespace lockstep::opt
