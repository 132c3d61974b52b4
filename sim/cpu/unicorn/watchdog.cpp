#include "sim/cpu/unicorn/watchdog.h"

namespace lockstep::sim::unicorn {

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    isClosing_ = true;
  }
  closing_.notify_one();
  thread_.join();
}

void Watchdog::arm(std::chrono::milliseconds limit) {
  constexpr std::chrono::milliseconds kForever = std::chrono::years(100);
  const std::lock_guard lock(mutex_);
  deadline_ = Clock::now() + std::min(limit, kForever);
}

void Watchdog::disarm() {
  const std::lock_guard lock(mutex_);
  deadline_ = Clock::time_point::max();
}

bool Watchdog::hasExpired() {
  const std::lock_guard lock(mutex_);
  return Clock::now() >= deadline_;
}

void Watchdog::watch() {
  constexpr std::chrono::milliseconds kInterval(25);
  std::unique_lock lock(mutex_);
  while (!closing_.wait_for(lock, kInterval, [this] { return isClosing_; })) {
    if (Clock::now() >= deadline_) stop_();
  }
}

}  // namespace lockstep::sim::unicorn
