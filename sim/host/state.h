#pragma once

#include "sim/host/host_watch.h"
#include "sim/host/reporter.h"
#include "sim/host/runtime.h"

namespace lockstep::sim::host {

struct Runtime::State {
  State(const targets::TargetSpec& target, Reporter& reporter);

  // memory.cpp
  /// The live or freed one that holds the address, or that ends there.
  const Allocation* near(u64 address) const;
  void addOrigin(Finding& finding, const Allocation& allocation) const;
  void release(const Allocation& allocation);
  void reportLeaks() const;

  // races.cpp
  /// Under the checks, each command tells of all that it uses.
  void use(const Stream& stream, const StreamRaces::Access& access, bool isPlainHost = false);
  void reportRace(const StreamRaces::Access& access, const StreamRaces::Access& rival);
  void reportHostRace(const StreamRaces::Access& pending, u64 address, bool writes, const Site& host);
  void dropEnded();

  device::Device device;
  Reporter& reporter;
  std::map<u64, Allocation> allocations;  ///< By address.
  std::deque<u64> quarantine;             ///< The freed ones among them, from the oldest.
  u64 quarantinedBytes = 0;
  u64 liveBytes = 0;
  u64 lastNumber = 0;
  u64 inheritedNumber = 0;  ///< Those up to it were made before this process forked.
  StreamRaces races;
  HostWatch watch;
};

/// As findings call it.
std::string nameOf(const Allocation& allocation);

}  // namespace lockstep::sim::host
