// invoke, landingpad and resume. The unwinder leaves an exception and its selector in one slot of the frame,
// so a landing pad is two loads, and no later pass knows of it.
#include <algorithm>
#include <utility>

#include "isel/lower/lowering.h"
#include "jit/library/library.h"
#include "jit/opt/pointers.h"
#include "jit/support/failure.h"

namespace lockstep::isel::lower {

/// kNone for null.
ir::GlobalId Lowering::namedGlobal(Value constant) const {
  while (source()[constant].op == Op::Bitcast) constant = source()[constant].args[0];
  const Inst& inst = source()[constant];
  if (equalsConstant(inst, 0)) return kNone;
  if (inst.op != Op::Global) unsupported("an exception's type or a personality that is not a global");
  return firstGlobal_ +
         (f_.traits().linking != ir::Linking::InMemory ? inst.imm : resolveAliases(module_, inst.imm));
}

/// The selector that a landing pad gets for this type. kNoValue stands for null.
u32 Lowering::typeId(Value constant) {
  const ir::GlobalId id = constant != ir::kNoValue ? namedGlobal(constant) : kNone;
  std::vector<ir::GlobalId>& types = f_.function().handlers.types;
  const u32 position = std::ranges::find(types, id) - types.begin();
  if (position == types.size()) types.push_back(id);
  return position + 1;
}

Value Lowering::exceptionSlot() {
  if (exceptionSlot_ == ir::kNoValue) exceptionSlot_ = f_.addSlot({16, 3});
  return exceptionSlot_;
}

void Lowering::lowerInvoke() {
  const std::span<const BlockId> targets = successors();
  if (const Traits& traits = f_.traits();
      !traits.hasUnwinding && !traits.isGpu && traits.linking != ir::Linking::InMemory)
    unsupported("exceptions in an object for this target");
  if (!std::exchange(mayUnwind_, false)) return jumpTo(targets[0]);
  const Inst& landing = source()[*std::ranges::find_if(
      source().instsOf(targets[1]), [&](Value value) { return source()[value].op == Op::LandingPad; })];
  ir::Handlers::Pad pad{.cleansUp = landing.aux != 0};
  for (const Value operand : source().operands(landing)) {
    const Inst& given = source()[operand];
    ir::Handlers::Clause& clause = pad.clauses.emplace_back();
    clause.isFilter = given.type.isAggregate();
    if (!clause.isFilter) {
      clause.types.push_back(typeId(operand));
    } else if (given.op == Op::Aggregate) {
      for (const Value type : source().operands(given)) clause.types.push_back(typeId(type));
    } else if (module_.types[given.type].count != 0) {
      clause.types.push_back(typeId(ir::kNoValue));
    }
  }
  ir::Handlers& handlers = f_.function().handlers;
  handlers.personality = namedGlobal(source().personality);
  if (handlers.personality == kNone) unsupported("a null personality");
  handlers.pads.push_back(std::move(pad));
  const Inst unwinds{
      .op = Op::Unwinds, .args = {exceptionSlot()}, .imm = static_cast<u32>(handlers.pads.size() - 1)};
  f_.builder().terminate(unwinds, std::array{edgeTo(targets[0]), edgeTo(targets[1])});
}

void Lowering::lowerLandingPad(Value value) {
  const Value exception = f_.load(f_.traits().addressType(), {exceptionSlot(), 0, 3});
  define(value, std::array{exception, f_.load(ir::kI32, {exceptionSlot(), 8, 3})});
}

void Lowering::lowerResume(const Inst& inst) {
  if (f_.traits().hasUnwinding) {
    const Value exception = parts(inst.args[0])[0];
    f_.callRoutine(library::support("_Unwind_Resume"), ir::kVoid, {&exception, 1});
  }
  f_.builder().unreachable();
}

}  // namespace lockstep::isel::lower
