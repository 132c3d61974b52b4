#include "jit/ir/x86_intrinsics.h"
#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "sim/reference/addresses.h"
#include "sim/reference/arithmetic.h"
#include "sim/reference/bfloats.h"
#include "sim/reference/evaluator.h"
#include "sim/reference/x86.h"

namespace lockstep::reference {

using ir::Inst;
using ir::Op;
using ir::Type;
using Access = Memory::Access;
using enum ir::Intrinsic;

void Evaluator::intrinsic(Scope scope, const Inst& inst, Lanes out) {
  const ir::Body& body = *scope.code->body;
  const ir::Intrinsic id = intrinsicOf(inst);
  std::vector<Lane> in = argumentsOf(scope, inst);
  if (choices_) std::ranges::transform(in, in.begin(), [&](const Lane& lane) { return used(lane); });
  const auto spaceOf = [&](std::size_t i) { return body.typeOf(body.operands(inst)[i]).addressSpace(); };
  if ((info(id).traits & ir::kDsp) != 0) return dspIntrinsic(scope, inst, in, out);
  if ((info(id).traits & (ir::kGpu | ir::kFloat)) == ir::kGpu) return gpuIntrinsic(inst, in, out);
  const auto numbers = [&] {
    std::vector<Lane> lanes;
    lanes.reserve(in.size());
    for (const Lane& lane : in) lanes.push_back(memory_.number(lane));
    return lanes;
  };
  if (x86Instruction(id) != nullptr) notSupported(cat("the intrinsic llvm.", info(id).spelling));
  if ((info(id).traits & ir::kX86) != 0) {
    const std::vector<Lane> lanes = numbers();
    const unsigned count = body.typeOf(body.operands(inst)[0]).lanes();
    return runX86(id, ConstLanes(lanes).first(count), ConstLanes(lanes).subspan(count), out,
                  inst.type.bits());
  }
  if (id == PackHalves) {
    for (const unsigned i : {0, 1}) out[i] = floats_.intrinsic(id, inst.flags, {&numbers()[i], 1}, 16);
    return;
  }
  if (id >= ReduceAdd && id <= ReduceUMax) {
    out[0] = memory_.number(in[0]);
    for (const Lane& lane : ConstLanes(in).subspan(1)) out[0] = reduceStep(id, out[0], memory_.number(lane));
    return;
  }
  if (id >= ReduceFAdd && id <= ReduceFMaximum) {
    std::vector<Lane> lanes = numbers();
    for (Lane& lane : lanes) lane = inFormat(inst.type, lane);
    out[0] = asStored(inst.type, floats_.reduce(id, inst.flags, lanes));
    return;
  }
  switch (id) {
    case Memcpy:
    case Memmove: copyBytes(in, spaceOf(0), spaceOf(1), id == Memmove); break;
    case Memset: setBytes(in, spaceOf(0)); break;
    case LifetimeStart:
    case LifetimeEnd: markLifetime(in.back(), id == LifetimeStart); break;
    case Assume:
      if (definite(in[0], "an assumption").isZero()) undefinedBehaviour("an assumption is false");
      break;
    case Expect:
    case ThreadLocalAddress: std::copy_n(in.begin(), out.size(), out.begin()); break;
    case IsConstant: {
      const Op op = body[body.operands(inst)[0]].op;
      out[0] =
          op == Op::Const || op == Op::WideConst ? Lane::boolean(true) : Lane::anything(1, Doubt::Choice);
      break;
    }
    case ObjectSize: out[0] = Lane::anything(inst.type.bits(), Doubt::Choice); break;
    case PtrMask:
      for (std::size_t i = 0; i < out.size(); ++i) {
        // A narrow mask is for narrower pointers, or from before LLVM 18, which extended it with zeros.
        const Lane given = memory_.number(in[out.size() + i]);
        const Lane mask = given.width() == in[i].width() ? given
                                                         : either(convert(Op::ZExt, 0, given, in[i].width()),
                                                                  convert(Op::SExt, 0, given, in[i].width()),
                                                                  given.poison ? Doubt::None : Doubt::Choice);
        out[i] = in[i].object == kNoObject ? binary(Op::And, 0, in[i], mask)
                                           : binaryOnAddresses(memory_, Op::And, 0, in[i], mask);
      }
      break;
    case VaStart:
    case VaCopy:
    case VaEnd: listIntrinsic(id, in); break;
    case StackSave: out[0] = allocate(item_->top(), 0, 1, inst.type.addressSpace()); break;
    case StackRestore: restoreStack(in[0]); break;
    case MaskedLoad:
    case MaskedStore:
    case MaskedGather:
    case MaskedScatter: maskedAccess(scope, inst, out); break;
    case SetJump:
    case LongJump:
    case SetRounding: notSupported(cat("the intrinsic llvm.", info(id).spelling));
    case ReturnAddress:
    case AddressOfReturnAddress:
    case FrameAddress:
    case ThreadPointer: out[0] = Lane::anything(layout_.data().scalarBits(inst.type), Doubt::Address); break;
    case ExpandLoad:
    case CompressStore: compressedAccess(scope, inst, out); break;
    case VectorCompress: {
      const ConstLanes given = in;
      std::ranges::copy(given.last(out.size()), out.begin());
      for (std::size_t i = 0, next = 0; i < out.size(); ++i) {
        if (!definite(given[out.size() + i], "a mask").isZero()) out[next++] = given[i];
      }
      break;
    }
    case GetRounding: out[0] = Lane(Integer(32, 1)); break;
    case CycleCounter: out[0] = Lane::anything(64, Doubt::Choice); break;
    case UnwindInit:
    case ClearCache:
    case Pause:
    case Prefetch: break;
    case DebugTrap: throw Stop{Execution::Status::Trapped, "llvm.debugtrap is called"};
    case Trap: throw Stop{Execution::Status::Trapped, "llvm.trap is called"};
    default: lanewiseIntrinsic(scope, inst, in, out);
  }
}

void Evaluator::lanewiseIntrinsic(Scope scope, const Inst& inst, ConstLanes in, Lanes out) {
  const ir::Body& body = *scope.code->body;
  const ir::Intrinsic id = intrinsicOf(inst);
  const std::span<const ir::Value> arguments = body.operands(inst);
  const Op checked = checkedOperation(id);
  const bool isFloat = (info(id).traits & (ir::kFloat | ir::kFromLibm)) != 0;
  std::array<Lane, 3> operands;
  if (arguments.empty() || arguments.size() > operands.size() ||
      (checked == Op::None && !isFloat && !inst.type.isInt())) {
    notSupported(cat("llvm.", info(id).spelling));
  }
  const unsigned lanes = body.typeOf(arguments[0]).lanes();
  for (unsigned lane = 0; lane < lanes; ++lane) {
    std::size_t first = 0;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Type type = body.typeOf(arguments[i]);
      operands[i] = inFormat(type, memory_.number(in[first + (type.isVector() ? lane : 0)]));
      first += type.lanes();
    }
    const ConstLanes given = ConstLanes(operands).first(arguments.size());
    if (isFloat && inst.type.isAggregate()) {
      const std::vector<Type>& types = module_.types[inst.type].members;
      const auto [left, right] = floats_.pair(id, inst.flags, given[0], formatOf(types[1]).bits());
      out[lane] = asStored(types[0], left);
      out[lanes + lane] = asStored(types[1], right);
    } else if (isFloat) {
      out[lane] = asStored(inst.type, floats_.intrinsic(id, inst.flags, given, formatOf(inst.type).bits()));
    } else if (checked == Op::None) {
      out[lane] = integerIntrinsic(id, given, inst.type.bits());
    } else {
      out[lane] = binary(checked, 0, given[0], given[1]);
      out[lanes + lane] = integerIntrinsic(id, given, 1);
    }
  }
}

