#include "jit/text/gpu_calls.h"

#include <algorithm>
#include <charconv>

#include "jit/ir/kernel_abi.h"
#include "jit/text/locals.h"

namespace lockstep::text {
namespace {

using namespace ir;
using enum Intrinsic;

bool isKernelCode(const Module& module) {
  const std::string_view triple = module.triple;
  return triple.starts_with("amdgcn") || triple.starts_with("r600") || triple.starts_with("spir") ||
         std::ranges::count(module.functions, CallConv::Kernel, &Function::callConv) != 0;
}

class Expansion {
 public:
  Expansion(Builder& builder, const GpuCall& call) : b_(builder), call_(call) {}

  std::optional<Value> workItemFunction(std::string_view name) {
    if (!call_.result.isInt() || call_.result.isVector() || call_.result.bits() < 32) return {};
    if (name == "get_work_dim") return query(Dimensions);
    if (name == "get_local_linear_id") return linearId(&Expansion::localId, LocalSizeX);
    if (name == "get_global_linear_id") return linearId(&Expansion::unshiftedId, GlobalSizeX);
    if (call_.types.size() != 1 || call_.types[0] != kI32) return {};
    if (name == "get_global_id")
      return byAxis(0, [&](unsigned axis) { return add(unshiftedId(axis), query(GlobalOffsetX, axis)); });
    constexpr std::pair<std::string_view, Intrinsic> kQueries[] = {
        {"get_local_id", WorkItemX},         {"get_group_id", WorkGroupX},
        {"get_local_size", LocalSizeX},      {"get_enqueued_local_size", LocalSizeX},
        {"get_num_groups", GroupCountX},     {"get_global_size", GlobalSizeX},
        {"get_global_offset", GlobalOffsetX}};
    const auto* found = std::ranges::find(kQueries, name, &std::pair<std::string_view, Intrinsic>::first);
    if (found == std::end(kQueries)) return {};
    const bool isSize = found->second >= LocalSizeX && found->second <= GlobalSizeX;
    return byAxis(isSize ? 1 : 0, [&](unsigned axis) { return query(found->second, axis); });
  }

  /// `name` is what follows `atomic_` or `atom_`, and `signature` the mangled parameters.
  std::optional<Value> atomicFunction(std::string_view name, std::string_view signature, TypeTable& types) {
    if (call_.types.empty() || !call_.types[0].isPointer()) return {};
    // OpenCL 1's functions order nothing. Those of OpenCL 2 get the strongest ordering that they can ask for.
    constexpr std::string_view kAtomicType = "_Atomic";
    const std::size_t marker = signature.find(kAtomicType);
    const bool isNew = marker != std::string_view::npos;
    const Ordering ordering = isNew ? Ordering::SeqCst : Ordering::Monotonic;
    const std::string_view element =
        signature.substr(isNew ? marker + kAtomicType.size() : signature.size() - 1);
    const bool isUnsigned = element.starts_with('j') || element.starts_with('m');
    if (name.ends_with("_explicit")) name.remove_suffix(name.size() - name.rfind('_'));
    if (name.starts_with("fetch_")) name.remove_prefix(name.find('_') + 1);

    const std::span<const Value> arguments = call_.arguments;
    const Type type = call_.result;
    if (name == "load") return access({.op = Op::Load, .type = type}, ordering);
    if ((name == "inc" || name == "dec") && type.isInt())
      return update(name == "inc" ? AtomicOp::Add : AtomicOp::Sub, b_.constant(type, 1), ordering);
    if (arguments.size() < 2) return {};
    if (name == "store" || name == "init")
      return access({.op = Op::Store, .args = {kNoValue, arguments[1]}}, ordering);
    if (arguments.size() > 2 && (name == "cmpxchg" || name.starts_with("compare_exchange_"))) {
      const Type word = call_.types[2];
      const Value expected = isNew ? b_.load(word, arguments[1]) : arguments[1];
      const Value pair = access({.op = Op::CmpXchg,
                                 .type = types.structure({word, kI1}),
                                 .args = {kNoValue, expected, arguments[2]}},
                                ordering);
      const Value found = b_.extractValue(word, pair, 0);
      if (!isNew) return type == word ? std::optional(found) : std::nullopt;
      b_.store(arguments[1], found);
      return type == kI1 ? std::optional(b_.extractValue(kI1, pair, 1)) : std::nullopt;
    }
    if (name == "exchange") name = "xchg";
    for (u8 op = 0; op <= static_cast<u8>(AtomicOp::Min); ++op) {
      if (name != spelling(AtomicOp{op})) continue;
      const bool isExtreme = AtomicOp{op} >= AtomicOp::Max;
      return update(static_cast<AtomicOp>(op + (isExtreme && isUnsigned ? 2 : 0)), arguments[1], ordering);
    }
    return {};
  }

