#pragma once

namespace lockstep::runtime {

/// While one exists, `fork` in another thread waits. So a child never inherits a lock that is held, or a
/// table that is half made. Gates may nest.
class ForkGate {
 public:
  ForkGate();
  ForkGate(const ForkGate&) = delete;
  ForkGate& operator=(const ForkGate&) = delete;
  ~ForkGate();
};

}  // namespace lockstep::runtime
