// A memory instruction is an address mode and an access. A mode gives the place of each dword in each lane.

#include <algorithm>
#include <cstring>

#include "jit/support/strings.h"
#include "sim/wave/gcn/state.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::kAddress;
using isa::kData;
using isa::kScalarOffset;
using isa::kSecondData;

struct Place {
  MemoryPort* port;  ///< Null if the access is dropped.
  u64 address;
};

u64 pairOf(State& state, Operand vgpr, unsigned lane) {
  return state.vgpr(vgpr)[lane] | u64{state.vgpr(vgpr + 1)[lane]} << 32;
}

/// The hardware ignores the low bits of a misaligned address; GCN 2 and later honour them in plain memory.
u64 aligned(u64 address, unsigned size) { return address & ~u64{std::min(size, 4U) - 1}; }

class Buffer {
 public:
  static constexpr bool kComparesFirst = false;

  Buffer(State& state, const Instruction& inst) : state_(state), inst_(inst) {
    const u32* words = &state.scalars[inst.sources[isa::kResource]];
    scalarOffset_ = state.scalars[inst.sources[kScalarOffset]];
    base_ = (state.pair(inst.sources[isa::kResource]) & lowMask(48)) + scalarOffset_;
    stride_ = words[1] >> 16 & lowMask(14);
    swizzled_ = words[1] >> 31 != 0;
    records_ = words[2];
    elementLog2_ = 1 + (words[3] >> 19 & 3);
    indexStrideLog2_ = 3 + (words[3] >> 21 & 3);
    addsLane_ = (words[3] >> 23 & 1) != 0;
  }

  /// Where the lanes' dwords start, if they lie side by side as a spilled register's do.
  std::optional<u64> rowAddress() const {
    const bool interleaves =
        swizzled_ && addsLane_ && stride_ == 0 && elementLog2_ == 2 && u32{1} << indexStrideLog2_ == kLanes;
    if (!interleaves || inst_.sources[kAddress] != isa::kAbsent ||
        u64{inst_.offset} + scalarOffset_ >= records_)
      return std::nullopt;
    return aligned(base_ + swizzle(0, inst_.offset), 4);
  }

  [[gnu::always_inline]] Place at(unsigned lane, u32 within, unsigned size) const {
    const Operand vgpr = inst_.sources[kAddress];
    u64 offset = inst_.offset + within;
    if (inst_.addr64) {
      offset += pairOf(state_, vgpr, lane);
    } else {
      if (inst_.offen) offset = static_cast<u32>(offset + state_.vgpr(vgpr + inst_.idxen)[lane]);
      const u64 index = (inst_.idxen ? state_.vgpr(vgpr)[lane] : 0) + (addsLane_ ? lane : 0);
      if (stride_ == 0 ? offset + scalarOffset_ >= records_ : index >= records_) return {nullptr, 0};
      offset = swizzled_ ? swizzle(index, offset) : index * stride_ + offset;
    }
    return {&state_.global,
            state_.generation == 1 || swizzled_ ? aligned(base_ + offset, size) : base_ + offset};
  }

 private:
  u64 swizzle(u64 index, u64 offset) const {
    const u64 inElement = offset & lowMask(elementLog2_);
    const u64 row = (index >> indexStrideLog2_) * stride_ + offset - inElement;
    return (row << indexStrideLog2_) + ((index & lowMask(indexStrideLog2_)) << elementLog2_) + inElement;
  }

  State& state_;
  const Instruction& inst_;
  u64 base_;
  u32 scalarOffset_, stride_, records_, elementLog2_, indexStrideLog2_;
  bool swizzled_, addsLane_;
};

struct Flat {
  static constexpr bool kComparesFirst = false;

  Place at(unsigned lane, u32 within, unsigned /*size*/) const {
    return {&state.global, pairOf(state, inst.sources[kAddress], lane) + within};
  }

  State& state;
  const Instruction& inst;
};

Place localPlace(State& state, u32 address, unsigned size) {
  if (address >= state.scalars[isa::kM0])
    trap(cat("local address ", Hex{address}, " is beyond the limit in m0"));
  return {&state.local, aligned(address, size)};
}

struct Local {
  static constexpr bool kComparesFirst = true;

  Place at(unsigned lane, u32 within, unsigned size) const {
    return localPlace(state, state.vgpr(inst.sources[kAddress])[lane] + inst.offset + within, size);
  }

  State& state;
  const Instruction& inst;
};

/// Two elements of `kBytes`, each at its own multiple of `kStride` elements.
template <u32 kBytes, u32 kStride>
struct LocalTwo {
  Place at(unsigned lane, u32 within, unsigned size) const {
    const u32 elements = within < kBytes ? inst.offset & 255 : inst.offset >> 8;
    const u32 offset = elements * kStride * kBytes + within % kBytes;
    return localPlace(state, state.vgpr(inst.sources[kAddress])[lane] + offset, size);
  }

  State& state;
  const Instruction& inst;
};

