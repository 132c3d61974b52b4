#include "sim/wave/check/releases.h"

#include <algorithm>
#include <span>
#include <utility>

namespace lockstep::sim::wave::check {
namespace {

/// Past these limits, accesses count as ordered.
constexpr u32 kMaxNodes = 1 << 24;
constexpr u32 kMaxVisited = 1 << 16;
constexpr u32 kEverything = kNone;

constexpr u32 kFirstWave = 1 << 10;
constexpr u32 kFirstMemory = 1 << 11;

u64 keyOf(u32 groupStart, u32 party) { return u64{groupStart} << 32 | party; }
u64 keyOf(const Releases::Word& word) { return word.address << 1 | (word.isLocal ? 1 : 0); }

}  // namespace

Releases::Set Releases::add(const Node& node) {
  if (nodes_.size() == kMaxNodes || std::ranges::count(node.parts, kEverything) != 0) return kEverything;
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

Releases::Set Releases::joined(Set a, Set b, u32 tick) {
  if (a > b) std::swap(a, b);
  if (a == 0 || a == b || b == kEverything || std::ranges::count(nodes_[b].parts, a) != 0) return b;
  return add({tick, {a, b}});
}

Releases::Set Releases::setOf(Fence& fence, u32 tick) {
  if (fence.node != 0 || fence.past.own == 0) return fence.node;
  fence.node = add({tick, {fence.known, 0}, static_cast<u32>(pasts_.size())});
  if (fence.node != kEverything) pasts_.push_back(fence.past);
  return fence.node;
}

void Releases::startGroup(u32 items, u32 tick) {
  if (std::exchange(hasNews_, false) || nodes_.size() > 1) items_.clear();
  items_.resize(items);
  barrier_ = groupStart_ = tick;
  pooled_ = 0;
  poolWaivesAcquire_ = false;
}

void Releases::pool(std::size_t first, std::size_t end, u32 tick) {
  const std::span<Item> items = std::span(items_).subspan(first, end - first);
  const auto share = [&](auto member) {
    Set all = 0;
    Set last = 0;
    for (Item& item : items) {
      if (std::exchange(last, member(item)) != member(item)) all = joined(all, last, tick);
    }
    for (Item& item : items) member(item) = all;
  };
  share([](Item& item) -> Set& { return item.known; });
  for (const Scope scope : {kGroup, kDevice})
    share([scope](Item& item) -> Set& { return item.observed[scope]; });
}

void Releases::meet(u32 tick) {
  barrier_ = tick;
  if (!std::exchange(hasNews_, false)) return;
  pool(0, items_.size(), tick);
  for (Item& item : items_) {
    pooled_ = joined(pooled_, setOf(item.fences[kDevice], tick), tick);
    poolWaivesAcquire_ |= item.waivesAcquire[kDevice];
    item.fences[kDevice] = {};
  }
}

void Releases::meetInWave(u32 wave, u32 tick) {
  const std::size_t first = std::size_t{wave} * waveLanes_;
  if (hasNews_) pool(first, std::min(first + waveLanes_, items_.size()), tick);
}

void Releases::release(const Past& past, bool isWithinGroup, bool needsAcquire) {
  Item& item = items_[past.item];
  for (unsigned scope = kGroup; scope <= (isWithinGroup ? kGroup : kDevice); ++scope) {
    item.fences[scope] = {past, item.known};
    item.waivesAcquire[scope] |= !needsAcquire;
  }
  hasNews_ |= !isWithinGroup || !needsAcquire;
}

void Releases::acquire(u32 item, bool isWithinGroup, u32 tick) {
  Item& own = items_[item];
  for (unsigned scope = kGroup; scope <= (isWithinGroup ? kGroup : kDevice); ++scope) {
    hasNews_ |= own.observed[scope] != 0;
    own.known = joined(own.known, std::exchange(own.observed[scope], 0), tick);
  }
}

void Releases::publish(u32 item, const Word& word, u32 tick) {
  Item& own = items_[item];
  // Within the group, a barrier has done the work of the fences before it.
  const bool isRecent = own.fences[kGroup].past.own >= barrier_;
  const bool reachesOthers = !word.isLocal && !word.isWithinGroup && hasReleased(item);
  if (!isRecent && !reachesOthers) return;
  Left& left = words_[keyOf(word)];
  if (std::exchange(left.groupStart, groupStart_) != groupStart_) left.sets[kGroup] = 0;
  if (isRecent) {
    left.sets[kGroup] = joined(left.sets[kGroup], setOf(own.fences[kGroup], tick), tick);
    left.waivesAcquire[kGroup] |= own.waivesAcquire[kGroup];
  }
  if (!reachesOthers) return;
  for (const Set set : {pooled_, setOf(own.fences[kDevice], tick)})
    left.sets[kDevice] = joined(left.sets[kDevice], set, tick);
  left.waivesAcquire[kDevice] |= own.waivesAcquire[kDevice] || poolWaivesAcquire_;
}

void Releases::observe(u32 item, const Word& word, u32 tick) {
  const auto found = words_.find(keyOf(word));
  if (found == words_.end()) return;
  const Left& left = found->second;
  Item& own = items_[item];
  for (const Scope scope : {kGroup, kDevice}) {
    if (scope == kGroup ? left.groupStart != groupStart_ : word.isWithinGroup) continue;
    Set& set = left.waivesAcquire[scope] ? own.known : own.observed[scope];
    set = joined(set, left.sets[scope], tick);
  }
  hasNews_ = true;
}

/// A node's parts are older, so the walk goes back in time and meets a node's copies in a row.
void Releases::visitNext() {
  const Set set = frontier_.top();
  while (!frontier_.empty() && frontier_.top() == set) frontier_.pop();
  ++visited_;
  const Node& node = nodes_[set];
  for (const Set part : node.parts) frontier_.push(part);
  if (node.past == kNone) return;
  const Past& past = pasts_[node.past];
  const auto raise = [&](u32 party, u32 tick) {
    u32& latest = latest_[keyOf(past.groupStart, party)];
    latest = std::max(latest, tick);
  };
  raise(past.item, past.own);
  raise(kFirstWave + past.item / waveLanes_, past.ofWave);
  for (u32 memory = 0; memory < 2; ++memory) raise(kFirstMemory + memory, past.ofGroup[memory]);
}

bool Releases::knows(u32 item, u32 groupStart, u32 owner, u32 tick, bool isLocal) {
  const Set known = items_[item].known;
  if (known == 0 || known == kEverything) return known != 0;
  if (std::exchange(asked_, known) != known) {
    visited_ = 0;
    frontier_ = {};
    frontier_.push(known);
    latest_ = std::unordered_map<u64, u32>();
  }
  const auto covers = [&](u32 party) {
    const auto found = latest_.find(keyOf(groupStart, party));
    return found != latest_.end() && found->second >= tick;
  };
  while (!covers(owner) && !covers(kFirstWave + owner / waveLanes_) &&
         !covers(kFirstMemory + (isLocal ? 1 : 0))) {
    if (nodes_[frontier_.top()].tick < tick) return false;
    if (visited_ == kMaxVisited) break;
    visitNext();
  }
  return true;
}

}  // namespace lockstep::sim::wave::check
