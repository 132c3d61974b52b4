#include "sim/compare/refinement.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/support/strings.h"
#include "sim/compare/inputs/variations.h"
#include "sim/toolchains/excerpt.h"
#include "sim/values/printer.h"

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

std::string signatureOf(const ir::Module& module, const ir::Function& function) {
  std::string text = module.types.spell(function.resultType);
  for (const ir::Parameter& param : function.params) append(text, ", ", module.types.spell(param.type));
  return text;
}

/// Whether `found` is poison or undef where `wanted` allows neither.
bool isLessDefined(const Contents& wanted, const Contents& found) {
  for (u64 at = 0; at < found.openness.size(); ++at) {
    const Openness allowed = wanted.opennessAt(at);
    if (allowed >= Openness::MaybePoison) continue;
    const u8 mayBeUndef = allowed == Openness::Chosen ? 0 : wanted.openBitsAt(at);
    if (found.openness[at] == Openness::Poison ||
        (found.openness[at] == Openness::Undef && (found.unspecified[at] & ~mayBeUndef) != 0))
      return true;
  }
  return false;
}

/// Stops expecting the bits that `found` leaves open. Says whether there were any.
bool forgive(Contents& wanted, const Contents& found) {
  bool any = false;
  for (u64 at = 0; at < found.unspecified.size(); ++at) {
    if ((found.unspecified[at] & ~wanted.openBitsAt(at)) == 0) continue;
    wanted.open(at, found.unspecified[at], Openness::Chosen);
    any = true;
  }
  return any;
}

/// With this attribute, an optimiser may put `nsz` on any instruction.
bool ignoresZeroSigns(const ir::Function& function) {
  return function.attrs.value(ir::Attr::NoSignedZerosFpMath) == "true";
}

}  // namespace

std::optional<Contents> Refinement::FirstValues::in(const Call& call, ir::GlobalId id) {
  const auto given = std::ranges::find(call.globals, id, &std::pair<ir::GlobalId, Contents>::first);
  if (given != call.globals.end()) return given->second;
  const auto [entry, isNew] = known.try_emplace(id);
  if (isNew) entry->second = interpreter.firstValueOf(id);
  return entry->second;
}

ir::GlobalId Refinement::counterpartOf(ir::GlobalId variable) const {
  const ir::Global& global = original_.module.globals[variable];
  const ir::Module& other = other_.module;
  const ir::GlobalId id = other.find(global.name);
  const bool matches =
      !global.isLocal() && id != kNone &&
      other.types.spell(other.globals[id].valueType) == original_.module.types.spell(global.valueType);
  return matches ? id : kNone;
}

/// `watched` are the original's variables that the other function could write.
bool Refinement::carryOver(Case& each, std::span<const ir::GlobalId> watched) {
  const auto carries = [&](Contents& contents) {
    return renumber(contents, original_.module, other_.module);
  };
  for (const ir::GlobalId id : watched) {
    if (std::ranges::count(each.writtenGlobals, id) != 0) continue;
    if (const std::optional<Contents> first = originalValues_.in(each.call, id))
      each.globals.emplace_back(id, *first);
  }
  std::erase_if(each.globals, [&](std::pair<ir::GlobalId, Contents>& written) {
    written.first = counterpartOf(written.first);
    return written.first == kNone || !carries(written.second);
  });
  for (auto& [id, contents] : each.call.globals) {
    id = counterpartOf(id);
    if (id == kNone || !carries(contents) || !each.call.constructors.empty()) return false;
  }
  each.writtenGlobals.clear();
  for (const auto& [id, contents] : each.globals) each.writtenGlobals.push_back(id);
  each.needsOwnLaunch |= !each.globals.empty();
  each.effectsKnown = false;
  return std::ranges::all_of(each.call.arguments, carries) &&
         std::ranges::all_of(each.call.buffers, carries, &Buffer::contents) &&
         (!each.result || carries(*each.result)) &&
         std::ranges::all_of(each.buffers, [&](auto& buffer) { return carries(buffer.second.contents); });
}

Plan Refinement::carryOver(Plan plan) {
  const ir::Module& original = original_.module;
  const ir::Module& other = other_.module;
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

  std::vector<ir::GlobalId> roots{id};
  for (const ir::GlobalId written : plan.cases[0].writtenGlobals) {
    if (const ir::GlobalId counterpart = counterpartOf(written); counterpart != kNone)
      roots.push_back(counterpart);
  }
  const std::vector<ir::GlobalId> constructors = constructors_.neededBy(roots);
  const std::vector<bool> reached = sim::reachedFrom(other, {&id, 1});
  std::vector<ir::GlobalId> watched;
  // An optimiser may move a constructor's work into the first values.
  for (ir::GlobalId variable = 0; constructors.empty() && variable < original.globals.size(); ++variable) {
    if (!isWatchable(original_, original.globals[variable])) continue;
    if (const ir::GlobalId counterpart = counterpartOf(variable);
        counterpart != kNone && reached[counterpart])
      watched.push_back(variable);
  }
  plan.function = id;
  for (std::vector<Case>* cases : {&plan.cases, &plan.variations}) {
    std::erase_if(*cases, [&](Case& each) {
      each.call.constructors = constructors;
      return (each.isLaunch() && !constructors.empty()) || !carryOver(each, watched);
    });
  }
  return !plan.cases.empty() ? plan
                             : without(Kind::Skipped, "it gives the address of something that only it has");
}

