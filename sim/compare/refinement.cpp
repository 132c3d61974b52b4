#include "sim/compare/refinement.h"

#include <algorithm>
#include <map>

#include "jit/ir/builder.h"
#include "jit/support/strings.h"

namespace lockstep::compare {
namespace {

using reference::Execution;
using Kind = Verdict::Kind;

/// False if an address leads to something that the other module lacks.
bool renumber(Contents& contents, const ir::Module& original, const ir::Module& other) {
  return std::ranges::all_of(contents.addresses, [&](StoredAddress& address) {
    Place& place = address.place;
    return place.kind != Place::Kind::Global ||
           (place.index = other.find(original.globals[place.index].name)) != kNone;
  });
}

bool carryOver(Case& each, const ir::Module& original, const ir::Module& other) {
  const auto carries = [&](Contents& contents) { return renumber(contents, original, other); };
  std::erase_if(each.globals, [&](std::pair<ir::GlobalId, Contents>& written) {
    const ir::Global& global = original.globals[written.first];
    written.first = other.find(global.name);
    return global.isLocal() || written.first == kNone || !carries(written.second) ||
           other.types.spell(other.globals[written.first].valueType) !=
               original.types.spell(global.valueType);
  });
  each.writtenGlobals.clear();
  for (const auto& [id, contents] : each.globals) each.writtenGlobals.push_back(id);
  each.effectsKnown = false;
  return std::ranges::all_of(each.call.arguments, carries) &&
         std::ranges::all_of(each.call.buffers, carries, &Buffer::contents) &&
         (!each.result || carries(*each.result)) &&
         std::ranges::all_of(each.buffers, [&](auto& buffer) { return carries(buffer.second.contents); });
}

std::string signatureOf(const ir::Module& module, const ir::Function& function) {
  std::string text = module.types.spell(function.resultType);
  for (const ir::Parameter& param : function.params) append(text, ", ", module.types.spell(param.type));
  return text;
}

using Variables = std::vector<std::pair<ir::GlobalId, Contents>>;

/// The reference shows only what was written, so a function copies the variable onto itself.
Variables firstValueOf(const Setting& setting, ir::GlobalId id) {
  ir::Module module = setting.module;
  const ir::Global variable = module.globals[id];
  ir::Function probe;
  ir::Builder builder(probe);
  builder.setBlock(builder.addBlock());
  const ir::Value address = builder.global(id, ir::Type::pointer(variable.addressSpace));
  const ir::Value size = builder.constant(ir::kI64, setting.layout.allocSize(variable.valueType));
  builder.intrinsic(ir::Intrinsic::Memmove, ir::kVoid,
                    std::array{address, address, size, builder.zero(ir::kI1)});
  builder.ret();
  probe.seal();
  module.addFunction("llvm.probe", std::move(probe));
  const ir::TypeLayout layout(setting.data, module.types);
  return reference::Interpreter(module, layout).run(module.functions.back(), {}).writtenGlobals;
}

}  // namespace

Plan carryOver(const Plan& plan, const ir::Module& original, const ir::Module& other) {
  const ir::Global& global = original.globals[plan.function];
  const ir::GlobalId id = other.find(global.name);
  const auto without = [&](Kind kind, std::string why) { return Plan{kNone, {}, {kind, std::move(why)}}; };
  // An optimiser may change what nothing outside can call, as its callers allow.
  if (global.isLocal()) return without(Kind::Skipped, "it is internal, so only its callers are compared");
  if (id == kNone || !other.globals[id].defined || other.globals[id].function == kNone)
    return without(Kind::Unsupported, cat(other.fileName, " does not define it"));
  if (!other.globals[id].unsupported.empty())
    return without(Kind::Unsupported, other.globals[id].unsupported);
  if (signatureOf(original, original.functionOf(plan.function)) != signatureOf(other, other.functionOf(id)))
    return without(Kind::Unsupported, cat("it has another signature in ", other.fileName));
  if (plan.cases.empty()) return {kNone, {}, plan.reference};
  Plan carried{id, plan.cases, plan.reference};
  std::erase_if(carried.cases, [&](Case& each) { return !carryOver(each, original, other); });
  return !carried.cases.empty()
             ? carried
             : without(Kind::Skipped, "it gives the address of something that only it has");
}

Verdict judgeRefinement(const Setting& setting, const Plan& plan) {
  constexpr u64 kLeastSteps = 1'000'000;
  const ir::Function& function = setting.module.functionOf(plan.function);
  reference::Interpreter interpreter(setting.module, setting.layout, setting.platform);
  const Addresses globals = lentAddresses(Place::Kind::Global, setting.module.globals.size());
  Verdict verdict{Kind::Skipped,
                  "the other module leaves each result to a choice that the reference cannot follow"};
  std::map<ir::GlobalId, Variables> untouched;
  u32 compared = 0;
  for (const Case& each : plan.cases) {
    Execution execution = interpreter.run(function, each.call, {.steps = kLeastSteps + 16 * each.work});
    if (execution.status == Execution::Status::Undefined || execution.status == Execution::Status::Trapped) {
      verdict = failedCall(setting, function, each, Kind::Trap, "undefined behaviour: " + execution.detail);
      break;
    }
    if (execution.status != Execution::Status::Returned) {
      verdict = {execution.status == Execution::Status::Unsupported ? Kind::Unsupported : Kind::Skipped,
                 execution.detail};
      continue;
    }
    Observation seen{execution.result, execution.buffers, execution.writtenGlobals,
                     lentAddresses(Place::Kind::Buffer, execution.buffers.size())};
    for (const ir::GlobalId id : each.writtenGlobals) {
      if (std::ranges::count(seen.globals, id, &Variables::value_type::first) != 0) continue;
      const auto [known, isNew] = untouched.try_emplace(id);
      if (isNew) known->second = firstValueOf(setting, id);
      seen.globals.insert(seen.globals.end(), known->second.begin(), known->second.end());
    }
    std::optional<Difference> difference = findDifference(setting, function, each, seen, globals);
    if (!difference) {
      ++compared;
      continue;
    }
    // The reference may know less of a frozen or fused value than is true, but poison is certain.
    const bool isPoison =
        (difference->what == "the result" ? execution.resultCertainty : execution.storedCertainty) ==
        Execution::Certainty::Poison;
    if (difference->unspecified && !isPoison) continue;
    if (difference->unspecified) difference->actual = "poison";
    verdict = mismatch(setting, function, each, *std::move(difference));
    break;
  }
  if (!verdict.isFailure()) return compared != 0 ? Verdict{.compared = compared} : verdict;
  verdict.compared += compared;
  return verdict;
}

}  // namespace lockstep::compare
