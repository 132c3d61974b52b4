#include "sim/host/host_watch.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace lockstep::sim::host {
namespace {

constexpr u64 kPageBytes = 4096;
/// Each command changes the protection of all of them twice, so only the latest are kept.
constexpr std::size_t kMaxWatched = 64;

HostWatch* theWatch = nullptr;
struct sigaction programsAction{};

void* pointerTo(u64 address) { return std::bit_cast<void*>(address); }

void setProtection(u64 start, u64 end, int protection) {
  if (start < end) mprotect(pointerTo(start), end - start, protection);
}

/// The program may have unmapped the bytes, so the kernel reads them.
u64 hashOf(u64 start, u64 end) {
  std::string bytes(start < end ? end - start : 0, '\0');
  const iovec to{bytes.data(), bytes.size()};
  const iovec from{pointerTo(start), bytes.size()};
  if (!bytes.empty()) process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  return std::hash<std::string>()(bytes);
}

template <class Watched>
u64 hashOfEdges(const Watched& it) {
  return 31 * hashOf(it.access.start, std::min(it.firstPage, it.access.end)) +
         hashOf(std::max(it.endPage, it.firstPage), it.access.end);
}

}  // namespace

void HostWatch::add(const Access& access, bool ownsPages) {
  const u64 slack = ownsPages ? kPageBytes - 1 : 0;
  const u64 firstPage = alignUp(access.start - slack, kPageBytes);
  const u64 endPage = (access.end + slack) / kPageBytes * kPageBytes;
  if (watched_.size() == kMaxWatched) watched_.pop_front();
  watched_.push_back({access, firstPage, endPage});
}

void HostWatch::removeIf(const std::function<bool(const Access&)>& isOver) {
  std::erase_if(watched_, [&](const Watched& it) { return isOver(it.access); });
}

void HostWatch::lift() {
  ++generation_;
  for (const Watched& it : watched_) setProtection(it.firstPage, it.endPage, PROT_READ | PROT_WRITE);
  std::erase_if(watched_, [&](const Watched& it) {
    const bool hasChanged = it.hash != hashOfEdges(it);
    if (hasChanged) report_(it.access, it.access.start, true, nullptr);
    return hasChanged;
  });
}

void HostWatch::protect() {
  if (watched_.empty()) return;
  struct sigaction action{};
  sigaction(SIGSEGV, nullptr, &action);
  if (action.sa_sigaction != handleFault) {
    theWatch = this;
    action.sa_sigaction = handleFault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &programsAction);
  }
  for (Watched& it : watched_) it.hash = hashOfEdges(it);
  for (const bool isRead : {true, false}) {
    for (const Watched& it : watched_) {
      if ((it.access.use == wave::Use::Read) == isRead)
        setProtection(it.firstPage, it.endPage, isRead ? PROT_READ : PROT_NONE);
    }
  }
}

/// Whatever holds the page is given up, so that the access can go on.
bool HostWatch::takeFault(u64 address, bool writes) {
  const auto holdsPage = [&](const Watched& it) { return address >= it.firstPage && address < it.endPage; };
  if (std::ranges::none_of(watched_, holdsPage)) return false;
  const Pause pause(*this);
  const auto raced = std::ranges::find_if(watched_, [&](const Watched& it) {
    return address >= it.access.start && address < it.access.end &&
           (writes || it.access.use != wave::Use::Read);
  });
  if (raced != watched_.end()) report_(raced->access, address, writes, Call::site());
  std::erase_if(watched_, holdsPage);
  return true;
}

/// The fault comes from the program's own access, so this runs as if the program had called it.
void HostWatch::handleFault(int /*signal*/, siginfo_t* info, void* context) {
  constexpr greg_t kWriteBit = 2;
  thread_local u64 triedGeneration = 0;
  const int savedErrno = errno;
  const Call call("");
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const bool writes = (registers[REG_ERR] & kWriteBit) != 0;
  // Frames are return addresses, which lie after their instruction.
  CallSite site = *Call::site();
  std::ranges::replace(site.frames, pointerTo(registers[REG_RIP]), pointerTo(registers[REG_RIP] + 1));
  const Call access(std::make_shared<const CallSite>(std::move(site)));
  // Another thread may have lifted the protection meanwhile, so only a second fault is the program's own.
  if (!theWatch->takeFault(reinterpret_cast<std::uintptr_t>(info->si_addr), writes) &&
      std::exchange(triedGeneration, theWatch->generation_) == theWatch->generation_) {
    theWatch->lift();
    theWatch->watched_.clear();
    sigaction(SIGSEGV, &programsAction, nullptr);
  }
  errno = savedErrno;
}

}  // namespace lockstep::sim::host
