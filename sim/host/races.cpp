// Races between streams, and between a stream and the host.
#include "sim/host/state.h"

namespace lockstep::sim::host {
namespace {

using Access = StreamRaces::Access;
using wave::Use;

constexpr u64 kPageBytes = 4096;

std::string_view actionOf(Use use) {
  return use == Use::Read ? "read" : use == Use::Write ? "write" : "atomic update";
}

std::string placeOf(const Accessor& accessor) {
  return accessor.instruction ? host::placeOf(*accessor.instruction) : host::placeOf(accessor.site);
}

/// The two sides come first, and then the calls that launched those in kernels.
struct Sides {
  void add(const Accessor& accessor, Use use) {
    if (accessor.instruction) launches.push_back(accessor.site->describe("launched"));
    accesses.push_back(accessor.instruction ? *accessor.instruction : accessor.site->describe(actionOf(use)));
    if (accessor.instruction) accesses.back().action = actionOf(use);
  }

  Finding finish(std::string message, const Allocation* allocation, u64 address) {
    for (Finding::Side& side : accesses) {
      side.buffer = allocation ? nameOf(*allocation) : "";
      side.offset = allocation ? static_cast<i64>(address - allocation->address) : 0;
    }
    accesses.insert(accesses.end(), launches.begin(), launches.end());
    if (allocation) accesses.push_back(allocation->allocated->describe("allocated"));
    return {
        .kind = Finding::Kind::Race, .message = std::move(message), .sides = std::move(accesses), .count = 1};
  }

  std::vector<Finding::Side> accesses;
  std::vector<Finding::Side> launches;
};

std::string subjectOf(const Allocation* allocation, u64 address) {
  return allocation ? nameOf(*allocation) : cat("the memory at ", Hex{address});
}

}  // namespace

void Runtime::State::use(const Stream& stream, const Access& access, bool isPlainHost) {
  if (const std::optional<Access> rival = races.add(stream, access)) reportRace(access, *rival);
  const Allocation* allocation = near(access.start);
  const Placement placement = allocation ? allocation->placement : Placement::Device;
  // Atomics are how a kernel and the host are meant to share memory.
  if ((placement == Placement::Device && !isPlainHost) || access.use == Use::Atomic) return;
  // A large pinned buffer is often filled from a file in one half while the GPU copies the other.
  watch.add(access, placement == Placement::Managed ||
                        (placement == Placement::Pinned && allocation->size <= kPageBytes));
}

void Runtime::State::reportRace(const Access& access, const Access& rival) {
  const std::string own = placeOf(*access.accessor);
  const std::string other = placeOf(*rival.accessor);
  if (!reporter.isNew(Finding::Kind::Race, std::min(own, other) + std::max(own, other))) return;
  Sides sides;
  sides.add(*access.accessor, access.use);
  sides.add(*rival.accessor, rival.use);
  const Allocation* allocation = near(rival.start);
  reporter.report(sides.finish(
      cat(actionOf(access.use), " of ", subjectOf(allocation, rival.start), " races with ",
          rival.use == Use::Atomic ? "an " : "a ", actionOf(rival.use), " in another stream or queue"),
      allocation, rival.start));
}

void Runtime::State::reportHostRace(const Access& pending, u64 address, bool writes, const Site& host) {
  if (!reporter.isNew(Finding::Kind::Race, placeOf(*pending.accessor))) return;
  const std::string_view action = writes ? "write" : "read";
  Sides sides;
  if (host) sides.accesses.push_back(host->describe(cat(action, " by the host")));
  sides.add(*pending.accessor, pending.use);
  const Allocation* allocation = near(address);
  reporter.report(sides.finish(cat("the host's ", action, " of ", subjectOf(allocation, address),
                                   " races with a ", actionOf(pending.use), " that it has not waited for"),
                               allocation, address));
}

void Runtime::State::dropEnded() {
  const HostWatch::Pause pause(watch);
  watch.removeIf([&](const Access& access) { return races.hasEnded(*access.accessor); });
}

void Runtime::synchronise(const Clock& clock) {
  if (!settings_.checks || !state_) return;
  state_->races.synchronise(clock);
  state_->dropEnded();
}

void Runtime::synchroniseAll() {
  if (!settings_.checks || !state_) return;
  state_->races.synchroniseAll();
  state_->dropEnded();
}

}  // namespace lockstep::sim::host
