// An access is split by allocation, and nearly always has one part. Each part is checked for all lanes at
// once, after which its lanes are plain offsets from one host pointer.
#include "sim/wave/port.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "jit/support/strings.h"
#include "sim/wave/fault.h"
#include "sim/wave/floats.h"

namespace lockstep::sim::wave {
namespace {

/// The lanes of an access that fall into one allocation.
struct Part {
  Row offsets;
  u8* bytes;
  Mask lanes;
  Peripheral* peripheral;
  unsigned wholeLanes;  ///< 64 or 32, if just the first so many take part, and else 0.
  bool isDense;         ///< They do, and lie side by side.
};

constexpr Row kZeros{};

/// `outside` is not zero in the lanes that are. Returns whether the lanes lie side by side.
template <unsigned kCount>
bool locate(const Access& access, u64 base, u32 lastOffset, Row& __restrict offsets,
            Row& __restrict outside) {
  const Row& low = *access.low;
  const Row& high = access.high ? *access.high : kZeros;
  const u32 first = low[0];
  const u32 stride = access.bytes;
  u32 scattered = 0;
  for (unsigned lane = 0; lane < kCount; ++lane) {
    offsets[lane] = low[lane] - static_cast<u32>(base);
    const u32 borrow = low[lane] < static_cast<u32>(base) ? 1 : 0;
    outside[lane] =
        (high[lane] - borrow - static_cast<u32>(base >> 32)) | (offsets[lane] > lastOffset ? 1 : 0);
    scattered |= low[lane] ^ (first + lane * stride);
  }
  return scattered == 0;
}

template <class T>
T readAt(const u8* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class Visit>
void forWholeLanes(const Part& part, Visit visit) {
  for (std::size_t first = 0; first < part.wholeLanes; first += kNarrowLanes) {
    for (std::size_t i = 0; i < kNarrowLanes; ++i) visit(first + i);
  }
}

template <class T, unsigned kRowCount>
void gather(const Part& part, Row* __restrict to) {
  const u8* bytes = part.bytes;
  const auto read = [&](std::size_t lane, std::size_t offset) {
    for (unsigned i = 0; i < kRowCount; ++i)
      to[i][lane] = static_cast<u32>(i64{readAt<T>(bytes + offset + sizeof(T) * i)});
  };
  const std::size_t first = part.offsets[0];
  const auto scattered = [&](std::size_t lane) { read(lane, part.offsets[lane]); };
  if (!part.isDense)
    return part.wholeLanes != 0 ? forWholeLanes(part, scattered) : forEachLane(part.lanes, scattered);
  forWholeLanes(part, [&](std::size_t lane) { read(lane, first + sizeof(T) * kRowCount * lane); });
}

template <class T, unsigned kRowCount>
void scatter(const Part& __restrict part, const Row* __restrict from) {
  u8* bytes = part.bytes;
  const std::size_t first = part.offsets[0];
  const auto write = [&](std::size_t lane, std::size_t offset) {
    for (unsigned i = 0; i < kRowCount; ++i) {
      const auto value = static_cast<T>(from[i][lane]);
      std::memcpy(bytes + offset + sizeof(T) * i, &value, sizeof(T));
    }
  };
  if (!part.isDense) return forEachLane(part.lanes, [&](unsigned lane) { write(lane, part.offsets[lane]); });
  forWholeLanes(part, [&](std::size_t lane) { write(lane, first + sizeof(T) * kRowCount * lane); });
}

u32 inHalves(u32 a, u32 b, u16 (*operation)(u16, u16)) {
  return operation(a, b) | u32{operation(a >> 16, b >> 16)} << 16;
}

template <class T>
T updated(AtomicOp update, T old, T first, T second) {
  using Signed = std::make_signed_t<T>;
  using Float = std::conditional_t<sizeof(T) == 8, double, float>;
  switch (update) {
    case AtomicOp::Swap: return first;
    case AtomicOp::CompareSwap: return old == second ? first : old;
    case AtomicOp::Add: return old + first;
    case AtomicOp::Sub: return old - first;
    case AtomicOp::ReverseSub: return first - old;
    case AtomicOp::SMin: return std::min<Signed>(old, first);
    case AtomicOp::UMin: return std::min(old, first);
    case AtomicOp::SMax: return std::max<Signed>(old, first);
    case AtomicOp::UMax: return std::max(old, first);
    case AtomicOp::And: return old & first;
    case AtomicOp::Or: return old | first;
    case AtomicOp::Xor: return old ^ first;
    case AtomicOp::Inc: return old >= first ? 0 : old + 1;
    case AtomicOp::Dec: return old == 0 || old > first ? first : old - 1;
    case AtomicOp::MaskOr: return (old & ~second) | first;
    case AtomicOp::FloatAdd: return bitsOf(fromBits<Float>(old) + fromBits<Float>(first));
    case AtomicOp::FloatMin: return bitsOf(extreme<false>(fromBits<Float>(old), fromBits<Float>(first)));
    case AtomicOp::FloatMax: return bitsOf(extreme<true>(fromBits<Float>(old), fromBits<Float>(first)));
    case AtomicOp::FloatCompareSwap: return fromBits<Float>(old) == fromBits<Float>(second) ? first : old;
    case AtomicOp::HalfPairAdd:
      return inHalves(old, first,
                      [](u16 a, u16 b) { return bitsOf<Half>(fromBits<Half>(a) + fromBits<Half>(b)); });
    case AtomicOp::BfloatPairAdd:
      return inHalves(old, first,
                      [](u16 a, u16 b) { return roundedToBfloat(widenedBfloat(a) + widenedBfloat(b)); });
    case AtomicOp::ClampedSub: return old - std::min(old, first);
    case AtomicOp::WrappedSub: return old >= first ? old - first : old + second;
  }
  return old;
}

template <class T>
void updateLanes(const Part& part, bool isShared, AtomicOp update, const Row* first, const Row* second,
                 Row* results) {
  forEachLane(part.lanes, [&](unsigned lane) {
    const auto valueOf = [&](const Row* rows) -> T {
      if (rows == nullptr) return 0;
      return sizeof(T) == 8 ? rows[0][lane] | u64{rows[1][lane]} << 32 : rows[0][lane];
    };
    u8* bytes = part.bytes + part.offsets[lane];
    if (reinterpret_cast<std::uintptr_t>(bytes) % sizeof(T) != 0) trap("a misaligned atomic access", lane);
    const std::atomic_ref<T> place(*reinterpret_cast<T*>(bytes));
    T old = place.load(std::memory_order_relaxed);
    const auto next = [&] { return updated(update, old, valueOf(first), valueOf(second)); };
    if (isShared) {
      while (!place.compare_exchange_weak(old, next())) {
      }
    } else {
      place.store(next(), std::memory_order_relaxed);
    }
    if (results == nullptr) return;
    results[0][lane] = static_cast<u32>(old);
    if constexpr (sizeof(T) == 8) results[1][lane] = old >> 32;
  });
}

}  // namespace

void Port::checkStack(const Access& access) const {
  forEachLane(access.lanes, [&](unsigned lane) {
    if (access.address(lane) - stackEnd_.address < stackEnd_.size)
      trap(cat("stack overflow: the calls need more than a work-item's ", stackEnd_.bytesInLane, " bytes"),
           lane);
  });
}

template <class Visit>
void Port::forEachAllocation(const Access& access, const Intent& intent, Row* results, Visit visit) const {
  const Use use = intent.use;
  Mask rest = access.lanes;
  if (stackEnd_.size != 0) checkStack(access);
  if (observer_ && rest != 0) observer_->observe(*memory_, access, use);
  if (guard_ && rest != 0) {
    rest = guard_->admit(*memory_, access, intent);
    for (u32 i = 0; results && rest != access.lanes && 4 * i < access.bytes; ++i)
      kRows.blend(results[i], kZeros, access.lanes & ~rest);
  }
  while (rest != 0) {
    const unsigned lane = std::countr_zero(rest);
    const Memory::Allocation& found = memory_->find(access.address(lane), access.bytes, use, lane);
    Part part;
    Row outside;
    const bool isNarrow = rest >> kNarrowLanes == 0;
    const bool isDense =
        (isNarrow ? kVectorised<&locate<kNarrowLanes>>
                  : kVectorised<&locate<kLanes>>)(access, found.base, found.reach(use) - access.bytes,
                                                  part.offsets, outside);
    part.bytes = found.bytes.data();
    part.peripheral = found.peripheral;
    part.lanes = rest & (isNarrow ? kNarrowRows : kRows).lanesWith(outside, 0);
    const unsigned count = isNarrow ? kNarrowLanes : kLanes;
    part.wholeLanes = part.lanes == lowMask(count) ? count : 0;
    part.isDense = isDense && part.wholeLanes != 0;
    visit(part);
    rest &= ~part.lanes;
  }
}

void Port::load(const Access& access, Row* to, bool isSigned) const {
  forEachAllocation(access, {.isSigned = isSigned}, to, [&](const Part& part) {
    switch (access.bytes) {
      case 1: return isSigned ? gather<i8, 1>(part, to) : kVectorised<gather<u8, 1>>(part, to);
      case 2: return isSigned ? gather<i16, 1>(part, to) : gather<u16, 1>(part, to);
      case 4: return kVectorised<gather<u32, 1>>(part, to);
      case 8: return kVectorised<gather<u32, 2>>(part, to);
      case 12: return gather<u32, 3>(part, to);
      default: return kVectorised<gather<u32, 4>>(part, to);
    }
  });
}

void Port::store(const Access& access, const Row* from) const {
  forEachAllocation(access, {Use::Write, from}, nullptr, [&](const Part& part) {
    switch (access.bytes) {
      case 1: return scatter<u8, 1>(part, from);
      case 2: return scatter<u16, 1>(part, from);
      case 4: return kVectorised<scatter<u32, 1>>(part, from);
      case 8: return kVectorised<scatter<u32, 2>>(part, from);
      case 12: return scatter<u32, 3>(part, from);
      default: return kVectorised<scatter<u32, 4>>(part, from);
    }
  });
}

void Port::update(const Access& access, AtomicOp update, const Row* first, const Row* second,
                  Row* old) const {
  const auto run = access.bytes == 1   ? updateLanes<u8>
                   : access.bytes == 4 ? updateLanes<u32>
                                       : updateLanes<u64>;
  forEachAllocation(access, {Use::Atomic, first, update}, old, [&](const Part& part) {
    if (!part.peripheral || !part.peripheral->answersAt(part.offsets[std::countr_zero(part.lanes)]))
      return run(part, isShared_, update, first, second, old);
    const bool isWide = access.bytes == 8;
    forEachLane(part.lanes, [&](unsigned lane) {
      const u64 operand = first[0][lane] | (isWide ? u64{first[1][lane]} << 32 : 0);
      const u64 result = part.peripheral->answer(this, lane, part.offsets[lane], operand);
      if (old) old[0][lane] = static_cast<u32>(result);
      if (old && isWide) old[1][lane] = result >> 32;
    });
  });
}

void Port::loadUniform(u64 address, std::span<u32> to) const {
  if (observer_) observer_->observeUniform(*memory_, address, to.size_bytes());
  if (guard_ && !guard_->admitUniform(*memory_, address, to.size_bytes()))
    return void(std::ranges::fill(to, 0));
  if (!lastUniform_ || !lastUniform_->holds(address, to.size_bytes(), Use::Read))
    lastUniform_ = &memory_->find(address, to.size_bytes(), Use::Read);
  const u8* from = &lastUniform_->bytes[address - lastUniform_->base];
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = readAt<u32>(from + 4 * i);
}

}  // namespace lockstep::sim::wave
