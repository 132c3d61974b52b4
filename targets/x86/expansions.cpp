#include "targets/x86/expansions.h"

#include "jit/ir/x86_intrinsics.h"
#include "jit/support/failure.h"
#include "targets/x86/convention.h"
#include "targets/x86/lower/intrinsics.h"

namespace lockstep::targets::x86 {
namespace {

using ir::Cond;
using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;
using opt::Folder;

Value withLaneBits(Folder& f, Value vector, unsigned bits) {
  return f.bitcast(vector, Type::vector(Type::integer(bits), f.typeOf(vector).totalBits() / bits));
}

Value truncate(Folder& f, const Inst& inst) {
  const Value pieces = withLaneBits(f, inst.args[0], inst.type.bits());
  std::vector<i32> mask(inst.type.lanes());
  for (std::size_t i = 0; i < mask.size(); ++i) mask[i] = i * (f.bitsOf(inst.args[0]) / inst.type.bits());
  return f.shuffle(pieces, pieces, mask);
}

Value multiplyQuads(Folder& f, Value a, Value b) {
  const Value low = f.binary(Op::MulHalves, a, b);
  const Value cross = f.binary(Op::MulHalves, f.lshr(a, 32), b);
  return f.add(low, f.shl(f.add(cross, f.binary(Op::MulHalves, a, f.lshr(b, 32))), 32));
}

/// The even and the odd bytes each take a multiplication of words.
Value multiplyBytes(Folder& f, Value a, Value b) {
  const auto [left, right] = std::array{withLaneBits(f, a, 16), withLaneBits(f, b, 16)};
  const Value even = f.bitAnd(f.mul(left, right), 0xff);
  const Value upper = f.lshr(left, 8);
  return f.bitcast(f.bitOr(even, f.mul(upper, f.bitAnd(right, 0xff00))), f.typeOf(a));
}

Value recastThroughMemory(Folder& f, const Inst& inst) {
  const Inst source = f.def(inst.args[0]);
  if (source.op == Op::WideConst && !inst.type.isVector()) {
    const std::span<const u64> words = f.body().words(source);
    return f.wideConstant(inst.type, std::array{words[0], words[1]});
  }
  const opt::Access slot{f.addSlot({16, 4}), 0, 4};
  f.store(inst.args[0], slot);
  return f.load(inst.type, slot);
}

}  // namespace

Value Expansions::expandCompare(Folder& f, Inst inst) const {
  const auto [a, b, unused] = inst.args;
  const Cond cond = inst.cond();
  if (inst.type.bits() == 64 && !hasAvx_ && !isEquality(cond)) return ir::kNoValue;
  if (cond == Cond::Slt)
    inst = {.op = Op::ICmp, .aux = static_cast<u8>(Cond::Sgt), .type = inst.type, .args = {b, a}};
  if (inst.cond() == Cond::Eq || inst.cond() == Cond::Sgt) return f.keep(inst);
  if (inst.type.bits() < 64 && (cond == Cond::Ule || cond == Cond::Uge)) {
    return f.icmp(Cond::Eq, f.binary(cond == Cond::Ule ? Op::UMin : Op::UMax, a, b), a);
  }
  if (cond != Cond::Ult && cond != Cond::Ugt) return f.bitNot(f.icmp(negated(cond), a, b));
  const u64 sign = u64{1} << (inst.type.bits() - 1);
  const Value left = f.bitXor(a, sign);
  return f.icmp(cond == Cond::Ult ? Cond::Slt : Cond::Sgt, left, f.bitXor(b, sign));
}

Value Expansions::expandShift(Folder& f, const Inst& inst) const {
  const auto [a, amount, unused] = inst.args;
  const unsigned bits = inst.type.bits();
  const bool isConstant = f.def(amount).op == Op::Const;
  const bool isUniform = isConstant || opt::splatSource(f.body(), amount) != ir::kNoValue;
  if (!(bits == 8 ? isConstant : isUniform || (hasAvx_ && bits >= 32))) {
    return inst.op == Op::Shl && f.isConstant(amount) ? f.mul(a, f.shl(1, amount)) : ir::kNoValue;
  }
  if (inst.op == Op::AShr && (bits == 8 || bits == 64)) {
    const Value sign = f.lshr(u64{1} << (bits - 1), amount);
    return f.sub(f.bitXor(f.lshr(a, amount), sign), sign);
  }
  if (bits != 8) return f.keep(inst);
  const Value words = f.binary(inst.op, withLaneBits(f, a, 16), f.def(amount).constant());
  const Value spread = f.bitcast(words, inst.type);
  return f.bitAnd(spread, f.binary(inst.op, -1, amount));
}

bool Expansions::lowerOnTarget(isel::lower::Context& c, Value value, const Inst& inst) {
  const ir::Body& source = c.source();
  const std::span<const Value> operands = source.operands(inst);
  const bool isWritten = inst.op == Op::Assembly;
  AssemblyCall call;
  for (const Value argument : operands.subspan(isWritten ? 2 : 0)) {
    const Type type = source.typeOf(argument);
    if (type.isAggregate())
      unsupported(cat("inline assembly or an x86 intrinsic on ", c.module.types.spell(type)));
    call.arguments.push_back(c.get(argument));
    call.spaces.push_back(type.isPointer() ? ir::loweredSpace(type.addressSpace()) : 0);
  }
  const bool hasSeveral = inst.type.kind() == Type::Kind::Struct;
  for (const Type type : hasSeveral ? c.module.types[inst.type].members : std::vector{inst.type}) {
    if (!type.isVoid()) call.results.push_back(c.lowered(type));
  }

  std::optional<opt::Values> results;
  if (isWritten) {
    call.text = source.bytes(source[operands[0]]);
    call.constraints = source.bytes(source[operands[1]]);
    call.options = inst.aux;
    call.extendsInputs = true;
    results = emitAssembly(c.folder(), statements_, call);
    if (results->size() != call.results.size()) unsupported("inline assembly with more results than outputs");
  } else if (x86Instruction(intrinsicOf(inst)) != nullptr) {
    results = lowerInstruction(c.folder(), statements_, intrinsicOf(inst), std::move(call));
  } else {
    results = lowerSystemIntrinsic(c.folder(), statements_, intrinsicOf(inst), std::move(call));
  }
  if (results) c.define(value, *results);
  return results.has_value();
}

Value Expansions::expand(Folder& f, const Inst& inst) {
  const Type operand = f.typeOf(inst.args[inst.op == Op::Store ? 1 : 0]);
  if (inst.type == kExtended || operand == kExtended) {
    if (inst.op == Op::Load || inst.op == Op::Store) return f.keep(inst);
    if (inst.op == Op::Bitcast && !inst.type.isVector() && !operand.isVector())
      return recastThroughMemory(f, inst);
  }
  Value made = ir::kNoValue;
  if (inst.type.isVector() && f.legality().isLegal(inst.type) &&
      f.legality().isLegal(f.typeOf(inst.args[0]))) {
    const auto [a, b, unused] = inst.args;
    switch (inst.op) {
      case Op::Trunc: return truncate(f, inst);
      case Op::Mul: return inst.type.bits() == 8 ? multiplyBytes(f, a, b) : multiplyQuads(f, a, b);
      case Op::ICmp: made = expandCompare(f, inst); break;
      case Op::Shl:
      case Op::LShr:
      case Op::AShr: made = expandShift(f, inst); break;
      default: break;
    }
  }
  return made != ir::kNoValue ? made : isel::Expansions::expand(f, inst);
}

}  // namespace lockstep::targets::x86
