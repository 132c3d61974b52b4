#include "sim/wave/check/log.h"

#include "jit/support/strings.h"

namespace lockstep::sim::wave::check {

std::string_view nameOf(Use use) {
  return use == Use::Read ? "read" : use == Use::Write ? "write" : "atomic update";
}

Record* Log::noteAt(u64 blamed, Finding::Kind kind, Mask lanes, u64 other) {
  const Key key{kind, blamed, other};
  if (!last_.second || last_.first != key) last_ = {key, byKey_[key]};
  const bool isNew = last_.second == nullptr;
  if (isNew) {
    Record& record = *(last_.second = byKey_[key] = &records_.emplace_back());
    record.kind = kind;
    record.step = step;
    record.wave = wave;
    record.lane = std::countr_zero(lanes);
    record.group = groupsStarted;
    record.interval = interval;
    record.sides.push_back({.address = blamed, .workItem = workItem(record.lane), .calls = calls});
  }
  Record& record = *last_.second;
  if (std::exchange(record.countedStep, step) != step) record.countedLanes = 0;
  record.count += std::popcount(lanes & ~record.countedLanes);
  record.countedLanes |= lanes;
  record.countedInterval = interval;
  return isNew ? &record : nullptr;
}

u32 Log::siteInCall() {
  calls.push_back(address);
  const auto [known, isNew] = siteNumbers_.try_emplace(calls, sites_.size());
  calls.pop_back();
  if (isNew) sites_.push_back(&known->first);
  return known->second < kFirstSiteInCall ? kFirstSiteInCall + known->second : (address - text) / 4;
}

Finding::Side Log::sideAt(u32 site) const {
  if (site < kFirstSiteInCall || site - kFirstSiteInCall >= sites_.size()) return {text + 4 * u64{site}};
  const std::vector<u64>& chain = *sites_[site - kFirstSiteInCall];
  return {.address = chain.back(), .calls = {chain.begin(), chain.end() - 1}};
}

u32 Log::originOf(Origin::Kind kind, unsigned lane, u32 object, i64 offset, u32 bytes) {
  const auto [place, isNew] = originsByLoad_.try_emplace({address, kind}, origins_.size());
  if (isNew) origins_.push_back({kind, address, calls});
  Origin& origin = origins_[place->second];
  origin.loads[origin.latest = lane] = {workItem(lane), object, offset, bytes};
  return kFirstLoadOrigin + place->second;
}

void Log::describeBounds(Record& record, Use use, u32 bytes, u32 object, i64 offset) const {
  record.object = object;
  record.writes = use != Use::Read;
  Finding::Side& side = record.sides[0];
  side.action = nameOf(use);
  record.message = cat(side.action, " of ", bytes, bytes == 1 ? " byte" : " bytes");
  if (object == kNone)
    return append(record.message, " at the address ", Hex{static_cast<u64>(offset)},
                  ", which is in no buffer");
  const Subject& subject = subjects[object];
  record.isShared = subject.isShared;
  side.buffer = subject.name;
  side.offset = offset;
  side.allocation = subject.allocation;
  append(record.message, " at offset ", offset, " in the ", subject.size, " bytes of ", subject.name);
}

void Log::describeRegisterIndex(Record& record, Use use, i32 index) {
  record.sides[0].action = nameOf(use);
  record.sides[0].buffer = "private memory";
  record.sides[0].offset = i64{4} * index;
  record.message = cat(nameOf(use), " at index ", index, " of private memory that is kept in registers");
}

Record* Log::reach(Sink sink, u32 tag, Mask lanes) {
  constexpr std::string_view kHarms[] = {"is stored to global memory", "is used as an address",
                                         "decides a branch"};
  constexpr std::string_view kActions[] = {"stored", "used", "tested"};
  if (lanes == 0) return nullptr;
  const Origin* origin = tag >= kFirstLoadOrigin ? &origins_[tag - kFirstLoadOrigin] : nullptr;
  if (origin && origin->kind == Origin::Kind::Refused) return nullptr;
  const bool isPastEnd = origin && origin->kind == Origin::Kind::PastEnd;
  Record* record = isPastEnd ? noteAt(origin->address, Finding::Kind::OutOfBounds, lanes, 0)
                             : note(Finding::Kind::Uninitialized, lanes, origin ? origin->address : 0);
  if (!record) return nullptr;
  const std::string_view harm = kHarms[static_cast<u8>(sink)];
  record->sides[0].action = kActions[static_cast<u8>(sink)];
  if (!origin) {
    record->message =
        cat("a value from a ", tag == kUnsetVariable ? "variable" : "register", " that was never set ", harm);
    return record;
  }
  if (origin->kind == Origin::Kind::InactiveLane) {
    // The shuffle is what must change.
    const Origin::Load& asked =
        origin->loads[origin->loads[record->lane].bytes != 0 ? record->lane : origin->latest];
    record->message = cat("a value that is shuffled from the inactive lane ", asked.offset, ' ', harm);
    record->sides.insert(record->sides.begin(), {.address = origin->address,
                                                 .action = "shuffled",
                                                 .workItem = asked.workItem,
                                                 .calls = origin->calls});
    return nullptr;
  }
  const Origin::Load& load =
      origin->loads[origin->loads[record->lane].object != kNone ? record->lane : origin->latest];
  if (isPastEnd) {
    describeBounds(*record, Use::Read, load.bytes, load.object, load.offset);
    record->sides[0].workItem = load.workItem;
    return nullptr;
  }
  const Subject& subject = subjects[load.object];
  record->object = load.object;
  record->isShared = subject.isShared;
  record->message = cat("an uninitialised value from ", subject.name, ' ', harm);
  record->sides.push_back(
      {origin->address, "read", load.workItem, subject.name, load.offset, subject.allocation, origin->calls});
  return record;
}

Mask Log::reach(Sink sink, const ShadowRow& row, Mask lanes) {
  if (row.areAlike(lanes) && row[std::countr_zero(lanes) % kLanes].unknown == 0) return 0;
  Mask unknown = 0;
  forEachLane(row.shadowed() & lanes, [&](unsigned lane) {
    if (row[lane].unknown == 0) return;
    unknown |= Mask{1} << lane;
    reach(sink, row[lane].tag, Mask{1} << lane);
  });
  return unknown;
}

}  // namespace lockstep::sim::wave::check
