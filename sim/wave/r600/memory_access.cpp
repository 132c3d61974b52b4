#include <algorithm>

#include "sim/wave/r600/state.h"

namespace lockstep::sim::wave::r600 {
namespace {

using targets::MemoryAccess;

// Each row that reaches memory has an access that this file runs, and no other row has one.
static_assert(std::ranges::all_of(isa::kAluRows, [](const isa::AluRow& row) {
  return (row.format == isa::AluRow::Format::Lds) == (row.access.kind != MemoryAccess::Kind::None);
}));
static_assert(std::ranges::all_of(isa::kControlRows, [](const isa::ControlRow& row) {
  return (row.format == isa::ControlRow::Format::Store) ==
         (row.access.kind == MemoryAccess::Kind::Store || row.access.kind == MemoryAccess::Kind::Atomic);
}));

void scaleAndAdd(Row& __restrict to, const Row& from, u32 shift, u32 addend) {
  for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] = (from[lane] << shift) + addend;
}

void storeChannels(State& state, const Row& index, const Row* data, u32 channels) {
  while (channels != 0) {
    const u32 first = std::countr_zero(channels);
    const u32 count = std::countr_one(channels >> first);
    Row address;
    kVectorised<scaleAndAdd>(address, index, 2, 4 * first);
    state.global.store({&address, nullptr, state.active, 4 * count, 4 * first}, data + first);
    channels &= ~lowMask(first + count);
  }
}

/// Touches only the bytes that change, since a buffer may end inside the word.
void maskAndOr(State& state, const Row& index, const Row& bits, const Row& mask) {
  for (u32 byte = 0; byte < 4; ++byte) {
    Row address;
    Row setBits;
    Row clearedBits;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      address[lane] = 4 * index[lane] + byte;
      setBits[lane] = bits[lane] >> 8 * byte & 255;
      clearedBits[lane] = mask[lane] >> 8 * byte & 255;
    }
    const Mask whole = kRows.lanesWith(clearedBits, 255);
    const Mask untouched = kRows.lanesWith(clearedBits, 0) & kRows.lanesWith(setBits, 0);
    state.global.store({&address, nullptr, state.active & whole, 1, byte}, &setBits);
    state.global.update({&address, nullptr, state.active & ~(whole | untouched), 1, byte}, AtomicOp::MaskOr,
                        &setBits, &clearedBits, nullptr);
  }
}

void updateGlobal(State& state, const isa::Control& control) {
  // llc gives an atomic a byte address, where the hardware expects the index of a word.
  Row address = state.gpr(control.indexGpr, 0);
  for (u32& lane : address) lane = lane < kGlobalStart ? 4 * lane : lane;
  const Row* data = &state.gpr(control.dataGpr, 0);
  state.global.update({&address, nullptr, state.active, 4}, isa::rowOf(control.op).access.atomic, data,
                      data + 3, &state.returned);
  kRows.blend(state.returnPlaces, data[1], state.active);
}

void fetchReturned(State& state, const Row& address, Row& to) {
  forEachLane(state.active, [&](unsigned lane) {
    if (address[lane] != 4 * state.returnPlaces[lane])
      trap("a fetch from the return buffer, where the work-item's atomic left nothing", lane);
  });
  kRows.blend(to, state.returned, state.active);
}

}  // namespace

void execute(State& state, const isa::Fetch& fetch) {
  // The loader has made the addresses of constants in the text absolute.
  const bool isArgument = fetch.buffer == 0 || fetch.buffer == isa::kArgumentBuffer;
  Row address;
  kVectorised<scaleAndAdd>(address, state.gpr(fetch.address.select, fetch.address.channel), 0,
                           fetch.offset + (isArgument ? state.arguments : 0));
  u32 bytes = 0;
  for (const u8 word : fetch.words) bytes = word == isa::kMasked ? bytes : std::max(bytes, 4U * word + 4);
  if (bytes == 0) return;
  std::array<Row, isa::kChannels> words;
  if (fetch.buffer == isa::kReturnBuffer) {
    fetchReturned(state, address, words[0]);
  } else {
    state.global.load({&address, nullptr, state.active, std::min<u32>(bytes, isa::rowOf(fetch.op).bytes)},
                      words.data());
  }
  for (unsigned channel = 0; channel < isa::kChannels; ++channel) {
    if (fetch.words[channel] != isa::kMasked)
      kRows.blend(state.gpr(fetch.gpr, channel), words[fetch.words[channel]], state.active);
  }
}

void executeStore(State& state, const isa::Control& store) {
  const MemoryAccess& access = isa::rowOf(store.op).access;
  const Row& index = state.gpr(store.indexGpr, 0);
  const Row* data = &state.gpr(store.dataGpr, 0);
  switch (access.kind) {
    case MemoryAccess::Kind::Store: return storeChannels(state, index, data, store.channelMask);
    case MemoryAccess::Kind::Atomic:
      return access.atomic == AtomicOp::MaskOr ? maskAndOr(state, index, data[0], data[3])
                                               : updateGlobal(state, store);
    case MemoryAccess::Kind::Load:
    case MemoryAccess::Kind::None: return;  // No row is such.
  }
}

void accessLocal(State& state, isa::Opcode opcode, const LaneOperands& operands, Mask lanes) {
  const auto& sources = operands.sources;
  if (state.queueHead == state.queue.size()) {
    state.queue.clear();
    state.queueHead = 0;
  }
  const isa::AluRow& row = isa::rowOf(opcode);
  Row* result = row.fillsQueue() ? &state.queue.emplace_back() : nullptr;
  const Access access{sources[0], nullptr, lanes, row.access.bytes};
  switch (row.access.kind) {
    case MemoryAccess::Kind::Load: return state.local.load(access, result, row.access.signExtends);
    case MemoryAccess::Kind::Store: return state.local.store(access, sources[1]);
    case MemoryAccess::Kind::Atomic:
      // The value to store is the last source. Of three, the middle one is what memory is compared with.
      return state.local.update(access, row.access.atomic, sources[row.sources - 1],
                                row.sources == 3 ? sources[1] : nullptr, result);
    case MemoryAccess::Kind::None: return;
  }
}

}  // namespace lockstep::sim::wave::r600
