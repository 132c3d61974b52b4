#include <pthread.h>

#include <algorithm>

#include "sim/device/source_names.h"
#include "sim/host/state.h"
#include "sim/host/tools.h"

namespace lockstep::sim::host {
namespace {

using Kind = Finding::Kind;

constexpr std::chrono::milliseconds kForever = std::chrono::hours(24 * 365);

Runtime* made = nullptr;

Status statusOf(Kind kind) {
  return kind == Kind::Assertion ? Status::Assertion
         : kind == Kind::Timeout ? Status::Timeout
         : kind == Kind::Hazard  ? Status::Trap
                                 : Status::MemoryFault;
}

/// Calls a buffer by the parameter that points into it, as the kernel's source does.
void nameByParameter(Finding& finding, const Allocation& allocation, const Launch& launch) {
  const auto argument = std::ranges::find_if(launch.arguments, [&](const LaunchArgument& it) {
    return it.kind == LaunchArgument::Kind::Address && it.address - allocation.address < allocation.size;
  });
  const std::string name = nameOf(allocation);
  const std::size_t at = finding.message.find(name);
  if (argument != launch.arguments.end() && at != std::string::npos)
    finding.message.insert(at + name.size(), cat(" (", argument->name, ')'));
}

}  // namespace

Runtime::State::State(const targets::TargetSpec& target, Reporter& reporter)
    : device(target), reporter(reporter), watch([this](auto&&... all) { reportHostRace(all...); }) {}

Runtime::Runtime() : settings_(Settings::fromEnvironment()), reporter_(new Reporter(settings_)) {
  made = this;
  pthread_atfork(nullptr, nullptr, [] {
    if (made->state_) made->state_->inheritedNumber = made->state_->lastNumber;
  });
}

Runtime& Runtime::get() {
  static Runtime& runtime = *new Runtime;
  return runtime;
}

/// A library's destructor runs after the program's own, which may still free memory.
void Runtime::atExit() {
  if (!made || !made->state_ ||
      (!made->settings_.checks && !made->settings_.checksLeaks && !made->settings_.profiles))
    return;
  const Call call("exit");
  made->synchroniseAll();
  if (made->settings_.checksLeaks) made->state_->reportLeaks();
  writeError(summaryOfTools());
}

device::Device& Runtime::open(const targets::TargetSpec& preferred) {
  if (!state_) state_ = new State(settings_.target ? *settings_.target : preferred, *reporter_);
  return state_->device;
}

device::Device& Runtime::device() { return state_->device; }

device::BuildOptions Runtime::buildOptions() {
  return {.target = &device().target(),
          .checks = settings_.checks || settings_.debugs,
          .keepsLines = settings_.profiles,
          .keepsVariables = settings_.debugs,
          .threads = settings_.threads,
          .prefersRocm = true,
          .caches = true};
}

std::unique_ptr<device::Module> Runtime::load(std::shared_ptr<const device::Binary> binary) {
  auto module = std::make_unique<device::Module>(device(), std::move(binary));
  if (module->binary().kernels.contains(device::kConstructorKernel)) {
    Stream stream;
    Launch once;
    if (launch(stream, *module, module->kernel(device::kConstructorKernel), once) != Status::Ok)
      badInput("the constructors of ", module->binary().path, " have failed");
    synchronise(stream.now());
  }
  return module;
}

device::LaunchReport Runtime::execute(device::Module& module, const device::Kernel& kernel,
                                      Launch& launch) const {
  launch.threads = settings_.threads;
  launch.limit = kForever;
  if (launch.isCooperative) return module.launch(kernel, launch);
  return launchWithTools(
      settings_, module, kernel, launch,
      {.checks = settings_.checks, .seed = settings_.seed, .listsFootprint = settings_.checks});
}

std::future<device::LaunchReport> Runtime::start(device::Module& module, const device::Kernel& kernel,
                                                 Launch& launch) const {
  return std::async(std::launch::async, [&] { return execute(module, kernel, launch); });
}

Status Runtime::launch(Stream& stream, device::Module& module, const device::Kernel& kernel, Launch& launch,
                       std::future<device::LaunchReport> started) {
  if (launch.isCooperative && settings_.checks)
    say(cat("the cooperative launch of ", kernel.name, " is only checked for its bounds"));
  const HostWatch::Pause pause(state_->watch);
  device::LaunchReport result;
  try {
    result = started.valid() ? started.get() : execute(module, kernel, launch);
  } catch (const Failure& failure) {
    if (failure.error.kind == Error::Kind::BadInput) {
      report(Kind::ApiError, failure.error.cause);
      return Status::BadLaunch;
    }
    say(cat("cannot run ", kernel.name, ": ", failure.error.cause));
    return Status::Unsupported;
  }
  const Status status = conclude(result, launch);
  if (!settings_.checks) return status;
  const Accessor command = state_->races.begin(stream);
  std::map<u64, std::shared_ptr<const Accessor>> byInstruction;
  for (const wave::UsedRange& range : result.footprint) {
    std::shared_ptr<const Accessor>& accessor = byInstruction[range.instruction];
    if (!accessor)
      accessor = std::make_shared<Accessor>(
          Accessor{command.stream, command.tick, command.site, module.describe({range.instruction})});
    state_->use(stream, {range.address, range.address + range.size, range.use, accessor});
  }
  return status;
}

/// Reports what the launch found, and gives the error that a GPU would.
Status Runtime::conclude(device::LaunchReport& report, const Launch& launch) {
  Status status = report.outcome.kind == Outcome::Kind::Returned ? Status::Ok
                  : report.outcome.kind == Outcome::Kind::Trap   ? Status::Trap
                                                                 : Status::Timeout;
  if (report.fault) {
    report.findings.push_back(*std::move(report.fault));
  } else if (!report.outcome.detail.empty()) {
    say(cat("the kernel ", device::plainName(launch.kernel), " has stopped: ", report.outcome.detail));
  }
  if (status == Status::Trap && !report.findings.empty() && (report.fault || report.outcome.detail.empty()))
    status = statusOf(report.findings.back().kind);
  for (Finding& finding : report.findings) {
    // The checks go on after a bad access. A GPU would too, unless the address is far from any buffer.
    if (finding.kind == Kind::OutOfBounds && finding.sides[0].buffer.empty()) {
      if (status == Status::Ok) status = Status::MemoryFault;
      const auto isHosts = [&](const LaunchArgument& it) {
        return it.kind == LaunchArgument::Kind::Address && it.address != 0 && !state_->near(it.address) &&
               !regionOf(std::bit_cast<void*>(it.address)).isOnDevice;
      };
      if (const auto stray = std::ranges::find_if(launch.arguments, isHosts); stray != launch.arguments.end())
        append(finding.message, "; ", stray->name, " points to the host's own memory");
    }
    std::string places;
    for (const Finding::Side& side : finding.sides) places += placeOf(side);
    if (!reporter_->isNew(finding.kind, finding.kind == Kind::Race ? places : placeOf(finding.sides[0])))
      continue;
    const u64 address = std::max(finding.sides[0].allocation, finding.sides.back().allocation);
    finding.sides.push_back(Call::site()->describe("launched"));
    if (const Allocation* allocation = state_->near(address)) {
      nameByParameter(finding, *allocation, launch);
      state_->addOrigin(finding, *allocation);
    }
    reporter_->report(finding);
  }
  return status;
}

void Runtime::report(Kind kind, const std::string& message, std::vector<Finding::Side> others) {
  if (!settings_.checks) return;
  const Site site = Call::site();
  if (!reporter_->isNew(kind, placeOf(site))) return;
  others.insert(others.begin(), site->describe(""));
  reporter_->report(
      {.kind = kind, .message = cat(site->function, ": ", message), .sides = std::move(others), .count = 1});
}

void Runtime::reportUnsupported(std::string_view feature) {
  say(cat(Call::site()->function, feature.empty() ? "" : ": ", feature, " is not supported"));
}

void Runtime::say(const std::string& text) { reporter_->say(text); }

}  // namespace lockstep::sim::host
