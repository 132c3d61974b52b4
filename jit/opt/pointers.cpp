#include "jit/opt/pointers.h"

#include <algorithm>

#include "jit/ir/intrinsics.h"

namespace lockstep::opt {
namespace {

using namespace ir;

bool onlyAccesses(const Inst& user, std::size_t operand) {
  if (user.op == Op::Load || user.op == Op::Store) return operand == 0;
  if (user.op != Op::Intrinsic) return false;
  const Intrinsic id = intrinsicOf(user);
  return id == Intrinsic::Memcpy || id == Intrinsic::Memmove || id == Intrinsic::Memset ||
         id == Intrinsic::LifetimeStart || id == Intrinsic::LifetimeEnd;
}

}  // namespace

GlobalId resolveAliases(const Module& module, GlobalId id) {
  for (unsigned depth = 0; depth < kMaxNesting; ++depth) {
    const Global& global = module.globals[id];
    if (global.kind != Global::Kind::Alias || global.isIfunc ||
        module.constants[global.initializer].op != Op::Global)
      break;
    id = module.constants[global.initializer].imm;
  }
  return id;
}

bool escapes(const Body& function, const Inst& alloca) {
  std::vector<bool> pointsInto(function.insts.size());
  pointsInto[&alloca - function.insts.data()] = true;
  // A use may come before its definition in the list.
  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t user = 0; user < function.insts.size(); ++user) {
      const Inst& inst = function.insts[user];
      const std::span<const Value> operands = function.operands(inst);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        if (!pointsInto[index(operands[i])] || onlyAccesses(inst, i)) continue;
        if (inst.op != Op::Gep && inst.op != Op::Bitcast) return true;
        grew = grew || !pointsInto[user];
        pointsInto[user] = true;
      }
    }
  }
  return false;
}

bool growsStack(const Function& function) {
  return std::ranges::any_of(function.insts, [&](const Inst& inst) {
    return inst.op == Op::Alloca && (inst.block != 0 || function[inst.args[0]].op != Op::Const);
  });
}

}  // namespace lockstep::opt
