// The portable meaning of the x86 vector intrinsics. A target may keep one as a single operation instead.
#include "isel/lower/vector_intrinsics.h"

#include <algorithm>

#include "jit/ir/x86_intrinsics.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

/// Lanes `first`, `first + step`, and so on.
Value stride(Folder& f, Value vector, unsigned first, unsigned step) {
  std::vector<i32> mask(f.typeOf(vector).lanes() / step);
  for (std::size_t i = 0; i < mask.size(); ++i) mask[i] = first + i * step;
  return f.shuffle(vector, vector, mask);
}

Value sumOfGroups(Folder& f, Value vector, Type result) {
  const unsigned step = f.typeOf(vector).lanes() / result.lanes();
  Value sum = f.constant(result, 0);
  for (unsigned i = 0; i < step; ++i) sum = f.add(sum, f.resize(stride(f, vector, i, step), result));
  return sum;
}

Value pack(Folder& f, Type type, Value a, Value b, bool isSigned) {
  const i64 most = lowMask(type.bits() - (isSigned ? 1 : 0));
  const auto narrowed = [&](Value wide) {
    return f.resize(f.binary(Op::SMax, f.binary(Op::SMin, wide, most), isSigned ? ~most : 0),
                    f.typeOf(a).withIntBits(type.bits()));
  };
  const auto [low, high] = std::array{narrowed(a), narrowed(b)};
  const unsigned group = 64 / type.bits();
  std::vector<i32> mask(type.lanes());
  for (unsigned i = 0; i < mask.size(); ++i)
    mask[i] = i / group % 2 * (mask.size() / 2) + i / (2 * group) * group + i % group;
  return f.shuffle(low, high, mask);
}

Value lookUpBytes(Folder& f, Value table, Value control) {
  Values lanes(f.typeOf(table).lanes());
  for (unsigned i = 0; i < lanes.size(); ++i) {
    const Value choice = f.extract(control, i);
    const Value position = f.add(f.resize(f.bitAnd(choice, 15), ir::kI32), i - i % 16);
    const Value byte = f.emit({.op = Op::ExtractElement, .type = ir::kI8, .args = {table, position}});
    lanes[i] = f.select(f.icmp(Cond::Slt, choice, 0), 0, byte);
  }
  return f.vector(f.typeOf(table), lanes);
}

/// A count beyond the lane's width shifts everything out.
Value shiftAll(Folder& f, Op op, Value a, Value count) {
  const Type type = f.typeOf(a);
  const Value amount = f.splat(type, f.resize(f.binary(Op::UMin, count, type.bits() - 1), type.element()));
  const Value shifted = f.binary(op, a, amount);
  return op == Op::AShr ? shifted : f.select(f.icmp(Cond::Ult, count, type.bits()), shifted, 0);
}

Value sumOfProducts(Folder& f, Type type, Value a, Value b) {
  const Value left = f.resize(a, f.typeOf(a).withIntBits(type.bits()), true);
  return sumOfGroups(f, f.mul(left, f.resize(b, f.typeOf(left), true)), type);
}

Value sumOfDistances(Folder& f, Type type, Value a, Value b) {
  const Value larger = f.binary(Op::UMax, a, b);
  return sumOfGroups(f, f.sub(larger, f.binary(Op::UMin, a, b)), type);
}

Value average(Folder& f, Value a, Value b) {
  const Value either = f.bitOr(a, b);
  return f.sub(either, f.lshr(f.bitXor(a, b), 1));
}

Value lowerOperation(Folder& f, ir::X86Operation operation, Type type, Value a, Value b) {
  // The target's own instruction on each half does better than the portable meaning of the whole.
  if (f.legality().vectorBits >= 128 && type.totalBits() > f.legality().vectorBits) {
    const auto half = [&](Value whole, unsigned which) {
      const unsigned lanes = f.typeOf(whole).lanes() / 2;
      return f.typeOf(whole).isVector() ? f.slice(whole, which * lanes, lanes) : whole;
    };
    std::array<Value, 2> halves{};
    for (const unsigned which : {0, 1}) {
      const Value left = half(a, which);
      halves[which] = lowerOperation(f, operation, type.withLanes(type.lanes() / 2), left, half(b, which));
    }
    return f.concat(halves[0], halves[1]);
  }
  const auto keeps = [&](Op op) { return f.legality().keeps(op, type) && f.legality().isLegal(type); };
  const auto kept = [&](Op op) { return f.keep({.op = op, .type = type, .args = {a, b}}); };
  switch (operation) {
    using enum ir::X86Operation;
    case PackSigned: return keeps(Op::PackS) ? kept(Op::PackS) : pack(f, type, a, b, true);
    case PackUnsigned: return keeps(Op::PackU) ? kept(Op::PackU) : pack(f, type, a, b, false);
    case SumProducts: return keeps(Op::SumProducts) ? kept(Op::SumProducts) : sumOfProducts(f, type, a, b);
    case SumDistances:
      return keeps(Op::SumDistances) ? kept(Op::SumDistances) : sumOfDistances(f, type, a, b);
    case Average: return keeps(Op::Average) ? kept(Op::Average) : average(f, a, b);
    case LookUpBytes: return keeps(Op::LookUpBytes) ? kept(Op::LookUpBytes) : lookUpBytes(f, a, b);
    case HighProductSigned: return f.binary(Op::MulHiS, a, b);
    case HighProductUnsigned: return f.binary(Op::MulHiU, a, b);
    case ShiftLeft: return shiftAll(f, Op::Shl, a, b);
    case ShiftRight: return shiftAll(f, Op::LShr, a, b);
    case ShiftRightSigned: return shiftAll(f, Op::AShr, a, b);
    case SignBits: return f.cast(Op::SignBits, type, a);
  }
  __builtin_unreachable();
}

}  // namespace

Value lowerX86Intrinsic(Folder& f, const Inst& inst, const Values& arguments) {
  const ir::X86Intrinsic& row = x86Intrinsic(intrinsicOf(inst));
  if (f.typeOf(arguments[0]) != row.operandType() || inst.type != row.resultType())
    unsupported(cat("llvm.", info(intrinsicOf(inst)).spelling, " on ", ir::spell(f.typeOf(arguments[0]))));
  return lowerOperation(f, row.operation, inst.type, arguments[0], arguments.back());
}

}  // namespace lockstep::isel::lower
