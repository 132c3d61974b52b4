// An access means the object that its address's tag names. Without a tag, it means the allocation that it
// falls in. Another compiler's variables have plain numbers for addresses, and so no tags. If debug
// information says where they lie, an instruction is still caught when it walks in even steps out of one of
// them.
#include "sim/wave/check/bounds.h"

#include <algorithm>

#include "sim/wave/source_map.h"

namespace lockstep::sim::wave::check {
namespace {

/// What llc adds to a frame, for alignment and for emergencies.
constexpr u64 kSpareBytes = 12;

}  // namespace

void Bounds::begin(Memory& memory, u32 bytes, Use use, bool isInterleaved) {
  memory_ = &memory;
  bytes_ = bytes;
  use_ = use;
  isLocal_ = objects_.isLocal(memory);
  frames_ = isInterleaved ? log_.group->position(log_.wave).wavePrivate : 0;
  isIndexed_ = false;
  home_ = nullptr;
  windowStarts_ = 0;
}

/// The address as the lane's code sees it. A negative offset has wrapped around, and gets its sign back.
i64 Bounds::positionOf(u64 address) const {
  if (frames_ != 0)
    return (static_cast<i32>(address - frames_) >> std::countr_zero(4 * log_.group->waveLanes())) * i64{4} +
           static_cast<i64>(address % 4);
  return isLocal_ ? static_cast<i32>(address) : static_cast<i64>(address);
}

/// The last variable that starts at or before the position, or else the first. There must be one.
const Bounds::Described* Bounds::describedBefore(i64 position) const {
  const std::span<const Described> all = objects_.described(isLocal_);
  return &*std::prev(std::ranges::upper_bound(all.subspan(1), position, {}, &Described::address));
}

const Bounds::Described* Bounds::describedAt(i64 position) const {
  const Described* variable = describedBefore(position);
  return position >= variable->address && position < variable->end ? variable : nullptr;
}

/// Whether a frame has nothing but the variables that are known, and a few spare bytes.
bool Bounds::describesFrame(u64 size) const {
  u64 taken = 0;
  for (const Described& variable : objects_.described(false)) taken += variable.end - variable.address;
  return size <= taken + kSpareBytes;
}

u32 Bounds::describedWords() const {
  return objects_.described(false).empty() ? 0 : divideUp(objects_.described(false).back().end, 4);
}

bool Bounds::admitIndex(u32 index, Use use, unsigned lane, u32 firstOther) {
  isLocal_ = false;
  const i64 position = i64{4} * static_cast<i32>(index);
  if (describedWords() == 0 || describedAt(position)) return true;
  const Described& variable = *describedBefore(position);
  if (position >= 0 && (firstOther == describedWords() ||
                        !describesFrame(u64{4} * firstOther - objects_.described(false)[0].address)))
    return true;
  use_ = use;
  bytes_ = 4;
  refuse({.object = variable.object, .offset = position - variable.address}, Mask{1} << lane);
  return false;
}

void Bounds::watchForOverrun(const Access& access, const ShadowRow& addresses) {
  if ((!isLocal_ && frames_ == 0) || objects_.described(isLocal_).empty()) return;
  isIndexed_ = true;
  // An access without a line of its own may have been merged from two.
  if (log_.source && log_.source->lineOf(log_.address).isBorrowed) return;
  Trail& trail = trails_[{log_.address, access.position}];
  // A walk goes on in the next wave, or in the next round of the same loop. Otherwise a new one starts.
  const u64 step = log_.group->wave(log_.wave).stepsTaken;
  const u64 period = log_.wave == trail.wave ? step - trail.step : 0;
  const bool goesOn =
      trail.interval == log_.interval && (period == 0 ? log_.wave == trail.wave + 1 : period == trail.period);
  trail = {log_.interval, goesOn ? trail.length : 0, trail.positions, log_.wave, step, period, trail.home};
  const Mask lanes = access.lanes & ~addresses.shadowed();
  const auto lanesIn = [&](const Described* variable) {
    unsigned count = 0;
    forEachLane(lanes, [&](unsigned lane) {
      count += describedAt(positionOf(access.address(lane))) == variable ? 1 : 0;
    });
    return variable ? count : 0;
  };
  forEachLane(trail.home ? 0 : lanes, [&](unsigned lane) {
    const i64 position = positionOf(access.address(lane));
    const auto [first, second] = trail.positions;
    if (trail.home || (trail.length != 0 && position == second)) return;
    trail.positions = {second, position};
    if (++trail.length < 3 || position - second != second - first) return;
    const Described* from = describedAt(first);
    const Described* middle = describedAt(second);
    const Described* to = describedAt(position);
    // Three addresses in three variables are a choice among those, and no overrun.
    if (from == to || (middle != from && middle != to)) return;
    const bool startsInside = trail.length > static_cast<u32>(std::popcount(lanes & lowMask(lane + 1))) + 1;
    trail.home = from && (!to || startsInside || lanesIn(from) >= lanesIn(to)) ? from : to;
  });
  home_ = trail.home;
}

/// Chooses the nearest of the variable's places.
void Bounds::placeInInstrumented(Place& place, i64 position, unsigned lane) {
  const auto distance = [&](i64 offset) {
    return offset < 0 ? -offset : std::max<i64>(offset - place.size + 1, 0);
  };
  place.offset = INT64_MAX;
  for (const Object::Starts& starts : objects_[place.object].places[log_.wave]) {
    const auto offset = static_cast<i64>(position - starts[lane]);
    if (place.offset == INT64_MAX || distance(offset) < distance(place.offset)) place.offset = offset;
  }
}

void Bounds::declare(const Place& place, i64 position, unsigned lane) {
  std::vector<Object::Starts>& places = objects_[place.object].places[log_.wave];
  auto starts = std::ranges::find_if(places, [&](const Object::Starts& it) {
    return it[lane] == static_cast<u64>(position) || it[lane] == Object::kNowhere;
  });
  if (starts == places.end()) {
    places.emplace_back().fill(Object::kNowhere);
    starts = places.end() - 1;
  }
  (*starts)[lane] = position;
  Object& variable = objects_[place.object];
  std::vector<Object::Starts>& latest = variable.latest[log_.wave];
  // A variable that is not private has one place for all calls.
  const std::size_t depth = place.holder->isPrivate ? log_.calls.size() : 0;
  while (latest.size() <= depth) latest.emplace_back().fill(Object::kNowhere);
  latest[depth][lane] = position;
  variable.holder = place.holder;
  log_.subjects[place.object].isShared = isLocal_;
}

u32 Bounds::allocationMeant(u64 address, u32 tag, const Place& place) {
  const u32 named = objects_.decode(tag).object;
  if (named != kNone && objects_[named].allocation && objects_[named].isLocal == isLocal_) return named;
  // Any pointer into a local argument would have a tag.
  const bool meansVariable =
      isLocal_ && !isPointer({0, tag}) && !hasLostPointers_ && memory_->allocations().front().size != 0;
  Memory::Allocation* meant = frames_ != 0    ? memory_->below(frames_)
                              : meansVariable ? &memory_->allocations().front()
                              : place.holder  ? place.holder->allocation
                                              : memory_->nearest(address);
  return meant ? objects_.numberOf(*memory_, *meant) : kNone;
}

/// Names the variable, if the access lies in one, has run out of one, or lies near one and can mean nothing
/// else.
void Bounds::placeInDescribed(Place& place, i64 position) const {
  if (objects_.described(isLocal_).empty()) return;
  const Described* variable = home_ ? home_ : describedBefore(position);
  const bool isInside = position >= variable->address && position + bytes_ <= variable->end;
  const bool isNear =
      std::max(variable->address - position, position - variable->end) <= variable->end - variable->address;
  const bool isStray =
      !fits(place) || (!isLocal_ && isIndexed_ && !describedAt(position) && describesFrame(place.size));
  if (!home_ && !isInside && (!isNear || !isStray)) return;
  place.object = variable->object;
  place.offset = position - variable->address;
  place.size = variable->end - variable->address;
}

/// An atomic on less than a word is done on the whole word. The rest of a widened read is dealt with if used.
bool Bounds::fits(const Place& place) const {
  const auto size = static_cast<i64>(place.size);
  const i64 end = place.offset + bytes_;
  if (use_ == Use::Write) return place.offset >= 0 && end <= size;
  return end > 0 && place.offset < size && (use_ == Use::Read || (place.offset > -4 && end < size + 4));
}

Place Bounds::search(u64 address, u32 tag, unsigned lane) {
  Place place;
  if (Memory::Allocation* below = memory_->below(address); below && below->holds(address, bytes_, use_))
    place = {&objects_[objects_.numberOf(*memory_, *below)], address - below->base};
  const i64 position = positionOf(address);
  const Objects::Tagged tagged = objects_.decode(tag);
  if (place.holder && place.holder->allocation->isService && tagged.object == kNone) {
    place.object = place.holder->allocation->object;
    place.offset = static_cast<i64>(place.inHolder);
    place.size = place.holder->allocation->size;
    return place;
  }
  const Object* named = tagged.object == kNone ? nullptr : &objects_[tagged.object];
  bool isSameForAll = frames_ == 0;
  if (named && !named->places.empty() && (tagged.declares || !named->places[log_.wave].empty())) {
    place.object = tagged.object;
    place.size = named->size;
    place.declares = tagged.declares;
    if (tagged.declares && place.holder) declare(place, position, lane);
    if (tagged.declares) return place;
    placeInInstrumented(place, position, lane);
    isSameForAll = isSameForAll && place.holder && !place.holder->isPrivate;
  } else {
    place.object = allocationMeant(address, tag, place);
    if (place.object == kNone) return {.offset = static_cast<i64>(address)};
    const Object& object = objects_[place.object];
    const bool isInFrame = frames_ != 0 && object.isPrivate;
    place.offset = isInFrame ? position : position - object.allocation->base;
    place.size = isInFrame ? log_.subjects[place.object].size : object.size;
    if (isInFrame || (isLocal_ && !object.isArgument)) {
      placeInDescribed(place, position);
      isSameForAll = isSameForAll && (objects_.described(true).empty() || !objects_[place.object].allocation);
    }
  }
  place.isStray = tagged.isStray && fits(place);
  if (!fits(place) || place.isStray) place.holder = nullptr;
  const u64 start = address - place.offset;
  if (isSameForAll && place.holder && place.size >= bytes_ &&
      place.holder->allocation->holds(start, place.size, use_)) {
    window_ = place;
    windowTag_ = tag;
    windowStart_ = start;
    windowStarts_ = place.size - bytes_ + 1;
  }
  return place;
}

void Bounds::refuse(const Place& place, Mask lanes) {
  const Memory::Allocation* allocation = place.object == kNone ? nullptr : objects_[place.object].allocation;
  const bool isFreed = allocation && allocation->isFreed;
  Record* record = log_.note(isFreed ? Finding::Kind::UseAfterFree : Finding::Kind::OutOfBounds, lanes);
  if (!record) return;
  log_.describeBounds(*record, use_, bytes_, place.object, place.offset);
  if (isFreed) {
    record->message += ", which has been freed";
  } else if (place.isStray) {
    record->message += " has an index that leaves its member or row";
  } else if (allocation && !allocation->writable && use_ != Use::Read) {
    record->message += ", which can only be read";
  }
}

}  // namespace lockstep::sim::wave::check
