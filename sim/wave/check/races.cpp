#include "sim/wave/check/races.h"

#include <algorithm>
#include <utility>

namespace lockstep::sim::wave::check {
std::pair<History::Cell*, u32> History::at(u64 offset, bool isWholeWord) {
  if (offset / kPageBytes >= pages_.size()) pages_.resize(offset / kPageBytes + 1);
  std::vector<Cell>& page = pages_[offset / kPageBytes];
  if (page.empty()) page.resize(kPageBytes / 4);
  if (page.size() != kPageBytes) {
    if (isWholeWord) return {&page[offset % kPageBytes / 4], 4};
    page.resize(kPageBytes);
    for (u64 byte = kPageBytes; byte-- > 0;) {
      page[byte] = page[byte / 4];
      page[byte].value = page[byte].value >> 8 * (byte % 4) & 255;
    }
  }
  return {&page[offset % kPageBytes], 1};
}

void History::list(u64 base, std::vector<UsedRange>& ranges) const {
  const std::size_t before = ranges.size();
  for (u64 number = 0; number < pages_.size(); ++number) {
    const std::vector<Cell>& page = pages_[number];
    for (u64 i = 0; i < page.size(); ++i) {
      const Touch touch = page[i].write.tick != 0 ? page[i].write : page[i].others[0];
      if (touch.tick == 0) continue;
      const u64 size = kPageBytes / page.size();
      const u64 address = base + number * kPageBytes + i * size;
      const Use use = touch.kind == Touch::Write  ? Use::Write
                      : touch.kind == Touch::Read ? Use::Read
                                                  : Use::Atomic;
      UsedRange* last = ranges.size() != before ? &ranges.back() : nullptr;
      if (last && last->use == use && last->address + last->size == address) {
        last->size += size;
      } else {
        ranges.push_back({address, size, use, touch.site});
      }
    }
  }
}

void Races::startGroup(const Extent& id, u32 items) {
  items_.resize(items);
  waves_.assign(divideUp(items, waveLanes_), {});
  intervalStart_.fill(++tick_);
  groups_.push_back({tick_, id});
}

void Races::release(u32 item, bool isWithinGroup, bool needsAcquire) {
  waves_[item / waveLanes_].released = items_[item].released[needsAcquire ? 1 : 0] = tick_;
  if (!isWithinGroup) ownGroup().released[needsAcquire ? 1 : 0] = tick_;
}

void Races::acquire(u32 item) {
  items_[item].seen[1] = items_[item].seen[0];
  if (const auto own = groupParties_.find(groups_.size() - 1); own != groupParties_.end())
    own->second.seen[1] = own->second.seen[0];
}

void Races::drain(u32 wave) {
  hasWaits_ = true;
  groupDrained_ = tick_;
  if (std::exchange(waves_[wave].hasStored, false)) ++tick_;
}

void Races::synchronise(u32 item, u64 address, bool isLocal, bool updates, bool observes) {
  const std::size_t hash = address / 4 * 0x9e3779b97f4a7c15 >> 61;
  Party& own = items_[partyOf(item)];
  Party* group = isLocal ? nullptr : &ownGroup();
  // One compute unit keeps its accesses in order without a wait.
  if (model_ == Model::MachineCode) {
    own.released[0] = tick_;
    if (group)
      group->released[0] =
          hasWaits_ ? groupDrained_ - (waves_[item / waveLanes_].hasStored && groupDrained_ == tick_ ? 1 : 0)
                    : tick_;
  }
  for (Party* party : {&own, group}) {
    for (std::size_t i = 0; party && updates && i < 2; ++i) party->published[i][hash] = party->released[i];
    if (party && observes) party->seen[0][hash] = tick_;
  }
}

std::size_t Races::indexOfGroup(Touch touch) const {
  return std::ranges::upper_bound(groups_, static_cast<u32>(touch.tick), {}, &Started::start) -
         groups_.begin() - 1;
}

bool Races::isSynchronised(Touch old, Touch touch) const {
  const Party* earlier = &items_[partyOf(old.item)];
  const Party* later = &items_[partyOf(touch.item)];
  if (!isInThisGroup(old)) {
    const auto own = groupParties_.find(groups_.size() - 1);
    const auto other = own == groupParties_.end() ? own : groupParties_.find(indexOfGroup(old));
    if (other == groupParties_.end()) return false;
    earlier = &other->second;
    later = &own->second;
  }
  // Within one instruction, lower lanes come first.
  const u32 soonest = old.tick + (old.item < touch.item ? 0 : 1);
  for (std::size_t kind = 0; kind < 2; ++kind) {
    for (std::size_t i = 0; i < earlier->published[kind].size(); ++i) {
      if (earlier->published[kind][i] >= old.tick && later->seen[kind][i] >= soonest) return true;
    }
  }
  return false;
}

bool Races::conflict(Touch a, Touch b) const {
  const u64 weaker = std::min(+a.kind, +b.kind);
  const u64 stronger = std::max(+a.kind, +b.kind);
  if (stronger == Touch::Write) return weaker != Touch::AtomicRead || model_ == Model::Source;
  return stronger == Touch::Atomic && weaker == Touch::Read;
}

bool Races::isConcurrent(Touch old, Touch touch, bool isLocal) const {
  if (old.tick < intervalStart_[isLocal ? 1 : 0]) return !isLocal && old.tick != 0 && !isInThisGroup(old);
  // A wave's size is a power of two.
  if ((old.item ^ touch.item) >= waveLanes_) return true;
  return model_ == Model::Source && old.item != touch.item &&
         old.tick > waves_[old.item >> std::countr_zero(waveLanes_)].ordered;
}

void Races::keep(History::Cell& cell, Touch touch, bool isLocal) const {
  // A second touch of the same kind by one work-item adds nothing; one of another kind may.
  const Touch first = cell.others[0];
  const bool keepsFirst = isConcurrent(first, touch, isLocal) ||
                          (first.tick >= intervalStart_[isLocal ? 1 : 0] && first.kind != touch.kind);
  cell.others[keepsFirst ? 1 : 0] = touch;
}

std::optional<Touch> Races::add(History& history, bool isLocal, u64 offset, u32 bytes, Touch touch,
                                u32 value) {
  touch.tick = tick_;
  std::optional<Touch> rival;
  const auto meet = [&](Touch old) {
    if (conflict(old, touch) && isConcurrent(old, touch, isLocal) && !rival && !isSynchronised(old, touch))
      rival = old;
  };
  const auto [cells, size] = history.at(offset, bytes == 4);
  for (u32 i = 0; i * size < bytes; ++i) {
    History::Cell& cell = cells[i];
    const u32 part = size == 4 ? value : value >> 8 * i & 255;
    firstTouches_ += (cell.write.tick | cell.others[0].tick) == 0 ? 1 : 0;
    // It does not matter which of two equal values is written last.
    const bool overwrites = touch.kind == Touch::Write && cell.write.kind == Touch::Write;
    if (!overwrites || cell.value != part) meet(cell.write);
    if (model_ == Model::MachineCode && overwrites && cell.value != part && !rival &&
        cell.write.tick == tick_ && cell.write.site == touch.site && cell.write.item < touch.item &&
        partyOf(cell.write.item) == partyOf(touch.item))
      rival = cell.write;
    if (touch.kind != Touch::AtomicRead) {
      meet(cell.others[0]);
      meet(cell.others[1]);
    }
    if (touch.kind < Touch::Atomic) {
      keep(cell, touch, isLocal);
      continue;
    }
    if (cell.write.kind == Touch::Atomic && isConcurrent(cell.write, touch, isLocal))
      keep(cell, cell.write, isLocal);
    if (model_ == Model::MachineCode && touch.kind == Touch::Write && !isLocal)
      waves_[touch.item / waveLanes_].hasStored = true;
    cell.write = touch;
    cell.value = part;
  }
  return rival;
}

}  // namespace lockstep::sim::wave::check
