// One worker compiles all of a file's thunks for a target and runs them. If it dies in a call, that function
// gets the verdict and a new worker takes the rest. If it dies before any call, each function is tried alone.

#include "sim/compare/trial.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <deque>
#include <map>
#include <ranges>
#include <tuple>

#include "jit/support/strings.h"
#include "sim/compare/runner.h"
#include "sim/toolchains/excerpt.h"

namespace lockstep::compare {

using std::chrono::milliseconds;
using Kind = Verdict::Kind;

namespace {

enum Stage : u8 { kCompiling, kLoading, kRunning };

constexpr u32 kWhollyFolded = 5;
constexpr u32 kPartlyFolded = 3;

/// Far more than the slowest simulator needs for so much work.
milliseconds callLimit(std::span<const Case* const> cases) {
  constexpr milliseconds kLeast{2'000};
  constexpr milliseconds kMost{20'000};
  constexpr u64 kWorkPerMillisecond = 200;
  u64 work = 0;
  for (const Case* each : cases) work += each->effectsKnown ? each->work : 0;
  return std::min(kLeast + milliseconds(work / kWorkPerMillisecond), kMost);
}

Verdict verdictFor(const Error& error) {
  const bool isBlameless = error.kind == Error::Kind::Unsupported || error.kind == Error::Kind::System;
  return {isBlameless ? Kind::Unsupported : Kind::CompileError, error.cause};
}

}  // namespace

milliseconds compileLimit(const ir::Module& module) {
  constexpr u64 kInstsPerMillisecond = 5;
  u64 size = 0;
  for (const ir::Function& function : module.functions) {
    for (const ir::Inst& inst : function.insts)
      size += inst.type.isInt() ? inst.type.lanes() * divideUp(inst.type.bits(), 64) : 1;
  }
  return milliseconds(5'000 + size / kInstsPerMillisecond);
}

Message toMessage(const Verdict& verdict) {
  Message message{cat(static_cast<u32>(verdict.kind)),
                  cat(verdict.compared),
                  cat(verdict.line),
                  verdict.repeatsAlone ? "1" : "0",
                  cat(verdict.function),
                  cat(verdict.target),
                  cat(verdict.thunk),
                  verdict.ir,
                  verdict.assembly,
                  verdict.pass,
                  verdict.detail,
                  verdict.expected,
                  verdict.actual};
  message.insert(message.end(), verdict.arguments.begin(), verdict.arguments.end());
  return message;
}

Verdict verdictFrom(Message message) {
  auto field = message.begin();
  const auto number = [&] { return static_cast<u32>(std::stoul(*field++)); };
  Verdict verdict;
  verdict.kind = static_cast<Kind>(number());
  verdict.compared = number();
  verdict.line = number();
  verdict.repeatsAlone = number() != 0;
  verdict.function = number();
  verdict.target = number();
  verdict.thunk = number();
  verdict.ir = std::move(*field++);
  verdict.assembly = std::move(*field++);
  verdict.pass = std::move(*field++);
  verdict.detail = std::move(*field++);
  verdict.expected = std::move(*field++);
  verdict.actual = std::move(*field++);
  verdict.arguments.assign(field, message.end());
  return verdict;
}

/// The part of a trial that runs in one worker.
class Trial::Attempt {
 public:
  Attempt(const Trial& trial, const Worker& worker) : trial_(trial), worker_(worker) {}

  void run(const targets::TargetSpec& target, const sim::Toolchain& toolchain, std::span<const u32> plans,
           u32 passLimit) {
    const ir::Module& module = trial_.module_.module();
    const auto failAll = [&](const Error& error) {
      for (const u32 plan : plans) send(plan, verdictFor(error));
    };
    sim::Roots roots = trial_.rootsOf(plans);
    roots.passLimit = passLimit;
    const milliseconds limit = compileLimit(module);
    worker_.mark({kCompiling}, limit);
    const Result<isel::Image> image = toolchain.compile(module, target, roots);
    if (!image) return failAll(image.error());

    worker_.mark({kLoading}, limit);
    const Result<std::unique_ptr<sim::Machine>> machine = toolchain.open(target);
    if (!machine) return failAll(machine.error());
    Runner runner(trial_.setting_, module, target, *image, **machine);
    if (const std::optional<Error> error = runner.load()) {
      // With several functions, report nothing, so that each is retried alone.
      if (plans.size() == 1) failAll(*error);
      return;
    }
    for (const u32 plan : plans) {
      const Verdict verdict = check(runner, plan);
      const bool isUnknown = verdict.kind == Kind::Trap &&
                             verdict.detail.starts_with("illegal instruction") && toolchain.mayExceedHost &&
                             toolchain.mayExceedHost(trial_.setting_.module, target);
      send(plan, isUnknown
                     ? Verdict{Kind::Unsupported,
                               "with these flags, the code has an instruction that no emulator here runs"}
                     : verdict);
    }
  }

 private:
  void send(u32 plan, Verdict verdict) const {
    verdict.function = trial_.plans_[plan].function;
    worker_.send(toMessage(verdict));
  }

  Verdict check(Runner& runner, u32 index) {
    const Plan& plan = trial_.plans_[index];
    const std::vector<Thunk>& thunks = trial_.thunks_[index];
    u32 compared = 0;
    for (u32 variant = 0; variant < thunks.size(); ++variant) {
      const Thunk& thunk = thunks[variant];
      Verdict verdict;
      if (const std::optional<Error> refusal = runner.refusalOf(thunk.id)) {
        verdict = verdictFor(*refusal);
        if (verdict.isFailure()) trial_.qualify(verdict, thunk);
      } else {
        verdict = runThunk(runner, {kRunning, index, variant});
      }
      // Constants may lead to something unsupported that the function itself does not need.
      if (verdict.kind == Kind::Unsupported && thunk.foldedCase != kNone) continue;
      compared = std::max(compared, verdict.compared);
      if (verdict.kind == Kind::Ok) continue;
      verdict.compared = compared;
      return verdict;
    }
    return plan.cases.empty() ? plan.reference : Verdict{.compared = compared};
  }

  Verdict runThunk(Runner& runner, Progress progress) {
    const std::vector<Case>& cases = trial_.plans_[progress.item].cases;
    const Thunk& thunk = trial_.thunks_[progress.item][progress.variant];
    const bool folded = thunk.foldedCase != kNone;
    const u32 end = folded ? thunk.foldedCase + 1 : cases.size();
    std::size_t width = thunk.kind == Thunk::Kind::PerLane ? kWaveLanes : 1;
    u32 compared = 0;
    for (progress.input = folded ? thunk.foldedCase : 0; progress.input < end;) {
      // Launches come last, and their work-items share the arguments.
      if (cases[progress.input].isLaunch() && thunk.kind != Thunk::Kind::Uniform) break;
      std::vector<const Case*> batch{&cases[progress.input]};
      for (u32 i = progress.input + 1;
           i < end && batch.size() < width && !batch[0]->needsOwnLaunch && !cases[i].needsOwnLaunch; ++i) {
        batch.push_back(&cases[i]);
      }
      Verdict verdict = launch(runner, progress, batch);
      if (verdict.kind == Kind::Unsupported && batch.size() > 1) {
        // The buffers of so many lanes do not fit.
        width = batch.size() / 2;
        continue;
      }
      if (verdict.kind != Kind::Ok) {
        if (batch.size() > 1) blameOneLane(runner, progress, batch, verdict);
        verdict.compared += compared;
        return verdict;
      }
      compared += batch.size();
      progress.input += batch.size();
    }
    return {.compared = compared};
  }

  /// Prefers a failure that needs no other lanes.
  void blameOneLane(Runner& runner, Progress progress, std::span<const Case* const> batch, Verdict& verdict) {
    for (u32 i = 0; i < batch.size(); ++i, ++progress.input) {
      Verdict alone = launch(runner, progress, batch.subspan(i, 1));
      if (!alone.isFailure()) continue;
      verdict = std::move(alone);
      verdict.compared += i;
      return;
    }
    verdict.repeatsAlone = false;
    append(verdict.detail, ", only when ", batch.size(), " lanes run together");
  }

  Verdict launch(Runner& runner, const Progress& progress, std::span<const Case* const> batch) {
    const Setting& setting = trial_.setting_;
    const ir::Function& function = setting.module.functionOf(trial_.plans_[progress.item].function);
    const Thunk& thunk = trial_.thunks_[progress.item][progress.variant];
    const milliseconds limit = callLimit(batch);
    worker_.mark(progress, 2 * limit);
    const Result<sim::Outcome> outcome = runner.run(function, thunk, batch, limit, observations_);
    if (!outcome) return {Kind::Unsupported, outcome.error().cause};
    if (outcome->kind != sim::Outcome::Kind::Returned) {
      const Kind kind = outcome->kind == sim::Outcome::Kind::Trap ? Kind::Trap : Kind::Timeout;
      return trial_.callFailed(progress.item, progress.variant, progress.input, kind, outcome->detail);
    }
    for (u32 i = 0; i < batch.size(); ++i) {
      std::optional<Difference> difference =
          findDifference(setting, function, *batch[i], observations_[i], runner.globals());
      if (!difference) continue;
      const bool inGlobal = difference->what.starts_with('@');
      Verdict verdict = mismatch(setting, function, *batch[i], std::move(*difference));
      trial_.qualify(verdict, thunk);
      verdict.repeatsAlone &= !inGlobal;
      verdict.compared += i;
      // Wrong code may have written anywhere.
      runner.invalidate();
      return verdict;
    }
    return {};
  }

  const Trial& trial_;
  const Worker& worker_;
  std::vector<Observation> observations_;
};

Trial::Trial(const Setting& setting, std::span<const Plan> plans, bool forGpu, bool fold)
    : setting_(setting), plans_(plans), module_(setting) {
  for (const Plan& plan : plans) {
    std::vector<Thunk>& thunks = thunks_.emplace_back();
    if (plan.reference.kind == Kind::Unsupported) continue;
    const ir::Function& function = setting.module.functionOf(plan.function);
    thunks.push_back(module_.add(function, forGpu ? Thunk::Kind::PerLane : Thunk::Kind::Plain, plan.cases));
    if (forGpu) thunks.push_back(module_.add(function, Thunk::Kind::Uniform, plan.cases));
    if (fold) addFoldedThunks(plan, forGpu, thunks);
  }
}

void Trial::addFoldedThunks(const Plan& plan, bool forGpu, std::vector<Thunk>& thunks) {
  const ir::Function& function = setting_.module.functionOf(plan.function);
  const std::size_t params = function.params.size();
  const u32 count = std::min<u32>(plan.cases.size(), kWhollyFolded + (params > 1 ? kPartlyFolded : 0));
  for (u32 i = 0; i < count; ++i) {
    // Take one input from the boundary values at the start, and spread the others evenly.
    const u32 input = i == 0 && plan.cases.size() > 4 * count ? 2 : i * plan.cases.size() / count;
    const Call& call = plan.cases[input].call;
    if (!ThunkModule::isFoldable(function, call)) continue;
    // Rules such as division by a constant need one operand that is known and one that is not.
    const bool whole = i < kWhollyFolded;
    std::vector<bool> folded(params, whole);
    if (!whole) folded[params - 1 - (i - kWhollyFolded) % params] = true;
    const Thunk::Kind kind = !forGpu      ? Thunk::Kind::Plain
                             : i % 2 == 0 ? Thunk::Kind::Uniform
                                          : Thunk::Kind::PerLane;
    thunks.push_back(module_.addFolded(function, kind, plan.cases[input], folded));
    thunks.back().foldedCase = input;
  }
}

void Trial::qualify(Verdict& verdict, const Thunk& thunk) const {
  verdict.thunk = thunk.id;
  verdict.repeatsAlone = thunk.foldedCase == kNone && thunk.kind != Thunk::Kind::Uniform;
  if (thunk.foldedCase != kNone) verdict.detail += ", with arguments as constants";
  if (thunk.kind == Thunk::Kind::Uniform) verdict.detail += ", with the same input in every lane";
}

Verdict Trial::callFailed(u32 plan, u32 thunk, u32 input, Kind kind, std::string detail) const {
  if (detail.empty()) detail = "no return in time";
  Verdict verdict = failedCall(setting_, setting_.module.functionOf(plans_[plan].function),
                               plans_[plan].cases[input], kind, std::move(detail));
  qualify(verdict, thunks_[plan][thunk]);
  return verdict;
}

void Trial::illustrate(Verdict& verdict, const targets::TargetSpec& target,
                       const sim::Toolchain& toolchain) const {
  if (!verdict.isFailure() || verdict.thunk == kNone) return;
  if (verdict.kind == Kind::CompileError) {
    verdict.ir = sim::printExcerpt(setting_.module, {&verdict.function, 1});
    return;
  }
  runIsolated(
      [&](const Worker& worker) {
        worker.mark({kCompiling}, compileLimit(module_.module()));
        const sim::Listing listing = toolchain.show(module_.module(), target, verdict.thunk);
        worker.send({listing.ir, listing.assembly});
      },
      [&](Message message) { std::tie(verdict.ir, verdict.assembly) = std::tie(message[0], message[1]); });
}

sim::Roots Trial::rootsOf(std::span<const u32> plans) const {
  sim::Roots roots;
  for (const u32 plan : plans) {
    for (const Case& each : plans_[plan].cases) appendGlobalsIn(each.call, roots.given);
    for (const Thunk& thunk : thunks_[plan]) roots.thunks.push_back(thunk.id);
  }
  return roots;
}

void Trial::bisect(Verdict& verdict, const targets::TargetSpec& target,
                   const sim::Toolchain& toolchain) const {
  if (!verdict.isFailure() || !toolchain.passesFor) return;
  const std::vector plan{
      static_cast<u32>(std::ranges::find(plans_, verdict.function, &Plan::function) - plans_.begin())};
  Message passes;
  runIsolated(
      [&](const Worker& worker) {
        worker.send(toolchain.passesFor(module_.module(), target, rootsOf(plan)));
      },
      [&](Message message) { passes = std::move(message); });
  // Wrong code may go wrong in another way with fewer passes.
  const auto failsWith = [&](u32 limit) {
    bool fails = false;
    run(plan, limit, target, toolchain, [&](u32, const Verdict& again) {
      fails = again.isFailure() && again.hasInput() == verdict.hasInput();
    });
    return fails;
  };
  if (!failsWith(passes.size())) return;
  const auto limits = std::views::iota(u32{0}, static_cast<u32>(passes.size()));
  const auto first = std::ranges::partition_point(limits, std::not_fn(failsWith)) - limits.begin();
  verdict.pass = first == 0 ? kRequiredPass : passes[first - 1];
}

void Trial::run(const targets::TargetSpec& target, const sim::Toolchain& toolchain,
                const std::function<void(Verdict)>& report) const {
  std::map<u32, Verdict> early;
  u32 due = 0;
  const auto conclude = [&](u32 plan, Verdict verdict) {
    verdict.function = plans_[plan].function;
    early.emplace(plan, std::move(verdict));
    for (; early.contains(due); ++due) report(std::move(early.extract(due).mapped()));
  };
  std::vector<u32> runnable;
  for (u32 plan = 0; plan < plans_.size(); ++plan) {
    if (thunks_[plan].empty()) {
      conclude(plan, plans_[plan].reference);
    } else {
      runnable.push_back(plan);
    }
  }
  run(std::move(runnable), kNone, target, toolchain, conclude);
}

void Trial::run(std::vector<u32> plans, u32 passLimit, const targets::TargetSpec& target,
                const sim::Toolchain& toolchain, const std::function<void(u32, Verdict)>& conclude) const {
  for (std::deque<std::vector<u32>> groups{std::move(plans)}; !groups.empty(); groups.pop_front()) {
    const std::vector<u32>& group = groups.front();
    if (group.empty()) continue;
    std::size_t done = 0;
    const Ending ending = runIsolated(
        [&](const Worker& worker) { Attempt(*this, worker).run(target, toolchain, group, passLimit); },
        [&](Message message) { conclude(group[done++], verdictFrom(std::move(message))); });
    if (done == group.size()) continue;
    const Progress& last = ending.progress;
    const bool timedOut = ending.kind == Ending::Kind::TimedOut;
    if (last.stage == kRunning && last.item == group[done]) {
      Verdict verdict = callFailed(last.item, last.variant, last.input, timedOut ? Kind::Timeout : Kind::Trap,
                                   timedOut ? "" : ending.detail);
      verdict.compared = last.variant == 0 ? last.input : plans_[last.item].cases.size();
      if (ending.detail == strsignal(SIGILL) && toolchain.mayExceedHost &&
          toolchain.mayExceedHost(setting_.module, target))
        verdict = {Kind::Unsupported,
                   "with these flags, the code has an instruction that this processor does not run"};
      conclude(last.item, std::move(verdict));
      groups.emplace_back(group.begin() + done + 1, group.end());
    } else if (group.size() == 1) {
      const std::string_view who = last.stage == kCompiling ? "the compiler" : "the loader";
      conclude(group[0], {Kind::CompileError,
                          timedOut ? cat(who, " did not finish") : cat(who, " crashed: ", ending.detail)});
    } else {
      for (std::size_t i = done; i < group.size(); ++i) groups.push_back({group[i]});
    }
  }
}

}  // namespace lockstep::compare
