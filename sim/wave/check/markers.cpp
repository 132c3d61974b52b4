#include "sim/wave/check/markers.h"

#include <algorithm>
#include <utility>

#include "jit/support/strings.h"

namespace lockstep::sim::wave::check {
namespace {

/// OpenCL's CLK_GLOBAL_MEM_FENCE and CLK_LOCAL_MEM_FENCE.
constexpr std::array<u32, 2> kFenceFlags{2, 1};

std::string accessOf(const Marker& marker) {
  return cat(marker.writes ? "write" : "read", " of ", marker.bytes, marker.bytes == 1 ? " byte" : " bytes");
}

}  // namespace

Markers::Markers(const Dispatch& dispatch, Log& log, Races& races)
    : log_(log), races_(races), waves_(dispatch.group(0).waveCount()) {
  const LoadedImage& image = dispatch.image();
  const u32 symbol = image.findSymbol(image.instrumentation().markerSymbol);
  if (symbol == kNone) return;
  markers_ = image.instrumentation().markers;
  first_ = image.addressOf(symbol);
}

void Markers::startGroup() {
  if (markers_.empty()) return;
  std::ranges::fill(waves_, WaveState());
  copyArguments_.clear();
  copied_.clear();
}

void Markers::checkCopyArguments(Mask lanes, const Row& hashes) {
  const u32 number = waves_[log_.wave].copyCount;
  if (number >= copyArguments_.size()) copyArguments_.resize(number + 1, hashes[std::countr_zero(lanes)]);
  const Mask others = lanes & ~kRows.lanesWith(hashes, copyArguments_[number]);
  if (Record* record = others != 0 ? log_.note(Finding::Kind::BarrierDivergence, others) : nullptr) {
    record->sides[0].action = "copied";
    record->message = "the work-items of a group give an asynchronous copy different arguments";
  }
}

const Marker* Markers::takeQualifier(const Access& access, Use use) {
  WaveState& wave = waves_[log_.wave];
  const u32 address = access.address(std::countr_zero(access.lanes));
  // A part of a word may be accessed with the rest.
  if (access.isInterleaved || (use == Use::Write && !wave.qualifier->writes) ||
      address - wave.qualifiedAddress / 4 * 4 >= wave.qualifiedAddress % 4 + wave.qualifier->bytes)
    return nullptr;
  wave.bytesLeft -= std::min(wave.bytesLeft, access.bytes);
  return wave.qualifier;
}

void Markers::run(u64 address, Mask lanes, const Row& operands) {
  const Marker& marker = markers_[(address - first_) / 4];
  WaveState& wave = waves_[log_.wave];
  const u32 firstItem = log_.wave * log_.group->waveLanes();
  const u32 operand = operands[std::countr_zero(lanes)];
  switch (marker.kind) {
    case Marker::Kind::Release:
      forEachLane(lanes, [&](unsigned lane) {
        races_.release(firstItem + lane, marker.isWithinGroup, marker.needsAcquire);
      });
      return races_.endAtomic();
    case Marker::Kind::Acquire:
      return forEachLane(lanes,
                         [&](unsigned lane) { races_.acquire(firstItem + lane, marker.isWithinGroup); });
    case Marker::Kind::WaveBarrier: return races_.separateWave(log_.wave);
    case Marker::Kind::BarrierFlags: wave.barrierFlags = operand; return;
    case Marker::Kind::Volatile:
    case Marker::Kind::Atomic:
      wave.qualifier = &marker;
      wave.qualifiedAddress = operand;
      wave.bytesLeft = marker.bytes;
      return;
    case Marker::Kind::Alignment: {
      Row rests = operands;
      for (u32& rest : rests) rest &= marker.limit - 1;
      const Mask misaligned = lanes & ~kRows.lanesWith(rests, 0);
      if (misaligned == 0) return;
      wave.misaligned = misaligned;
      wave.addresses = operands;
      wave.alignment = &marker;
      return;
    }
    case Marker::Kind::CopyArguments: return checkCopyArguments(lanes, operands);
    case Marker::Kind::CopyStart:
      wave.copies.push_back({wave.copyCount++, operand, log_.site()});
      wave.isCopying = true;
      return;
    case Marker::Kind::CopyEnd: wave.isCopying = false; return;
    case Marker::Kind::CopyWait:
      std::erase_if(wave.copies, [&](const Copy& copy) { return operand == 0 || copy.event == operand; });
      return;
  }
}

Record* Markers::noteOn(const Place& place, Finding::Kind kind, Use use, unsigned lane, u64 other) {
  Record* record = log_.note(kind, Mask{1} << lane, other);
  if (!record) return nullptr;
  record->object = place.object;
  record->sides[0].action = nameOf(use);
  record->sides[0].buffer = log_.subjects[place.object].name;
  record->sides[0].offset = place.offset;
  record->sides[0].allocation = log_.subjects[place.object].allocation;
  return record;
}

void Markers::watch(const Place& place, u64 address, u32 bytes, Use use, unsigned lane) {
  WaveState& wave = waves_[log_.wave];
  const Mask own = Mask{1} << lane;
  // A private address is not the one that the code has, so the next access to a variable is taken.
  const bool isMeant = place.holder->isPrivate ? place.object != place.holder->allocation->object
                                               : wave.addresses[lane] / 4 == static_cast<u32>(address) / 4;
  if ((wave.misaligned & own) != 0 && isMeant) {
    wave.misaligned &= ~own;
    // The hardware may drop an address's low bits.
    Place meant = place;
    meant.offset += static_cast<i64>(wave.addresses[lane] % 4 - address % 4);
    // Where a variable starts is the compiler's choice, so its offset must be misaligned too.
    const bool isMisaligned = meant.offset % wave.alignment->limit != 0;
    if (Record* record = isMisaligned ? noteOn(meant, Finding::Kind::Misaligned, use, lane) : nullptr) {
      record->message =
          cat(accessOf(*wave.alignment), " at offset ", meant.offset, " in ", record->sides[0].buffer,
              " needs an address that is a multiple of ", wave.alignment->limit);
    }
  }
  if (!place.holder->isPrivate && !wave.copies.empty()) watchCopies(place, bytes, use, lane);
}

void Markers::watchCopies(const Place& place, u32 bytes, Use use, unsigned lane) {
  const WaveState& wave = waves_[log_.wave];
  const auto copied = copied_.find({place.holder, place.inHolder});
  const auto earlier = std::span(wave.copies).first(wave.copies.size() - (wave.isCopying ? 1 : 0));
  const auto open = copied == copied_.end() || (use == Use::Read && copied->second.use == Use::Read)
                        ? earlier.end()
                        : std::ranges::find(earlier, copied->second.copy, &Copy::number);
  for (u32 byte = 0; wave.isCopying && byte < bytes; ++byte)
    copied_[{place.holder, place.inHolder + byte}] = {wave.copies.back().number, use};
  if (open == earlier.end()) return;
  Finding::Side copy = log_.sideAt(open->site);
  Record* record = noteOn(place, Finding::Kind::MissingWait, use, lane, copy.address);
  if (!record) return;
  record->message =
      cat(nameOf(use), " of ", record->sides[0].buffer, " comes before the wait for its asynchronous copy");
  copy.action = "copied";
  record->sides.push_back(std::move(copy));
}

std::array<bool, 2> Markers::takeBarrier() {
  u32 flags = kNone;
  for (WaveState& wave : waves_) flags &= std::exchange(wave.barrierFlags, kNone);
  return {(flags & kFenceFlags[0]) != 0, (flags & kFenceFlags[1]) != 0};
}

void Markers::finishWave() {
  const WaveState& wave = waves_[log_.wave];
  if (wave.copies.empty()) return;
  Finding::Side copy = log_.sideAt(wave.copies[0].site);
  Record* record = log_.noteAt(copy.address, Finding::Kind::MissingWait, 1, 0);
  if (!record) return;
  record->message = "the kernel ends without a wait for this asynchronous copy";
  copy.action = "copied";
  record->sides = {std::move(copy)};
}

}  // namespace lockstep::sim::wave::check
