#include "jit/opt/analysis/triage.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/intrinsics.h"

namespace lockstep::opt {
namespace {

using namespace ir;

/// One call of a callee so small is worth optimising a caller so large.
constexpr std::size_t kSmallCallee = 24;
constexpr std::size_t kSizeForSmallCall = 256;
/// Lowering folds and numbers values within each block, which is enough for a function like this.
constexpr std::size_t kMaxPlainBlocks = 3;
constexpr std::size_t kMaxPlainSize = 32;
constexpr std::size_t kMaxSerialLoop = 32;

/// Whether some alloca is loaded from, and has only accesses at constant offsets.
bool hasScalarVariable(const Function& function) {
  enum : u8 { kLoaded = 1, kEscapes = 2 };
  std::vector<Value> bases(function.insts.size());
  std::vector<u8> uses(function.insts.size());
  for (const Value value : function.order) {
    const Inst& inst = function[value];
    const std::span<const Value> operands = function.operands(inst);
    if (inst.op == Op::Alloca) bases[index(value)] = value;
    const bool isTransfer = inst.op == Op::Intrinsic && intrinsicOf(inst) >= Intrinsic::Memcpy &&
                            intrinsicOf(inst) <= Intrinsic::LifetimeEnd;
    const bool isAccess = (inst.op == Op::Load || inst.op == Op::Store) && !inst.has(kVolatile);
    const bool isOffset =
        (inst.op == Op::Gep || inst.op == Op::Bitcast) &&
        std::ranges::all_of(operands.subspan(1), [&](Value it) { return function[it].op == Op::Const; });
    if (isOffset) bases[index(value)] = bases[index(operands[0])];
    if (inst.op == Op::Load) uses[index(bases[index(operands[0])])] |= kLoaded;
    if (isTransfer || isOffset) continue;
    for (const Value operand : operands.subspan(isAccess ? 1 : 0))
      uses[index(bases[index(operand)])] |= kEscapes;
  }
  return std::find(uses.begin() + 1, uses.end(), kLoaded) != uses.end();
}

/// Front ends leave these for LLVM's optimiser to infer.
bool hasPassedLlvm(const Module& module, const Function& function) {
  return module.globals[function.global].hasLocalUnnamedAddress || function.attrs.has(Attr::Nofree) ||
         function.attrs.has(Attr::Nosync);
}

/// A loop of one block gains nothing if all of it varies, its counters are wide, and it cannot run in lanes.
bool isSerialLoop(const Function& function, BlockId block) {
  const auto varies = [&](Value value) { return function[value].block == block; };
  const std::span<const Value> values = function.instsOf(block);
  if (values.size() > kMaxSerialLoop) return false;
  bool isSerial = false;
  for (const Value value : values) {
    const Inst& inst = function[value];
    if (std::ranges::none_of(function.operands(inst), varies) || inst.op == Op::Store) return false;
    if (inst.op != Op::Phi) continue;
    unsigned uses = 0;
    bool counts = false;
    for (const Value user : values) {
      if (std::ranges::count(function.operands(function[user]), value) == 0) continue;
      ++uses;
      counts = counts || function[user].op == Op::Add || function[user].op == Op::Sub ||
               function[user].op == Op::Gep;
    }
    if (counts && inst.type.isInt() && inst.type.bits() < 64) return false;
    isSerial = isSerial || (uses > 1 && !counts);
  }
  return isSerial;
}

/// What is worth a look in IR that may never have been optimised.
bool hasLoopsOrRedundancy(const Function& function) {
  if (function.blocks.size() > kMaxPlainBlocks) return true;
  std::vector<bool> isAccessed(function.insts.size());
  for (const Value value : function.order) {
    const Inst& inst = function[value];
    if (inst.op == Op::Load || inst.op == Op::Store) {
      if (isAccessed[index(inst.args[0])]) return true;
      isAccessed[index(inst.args[0])] = true;
    } else if (inst.op == Op::Phi) {
      if (std::ranges::all_of(function.operands(inst),
                              [&](Value it) { return function[it].op == Op::Const; }))
        return true;
    } else if (hasTrait(inst.op, kTerminator)) {
      for (const BlockId target : function.successors(inst.block)) {
        if (target < inst.block || (target == inst.block && !isSerialLoop(function, target))) return true;
      }
    }
  }
  return function.order.size() > kMaxPlainSize;
}

}  // namespace

bool looksUnoptimised(const Module& module, const Function& function) {
  bool hasAllocas = false;
  bool hasTailCalls = false;
  bool callsDefinitions = false;
  bool isOptimised = hasPassedLlvm(module, function);
  std::size_t smallCalls = 0;
  std::size_t weighedCalls = 0;
  for (const Inst& inst : function.insts) {
    hasAllocas = hasAllocas || inst.op == Op::Alloca;
    if (inst.op != Op::Call) continue;
    const Inst& target = function[function.operands(inst)[0]];
    const bool isDefined = target.op == Op::Global && module.globals[target.imm].defined &&
                           module.globals[target.imm].function != kNone;
    hasTailCalls =
        hasTailCalls || (inst.has(kTailCall) && !inst.has(kMustTailCall) && target.imm != function.global);
    if (!isDefined || inst.has(kNoInlineCall)) continue;
    const Function& callee = module.functionOf(target.imm);
    // LLVM changes a convention only when it has all the callers.
    const bool isWeighed = module.globals[target.imm].isLocal() && callee.callConv == CallConv::Fast;
    isOptimised = isOptimised || (isWeighed && hasPassedLlvm(module, callee));
    if (callee.attrs.has(Attr::NoInline)) continue;
    callsDefinitions = true;
    if (callee.hasBody() && callee.order.size() <= kSmallCallee && !callee.attrs.has(Attr::Noreturn) &&
        !callee.attrs.has(Attr::Cold) && !callee.variadic)
      ++(isWeighed ? weighedCalls : smallCalls);
  }
  if (!isOptimised) smallCalls += weighedCalls;
  if (smallCalls * kSizeForSmallCall >= function.order.size() || (hasAllocas && hasScalarVariable(function)))
    return true;
  return !hasTailCalls && !isOptimised && (callsDefinitions || hasLoopsOrRedundancy(function));
}

}  // namespace lockstep::opt
