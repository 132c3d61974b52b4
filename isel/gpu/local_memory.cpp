#include "isel/gpu/local_memory.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/kernel_abi.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {

using ir::Op;

void checkGpuVariable(const Globals& globals, ir::GlobalId id) {
  const ir::Global& variable = globals[id];
  const ir::Body& constants = globals.moduleOf(id).constants;
  if (variable.kind != ir::Global::Kind::Variable) return;
  const bool isHookList = variable.name == "llvm.global_ctors" || variable.name == "llvm.global_dtors";
  const auto isApart = [](ir::Type pointer) {
    return pointer.addressSpace() == kLocalSpace || pointer.addressSpace() == kPrivateSpace;
  };
  for (std::vector work{variable.initializer}; !work.empty();) {
    const ir::Inst& inst = constants[work.back()];
    work.pop_back();
    if (inst.op == Op::Global && isHookList) unsupported("a constructor or destructor on a GPU");
    if ((inst.op == Op::Global && inst.type.addressSpace() == kLocalSpace) ||
        (inst.op == Op::AddrSpaceCast && (isApart(inst.type) || isApart(constants.typeOf(inst.args[0])))))
      unsupported("an address in private or local memory, in an initializer");
    std::ranges::copy(constants.operands(inst), std::back_inserter(work));
  }
}

void LocalLayout::place(const ir::Function& function, std::span<const ir::GlobalId> shared) {
  constexpr u32 kDynamicAlignment = 16;
  // LLVM's own layout of local memory leaves this attribute, and code may then use plain addresses below it.
  size_ = numberOf(globals_.functionOf(function.global), ir::Attr::AmdgpuLdsSize, 0);
  if (size_ > limit_) unsupported(cat("more than ", limit_, " bytes of local memory"));
  if (size_ != 0 && !shared.empty())
    unsupported("\"amdgpu-lds-size\" beside the local variables of a callee");
  addresses_.clear();
  knowsEnd_ = function.callConv == ir::CallConv::Kernel;
  for (const ir::GlobalId id : shared) add(id);
  bool isDynamic = false;
  for (const ir::Inst& inst : function.insts) {
    if (inst.op != Op::Global || inst.space != kLocalSpace) continue;
    isDynamic |= !globals_[inst.imm].defined;
    add(inst.imm);
  }
  if (isDynamic) size_ = alignUp(size_, kDynamicAlignment);
}

void LocalLayout::add(ir::GlobalId id) {
  const ir::Global& variable = globals_[id];
  if (variable.kind != ir::Global::Kind::Variable || !addresses_.try_emplace(id, kNone).second ||
      !variable.defined)
    return;
  const ir::TypeLayout layout(layout_, globals_.moduleOf(id).types);
  const bool isNatural = variable.alignLog2 == ir::kNaturalAlign;
  const u64 start =
      alignUp(size_, isNatural ? layout.alignment(variable.valueType) : u64{1} << variable.alignLog2);
  const u64 end = start + layout.allocSize(variable.valueType);
  if (end > limit_) unsupported(cat("more than ", limit_, " bytes of local memory"));
  addresses_[id] = start;
  size_ = end;
}

std::vector<LocalVariable> LocalLayout::variables() const {
  std::vector<LocalVariable> all;
  all.reserve(addresses_.size());
  for (const auto& [id, address] : addresses_) all.push_back({globals_[id].name, std::min(address, size_)});
  return all;
}

u32 LocalLayout::addressOf(const ir::Inst& global) const {
  const ir::Global& variable = globals_[global.imm];
  if (global.space != kLocalSpace || variable.kind != ir::Global::Kind::Variable)
    unsupported(cat('@', variable.name, " in address space ", global.space));
  if (!variable.defined) {
    if (!knowsEnd_)
      unsupported(cat("the local memory @", variable.name, " without a size, outside a kernel"));
    return size_ + global.constant();
  }
  const Op contents = globals_.moduleOf(global.imm).constants[variable.initializer].op;
  if (contents != Op::Undef && contents != Op::Poison)
    unsupported(cat("the local memory @", variable.name, " with an initial value"));
  return addresses_.at(global.imm) + global.constant();
}

}  // namespace lockstep::isel
