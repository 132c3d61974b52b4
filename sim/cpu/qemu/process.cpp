#include "sim/cpu/qemu/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/cpu/qemu/server.h"

namespace lockstep::sim::qemu {
namespace {

constexpr int kExecutableFile = kMemoryFile + 1;

}  // namespace

// The descriptor moves above those that the child is given, so that handing it over overwrites none.
File::File(int descriptor)
    : descriptor_(descriptor < 0 ? descriptor : fcntl(descriptor, F_DUPFD_CLOEXEC, kExecutableFile + 1)) {
  if (descriptor >= 0) close(descriptor);
  if (descriptor_ < 0) systemError("cannot prepare QEMU");
}

File::~File() { close(descriptor_); }

File temporaryFile() { return File(memfd_create("lockstep", MFD_CLOEXEC)); }

Process::Process(std::vector<std::string> command, std::span<const u8> executable, const File& memory) {
  const File program = temporaryFile();
  if (write(program.descriptor(), executable.data(), executable.size()) != std::ssize(executable))
    systemError("cannot prepare QEMU");
  int ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  socket_ = std::make_unique<File>(ends[0]);
  auto theirs = std::make_unique<File>(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::pair<const File*, int> given[] = {{theirs.get(), STDIN_FILENO},
                                               {&log_, STDOUT_FILENO},
                                               {&log_, STDERR_FILENO},
                                               {&memory, kMemoryFile},
                                               {&program, kExecutableFile}};
  for (const auto& [file, number] : given)
    posix_spawn_file_actions_adddup2(&actions, file->descriptor(), number);
  posix_spawn_file_actions_addclosefrom_np(&actions, kExecutableFile + 1);
  command.push_back(cat("/proc/self/fd/", kExecutableFile));
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  confinement_ = std::make_unique<Confinement>([&] {
    const int status = posix_spawnp(&id_, words[0], &actions, nullptr, words.data(), &words.back());
    theirs.reset();
    return status;
  });
  const int error = confinement_->seal(socket_->descriptor());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throwError(Error(Error::Kind::System, cat("cannot start ", command[0],
                                              " (from the package qemu-user): ", std::strerror(error))));
  startTime_ = processorTime();
}

Process::~Process() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::send() { ::send(socket_->descriptor(), "", 1, MSG_NOSIGNAL); }

void Process::signal(int number) const { kill(id_, number); }

bool Process::waitUntil(std::chrono::steady_clock::time_point deadline) {
  pollfd request{socket_->descriptor(), POLLIN, 0};
  for (;;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return false;
    if (poll(&request, 1, std::min<i64>(left.count(), 1000)) > 0) return true;
  }
}

std::optional<u8> Process::receive() {
  u8 byte = 0;
  return read(socket_->descriptor(), &byte, 1) == 1 ? std::optional(byte) : std::nullopt;
}

std::chrono::nanoseconds Process::processorTime() const {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(id_, &clock) != 0 || clock_gettime(clock, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec) - startTime_;
}

std::string Process::complaint() const {
  std::string text(256, '\0');
  text.resize(std::max<ssize_t>(pread(log_.descriptor(), text.data(), text.size(), 0), 0));
  return text;
}

}  // namespace lockstep::sim::qemu
