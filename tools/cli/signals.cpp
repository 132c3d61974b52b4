#include "tools/cli/signals.h"

#include <unistd.h>

#include <initializer_list>
#include <string_view>

#include "tools/cli/commands.h"

namespace lockstep::cli {
namespace {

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

}  // namespace lockstep::cli
