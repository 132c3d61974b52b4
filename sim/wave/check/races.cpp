#include "sim/wave/check/races.h"

#include <algorithm>

namespace lockstep::sim::wave::check {
namespace {

bool conflict(Touch a, Touch b) {
  const u64 weaker = std::min(+a.kind, +b.kind);
  const u64 stronger = std::max(+a.kind, +b.kind);
  return stronger == Touch::Write || (stronger == Touch::Atomic && weaker == Touch::Read);
}

}  // namespace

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

void History::list(u64 base, u64 text, std::vector<UsedRange>& ranges) const {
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
        ranges.push_back({address, size, use, text + 4 * u64{touch.site}});
      }
    }
  }
}

void Races::startGroup(const Extent& id, u32 items) {
  items_.resize(items);
  intervalStart_.fill(++tick_);
  groups_.push_back({tick_, id});
}

void Races::synchronise(u32 item, u64 address, bool isLocal, bool returns) {
  const std::size_t hash = address / 4 * 0x9e3779b97f4a7c15 >> 61;
  for (Party* party : {&items_[item], isLocal ? nullptr : &groupParties_[groups_.size() - 1]}) {
    if (party) party->released[hash] = tick_;
    if (party && returns) party->acquired[hash] = tick_;
  }
}

std::size_t Races::indexOfGroup(Touch touch) const {
  return std::ranges::upper_bound(groups_, static_cast<u32>(touch.tick), {}, &Started::start) -
         groups_.begin() - 1;
}

bool Races::isSynchronised(Touch old, Touch touch) const {
  const Party* earlier = &items_[old.item];
  const Party* later = &items_[touch.item];
  if (!isInThisGroup(old)) {
    const auto own = groupParties_.find(groups_.size() - 1);
    const auto other = own == groupParties_.end() ? own : groupParties_.find(indexOfGroup(old));
    if (other == groupParties_.end()) return false;
    earlier = &other->second;
    later = &own->second;
  }
  // Within one instruction, lower lanes come first.
  const u32 soonest = old.tick + (old.item < touch.item ? 0 : 1);
  for (std::size_t i = 0; i < earlier->released.size(); ++i) {
    if (earlier->released[i] >= old.tick && later->acquired[i] >= soonest) return true;
  }
  return false;
}

bool Races::isConcurrent(Touch old, Touch touch, bool isLocal) const {
  if (old.tick >= intervalStart_[isLocal ? 1 : 0]) return old.item != touch.item;
  return !isLocal && old.tick != 0 && !isInThisGroup(old);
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
    // It does not matter which of two equal values is written last.
    if (touch.kind != Touch::Write || cell.write.kind != Touch::Write || cell.value != part) meet(cell.write);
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
    cell.write = touch;
    cell.value = part;
  }
  return rival;
}

}  // namespace lockstep::sim::wave::check
