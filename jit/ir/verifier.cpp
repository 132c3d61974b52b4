#include "jit/ir/verifier.h"

#include <algorithm>

#include "jit/ir/type_rules.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::ir {
namespace {

template <class Check>
std::optional<Complaint> complaintOf(const Check& check) {
  try {
    check();
    return std::nullopt;
  } catch (Failure& failure) {
    if (!failure.position) throw;
    return Complaint{static_cast<Value>(*failure.position), std::move(failure.error.cause)};
  }
}

[[noreturn]] void fail(Value value, const char* cause) { badInputAt(index(value), cause); }

void require(bool holds, Value value, const char* cause) {
  if (!holds) fail(value, cause);
}

}  // namespace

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
    checkBlocks(function);
    checkLandingPads(function);
    findEdges(function);
    cfg_.compute(function);
    cfg_.computeDominators();
    checkDominance(function);
  });
}

void Verifier::checkBlocks(const Function& function) {
  std::size_t placed = 0;
  marks_.assign(function.blocks.size(), 0);
  for (u32 i = 1; i < function.insts.size(); ++i) {
    const Inst& inst = function.insts[i];
    placed += inst.block != kNone ? 1 : 0;
    if (!hasTrait(inst.op, kTerminator)) continue;
    require(marks_[inst.block]++ == 0, Value{i}, "a block has two terminators");
  }
  require(std::ranges::count(marks_, 0U) == 0, kNoValue, "a block has no terminator");
  require(placed == function.order.size(), kNoValue, "the body is not sealed");
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    const Value terminator = function.instsOf(block).back();
    for (const BlockId next : function.successors(block)) {
      require(next < function.blocks.size(), terminator, "a successor does not exist");
      require(next != 0, terminator, "nothing may branch to the entry block");
    }
  }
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

void Verifier::findEdges(const Function& function) {
  const u32 count = function.blocks.size();
  firstEdge_.assign(count + 1, 0);
  for (BlockId block = 0; block < count; ++block) {
    for (const BlockId next : function.successors(block)) ++firstEdge_[next];
  }
  for (BlockId block = 0; block < count; ++block) firstEdge_[block + 1] += firstEdge_[block];
  sources_.resize(firstEdge_[count]);
  for (BlockId block = 0; block < count; ++block) {
    for (const BlockId next : function.successors(block)) sources_[--firstEdge_[next]] = block;
  }
  marks_.assign(count, 0);
}

void Verifier::checkPhi(const Function& function, Value phi) {
  const Inst& inst = function[phi];
  const std::span<const Value> values = function.operands(inst);
  require(index(inst.args[2]) + values.size() <= function.blockLists.size(), phi, "blocks are missing");
  const std::span<const BlockId> blocks = function.incomingBlocks(inst);

  const u32 awaited = 2 * index(phi);
  const u32 seen = awaited + 1;
  std::size_t predecessors = 0;
  for (u32 edge = firstEdge_[inst.block]; edge < firstEdge_[inst.block + 1]; ++edge) {
    predecessors += marks_[sources_[edge]] != awaited ? 1 : 0;
    marks_[sources_[edge]] = awaited;
  }
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const BlockId source = blocks[i];
    require(source < marks_.size() && marks_[source] != seen, phi,
            "this phi names a block twice, or a missing one");
    require(marks_[source] == awaited, phi, "this phi names a block that does not branch here");
    marks_[source] = seen;
    const BlockId home = function[values[i]].block;
    require(
        home == kNone || !cfg_.reachable(source) || (cfg_.reachable(home) && cfg_.dominates(home, source)),
        phi, "a value of this phi is not defined on every path to the block that it comes from");
  }
  require(blocks.size() == predecessors, phi, "this phi lacks a value for a block that branches here");
}

void Verifier::checkDominance(const Function& function) {
  for (u32 i = 1; i < function.insts.size(); ++i) {
    const Inst& inst = function.insts[i];
    const Value user{i};
    if (inst.op == Op::Phi) {
      checkPhi(function, user);
      continue;
    }
    if (inst.block == kNone || !cfg_.reachable(inst.block)) continue;
    for (const Value operand : function.operands(inst)) {
      const Inst& definition = function[operand];
      if (definition.block == inst.block) {
        require(operand < user || definition.op == Op::Phi || hasTrait(inst.op, kTerminator), user,
                "an operand is used before it is defined");
      } else if (definition.block != kNone) {
        require(cfg_.reachable(definition.block) && cfg_.dominates(definition.block, inst.block), user,
                "an operand is not defined on every path to this instruction");
      }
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
