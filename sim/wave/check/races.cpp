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
  waves_.assign(divideUp(items, waveLanes_), {});
  intervalStart_.fill(++tick_);
  model_ == Model::Source ? releases_.startGroup(items, tick_) : waits_.startGroup(groups_.size(), items);
  groups_.push_back({tick_, id});
}

void Races::separateWave(u32 wave) {
  waves_[wave].ordered = waves_[wave].released;
  meetInWave(wave);
}

void Races::release(u32 item, bool isWithinGroup, bool needsAcquire) {
  WaveState& wave = waves_[item / waveLanes_];
  wave.released = tick_;
  releases_.release(
      {groups_.back().start, item, tick_, wave.ordered, {intervalStart_[0] - 1, intervalStart_[1] - 1}},
      isWithinGroup, needsAcquire);
}

void Races::synchronise(u32 item, const Releases::Word& word, bool updates, bool observes) {
  if (model_ == Model::MachineCode)
    return waits_.synchronise(item, &word.address, word.isLocal, updates, observes, tick_);
  if (observes) releases_.observe(item, word, tick_);
  if (updates) releases_.publish(item, word, tick_);
}

std::size_t Races::indexOfGroup(Touch touch) const {
  return std::ranges::upper_bound(groups_, static_cast<u32>(touch.tick), {}, &Started::start) -
         groups_.begin() - 1;
}

bool Races::isSynchronised(const History::Cell& cell, Touch old, Touch touch, bool isLocal) {
  // Whoever has seen the result of a word's last update comes after all its updates, as the group that draws
  // the last ticket and resets the counter.
  if (old.kind == Touch::Atomic && cell.write.kind == Touch::Atomic && cell.value != 0 &&
      touch.kind != Touch::Atomic && !isConcurrent(cell.write, touch, isLocal))
    return true;
  const std::size_t group = indexOfGroup(old);
  if (model_ == Model::Source)
    return releases_.knows(touch.item, groups_[group].start, old.item, old.tick, isLocal);
  return waits_.orders({group, static_cast<u32>(old.item), static_cast<u32>(old.tick)}, touch.item);
}

bool Races::has(Touch touch, Trait trait) const {
  const auto found = traits_.find(touch.site);
  return found != traits_.end() && found->second == trait;
}

inline bool Races::conflict(Touch old, Touch touch) const {
  const u64 weaker = std::min(+old.kind, +touch.kind);
  const u64 stronger = std::max(+old.kind, +touch.kind);
  if (stronger < Touch::Atomic) return false;
  if (weaker == Touch::Read || weaker == Touch::Write) return true;
  if (stronger == Touch::Atomic)
    return !traits_.empty() && !isInThisGroup(old) &&
           (has(old, Trait::WithinGroup) || has(touch, Trait::WithinGroup));
  if (model_ == Model::MachineCode) return weaker != Touch::AtomicRead;
  return !has(old.kind == Touch::Write ? old : touch, Trait::Flag);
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
  const auto [cells, size] = history.at(offset, bytes == 4);
  for (u32 i = 0; i * size < bytes; ++i) {
    History::Cell& cell = cells[i];
    const auto meet = [&](Touch& old) {
      if (!isConcurrent(old, touch, isLocal) || !conflict(old, touch) || rival) return;
      if (!isSynchronised(cell, old, touch, isLocal)) {
        rival = old;
      } else if (touch.kind == Touch::Write) {
        // What races with it races with this write too, which is quicker to find.
        old = {};
      }
    };
    const u32 part = size == 4 ? value : value >> 8 * i & 255;
    firstTouches_ += (cell.write.tick | cell.others[0].tick) == 0 ? 1 : 0;
    // It does not matter which of two equal values is written last.
    const bool overwrites = touch.kind == Touch::Write && cell.write.kind == Touch::Write;
    if (Touch write = cell.write; !overwrites || cell.value != part) meet(write);
    if (model_ == Model::MachineCode && overwrites && cell.value != part && !rival &&
        cell.write.tick == tick_ && cell.write.site == touch.site && cell.write.item < touch.item &&
        (cell.write.item ^ touch.item) < waveLanes_)
      rival = cell.write;
    if (touch.kind != Touch::AtomicRead && (touch.kind != Touch::Read || cell.write.kind == Touch::Atomic)) {
      meet(cell.others[0]);
      meet(cell.others[1]);
    }
    if (touch.kind < Touch::Atomic) {
      keep(cell, touch, isLocal);
      continue;
    }
    if (cell.write.kind == Touch::Atomic && isConcurrent(cell.write, touch, isLocal))
      keep(cell, cell.write, isLocal);
    if (model_ == Model::MachineCode && touch.kind == Touch::Write && !isLocal) waits_.noteStore(touch.item);
    cell.write = touch;
    cell.value = part;
  }
  return rival;
}

}  // namespace lockstep::sim::wave::check
