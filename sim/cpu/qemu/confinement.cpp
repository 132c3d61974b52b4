#include "sim/cpu/qemu/confinement.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <vector>

namespace lockstep::sim::qemu {
namespace {

/// The last two calls start a thread; QEMU's helper thread may start after the filter.
constexpr unsigned kHarmless[] = {SYS_read,
                                  SYS_write,
                                  SYS_writev,
                                  SYS_pread64,
                                  SYS_close,
                                  SYS_mmap,
                                  SYS_munmap,
                                  SYS_mremap,
                                  SYS_mprotect,
                                  SYS_madvise,
                                  SYS_brk,
                                  SYS_futex,
                                  SYS_rt_sigaction,
                                  SYS_sigaltstack,
                                  SYS_rt_sigreturn,
                                  SYS_rt_sigprocmask,
                                  SYS_exit,
                                  SYS_exit_group,
                                  SYS_getpid,
                                  SYS_gettid,
                                  SYS_membarrier,
                                  SYS_clock_nanosleep,
                                  SYS_sched_yield,
                                  SYS_restart_syscall,
                                  SYS_clock_gettime,
                                  SYS_rseq,
                                  SYS_set_robust_list};

/// The descriptor on which the held calls arrive, or -1 if the kernel has no such filters.
int filterThisThread() {
  std::vector<sock_filter> program = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  const auto decide = [&](unsigned call, unsigned action) {
    program.insert(program.end(),
                   {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)});
  };
  for (const unsigned call : kHarmless) decide(call, SECCOMP_RET_ALLOW);
  // This is how QEMU ends itself after a fatal signal.
  decide(SYS_kill, SECCOMP_RET_KILL_PROCESS);
  program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
}

void approveNext(int listener) {
  seccomp_notif call{};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) return;
  seccomp_notif_resp answer{.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

}  // namespace

Confinement::Confinement(std::function<int()> spawn)
    : thread_([this, spawn = std::move(spawn)] {
        listener_ = filterThisThread();
        hasListener_.count_down();
        spawned_ = spawn();
        hasSpawned_.count_down();
        released_.wait();
      }) {}

Confinement::~Confinement() {
  released_.count_down();
  thread_.join();
}

int Confinement::seal(int descriptor) {
  hasListener_.wait();
  pollfd watched[] = {{descriptor, POLLIN, 0}, {listener_, POLLIN, 0}};
  while (watched[0].revents == 0) {
    if (poll(watched, 2, -1) > 0 && (watched[1].revents & POLLIN) != 0) approveNext(listener_);
  }
  close(listener_);
  hasSpawned_.wait();
  return spawned_;
}

}  // namespace lockstep::sim::qemu
