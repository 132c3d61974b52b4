#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::gcn {
namespace {

template <class T>
bool compare(T a, T b, Detail relations) {
  const u32 relation = a < b ? 1 : a == b ? 2 : !kIsFloat<T> || a > b ? 4 : 8;
  return (relation & relations.bits) != 0;
}

/// The classes are two kinds of NaN, and then the numbers from -infinity to +infinity.
template <class F>
bool isOfClass(Raw<F> raw, u32 classes) {
  const F value = raw.value;
  const u32 distanceFromZero = magnitudeOf(value) == 0      ? 0
                               : biasedExponent(value) == 0 ? 1
                               : isInfinite(value)          ? 3
                                                            : 2;
  const u32 ofNumber = bitsOf(value) != magnitudeOf(value) ? 5 - distanceFromZero : 6 + distanceFromZero;
  const u32 ofNan = (bitsOf(value) & Format<F>::kQuiet) != 0 ? 1 : 0;
  return (classes >> (isNan(value) ? ofNan : ofNumber) & 1) != 0;
}

}  // namespace

LaneFunction compareFunction(const isa::Row& row) {
  const bool isClass = row.sources[0] != row.sources[1];
  const bool isSigned = row.mnemonic[row.mnemonic.size() - 3] == 'i';
  switch (row.sources[0]) {
    case 'e': return isClass ? laneByLane<isOfClass<Half>>() : laneByLane<compare<Half>>();
    case 'f': return isClass ? vectorised<isOfClass<float>>() : vectorised<compare<float>>();
    case 'd': return isClass ? vectorised<isOfClass<double>>() : vectorised<compare<double>>();
    case 'h': return isSigned ? vectorised<compare<i16>>() : vectorised<compare<u16>>();
    case '1': return isSigned ? vectorised<compare<i32>>() : vectorised<compare<u32>>();
    default: return isSigned ? vectorised<compare<i64>>() : vectorised<compare<u64>>();
  }
}

}  // namespace lockstep::sim::wave::gcn
