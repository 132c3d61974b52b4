#pragma once

#include "sim/hip/streams.h"

/// A kernel that shares memory with the host may wait for what the host does after the launch. So it runs on
/// a thread of its own, and if it stalls, its call returns. There is one such launch at a time, and whatever
/// needs the device waits for it first.
namespace lockstep::sim::hip {

bool mayWaitForHost(const KernelCommand& command);
/// Returns when the kernel has ended or stalled.
void launchInBackground(KernelCommand command, Stream& stream);
/// Waits for the launch, if there is one, and reports how it went.
void finishBackground();

/// Whether a kernel is still running.
bool isInBackground();
/// These two need that.
bool awaitsBackground(const Stream& stream);
bool awaitsBackground(const Event& event);
/// If a kernel is still running, records the event without waiting for it, and says so.
bool recordAfterBackground(Event& event, const Stream& stream);

}  // namespace lockstep::sim::hip
