// An address takes the form (base + variable) + constant, so that accesses which differ by a constant share
// the rest, and so that their distance is evident.
#include "jit/opt/evaluate.h"
#include "jit/opt/graph/combine.h"
#include "jit/opt/graph/copying.h"

namespace lockstep::opt {
namespace {

constexpr unsigned kMaxTermDepth = 4;

/// Takes a constant term out of `sum`, and returns it.
u64 takeConstantTerm(Folder& f, Value& sum, unsigned depth) {
  const Inst inst = f.def(sum);
  if (depth == kMaxTermDepth) return 0;
  if (inst.op == Op::SExt || inst.op == Op::ZExt) {
    const Inst inner = f.def(inst.args[0]);
    const bool bySign = inst.op == Op::SExt || f.isNonNegative(inst.args[0]);
    if (inner.op != Op::Add || !isSmallConstant(f.def(inner.args[1])) ||
        !inner.has(bySign ? ir::kNsw : ir::kNuw))
      return 0;
    sum = f.resize(inner.args[0], inst.type, bySign);
    return bySign ? f.def(inner.args[1]).constant() : f.facts(inner.args[1]).ones;
  }
  const bool isLinear = inst.op == Op::Add || inst.op == Op::Mul || inst.op == Op::Shl;
  if (!isLinear || f.def(inst.args[1]).op != Op::Const) return 0;
  const u64 number = f.def(inst.args[1]).constant();
  Value rest = inst.args[0];
  const u64 inner = takeConstantTerm(f, rest, depth + 1);
  if (inst.op == Op::Add) {
    sum = rest;
    return inner + number;
  }
  if (inner == 0) return 0;
  sum = f.binary(inst.op, rest, inst.args[1]);
  return inst.op == Op::Mul ? inner * number : inner << (number & 63);
}

Value combineOffset(Graph& g, const Inst& inst) {
  const auto [base, offset] = splitDisplacement(g, inst.args[0]);
  Value distance = inst.args[1];
  if (g[distance].op == Op::Undef || g.f.isZero(distance)) return inst.args[0];
  if (g[distance].op == Op::Const)
    return offset == 0 ? kNoValue : g.offset(base, static_cast<u64>(g[distance].constant()) + offset);
  const Value given = distance;
  const u64 term = takeConstantTerm(g.f, distance, 0);
  if (offset == 0 && distance == given) return kNoValue;
  return g.offset(g.offset(base, distance), term + offset);
}

bool isNeverNull(const Graph& g, Value pointer) {
  const Inst& inst = g[pointer];
  if (inst.type.addressSpace() != 0) return false;
  if (inst.op != Op::Global) return inst.op == Op::Alloca;
  const ir::Global& global = g.context.module.globals[inst.imm];
  return global.defined && global.kind != ir::Global::Kind::Alias && !g.context.machine.runsInWaves;
}

Value comparePointers(Graph& g, const Inst& inst) {
  const auto [left, right, unused] = inst.args;
  if (g[left].op == Op::Const && g[right].op != Op::Const) return g.f.icmp(swapped(inst.cond()), right, left);
  const Displaced a = splitDisplacement(g, left);
  const Displaced b = splitDisplacement(g, right);
  // Offsets into a variable do not wrap.
  const bool isWithinVariable =
      isNeverNull(g, a.base) && !isSigned(inst.cond()) && a.offset >= 0 && b.offset >= 0;
  if (a.base == b.base && (isEquality(inst.cond()) || isWithinVariable))
    return g.f.constant(inst.type, evaluate(inst, 64, {a.offset, b.offset}).value_or(0));
  if (isWithinVariable && g.f.isZero(right) && isEquality(inst.cond()) && fitsUnsigned(a.offset, 16))
    return g.f.constant(inst.type, inst.cond() == Cond::Ne ? -1 : 0);
  return kNoValue;
}

Value pointerToInteger(Graph& g, const Inst& inst) {
  const Inst pointer = g[inst.args[0]];
  if (pointer.op == Op::Const) return g.f.constant(inst.type, pointer.constant());
  if (pointer.type.isVector() || inst.type != g.context.indexType(pointer.type)) return kNoValue;
  if (pointer.op == Op::IntToPtr) return g.f.resize(pointer.args[0], inst.type);
  // So that the difference of two pointers with one base folds.
  if (pointer.op == Op::Add && g[pointer.args[1]].op == Op::Const && pointer.block != kNone)
    return g.f.add(g.f.cast(Op::PtrToInt, inst.type, pointer.args[0]), pointer.args[1]);
  return kNoValue;
}

/// The innermost constant that holds the byte at `offset`, which becomes relative to it. kNoValue in padding.
Value constantAt(const Context& context, Value constant, u64& offset) {
  const ir::Body& constants = context.module.constants;
  while (constants[constant].op == Op::Aggregate && constants[constant].type.isAggregate()) {
    const Inst& whole = constants[constant];
    const std::span<const Value> members = constants.operands(whole);
    if (members.empty()) return kNoValue;
    std::size_t low = 0;
    for (std::size_t high = members.size(); high - low > 1;) {
      const std::size_t middle = (low + high) / 2;
      (context.layout.memberOffset(whole.type, middle) <= offset ? low : high) = middle;
    }
    offset -= context.layout.memberOffset(whole.type, low);
    constant = members[low];
  }
  return offset < context.layout.storeSize(constants.typeOf(constant)) ? constant : kNoValue;
}

std::optional<u8> byteAt(const Context& context, Value whole, u64 offset) {
  const Value constant = constantAt(context, whole, offset);
  const Inst& inst = context.module.constants[constant];
  if (constant == kNoValue || inst.op == Op::Zero || inst.op == Op::Undef) return 0;
  if (inst.op == Op::Bytes) return context.module.constants.bytes(inst)[offset];
  const u64 size = context.layout.storeSize(inst.type);
  if (inst.op != Op::Const || inst.type.isVector() || size > 8 ||
      context.layout.data().scalarBits(inst.type) % 8 != 0)
    return std::nullopt;
  return inst.constant() >> 8 * (context.layout.data().bigEndian() ? size - 1 - offset : offset);
}

}  // namespace

Value combinePointers(Graph& g, const Inst& inst) {
  const auto [first, second, third] = inst.args;
  switch (inst.op) {
    case Op::Add: return combineOffset(g, inst);
    case Op::ICmp: return inst.type.isVector() ? kNoValue : comparePointers(g, inst);
    case Op::PtrToInt: return pointerToInteger(g, inst);
    case Op::IntToPtr: {
      if (g.f.isZero(first)) return g.f.keep({.op = Op::Const, .type = inst.type});
      const Inst& number = g[first];
      const bool isRoundTrip = number.op == Op::PtrToInt && g.typeOf(number.args[0]) == inst.type &&
                               number.type == g.context.indexType(inst.type);
      return isRoundTrip ? number.args[0] : kNoValue;
    }
    case Op::Bitcast: return g.typeOf(first) == inst.type ? first : kNoValue;
    case Op::Select:
      if (g[first].op == Op::Const) return g.f.isZero(first) ? third : second;
      if (second == third || g[third].op == Op::Undef) return second;
      return g[second].op == Op::Undef ? third : kNoValue;
    default: return kNoValue;
  }
}

Value loadConstant(Graph& g, Value address, Type type) {
  const Context& context = g.context;
  const auto [base, start] = splitDisplacement(g, address);
  if (g[base].op != Op::Global || type.isAggregate() || type.isVector() || start < 0) return kNoValue;
  const ir::Global& global = context.module.globals[g[base].imm];
  const u64 size = context.layout.storeSize(type);
  if (!global.constant || global.initializer == kNoValue || global.kind != ir::Global::Kind::Variable ||
      context.mayBeReplaced(global) || start + size > context.layout.storeSize(global.valueType))
    return kNoValue;
  u64 offset = start;
  const Value member = constantAt(context, global.initializer, offset);
  if (member != kNoValue && offset == 0 && context.module.constants.typeOf(member) == type)
    return copyConstant(g, context.module.constants, member);
  if (size > 8 || context.layout.data().scalarBits(type) != 8 * size) return kNoValue;
  u64 number = 0;
  for (u64 i = 0; i < size; ++i) {
    const std::optional<u8> byte = byteAt(context, global.initializer, start + i);
    if (!byte) return kNoValue;
    number |= u64{*byte} << 8 * (context.layout.data().bigEndian() ? size - 1 - i : i);
  }
  return reinterpret(g, g.f.constant(Type::integer(8 * size), number), type);
}

}  // namespace lockstep::opt
