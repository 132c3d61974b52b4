// A memory instruction is an address mode and a transfer. A mode splits the access into pieces that are
// contiguous within each lane, and hands each to the transfer, which is a load, a store or an atomic.
#include <algorithm>

#include "jit/support/strings.h"
#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::kAddress;
using isa::kData;
using isa::kScalarOffset;
using isa::kSecondData;

struct Addresses {
  Row low;
  Row high;
};

constexpr Row kZeros{};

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
  explicit Descriptor(const u32* words)
      : base((words[0] | u64{words[1]} << 32) & lowMask(48)),
        stride(words[1] >> 16 & lowMask(14)),
        records(words[2]),
        elementLog2(1 + (words[3] >> 19 & 3)),
        indexStrideLog2(3 + (words[3] >> 21 & 3)),
        isSwizzled(words[1] >> 31 != 0),
        addsLane((words[3] >> 23 & 1) != 0) {}

  u64 base;
  u32 stride, records, elementLog2, indexStrideLog2;
  bool isSwizzled, addsLane;
};

/// Where each lane lies from the buffer's base. `inRange` is 1 for those that pass the range check.
void placeInBuffer(Row& __restrict to, Row& __restrict inRange, const Descriptor buffer, const Row& indices,
                   const Row& offsets, u32 extra, u32 scalarOffset) {
  const u32 room = buffer.records - std::min(buffer.records, scalarOffset);
  const u32 elementMask = lowMask(buffer.elementLog2);
  const u32 indexMask = lowMask(buffer.indexStrideLog2);
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const u32 index = indices[lane] + (buffer.addsLane ? lane : 0);
    const u32 offset = offsets[lane] + extra;
    const u32 row = (index >> buffer.indexStrideLog2) * buffer.stride + (offset & ~elementMask);
    const u32 swizzled = (row << buffer.indexStrideLog2) + ((index & indexMask) << buffer.elementLog2) +
                         (offset & elementMask);
    to[lane] = buffer.isSwizzled ? swizzled : index * buffer.stride + offset;
    inRange[lane] = (buffer.stride == 0 ? offset < room : index < buffer.records) ? 1 : 0;
  }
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

/// The columns of the row's MemoryAccess that a handler needs, packed into the step's `detail`.
struct Shape {
  u8 bytes = 0;
  bool isSigned = false;
  AtomicOp update = AtomicOp::Swap;
  u8 stride = 0;  ///< MemoryAccess::pairStride.
};

// A transfer takes one piece at a time. `drop` handles the lanes that fail the range check, for the data
// register with the index `word`.

class Load {
 public:
  Load(State& state, const Step& step, Shape shape) : state_(state), step_(step), isSigned_(shape.isSigned) {}

  /// The result may replace the address, so until the last piece it is kept aside.
  void move(const Port& port, const Access& access) {
    const unsigned word = access.position / 4;
    const bool isWhole = word == 0 && divideUp(access.bytes, 4) == step_.resultWidth;
    port.load(access, isWhole ? &state_.vgpr(step_.result) : &aside_[word], isSigned_);
    if (!isWhole) lanesAside_ |= access.lanes;
  }
  void drop(Mask lanes, unsigned word) {
    kRows.blend(aside_[word], kZeros, lanes);
    lanesAside_ |= lanes;
  }
  void finish() {
    for (unsigned i = 0; lanesAside_ != 0 && i < step_.resultWidth; ++i)
      kRows.blend(state_.vgpr(step_.result + i), aside_[i], lanesAside_);
  }

 private:
  std::array<Row, 4> aside_;
  State& state_;
  const Step& step_;
  bool isSigned_;
  Mask lanesAside_ = 0;
};

struct Store {
  void move(const Port& port, const Access& access) const {
    const unsigned word = access.position / 4;
    const unsigned firstWidth = step.inputs[kData].width;
    port.store(access, &state.vgpr(word < firstWidth ? step.sources[kData] + word
                                                     : step.sources[kSecondData] + word - firstWidth));
  }
  static void drop(Mask /*lanes*/, unsigned /*word*/) {}
  static void finish() {}

