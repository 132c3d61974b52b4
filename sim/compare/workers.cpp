#include "sim/compare/workers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <optional>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::compare {
namespace {

struct Shared {
  Progress progress;
  bool finished = false;
  std::array<char, 512> exception{};
};

void appendSize(std::string& out, u32 size) { out.append(reinterpret_cast<const char*>(&size), sizeof size); }

u32 takeSize(std::string_view& bytes) {
  u32 size = 0;
  std::memcpy(&size, bytes.data(), sizeof size);
  bytes.remove_prefix(sizeof size);
  return size;
}

[[noreturn]] void beWorker(pid_t parent, int pipe, Shared& shared,
                           const std::function<void(const Worker&)>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  for (const int signal : {SIGPROF, SIGVTALRM, SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_DFL);
  // The parent's handlers are no use here, but what it ignores stays ignored.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  const auto record = [&](std::string_view text) {
    text.copy(shared.exception.data(), shared.exception.size() - 1);
  };
  try {
    work(Worker(pipe, shared.progress));
    shared.finished = true;
  } catch (const Failure& failure) {
    record(failure.error.cause);
  } catch (const std::bad_alloc&) {
    record("out of memory");
  } catch (const std::exception& exception) {
    record(cat("an uncaught exception, ", exception.what()));
  } catch (...) {
    record("an uncaught exception");
  }
  std::fflush(nullptr);
  _exit(0);
}

/// A running worker, as its parent sees it.
class Child {
 public:
  Child(std::size_t job, const std::function<void(const Worker&)>& work) : job(job) {
    void* page = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) systemError("cannot map memory for a worker");
    shared_ = new (page) Shared;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) systemError("cannot open a pipe to a worker");
    std::fflush(nullptr);
    const pid_t parent = getpid();
    id_ = fork();
    if (id_ < 0) systemError("cannot start a worker");
    if (id_ == 0) beWorker(parent, ends[1], *shared_, work);
    close(ends[1]);
    pipe = ends[0];
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ > 0) {
      kill(id_, SIGKILL);
      waitpid(id_, nullptr, 0);
    }
    close(pipe);
    munmap(shared_, sizeof(Shared));
  }

  /// Delivers the messages that have arrived. False once there can be no more.
  bool receive(const std::function<void(std::size_t, Message)>& deliver) {
    std::array<char, 65536> chunk;
    const ssize_t count = read(pipe, chunk.data(), chunk.size());
    if (count <= 0) return count < 0 && errno == EINTR;
    pending_.append(chunk.data(), count);
    std::string_view rest = pending_;
    for (std::string_view next = rest; next.size() >= sizeof(u32); rest = next) {
      const u32 size = takeSize(next);
      if (next.size() < size) break;
      Message message;
      for (std::string_view fields = next.substr(0, size); !fields.empty();) {
        const u32 length = takeSize(fields);
        message.emplace_back(fields.substr(0, length));
        fields.remove_prefix(length);
      }
      next.remove_prefix(size);
      deliver(job, std::move(message));
    }
    pending_.erase(0, pending_.size() - rest.size());
    return true;
  }

  Ending wait() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
    id_ = 0;
    Ending ending{Ending::Kind::Crashed, shared_->exception.data(), shared_->progress};
    if (shared_->finished) {
      ending.kind = Ending::Kind::Finished;
    } else if (WIFSIGNALED(status)) {
      const int signal = WTERMSIG(status);
      if (signal == SIGPROF || signal == SIGVTALRM) ending.kind = Ending::Kind::TimedOut;
      ending.detail = strsignal(signal);
    } else if (ending.detail.empty()) {
      ending.exitStatus = WEXITSTATUS(status);
      ending.detail = cat("an exit with status ", WEXITSTATUS(status));
    }
    return ending;
  }

  std::size_t job;
  int pipe = -1;

 private:
  pid_t id_ = 0;
  Shared* shared_ = nullptr;
  std::string pending_;
};

}  // namespace

void Worker::send(const Message& message) const {
  std::string fields;
  for (const std::string& field : message) {
    appendSize(fields, field.size());
    fields += field;
  }
  std::string frame;
  appendSize(frame, fields.size());
  frame += fields;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = write(pipe_, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) _exit(1);
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void Worker::mark(const Progress& progress, std::chrono::milliseconds limit) const {
  *progress_ = progress;
  // Processor time, so that a busy machine causes no timeout.
  const itimerval timer{.it_value = {limit.count() / 1000, limit.count() % 1000 * 1000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void runJobs(const Jobs& jobs) {
  std::list<Child> children;
  std::size_t next = 0;
  while (next < jobs.count || !children.empty()) {
    for (; next < jobs.count && children.size() < std::max(jobs.parallel, 1U); ++next) {
      children.emplace_back(next, [&](const Worker& worker) { jobs.work(next, worker); });
    }
    std::vector<pollfd> pipes;
    pipes.reserve(children.size());
    for (const Child& child : children) pipes.push_back({child.pipe, POLLIN, 0});
    constexpr int kTickMilliseconds = 200;
    if (poll(pipes.data(), pipes.size(), jobs.tick ? kTickMilliseconds : -1) < 0 && errno != EINTR)
      systemError("cannot wait for the workers");
    if (jobs.tick) jobs.tick();
    auto child = children.begin();
    for (const pollfd& pipe : pipes) {
      if (pipe.revents == 0 || child->receive(jobs.receive)) {
        ++child;
        continue;
      }
      jobs.end(child->job, child->wait());
      child = children.erase(child);
    }
  }
}

Ending runIsolated(const std::function<void(const Worker&)>& work,
                   const std::function<void(Message)>& receive) {
  Ending result;
  runJobs({.work = [&](std::size_t, const Worker& worker) { work(worker); },
           .receive = [&](std::size_t, Message message) { receive(std::move(message)); },
           .end = [&](std::size_t, const Ending& ending) { result = ending; }});
  return result;
}

}  // namespace lockstep::compare
