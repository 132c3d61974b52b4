#include "isel/lower/exceptions.h"

#include <algorithm>

#include "isel/legalise/library_calls.h"
#include "jit/library/library.h"
#include "jit/opt/pointers.h"
#include "jit/support/failure.h"

namespace lockstep::isel::lower {

/// kNone for null.
ir::GlobalId Exceptions::namedGlobal(Value constant) const {
  while (c_.source()[constant].op == Op::Bitcast) constant = c_.source()[constant].args[0];
  const Inst& inst = c_.source()[constant];
  if (equalsConstant(inst, 0)) return kNone;
  if (inst.op != Op::Global) unsupported("an exception's type or a personality that is not a global");
  return c_.firstGlobal +
         (c_.environment.linking != ir::Linking::InMemory ? inst.imm : resolveAliases(c_.module, inst.imm));
}

u32 Exceptions::typeId(Value constant) {
  const ir::GlobalId id = constant != ir::kNoValue ? namedGlobal(constant) : kNone;
  std::vector<ir::GlobalId>& types = f_.function().handlers.types;
  const u32 position = std::ranges::find(types, id) - types.begin();
  if (position == types.size()) types.push_back(id);
  return position + 1;
}

Value Exceptions::slot() {
  if (slot_ == ir::kNoValue) slot_ = f_.addSlot({16, 3});
  return slot_;
}

void Exceptions::lowerInvoke(bool mayUnwind) {
  const std::span<const BlockId> targets = c_.successors();
  if (!c_.environment.hasUnwinding && c_.environment.usesSystemLinker())
    unsupported("exceptions in an object for this target");
  if (!mayUnwind) return c_.jumpTo(targets[0]);
  const Inst& landing = c_.source()[*std::ranges::find_if(
      c_.source().instsOf(targets[1]), [&](Value value) { return c_.source()[value].op == Op::LandingPad; })];
  ir::Handlers::Pad pad{.cleansUp = landing.aux != 0};
  for (const Value operand : c_.source().operands(landing)) {
    const Inst& given = c_.source()[operand];
    ir::Handlers::Clause& clause = pad.clauses.emplace_back();
    clause.isFilter = given.type.isAggregate();
    if (!clause.isFilter) {
      clause.types.push_back(typeId(operand));
    } else if (given.op == Op::Aggregate) {
      for (const Value type : c_.source().operands(given)) clause.types.push_back(typeId(type));
    } else if (c_.module.types[given.type].count != 0) {
      clause.types.push_back(typeId(ir::kNoValue));
    }
  }
  ir::Handlers& handlers = f_.function().handlers;
  handlers.personality = namedGlobal(c_.source().personality);
  if (handlers.personality == kNone) unsupported("a null personality");
  handlers.pads.push_back(std::move(pad));
  const Inst unwinds{.op = Op::Unwinds, .args = {slot()}, .imm = static_cast<u32>(handlers.pads.size() - 1)};
  f_.builder().terminate(unwinds, std::array{c_.edgeTo(targets[0]), c_.edgeTo(targets[1])});
}

void Exceptions::lowerLandingPad(Value value) {
  const Value exception = f_.load(f_.legality().addressType(), {slot(), 0, 3});
  c_.define(value, std::array{exception, f_.load(ir::kI32, {slot(), 8, 3})});
}

void Exceptions::lowerResume(const Inst& inst) {
  if (c_.environment.hasUnwinding) {
    const Value exception = c_.parts(inst.args[0])[0];
    callRoutine(f_, library::support("_Unwind_Resume"), ir::kVoid, {&exception, 1});
  }
  f_.builder().unreachable();
}

}  // namespace lockstep::isel::lower
