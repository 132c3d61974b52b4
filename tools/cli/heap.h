#pragma once

namespace lockstep::cli {

/// Spares a short process most of its page faults, which take a tenth of a compile. It is not for one that
/// forks workers.
void prepareHeap();

}  // namespace lockstep::cli