  State& state;
  const Step& step;
  Shape shape;
};

struct Atomic {
  void move(const Port& port, const Access& access) const {
    if (access.bytes != shape.bytes) trap("a 64-bit atomic access to private memory");
    const Row* first = &state.vgpr(step.sources[kData]);
    const Row* second = nullptr;
    if (isa::isVgpr(step.sources[kSecondData])) {  // Local memory has them in the other order.
      second = std::exchange(first, &state.vgpr(step.sources[kSecondData]));
    } else if (shape.update == AtomicOp::CompareSwap) {
      second = first + shape.bytes / 4;
    }
    port.update(access, shape.update, first, second,
                step.resultWidth != 0 ? &state.vgpr(step.result) : nullptr);
  }
  void drop(Mask lanes, unsigned /*word*/) const {
    for (unsigned i = 0; i < step.resultWidth; ++i) kRows.blend(state.vgpr(step.result + i), kZeros, lanes);
  }
  static void finish() {}

  State& state;
  const Step& step;
  Shape shape;
};

template <class Transfer>
void viaBuffer(State& state, const Step& step, Shape shape, Transfer& transfer) {
  const Descriptor buffer(&state.scalars[step.sources[isa::kResource]]);
  const u32 scalarOffset = step.inputs[kScalarOffset].scalar(state);
  const u64 base = buffer.base + scalarOffset;
  const u32 kept =
      state.instructionSet->alignsBufferAddresses || buffer.isSwizzled ? alignedBits(shape.bytes) : ~u32{0};
  const Operand vgpr = step.sources[kAddress];
  Addresses at;
  if (step.addr64) {
    // Addresses have 48 bits, so llc may put a negative offset where the base belongs.
    kVectorised<addBase>(at, state.vgpr(vgpr), state.vgpr(vgpr + 1), signExtend(base + step.offset, 48),
                         kept);
    return transfer.move(state.global, {&at.low, &at.high, state.exec(), shape.bytes});
  }
  const bool isWhole = std::is_same_v<Transfer, Atomic> ||
                       (!buffer.isSwizzled && buffer.records == ~u32{0} && scalarOffset == 0);
  const u32 piece = isWhole ? shape.bytes : std::min<u32>(shape.bytes, 4);
  for (u32 done = 0; done < shape.bytes; done += piece) {
    Row offsets;
    Row inRange;
    kVectorised<placeInBuffer>(offsets, inRange, buffer, step.idxen ? state.vgpr(vgpr) : kZeros,
                               step.offen ? state.vgpr(vgpr + step.idxen) : kZeros, step.offset + done,
                               scalarOffset);
    kVectorised<addBase>(at, offsets, kZeros, base, kept);
    const Mask lanes = state.exec() & kRows.lanesWith(inRange, 1);
    transfer.move(state.global, {&at.low, &at.high, lanes, piece, done, buffer.isSwizzled});
    for (u32 word = done / 4; lanes != state.exec() && 4 * word < done + piece; ++word)
      transfer.drop(state.exec() & ~lanes, word);
  }
}

template <class Transfer>
void viaPrivateAperture(State& state, const Row& offsets, Mask lanes, Shape shape, Transfer& transfer) {
  const Operand flatScratchHigh = state.instructionSet->flatScratch + 1;
  const u64 base = state.scratchBase + (u64{state.scalars[flatScratchHigh]} << 8);
  const u32 piece = std::min<u32>(shape.bytes, 4);
  for (u32 done = 0; done < shape.bytes; done += piece) {
    Addresses at{};
    forEachLane(lanes, [&](unsigned lane) {
      const u64 offset = (offsets[lane] + done) & alignedBits(piece);
      const u64 address = base + offset / 4 * sizeof(Row) + u64{4} * lane + offset % 4;
      at.low[lane] = static_cast<u32>(address);
      at.high[lane] = address >> 32;
    });
    transfer.move(state.global, {&at.low, &at.high, lanes, piece, done, true});
  }
}