template <class Mode, class T, unsigned kCount = 1>
void load(State& state, const Instruction& inst) {
  const Mode mode{state, inst};
  forEachLane(state.exec(), [&](unsigned lane) {
    std::array<u32, kCount> bits{};  // The result may replace the address.
    for (unsigned i = 0; i < kCount; ++i) {
      const Place place = mode.at(lane, 4 * i, sizeof(T));
      if (place.port != nullptr) std::memcpy(&bits[i], place.port->read(place.address, sizeof(T)), sizeof(T));
    }
    for (unsigned i = 0; i < kCount; ++i)
      state.vgpr(inst.result + i)[lane] = std::is_signed_v<T> ? signExtend(bits[i], 8 * sizeof(T)) : bits[i];
  });
}

/// The first `kFirst` registers are from the data operand, and any others from the second.
template <class Mode, class T, unsigned kCount = 1, unsigned kFirst = kCount>
void store(State& state, const Instruction& inst) {
  const Mode mode{state, inst};
  forEachLane(state.exec(), [&](unsigned lane) {
    for (unsigned i = 0; i < kCount; ++i) {
      const Operand data = i < kFirst ? inst.sources[kData] + i : inst.sources[kSecondData] + i - kFirst;
      const Place place = mode.at(lane, 4 * i, sizeof(T));
      if (place.port != nullptr)
        std::memcpy(place.port->write(place.address, sizeof(T)), &state.vgpr(data)[lane], sizeof(T));
    }
  });
}

void loadBufferDword(State& state, const Instruction& inst) {
  const std::optional<u64> address = Buffer(state, inst).rowAddress();
  if (!address || state.exec() == 0) return load<Buffer, u32>(state, inst);
  Row row;
  std::memcpy(&row, state.global.read(*address, sizeof(Row)), sizeof(Row));
  writeLanes(state.vgpr(inst.result), row, state.exec());
}

void storeBufferDword(State& state, const Instruction& inst) {
  const std::optional<u64> address = Buffer(state, inst).rowAddress();
  if (!address || state.exec() == 0) return store<Buffer, u32>(state, inst);
  u8* bytes = state.global.write(*address, sizeof(Row));
  Row row;
  std::memcpy(&row, bytes, sizeof(Row));
  writeLanes(row, state.vgpr(inst.sources[kData]), state.exec());
  std::memcpy(bytes, &row, sizeof(Row));
}

enum class Update : u8 { Swap, CompareSwap, Add, Sub, SMin, UMin, SMax, UMax, And, Or, Xor, Inc, Dec };

template <class T>
T updated(Update update, T old, T data, T expected) {
  using Signed = std::make_signed_t<T>;
  switch (update) {
    case Update::Swap: return data;
    case Update::CompareSwap: return old == expected ? data : old;
    case Update::Add: return old + data;
    case Update::Sub: return old - data;
    case Update::SMin: return std::min<Signed>(old, data);
    case Update::UMin: return std::min(old, data);
    case Update::SMax: return std::max<Signed>(old, data);
    case Update::UMax: return std::max(old, data);
    case Update::And: return old & data;
    case Update::Or: return old | data;
    case Update::Xor: return old ^ data;
    case Update::Inc: return old >= data ? 0 : old + 1;
    case Update::Dec: return old == 0 || old > data ? data : old - 1;
  }
  return old;
}

template <class Mode, class T>
[[gnu::noinline]] void applyAtomic(State& state, const Instruction& inst, Update update) {
  constexpr unsigned kWords = sizeof(T) / 4;
  const Mode mode{state, inst};
  Operand data = inst.sources[kData];
  Operand expected = data;
  if (update == Update::CompareSwap) {
    if (Mode::kComparesFirst) {
      data = inst.sources[kSecondData];
    } else {
      expected += kWords;
    }
  }
  forEachLane(state.exec(), [&](unsigned lane) {
    const auto valueOf = [&](Operand vgpr) -> T {
      return kWords == 2 ? pairOf(state, vgpr, lane) : state.vgpr(vgpr)[lane];
    };
    T old = 0;
    if (const Place place = mode.at(lane, 0, sizeof(T)); place.port != nullptr) {
      u8* bytes = place.port->write(place.address, sizeof(T));
      std::memcpy(&old, bytes, sizeof(T));
      const T value = updated(update, old, valueOf(data), valueOf(expected));
      std::memcpy(bytes, &value, sizeof(T));
    }
    for (unsigned i = 0; i < kWords && inst.result != isa::kAbsent; ++i)
      state.vgpr(inst.result + i)[lane] = static_cast<u32>(u64{old} >> 32 * i);
  });
}

template <class Mode, class T, Update kUpdate>
void atomic(State& state, const Instruction& inst) {
  applyAtomic<Mode, T>(state, inst, kUpdate);
}

template <unsigned kCount, bool kFromBuffer>
void loadScalars(State& state, const Instruction& inst) {
  const Operand base = inst.sources[kAddress];
  const Operand extra = inst.sources[kScalarOffset];
  const u64 offset = aligned(extra == isa::kAbsent ? inst.offset : state.scalars[extra], 4);
  const u64 address = aligned(state.pair(base) & lowMask(kFromBuffer ? 48 : 64), 4) + offset;
  const u64 limit = kFromBuffer ? state.scalars[base + 2] : ~u64{0};
  for (u64 i = 0; i < kCount; ++i) {
    u32 value = 0;
    if (offset + 4 * i < limit) std::memcpy(&value, state.global.read(address + 4 * i, 4), 4);
    state.scalars[inst.result + i] = value;
  }
}

}  // namespace

