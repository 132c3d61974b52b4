// A memory instruction is an address mode and a transfer. A mode splits the access into pieces that are
// contiguous within each lane, and hands each to the transfer, which is a load, a store or an atomic.
#include <algorithm>

#include "jit/support/strings.h"
#include "sim/wave/gcn/transfers.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::kAddress;
using isa::kScalarOffset;

struct Addresses {
  Row low;
  Row high;
};

/// The bits of an address that count where the hardware aligns it.
u32 alignedBits(u32 bytes) { return ~(std::min(bytes, 4U) - 1); }

void addBase(Addresses& __restrict to, const Row& low, const Row& high, u64 base, u32 kept) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const u32 sum = low[lane] + static_cast<u32>(base);
    to.low[lane] = sum & kept;
    to.high[lane] = high[lane] + static_cast<u32>(base >> 32) + (sum < low[lane] ? 1 : 0);
  }
}

struct Descriptor {
  Descriptor(const u32* words, const isa::InstructionSet& set)
      : base((words[0] | u64{words[1]} << 32) & lowMask(48)),
        stride(words[1] >> 16 & lowMask(14)),
        records(words[2]),
        indexStrideLog2(3 + (words[3] >> 21 & 3)),
        rangeSelector(words[3] >> 28 & 3),
        isSwizzled(words[1] >> (set.hasTwoSwizzleBits ? 30 : 31) != 0),
        addsLane((words[3] >> 23 & 1) != 0) {
    if (set.rangeCheck == isa::RangeCheck::ByStride) elementLog2 = 1 + (words[3] >> 19 & 3);
    if (set.hasTwoSwizzleBits && words[1] >> 30 == 3) elementLog2 = 4;
  }

  u64 base;
  u32 stride, records, elementLog2 = 2, indexStrideLog2, rangeSelector;
  bool isSwizzled, addsLane;
};

/// A piece is in range if its index and its offset are below these.
struct Limits {
  static constexpr u64 kAny = u64{1} << 32;

  u64 index = kAny;
  u64 offset = kAny;
};

Limits limitsOf(const Descriptor& buffer, const Step& step, isa::RangeCheck check, u32 scalarOffset,
                u32 bytes) {
  const auto less = [](u64 size, u64 taken) { return size - std::min(size, taken); };
  switch (check) {
    case isa::RangeCheck::ByStride:
      return buffer.stride == 0 ? Limits{.offset = less(buffer.records, scalarOffset)}
                                : Limits{.index = buffer.records};
    case isa::RangeCheck::ByInstruction:
      if (buffer.addsLane && !step.idxen) return {};
      return step.idxen && buffer.stride != 0 ? Limits{.index = buffer.records}
                                              : Limits{.offset = buffer.records};
    case isa::RangeCheck::BySelector: break;
  }
  const Limits structured{buffer.records, less(buffer.stride, bytes - 1)};
  if (buffer.rangeSelector == 0) return structured;
  if (buffer.rangeSelector == 1) return {.index = buffer.records};
  if (buffer.rangeSelector == 2) return {.index = buffer.records == 0 ? 0 : Limits::kAny};
  return buffer.isSwizzled && buffer.stride != 0
             ? structured
             : Limits{.offset = less(buffer.records, u64{scalarOffset} + bytes - 1)};
}

/// Where each lane lies from the buffer's base. `inRange` is 1 for those that pass the range check.
void placeInBuffer(Row& __restrict to, Row& __restrict inRange, const Descriptor buffer, const Limits limits,
                   const Row& indices, const Row& offsets, u32 extra) {
  const u32 elementMask = lowMask(buffer.elementLog2);
  const u32 indexMask = lowMask(buffer.indexStrideLog2);
  const auto lastIndex = static_cast<u32>(limits.index - 1);
  const auto lastOffset = static_cast<u32>(limits.offset - 1);
  const u32 hasRoom = limits.index != 0 && limits.offset != 0 ? 1 : 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const u32 index = indices[lane] + (buffer.addsLane ? lane : 0);
    const u32 offset = offsets[lane] + extra;
    const u32 row = (index >> buffer.indexStrideLog2) * buffer.stride + (offset & ~elementMask);
    const u32 swizzled = (row << buffer.indexStrideLog2) + ((index & indexMask) << buffer.elementLog2) +
                         (offset & elementMask);
    to[lane] = buffer.isSwizzled ? swizzled : index * buffer.stride + offset;
    inRange[lane] = (index <= lastIndex ? hasRoom : 0) & (offset <= lastOffset ? 1 : 0);
  }
}

