#include "jit/upgrade/calls.h"

#include <utility>

#include "jit/ir/data_layout.h"
#include "jit/support/failure.h"

namespace lockstep::upgrade {

using namespace ir;

namespace {

void eraseArgument(const Call& call, std::size_t position) {
  call.arguments.erase(call.arguments.begin() + position);
  call.attributes.erase(call.attributes.begin() + position + 1);
}

// clang turns a switch over strings into a table of 32-bit distances from the table's start.
std::optional<Value> loadRelative(const Call& call) {
  if (call.arguments.size() != 2) return {};
  const Value distance = call.builder.load(kI32, call.builder.gep(call.result, kI8, call.arguments), 2);
  return call.builder.gep(call.result, kI8, std::array{call.arguments[0], distance});
}

/// The third argument is LLVM's number for the predicate.
std::optional<Value> compareLanes(const Call& call, bool isFloat) {
  using enum Cond;
  constexpr std::array kFrom32{Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle};
  const u64 predicate = call.constantAt(2).value_or(-1) - (isFloat ? 0 : 32);
  if (predicate >= (isFloat ? 16 : kFrom32.size())) return {};
  const Value holds =
      call.builder.append({.op = isFloat ? Op::FCmp : Op::ICmp,
                           .aux = isFloat ? static_cast<u8>(predicate) : static_cast<u8>(kFrom32[predicate]),
                           .type = kI1,
                           .args = {call.arguments[0], call.arguments[1]}});
  return call.builder.intrinsic(Intrinsic::Ballot, call.result, {&holds, 1});
}

/// The third argument, if any, is LLVM's number for the ordering.
std::optional<Value> atomicUpdate(const Call& call, AtomicOp op) {
  if (call.arguments.size() < 2) return {};
  const Ordering ordering = call.constantAt(2).value_or(0) > 2 ? Ordering::SeqCst : Ordering::Monotonic;
  return call.builder.append({.op = Op::AtomicRmw,
                              .aux = static_cast<u8>(ordering),
                              .type = call.result,
                              .args = {call.arguments[0], call.arguments[1]},
                              .imm = static_cast<u32>(op)});
}

}  // namespace

std::optional<i64> Call::constantAt(std::size_t position) const {
  const Body& body = builder.body();
  if (position >= arguments.size() || index(arguments[position]) >= body.insts.size()) return {};
  const Inst& inst = body[arguments[position]];
  return inst.op == Op::Const ? std::optional(inst.constant()) : std::nullopt;
}

std::string_view upgradeArguments(const IntrinsicMeaning& meaning, const Call& call) {
  const Intrinsic id = meaning.id;
  std::vector<Value>& arguments = call.arguments;
  for (unsigned i = 0; i < meaning.extraArguments && !arguments.empty(); ++i)
    eraseArgument(call, arguments.size() - 1);
  switch (id) {
    case Intrinsic::Memcpy:
    case Intrinsic::Memmove:
    case Intrinsic::Memset: {
      // Until LLVM 7 the alignment was the fourth of five arguments.
      if (arguments.size() != 5) return {};
      const std::optional<i64> alignment = call.constantAt(3);
      const u64 bytes = std::max<u64>(static_cast<u32>(alignment.value_or(0)), 1);
      if (!alignment || !isPowerOfTwo(bytes))
        return "the fourth of five arguments is the alignment, a constant power of two";
      call.attributes[1].alignLog2 = floorLog2(bytes);
      if (id != Intrinsic::Memset) call.attributes[2].alignLog2 = floorLog2(bytes);
      eraseArgument(call, 3);
      return {};
    }
    case Intrinsic::LifetimeStart:
    case Intrinsic::LifetimeEnd:
      if (arguments.size() == 2) eraseArgument(call, 0);
      return {};
    case Intrinsic::MaskedLoad:
    case Intrinsic::MaskedGather:
    case Intrinsic::MaskedStore:
    case Intrinsic::MaskedScatter: {
      if (arguments.size() != 3) return {};
      const std::size_t pointer = id == Intrinsic::MaskedLoad || id == Intrinsic::MaskedGather ? 0 : 1;
      const u8 alignLog2 = std::exchange(call.attributes[pointer + 1].alignLog2, kNaturalAlign);
      arguments.insert(arguments.begin() + pointer + 1,
                       call.builder.constant(kI32, alignLog2 == kNaturalAlign ? 1 : i64{1} << alignLog2));
      call.attributes.emplace(call.attributes.begin() + pointer + 2);
      return {};
    }
    case Intrinsic::SBfe:
    case Intrinsic::UBfe:
      // The offset and the width are i32 in the text, and of the source's type here.
      if (call.types != std::vector{kI64, kI32, kI32}) return {};
      for (const std::size_t i : {1, 2}) arguments[i] = call.builder.unary(Op::ZExt, kI64, arguments[i]);
      return {};
    case Intrinsic::PtrMask: {
      // Until LLVM 18 a mask could be narrower than the pointer, and was extended with zeros.
      const std::optional<DataLayout> layout = DataLayout::parse(call.module.dataLayout);
      if (call.module.dataLayout.empty() || !layout || arguments.size() != 2) return {};
      const Type mask = call.types[1];
      if (!call.types[0].isPointer() || !mask.isInt()) return {};
      if (const unsigned bits = layout->scalarBits(call.types[0]); mask.bits() < bits && bits <= 64)
        arguments[1] = call.builder.unary(Op::ZExt, mask.withIntBits(bits), arguments[1]);
      return {};
    }
    case Intrinsic::ObjectSize:
      while (arguments.size() == 2 || arguments.size() == 3) {
        arguments.push_back(call.builder.constant(kI1, 0));
        call.attributes.emplace_back();
      }
      return {};
    default: return {};
  }
}

std::optional<Value> respell(const IntrinsicMeaning& meaning, const Call& call) {
  switch (meaning.respelling) {
    case Respelling::LoadRelative: return loadRelative(call);
    case Respelling::CompareIntegerLanes: return compareLanes(call, false);
    case Respelling::CompareFloatLanes: return compareLanes(call, true);
    case Respelling::AtomicUpdate: return atomicUpdate(call, meaning.update);
    case Respelling::Constrained:
    case Respelling::SignallingCompare: return respellConstrained(meaning, call);
    case Respelling::WaitForCounters:
      return call.builder.append(
          {.op = Op::Fence, .aux = static_cast<u8>(Ordering::AcqRel), .flags = kWithinGroup});
    case Respelling::MoveLanes:
      call.arguments.insert(call.arguments.begin(), call.builder.undef(call.result));
      return call.builder.intrinsic(Intrinsic::ShiftLanes, call.result, call.arguments);
  }
  __builtin_unreachable();
}

Value readRegister(Builder& builder, std::string_view name, Type result) {
  if (name != "exec" && name != "exec_lo" && name != "exec_hi")
    unsupported("the intrinsic llvm.read_register");
  Value mask = builder.intrinsic(Intrinsic::Ballot, kI64, std::array{builder.constant(kI1, 1)});
  if (name == "exec_hi") mask = builder.binary(Op::LShr, mask, builder.constant(kI64, 32));
  return result == kI64 ? mask : builder.unary(Op::Trunc, result, mask);
}

bool isLaneSum(Intrinsic id, const Call& call) {
  using enum Intrinsic;
  const bool halves = id == MipsAddqPh || id == MipsAddqSPh || id == MipsSubqPh || id == MipsSubqSPh;
  const bool bytes = id == MipsAdduQb || id == MipsAdduSQb || id == MipsSubuQb || id == MipsSubuSQb;
  const Type type = halves ? Type::vector(kI16, 2) : Type::vector(kI8, 4);
  return (halves || bytes) && call.result == type && call.types == std::vector{type, type};
}

void dropIfUnused(Body& body, std::span<const Value> calls) {
  if (calls.empty()) return;
  std::vector<bool> used(body.insts.size());
  for (const Inst& inst : body.insts) {
    for (const Value operand : body.operands(inst)) used[index(operand)] = true;
  }
  for (const Value call : calls) {
    if (!used[index(call)]) body[call] = {.op = Op::Poison, .type = body.typeOf(call)};
  }
}

}  // namespace lockstep::upgrade