// clang-format off
#define GLOBAL(name, access, ...) \
  case buffer_##name: return access<Buffer, __VA_ARGS__>; \
  case flat_##name: return access<Flat, __VA_ARGS__>
#define GLOBAL_ATOMIC(name, kind) \
  GLOBAL(atomic_##name, atomic, u32, Update::kind); \
  GLOBAL(atomic_##name##_x2, atomic, u64, Update::kind)
#define ATOMIC(name, localName, letter, kind) \
  GLOBAL_ATOMIC(name, kind); \
  case ds_##localName##_##letter##32: case ds_##localName##_rtn_##letter##32: return atomic<Local, u32, Update::kind>; \
  case ds_##localName##_##letter##64: case ds_##localName##_rtn_##letter##64: return atomic<Local, u64, Update::kind>
#define SCALAR(name, count) \
  case s_load_##name: return loadScalars<count, false>; \
  case s_buffer_load_##name: return loadScalars<count, true>
// clang-format on

Handler memoryHandler(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
    SCALAR(dword, 1);
    SCALAR(dwordx2, 2);
    SCALAR(dwordx4, 4);
    SCALAR(dwordx8, 8);
    SCALAR(dwordx16, 16);
    GLOBAL(load_ubyte, load, u8);
    GLOBAL(load_sbyte, load, i8);
    GLOBAL(load_ushort, load, u16);
    GLOBAL(load_sshort, load, i16);
    GLOBAL(load_dwordx2, load, u32, 2);
    GLOBAL(load_dwordx3, load, u32, 3);
    GLOBAL(load_dwordx4, load, u32, 4);
    GLOBAL(store_byte, store, u8);
    GLOBAL(store_short, store, u16);
    GLOBAL(store_dwordx2, store, u32, 2);
    GLOBAL(store_dwordx3, store, u32, 3);
    GLOBAL(store_dwordx4, store, u32, 4);
    GLOBAL_ATOMIC(swap, Swap);
    ATOMIC(cmpswap, cmpst, b, CompareSwap);
    ATOMIC(add, add, u, Add);
    ATOMIC(sub, sub, u, Sub);
    ATOMIC(smin, min, i, SMin);
    ATOMIC(umin, min, u, UMin);
    ATOMIC(smax, max, i, SMax);
    ATOMIC(umax, max, u, UMax);
    ATOMIC(and, and, b, And);
    ATOMIC(or, or, b, Or);
    ATOMIC(xor, xor, b, Xor);
    ATOMIC(inc, inc, u, Inc);
    ATOMIC(dec, dec, u, Dec);
    case buffer_load_dword: return Vectorised<loadBufferDword>::best();
    case buffer_store_dword: return Vectorised<storeBufferDword>::best();
    case flat_load_dword: return load<Flat, u32>;
    case flat_store_dword: return store<Flat, u32>;
    case ds_wrxchg_rtn_b32: return atomic<Local, u32, Update::Swap>;
    case ds_wrxchg_rtn_b64: return atomic<Local, u64, Update::Swap>;
    case ds_read_u8: return load<Local, u8>;
    case ds_read_i8: return load<Local, i8>;
    case ds_read_u16: return load<Local, u16>;
    case ds_read_i16: return load<Local, i16>;
    case ds_read_b32: return load<Local, u32>;
    case ds_read_b64: return load<Local, u32, 2>;
    case ds_read_b96: return load<Local, u32, 3>;
    case ds_read_b128: return load<Local, u32, 4>;
    case ds_read2_b32: return load<LocalTwo<4, 1>, u32, 2>;
    case ds_read2_b64: return load<LocalTwo<8, 1>, u32, 4>;
    case ds_read2st64_b32: return load<LocalTwo<4, 64>, u32, 2>;
    case ds_read2st64_b64: return load<LocalTwo<8, 64>, u32, 4>;
    case ds_write_b8: return store<Local, u8>;
    case ds_write_b16: return store<Local, u16>;
    case ds_write_b32: return store<Local, u32>;
    case ds_write_b64: return store<Local, u32, 2>;
    case ds_write_b96: return store<Local, u32, 3>;
    case ds_write_b128: return store<Local, u32, 4>;
    case ds_write2_b32: return store<LocalTwo<4, 1>, u32, 2, 1>;
    case ds_write2_b64: return store<LocalTwo<8, 1>, u32, 4, 2>;
    case ds_write2st64_b32: return store<LocalTwo<4, 64>, u32, 2, 1>;
    case ds_write2st64_b64: return store<LocalTwo<8, 64>, u32, 4, 2>;
    case buffer_wbinvl1:
    case buffer_wbinvl1_vol: return [](State&, const Instruction&) {};
    default: return nullptr;
  }
}

}  // namespace lockstep::sim::wave::gcn
