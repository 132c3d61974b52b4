#include "sim/host/call.h"

#include <execinfo.h>
#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <utility>

#include "sim/host/runtime.h"

namespace lockstep::sim::host {
namespace {

constexpr int kMaxFrames = 32;

struct Lock {
  std::mutex mutex;
  std::condition_variable changed;
  unsigned waiters = 0;
};

thread_local Call* innermost = nullptr;

/// A child of `fork` has none of the other threads, so none of them may be inside a call then.
Lock*& theLock() {
  static Lock* lock = [] {
    pthread_atfork([] { innermost ? void() : theLock()->mutex.lock(); },
                   [] { innermost ? void() : theLock()->mutex.unlock(); },
                   [] {
                     theLock() = new Lock;
                     if (innermost) theLock()->mutex.lock();
                   });
    return new Lock;
  }();
  return lock;
}

void release() {
  if (theLock()->waiters != 0) theLock()->changed.notify_all();
  theLock()->mutex.unlock();
}

}  // namespace

Call::Call(const char* function) : function_(function), outer_(std::exchange(innermost, this)) {
  if (!outer_) theLock()->mutex.lock();
}

Call::Call(Site site) : Call(site ? site->function : "") { site_ = std::move(site); }

Call::~Call() {
  innermost = outer_;
  if (!outer_) release();
}

Site Call::site() {
  Call* call = innermost;
  while (!call->site_ && call->outer_) call = call->outer_;
  if (call->site_) return call->site_;
  CallSite site{call->function_};
  if (const Settings& settings = Runtime::get().settings(); settings.checks || settings.checksLeaks) {
    site.frames.resize(kMaxFrames);
    site.frames.resize(backtrace(site.frames.data(), kMaxFrames));
  }
  return call->site_ = std::make_shared<const CallSite>(std::move(site));
}

void Call::unlocked(const std::function<void()>& work) {
  const auto resume = [](Call* call) {
    theLock()->mutex.lock();
    innermost = call;
  };
  const std::unique_ptr<Call, decltype(resume)> paused(std::exchange(innermost, nullptr));
  if (paused) release();
  work();
}

void Call::waitUntil(const std::function<bool()>& isReady) {
  if (isReady()) return;
  Lock& lock = *theLock();
  std::unique_lock held(lock.mutex, std::adopt_lock);
  // What this call has done so far may be what another waits for.
  lock.changed.notify_all();
  ++lock.waiters;
  lock.changed.wait(held, isReady);
  --lock.waiters;
  held.release();
}

}  // namespace lockstep::sim::host
