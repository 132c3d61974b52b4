// The GPU intrinsics, but for those on floats. A CPU runs a kernel as the one work-item of its launch.
#include "isel/lower/gpu.h"

#include <algorithm>

#include "isel/gpu/local_memory.h"
#include "isel/lower/gpu_floats.h"
#include "jit/ir/kernel_abi.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

using ir::Intrinsic;
using ir::KernelAbi;
using ir::kI32;
using ir::kI64;
using enum ir::Intrinsic;

using ir::kWaveLanes;

Value keepIntrinsic(Folder& f, Intrinsic id, Type type, std::span<const Value> arguments = {}) {
  return f.keepList({.op = Op::Intrinsic, .type = type, .imm = static_cast<u32>(id)}, arguments);
}

/// An intrinsic from WorkItemX to Dimensions. `abi` is the target's.
Value geometry(Folder& f, Intrinsic id, KernelAbi abi) {
  if (!environmentOf(f).launchesKernels)
    return f.constant(kI32, (id >= LocalSizeX && id <= GlobalSizeZ) || id == Dimensions ? 1 : 0);
  if (id <= WorkGroupZ) return keepIntrinsic(f, id, kI32);
  for (const Intrinsic pointer : {KernelArguments, ImplicitArguments, DispatchPacket}) {
    const std::span fields = launchRecord(pointer, abi).fields;
    const auto field = std::ranges::find(fields, id, &ir::LaunchRecord::Field::value);
    if (field == fields.end()) continue;
    const Access start{keepIntrinsic(f, pointer, f.legality().addressType(kConstantSpace)), 0, 2,
                       kConstantSpace};
    return f.load(kI32, start.plus(field->offset), std::min(8 * field->bytes, 32));
  }
  const Value size = geometry(f, onAxis(GlobalSizeX, axisOf(id)), abi);
  return f.binary(Op::UDiv, size, geometry(f, onAxis(LocalSizeX, axisOf(id)), abi));
}

/// The global id without the offset. It is below the global size, so it needs only 32 bits.
Value unshiftedId(Folder& f, unsigned axis, KernelAbi abi) {
  const Value group = geometry(f, onAxis(WorkGroupX, axis), abi);
  const Value first = f.mul(group, geometry(f, onAxis(LocalSizeX, axis), abi));
  return f.add(first, geometry(f, onAxis(WorkItemX, axis), abi));
}

Value linearId(Folder& f, bool isGlobal, Type type, KernelAbi abi) {
  const auto idOn = [&](unsigned axis) {
    return f.resize(isGlobal ? unshiftedId(f, axis, abi) : geometry(f, onAxis(WorkItemX, axis), abi), type);
  };
  Value id = idOn(2);
  for (const unsigned axis : {1, 0}) {
    const Value rows =
        f.mul(id, f.resize(geometry(f, onAxis(isGlobal ? GlobalSizeX : LocalSizeX, axis), abi), type));
    id = f.add(rows, idOn(axis));
  }
  return id;
}

Value answerQuery(Folder& f, const ir::AxisQuery& query, Type type, Value asked, KernelAbi abi) {
  const auto answer = [&](unsigned axis) {
    if (query.id != GetGlobalId) return f.resize(geometry(f, onAxis(query.onX, axis), abi), type);
    const Value id = f.resize(unshiftedId(f, axis, abi), type);
    return f.add(id, f.resize(geometry(f, onAxis(GlobalOffsetX, axis), abi), type));
  };
  if (f.def(asked).op == Op::Const && static_cast<u64>(f.def(asked).constant()) < 3)
    return answer(f.def(asked).constant());
  Value result = f.constant(type, query.beyond);
  for (unsigned axis = 0; axis < 3; ++axis) {
    const Value isAsked = f.icmp(Cond::Eq, asked, axis);
    result = f.select(isAsked, answer(axis), result);
  }
  return result;
}

Value laneNumber(Folder& f, KernelAbi abi) { return f.bitAnd(linearId(f, false, kI32, abi), kWaveLanes - 1); }

Value field(Folder& f, Value word, Term first, unsigned bits) {
  return f.extendInPlace(f.lshr(word, first), bits, false);
}

/// The sum of the distances between the fields of `a` and `b`. With `isMasked`, a zero in `b` counts nothing.
Value sumOfDistances(Folder& f, Value a, Value b, unsigned bits, bool isMasked) {
  Value sum = f.constant(kI32, 0);
  for (unsigned first = 0; first < 32; first += bits) {
    const auto [left, right] = std::array{field(f, a, first, bits), field(f, b, first, bits)};
    const Value distance = f.unary(Op::Abs, f.sub(left, right));
    sum = f.add(sum, isMasked ? f.select(f.icmp(Cond::Eq, right, 0), 0, distance) : distance);
  }
  return sum;
}

