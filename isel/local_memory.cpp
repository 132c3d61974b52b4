#include "isel/local_memory.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

bool widensLocalPointer(const Inst& inst) { return inst.op == Op::AddrSpaceCast && inst.imm == kLocalSpace; }

}  // namespace

void LocalLayout::reset(bool isKernel) {
  isKernel_ = isKernel;
  size_ = 0;
  addresses_.clear();
}

u32 LocalLayout::addressOf(const Inst& global) {
  const ir::Global& variable = globals_[global.imm];
  if (global.space != kLocalSpace) unsupported(cat('@', variable.name, " in address space ", global.space));
  const auto [entry, isNew] = addresses_.try_emplace(global.imm);
  if (isNew) {
    const ir::Module& module = globals_.moduleOf(global.imm);
    const Op contents = module.constants[variable.initializer].op;
    if (!isKernel_ || variable.kind != ir::Global::Kind::Variable)
      unsupported(cat("the local memory @", variable.name, " outside a kernel"));
    if (contents != Op::Undef && contents != Op::Poison)
      unsupported(cat("the local memory @", variable.name,
                      variable.defined ? " with an initial value" : " without a size"));
    const ir::TypeLayout layout(layout_, module.types);
    const bool isNatural = variable.alignLog2 == ir::kNaturalAlign;
    const u64 start =
        alignUp(size_, isNatural ? layout.alignment(variable.valueType) : u64{1} << variable.alignLog2);
    const u64 end = start + layout.allocSize(variable.valueType);
    if (end > limit_) unsupported(cat("more than ", limit_, " bytes of local memory"));
    entry->second = start;
    size_ = end;
  }
  return entry->second + global.constant();
}

bool makesLocalPointersGeneric(const ir::Function& function) {
  return std::ranges::any_of(function.insts, widensLocalPointer);
}

void GenericDispatcher::visit(Value value, const Inst& inst) {
  if (widensLocalPointer(inst)) return define(value, toGeneric(get(inst.args[0])));
  if ((inst.op != Op::Load && inst.op != Op::Store) || inst.space != kGenericSpace ||
      source()[inst.args[0]].block == kNone)
    return Rewriter::visit(value, inst);

  const Inst global = translated(inst);
  Inst local = global;
  local.space = kLocalSpace;
  local.args[0] = toLocal(global.args[0]);
  const Value test = isLocal(global.args[0]);
  if (f_.isConstant(test)) return define(value, f_.keep(f_.isZero(test) ? global : local));

  ir::Builder& builder = f_.builder();
  const std::array arms{builder.addBlock(), builder.addBlock()};
  const ir::BlockId after = builder.addBlock();
  builder.condBr(test, arms[0], arms[1]);
  std::array<Value, 2> results{};
  for (unsigned arm = 0; arm < 2; ++arm) {
    builder.setBlock(arms[arm]);
    results[arm] = f_.keep(arm == 0 ? local : global);
    builder.br(after);
  }
  builder.setBlock(after);
  if (inst.op == Op::Store) return;
  define(value, f_.phi(inst.type));
  builder.setIncoming(get(value), results, arms);
}

}  // namespace lockstep::isel
