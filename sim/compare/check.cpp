#include "sim/compare/check.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "jit/support/strings.h"
#include "sim/compare/refinement.h"
#include "sim/compare/trial.h"
#include "sim/cpu/unicorn/unicorn.h"
#include "sim/toolchains/excerpt.h"
#include "sim/values/parser.h"

namespace lockstep::compare {
namespace {

bool restrictsAliasing(const ir::Function& function) {
  return std::ranges::any_of(function.attachments, [](const ir::Attachment& attachment) {
    using enum ir::MetadataKind;
    return attachment.kind == Tbaa || attachment.kind == TbaaStruct || attachment.kind == AliasScope;
  });
}

/// A target, with the compiler that makes its code.
struct Route {
  u32 index;                          ///< For the verdict's `target`.
  const targets::TargetSpec* target;  ///< Null for the reference, and with an obstacle.
  const sim::Toolchain* toolchain;
  std::string obstacle;
};

/// One file on the targets that share a data layout and a platform, and so the reference's results.
struct Job {
  u32 source;
  ir::GlobalId only;
  ir::DataLayout layout;
  reference::Platform platform;
  std::vector<Route> routes;  ///< Either all have an obstacle, or none.
};

constexpr std::string_view kErrorTag = "error";

std::vector<Route> routesOf(const Source& source, const CheckOptions& options) {
  std::vector<Route> routes;
  for (u32 i = 0; i < source.configurations.size(); ++i) {
    const Configuration& own = source.configurations[i];
    routes.push_back({i, own.target, own.toolchain, own.obstacle});
  }
  for (u32 i = 0; source.configurations.empty() && i < options.targets.size(); ++i) {
    if (source.targets.empty() || std::ranges::count(source.targets, options.targets[i]) != 0)
      routes.push_back({i, options.targets[i], &options.toolchain});
  }
  return routes;
}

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
    for (Route& route : routesOf(sources[source], options)) {
      ir::DataLayout layout =
          route.target ? route.toolchain->layoutOf(*route.target) : referenceLayout(module);
      const reference::Platform platform = platformOf(route.target);
      auto job = std::ranges::find_if(jobs.begin() + first, jobs.end(), [&](const Job& other) {
        return other.layout == layout && other.platform == platform &&
               other.routes[0].obstacle.empty() == route.obstacle.empty();
      });
      if (job == jobs.end()) job = jobs.insert(job, {source, only, std::move(layout), platform, {}});
      job->routes.push_back(std::move(route));
    }
  }
  return jobs;
}

/// The module that the reference runs, if that is not the source's own.
std::optional<ir::Module> loosened(const Source& source, const Job& job) {
  const Route& route = job.routes.back();
  if (!route.target || !route.toolchain->loosen) return {};
  ir::Module module = source.module;
  route.toolchain->loosen(module, *route.target);
  return module;
}

/// A job, in its worker.
class Checker {
 public:
  Checker(const Source& source, const Job& job, const CheckOptions& options, const Worker& worker)
      : source_(source),
        job_(job),
        options_(options),
        worker_(worker),
        loosened_(loosened(source, job)),
        expected_(loosened_ ? *loosened_ : source.module, job.layout, job.platform),
        tested_(options.against ? *options.against : source.module, job.layout, job.platform) {
    if (!options.against) return;
    refinement_.emplace(expected_, tested_);
    // The reference does not read this metadata, and llc is not given it, but an optimiser has relied on it.
    expected_.allowsAliasing = std::ranges::none_of(source.module.functions, restrictsAliasing);
    expected_.wantsVariations = std::ranges::count(job.routes, nullptr, &Route::target) != 0;
  }

  void run() {
    const bool isBlocked = !job_.routes[0].obstacle.empty();
    if (options_.inputs == CheckOptions::Inputs::RunLines) {
      Result<std::vector<Plan>> plans = planRunLines(expected_, source_.text, job_.only);
      if (!plans) return send(plans.error());
      if (!isBlocked) return check(*std::move(plans));
      for (const Plan& plan : *plans) refuse(plan.function);
      return;
    }
    const std::vector<ir::GlobalId> functions = definitionsOf(source_.module, job_.only);
    if (isBlocked) {
      for (const ir::GlobalId function : functions) refuse(function);
      return;
    }
    // The first results of a long file come early. Each batch costs a pass over the module, so they grow.
    std::size_t count = 256;
    for (std::span rest = functions; !rest.empty(); rest = rest.subspan(count), count *= 2) {
      count = std::min(count, rest.size());
      check(planInputs(expected_, options_.inputCount, options_.seed, rest.first(count)));
    }
  }

 private:
  void send(const Error& error) const {
    worker_.send({std::string(kErrorTag), error.cause, cat(error.line), cat(error.column), error.sourceLine});
  }

  void send(Verdict verdict, ir::GlobalId function, const Route& route) const {
    verdict.function = function;
    verdict.target = route.index;
    worker_.send(toMessage(verdict));
  }

  void refuse(ir::GlobalId function) const {
    for (const Route& route : job_.routes)
      send({Verdict::Kind::Unsupported, route.obstacle}, function, route);
  }