/// Joins four fields of `bits` bits, the lowest first.
template <class Make>
Value joinFour(Folder& f, unsigned bits, Make make) {
  const Type type = Type::integer(4 * bits);
  Value result = f.constant(type, 0);
  for (unsigned i = 0; i < 4; ++i)
    result = f.bitOr(result, f.shl(f.resize(f.extendInPlace(make(i), bits, false), type), i * bits));
  return result;
}

/// Selectors up to 7 pick a byte, up to 11 the sign of an odd byte, 12 zeros, and the rest ones.
Value pickByte(Folder& f, Value bytes, Value selector) {
  const auto bitsFrom = [&](Value first) { return f.resize(f.lshr(bytes, f.resize(first, kI64)), kI32); };
  const Value byte = bitsFrom(f.shl(f.bitAnd(selector, 7), 3));
  const Value sign = f.extendInPlace(bitsFrom(f.bitOr(f.shl(f.bitAnd(selector, 3), 4), 15)), 1, true);
  const Value fill = f.resize(f.icmp(Cond::Ugt, selector, 12), kI32, true);
  const Value other = f.select(f.icmp(Cond::Ult, selector, 12), sign, fill);
  return f.select(f.icmp(Cond::Ult, selector, 8), byte, other);
}

Value integerMeaning(Folder& f, Intrinsic id, Type type, const std::array<Value, 3>& arguments) {
  const auto [a, b, c] = arguments;
  switch (id) {
    case AlignByte: return f.funnel(Op::Fshr, a, b, f.shl(c, 3));
    case PermuteBytes: {
      const Value high = f.shl(f.resize(a, kI64), 32);
      const Value bytes = f.bitOr(high, f.resize(b, kI64));
      return joinFour(f, 8, [&](unsigned i) { return pickByte(f, bytes, field(f, c, 8 * i, 8)); });
    }
    case AverageBytes:
      return joinFour(f, 8, [&](unsigned i) {
        const std::array terms{field(f, arguments[0], 8 * i, 8), field(f, arguments[1], 8 * i, 8),
                               field(f, arguments[2], 8 * i, 1)};
        return f.lshr(f.add(f.add(terms[0], terms[1]), terms[2]), 1);
      });
    case SadBytes:
    case SadMasked: return f.add(sumOfDistances(f, a, b, 8, id == SadMasked), c);
    case SadBytesHigh: return f.add(f.shl(sumOfDistances(f, a, b, 8, false), 16), c);
    case SadHalves: return f.add(sumOfDistances(f, a, b, 16, false), c);
    case SadQuad:
    case SadQuadMasked:
      return joinFour(f, 16, [&](unsigned i) {
        const Value window = f.resize(f.lshr(arguments[0], 8 * i), kI32);
        const Value sum = sumOfDistances(f, window, arguments[1], 8, id == SadQuadMasked);
        return f.add(sum, f.resize(f.lshr(arguments[2], 16 * i), kI32));
      });
    case MulI24:
    case MulU24: {
      const auto widened = [&](Value x) {
        return f.resize(f.extendInPlace(x, 24, id == MulI24), type, id == MulI24);
      };
      const Value left = widened(a);
      return f.mul(left, widened(b));
    }
    default: {
      const Value differing = f.bitXor(a, f.signFill(a));
      const Value isUniform = f.icmp(Cond::Eq, differing, 0);
      return f.select(isUniform, -1, f.unary(Op::Ctlz, differing));
    }
  }
}

/// `is.shared` or `is.private`, where a generic pointer's value does not show its space, but its origin may.
Value lowerSpaceTest(Context& c, const Inst& inst) {
  Folder& f = c.folder();
  const Intrinsic id = intrinsicOf(inst);
  const Inst* pointer = &c.source()[c.source().arguments(inst)[0]];
  while (pointer->type.addressSpace() == 0 &&
         (pointer->op == Op::Gep || pointer->op == Op::Bitcast || pointer->op == Op::AddrSpaceCast))
    pointer = &c.source()[c.source().operands(*pointer)[0]];
  const unsigned space = pointer->op == Op::Alloca ? unsigned{kPrivateSpace} : pointer->type.addressSpace();
  if (space == 0 && pointer->op != Op::Global && pointer->op != Op::Const && pointer->op != Op::Zero)
    unsupported(cat("llvm.", info(id).spelling, " of a pointer whose origin does not show, off GCN"));
  return f.constant(ir::kI1, space == (id == IsLocal ? kLocalSpace : kPrivateSpace) ? 1 : 0);
}

