#include "jit/opt/part_lists.h"

#include <algorithm>

namespace lockstep::opt {
namespace {

/// Copying a list of this length takes as much memory as a path through the trie.
constexpr u32 kMaxCopied = 64;

}  // namespace

void PartLists::clear() {
  parts_.clear();
  nodes_.clear();
  members_.clear();
}

PartLists::List PartLists::add(std::span<const ir::Value> parts) {
  if (parts.size() == 1) return {parts[0], 1};
  const List list{static_cast<ir::Value>(parts_.size()), static_cast<u32>(parts.size())};
  parts_.insert(parts_.end(), parts.begin(), parts.end());
  return list;
}

PartLists::List PartLists::member(const List& list, u32 first, u32 count) const {
  if (count == list.count) return list;
  if (count == 0) return {.count = 0};
  u32 entry = list.replaced;
  for (int shift = kRootShift; entry != 0 && shift >= 0; shift -= kDigitBits)
    entry = nodes_[entry - 1][first >> shift & lowMask(kDigitBits)];
  if (entry != 0) return members_[entry - 1];
  const u32 start = index(list.first) + first;
  return {count == 1 ? parts_[start] : static_cast<ir::Value>(start), count};
}

PartLists::List PartLists::withMember(const List& list, u32 first, const List& member) {
  if (member.count == list.count) return member;
  if (member.count == 0) return list;
  if (list.count <= kMaxCopied) {
    const List copy = flattened(list);
    copyTo(index(copy.first) + first, member);
    return copy;
  }
  members_.push_back(member);
  return {list.first, list.count, withEntry(list.replaced, kRootShift, first, members_.size())};
}

/// Copies the path to `position`, and gives the new node.
u32 PartLists::withEntry(u32 node, unsigned shift, u32 position, u32 entry) {
  Node copy = node != 0 ? nodes_[node - 1] : Node();
  u32& next = copy[position >> shift & lowMask(kDigitBits)];
  next = shift == 0 ? entry : withEntry(next, shift - kDigitBits, position, entry);
  nodes_.push_back(copy);
  return nodes_.size();
}

PartLists::List PartLists::flattened(const List& list) {
  const u32 start = parts_.size();
  parts_.resize(start + list.count);
  copyTo(start, list);
  return {static_cast<ir::Value>(start), list.count};
}

void PartLists::copyTo(u32 start, const List& list) {
  std::copy_n(list.count == 1 ? &list.first : &parts_[index(list.first)], list.count, &parts_[start]);
  if (list.replaced != 0) copyReplaced(start, list.replaced, kRootShift);
}

void PartLists::copyReplaced(u32 start, u32 node, unsigned shift) {
  for (u32 digit = 0; digit < nodes_[node - 1].size(); ++digit) {
    const u32 entry = nodes_[node - 1][digit];
    if (entry == 0) continue;
    shift == 0 ? copyTo(start + digit, members_[entry - 1])
               : copyReplaced(start + (digit << shift), entry, shift - kDigitBits);
  }
}

}  // namespace lockstep::opt
