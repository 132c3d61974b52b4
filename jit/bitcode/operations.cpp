#include "jit/bitcode/operations.h"

#include "jit/support/strings.h"
#include "jit/text/keywords.h"

namespace lockstep::bitcode {

using namespace ir;

namespace {

/// An operation, and the flags that the two lowest bits of a record's flags stand for.
struct Row {
  Op op;
  u16 first = 0;
  u16 second = 0;
  Op onFloats = Op::None;

  u16 flagsOf(u64 flags) const { return ((flags & 1) != 0 ? first : 0) | ((flags & 2) != 0 ? second : 0); }
};

constexpr Row kBinary[] = {{Op::Add, kNuw, kNsw, Op::FAdd},
                           {Op::Sub, kNuw, kNsw, Op::FSub},
                           {Op::Mul, kNuw, kNsw, Op::FMul},
                           {Op::UDiv, kExact},
                           {Op::SDiv, kExact, 0, Op::FDiv},
                           {Op::URem},
                           {Op::SRem, 0, 0, Op::FRem},
                           {Op::Shl, kNuw, kNsw},
                           {Op::LShr, kExact},
                           {Op::AShr, kExact},
                           {Op::And},
                           {Op::Or, kDisjoint},
                           {Op::Xor}};

/// The last is `ptrtoaddr`.
constexpr Row kCasts[] = {
    {Op::Trunc, kNuw, kNsw}, {Op::ZExt, kNonNeg}, {Op::SExt},          {Op::FPToUI},  {Op::FPToSI},
    {Op::UIToFP, kNonNeg},   {Op::SIToFP},        {Op::FPTrunc},       {Op::FPExt},   {Op::PtrToInt},
    {Op::IntToPtr},          {Op::Bitcast},       {Op::AddrSpaceCast}, {Op::PtrToInt}};

constexpr u16 flagNamed(std::string_view word) { return text::findKeyword(word).meaning; }
constexpr u16 kFastMathByBit[] = {flagNamed("fast"), flagNamed("nnan"),   flagNamed("ninf"),
                                  flagNamed("nsz"),  flagNamed("arcp"),   flagNamed("contract"),
                                  flagNamed("afn"),  flagNamed("reassoc")};

}  // namespace

u16 fastMathFlags(u64 flags) {
  u16 all = 0;
  for (flags &= lowMask(std::size(kFastMathByBit)); flags != 0; flags &= flags - 1)
    all |= kFastMathByBit[std::countr_zero(flags)];
  return all;
}

void setBinaryOp(Inst& inst, u64 number, u64 flags, const Record& record) {
  if (number >= std::size(kBinary)) record.fail(cat("no binary operation has the number ", number));
  const Row& row = kBinary[number];
  const bool isFloat = inst.type.isFloat() && row.onFloats != Op::None;
  inst.op = isFloat ? row.onFloats : row.op;
  inst.flags = isFloat ? fastMathFlags(flags) : row.flagsOf(flags);
}

void setCastOp(Inst& inst, u64 number, u64 flags, const Record& record) {
  if (number >= std::size(kCasts)) record.fail(cat("no cast has the number ", number));
  inst.op = kCasts[number].op;
  inst.flags =
      inst.op == Op::FPTrunc || inst.op == Op::FPExt ? fastMathFlags(flags) : kCasts[number].flagsOf(flags);
}

void setUnaryOp(Inst& inst, u64 number, u64 flags, const Record& record) {
  if (number != 0) record.fail(cat("no unary operation has the number ", number));
  inst.op = Op::FNeg;
  inst.flags = fastMathFlags(flags);
}

void setComparison(Inst& inst, u64 predicate, u64 flags, const Record& record) {
  using enum Cond;
  constexpr std::array kFrom32{Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle};
  if (predicate <= static_cast<u8>(FloatCond::True)) {
    inst.op = Op::FCmp;
    inst.aux = predicate;
    inst.flags = fastMathFlags(flags);
    return;
  }
  if (predicate - 32 >= kFrom32.size()) record.fail(cat("no condition has the number ", predicate));
  inst.op = Op::ICmp;
  inst.aux = static_cast<u8>(kFrom32[predicate - 32]);
  inst.flags = (flags & 1) != 0 ? kSameSign : 0;
}

}  // namespace lockstep::bitcode