template <class Transfer>
void viaFlat(State& state, const Step& step, Shape shape, Transfer& transfer) {
  const Row& low = state.vgpr(step.sources[kAddress]);
  const Row& high = state.vgpr(step.sources[kAddress] + 1);
  const Mask local = state.exec() & kRows.lanesWith(high, kLocalAperture);
  const Mask own = state.exec() & kRows.lanesWith(high, kPrivateAperture);
  transfer.move(state.global, {&low, &high, state.exec() & ~(local | own), shape.bytes});
  if (local != 0) transfer.move(state.local, {&low, nullptr, local, shape.bytes});
  if (own != 0) viaPrivateAperture(state, low, own, shape, transfer);
}

template <class Transfer>
void viaLocal(State& state, const Step& step, Shape shape, Transfer& transfer) {
  const u32 limit = state.scalars[isa::kM0];
  for (u32 piece = 0; piece < (shape.stride != 0 ? 2 : 1); ++piece) {
    const u32 offset =
        shape.stride != 0 ? (step.offset >> 8 * piece & 255) * shape.stride * shape.bytes : step.offset;
    Row at;
    if (kVectorised<placeInLocal>(at, state.vgpr(step.sources[kAddress]), offset, alignedBits(shape.bytes),
                                  limit)) {
      forEachLane(state.exec(), [&](unsigned lane) {
        if (at[lane] >= limit && limit != ~u32{0})
          trapOutOfBounds(cat("local address ", Hex{at[lane]}, " is beyond the limit in m0"), lane);
      });
    }
    transfer.move(state.local, {&at, nullptr, state.exec(), shape.bytes, piece * shape.bytes});
  }
}

template <class Transfer, void (*kMode)(State&, const Step&, Shape, Transfer&)>
void access(State& state, const Step& step) {
  if (state.exec() == 0) return;
  const auto shape = std::bit_cast<Shape>(step.detail.bits);
  Transfer transfer{state, step, shape};
  kMode(state, step, shape, transfer);
  transfer.finish();
}

template <bool kIsBuffer>
void loadScalars(State& state, const Step& step) {
  const Operand base = step.sources[kAddress];
  const u64 offset = (step.offset + step.inputs[kScalarOffset].scalar(state)) & ~u64{3};
  const u64 address = (state.pair(base) & lowMask(kIsBuffer ? 48 : 64) & ~u64{3}) + offset;
  const u64 limit = kIsBuffer ? state.scalars[base + 2] : ~u64{0};
  const std::span<u32> result(&state.scalars[step.result], step.resultWidth);
  const u64 inRange = std::min<u64>(result.size(), (limit - std::min(limit, offset)) / 4);
  if (inRange != 0) state.global.loadUniform(address, result.first(inRange));
  std::ranges::fill(result.subspan(inRange), 0);
}

template <class Transfer>
Handler handlerOf(isa::Addressing addressing) {
  constexpr bool kLoads = std::is_same_v<Transfer, Load>;
  switch (addressing) {
    case isa::Addressing::Scalar: return kLoads ? loadScalars<false> : Handler();
    case isa::Addressing::ScalarBuffer: return kLoads ? loadScalars<true> : Handler();
    case isa::Addressing::Buffer: return access<Transfer, viaBuffer<Transfer>>;
    case isa::Addressing::Flat: return access<Transfer, viaFlat<Transfer>>;
    case isa::Addressing::Local: return access<Transfer, viaLocal<Transfer>>;
    case isa::Addressing::None: break;
  }
  return nullptr;
}

}  // namespace

void prepareMemory(Step& step) {
  const isa::Addressing addressing = step.row().addressing;
  const targets::MemoryAccess& how = step.row().access;
  step.detail = {std::bit_cast<u32>(Shape{how.bytes, how.signExtends, how.atomic, how.pairStride})};
  switch (how.kind) {
    case targets::MemoryAccess::Kind::Load: step.run = handlerOf<Load>(addressing); return;
    case targets::MemoryAccess::Kind::Store: step.run = handlerOf<Store>(addressing); return;
    case targets::MemoryAccess::Kind::Atomic: step.run = handlerOf<Atomic>(addressing); return;
    case targets::MemoryAccess::Kind::None: return;
  }
}

}  // namespace lockstep::sim::wave::gcn
