#include "sim/wave/check/markers.h"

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
  copied_.clear();
}

void Markers::checkIndex(const Marker& marker, Mask lanes, const Row& indices) {
  forEachLane(lanes, [&](unsigned lane) {
    Record* record =
        indices[lane] >= marker.limit ? log_.note(Finding::Kind::OutOfBounds, Mask{1} << lane) : nullptr;
    if (!record) return;
    record->sides[0].action = marker.writes ? "write" : "read";
    record->message = cat(accessOf(marker), " at index ", static_cast<i32>(indices[lane]),
                          " of a struct's array of ", marker.limit, " elements");
  });
}

void Markers::run(u64 address, Mask lanes, const Row& operands) {
  const Marker& marker = markers_[(address - first_) / 4];
  WaveState& wave = waves_[log_.wave];
  const u32 firstItem = log_.wave * log_.group->waveLanes();
  switch (marker.kind) {
    case Marker::Kind::Release:
      forEachLane(lanes, [&](unsigned lane) {
        races_.release(firstItem + lane, marker.isWithinGroup, marker.needsAcquire);
      });
      return races_.endAtomic();
    case Marker::Kind::Acquire:
      return forEachLane(lanes, [&](unsigned lane) { races_.acquire(firstItem + lane); });
    case Marker::Kind::WaveBarrier: return races_.separateWave(log_.wave);
    case Marker::Kind::BarrierFlags: wave.barrierFlags = operands[std::countr_zero(lanes)]; return;
    case Marker::Kind::VolatileLoad: wave.isVolatile = true; return;
    case Marker::Kind::Alignment:
      wave.misaligned = 0;
      forEachLane(lanes, [&](unsigned lane) {
        wave.misaligned |= Mask{(operands[lane] & (marker.limit - 1)) != 0} << lane;
      });
      if (wave.misaligned != 0) wave.addresses = operands;
      wave.alignment = &marker;
      return;
    case Marker::Kind::MemberIndex: return checkIndex(marker, lanes, operands);
    case Marker::Kind::CopyStart:
      ++wave.copies;
      wave.isCopying = true;
      wave.copySite = log_.site();
      return;
    case Marker::Kind::CopyEnd: wave.isCopying = false; return;
    case Marker::Kind::CopyWait: wave.awaited = wave.copies; return;
  }
}

void Markers::watch(const Place& place, u64 address, u32 bytes, Use use, unsigned lane) {
  WaveState& wave = waves_[log_.wave];
  const Mask own = Mask{1} << lane;
  const auto describe = [&](Record& record) {
    record.object = place.object;
    record.sides[0].action = nameOf(use);
    record.sides[0].buffer = log_.subjects[place.object].name;
    record.sides[0].offset = place.offset;
    record.sides[0].allocation = log_.subjects[place.object].allocation;
  };
  if (place.holder->isPrivate) return;
  // Where a variable starts is the compiler's choice, so its offset must be misaligned too.
  if ((wave.misaligned & own) != 0 && wave.addresses[lane] == static_cast<u32>(address)) {
    wave.misaligned &= ~own;
    if (Record* record =
            place.offset % wave.alignment->limit != 0 ? log_.note(Finding::Kind::Misaligned, own) : nullptr) {
      describe(*record);
      record->message =
          cat(accessOf(*wave.alignment), " at offset ", place.offset, " in ", record->sides[0].buffer,
              " needs an address that is a multiple of ", wave.alignment->limit);
    }
  }
  if (wave.isCopying) {
    for (u32 byte = 0; use != Use::Read && byte < bytes; ++byte)
      copied_[{place.holder, place.inHolder + byte}] = {wave.copies, wave.copySite};
    return;
  }
  const auto copied = copied_.find({place.holder, place.inHolder});
  if (copied == copied_.end() || copied->second.copy <= wave.awaited) return;
  Finding::Side copy = log_.sideAt(copied->second.site);
  Record* record = log_.note(Finding::Kind::MissingWait, own, copy.address);
  if (!record) return;
  describe(*record);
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
  if (wave.copies == wave.awaited) return;
  Finding::Side copy = log_.sideAt(wave.copySite);
  Record* record = log_.noteAt(copy.address, Finding::Kind::MissingWait, 1, 0);
  if (!record) return;
  record->message = "the kernel ends without a wait for this asynchronous copy";
  copy.action = "copied";
  record->sides = {std::move(copy)};
}

}  // namespace lockstep::sim::wave::check
