#include "tools/fuzz/expressions.h"

#include "jit/ir/intrinsics.h"

namespace lockstep::fuzz {
namespace {

/// A value of `type` of which the compiler can tell that only the low `bits` matter.
Named narrow(Writer& out, Type type, unsigned bits, bool isSigned) {
  if (bits >= type.bits()) return out.variable(type);
  if (out.oneIn(3))
    return out.binary(isSigned ? "ashr" : "lshr",
                      {out.variable(type), Writer::number(type, type.bits() - bits)});
  return out.cast(isSigned ? "sext" : "zext", out.variable(type.withIntBits(bits)), type);
}

unsigned narrowerWidth(Writer& out, Type type) {
  const unsigned half = std::max(type.bits() / 2, 1U);
  const unsigned bits = out.pick<u64>({half, half, half + 1, 8, 16, 24, 32, 1 + out.below(type.bits())});
  return bits < type.bits() ? bits : half;
}

Named maybeNarrow(Writer& out, Type type) {
  if (out.oneIn(2)) return out.variable(type);
  const unsigned bits = narrowerWidth(out, type);
  return narrow(out, type, bits, out.oneIn(2));
}

Named product(Writer& out, Type type) {
  const unsigned bits = narrowerWidth(out, type);
  const bool isSigned = out.oneIn(2);
  return out.binary("mul",
                    {narrow(out, type, bits, isSigned), narrow(out, type, bits, isSigned != out.oneIn(6))});
}

/// A tree of at most `depth` levels, of sums or of logic.
Named term(Writer& out, const std::array<Named, 3>& leaves, bool isSum, unsigned depth) {
  if (depth == 0) return leaves[out.below(leaves.size())];
  const Type type = leaves[0].type;
  Named deep = term(out, leaves, isSum, depth - 1);
  if (out.oneIn(5)) {
    return isSum && out.oneIn(2) ? out.binary("sub", {Writer::number(type, 0), deep})
                                 : out.binary("xor", {deep, Writer::number(type, -1)});
  }
  Named other = term(out, leaves, isSum, out.oneIn(3) ? depth - 1 : 0);
  if (out.oneIn(2)) std::swap(deep, other);
  return out.binary(isSum ? out.pick({"add", "sub"}) : out.pick({"and", "or", "xor"}), {deep, other});
}

/// For R600, llc can loop for ever over vectors that are frozen and byte-swapped.
bool mayHangLlc(const Writer& out, Type type) { return out.dialect == Dialect::R600 && type.isVector(); }

Type dividable(Writer& out) {
  const Type type = out.intType();
  const unsigned most = out.isFor({Dialect::Everything, Dialect::Integers}) ? 200 : out.isForGpu() ? 64 : 128;
  return type.bits() <= 2 || type.bits() > most ? ir::kI32 : type.lanes() > 4 ? type.element() : type;
}

Type typeOfLetter(char letter) {
  switch (letter) {
    case 'w': return ir::kI32;
    case 'd': return ir::kI64;
    case 'q': return Type::vector(ir::kI8, 4);
    case 'h': return Type::vector(ir::kI16, 2);
    default: return ir::kVoid;
  }
}

/// Calls an intrinsic whose signature names no overloaded type.
Named callFixed(Writer& out, ir::Intrinsic id) {
  using enum ir::Intrinsic;
  const std::string_view signature = info(id).signature;
  std::vector<Named> arguments;
  for (const char letter : signature.substr(2)) arguments.push_back(out.operand(typeOfLetter(letter)));
  if (id >= MipsPrecrSraPhW && id <= MipsBalign)
    arguments.back() = Writer::number(ir::kI32, id == MipsBalign ? out.pick({1, 3}) : out.below(32));
  // An immediate of these has a small range, and the register forms take the low bits.
  const bool isShift = (id >= MipsShllQb && id <= MipsShraRPh) || (id >= MipsShraQb && id <= MipsShrlPh) ||
                       (id >= MipsExtrW && id <= MipsExtrSH) || id == MipsShllSW || id == MipsShraRW ||
                       id == MipsShilo;
  if (isShift)
    arguments.back() = out.bounded(ir::kI32, signature[0] == 'q' ? 8 : signature[0] == 'h' ? 16 : 32);
  return out.call(typeOfLetter(signature[0]), cat("llvm.", info(id).spelling), arguments);
}

ir::Intrinsic between(Writer& out, ir::Intrinsic first, ir::Intrinsic last) {
  return static_cast<ir::Intrinsic>(static_cast<u64>(first) +
                                    out.below(static_cast<u64>(last) - static_cast<u64>(first) + 1));
}

Named dspIntrinsic(Writer& out) {
  using enum ir::Intrinsic;
  const ir::Intrinsic id = between(out, MipsAddqPh, out.dialect == Dialect::MipsDsp ? MipsInsv : MipsBalign);
  // These take an address, or are unpredictable for some values of DSPControl.
  constexpr ir::Intrinsic kUnsafe[] = {MipsLbux,   MipsLhx,    MipsLwx,   MipsInsv, MipsExtp,
                                       MipsExtpdp, MipsMthlip, MipsWrdsp, MipsRddsp};
  return callFixed(out, std::ranges::count(kUnsafe, id) != 0 ? MipsAddqSPh : id);
}

Named gcnIntrinsic(Writer& out) {
  using enum ir::Intrinsic;
  if (out.oneIn(4)) return callFixed(out, between(out, AverageBytes, SadMasked));
  const Named source = maybeNarrow(out, ir::kI32);
  if (out.oneIn(5)) {
    const char* name = out.pick({"amdgcn.mul.i24", "amdgcn.mul.u24"});
    return out.intrinsic(ir::kI32, name, {source, out.operand(ir::kI32)});
  }
  const char* name = out.pick({"amdgcn.ubfe", "amdgcn.sbfe"});
  return out.intrinsic(ir::kI32, name, {source, out.bounded(ir::kI32, 32), out.bounded(ir::kI32, 32)});
}

Named sseIntrinsic(Writer& out) {
  struct Form {
    const char* name;
    unsigned operandBits;
    unsigned resultBits;
  };
  const Form form = out.pick<Form>({{"sse2.packsswb.128", 16, 8},
                                    {"sse2.packssdw.128", 32, 16},
                                    {"sse2.packuswb.128", 16, 8},
                                    {"sse41.packusdw", 32, 16},
                                    {"sse2.pmadd.wd", 16, 32},
                                    {"sse2.psad.bw", 8, 64},
                                    {"sse2.pmulh.w", 16, 16},
                                    {"sse2.pmulhu.w", 16, 16},
                                    {"sse2.pavg.b", 8, 8},
                                    {"ssse3.pshuf.b.128", 8, 8}});
  const auto whole = [](unsigned bits) { return Type::vector(Type::integer(bits), 128 / bits); };
  return out.call(whole(form.resultBits), cat("llvm.x86.", form.name),
                  {out.variable(whole(form.operandBits)), out.operand(whole(form.operandBits))});
}

}  // namespace

Named arithmetic(Writer& out) {
  const Type type = out.intType();
  const char* op = out.pick({"add", "add", "sub", "sub", "mul", "and", "and", "or", "xor"});
  if (out.oneIn(6)) return out.binary(op, {out.constant(type), out.operand(type)});
  return out.binary(op, {out.variable(type), out.operand(type)});
}

Named algebra(Writer& out) {
  const Type type = out.intType();
  const std::array leaves{out.variable(type), out.variable(type), out.operand(type)};
  const bool isSum = out.oneIn(2);
  if (!out.oneIn(3)) return term(out, leaves, isSum, 2 + out.below(2));
  const char* relation = out.pick({"eq", "ne", "ult", "uge", "slt", "sge"});
  return out.compare(relation, {term(out, leaves, isSum, 1), term(out, leaves, isSum, out.below(2))});
}

Named shift(Writer& out) {
  const Type type = out.intType();
  const char* op = out.pick({"shl", "lshr", "ashr"});
  return out.binary(op,
                    {out.oneIn(6) ? out.constant(type) : out.variable(type), out.bounded(type, type.bits())});
}

Named division(Writer& out) {
  const Type type = dividable(out);
  const std::string op = out.pick({"udiv", "sdiv", "urem", "srem"});
  const Named dividend = maybeNarrow(out, type);
  if (out.oneIn(2)) {
    const i64 power = i64{1} << out.below(std::min(type.bits(), 63U));
    const i64 divisor = signExtend(
        out.pick<i64>({power, -power, power - 1, power + 1, 3, 7, 10, -6, static_cast<i64>(out.below(1000))}),
        type.bits());
    return out.binary(op, {dividend, Writer::number(type, divisor == 0 || divisor == -1 ? 3 : divisor)});
  }
  const Named divisor = maybeNarrow(out, type);
  const Named one = Writer::number(type, 1);
  const Named isUnsafe = op[0] == 'u' ? out.compare("eq", {divisor, Writer::number(type, 0)})
                                      : out.compare("ule", {out.binary("add", {divisor, one}), one});
  return out.binary(op, {dividend, out.select({isUnsafe, one, divisor})});
}

Named choice(Writer& out) {
  const Type type = out.anyType();
  Named condition = out.condition(out.oneIn(3) ? type.element() : type);
  if (out.oneIn(4)) {
    const char* op = out.pick({"and", "or", "xor"});
    condition = out.binary(op, {condition, out.condition(condition.type.withIntBits(type.bits()))});
  }
  if (type.isInt() && condition.type == type.withIntBits(1) && out.oneIn(3))
    return out.resize(condition, type.bits());
  return out.select({condition, out.operand(type), out.operand(type)});
}

Named widthChange(Writer& out) {
  const Type type = out.intType();
  if (!mayHangLlc(out, type) && out.oneIn(8)) return out.emit(type, "freeze ", out.variable(type).typed());
  if (out.oneIn(3)) return out.convert(out.variable(out.anyType()), type);
  const unsigned bits = narrowerWidth(out, type);
  return out.resize(out.resize(out.variable(type), bits), type.bits());
}

Named integerIntrinsic(Writer& out) {
  const Type type = out.intType();
  const Named a = out.oneIn(12) ? out.constant(type) : maybeNarrow(out, type);
  switch (out.below(13)) {
    case 0:
    case 1:
      return out.intrinsic(type,
                           out.pick({"ctpop", "bitreverse",
                                     type.bits() % 16 == 0 && !mayHangLlc(out, type) ? "bswap" : "ctpop"}),
                           {a});
    case 2:
    case 3: return out.intrinsic(type, out.pick({"ctlz", "cttz", "abs"}), {a, {ir::kI1, "false"}});
    case 4:
    case 5: {
      const char* name = out.pick({"fshl", "fshr"});
      return out.intrinsic(type, name, {a, out.oneIn(2) ? a : out.operand(type), out.operand(type)});
    }
    case 6: {
      const char* name = out.pick({"sshl.sat", "ushl.sat"});
      return out.intrinsic(type, name, {a, out.bounded(type, type.bits())});
    }
    case 7: {
      const Type result = type.withIntBits(out.pick({2, 8, 32}));
      const std::string name = cat(out.pick({"scmp.", "ucmp."}), suffixOf(result));
      return out.intrinsic(result, name, {a, out.operand(type)});
    }
    default: {
      const char* name =
          out.pick({"smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"});
      return out.intrinsic(type, name, {a, out.operand(type)});
    }
  }
}

Named overflowCheck(Writer& out) {
  const Type type = out.intType();
  const char* op = out.pick({"sadd", "uadd", "uadd", "ssub", "usub", "smul", "umul"});
  const std::array operands{out.variable(type), out.operand(type)};
  const std::string pair = cat("{ ", spell(type), ", ", spell(type.withIntBits(1)), " }");
  const Named both = out.emit(type, "call ", pair, " @llvm.", op, ".with.overflow.", suffixOf(type), '(',
                              operands[0].typed(), ", ", operands[1].typed(), ')');
  Named flag = out.emit(type.withIntBits(1), "extractvalue ", pair, ' ', both.name, ", 1");
  if (out.oneIn(4)) return flag;
  const Named value = out.emit(type, "extractvalue ", pair, ' ', both.name, ", 0");
  if (out.oneIn(2)) return out.select({flag, out.operand(type), value});
  const char* carry = out.pick({"add", "sub"});
  return out.binary(carry, {value, out.resize(flag, type.bits())});
}

Named idiom(Writer& out) {
  Type type = out.intType();
  if (type.bits() < 8) type = ir::kI64;
  const auto number = [&](i64 value) { return Writer::number(type, value); };
  const char* right = out.pick({"lshr", "ashr"});
  const char* join = out.pick({"add", "sub", "or", "xor"});
  const char* sum = out.pick({"add", "sub"});
  switch (out.below(9)) {
    case 0: return out.binary(sum, {product(out, type), maybeNarrow(out, type)});
    case 1: return out.binary(sum, {out.variable(type), product(out, type)});
    case 2: return out.binary(right, {product(out, type), number(type.bits() / 2 - out.below(2))});
    case 3: {
      const Named shifted = out.binary(right, {out.variable(type), out.bounded(type, type.bits())});
      return out.binary("and", {shifted, number(lowMask(1 + out.below(type.bits())))});
    }
    case 4: {
      const Named shifted = out.binary("shl", {out.variable(type), number(out.below(type.bits()))});
      return out.binary(right, {shifted, number(out.below(type.bits()))});
    }
    case 5: {
      const u64 amount = 1 + out.below(type.bits() - 1);
      const Named value = out.variable(type);
      return out.binary(
          join,
          {out.binary("shl", {value, number(amount)}),
           out.binary(right, {out.oneIn(2) ? value : out.variable(type), number(type.bits() - amount)})});
    }
    case 6: {
      const Named mask = out.operand(type);
      const Named others = out.binary("xor", {mask, number(-1)});
      return out.binary(join, {out.binary("and", {out.variable(type), mask}),
                               out.binary("and", {out.variable(type), others})});
    }
    case 7: {
      const Named value = out.variable(type);
      const Named other =
          out.oneIn(2) ? out.binary("sub", {number(0), value}) : out.binary(sum, {value, out.operand(type)});
      if (out.oneIn(2)) return out.binary(out.pick({"and", "or", "xor"}), {value, other});
      const Named holds = out.compare(out.pick({"ult", "ugt", "slt", "sgt"}), {other, value});
      return out.select({holds, out.oneIn(2) ? value : out.constant(type), other});
    }
    default: {
      const Named total = out.binary(sum, {maybeNarrow(out, type), maybeNarrow(out, type)});
      if (out.oneIn(2))
        return out.binary(right, {out.binary("add", {total, number(out.below(2))}), number(1)});
      const i64 limit = lowMask(std::min(narrowerWidth(out, type), 62U) - 1);
      const Named low = number(out.oneIn(2) ? 0 : -limit - 1);
      return out.intrinsic(type, "smax", {out.intrinsic(type, "smin", {total, number(limit)}), low});
    }
  }
}

Named flagged(Writer& out) {
  const Type type = dividable(out);
  const unsigned half = type.bits() / 2;
  const bool isSigned = out.oneIn(2);
  const Named amount = Writer::number(type, out.below(half + 1));
  switch (out.below(6)) {
    case 0:
    case 1: {
      const char* op =
          isSigned ? out.pick({"add nsw", "sub nsw", "mul nsw"}) : out.pick({"add nuw", "mul nuw"});
      return out.binary(op, {narrow(out, type, half, isSigned), narrow(out, type, half, isSigned)});
    }
    case 2: return out.binary(isSigned ? "shl nsw" : "shl nuw", {narrow(out, type, half, isSigned), amount});
    case 3: {
      const Named high = out.binary("shl", {out.variable(type), Writer::number(type, half)});
      if (out.oneIn(2)) return out.binary("or disjoint", {high, narrow(out, type, half, false)});
      return out.binary(isSigned ? "ashr exact" : "lshr exact", {high, amount});
    }
    case 4: {
      const Named small = narrow(out, type, half, isSigned);
      if (!isSigned && out.oneIn(2))
        return out.cast("zext nneg", small, type.withIntBits(type.bits() + half));
      return out.cast(isSigned ? "trunc nsw" : "trunc nuw", small, type.withIntBits(half));
    }
    default: {
      const std::array operands{
          out.variable(type),
          Writer::number(type, 2 + out.below(lowMask(std::min(type.bits() - 1, 6U)) - 1))};
      const Named rest = out.binary(isSigned ? "srem" : "urem", operands);
      return out.select({out.compare("eq", {rest, Writer::number(type, 0)}),
                         out.binary(isSigned ? "sdiv exact" : "udiv exact", operands), rest});
    }
  }
}

Named vectorOperation(Writer& out) {
  const Type type = out.vectorType();
  const Named vector = out.variable(type);
  switch (out.below(5)) {
    case 0:
      return out.emit(type.element(), "extractelement ", vector.typed(), ", ",
                      out.bounded(ir::kI32, type.lanes()).typed());
    case 1: {
      const Named element = out.operand(type.element());
      return out.emit(type, "insertelement ", vector.typed(), ", ", element.typed(), ", ",
                      out.bounded(ir::kI32, type.lanes()).typed());
    }
    case 2:
      if (type.isInt()) {
        const char* op = out.pick({"add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"});
        return out.intrinsic(type.element(), cat("vector.reduce.", op), {vector});
      }
      [[fallthrough]];
    default: return out.shuffle({vector, out.operand(type)}, type.lanes());
  }
}

Named floatOperation(Writer& out) {
  const Type type = out.floatType();
  const Named a = out.oneIn(12) ? out.constant(type) : out.variable(type);
  const bool isR600 = out.dialect == Dialect::R600;
  switch (out.below(10)) {
    case 0: return out.oneIn(2) ? out.emit(type, "fneg ", a.typed()) : out.intrinsic(type, "fabs", {a});
    case 1:
      return out.intrinsic(
          type, out.pick({isR600 ? "floor" : "sqrt", "floor", "ceil", "trunc", "rint", "round", "roundeven"}),
          {a});
    case 2: {
      const char* name = out.pick(
          {"copysign", "minnum", "maxnum", isR600 ? "minnum" : "minimum", isR600 ? "maxnum" : "maximum"});
      return out.intrinsic(type, name, {a, out.operand(type)});
    }
    case 3:
      return out.intrinsic(type.withIntBits(1), "is.fpclass",
                           {a, Writer::number(ir::kI32, out.below(256) << 2 | out.below(2) * 3)});
    case 4:
      if (!isR600) return out.intrinsic(type, "fma", {a, out.operand(type), out.operand(type)});
      [[fallthrough]];
    default: {
      const char* op = out.pick({"fadd", "fsub", "fmul", isR600 ? "fmul" : "fdiv"});
      return out.binary(op, {a, out.operand(type)});
    }
  }
}

Named floatConversion(Writer& out) {
  const Type type = out.floatType();
  const Type integer = type.withIntBits(std::clamp(out.anyType().bits(), 2U, 64U));
  if (out.oneIn(2)) {
    const char* op = out.pick({"sitofp", "uitofp"});
    return out.cast(op, maybeNarrow(out, integer), type);
  }
  const Named value = out.variable(type);
  if (out.oneIn(2))
    return out.intrinsic(integer, cat(out.pick({"fptosi.sat.", "fptoui.sat."}), suffixOf(integer)), {value});
  // The conversion of what is out of range is poison, and is not chosen.
  const bool isSigned = out.oneIn(2);
  const Named size = isSigned ? out.intrinsic(type, "fabs", {value}) : value;
  const Named limit =
      out.cast("uitofp", Writer::number(integer, i64{1} << (integer.bits() - (isSigned ? 2 : 1))), type);
  const Named fits = out.binary(
      "and", {out.compare("olt", {size, limit}), out.compare("oge", {size, {type, "zeroinitializer"}})});
  return out.select({fits, out.cast(isSigned ? "fptosi" : "fptoui", value, integer), out.constant(integer)});
}

Named targetIntrinsic(Writer& out) {
  const Dialect home =
      out.dialect == Dialect::Everything
          ? out.pick({Dialect::MipsDspR2, Dialect::MipsDspR2, Dialect::Gcn, Dialect::Gcn, Dialect::X86})
          : out.dialect;
  if (home == Dialect::MipsDsp || home == Dialect::MipsDspR2) return dspIntrinsic(out);
  if (home == Dialect::Gcn) return gcnIntrinsic(out);
  return home == Dialect::X86 ? sseIntrinsic(out) : idiom(out);
}

}  // namespace lockstep::fuzz
