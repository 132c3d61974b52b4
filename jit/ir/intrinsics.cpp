#include "jit/ir/intrinsics.h"

namespace lockstep::ir {
namespace {

constexpr IntrinsicInfo kIntrinsics[] = {
#define INTRINSIC(name, spelling, signature, traits) {spelling, signature, traits},
#include "jit/ir/intrinsics.def"
#undef INTRINSIC
};

}  // namespace

const IntrinsicInfo& info(Intrinsic id) { return kIntrinsics[static_cast<u32>(id)]; }
unsigned intrinsicCount() { return std::size(kIntrinsics); }

}  // namespace lockstep::ir
