// OpenCL's built-in functions, as calls that no library was linked to. Each is an instruction or an
// intrinsic.
#include <algorithm>
#include <charconv>

#include "jit/ir/kernel_abi.h"
#include "jit/upgrade/calls.h"

namespace lockstep::upgrade {
namespace {

using namespace ir;
using enum Intrinsic;

bool isKernelCode(const Module& module) {
  const std::string_view triple = module.triple;
  return triple.starts_with("amdgcn") || triple.starts_with("r600") || triple.starts_with("spir") ||
         std::ranges::count(module.functions, CallConv::Kernel, &Function::callConv) != 0;
}

constexpr std::pair<std::string_view, Intrinsic> kWorkItemFunctions[] = {
    {"get_work_dim", Dimensions},
    {"get_global_id", GetGlobalId},
    {"get_local_id", GetLocalId},
    {"get_group_id", GetGroupId},
    {"get_local_size", GetLocalSize},
    {"get_enqueued_local_size", GetLocalSize},
    {"get_num_groups", GetGroupCount},
    {"get_global_size", GetGlobalSize},
    {"get_global_offset", GetGlobalOffset},
    {"get_local_linear_id", GetLocalLinearId},
    {"get_global_linear_id", GetGlobalLinearId}};

std::optional<Value> workItemFunction(std::string_view name, const Call& call) {
  const auto* row =
      std::ranges::find(kWorkItemFunctions, name, &std::pair<std::string_view, Intrinsic>::first);
  if (row == std::end(kWorkItemFunctions) || !call.result.isInt() || call.result.isVector() ||
      call.result.bits() < 32)
    return {};
  const AxisQuery* query = axisQueryOf(row->second);
  if (call.types != std::vector(query ? 1 : 0, kI32)) return {};
  // For a known axis, most are another name for an intrinsic that llc knows too.
  const u64 axis = call.constantAt(0).value_or(-1);
  const Intrinsic id = query && query->id != GetGlobalId && axis < 3 ? onAxis(query->onX, axis) : row->second;
  if (info(id).signature != "w:") return call.builder.intrinsic(id, call.result, call.arguments);
  const Value word = call.builder.intrinsic(id, kI32, {});
  return call.result == kI32 ? word : call.builder.unary(Op::ZExt, call.result, word);
}

class Atomics {
 public:
  explicit Atomics(const Call& call) : b_(call.builder), call_(call) {}

  /// `name` is what follows `atomic_` or `atom_`, and `signature` the mangled parameters.
  std::optional<Value> respell(std::string_view name, std::string_view signature) {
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
                                 .type = call_.module.types.structure({word, kI1}),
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

 private:
  Value update(AtomicOp op, Value operand, Ordering ordering) {
    return access(
        {.op = Op::AtomicRmw, .type = call_.result, .args = {kNoValue, operand}, .imm = static_cast<u32>(op)},
        ordering);
  }

  Value access(Inst inst, Ordering ordering) {
    inst.aux = static_cast<u8>(ordering);
    inst.args[0] = call_.arguments[0];
    return b_.append(inst);
  }

  Builder& b_;
  const Call& call_;
};

}  // namespace

std::optional<Value> respellOpenCl(const Call& call) {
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
  if (!isCandidate || !isKernelCode(call.module)) return {};

  if (isBarrier || isFence) {
    if (!call.result.isVoid()) return {};
    return isBarrier ? call.builder.intrinsic(Barrier, kVoid, {})
                     : call.builder.append({.op = Op::Fence, .aux = static_cast<u8>(Ordering::AcqRel)});
  }
  if (!isAtomic) return workItemFunction(name, call);
  return Atomics(call).respell(name.substr(name.find('_') + 1), rest.substr(length));
}

}  // namespace lockstep::upgrade
