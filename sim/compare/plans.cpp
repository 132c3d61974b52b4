#include "sim/compare/plans.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/compare/constructors.h"
#include "sim/compare/inputs/inputs.h"
#include "sim/compare/inputs/variations.h"
#include "sim/compare/run_lines.h"
#include "sim/compare/runner.h"
#include "sim/values/printer.h"

namespace lockstep::compare {

using reference::Execution;
using Certainty = Execution::Certainty;
using Status = Execution::Status;
using Kind = Verdict::Kind;

namespace {

constexpr u64 kRunLineSteps = 20'000'000;

/// A part of a wave, a whole one, several, several groups, and every axis.
constexpr sim::Grid kGrids[] = {{1, {5, 1, 1}, {5, 1, 1}},  {1, {64, 1, 1}, {64, 1, 1}},
                                {3, {4, 3, 2}, {4, 3, 2}},  {1, {160, 1, 1}, {160, 1, 1}},
                                {1, {24, 1, 1}, {8, 1, 1}}, {3, {4, 6, 2}, {2, 2, 1}},
                                {2, {2, 3, 1}, {1, 1, 1}},  {1, {2, 1, 1}, {2, 1, 1}}};

std::string_view describe(Certainty certainty) {
  if (certainty == Certainty::Poison) return "is poison";
  return certainty == Certainty::Undef ? "is undef" : "depends on an address or an unspecified value";
}

/// The reference's verdict on one line, or the reason why the line is bad input.
Result<Verdict> judgeLine(const Setting& setting, const ir::Function& function, const Case& line,
                          Execution execution, const Addresses& globals) {
  const auto undefined = [](std::string_view why) {
    return Error(Error::Kind::BadInput, cat("this call is undefined: ", why));
  };
  switch (execution.status) {
    case Status::Returned: break;
    case Status::Undefined: return undefined(execution.detail);
    case Status::Indeterminate: return Verdict{Kind::Skipped, execution.detail};
    case Status::Unsupported: return Verdict{Kind::Unsupported, execution.detail};
    case Status::Trapped: return failedCall(setting, function, line, Kind::Trap, execution.detail);
    case Status::OverLimit: return failedCall(setting, function, line, Kind::Timeout, execution.detail);
  }
  Observation seen{std::move(execution.result), std::move(execution.buffers)};
  seen.bufferAddresses = lentAddresses(Place::Kind::Buffer, seen.buffers.size());
  std::optional<Difference> difference = findDifference(setting, function, line, seen, globals);
  if (!difference) return Verdict{.compared = 1};
  if (!difference->unspecified) return mismatch(setting, function, line, std::move(*difference));
  const Certainty certainty =
      difference->what.starts_with('%') ? execution.storedCertainty : execution.resultCertainty;
  const std::string why = cat(difference->what, ' ', describe(certainty));
  if (certainty >= Certainty::Undef) return undefined(why);
  return Verdict{Kind::Skipped, why};
}

/// The first failure stands. Otherwise one line that was compared makes the function ok.
void merge(Verdict& total, Verdict next) {
  if (total.isFailure()) return;
  const u32 compared = total.compared + next.compared;
  if (next.isFailure() || total.compared == 0) total = std::move(next);
  total.compared = compared;
}

/// Looks for inputs with a defined outcome. Cheap calls on small buffers come first, and dearer ones are
/// tried only while few have been found.
class Search {
 public:
  Search(const Setting& setting, reference::Interpreter& interpreter, const ir::Function& function,
         std::vector<ir::GlobalId> constructors, u32 wanted, u64 seed)
      : setting_(setting),
        interpreter_(interpreter),
        function_(function),
        constructors_(std::move(constructors)),
        generator_(setting, function, seed, wanted),
        wanted_(wanted),
        isGpu_(setting.platform.isGpu) {}

