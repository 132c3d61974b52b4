// The portable meaning of the x86 vector intrinsics. A target that keeps an operation gets it whole.
#include <algorithm>

#include "isel/lower/lowering.h"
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
    const Value position = f.add(f.resize(f.bitAnd(choice, 15), ir::kI32), i & 16);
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

Value expand(Folder& f, Op op, Type type, Value a, Value b) {
  switch (op) {
    case Op::PackS:
    case Op::PackU: return pack(f, type, a, b, op == Op::PackS);
    case Op::LookUpBytes: return lookUpBytes(f, a, b);
    case Op::Average: {
      const Value either = f.bitOr(a, b);
      return f.sub(either, f.lshr(f.bitXor(a, b), 1));
    }
    case Op::SumDistances: {
      const Value larger = f.binary(Op::UMax, a, b);
      return sumOfGroups(f, f.sub(larger, f.binary(Op::UMin, a, b)), type);
    }
    default: {
      const Value left = f.resize(a, f.typeOf(a).withIntBits(32), true);
      return sumOfGroups(f, f.mul(left, f.resize(b, f.typeOf(left), true)), type);
    }
  }
}

}  // namespace

Value Lowering::lowerX86Intrinsic(const Inst& inst, const Values& arguments) {
  const std::string_view name = info(intrinsicOf(inst)).spelling;
  const auto is = [&](std::string_view stem) { return name.find(stem) != std::string_view::npos; };
  const Value a = arguments[0];
  const Type from = f_.typeOf(a);
  const unsigned size = is("avx2") ? 256 : 128;
  const bool keepsShape = info(intrinsicOf(inst)).signature[0] == 'I';
  const unsigned expectedBits = is("pack")    ? from.bits() / 2
                                : is("pmadd") ? 2 * from.bits()
                                              : 8 * from.bits();
  if (!from.isVector() || from.totalBits() != size || from.bits() < 8 || from.bits() > 64 ||
      (!keepsShape && !is("pmovmskb") &&
       (inst.type.totalBits() != size || inst.type.bits() != expectedBits))) {
    unsupported(cat("llvm.", name, " on ", ir::spell(from)));
  }
  if (is("pmovmskb")) return f_.cast(Op::SignBits, ir::kI32, a);
  const Value b = arguments[1];
  if (is("pslli") || is("psrli") || is("psrai"))
    return shiftAll(f_, is("pslli") ? Op::Shl : is("psrli") ? Op::LShr : Op::AShr, a, b);
  if (is("pmulh")) return f_.binary(is("pmulhu") ? Op::MulHiU : Op::MulHiS, a, b);

  const Op op = is("packss")   ? Op::PackS
                : is("packus") ? Op::PackU
                : is("pmadd")  ? Op::SumProducts
                : is("psad")   ? Op::SumDistances
                : is("pavg")   ? Op::Average
                               : Op::LookUpBytes;
  if (!f_.traits().keeps(op, inst.type) || !f_.traits().isLegal(inst.type))
    return expand(f_, op, inst.type, a, b);
  return f_.keep({.op = op, .type = inst.type, .args = {a, b}});
}

}  // namespace lockstep::isel::lower
