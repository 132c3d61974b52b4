#pragma once

#include "sim/launch.h"

namespace lockstep::test {

enum class Peer : u8 { Pocl, Oclgrind, OclgrindWithChecks };

struct PeerRun {
  std::string buffers;  ///< Afterwards, end to end.
  double seconds = 0;   ///< Of processor time for the kernel alone; the least of the rounds.
};

/// Runs OpenCL C in a process of its own, since each peer brings another LLVM. Throws if anything fails.
PeerRun runOnPeer(Peer peer, const std::string& source, const sim::Launch& launch, unsigned rounds = 1);

}  // namespace lockstep::test
