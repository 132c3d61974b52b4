#pragma once

#include <utility>

#include "sim/wave/floats.h"
#include "sim/wave/lanes.h"

// An arithmetic instruction is written as a function of one lane. Its parameter types say how it reads its
// sources, and its result type what it writes. It must be safe on any bits, since idle lanes are computed
// too.
namespace lockstep::sim::wave {

/// GCN's MODE register. With zero, which is R600's, all denormals are flushed.
struct FloatMode {
  bool has(u32 bit) const { return (bits & bit) != 0; }
  /// The bits that a denormal operand or result keeps.
  template <class F>
  auto kept(bool isResult) const {
    using Bits = typename Format<F>::Bits;
    return static_cast<Bits>(has(1U << ((sizeof(F) == 4 ? 4 : 6) + isResult)) ? ~Bits{0} : Format<F>::kSign);
  }

  u32 bits = 0;
};

/// A float that is read or written as it is, whatever the mode.
template <class F>
struct Raw {
  F value;
};

/// A number that the instruction gives to all lanes. Like FloatMode, it follows the sources.
struct Detail {
  u32 bits = 0;
};

/// A result with a bit for the lane's place in a mask. A plain bool is that bit alone.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

struct LaneOperands {
  std::array<const Row*, 4> sources;
  Row* result;  ///< May overlap the sources.
  Row* flags;   ///< Gets 1 or 0.
  FloatMode mode;
  Detail detail;
  unsigned lanes = kLanes;
};

/// Computes all lanes of the wave.
using LaneFunction = void (*)(const LaneOperands& operands);

template <class T>
struct LaneType {
  static T read(const LaneOperands& in, std::size_t source, std::size_t lane) {
    if constexpr (std::is_same_v<T, FloatMode>) {
      return in.mode;
    } else if constexpr (std::is_same_v<T, Detail>) {
      return in.detail;
    } else if constexpr (kIsFloat<T>) {
      return flushed(LaneType<Raw<T>>::read(in, source, lane).value, in.mode.kept<T>(false));
    } else if constexpr (sizeof(T) == 8) {
      return in.sources[source][0][lane] | u64{in.sources[source][1][lane]} << 32;
    } else {
      return static_cast<T>((*in.sources[source])[lane]);
    }
  }

  static void write(const LaneOperands& out, std::size_t lane, T value) {
    if constexpr (std::is_same_v<T, bool>) {
      (*out.flags)[lane] = value;
    } else if constexpr (kIsFloat<T>) {
      LaneType<Raw<T>>::write(out, lane, {flushed(value, out.mode.kept<T>(true))});
    } else {
      out.result[0][lane] = static_cast<std::make_unsigned_t<T>>(value);
      if constexpr (sizeof(T) == 8) out.result[1][lane] = value >> 32;
    }
  }
};

template <class F>
struct LaneType<Raw<F>> {
  using Bits = LaneType<typename Format<F>::Bits>;
  static Raw<F> read(const LaneOperands& in, std::size_t source, std::size_t lane) {
    return {fromBits<F>(Bits::read(in, source, lane))};
  }
  static void write(const LaneOperands& out, std::size_t lane, Raw<F> raw) {
    Bits::write(out, lane, bitsOf(raw.value));
  }
};

template <class T>
struct LaneType<Flagged<T>> {
  static void write(const LaneOperands& out, std::size_t lane, Flagged<T> both) {
    LaneType<T>::write(out, lane, both.value);
    LaneType<bool>::write(out, lane, both.flag);
  }
};

template <auto kOperation, class = decltype(+kOperation)>
struct Lanewise;

template <auto kOperation, class R, class... T>
struct Lanewise<kOperation, R (*)(T...)> {
  static void run(const LaneOperands& operands) { over(operands, std::index_sequence_for<T...>()); }

  template <std::size_t... kSource>
  static void over(const LaneOperands operands, std::index_sequence<kSource...> /*sources*/) {
    std::size_t first = 0;
    do {
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (std::size_t i = 0; i < kNarrowLanes; ++i)
        LaneType<R>::write(operands, first + i,
                           kOperation(LaneType<T>::read(operands, kSource, first + i)...));
      first += kNarrowLanes;
    } while (first < operands.lanes);
  }
};

/// The operation in the host's widest vectors.
template <auto kOperation>
LaneFunction vectorised() {
  return Vectorised<&Lanewise<kOperation>::run>::best();
}

/// For an operation that is rare, or calls the maths library anyway.
template <auto kOperation>
LaneFunction laneByLane() {
  return &Lanewise<kOperation>::run;
}

/// Multiplies a result by 1, 2, 4 or a half, as the detail's low two bits say, and clamps it to [0, 1].
inline constexpr u32 kClampResult = 4;
inline constexpr u32 kClampNan = 8;

template <class F>
F scaledAndClamped(Raw<F> raw, Detail how) {
  const u32 scale = how.bits & 3;
  const F value = scale == 0 ? raw.value : raw.value * static_cast<F>(scale == 3 ? 0.5 : 2 * scale);
  if ((how.bits & kClampResult) == 0 || (isNan(value) && (how.bits & kClampNan) == 0)) return value;
  return value > 1 ? static_cast<F>(1) : value > 0 ? value : static_cast<F>(0);
}

}  // namespace lockstep::sim::wave