void Evaluator::dspIntrinsic(Scope scope, const Inst& inst, ConstLanes in, Lanes out) {
  const ir::Body& body = *scope.code->body;
  const ir::Intrinsic id = intrinsicOf(inst);
  const bool bigEndian = layout_.data().bigEndian();
  if (id == MipsLbux || id == MipsLhx || id == MipsLwx) {
    const unsigned size = id == MipsLbux ? 1 : id == MipsLhx ? 2 : 4;
    const Lane address = advance(memory_, in[0], in[1], 1, 0);
    const unsigned space = body.typeOf(body.operands(inst)[0]).addressSpace();
    memory_.decode(memory_.access(address, space, size, size, Access::Read), Type::integer(size * 8), out);
    out[0] = convert(id == MipsLbux ? Op::ZExt : Op::SExt, 0, memory_.number(out[0]), 32);
    return;
  }

  // A vector stands for its i32 bitcast.
  std::vector<Lane> registers;
  for (const ir::Value argument : body.operands(inst)) {
    const Type type = body.typeOf(argument);
    std::array<Lane, 4> numbers;
    for (unsigned i = 0; i < type.lanes(); ++i) numbers[i] = memory_.number(in[i]);
    regroup(ConstLanes(numbers).first(type.lanes()), {&registers.emplace_back(), 1}, type.totalBits(),
            bigEndian);
    in = in.subspan(type.lanes());
  }
  const Lane result = runDsp(id, registers, out.empty() ? 32 : inst.type.totalBits(), item_->dsp);
  if (!out.empty()) regroup({&result, 1}, out, inst.type.bits(), bigEndian);
}

void Evaluator::markLifetime(const Lane& pointer, bool starts) {
  if (pointer.object == kNoObject) return;
  Object& object = memory_[pointer.object];
  spend(object.size / 64);
  if (object.kind != Object::Kind::Stack || !pointer.bits.isZero() || object.cells.size() != object.size) {
    const Lane base = Lane::address(pointer.object, pointer.space, pointer.bits.with(0));
    std::ranges::fill(memory_.access(base, pointer.space, object.size, 1, Access::Write),
                      Cell{.poison = true});
    return;
  }
  object.setLive(starts);
}

