#include "runtime/load/registration.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <system_error>

#include "jit/support/strings.h"
#include "runtime/elf/debug_object.h"
#include "runtime/load/fork_gate.h"
#include "runtime/load/unwind_index.h"

// A process may hold two unwinders. libgcc's takes a whole table, and LLVM's each entry. Both have a
// `__register_frame`, with those two meanings, so that name is of no use.
void registerTable(const void* frames, void* record) asm("__register_frame_info");
void* deregisterTable(const void* frames) asm("__deregister_frame_info");
[[gnu::weak, gnu::visibility("default")]] void registerEntry(const void* entry) asm("__unw_add_dynamic_fde");
[[gnu::weak, gnu::visibility("default")]] void deregisterEntry(const void* entry) asm(
    "__unw_remove_dynamic_fde");

namespace lockstep::runtime {

struct DebuggerList {
  enum Action : u8 { kRegister = 1, kUnregister };

  u32 version = 1;
  u32 action = 0;
  Registration::DebuggerEntry* changed = nullptr;
  Registration::DebuggerEntry* first = nullptr;
};

// gdb finds these two by name, and stops in the function. They are weak, since a process with another JIT
// has them already.
[[gnu::weak]] LOCKSTEP_API DebuggerList debuggerList asm("__jit_debug_descriptor");
[[gnu::weak, gnu::noinline]] LOCKSTEP_API void stopForDebugger() asm("__jit_debug_register_code");
void stopForDebugger() { asm volatile("" ::: "memory"); }

namespace {

void tellDebugger(DebuggerList::Action action, Registration::DebuggerEntry& entry) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (action == DebuggerList::kRegister) entry.next = debuggerList.first;
  const bool adds = action == DebuggerList::kRegister;
  (entry.previous ? entry.previous->next : debuggerList.first) = adds ? &entry : entry.next;
  if (entry.next) entry.next->previous = adds ? &entry : entry.previous;
  debuggerList.action = action;
  debuggerList.changed = &entry;
  stopForDebugger();
}

/// perf reads this file, by this name, for addresses that belong to no other.
std::optional<Error> tellProfiler(const isel::Image& image, u64 text) {
  std::string lines;
  for (const isel::Symbol& symbol : image.symbols) {
    if (!symbol.isFunction || symbol.size == 0) continue;
    std::string name = symbol.name;
    std::ranges::replace(name, '\n', ' ');
    append(lines, Hex{text + symbol.offset}, ' ', Hex{symbol.size}, ' ', name, '\n');
  }
  const std::string path = cat("/tmp/perf-", getpid(), ".map");
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  const bool written = file >= 0 && write(file, lines.data(), lines.size()) == std::ssize(lines);
  const int cause = errno;
  if (file >= 0) close(file);
  if (written) return std::nullopt;
  return Error(Error::Kind::System, cat("cannot write ", path, ": ", std::generic_category().message(cause)));
}

}  // namespace

Result<std::unique_ptr<Registration>> Registration::create(const isel::Image& image,
                                                           const isel::ObjectFormat& format,
                                                           const SectionAddresses& sections,
                                                           std::span<const u8> frames, bool isIndexed,
                                                           Observers observers) {
  const ForkGate gate;
  auto made = std::make_unique<Registration>();
  if (observers.profiler) {
    if (auto error = tellProfiler(image, sections[0])) return *error;
  }
  if (observers.debugger) {
    made->object_ = writeDebugObject(image, format, sections, frames);
    made->entry_ = {.object = made->object_.data(), .size = made->object_.size()};
    tellDebugger(DebuggerList::kRegister, made->entry_);
  }
  if (!frames.empty() && !isIndexed) {
    made->frames_ = frames;
    registerTable(frames.data(), static_cast<void*>(made->record_.data()));
    if (registerEntry) forEachFrameEntry(frames, registerEntry);
  }
  return made;
}

Registration::~Registration() {
  const ForkGate gate;
  if (!frames_.empty()) {
    deregisterTable(frames_.data());
    if (deregisterEntry) forEachFrameEntry(frames_, deregisterEntry);
  }
  if (entry_.object) tellDebugger(DebuggerList::kUnregister, entry_);
}

}  // namespace lockstep::runtime
