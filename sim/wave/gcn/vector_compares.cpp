#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::gcn {
namespace {

template <class T>
bool compare(T a, T b, Detail relations) {
  const u32 relation = a < b                   ? isa::kLess
                       : a == b                ? isa::kEqual
                       : !kIsFloat<T> || a > b ? isa::kGreater
                                               : isa::kUnordered;
  return (relation & relations.bits) != 0;
}

}  // namespace

LaneFunction compareFunction(isa::Comparison::Type type) {
  using enum isa::Comparison::Type;
  switch (type) {
    case I16: return vectorised<compare<i16>>();
    case U16: return vectorised<compare<u16>>();
    case I32: return vectorised<compare<i32>>();
    case U32: return vectorised<compare<u32>>();
    case I64: return vectorised<compare<i64>>();
    case U64: return vectorised<compare<u64>>();
    case F16: return vectorised<compare<Half>>();
    case F32: return vectorised<compare<float>>();
    case F64: return vectorised<compare<double>>();
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
