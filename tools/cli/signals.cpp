#include "tools/cli/signals.h"

#include <unistd.h>

#include <initializer_list>
#include <string_view>

#include "tools/cli/commands.h"

namespace lockstep::cli {
namespace {

constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t deferred = 0;

void endWithError(int signal) {
  const std::string_view message = signal == SIGPIPE ? "lockstep: error: cannot write: Broken pipe\n"
                                                     : "lockstep: error: cannot write: File too large\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(kExitBadInput);
}

}  // namespace

void reportLostOutput() {
  // Were they ignored instead, a guest program that prints without end would never stop.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, endWithError);
}

Uninterrupted::Uninterrupted() : onLargeFile_(std::signal(SIGXFSZ, SIG_IGN)) {
  sigset_t interrupts;
  sigemptyset(&interrupts);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&interrupts, signal);
  pthread_sigmask(SIG_BLOCK, &interrupts, &before_);
}

Uninterrupted::~Uninterrupted() {
  std::signal(SIGXFSZ, onLargeFile_);
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

DeferredInterrupt::DeferredInterrupt() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { deferred = signal; };
  action.sa_flags = SA_RESETHAND;
  for (std::size_t i = 0; i < kInterrupts.size(); ++i) {
    sigaction(kInterrupts[i], nullptr, &before_[i]);
    if (before_[i].sa_handler != SIG_IGN) sigaction(kInterrupts[i], &action, nullptr);
  }
}

DeferredInterrupt::~DeferredInterrupt() {
  for (std::size_t i = 0; i < kInterrupts.size(); ++i) sigaction(kInterrupts[i], &before_[i], nullptr);
  if (hasCome()) std::raise(deferred);
}

bool DeferredInterrupt::hasCome() { return deferred != 0; }

}  // namespace lockstep::cli
