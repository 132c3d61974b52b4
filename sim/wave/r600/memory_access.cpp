#include <cstring>

#include "jit/support/strings.h"
#include "sim/wave/fault.h"
#include "sim/wave/r600/state.h"

namespace lockstep::sim::wave::r600 {
namespace {

template <class Element>
Row gather(MemoryPort& port, const Row& address, u32 offset, Mask lanes) {
  Row row{};
  forEachLane(lanes, [&](unsigned lane) {
    Element element = 0;
    std::memcpy(&element, port.read(address[lane] + offset, sizeof element), sizeof element);
    row[lane] = static_cast<u32>(i64{element});
  });
  return row;
}

template <class Element>
void scatter(MemoryPort& port, const Row& address, const Row& data, Mask lanes) {
  forEachLane(lanes, [&](unsigned lane) {
    std::memcpy(port.write(address[lane], sizeof(Element)), &data[lane], sizeof(Element));
  });
}

/// Touches only the bytes that change, since a buffer may end inside the word.
void maskAndOr(MemoryPort& port, u32 address, u32 mask, u32 bits) {
  for (; (mask | bits) != 0; ++address, mask >>= 8, bits >>= 8) {
    if (((mask | bits) & 0xff) == 0) continue;
    u8& byte = *port.write(address, 1);
    byte = (byte & ~mask) | bits;
  }
}

}  // namespace

void execute(State& state, const isa::Fetch& fetch) {
  if (fetch.buffer > isa::kArgumentBuffer) trap(cat("a fetch from buffer ", u32{fetch.buffer}));
  // The loader has made the addresses of constants in the text absolute.
  const bool isGlobal = fetch.buffer == isa::kGlobalBuffer || fetch.buffer == isa::kTextBuffer;
  const u32 offset = fetch.offset + (isGlobal ? 0 : state.arguments);
  const Row address = state.gpr(fetch.address.select, fetch.address.channel);
  const unsigned bytes = isa::rowOf(fetch.op).bytes;
  const auto read = bytes == 1 ? gather<u8> : bytes == 2 ? gather<u16> : gather<u32>;
  for (unsigned channel = 0; channel < isa::kChannels; ++channel) {
    const unsigned word = fetch.words[channel];
    if (word == isa::kMasked) continue;
    if (4 * word >= bytes) trap("a fetch selects a word that its format lacks");
    writeLanes(state.gpr(fetch.gpr, channel), read(state.global, address, offset + 4 * word, state.active),
               state.active);
  }
}

void executeStore(State& state, const isa::Control& store) {
  const Row& index = state.gpr(store.indexGpr, 0);
  if (store.op == isa::ControlOp::MaskedStore) {
    forEachLane(state.active, [&](unsigned lane) {
      maskAndOr(state.global, 4 * index[lane], state.gpr(store.dataGpr, 3)[lane],
                state.gpr(store.dataGpr, 0)[lane]);
    });
    return;
  }
  for (unsigned channel = 0; channel < isa::kChannels; ++channel) {
    if ((store.channelMask >> channel & 1) == 0) continue;
    const Row address = mapLanes([&](unsigned lane) { return 4 * (index[lane] + channel); });
    scatter<u32>(state.global, address, state.gpr(store.dataGpr, channel), state.active);
  }
}

void accessLocal(State& state, isa::Opcode opcode, const Row& address, const Row& data, Mask lanes) {
  using enum isa::Opcode;
  switch (opcode) {
    case LDS_WRITE: return scatter<u32>(state.local, address, data, lanes);
    case LDS_BYTE_WRITE: return scatter<u8>(state.local, address, data, lanes);
    case LDS_SHORT_WRITE: return scatter<u16>(state.local, address, data, lanes);
    case LDS_READ_RET: return state.queue.push_back(gather<u32>(state.local, address, 0, lanes));
    case LDS_BYTE_READ_RET: return state.queue.push_back(gather<i8>(state.local, address, 0, lanes));
    case LDS_UBYTE_READ_RET: return state.queue.push_back(gather<u8>(state.local, address, 0, lanes));
    case LDS_SHORT_READ_RET: return state.queue.push_back(gather<i16>(state.local, address, 0, lanes));
    case LDS_USHORT_READ_RET: return state.queue.push_back(gather<u16>(state.local, address, 0, lanes));
    default: trap(cat(isa::rowOf(opcode).mnemonic, " is not supported"));
  }
}

}  // namespace lockstep::sim::wave::r600
