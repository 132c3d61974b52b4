#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace lockstep::sim::unicorn {

/// Stops what runs for too long. Its thread looks at the clock now and then, so arming it wakes nobody.
class Watchdog {
 public:
  /// `stop` is called on the watchdog's thread, again and again until `disarm`.
  explicit Watchdog(std::function<void()> stop) : stop_(std::move(stop)), thread_([this] { watch(); }) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  void arm(std::chrono::milliseconds limit);
  void disarm();
  bool hasExpired();

 private:
  using Clock = std::chrono::steady_clock;

  void watch();

  std::function<void()> stop_;
  std::mutex mutex_;
  std::condition_variable closing_;
  bool isClosing_ = false;
  Clock::time_point deadline_ = Clock::time_point::max();
  std::thread thread_;
};

}  // namespace lockstep::sim::unicorn