/// The lanes of a wave take turns by words in its private memory.
void placeInPrivate(Row& __restrict to, const Row& offsets, u32 extra, u32 lanes) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const u32 offset = offsets[lane] + extra;
    to[lane] = (offset & ~3U) * lanes + 4 * lane + offset % 4;
  }
}

void lowBits(Row& __restrict to, const Row& offsets, u32 extra, u32 mask) {
  for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] = (offsets[lane] + extra) & mask;
}

/// The size of the pieces of an access to interleaved memory. A misaligned one goes byte by byte.
u32 interleavedPiece(const State& state, const Row& offsets, u32 extra, Mask lanes, u32 bytes) {
  const u32 piece = std::min(bytes, 4U);
  if (!state.instructionSet->allowsMisalignment) return piece;
  Row excess;
  kVectorised<lowBits>(excess, offsets, extra, piece - 1);
  return (lanes & ~state.rows->lanesWith(excess, 0)) == 0 ? piece : 1;
}

/// Returns whether any lane lies at or beyond `limit`.
bool placeInLocal(Row& __restrict to, const Row& addresses, u32 offset, u32 kept, u32 limit) {
  u32 highest = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    to[lane] = (addresses[lane] + offset) & kept;
    highest = std::max(highest, to[lane]);
  }
  return highest >= limit;
}

template <class Transfer>
void viaBuffer(State& state, const Step& step, Shape shape, Transfer& transfer) {
  const isa::InstructionSet& set = *state.instructionSet;
  const Descriptor buffer(&state.scalars[step.sources[isa::kResource]], set);
  const u32 scalarOffset = step.inputs[kScalarOffset].scalar(state);
  const u64 base = buffer.base + scalarOffset;
  const bool aligns = set.alignsBufferAddresses || (buffer.isSwizzled && !set.allowsMisalignment);
  const u32 kept = aligns ? alignedBits(shape.bytes) : ~u32{0};
  const Operand vgpr = step.sources[kAddress];
  const Mask exec = state.exec();
  Addresses at;
  if (step.addr64) {
    // Addresses have 48 bits, so llc may put a negative offset where the base belongs.
    kVectorised<addBase>(at, state.vgpr(vgpr), state.vgpr(vgpr + 1), signExtend(base + step.offset, 48),
                         kept);
    return transfer.move(state.global, {&at.low, &at.high, exec, shape.bytes});
  }
  const Row& given = step.offen ? state.vgpr(vgpr + step.idxen) : kZeros;
  // Returns the lanes whose piece is in range.
  const auto place = [&](u32 done, Limits limits) {
    Row offsets;
    Row inRange;
    kVectorised<placeInBuffer>(offsets, inRange, buffer, limits, step.idxen ? state.vgpr(vgpr) : kZeros,
                               given, step.offset + done);
    kVectorised<addBase>(at, offsets, kZeros, base, kept);
    return exec & state.rows->lanesWith(inRange, 1);
  };
  constexpr bool kIsAtomic = std::is_same_v<Transfer, Atomic>;
  const u32 piece = kIsAtomic           ? shape.bytes
                    : buffer.isSwizzled ? interleavedPiece(state, given, step.offset, exec, shape.bytes)
                                        : std::min<u32>(shape.bytes, 4);
  const Limits limits = limitsOf(buffer, step, set.rangeCheck, scalarOffset, piece);
  // Each word has its own range check, but nearly always all pass.
  const u32 lastPiece = shape.bytes - piece;
  if (!buffer.isSwizzled && lastPiece != 0 && limits.offset > lastPiece &&
      place(0, {limits.index, limits.offset - lastPiece}) == exec)
    return transfer.move(state.global, {&at.low, &at.high, exec, shape.bytes});
  for (u32 done = 0; done < shape.bytes; done += piece) {
    const Mask lanes = place(done, limits);
    transfer.move(state.global, {&at.low, &at.high, lanes, piece, done, buffer.isSwizzled});
    for (u32 word = done / 4; lanes != exec && 4 * word < done + piece; ++word)
      transfer.drop(exec & ~lanes, word);
  }
}

u64 privateBase(const State& state) {
  const isa::InstructionSet& set = *state.instructionSet;
  switch (set.scratchBase) {
    case isa::ScratchBase::OffsetInRegister:
      return state.scratchBase + (u64{state.scalars[set.flatScratch + 1]} << 8);
    case isa::ScratchBase::Registers: return state.pair(set.flatScratch);
    case isa::ScratchBase::SetByKernel:
    case isa::ScratchBase::SetByHardware: break;
  }
  return state.flatScratch;
}

