#include "sim/hip/background.h"

#include <unistd.h>

#include "sim/hip/modules.h"

namespace lockstep::sim::hip {
namespace {

/// A launch has stalled if none of its groups ends for so long.
constexpr std::chrono::milliseconds kStall{300};

struct Background {
  bool endsWithin(std::chrono::milliseconds time) const {
    return result.wait_for(time) == std::future_status::ready;
  }

  KernelCommand command;
  std::shared_ptr<Stream> stream;
  host::Site site = host::Call::site();
  pid_t process = getpid();
  std::vector<std::shared_ptr<Event>> events;  ///< To be recorded when it ends.
  std::atomic<u64> finishedGroups = 0;
  std::future<device::LaunchReport> result;
};

std::unique_ptr<Background>& current() {
  auto& it = lasting<std::unique_ptr<Background>>();
  // A child of `fork` lacks the thread, and its copy of the device is in the middle of the launch.
  if (it && it->process != getpid()) {
    std::ignore = it.release();
    lasting<Fault>().code = hipErrorLaunchFailure;
  }
  return it;
}

bool isShared(u64 address) {
  const host::Allocation* it = runtime().allocationAt(address);
  return it && it->placement != host::Placement::Device;
}

bool sharesMemory(const LaunchArgument& argument) {
  for (std::size_t at = 0; at + sizeof(u64) <= argument.bytes.size(); at += sizeof(u64)) {
    u64 word = 0;
    std::memcpy(&word, &argument.bytes[at], sizeof word);
    if (isShared(word)) return true;
  }
  return argument.kind == LaunchArgument::Kind::Address && isShared(argument.address);
}

}  // namespace

bool mayWaitForHost(const KernelCommand& command) {
  // The checks must have seen all that a command uses before the host goes on.
  if (runtime().settings().checks) return false;
  return !command.function->module->managed.empty() ||
         std::ranges::any_of(command.launch.arguments, sharesMemory);
}

void launchInBackground(KernelCommand command, Stream& stream) {
  std::unique_ptr<Background> it(new Background{std::move(command), share(stream)});
  Function& function = *it->command.function;
  it->command.launch.progress = [&finished = it->finishedGroups](u64 groups) { finished = groups; };
  it->result = runtime().start(function.module->loaded(), function.kernel(), it->command.launch);
  for (u64 seen = 0; !it->endsWithin(kStall);) {
    if (const u64 finished = it->finishedGroups; std::exchange(seen, finished) != finished) continue;
    current() = std::move(it);
    return;
  }
  launch(it->command, *stream.lane, std::move(it->result));
}

void finishBackground() {
  const std::unique_ptr<Background> it = std::move(current());
  if (!it) return;
  const host::Call call(it->site);
  // Its own call has returned, so a refusal can only show as a fault.
  if (api([&] { launch(it->command, *it->stream->lane, std::move(it->result)); }) != hipSuccess)
    lasting<Fault>().code = hipErrorLaunchFailure;
  for (const std::shared_ptr<Event>& event : it->events) event->record(it->stream->lane->now());
}

bool isInBackground() { return current() && !current()->endsWithin({}); }

bool awaitsBackground(const Stream& stream) { return stream.follows(*current()->stream); }

bool awaitsBackground(const Event& event) {
  return std::ranges::count(current()->events, &event, &std::shared_ptr<Event>::get) != 0;
}

bool recordAfterBackground(Event& event, const Stream& stream) {
  if (!isInBackground()) return false;
  std::erase(current()->events, share(event));
  event.record(stream.lane->now());
  if (awaitsBackground(stream)) current()->events.push_back(share(event));
  return true;
}

}  // namespace lockstep::sim::hip