void Evaluator::copyBytes(ConstLanes in, unsigned toSpace, unsigned fromSpace, bool mayOverlap) {
  const u64 size = definite(in[2], "a length").clamped();
  if (size == 0) return;
  const std::span<const Cell> from = memory_.access(in[1], fromSpace, size, 1, Access::Read);
  const std::span<Cell> to = memory_.access(in[0], toSpace, size, 1, Access::Write);
  spend(size / 16);
  execution_.work += size;
  if (!mayOverlap && memory_.baseOf(in[0].object) == memory_.baseOf(in[1].object) &&
      from.data() != to.data() && static_cast<u64>(std::abs(from.data() - to.data())) < size) {
    undefinedBehaviour("memcpy between overlapping ranges");
  }
  const std::vector<Cell> copy(from.begin(), from.end());
  std::ranges::transform(copy, to.begin(), [](Cell cell) {
    cell.written = true;
    return cell;
  });
}

void Evaluator::setBytes(ConstLanes in, unsigned space) {
  const u64 size = definite(in[2], "a length").clamped();
  if (size == 0) return;
  const Lane byte = convert(Op::Trunc, 0, memory_.number(in[1]), 8);
  Cell cell;
  memory_.encode({&byte, 1}, {&cell, 1});
  std::ranges::fill(memory_.access(in[0], space, size, 1, Access::Write), cell);
  spend(size / 16);
  execution_.work += size;
}

Lane Evaluator::compareBytes(ConstLanes in, bool ordered) {
  const u64 size = definite(in[2], "a length").clamped();
  if (size == 0) return Lane(Integer(32, 0));
  const std::span<const Cell> left = memory_.access(in[0], 0, size, 1, Access::Read);
  const std::span<const Cell> right = memory_.access(in[1], 0, size, 1, Access::Read);
  for (u64 i = 0; i < size; ++i) {
    spend(1);
    std::array<Lane, 2> bytes;
    memory_.decode(std::array{left[i], right[i]}, Type::vector(ir::kI8, 2), bytes);
    const u64 a = definite(bytes[0], "a compared byte").low();
    const u64 b = definite(bytes[1], "a compared byte").low();
    if (a == b) continue;
    // C fixes the sign alone.
    const Integer sign = ordered ? Integer::signBit(32) : Integer(32, 0);
    Lane result(a < b ? sign : sign.with(0), ~sign, Doubt::Choice);
    result.nonzero = true;
    return result;
  }
  return Lane(Integer(32, 0));
}

void Evaluator::cRoutine(std::string_view name, const ir::Body& body, const Inst& inst, ConstLanes in,
                         Lanes out) {
  const Type word = Type::integer(layout_.data().pointerBits());
  const auto is = [&](std::string_view routine, Type result, std::initializer_list<Type> params) {
    if (name != routine) return false;
    const auto typeOf = [&](ir::Value value) { return body.typeOf(value); };
    if ((inst.type == result || inst.type.isVoid()) && !inst.has(ir::kVariadicCall) &&
        std::ranges::equal(body.arguments(inst), params, {}, typeOf)) {
      return true;
    }
    notSupported(cat("a call of ", text::spellName('@', name), " with types that are not this target's"));
  };
  using ir::kI32, ir::kI64, ir::kPtr;

  Lane result;
  if (is("memcpy", kPtr, {kPtr, kPtr, word}) || is("memmove", kPtr, {kPtr, kPtr, word})) {
    copyBytes(in, 0, 0, name == "memmove");
    result = in[0];
  } else if (is("memset", kPtr, {kPtr, kI32, word})) {
    setBytes(in, 0);
    result = in[0];
  } else if (is("memcmp", kI32, {kPtr, kPtr, word}) || is("bcmp", kI32, {kPtr, kPtr, word})) {
    result = compareBytes(in, name == "memcmp");
  } else if (is("strlen", word, {kPtr})) {
    const Integer one(word.bits(), 1);
    for (result = Lane(one.with(0));; result.bits = result.bits + one) {
      spend(1);
      Lane byte;
      memory_.decode(memory_.access(advance(memory_, in[0], result, 1, 0), 0, 1, 1, Access::Read), ir::kI8,
                     {&byte, 1});
      if (definite(byte, "a string's byte").isZero()) break;
    }
  } else if (is("abs", kI32, {kI32}) || is("labs", word, {word}) || is("llabs", kI64, {kI64})) {
    result = integerIntrinsic(Abs, std::array{memory_.number(in[0]), Lane::boolean(true)}, in[0].width());
  } else {
    notSupported(cat("a call of the external function ", text::spellName('@', name)));
  }
  if (!out.empty()) out[0] = std::move(result);
}

}  // namespace lockstep::reference