template <class Transfer>
void viaPrivate(State& state, const Row& offsets, u32 extra, Mask lanes, Shape shape, Transfer& transfer) {
  const u32 piece = interleavedPiece(state, offsets, extra, lanes, shape.bytes);
  for (u32 done = 0; done < shape.bytes; done += piece) {
    Row places;
    Addresses at;
    kVectorised<placeInPrivate>(places, offsets, extra + done, state.lanes);
    kVectorised<addBase>(at, places, kZeros, privateBase(state), alignedBits(piece));
    transfer.move(state.global, {&at.low, &at.high, lanes, piece, done, true});
  }
}

template <class Transfer>
void viaScratch(State& state, const Step& step, Shape shape, Transfer& transfer) {
  viaPrivate(state, step.offen ? state.vgpr(step.sources[kAddress]) : kZeros,
             step.inputs[kScalarOffset].scalar(state) + step.offset, state.exec(), shape, transfer);
}

constexpr Row kWordsOfLanes = [] {
  Row row = kLaneNumbers;
  for (u32& offset : row) offset *= 4;
  return row;
}();

template <class Transfer>
void viaGlobal(State& state, const Step& step, Shape shape, Transfer& transfer) {
  const Input& address = step.inputs[kAddress];
  const Row& low = shape.addsLane ? kWordsOfLanes : state.vgpr(address.operand);
  const Row& high = address.width == 2 ? state.vgpr(address.operand + 1) : kZeros;
  const u64 base = step.inputs[kScalarOffset].scalar(state) + signExtend(step.offset, 32);
  const Mask lanes = state.exec() & (shape.transposes ? lowMask(kNarrowLanes) : kAllLanes);
  if (base == 0) return transfer.move(state.global, {&low, &high, lanes, shape.bytes});
  Addresses at;
  kVectorised<addBase>(at, low, high, base, ~u32{0});
  transfer.move(state.global, {&at.low, &at.high, lanes, shape.bytes});
}

/// The address in the registers chooses the memory, before the instruction's offset is added.
template <class Transfer>
void viaFlat(State& state, const Step& step, Shape shape, Transfer& transfer) {
  const Row* low = &state.vgpr(step.sources[kAddress]);
  const Row* high = low + 1;
  const Mask local = state.exec() & state.rows->lanesWith(*high, kLocalAperture);
  const Mask own = state.exec() & state.rows->lanesWith(*high, kPrivateAperture);
  Addresses at;
  if (step.offset != 0) {
    kVectorised<addBase>(at, *low, *high, signExtend(step.offset, 32), ~u32{0});
    std::tie(low, high) = std::pair(&at.low, &at.high);
  }
  transfer.move(state.global, {low, high, state.exec() & ~(local | own), shape.bytes});
  if (local != 0) transfer.move(state.local, {low, nullptr, local, shape.bytes});
  if (own != 0) viaPrivate(state, *low, 0, own, shape, transfer);
}

u32 baseInM0(const State& state) { return state.scalars[isa::kM0] & 0xffff; }

template <class Transfer>
void viaLocal(State& state, const Step& step, Shape shape, Transfer& transfer) {
  const isa::InstructionSet& set = *state.instructionSet;
  const u32 limit = set.limitsLocalByM0 ? state.scalars[isa::kM0] : ~u32{0};
  const Row& addresses = shape.addsLane ? kWordsOfLanes : state.vgpr(step.sources[kAddress]);
  for (u32 piece = 0; piece < (shape.stride != 0 ? 2 : 1); ++piece) {
    const u32 offset = shape.stride != 0 ? (step.offset >> 8 * piece & 255) * shape.stride * shape.bytes
                                         : step.offset + (shape.addsLane ? baseInM0(state) : 0);
    Row at;
    if (kVectorised<placeInLocal>(at, addresses, offset,
                                  set.allowsMisalignment ? ~u32{0} : alignedBits(shape.bytes), limit) &&
        limit != ~u32{0}) {
      forEachLane(state.exec(), [&](unsigned lane) {
        if (at[lane] >= limit)
          trapOutOfBounds(cat("local address ", Hex{at[lane]}, " is beyond the limit in m0"), lane);
      });
    }
    transfer.move(state.local, {&at, nullptr, state.exec(), shape.bytes, piece * shape.bytes});
  }
}

