#include "jit/ir/intrinsics.h"

#include "jit/ir/x86_intrinsics.h"

namespace lockstep::ir {
namespace {

constexpr IntrinsicInfo kIntrinsics[] = {
#define INTRINSIC(name, spelling, signature, traits) {spelling, signature, traits},
#include "jit/ir/intrinsics.def"
#undef INTRINSIC
#define X86(spelling, signature, ...) {spelling, signature, kX86},
#include "jit/ir/x86_intrinsics.def"
#undef X86
};

}  // namespace

const IntrinsicInfo& info(Intrinsic id) {
  return static_cast<u32>(id) < std::size(kIntrinsics) ? kIntrinsics[static_cast<u32>(id)]
                                                       : x86Instruction(id)->about;
}
unsigned intrinsicCount() { return std::size(kIntrinsics); }

Op operationOf(Intrinsic id) {
  switch (id) {
    case Intrinsic::Ctpop: return Op::Ctpop;
    case Intrinsic::Bswap: return Op::Bswap;
    case Intrinsic::BitReverse: return Op::BitReverse;
    case Intrinsic::Ctlz: return Op::Ctlz;
    case Intrinsic::Cttz: return Op::Cttz;
    case Intrinsic::Abs: return Op::Abs;
    case Intrinsic::Fshl: return Op::Fshl;
    case Intrinsic::Fshr: return Op::Fshr;
    case Intrinsic::SMin:
    case Intrinsic::ReduceSMin: return Op::SMin;
    case Intrinsic::SMax:
    case Intrinsic::ReduceSMax: return Op::SMax;
    case Intrinsic::UMin:
    case Intrinsic::ReduceUMin: return Op::UMin;
    case Intrinsic::UMax:
    case Intrinsic::ReduceUMax: return Op::UMax;
    case Intrinsic::SAddSat: return Op::SAddSat;
    case Intrinsic::UAddSat: return Op::UAddSat;
    case Intrinsic::SSubSat: return Op::SSubSat;
    case Intrinsic::USubSat: return Op::USubSat;
    case Intrinsic::SAddOverflow: return Op::SAddOverflow;
    case Intrinsic::UAddOverflow: return Op::AddCarry;
    case Intrinsic::SSubOverflow: return Op::SSubOverflow;
    case Intrinsic::USubOverflow: return Op::SubBorrow;
    case Intrinsic::SMulOverflow: return Op::SMulOverflow;
    case Intrinsic::UMulOverflow: return Op::UMulOverflow;
    case Intrinsic::ReduceAdd: return Op::Add;
    case Intrinsic::ReduceMul: return Op::Mul;
    case Intrinsic::ReduceAnd: return Op::And;
    case Intrinsic::ReduceOr: return Op::Or;
    case Intrinsic::ReduceXor: return Op::Xor;
    case Intrinsic::SBfe: return Op::SBfe;
    case Intrinsic::UBfe: return Op::UBfe;
    default: return Op::None;
  }
}

Intrinsic intrinsicFor(Op op, bool reduces) {
  u16 id = 0;
  while (operationOf(Intrinsic{id}) != op || isReduction(Intrinsic{id}) != reduces) ++id;
  return Intrinsic{id};
}

}  // namespace lockstep::ir