  Plan run() {
    constexpr u64 kAttemptsPerInput = 16;
    runRound({.scale = 1,
              .steps = 4'000,
              .budget = 8'000 * std::max<u64>(wanted_, 64),
              .attempts = kAttemptsPerInput * wanted_ + 512});
    if (needsMore()) runRound({.scale = 40, .steps = 100'000, .budget = 1'000'000, .attempts = 256});
    if (needsMore()) runRound({.scale = 2'100, .steps = 2'000'000, .budget = 2'000'000, .attempts = 32});
    if (isGpu_ && noticesOthers_ && function_.callConv == ir::CallConv::Kernel && constructors_.empty())
      addLaunches();
    while (cases_.size() < wanted_ && !partlyDefined_.empty()) {
      cases_.push_back(std::move(partlyDefined_.back()));
      partlyDefined_.pop_back();
    }
    Verdict verdict{.compared = static_cast<u32>(cases_.size())};
    if (cases_.empty())
      verdict =
          obstacle_.kind == Kind::Unsupported
              ? obstacle_
              : Verdict{Kind::Skipped, cat("no input has a defined result; for one, ", obstacle_.detail)};
    if (setting_.wantsVariations) {
      std::ranges::move(partlyDefined_, std::back_inserter(variations_));
      std::ranges::move(variationsOf(setting_, interpreter_, function_, cases_),
                        std::back_inserter(variations_));
    }
    return {function_.global, std::move(cases_), std::move(verdict), std::move(variations_)};
  }

 private:
  struct Round {
    u64 scale;
    u64 steps;
    u64 budget;
    u64 attempts;
  };
  /// What every machine's stack holds.
  reference::Limits limits(u64 steps) const {
    return {steps, isGpu_ ? 48U : 200U, isGpu_ ? kGpuStackBytes : u64{256} << 10};
  }

  u64 found() const { return cases_.size() + partlyDefined_.size(); }
  bool needsMore() const { return found() * 8 < wanted_ && lackedRoom_; }

  void runRound(const Round& round) {
    constexpr u64 kPatience = 512;
    constexpr u64 kMaxRepeats = 64;
    generator_.setScale(round.scale);
    lackedRoom_ = false;
    seen_ = kept_;
    u64 spent = 0;
    u64 repeats = 0;
    for (u64 attempt = 0; attempt < round.attempts && spent < round.budget && cases_.size() < wanted_;
         ++attempt) {
      if (found() == 0 && attempt >= (obstacle_.kind == Kind::Unsupported ? kPatience / 4 : kPatience)) break;
      if (cases_.empty() && partlyDefined_.size() >= wanted_ && attempt >= kPatience) break;
      Call call = generator_.next();
      call.constructors = constructors_;
      for (const Buffer& buffer : call.buffers) spent += buffer.contents.bytes.size() / 8;
      const u64 print = fingerprint(call);
      if (!seen_.insert(print).second) {
        if (++repeats > kMaxRepeats) break;
        continue;
      }
      repeats = 0;
      Execution execution = interpreter_.run(function_, call, limits(round.steps));
      noticesOthers_ |= execution.noticesOtherLanes;
      spent += execution.steps;
      const u64 before = found();
      generator_.report(consider(std::move(call), std::move(execution)));
      if (found() != before) kept_.insert(print);
    }
  }

  /// Puts launches of many work-items in the place of up to an eighth of the cases.
  void addLaunches() {
    constexpr u64 kBudget = 1'000'000;
    generator_.setScale(8);
    std::vector<Case> launches;
    u64 spent = 0;
    for (u64 attempt = 0; attempt < wanted_ / 2 && spent < kBudget && launches.size() < wanted_ / 8;
         ++attempt) {
      Call call = generator_.next();
      call.grid = kGrids[attempt % std::size(kGrids)];
      // A machine lends its caller one group's local memory, and no private memory.
      const auto livesInLaunch = [&](const Buffer& buffer) {
        return buffer.addressSpace == kPrivateSpace ||
               (buffer.addressSpace == kLocalSpace && call.grid.groupCount() > 1);
      };
      if (std::ranges::any_of(call.buffers, livesInLaunch)) continue;
      Execution execution = interpreter_.run(function_, call, limits(kBudget / 4));
      spent += execution.steps;
      for (const Buffer& buffer : call.buffers) spent += buffer.contents.bytes.size() / 8;
      const bool isUseful = execution.status == Status::Returned && execution.anyStoreFixed;
      generator_.report(isUseful);
      if (isUseful) launches.push_back(Case::of(std::move(call), std::move(execution)));
    }
    cases_.resize(std::min<u64>(cases_.size(), wanted_ - launches.size()));
    std::ranges::move(launches, std::back_inserter(cases_));
  }

  /// Keeps the call if it shows anything, and says whether all of its outcome is defined.
  bool consider(Call call, Execution execution) {
    if (execution.status != Status::Returned) {
      lackedRoom_ |= execution.status == Status::OverLimit ||
                     (execution.status == Status::Undefined && !call.buffers.empty());
      note(execution.status == Status::Unsupported ? Kind::Unsupported : Kind::Skipped,
           std::move(execution.detail));
      return false;
    }
    const bool returns = !execution.result.bytes.empty();
    if ((returns || execution.storedCertainty == Certainty::Unspecified) && !execution.anyResultFixed &&
        !execution.anyStoreFixed) {
      note(Kind::Skipped, returns ? cat("the result ", describe(execution.resultCertainty))
                                  : cat("what it stores ", describe(execution.storedCertainty)));
      // Keep the call all the same: the other module must not have undefined behaviour on it.
      if (setting_.wantsVariations && variations_.size() < wanted_)
        variations_.push_back(Case::of(std::move(call), std::move(execution)));
      return false;
    }
    const bool whole = std::max(execution.resultCertainty, execution.storedCertainty) != Certainty::Poison;
    std::vector<Case>& list = whole ? cases_ : partlyDefined_;
    if (list.size() < wanted_) list.push_back(Case::of(std::move(call), std::move(execution)));
    return whole;
  }

  void note(Kind kind, std::string why) {
    if (obstacle_.kind != Kind::Unsupported) obstacle_ = {kind, std::move(why)};
  }

  const Setting& setting_;
  reference::Interpreter& interpreter_;
  const ir::Function& function_;
  std::vector<ir::GlobalId> constructors_;
  InputGenerator generator_;
  u64 wanted_;
  bool isGpu_;
  bool noticesOthers_ = false;
  std::vector<Case> cases_;
  std::vector<Case> partlyDefined_;
  std::vector<Case> variations_;
  std::unordered_set<u64> seen_;
  std::unordered_set<u64> kept_;
  Verdict obstacle_;
  bool lackedRoom_ = false;
};

}  // namespace

u64 fingerprint(const Call& call) {
  u64 hash = 0;
  const auto mix = [&](const Contents& contents) {
    for (const std::vector<u8>* part : {&contents.bytes, &contents.unspecified}) {
      const std::string_view bytes(reinterpret_cast<const char*>(part->data()), part->size());
      hash = Random(hash ^ std::hash<std::string_view>()(bytes)).next();
    }
    for (const Openness why : contents.openness) hash = hash * 31 + static_cast<u8>(why);
    for (const StoredAddress& address : contents.addresses) hash = Random(hash + address.place.index).next();
  };
  for (const Contents& argument : call.arguments) mix(argument);
  for (const Buffer& buffer : call.buffers) mix(buffer.contents);
  for (const auto& [id, contents] : call.globals) mix(contents);
  return hash;
}

Addresses lentAddresses(Place::Kind kind, std::size_t count) {
  Addresses addresses(count);
  for (u64 i = 0; i < count; ++i)
    addresses[i] = kind == Place::Kind::Global ? 0x80000000 + i * 0x1000 : (i + 1) * kMaxBufferBytes;
  return addresses;
}

Verdict failedCall(const Setting& setting, const ir::Function& function, const Case& failed, Kind kind,
                   std::string detail) {
  if (const sim::Grid& grid = failed.call.grid; failed.isLaunch()) {
    const auto spell = [](const sim::Extent& sizes) { return cat(sizes[0], ',', sizes[1], ',', sizes[2]); };
    append(detail, ", in a launch with --global ", spell(grid.global), " --local ", spell(grid.local));
  }
  for (const auto& [id, contents] : failed.call.globals) {
    const ir::Global& variable = setting.module.globals[id];
    append(detail, ", with @", variable.name, " = ",
           ValuePrinter(setting, failed.call).value(contents, variable.valueType));
  }
  return {.kind = kind,
          .detail = std::move(detail),
          .arguments = ValuePrinter(setting, failed.call).arguments(function),
          .line = failed.line};
}

Verdict mismatch(const Setting& setting, const ir::Function& function, const Case& failed,
                 Difference difference) {
  Verdict verdict = failedCall(setting, function, failed, Kind::Mismatch, difference.what + " differs");
  verdict.compared = 1;
  verdict.expected = std::move(difference.expected);
  verdict.actual = std::move(difference.actual);
  return verdict;
}

Result<std::vector<Plan>> planRunLines(const Setting& setting, std::string_view text, ir::GlobalId only) {
  const ir::Module& module = setting.module;
  Result<std::vector<RunLine>> lines = parseRunLines(setting, text);
  if (!lines) return lines.error();
  reference::Interpreter interpreter(module, setting.layout, setting.platform);
  const Addresses globals = lentAddresses(Place::Kind::Global, module.globals.size());

  // A function's lines share one thunk, and so their constructors.
  const Constructors constructors(module);
  std::map<ir::GlobalId, std::vector<ir::GlobalId>> needed;
  for (const RunLine& line : *lines) appendGlobalsIn(line.expected.call, needed[line.function]);
  for (auto& [function, ids] : needed) {
    ids.push_back(function);
    ids = constructors.neededBy(ids);
  }

  std::map<ir::GlobalId, Plan> plans;
  for (RunLine& line : *lines) {
    if (only != kNone && line.function != only) continue;
    const ir::Function& function = module.functionOf(line.function);
    Plan& plan = plans[line.function];
    plan.function = line.function;
    if (plan.reference.kind == Kind::Unsupported) continue;
    Result<Verdict> verdict = Verdict{Kind::Unsupported, setting.obstacleTo(function)};
    if (verdict->detail.empty()) {
      line.expected.call.constructors = needed[line.function];
      Execution execution = interpreter.run(function, line.expected.call, {.steps = kRunLineSteps});
      line.expected.learnFrom(execution);
      verdict = judgeLine(setting, function, line.expected, std::move(execution), globals);
    }
    if (!verdict) return located(verdict.error(), module.fileName, text, line.offset);
    if (verdict->kind == Kind::Unsupported) {
      // A line that cannot be checked must not pass for checked.
      plan.cases.clear();
      plan.reference = std::move(*verdict);
      continue;
    }
    plan.cases.push_back(std::move(line.expected));
    merge(plan.reference, std::move(*verdict));
  }
  std::vector<Plan> list;
  list.reserve(plans.size());
  for (auto& [id, plan] : plans) list.push_back(std::move(plan));
  std::ranges::stable_sort(list, {}, [&](const Plan& plan) { return module.globals[plan.function].line; });
  return list;
}

std::vector<ir::GlobalId> definitionsOf(const ir::Module& module, ir::GlobalId only) {
  if (only != kNone) return {only};
  std::vector<ir::GlobalId> ids;
  for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
    const ir::Global& global = module.globals[id];
    if (global.function != kNone && global.defined && global.linkage != ir::Linkage::AvailableExternally)
      ids.push_back(id);
  }
  std::ranges::stable_sort(ids, {}, [&](ir::GlobalId id) { return module.globals[id].line; });
  return ids;
}

std::vector<Plan> planInputs(const Setting& setting, u32 count, u64 seed,
                             std::span<const ir::GlobalId> functions) {
  reference::Interpreter interpreter(setting.module, setting.layout, setting.platform);
  const Constructors constructors(setting.module);
  std::vector<Plan> plans;
  for (const ir::GlobalId id : functions) {
    const ir::Function& function = setting.module.functionOf(id);
    std::string obstacle = setting.obstacleTo(function);
    plans.push_back(
        obstacle.empty()
            ? Search(setting, interpreter, function, constructors.neededBy({&id, 1}), count, seed).run()
            : Plan{id, {}, {Kind::Unsupported, std::move(obstacle)}});
  }
  return plans;
}

}  // namespace lockstep::compare
