// Global memory keeps no shadows, since a store of unknown bits there is a finding. An allocation that began
// unset only records which of its bytes have been written since.
#include "sim/wave/check/memory_checks.h"

#include <algorithm>
#include <cstring>

#include "jit/support/strings.h"
#include "sim/wave/source_map.h"

namespace lockstep::sim::wave::check {
namespace {

constexpr u32 byteMask(u64 bytes) { return lowMask(8 * bytes); }

/// The low `bytes` of `shadow`, after `skipped` bytes.
Shadow partOf(Shadow shadow, u32 skipped, u32 bytes) {
  if (bytes == 4) return shadow;
  const u32 unknown = shadow.unknown >> 8 * skipped & byteMask(bytes);
  return {unknown, unknown != 0 ? shadow.tag : isPointer(shadow) ? kMixed : 0};
}

/// Puts `part` into `bytes` of `word`, after `skipped` bytes.
void insert(Shadow& word, Shadow part, u32 skipped, u32 bytes) {
  const u32 kept = word.unknown & ~(byteMask(bytes) << 8 * skipped);
  const bool pointed = isPointer(word) || isPointer(part);
  if (bytes == 4) {
    word = part;
  } else if ((kept | part.unknown) == 0) {
    word = {0, pointed ? kMixed : 0};
  } else {
    word = joined({kept, word.tag}, {part.unknown << 8 * skipped, part.tag});
  }
}

/// Calls `visit(done, bytes)` for the pieces of an access that cross neither a word of memory nor a register.
template <class Visit>
void forEachPiece(u64 offset, u32 bytes, Visit visit) {
  for (u32 done = 0; done < bytes;) {
    const u32 piece = std::min<u64>({bytes - done, 4 - (offset + done) % 4, 4 - done % 4});
    visit(done, piece);
    done += piece;
  }
}

/// Starts a variable's lifetime. A private one becomes unset, whatever an earlier call left there. Padding
/// counts as set.
void startLife(const Place& place, const std::vector<bool>& padding, u32 wordStride) {
  const bool isPrivate = place.holder->isPrivate;
  if ((!isPrivate && padding.empty()) || place.inHolder % 4 != 0) return;
  std::vector<Shadow>& shadows = place.holder->shadows;
  for (u64 byte = 0; byte < place.size; byte += 4) {
    const u64 word = place.inHolder / 4 + byte / 4 * wordStride;
    const u32 bytes = std::min<u64>(place.size - byte, 4);
    if (word >= shadows.size()) return;
    if (isPrivate) insert(shadows[word], {byteMask(bytes), kUnwrittenMemory}, 0, bytes);
    for (u32 i = 0; i < bytes && !padding.empty(); ++i) {
      if (padding[(byte + i) % padding.size()]) insert(shadows[word], {}, i, 1);
    }
  }
}

void noteWritten(Memory::Allocation& allocation, u64 offset, u32 bytes) {
  for (u64 byte = offset; byte < std::min<u64>(offset + bytes, allocation.unset.size()); ++byte)
    allocation.unset[byte] = false;
}

Shadow dataOf(const Transfer& transfer, unsigned lane, u32 position, u32 bytes) {
  const ShadowRow* row = transfer.data[position / 4];
  return row ? partOf((*row)[lane], position % 4, bytes) : Shadow();
}

/// Whether each run of unknown bytes follows known ones, and is no longer than alignment could make it.
/// What has a word or more of padding is at least 16 bytes long.
bool looksLikePadding(u32 unknownBytes, u64 offset, u32 bytes) {
  if ((unknownBytes & 1) != 0) return false;
  while (unknownBytes != 0) {
    const unsigned first = std::countr_zero(unknownBytes);
    const unsigned length = std::countr_one(unknownBytes >> first);
    if ((offset + first + length) % std::bit_ceil(length + 1) != 0 || (length >= 4 && bytes < 16))
      return false;
    unknownBytes &= ~lowMask(first + length);
  }
  return true;
}

/// rocPRIM's kernels are compiled into its users' programs, most often without lines.
bool isInLibrarysKernel(const Log& log) {
  const SourceMap::Function* function = log.source ? log.source->functionAt(log.address) : nullptr;
  return function != nullptr && function->name.starts_with("_ZN7rocprim");
}

/// Whether both instructions are inside what one place in the user's source calls of a system header.
bool areInOneLibraryCall(const SourceMap& source, u64 first, u64 second) {
  const auto isInLibrary = [&](u64 address) {
    const std::vector<SourceMap::Frame> frames = source.framesAt(address);
    return !frames.empty() && frames[0].isSystem;
  };
  const SourceLine a = source.lineOf(first);
  const SourceLine b = source.lineOf(second);
  return first != second && a == b && a.column == b.column && isInLibrary(first) && isInLibrary(second);
}

}  // namespace

MemoryChecks::MemoryChecks(const Dispatch& dispatch, Log& log)
    : log_(log),
      global_(dispatch.image().gpu().global),
      grid_(dispatch.launch().grid),
      objects_(dispatch, log),
      bounds_(objects_, log),
      races_(dispatch.image().instrumentation().showsOrder ? Races::Model::Source : Races::Model::MachineCode,
             dispatch.group(0).waveLanes()),
      markers_(dispatch, log, races_),
      privateDigests_(dispatch.group(0).waveCount()),
      recentLoads_(dispatch.group(0).waveCount()),
      loadCounts_(recentLoads_.size()) {}

void MemoryChecks::startGroup() {
  objects_.startGroup();
  races_.startGroup(log_.group->id(), grid_.groupSize());
  markers_.startGroup();
}

void MemoryChecks::openBarrier() {
  const std::array<bool, 2> orders = markers_.takeBarrier();
  races_.meet();
  for (const bool isLocal : {false, true}) {
    if (orders[isLocal ? 1 : 0]) separate(isLocal);
  }
}

std::optional<VariablePlace> MemoryChecks::placeOf(u64 descriptor, u32 wave, u32 lane, u32 depth) const {
  using Space = VariablePlace::Space;
  const Object* variable = objects_.variableOf(descriptor);
  if (!variable || !variable->holder) return std::nullopt;
  const Object& holder = *variable->holder;
  if (!holder.isPrivate) depth = 0;
  const u64 position =
      depth < variable->latest[wave].size() ? variable->latest[wave][depth][lane] : Object::kNowhere;
  if (position == Object::kNowhere) return std::nullopt;
  if (!holder.isPrivate) return {{holder.isLocal ? Space::Local : Space::Global, position}};
  // Where the lanes do not take turns by words, the position is a global address.
  return {{position < log_.group->position(wave).wavePrivate ? Space::Private : Space::Global, position}};
}

bool MemoryChecks::isUnset(Memory& memory, u64 address) {
  Memory::Allocation* allocation = memory.below(address);
  if (!allocation || !allocation->holds(address, 1, Use::Read)) return false;
  const u64 offset = address - allocation->base;
  return (objects_.shadowOf(objects_[objects_.numberOf(memory, *allocation)], offset).unknown >>
              8 * (offset % 4) &
          255) != 0;
}

Transfer& MemoryChecks::expect() {
  Transfer& transfer = transfers_[expected_++];
  transfer.instruction = log_.address;
  transfer.address.reset(true);
  transfer.data = {};
  for (ShadowRow& row : transfer.loaded) row.reset(true);
  transfer.isIndexed = transfer.returns = transfer.isCoherent = false;
  return transfer;
}

UniformTransfer& MemoryChecks::expectUniform() { return uniform_.emplace(UniformTransfer{}); }

void MemoryChecks::endStep() {
  expected_ = next_ = 0;
  uniform_.reset();
  if (!std::exchange(hasUpdated_, false)) return;
  races_.endAtomic();
  if (std::ranges::any_of(updatedBytes_, [](const auto& byte) { return *byte.first != byte.second; }))
    ++changes_;
  updatedBytes_.clear();
}

std::pair<u32, Shadow> MemoryChecks::argumentAt(u64 address) {
  Memory::Allocation* allocation = global_.below(address);
  if (!allocation || !allocation->holds(address, 4, Use::Read)) return {};
  const Object& holder = objects_[objects_.numberOf(global_, *allocation)];
  u32 value = 0;
  std::memcpy(&value, &allocation->bytes[address - allocation->base], 4);
  return {value, objects_.shadowOf(holder, address - allocation->base)};
}

std::vector<UsedRange> MemoryChecks::footprint() {
  std::vector<UsedRange> ranges;
  for (u32 number = 0; number < objects_.count(); ++number) {
    const Object& object = objects_[number];
    if (object.allocation && !object.keepsShadows()) object.history.list(object.allocation->base, ranges);
  }
  for (UsedRange& range : ranges) range.instruction = log_.sideAt(range.instruction).address;
  return ranges;
}

// Shadows.

/// Of some bytes in one word, `skipped` bytes into an access of `whole`.
Shadow MemoryChecks::shadowAt(const Place& place, u32 skipped, u32 bytes, u32 whole, unsigned lane) {
  const u64 at = place.inHolder + skipped;
  Shadow shadow =
      place.holder->isPlain() ? Shadow() : partOf(objects_.shadowOf(*place.holder, at), at % 4, bytes);
  const i64 offset = place.offset + skipped;
  const u32 inside =
      byteMask(std::clamp<i64>(place.size - offset, 0, 4)) & ~byteMask(std::clamp<i64>(-offset, 0, 4));
  if (const u32 outside = byteMask(bytes) & ~inside; outside != 0)
    return {shadow.unknown | outside,
            log_.originOf(Origin::Kind::PastEnd, lane, place.object, place.offset, whole)};
  if (shadow.unknown != 0 && shadow.tag == kUnwrittenMemory)
    shadow.tag = log_.originOf(Origin::Kind::Unwritten, lane, place.object, offset, bytes);
  return shadow;
}

void MemoryChecks::load(const Place& place, const Access& access, bool isSigned, unsigned lane,
                        Transfer& transfer) {
  const bool isInside = place.offset >= 0 && static_cast<u64>(place.offset) + access.bytes <= place.size;
  if (isInside && place.holder->isPlain()) return;
  forEachPiece(place.inHolder, access.bytes, [&](u32 done, u32 bytes) {
    const Shadow part = shadowAt(place, done, bytes, access.bytes, lane);
    if (part.isPlain()) return;
    ShadowRow& row = transfer.loaded[(access.position + done) / 4];
    Shadow word = row[lane];
    insert(word, part, (access.position + done) % 4, bytes);
    if (isSigned && access.bytes < 4)
      word.unknown = signExtend(word.unknown, 8 * (access.position % 4 + access.bytes));
    row.set(lane, word);
  });
}

void MemoryChecks::checkStored(const Place& place, const Access& access, unsigned lane,
                               const Transfer& transfer) {
  u32 unknownBytes = 0;
  u32 origin = 0;
  for (u32 done = 0; done < access.bytes; done += 4) {
    const Shadow shadow = dataOf(transfer, lane, access.position + done, std::min(access.bytes, 4U));
    if (isPointer(shadow)) bounds_.losePointer();
    for (u32 byte = 0; byte < 4 && shadow.unknown >> 8 * byte != 0; ++byte)
      unknownBytes |= (shadow.unknown >> 8 * byte & 255) != 0 ? 1 << (done + byte) : 0;
    if (shadow.unknown != 0) origin = std::max(origin, shadow.tag);
  }
  if (unknownBytes == 0) return;
  // Whatever the buffer's type is said to be, a compiler stores a vector of three with any fourth register.
  const bool mayBePadding = place.holder->hasPadding || (origin == kUnsetRegister && access.bytes == 16);
  if (mayBePadding && looksLikePadding(unknownBytes, place.offset, access.bytes)) return;
  // Such a kernel also works on the items past the end of its input. That is wrong only if they are used.
  if (std::vector<bool>& unset = place.holder->allocation->unset;
      origin == kUnsetRegister && place.inHolder + access.bytes <= unset.size() && isInLibrarysKernel(log_)) {
    for (u32 byte = 0; byte < access.bytes; ++byte)
      unset[place.inHolder + byte] = (unknownBytes >> byte & 1) != 0;
    return;
  }
  if (Record* record = log_.reach(Sink::Store, origin, Mask{1} << lane)) {
    record->sides[0].buffer = log_.subjects[place.object].name;
    record->sides[0].offset = place.offset + std::countr_zero(unknownBytes);
  }
}

void MemoryChecks::noteChange(const Object& holder, u64 at, u8 value) {
  const u8 old = holder.allocation->bytes[at];
  if (holder.isPrivate) {
    const u64 mixed = (at + 1) * 0x9e3779b97f4a7c15;
    privateDigests_[log_.wave] += (u64{value} - old) * ((mixed ^ mixed >> 32) * mixed | 1);
  } else {
    changes_ += old != value ? 1 : 0;
  }
}

void MemoryChecks::store(const Place& place, const Access& access, const Intent& intent, unsigned lane,
                         const Transfer& transfer) {
  Object& holder = *place.holder;
  const bool keepsShadows = holder.keepsShadows();
  noteWritten(*holder.allocation, place.inHolder, access.bytes);
  if (!keepsShadows) checkStored(place, access, lane, transfer);
  forEachPiece(place.inHolder, access.bytes, [&](u32 done, u32 bytes) {
    const u64 at = place.inHolder + done;
    if (keepsShadows)
      insert(holder.shadows[at / 4], dataOf(transfer, lane, access.position + done, bytes), at % 4, bytes);
    const u32 value = intent.data[done / 4][lane] >> 8 * (done % 4);
    for (u32 byte = 0; byte < bytes; ++byte) noteChange(holder, at + byte, value >> 8 * byte);
  });
}

/// An atomic on global memory that may be unset. Arithmetic on unset bytes stores an uninitialised value.
/// Logic may be meant for other bytes of the word, so it sets those that it decides, and leaves the rest.
void MemoryChecks::updateUnset(const Place& place, const Access& access, const Intent& intent, unsigned lane,
                               Transfer& transfer) {
  const AtomicOp update = intent.update;
  const bool isLogic = update == AtomicOp::And || update == AtomicOp::Or || update == AtomicOp::Xor ||
                       update == AtomicOp::MaskOr;
  const bool isArithmetic = !isLogic && update != AtomicOp::Swap && update != AtomicOp::CompareSwap;
  forEachPiece(place.inHolder, access.bytes, [&](u32 done, u32 bytes) {
    const u64 at = place.inHolder + done;
    Shadow old = partOf(objects_.shadowOf(*place.holder, at), at % 4, bytes);
    if (old.unknown == 0) return;
    old.tag = log_.originOf(Origin::Kind::Unwritten, lane, place.object, place.offset + done, bytes);
    if (!isArithmetic) {
      transfer.loaded[done / 4].set(lane, old);
    } else if (Record* record = log_.reach(Sink::Store, old.tag, Mask{1} << lane)) {
      record->sides[0].buffer = log_.subjects[place.object].name;
      record->sides[0].offset = place.offset + done;
    }
    for (u32 byte = 0; byte < bytes; ++byte) {
      const u8 operand = intent.data[done / 4][lane] >> 8 * byte;
      if (!isLogic || (update == AtomicOp::And && operand == 0) || (update == AtomicOp::Or && operand == 255))
        noteWritten(*place.holder->allocation, at + byte, 1);
    }
  });
}

void MemoryChecks::update(const Place& place, const Access& access, const Intent& intent, unsigned lane,
                          Transfer& transfer) {
  Object& holder = *place.holder;
  const bool keepsShadows = holder.keepsShadows();
  const bool replaces = intent.update == AtomicOp::Swap || intent.update == AtomicOp::CompareSwap;
  // A compare-and-swap on part of a word hands back the rest as it found it.
  if (!keepsShadows && place.offset + access.bytes <= static_cast<i64>(place.size))
    checkStored(place, access, lane, transfer);
  if (!holder.allocation->unset.empty()) updateUnset(place, access, intent, lane, transfer);
  forEachPiece(place.inHolder, access.bytes, [&](u32 done, u32 bytes) {
    const u64 at = place.inHolder + done;
    for (u32 byte = 0; byte < bytes; ++byte)
      updatedBytes_.emplace_back(&holder.allocation->bytes[at + byte], holder.allocation->bytes[at + byte]);
    if (!keepsShadows) return;
    Shadow old = partOf(holder.shadows[at / 4], at % 4, bytes);
    if (old.unknown != 0 && old.tag == kUnwrittenMemory)
      old.tag = log_.originOf(Origin::Kind::Unwritten, lane, place.object, place.offset + done, bytes);
    transfer.loaded[done / 4].set(lane, old);
    const Shadow given = dataOf(transfer, lane, done, bytes);
    const u32 value = intent.data[done / 4][lane];
    Shadow next = joined(old, given);
    if (intent.update == AtomicOp::And) next.unknown &= value | given.unknown;
    if (intent.update == AtomicOp::Or) next.unknown &= ~value | given.unknown;
    const bool isBitwise =
        intent.update == AtomicOp::And || intent.update == AtomicOp::Or || intent.update == AtomicOp::Xor;
    if (!isBitwise) next.unknown |= -next.unknown;
    if (next.unknown == 0 && old.unknown != 0) next.tag = 0;
    if (intent.update == AtomicOp::CompareSwap && given.unknown == 0 && old.unknown != 0)
      return insert(holder.shadows[at / 4], old, at % 4, bytes);
    insert(holder.shadows[at / 4], replaces ? given : next, at % 4, bytes);
  });
}

// Races.

void MemoryChecks::reportRace(const Place& place, u32 skipped, Touch touch, Touch rival) {
  const u32 lanes = log_.group->waveLanes();
  const auto sideOf = [&](Touch it, const Extent& group) {
    const Use use = it.kind == Touch::Write ? Use::Write : it.kind == Touch::Atomic ? Use::Atomic : Use::Read;
    Extent id{};
    u32 rest = it.item;
    for (unsigned axis = 0; axis < 3; rest /= grid_.local[axis++])
      id[axis] = grid_.offset[axis] + group[axis] * grid_.local[axis] + rest % grid_.local[axis];
    const Finding::Side site = log_.sideAt(it.site);
    const Log::Subject& subject = log_.subjects[place.object];
    return Finding::Side{site.address,           std::string(nameOf(use)), id,        subject.name,
                         place.offset + skipped, subject.allocation,       site.calls};
  };
  const bool isInWave = races_.isInThisGroup(rival) && touch.item / lanes == rival.item / lanes;
  // Otherwise the lower lane wrote there in an earlier round of a loop.
  if (isInWave && races_.model() == Races::Model::MachineCode &&
      (!access_ || (access_->lanes >> rival.item % lanes & 1) == 0 ||
       access_->address(touch.item % lanes) + skipped - access_->address(rival.item % lanes) >=
           access_->bytes))
    return;
  // Libraries for these GPUs count on a wave's lockstep.
  if (isInWave && log_.source &&
      areInOneLibraryCall(*log_.source, log_.address, log_.sideAt(rival.site).address))
    return;
  Record* record = log_.note(Finding::Kind::Race, Mask{1} << touch.item % lanes, rival.site);
  if (!record) return;
  record->sides = {sideOf(touch, log_.group->id()), sideOf(rival, races_.groupOf(rival))};
  // Blame the read, since it is the access that gets a wrong value.
  if (rival.kind < Touch::Atomic) std::swap(record->sides[0], record->sides[1]);
  const bool isInGroup = races_.isInThisGroup(rival);
  record->object = place.object;
  record->isOnScalar = place.size <= sizeof(u64);
  record->lacksBarrier = isInGroup && touch.site != rival.site;
  if (touch.kind != Touch::Write && rival.kind != Touch::Write)
    record->readAgainstAtomic = record->sides[0].address;
  const std::string& second = record->sides[1].action;
  record->message = cat(record->sides[0].action, " of ", record->sides[0].buffer, " races with ",
                        second[0] == 'a' ? "an " : "a ", second, " by another ",
                        !isInGroup                                 ? "work-group"
                        : touch.item / lanes != rival.item / lanes ? "wave"
                                                                   : "lane");
}

void MemoryChecks::touch(const Place& place, u32 bytes, Touch::Kind kind, unsigned lane, const Row* data) {
  Object& holder = *place.holder;
  if (holder.isPrivate || (!holder.allocation->writable && !holder.allocation->isOfHeap) ||
      holder.allocation->isService)
    return;
  const Touch touch{0, log_.site(), log_.wave * log_.group->waveLanes() + lane, kind};
  forEachPiece(place.inHolder, bytes, [&](u32 done, u32 piece) {
    if (static_cast<u64>(place.offset + done) >= place.size) return;
    const u32 inside = std::min<u64>(piece, place.size - (place.offset + done));
    const u32 value = !data ? 0 : kind == Touch::Write ? data[done / 4][lane] >> 8 * (done % 4) : ~u32{0};
    if (const std::optional<Touch> rival =
            races_.add(holder.history, holder.isLocal, place.inHolder + done, inside, touch, value))
      reportRace(place, done, touch, *rival);
  });
}

/// A load or a store that the source calls volatile or atomic.
void MemoryChecks::touchQualified(const Place& place, const Access& access, const Intent& intent,
                                  unsigned lane, const Marker& qualifier) {
  const u32 item = log_.wave * log_.group->waveLanes() + lane;
  const bool reads = intent.use == Use::Read;
  const bool isAtomic = qualifier.kind == Marker::Kind::Atomic;
  const bool isFlag = !reads && !isAtomic && races_.hasReleased(item);
  if (isFlag) races_.setTrait(log_.site(), Races::Trait::Flag);
  const Touch::Kind kind = reads ? Touch::AtomicRead : isAtomic ? Touch::Atomic : Touch::Write;
  touch(place, access.bytes, kind, lane, kind == Touch::Write ? intent.data : nullptr);
  if (kind != Touch::Write || isFlag)
    races_.synchronise(item, {access.address(lane), place.holder->isLocal, qualifier.isWithinGroup}, !reads,
                       reads);
}

/// There, any store may be an atomic one, and so may a load that bypasses the cache.
void MemoryChecks::synchroniseInMachineCode(const Access& access, Use use) {
  const u32 item = log_.wave * log_.group->waveLanes();
  const u64 first = access.address(std::countr_zero(access.lanes));
  first == access.address(floorLog2(access.lanes))
      ? races_.synchronise(item, {first, false, false}, use == Use::Write, use == Use::Read)
      : races_.synchroniseWithAny(item, use == Use::Write);
}

/// A loop around a compare-and-swap starts with a plain read, which may well see a stale value.
void MemoryChecks::noteSeeds(const Access& access, const Intent& intent) {
  std::array<Load, 4>& recent = recentLoads_[log_.wave];
  if (intent.use == Use::Read) recent[loadCounts_[log_.wave]++ % recent.size()] = {log_.address, *access.low};
  if (intent.use != Use::Atomic || intent.update != AtomicOp::CompareSwap) return;
  const unsigned lane = std::countr_zero(access.lanes);
  for (const Load& load : recent) {
    if (load.instruction != 0 && load.addresses[lane] == (*access.low)[lane] &&
        std::ranges::count(seedLoads_, load.instruction) == 0)
      seedLoads_.push_back(load.instruction);
  }
}

Mask MemoryChecks::admit(Memory& memory, const Access& access, const Intent& intent) {
  Transfer& transfer = transfers_[next_];
  if (next_ + 1 < expected_) ++next_;
  log_.address = transfer.instruction;
  if (const u64 first = access.address(std::countr_zero(access.lanes));
      markers_.holds(first) && intent.data && &memory == &global_) {
    markers_.run(first, access.lanes, *intent.data);
    return access.lanes;
  }
  access_ = &access;
  const bool isWatched = markers_.isWatching();
  const bool isOfSource = races_.model() == Races::Model::Source;
  const bool isCoherent = !isOfSource && intent.use == Use::Read && transfer.isCoherent;
  if (!isOfSource && &memory == &global_ && !access.isInterleaved && (intent.use == Use::Write || isCoherent))
    synchroniseInMachineCode(access, intent.use);
  const Marker* qualifier = markers_.qualifierOf(access, intent.use);
  const bool isWithinGroup = qualifier != nullptr && qualifier->isWithinGroup;
  if (isWithinGroup) races_.setTrait(log_.site(), Races::Trait::WithinGroup);
  work_ += std::popcount(access.lanes);
  noteSeeds(access, intent);
  const Mask astray = log_.reach(Sink::Address, transfer.address, access.lanes);
  Mask refused = astray;
  bounds_.begin(memory, access.bytes, intent.use, access.isInterleaved);
  if (transfer.isIndexed) bounds_.watchForOverrun(access, transfer.address);
  forEachLane(access.lanes & ~astray, [&](unsigned lane) {
    const u64 address = access.address(lane);
    const Place place = bounds_.locate(address, transfer.address[lane].tag, lane);
    // Wherever it goes, storing what was read out of bounds is the same mistake.
    const bool storesReported =
        intent.use != Use::Read &&
        log_.isReported(dataOf(transfer, lane, access.position, 4 - access.position % 4));
    if (isWatched && place.holder && !place.declares)
      markers_.watch(place, address, access.bytes, intent.use, lane);
    if (!place.holder) {
      refused |= Mask{1} << lane;
      if (!place.declares && !storesReported) bounds_.refuse(place, Mask{1} << lane);
    } else if (place.holder->allocation->isService) {
      ++changes_;
    } else if (place.declares) {
      const VariableDescriptor& descriptor = *objects_[place.object].descriptor;
      hasContiguousFrames_ |= place.holder->isPrivate && !access.isInterleaved;
      if (!descriptor.isAlias &&
          (place.holder->isPrivate || lane == static_cast<unsigned>(std::countr_zero(access.lanes))))
        startLife(place, descriptor.padding, access.isInterleaved ? log_.group->waveLanes() : 1);
    } else if (intent.use == Use::Read) {
      load(place, access, intent.isSigned, lane, transfer);
      qualifier ? touchQualified(place, access, intent, lane, *qualifier)
                : touch(place, access.bytes, isCoherent ? Touch::AtomicRead : Touch::Read, lane, nullptr);
    } else if (intent.use == Use::Write) {
      store(place, access, intent, lane, transfer);
      if (storesReported) return;
      qualifier ? touchQualified(place, access, intent, lane, *qualifier)
                : touch(place, access.bytes, Touch::Write, lane, intent.data);
    } else {
      const bool onlyReads = intent.update == AtomicOp::Or && intent.data[0][lane] == 0 &&
                             (access.bytes < 8 || intent.data[1][lane] == 0);
      update(place, access, intent, lane, transfer);
      touch(place, access.bytes, onlyReads ? Touch::AtomicRead : Touch::Atomic, lane,
            transfer.returns ? intent.data : nullptr);
      races_.synchronise(log_.wave * log_.group->waveLanes() + lane,
                         {address, place.holder->isLocal, isWithinGroup}, !onlyReads, transfer.returns);
      hasUpdated_ = true;
    }
  });
  if (refused != 0 && intent.use != Use::Write) {
    const Shadow reported = log_.reportedShadow();
    for (u32 done = 0; done < access.bytes; done += 4)
      transfer.loaded[(access.position + done) / 4].fill(refused, reported);
  }
  return access.lanes & ~refused;
}

bool MemoryChecks::admitUniform(u64 address, u32 bytes) {
  if (!uniform_) return true;
  UniformTransfer& transfer = *uniform_;
  const Mask lanes = transfer.lanes != 0 ? transfer.lanes : 1;
  const unsigned lane = std::countr_zero(lanes);
  Place place;
  if (transfer.address.unknown != 0) {
    log_.reach(Sink::Address, transfer.address.tag, lanes);
  } else {
    bounds_.begin(global_, bytes, Use::Read, false);
    place = bounds_.locate(address, transfer.address.tag, lane);
    if (!place.holder) bounds_.refuse(place, lanes);
  }
  if (!place.holder) {
    transfer.loaded.fill(log_.reportedShadow());
    return false;
  }
  for (u32 done = 0; done < bytes; done += 4)
    transfer.loaded[done / 4] = shadowAt(place, done, 4, bytes, lane);
  if (transfer.lanes == 0) return true;
  access_ = nullptr;
  if (markers_.isWatching()) markers_.watch(place, address, bytes, Use::Read, lane);
  // The first and the last lane are enough: any writer is another work-item than one of them.
  touch(place, bytes, Touch::Read, lane, nullptr);
  if (!isPowerOfTwo(lanes)) touch(place, bytes, Touch::Read, floorLog2(lanes), nullptr);
  // A loop around a compare-and-swap may start with this load too.
  Load& recent = recentLoads_[log_.wave][loadCounts_[log_.wave]++ % recentLoads_[0].size()];
  recent.instruction = log_.address;
  kRows.fill(recent.addresses, address);
  return true;
}

}  // namespace lockstep::sim::wave::check
