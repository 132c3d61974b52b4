#include "jit/ir/verifier.h"

#include <algorithm>

#include "jit/ir/type_rules.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::ir {

void Verifier::noteNewTypes() {
  const auto isSized = [&](Type type) {
    return type.kind() >= Type::Kind::Array ? bool{sized_[type.tableIndex()]} : !type.isVoid();
  };
  while (sized_.size() < module_.types.all().size()) {
    const CompositeType& type = module_.types.all()[sized_.size()];
    sized_.push_back(type.kind != Type::Kind::Opaque && std::ranges::all_of(type.members, isSized));
  }
}

std::optional<Complaint> Verifier::checkFunction(const Function& function) {
  noteNewTypes();
  return complaintOf([&] {
    require(function.hasBody(), kNoValue, "a function's body needs at least one block");
    TypeRules(module_, sized_, function, &function).checkAll();
    for (const Parameter& param : function.params) {
      require(index(param.value) < function.insts.size() && function[param.value].op == Op::Param, kNoValue,
              "a parameter has no value");
    }
    flow_.checkBlocks(function);
    checkLandingPads(function);
    flow_.checkValues(function);
  });
}

void Verifier::checkLandingPads(const Function& function) {
  const auto firstAfterPhis = [&](BlockId block) {
    return *std::ranges::find_if(function.instsOf(block), [&](Value v) { return function[v].op != Op::Phi; });
  };
  const bool hasPads = function.personality != kNoValue;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    const Value last = function.instsOf(block).back();
    const bool invokes = function[last].op == Op::Invoke;
    if (!invokes && !hasPads) continue;
    const std::span<const BlockId> targets = function.successors(block);
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const bool lands = function[firstAfterPhis(targets[i])].op == Op::LandingPad;
      require(lands == (invokes && i == 1), last,
              lands ? "only an invoke's unwinding may reach a landing pad"
                    : "the block that an invoke unwinds to must start with a landing pad");
    }
    for (const Value value : function.instsOf(block)) {
      require(function[value].op != Op::LandingPad || (block != 0 && value == firstAfterPhis(block)), value,
              "a landing pad must start a block that an invoke unwinds to");
    }
  }
}

std::optional<Complaint> Verifier::checkConstants() {
  noteNewTypes();
  return complaintOf([&] {
    require(module_.constants.blocks.empty(), kNoValue, "constants have no blocks");
    TypeRules(module_, sized_, module_.constants, nullptr).checkAll();
  });
}

std::optional<Complaint> Verifier::checkGlobal(GlobalId id) {
  noteNewTypes();
  const Global& global = module_.globals[id];
  if (!global.unsupported.empty()) return std::nullopt;
  return complaintOf([&] {
    const TypeRules rules(module_, sized_, module_.constants, nullptr);
    if (global.kind == Global::Kind::Function) {
      require(global.function < module_.functions.size() && module_.functionOf(id).global == id, kNoValue,
              "this global has no function");
      const Function& function = module_.functionOf(id);
      if (global.defined && !function.resultType.isVoid()) rules.requireSized(function.resultType);
      rules.checkAttributes(function.resultAttributes, function.resultType);
      for (const Parameter& param : function.params) rules.checkAttributes(param.attributes, param.type);
      require(function.callConv != CallConv::Kernel || function.resultType.isVoid(), kNoValue,
              "a kernel must return void");
      return;
    }
    if (!global.defined) return;
    require(global.initializer != kNoValue && index(global.initializer) < module_.constants.insts.size(),
            kNoValue, "this definition has no value");
    if (global.kind == Global::Kind::Alias) return checkAlias(id);
    require(module_.constants.typeOf(global.initializer) == global.valueType, kNoValue,
            "the initializer does not have the variable's type");
  });
}

void Verifier::checkAlias(GlobalId id) {
  const Body& constants = module_.constants;
  require(
      constants.typeOf(module_.globals[id].initializer) == Type::pointer(module_.globals[id].addressSpace),
      kNoValue, "an alias needs a pointer");
  std::vector<Value> pending{module_.globals[id].initializer};
  for (unsigned steps = 0; !pending.empty(); ++steps) {
    require(steps <= kMaxNesting, kNoValue, "this alias leads back to itself, or through too many others");
    const Inst& inst = constants[pending.back()];
    pending.pop_back();
    for (const Value operand : constants.operands(inst)) pending.push_back(operand);
    if (inst.op != Op::Global) continue;
    const Global& target = module_.globals[inst.imm];
    if (target.kind == Global::Kind::Alias && index(target.initializer) < constants.insts.size()) {
      pending.push_back(target.initializer);
    }
  }
}

std::optional<Error> verify(const Module& module) {
  Verifier verifier(module);
  if (std::optional<Complaint> complaint = verifier.checkConstants()) {
    return Error(Error::Kind::BadInput, cat("in a constant: ", complaint->cause));
  }
  for (GlobalId id = 0; id < module.globals.size(); ++id) {
    const Global& global = module.globals[id];
    std::optional<Complaint> complaint = verifier.checkGlobal(id);
    if (!complaint && global.kind == Global::Kind::Function && global.defined && global.unsupported.empty()) {
      complaint = verifier.checkFunction(module.functionOf(id));
    }
    if (complaint) return Error(Error::Kind::BadInput, cat("in @", global.name, ": ", complaint->cause));
  }
  return std::nullopt;
}

}  // namespace lockstep::ir
