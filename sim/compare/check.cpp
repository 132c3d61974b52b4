#include "sim/compare/check.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "jit/support/strings.h"
#include "sim/compare/excerpt.h"
#include "sim/compare/refinement.h"
#include "sim/compare/trial.h"
#include "sim/compare/value_parser.h"
#include "sim/unicorn/unicorn.h"

namespace lockstep::compare {
namespace {

/// One file on the targets that share a data layout and a platform, and so the reference's results.
struct Job {
  u32 source;
  ir::GlobalId only;
  ir::DataLayout layout;
  reference::Platform platform;
  std::vector<u32> targets;
};

constexpr std::string_view kErrorTag = "error";

std::vector<Job> divide(std::span<const Source> sources, const CheckOptions& options) {
  std::vector<Job> jobs;
  for (u32 source = 0; source < sources.size(); ++source) {
    const ir::Module& module = sources[source].module;
    ir::GlobalId only = kNone;
    if (!options.function.empty()) {
      const Result<ir::GlobalId> found = findFunction(module, options.function);
      if (!found) continue;
      only = *found;
    }
    const std::size_t first = jobs.size();
    for (u32 target = 0; target < options.targets.size(); ++target) {
      const targets::TargetSpec* spec = options.targets[target];
      const std::vector<const targets::TargetSpec*>& own = sources[source].targets;
      if (!own.empty() && std::ranges::count(own, spec) == 0) continue;
      ir::DataLayout layout = spec ? options.toolchain.layoutOf(*spec) : referenceLayout(module);
      const reference::Platform platform = platformOf(spec);
      auto job = std::ranges::find_if(jobs.begin() + first, jobs.end(), [&](const Job& other) {
        return other.layout == layout && other.platform == platform;
      });
      if (job == jobs.end()) job = jobs.insert(job, {source, only, std::move(layout), platform, {}});
      job->targets.push_back(target);
    }
  }
  return jobs;
}

Result<std::vector<Plan>> plansFor(const Source& source, const Job& job, const CheckOptions& options) {
  std::optional<ir::Module> loosened;
  if (const targets::TargetSpec* target = options.targets[job.targets.back()];
      target && options.toolchain.loosen)
    options.toolchain.loosen(loosened.emplace(source.module), *target);
  Setting setting(loosened ? *loosened : source.module, job.layout, job.platform);
  // The reference does not read this metadata, and llc is not given it, but an optimiser has relied on it.
  const auto has = [&](std::string_view name) { return source.text.find(name) != std::string::npos; };
  setting.allowsAliasing = !options.against || (!has("!tbaa") && !has("!alias.scope"));
  if (options.inputs == CheckOptions::Inputs::RunLines) return planRunLines(setting, source.text, job.only);
  return planInputs(setting, options.inputCount, options.seed, job.only);
}

void work(const Source& source, const Job& job, const CheckOptions& options, const Worker& worker) {
  Result<std::vector<Plan>> plans = plansFor(source, job, options);
  if (!plans) {
    const Error& error = plans.error();
    return worker.send(
        {std::string(kErrorTag), error.cause, cat(error.line), cat(error.column), error.sourceLine});
  }
  const auto send = [&](Verdict verdict, ir::GlobalId function, u32 target) {
    verdict.function = function;
    verdict.target = target;
    worker.send(toMessage(verdict));
  };
  const Setting setting(options.against ? *options.against : source.module, job.layout, job.platform);
  if (options.against) {
    std::erase_if(*plans, [&](Plan& plan) {
      const ir::GlobalId function = plan.function;
      plan = carryOver(plan, source.module, setting.module);
      for (std::size_t i = 0; plan.function == kNone && i < job.targets.size(); ++i)
        send(plan.reference, function, job.targets[i]);
      return plan.function == kNone;
    });
  }
  const auto original = [&](ir::GlobalId id) { return source.module.find(setting.module.globals[id].name); };

  std::optional<Trial> trial;
  for (const u32 target : job.targets) {
    if (const targets::TargetSpec* spec = options.targets[target]) {
      if (!trial) trial.emplace(setting, *plans, spec->isGpu(), options.fold);
      trial->run(*spec, options.toolchain, [&](Verdict verdict) {
        if (options.wantsListings) trial->illustrate(verdict, *spec, options.toolchain);
        const ir::GlobalId function = original(verdict.function);
        send(std::move(verdict), function, target);
      });
      continue;
    }
    for (const Plan& plan : *plans) {
      Verdict verdict = options.against ? judgeRefinement(setting, plan) : plan.reference;
      verdict.repeatsAlone = true;
      if (verdict.isFailure() && options.wantsListings)
        verdict.ir = printExcerpt(setting.module, {&plan.function, 1});
      send(std::move(verdict), original(plan.function), target);
    }
  }
}

}  // namespace

reference::Platform platformOf(const targets::TargetSpec* target) {
  return {.isGpu = target && target->isGpu(),
          .flushesSingles = target && target->family == targets::Family::R600,
          .invertsQuietBit = target && target->family == targets::Family::Mips};
}

Report check(std::span<const Source> sources, const CheckOptions& options) {
  const std::vector<Job> jobs = divide(sources, options);
  for (const targets::TargetSpec* target : options.targets) {
    if (target && !target->isGpu() && target->family != targets::Family::X86) sim::unicorn::preload();
  }
  Report report;
  std::map<std::size_t, Error> errors;
  std::size_t done = 0;
  runJobs({.count = jobs.size(),
           .parallel = options.parallel,
           .work = [&](std::size_t job,
                       const Worker& worker) { work(sources[jobs[job].source], jobs[job], options, worker); },
           .receive =
               [&](std::size_t job, Message message) {
                 if (message[0] != kErrorTag) {
                   report.verdicts.emplace_back(verdictFrom(std::move(message))).source = jobs[job].source;
                   return;
                 }
                 Error& error = errors.try_emplace(job, Error::Kind::BadInput, message[1]).first->second;
                 error.line = std::stoul(message[2]);
                 error.column = std::stoul(message[3]);
                 error.sourceLine = message[4];
               },
           .end =
               [&](std::size_t job, const Ending& ending) {
                 if (ending.kind != Ending::Kind::Finished)
                   errors.try_emplace(job, Error::Kind::Internal, "the reference crashed: " + ending.detail);
                 if (options.progress) options.progress(++done, jobs.size());
               }});

  u32 previous = kNone;
  for (auto& [job, error] : errors) {
    if (jobs[job].source == previous) continue;
    previous = jobs[job].source;
    error.file = sources[previous].module.fileName;
    report.errors.push_back(std::move(error));
  }
  std::ranges::sort(report.verdicts, {}, [&](const Verdict& verdict) {
    return std::tuple(verdict.source, sources[verdict.source].module.globals[verdict.function].line,
                      verdict.function, verdict.target);
  });
  return report;
}

}  // namespace lockstep::compare