/// Builds the record that `pointer` leads to in the module's ABI, for a target whose driver provides none.
Value imitateLaunchRecord(Context& c, Intrinsic pointer, Type type) {
  Folder& f = c.folder();
  const KernelAbi abi = c.kernelAbi();
  if (!c.environment.launchesKernels) {
    const std::string_view name = pointer == DispatchPacket ? "launch.packet"
                                  : abi == KernelAbi::HsaV5 ? "launch.hsa.v5"
                                  : abi == KernelAbi::HsaV4 ? "launch.hsa.v4"
                                                            : "launch.mesa";
    return f.global(library::support(name), type);
  }
  const ir::LaunchRecord record = launchRecord(pointer, abi);
  const Access slot{f.addSlot({record.size, 3}), 0, 3};
  for (const auto& [offset, bytes, id] : record.fields) {
    const Value word = id ? geometry(f, *id, KernelAbi::Bare) : f.constant(kI32, 0);
    f.store(f.resize(word, Type::integer(8 * bytes)), slot.plus(offset));
  }
  return slot.address;
}

/// Moves a value of any type between lanes, a word at a time.
Value lowerCrossLane(Context& c, const Inst& inst, const Values& arguments) {
  Folder& f = c.folder();
  const Intrinsic id = intrinsicOf(inst);
  if (!f.legality().hasCrossLane) unsupported(cat("llvm.", info(id).spelling, ", which needs a whole wave"));
  const Type type = c.lowered(inst.type);
  if (id == Ballot) return f.resize(keepIntrinsic(f, id, kI64, arguments), type);
  const Type exact = Type::integer(type.totalBits());
  const Type whole = Type::integer(alignUp(type.totalBits(), 32));
  Value result = f.constant(whole, 0);
  for (unsigned first = 0; first < whole.bits(); first += 32) {
    Values words = arguments;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (info(id).signature[2 + i] == 'T')
        words[i] = f.resize(f.lshr(f.bitcast(words[i], exact), first), kI32);
    }
    result = f.bitOr(result, f.shl(f.resize(keepIntrinsic(f, id, kI32, words), whole), first));
  }
  return f.bitcast(f.resize(result, exact), type);
}

}  // namespace

Value lowerGpuIntrinsic(Context& c, const Inst& inst, const Values& arguments) {
  Folder& f = c.folder();
  const Intrinsic id = intrinsicOf(inst);
  if ((info(id).traits & ir::kNoBackEnd) != 0)
    unsupported(cat("llvm.", info(id).spelling, ", which needs a newer GPU"));
  if ((info(id).traits & ir::kCrossLane) != 0) return lowerCrossLane(c, inst, arguments);
  if ((info(id).traits & ir::kFloat) != 0) return lowerGpuFloatIntrinsic(c, inst, arguments);
  const auto targetAbi = [&] { return c.environment.hasLaunchRecords ? c.kernelAbi() : KernelAbi::Bare; };
  if (id <= WorkGroupZ) return geometry(f, id, KernelAbi::Bare);
  if (id <= Dimensions) return geometry(f, id, targetAbi());

  const Type type = c.lowered(inst.type);
  if (const ir::AxisQuery* query = axisQueryOf(id))
    return answerQuery(f, *query, type, arguments[0], targetAbi());
  if (id == GetLocalLinearId || id == GetGlobalLinearId)
    return linearId(f, id == GetGlobalLinearId, type, targetAbi());
  std::array<Value, 3> operands{};
  std::ranges::copy(arguments, operands.begin());
  if (const Value made = expansionsOf(f).expandIntrinsic(f, id, type, operands); made != ir::kNoValue)
    return made;
  switch (id) {
    case DispatchPacket:
    case ImplicitArguments:
      return c.environment.hasLaunchRecords ? keepIntrinsic(f, id, type) : imitateLaunchRecord(c, id, type);
    case KernelArguments:
      if (!c.environment.launchesKernels) unsupported(cat("llvm.", info(id).spelling, " on a CPU"));
      return keepIntrinsic(f, id, type);
    case Barrier:
    case WaveBarrier: return c.environment.launchesKernels ? keepIntrinsic(f, id, type) : ir::kNoValue;
    case WaveSize: return f.constant(type, kWaveLanes);
    case CountLowLanes:
    case CountHighLanes: {
      const Value below = f.sub(f.shl(f.constant(kI64, 1), f.resize(laneNumber(f, targetAbi()), kI64)), 1);
      const Value half = f.resize(f.lshr(below, id == CountLowLanes ? 0 : 32), kI32);
      return f.add(f.unary(Op::Ctpop, f.bitAnd(arguments[0], half)), arguments[1]);
    }
    case Clock: return f.legality().hasCrossLane ? keepIntrinsic(f, id, type) : f.constant(type, 0);
    case IsLocal:
    case IsPrivate: return lowerSpaceTest(c, inst);
    default: return integerMeaning(f, id, type, operands);
  }
}

}  // namespace lockstep::isel::lower
