#include "jit/support/strings.h"
#include "sim/wave/r600/state.h"

namespace lockstep::sim::wave::r600 {
namespace {

using isa::ControlOp;

void scaleAndAdd(Row& __restrict to, const Row& from, u32 shift, u32 addend) {
  for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] = (from[lane] << shift) + addend;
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
    state.global.update({&address, nullptr, state.active & ~(whole | untouched), 1, byte}, Update::MaskOr,
                        &setBits, &clearedBits, nullptr);
  }
}

Update updateOf(ControlOp op) {
  switch (op) {
    case ControlOp::AtomicCmpSwap: return Update::CompareSwap;
    case ControlOp::AtomicAdd: return Update::Add;
    case ControlOp::AtomicSub: return Update::Sub;
    case ControlOp::AtomicSMin: return Update::SMin;
    case ControlOp::AtomicUMin: return Update::UMin;
    case ControlOp::AtomicSMax: return Update::SMax;
    case ControlOp::AtomicUMax: return Update::UMax;
    case ControlOp::AtomicAnd: return Update::And;
    case ControlOp::AtomicOr: return Update::Or;
    case ControlOp::AtomicXor: return Update::Xor;
    case ControlOp::AtomicInc: return Update::Inc;
    case ControlOp::AtomicDec: return Update::Dec;
    default: return Update::Swap;
  }
}

void updateGlobal(State& state, const isa::Control& control) {
  // llc gives an atomic a byte address, where the hardware expects the index of a word.
  Row address = state.gpr(control.indexGpr, 0);
  for (u32& lane : address) lane = lane < kGlobalStart ? 4 * lane : lane;
  const Row* data = &state.gpr(control.dataGpr, 0);
  state.global.update({&address, nullptr, state.active, 4}, updateOf(control.op), data, data + 3,
                      &state.returned);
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
  const Row& index = state.gpr(store.indexGpr, 0);
  const Row* data = &state.gpr(store.dataGpr, 0);
  if (store.op == ControlOp::MaskedStore) return maskAndOr(state, index, data[0], data[3]);
  if (store.op != ControlOp::Store) return updateGlobal(state, store);
  for (u32 channels = store.channelMask; channels != 0;) {
    const u32 first = std::countr_zero(channels);
    const u32 count = std::countr_one(channels >> first);
    Row address;
    kVectorised<scaleAndAdd>(address, index, 2, 4 * first);
    state.global.store({&address, nullptr, state.active, 4 * count, 4 * first}, data + first);
    channels &= ~lowMask(first + count);
  }
}

// clang-format off
#define ATOMIC(name, kind) case LDS_##name: case LDS_##name##_RET: return update(Update::kind)
// clang-format on

void accessLocal(State& state, isa::Opcode opcode, const LaneOperands& operands, Mask lanes) {
  const auto& sources = operands.sources;
  if (state.queueHead == state.queue.size()) {
    state.queue.clear();
    state.queueHead = 0;
  }
  Row* result = isa::rowOf(opcode).fillsQueue() ? &state.queue.emplace_back() : nullptr;
  const auto of = [&](u32 bytes) { return Access{sources[0], nullptr, lanes, bytes}; };
  const auto update = [&](Update kind) { state.local.update(of(4), kind, sources[1], nullptr, result); };
  using enum isa::Opcode;
  switch (opcode) {
    ATOMIC(ADD, Add);
    ATOMIC(SUB, Sub);
    ATOMIC(INC, Inc);
    ATOMIC(DEC, Dec);
    ATOMIC(MIN_INT, SMin);
    ATOMIC(MAX_INT, SMax);
    ATOMIC(MIN_UINT, UMin);
    ATOMIC(MAX_UINT, UMax);
    ATOMIC(AND, And);
    ATOMIC(OR, Or);
    ATOMIC(XOR, Xor);
    case LDS_WRXCHG_RET: return update(Update::Swap);
    case LDS_CMPST:
    case LDS_CMPST_RET: return state.local.update(of(4), Update::CompareSwap, sources[2], sources[1], result);
    case LDS_WRITE: return state.local.store(of(4), sources[1]);
    case LDS_BYTE_WRITE: return state.local.store(of(1), sources[1]);
    case LDS_SHORT_WRITE: return state.local.store(of(2), sources[1]);
    case LDS_READ_RET: return state.local.load(of(4), result);
    case LDS_BYTE_READ_RET: return state.local.load(of(1), result, true);
    case LDS_UBYTE_READ_RET: return state.local.load(of(1), result);
    case LDS_SHORT_READ_RET: return state.local.load(of(2), result, true);
    case LDS_USHORT_READ_RET: return state.local.load(of(2), result);
    default: trap(cat(isa::rowOf(opcode).mnemonic, " is not supported"));
  }
}

}  // namespace lockstep::sim::wave::r600