  void check(std::vector<Plan> plans) {
    std::erase_if(plans, [&](Plan& plan) {
      const ir::GlobalId function = plan.function;
      if (refinement_) plan = refinement_->carryOver(std::move(plan));
      if (plan.function != kNone) return false;
      for (const Route& route : job_.routes) send(plan.reference, function, route);
      return true;
    });
    const auto original = [&](ir::GlobalId id) {
      return source_.module.find(tested_.module.globals[id].name);
    };

    std::optional<Trial> trial;
    for (const Route& route : job_.routes) {
      if (const targets::TargetSpec* target = route.target) {
        if (!trial) trial.emplace(tested_, plans, target->isGpu(), options_.fold);
        trial->run(*target, *route.toolchain, [&](Verdict verdict) {
          if (options_.wantsListings) trial->illustrate(verdict, *target, *route.toolchain);
          if (options_.bisects) trial->bisect(verdict, *target, *route.toolchain);
          const ir::GlobalId function = original(verdict.function);
          send(std::move(verdict), function, route);
        });
        continue;
      }
      for (const Plan& plan : plans) {
        Verdict verdict = refinement_ ? refinement_->judge(plan) : plan.reference;
        verdict.repeatsAlone |= !refinement_;
        if (verdict.isFailure() && options_.wantsListings)
          verdict.ir = sim::printExcerpt(tested_.module, {&plan.function, 1});
        send(std::move(verdict), original(plan.function), route);
      }
    }
  }

  const Source& source_;
  const Job& job_;
  const CheckOptions& options_;
  const Worker& worker_;
  std::optional<ir::Module> loosened_;
  Setting expected_;
  const Setting tested_;
  std::optional<Refinement> refinement_;
};

Error errorFrom(const Message& message) {
  Error error(Error::Kind::BadInput, message[1]);
  error.line = std::stoul(message[2]);
  error.column = std::stoul(message[3]);
  error.sourceLine = message[4];
  return error;
}

}  // namespace

reference::Platform platformOf(const targets::TargetSpec* target) {
  return {.isGpu = target && target->isGpu(),
          .flushesSingles = target && target->flushesSingles,
          .invertsQuietBit = target && target->invertsQuietBit,
          .processor = target && target->isGpu() && !target->hasBackEnd ? target->name : ""};
}

void sortVerdicts(std::span<Verdict> verdicts, std::span<const Source> sources) {
  std::ranges::sort(verdicts, {}, [&](const Verdict& verdict) {
    return std::tuple(verdict.source, sources[verdict.source].module.globals[verdict.function].line,
                      verdict.function, verdict.target);
  });
}

void check(std::span<const Source> sources, const CheckOptions& options, const Listener& listener) {
  const std::vector<Job> jobs = divide(sources, options);
  for (const targets::TargetSpec* target : options.targets) {
    if (target && target->isGuest()) sim::unicorn::preload();
  }
  std::vector<u32> unfinished(sources.size());
  for (const Job& job : jobs) ++unfinished[job.source];
  for (u32 source = 0; source < sources.size(); ++source) {
    if (unfinished[source] == 0) listener.finished(source, {});
  }
  std::vector<std::map<std::size_t, Error>> errors(sources.size());  // By job.
  std::size_t done = 0;
  const auto receive = [&](std::size_t job, Message message) {
    if (message[0] == kErrorTag) {
      errors[jobs[job].source].emplace(job, errorFrom(message));
      return;
    }
    Verdict verdict = verdictFrom(std::move(message));
    verdict.source = jobs[job].source;
    listener.verdict(std::move(verdict));
  };
  const auto end = [&](std::size_t job, const Ending& ending) {
    const u32 source = jobs[job].source;
    std::map<std::size_t, Error>& own = errors[source];
    if (ending.kind != Ending::Kind::Finished)
      own.try_emplace(job, Error::Kind::Internal, "the reference crashed: " + ending.detail);
    if (options.progress) options.progress(++done, jobs.size());
    if (--unfinished[source] != 0) return;
    if (!own.empty()) own.begin()->second.file = sources[source].module.fileName;
    listener.finished(source, own.empty() ? std::nullopt : std::optional(own.begin()->second));
  };
  runJobs({.count = jobs.size(),
           .parallel = options.parallel,
           .work =
               [&](std::size_t job, const Worker& worker) {
                 Checker(sources[jobs[job].source], jobs[job], options, worker).run();
               },
           .receive = receive,
           .end = end,
           .tick = listener.tick});
}

Report check(std::span<const Source> sources, const CheckOptions& options) {
  Report report;
  std::map<u32, Error> errors;
  check(sources, options,
        {.verdict = [&](Verdict verdict) { report.verdicts.push_back(std::move(verdict)); },
         .finished =
             [&](u32 source, std::optional<Error> error) {
               if (error) errors.emplace(source, *std::move(error));
             }});
  for (auto& [source, error] : errors) report.errors.push_back(std::move(error));
  sortVerdicts(report.verdicts, sources);
  return report;
}

}  // namespace lockstep::compare
