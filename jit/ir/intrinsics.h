#pragma once

#include <string_view>

#include "jit/ir/inst.h"

namespace lockstep::ir {

/// The x86 intrinsics have no names here. Their numbers follow these: see x86_intrinsics.h.
enum class Intrinsic : u16 {
#define INTRINSIC(name, spelling, signature, traits) name,
#include "jit/ir/intrinsics.def"
#undef INTRINSIC
};

enum IntrinsicTrait : u8 {
  kHasEffect = 1,
  kDsp = 2,
  kFloat = 4,
  kFromLibm = 8,
  kX86 = 16,
  kGpu = 32,
  kCrossLane = 64,
  kNoBackEnd = 128,  ///< Only GPUs that run other compilers' code have it.
};

struct IntrinsicInfo {
  std::string_view spelling;  ///< Without `llvm.` and type suffixes.
  std::string_view signature;
  u8 traits;
};

const IntrinsicInfo& info(Intrinsic id);
/// Of those that have a meaning on every target, or a name here.
unsigned intrinsicCount();
/// The operation that an intrinsic is, or that it reduces with. None if there is no such operation.
Op operationOf(Intrinsic id);
inline bool isReduction(Intrinsic id) { return info(id).signature == "e:I"; }
/// The other way. There must be one.
Intrinsic intrinsicFor(Op op, bool reduces = false);
inline Intrinsic intrinsicOf(const Inst& inst) { return static_cast<Intrinsic>(inst.imm); }

}  // namespace lockstep::ir