  Value fence(u16 flags) {
    return b_.append({.op = Op::Fence, .aux = static_cast<u8>(Ordering::AcqRel), .flags = flags});
  }

  Value update(AtomicOp op, Value operand, Ordering ordering) {
    return access(
        {.op = Op::AtomicRmw, .type = call_.result, .args = {kNoValue, operand}, .imm = static_cast<u32>(op)},
        ordering);
  }

  std::optional<i64> constantArgument(std::size_t position) const {
    if (position >= call_.arguments.size() || Locals::isStandIn(call_.arguments[position])) return {};
    const Inst& inst = b_.body()[call_.arguments[position]];
    return inst.op == Op::Const ? std::optional(inst.constant()) : std::nullopt;
  }

  /// `amdgcn.icmp` and `amdgcn.fcmp`, whose third argument is LLVM's number for the predicate.
  std::optional<Value> compareLanes(bool isFloat) {
    using enum Cond;
    constexpr std::array kFrom32{Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle};
    const u64 predicate = constantArgument(2).value_or(-1) - (isFloat ? 0 : 32);
    if (predicate >= (isFloat ? 16 : kFrom32.size())) return {};
    const Value holds =
        b_.append({.op = isFloat ? Op::FCmp : Op::ICmp,
                   .aux = isFloat ? static_cast<u8>(predicate) : static_cast<u8>(kFrom32[predicate]),
                   .type = kI1,
                   .args = {call_.arguments[0], call_.arguments[1]}});
    return b_.intrinsic(Ballot, call_.result, {&holds, 1});
  }

 private:
  Value access(Inst inst, Ordering ordering) {
    inst.aux = static_cast<u8>(ordering);
    inst.args[0] = call_.arguments[0];
    return b_.append(inst);
  }

  Value query(Intrinsic x, unsigned axis = 0) {
    const Value word = b_.intrinsic(onAxis(x, axis), kI32, {});
    return call_.result == kI32 ? word : b_.unary(Op::ZExt, call_.result, word);
  }
  Value add(Value a, Value b) { return b_.binary(Op::Add, a, b); }
  Value localId(unsigned axis) { return query(WorkItemX, axis); }

  /// The global id without the offset. It is below the global size, so it needs only 32 bits.
  Value unshiftedId(unsigned axis) {
    const auto word = [&](Intrinsic x) { return b_.intrinsic(onAxis(x, axis), kI32, {}); };
    const Value group = word(WorkGroupX);
    const Value first = b_.binary(Op::Mul, group, word(LocalSizeX));
    const Value id = add(first, word(WorkItemX));
    return call_.result == kI32 ? id : b_.unary(Op::ZExt, call_.result, id);
  }

  Value linearId(Value (Expansion::*idOn)(unsigned), Intrinsic size) {
    Value id = (this->*idOn)(2);
    for (const unsigned axis : {1, 0}) {
      const Value rows = b_.binary(Op::Mul, id, query(size, axis));
      id = add(rows, (this->*idOn)(axis));
    }
    return id;
  }