Verdict Refinement::judge(const ir::Function& function, const Case& each, Execution execution) {
  if (execution.status == Execution::Status::Undefined || execution.status == Execution::Status::Trapped)
    return failedCall(other_, function, each, Kind::Trap, "undefined behaviour: " + execution.detail);
  if (execution.status != Execution::Status::Returned)
    return {execution.status == Execution::Status::Unsupported ? Kind::Unsupported : Kind::Skipped,
            execution.detail};
  if (execution.volatileAccesses < each.volatileAccesses) {
    return mismatch(
        other_, function, each,
        {"the number of volatile accesses", cat(each.volatileAccesses), cat(execution.volatileAccesses)});
  }
  Observation seen{std::move(execution.result), std::move(execution.buffers),
                   std::move(execution.writtenGlobals),
                   lentAddresses(Place::Kind::Buffer, each.call.buffers.size())};

  Case expected = each;
  std::optional<Difference> difference;
  bool isDecided = true;
  ValuePrinter printer(other_, each.call);
  const auto weigh = [&](std::string what, Contents& wanted, const Contents& found, const auto& print) {
    if (!difference && isLessDefined(wanted, found)) {
      // A frozen value is unspecified but not undef, so it must not print as undef.
      printer.unspecified = std::ranges::count(wanted.openness, Openness::Undef) == 0 ? "any one value" : "";
      std::string spelled = print(wanted);
      printer.unspecified = "";
      difference = {std::move(what), std::move(spelled), print(found)};
    }
    // The reference may know less of a fused or approximate value than is true.
    isDecided &= !forgive(wanted, found);
  };
  const auto valueOf = [&](ir::Type type) {
    return [&printer, type](const Contents& it) { return printer.value(it, type); };
  };
  if (expected.result) weigh("the result", *expected.result, seen.result, valueOf(function.resultType));
  for (std::pair<u32, Buffer>& entry : expected.buffers) {
    Buffer& buffer = entry.second;
    weigh(buffer.name, buffer.contents, seen.buffers[entry.first],
          [&](const Contents& it) { return printer.buffer(it, buffer); });
  }
  for (auto& [id, wanted] : expected.globals) {
    auto found = std::ranges::find(seen.globals, id, &std::pair<ir::GlobalId, Contents>::first);
    if (found == seen.globals.end()) {
      const std::optional<Contents> first = otherValues_.in(each.call, id);
      if (!first) continue;
      found = seen.globals.emplace(found, id, *first);
    }
    const ir::Global& global = other_.module.globals[id];
    weigh('@' + global.name, wanted, found->second, valueOf(global.valueType));
  }
  if (!difference)
    difference = findDifference(other_, function, expected, seen,
                                lentAddresses(Place::Kind::Global, other_.module.globals.size()));
  if (difference && !difference->unspecified) return mismatch(other_, function, each, *std::move(difference));
  if (isDecided && !difference) return {.compared = 1};
  return {Kind::Skipped, "the other module leaves each result to a choice that the reference cannot follow"};
}

Verdict Refinement::judge(const Plan& plan) {
  constexpr u64 kLeastSteps = 1'000'000;
  constexpr u64 kChoiceSeeds = 8;
  const ir::Function& function = other_.module.functionOf(plan.function);
  reference::Interpreter interpreter(other_.module, other_.layout, other_.platform);
  reference::Choices choices{.choosesZeroSigns = !ignoresZeroSigns(function)};
  const auto judgeEveryChoice = [&](const Case& each) {
    Verdict verdict;
    bool madeChoices = true;
    for (choices.seed = 0; madeChoices && choices.seed < kChoiceSeeds && !verdict.isFailure();
         ++choices.seed) {
      Execution execution =
          interpreter.run(function, each.call, {.steps = kLeastSteps + 16 * each.work}, choices);
      madeChoices = execution.madeChoices;
      verdict = judge(function, each, std::move(execution));
      // A call of its own would make none of these choices, and would start from the first values.
      verdict.repeatsAlone = !madeChoices && each.call.globals.empty();
    }
    return verdict;
  };

  Verdict undecided;
  u32 compared = 0;
  for (const std::vector<Case>* cases : {&plan.cases, &plan.variations}) {
    for (const Case& each : *cases) {
      Verdict verdict = judgeEveryChoice(each);
      if (verdict.isFailure()) {
        verdict.compared += compared;
        return verdict;
      }
      // A variation counts with the call that it varies.
      if (cases == &plan.variations) continue;
      compared += verdict.compared;
      // A path that the reference cannot follow may hold the fault, so this is no `ok`.
      if (verdict.kind == Kind::Unsupported) return verdict;
      if (verdict.kind != Kind::Ok) undecided = std::move(verdict);
    }
  }
  return compared != 0 ? Verdict{.compared = compared} : undecided;
}

}  // namespace lockstep::compare