/// The first active lane updates the word for all, and each gets its old value.
void countLanes(State& state, const Step& step) {
  const Mask exec = state.exec();
  if (exec == 0) return;
  Row at;
  Row count;
  Row old;
  at.fill(baseInM0(state) + step.offset);
  count.fill(std::popcount(exec));
  state.local.update({&at, nullptr, exec & -exec, 4}, step.row().access.atomic, &count, nullptr, &old);
  old.fill(u32{old[std::countr_zero(exec)]});
  state.rows->blend(state.vgpr(step.result), old, exec);
}

template <class Transfer, void (*kMode)(State&, const Step&, Shape, Transfer&)>
void access(State& state, const Step& step) {
  if (state.exec() == 0) return;
  const auto shape = std::bit_cast<Shape>(step.detail.bits);
  Transfer transfer{state, step, shape};
  kMode(state, step, shape, transfer);
  transfer.finish();
}

u64 scalarOffsetOf(const State& state, const Step& step) {
  return signExtend(step.offset, 32) + step.inputs[kScalarOffset].scalar(state);
}

template <bool kIsBuffer>
void loadScalars(State& state, const Step& step) {
  const Operand base = step.sources[kAddress];
  const auto shape = std::bit_cast<Shape>(step.detail.bits);
  const u64 address = scalarAddress(state, step);
  const std::span<u32> result(&state.scalars[step.result], step.resultWidth);
  u64 inRange = result.size();
  if (kIsBuffer) {
    const u32 piece = std::min<u32>(shape.bytes, 4);
    const u64 stride = state.instructionSet->rangeCheck == isa::RangeCheck::ByStride
                           ? 1
                           : state.scalars[base + 1] >> 16 & lowMask(14);
    const u64 limit = state.scalars[base + 2] * std::max<u64>(stride, 1);
    inRange =
        std::min(inRange, (limit - std::min(limit, scalarOffsetOf(state, step) & ~u64{piece - 1})) / piece);
  }
  if (inRange != 0) state.global.loadUniform(address & ~u64{3}, result.first(inRange));
  std::ranges::fill(result.subspan(inRange), 0);
  if (shape.bytes >= 4) return;
  const u32 part = result[0] >> 8 * (address & 3 & alignedBits(shape.bytes));
  result[0] = shape.isSigned ? signExtend(part, 8 * shape.bytes) : part & lowMask(8 * shape.bytes);
}

template <class Transfer>
Handler handlerOf(const Step& step) {
  constexpr bool kLoads = std::is_same_v<Transfer, Load>;
  switch (step.row().addressing) {
    case isa::Addressing::Scalar: return kLoads ? loadScalars<false> : Handler();
    case isa::Addressing::ScalarBuffer: return kLoads ? loadScalars<true> : Handler();
    case isa::Addressing::Buffer: return access<Transfer, viaBuffer<Transfer>>;
    case isa::Addressing::Local:
      return step.row().has(isa::kCountsLanes) ? countLanes : access<Transfer, viaLocal<Transfer>>;
    case isa::Addressing::Flat: break;
    case isa::Addressing::None: return nullptr;
  }
  switch (step.segment) {
    case isa::Segment::Flat: return access<Transfer, viaFlat<Transfer>>;
    case isa::Segment::Scratch: return access<Transfer, viaScratch<Transfer>>;
    case isa::Segment::Global: return access<Transfer, viaGlobal<Transfer>>;
  }
  return nullptr;
}

}  // namespace

u64 scalarAddress(const State& state, const Step& step) {
  const u64 base = state.pair(step.sources[kAddress]) & lowMask(step.inputs[kAddress].width == 4 ? 48 : 64);
  return (state.instructionSet->allowsMisalignment ? base : base & ~u64{3}) + scalarOffsetOf(state, step);
}

std::pair<unsigned, unsigned> transposedSource(unsigned lane, unsigned element) {
  // In a wave of 64, the upper lanes get the second half of what the lower ones would.
  return {(lane & 24) + element + lane / kNarrowLanes * 4, lane % 8};
}

void prepareMemory(Step& step) {
  const isa::Row& row = step.row();
  const targets::MemoryAccess& how = row.access;
  step.detail = {std::bit_cast<u32>(Shape{how.bytes, how.atomic, how.pairStride, how.part, how.signExtends,
                                          row.has(isa::kTransposes), row.has(isa::kAddsLane)})};
  switch (how.kind) {
    case targets::MemoryAccess::Kind::Load: step.run = handlerOf<Load>(step); return;
    case targets::MemoryAccess::Kind::Store: step.run = handlerOf<Store>(step); return;
    case targets::MemoryAccess::Kind::Atomic: step.run = handlerOf<Atomic>(step); return;
    case targets::MemoryAccess::Kind::None: return;
  }
}

}  // namespace lockstep::sim::wave::gcn
