#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "lockstep/finding.h"

namespace lockstep::sim::host {

/// Where the program called the runtime. Its frames are only kept under the checks.
struct CallSite {
  /// As a side of a finding. `action` is as in `allocated`.
  Finding::Side describe(std::string_view action) const;

  const char* function = "";  ///< Of the API.
  std::vector<void*> frames;  ///< Return addresses, from the innermost.
};
using Site = std::shared_ptr<const CallSite>;

/// Every entry point of an API makes one first. It holds the runtime's one lock, and calls may nest.
class Call {
 public:
  explicit Call(const char* function);
  /// For work that an earlier call asked for, and that findings should blame on that call.
  explicit Call(Site site);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// Of this thread's outermost call, unless an inner one was given a site.
  static Site site();
  /// Runs the program's own code, such as a callback, without the lock.
  static void unlocked(const std::function<void()>& work);
  /// Gives up the lock until `isReady`, which is tested whenever another thread's call ends.
  static void waitUntil(const std::function<bool()>& isReady);

 private:
  const char* function_ = "";
  Site site_;
  Call* outer_;
};

}  // namespace lockstep::sim::host
