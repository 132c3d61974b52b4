#pragma once

#include "lockstep/jit.h"
#include "sim/cpu/guest/guest_machine.h"

namespace lockstep::sim::guest {

/// Computes the routines of libgcc and libm for a guest that Lockstep cannot compile them for.
class HostedHelpers {
 public:
  /// Takes the arguments from the mailbox, and leaves the result there. Gives what went wrong, if anything.
  std::optional<std::string> run(const GuestMachine& machine, const std::string& name);

 private:
  struct Helper {
    Module module;
    void (*run)(void*);
    std::vector<unsigned> bytes;
  };

  std::map<std::string, Helper> helpers_;
};

}  // namespace lockstep::sim::guest