  /// `beyond` is the answer for a fourth dimension.
  template <class Answer>
  Value byAxis(i64 beyond, Answer answer) {
    if (const u64 axis = constantArgument(0).value_or(-1); axis < 3) return answer(axis);
    Value result = b_.constant(call_.result, beyond);
    for (unsigned axis = 0; axis < 3; ++axis) {
      const Value isAsked = b_.append({.op = Op::ICmp,
                                       .aux = static_cast<u8>(Cond::Eq),
                                       .type = kI1,
                                       .args = {call_.arguments[0], b_.constant(kI32, axis)}});
      result = b_.select(isAsked, answer(axis), result);
    }
    return result;
  }

  Builder& b_;
  const GpuCall& call_;
};

}  // namespace

std::optional<Value> expandOpenClBuiltin(Builder& builder, Module& module, const GpuCall& call) {
  std::size_t length = 0;
  const std::string_view rest(std::from_chars(call.name.begin() + 2, call.name.end(), length).ptr,
                              call.name.end());
  if (length >= rest.size()) return {};
  const std::string_view name = rest.substr(0, length);
  // libclc's asynchronous copies are done at once, and its name for the wait is not the one that clang calls.
  const bool isBarrier = name == "barrier" || name == "work_group_barrier" || name == "wait_group_events";
  const bool isFence = name == "mem_fence" || name == "read_mem_fence" || name == "write_mem_fence" ||
                       name == "atomic_work_item_fence";
  const bool isAtomic = name.starts_with("atomic_") || name.starts_with("atom_");
  const bool isCandidate = isBarrier || isFence || isAtomic || name.starts_with("get_");
  if (!isCandidate || !isKernelCode(module)) return {};

  Expansion expansion(builder, call);
  if (isBarrier || isFence) {
    if (!call.result.isVoid()) return {};
    return isBarrier ? builder.intrinsic(Barrier, kVoid, {}) : expansion.fence(0);
  }
  if (!isAtomic) return expansion.workItemFunction(name);
  return expansion.atomicFunction(name.substr(name.find('_') + 1), rest.substr(length), module.types);
}

std::optional<Value> expandComposite(Builder& builder, const Module& module, const GpuCall& call) {
  Expansion expansion(builder, call);
  const auto is = [&](std::string_view start) { return call.name.starts_with(start); };
  if (is("amdgcn.s.waitcnt")) return expansion.fence(kWithinGroup);
  if (is("amdgcn.icmp") || is("amdgcn.fcmp")) return expansion.compareLanes(is("amdgcn.fcmp"));
  if (is("amdgcn.mov.dpp")) {
    std::vector arguments{builder.undef(call.result)};
    arguments.insert(arguments.end(), call.arguments.begin(), call.arguments.end());
    return builder.intrinsic(ShiftLanes, call.result, arguments);
  }
  if (is("frexp")) {
    if (call.result.kind() != Type::Kind::Struct || module.types[call.result].count != 2) return {};
    Value pair = builder.poison(call.result);
    for (const u32 i : {0, 1}) {
      const Value part = builder.intrinsic(i == 0 ? FrexpMantissa : FrexpExponent,
                                           module.types[call.result].members[i], call.arguments);
      pair = builder.insertValue(pair, part, i);
    }
    return pair;
  }
  if (call.arguments.size() < 2) return {};
  const auto has = [&](std::string_view part) { return call.name.find(part) != std::string_view::npos; };
  const AtomicOp op = has(".inc")    ? AtomicOp::UIncWrap
                      : has(".dec")  ? AtomicOp::UDecWrap
                      : has(".fmin") ? AtomicOp::FMin
                      : has(".fmax") ? AtomicOp::FMax
                                     : AtomicOp::FAdd;
  // The third argument, if any, is LLVM's number for the ordering.
  const bool orders = expansion.constantArgument(2).value_or(0) > 2;
  return expansion.update(op, call.arguments[1], orders ? Ordering::SeqCst : Ordering::Monotonic);
}

}  // namespace lockstep::text
