// `exec --debug` and `exec --profile`, inside the program's process.
#include "sim/host/tools.h"

#include <unistd.h>

#include "jit/support/strings.h"
#include "sim/host/reporter.h"
#include "tools/debug/profile.h"
#include "tools/debug/sites.h"
#include "tools/debug/terminal.h"

namespace lockstep::sim::host {
namespace {

struct KernelProfile {
  struct Line {
    debug::Profile::Row counts;
    std::string place;
    std::string text;
  };

  u64 launches = 0;
  std::map<std::pair<std::string, u64>, Line> lines;  ///< By file and line, or else by address.
};

struct Tools {
  debug::Conversation conversation;
  std::set<std::string> shownFindings;
  std::map<std::string, KernelProfile> profiles;
};

Tools& tools() {
  static Tools& tools = *new Tools;
  return tools;
}

/// The debugger answers on standard output, which here is the program's.
class OutputToError {
 public:
  OutputToError() {
    std::fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  OutputToError(const OutputToError&) = delete;
  OutputToError& operator=(const OutputToError&) = delete;
  ~OutputToError() {
    std::fflush(stdout);
    dup2(output_, STDOUT_FILENO);
    close(output_);
  }

 private:
  const int output_ = dup(STDOUT_FILENO);
};

std::vector<debug::Type> typesOf(const device::Kernel& kernel, const Launch& launch) {
  std::vector<debug::Type> types(launch.arguments.size(), {debug::Type::Kind::Raw});
  for (std::size_t i = 0; kernel.parameters && i < std::min(types.size(), kernel.parameters->size()); ++i) {
    const device::Parameter& parameter = (*kernel.parameters)[i];
    const bool isValue = launch.arguments[i].kind == LaunchArgument::Kind::Value;
    types[i] = debug::typeOf(
        isValue ? parameter.scalar : device::scalarNamed(device::pointeeOf(parameter.sourceType)),
        parameter.sourceType.starts_with('u'));
    if (isValue && types[i].kind == debug::Type::Kind::Raw) types[i] = {.bytes = 0};
  }
  return types;
}

/// Rehearses the launch, for the user to step through, and then puts memory back for the real one.
void debugLaunch(const Settings& settings, device::Module& module, const device::Kernel& kernel,
                 Launch launch) {
  const wave::Memory::Snapshot memory(module.device().gpu().global);
  const device::Services::State services = module.device().services().state;
  const auto restore = [&] {
    memory.restore();
    module.device().services().state = services;
  };
  launch.print = [](std::string_view /*text*/, bool /*isError*/) {};
  const device::LaunchReport report = module.launch(kernel, launch, {.checks = true, .seed = settings.seed});
  restore();
  bool hasFinding = report.outcome.kind != Outcome::Kind::Returned;
  for (const Finding& finding : report.findings)
    hasFinding |= tools().shownFindings.insert(cat(nameOf(finding.kind), placeOf(finding.sides[0]))).second;
  debug::Conversation& conversation = tools().conversation;
  if (conversation.hasBegun && conversation.breakpoints.empty() && !hasFinding) return;
  const OutputToError redirection;
  debug::converse({.module = module,
                   .kernel = kernel,
                   .launch = launch,
                   .seed = settings.seed,
                   .types = typesOf(kernel, launch),
                   .variables = debug::variablesOf(module, kernel, launch.dynamicLocalBytes),
                   .describe = &Finding::toString,
                   .deliver = [](std::span<const LaunchArgument> /*results*/) {},
                   .isInProgram = true},
                  conversation, hasFinding);
  restore();
}

device::LaunchReport profileLaunch(device::Module& module, const device::Kernel& kernel, Launch& launch,
                                   device::LaunchOptions options) {
  const wave::SourceMap& source = module.source();
  const debug::Sites sites(source, kernel.symbol);
  debug::Profile profile(module.device().gpu().local, module.device().target());
  options.observer = &profile;
  options.drive = [&](wave::Session& session) {
    for (; !session.isOver(); session.step()) {
      wave::Wave& wave = session.group().wave(session.nextWave());
      profile.count(wave.programCounter(), sites.at(wave.programCounter()).lanesIn(wave),
                    session.group().waveLanes());
    }
    return session.result().outcome;
  };
  device::LaunchReport report = module.launch(kernel, launch, options);
  KernelProfile& total = tools().profiles[kernel.name];
  ++total.launches;
  for (const debug::Profile::Row& row : profile.rows(source)) {
    const auto [line, isNew] =
        total.lines.try_emplace({std::string(row.line.file), row.line ? row.line.line : row.address});
    line->second.counts += row;
    if (!isNew) continue;
    line->second.place =
        row.line ? cat(row.line.file, ':', row.line.line) : module.image().describePlace(row.address);
    line->second.text = row.line ? std::string(row.line.text) : source.disassemble(row.address);
  }
  return report;
}

}  // namespace

device::LaunchReport launchWithTools(const Settings& settings, device::Module& module,
                                     const device::Kernel& kernel, Launch& launch,
                                     device::LaunchOptions options) {
  if (settings.debugs && !tools().conversation.isOver) debugLaunch(settings, module, kernel, launch);
  return settings.profiles ? profileLaunch(module, kernel, launch, std::move(options))
                           : module.launch(kernel, launch, options);
}

std::string summaryOfTools() {
  std::string text;
  for (const auto& [name, profile] : tools().profiles) {
    append(text, name, ": ", profile.launches, profile.launches == 1 ? " launch\n" : " launches\n",
           debug::kProfileHeading);
    debug::Profile::Row total;
    for (const auto& [key, line] : profile.lines) {
      append(text, countsOf(line.counts), "  ", line.place, ' ', line.text, '\n');
      total += line.counts;
    }
    append(text, countsOf(total), "  in all\n");
  }
  return text;
}

}  // namespace lockstep::sim::host
