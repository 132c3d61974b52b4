// A variable gets a number on its first use, and each thread has a table of its copies by that number. A
// thread reads its own table freely; every change to any table holds the registry's lock.
//
// Copies must outlast all of the thread's own code, key destructors included, so nothing that the thread runs
// can free them. It holds a robust mutex instead, which tells other threads when it has ended.
#include "runtime/load/thread_locals.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/load/fork_gate.h"

namespace lockstep::runtime::thread_locals {
namespace {

struct Destructor {
  void (*destroy)(void*);
  void* object;
  const void* image;
};

struct Table {
  Table() {
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&alive, &robust);
    // Nothing ever waits for it, so it stands outside the order of the other locks.
    std::ignore = pthread_mutex_trylock(&alive);
  }
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  pthread_mutex_t alive{};
  std::vector<void*> copies;
  std::vector<Destructor> destructors;
};

thread_local Table* ownTable = nullptr;

/// Its model puts it at the same distance from every thread's pointer.
[[gnu::tls_model("initial-exec")]] thread_local struct {
  void* const* copies;
  u64 count;
} ownCopies;

struct Registry {
  std::mutex mutex;
  std::vector<Table*> tables;
  std::size_t sweepAt = 0;  // Twice as many as were left by the last sweep, which keeps the sweeps cheap.
  std::vector<const Control*> controls{nullptr};  // By number; null is free, but for the first.
};

/// The registry, locked. It is never destroyed, since threads may outlive `exit`.
class Locked {
 public:
  Registry* operator->() const { return &registry(); }

  Table& table() const {
    if (ownTable == nullptr) {
      if (registry().tables.size() >= registry().sweepAt) sweep();
      registry().tables.push_back(ownTable = new Table);
    }
    return *ownTable;
  }

  /// Frees the tables of the threads that have ended.
  void sweep() const {
    std::erase_if(registry().tables, [](Table* table) {
      if (pthread_mutex_trylock(&table->alive) != EOWNERDEAD) return false;
      pthread_mutex_unlock(&table->alive);
      for (void* copy : table->copies) std::free(copy);
      delete table;
      return true;
    });
    registry().sweepAt = 2 * registry().tables.size();
  }

 private:
  static Registry& registry() {
    static auto* const only = new Registry;
    return *only;
  }

  ForkGate gate_;
  std::lock_guard<std::mutex> lock_{registry().mutex};
};

[[gnu::noinline]] void* makeCopy(Control* control) {
  const Locked registry;
  const std::atomic_ref number(control->number);
  if (number == 0) {
    std::vector<const Control*>& controls = registry->controls;
    const u64 free = std::find(controls.begin() + 1, controls.end(), nullptr) - controls.begin();
    controls.resize(std::max(controls.size(), free + 1));
    controls[free] = control;
    number = free;
  }
  std::vector<void*>& copies = registry.table().copies;
  copies.resize(std::max(copies.size(), number + 1));
  ownCopies = {copies.data(), copies.size()};
  const u64 alignment = std::max<u64>(control->alignment, sizeof(void*));
  void* copy = std::aligned_alloc(alignment, alignUp(control->size + 1, alignment));
  return copies[number] = copy ? std::memcpy(copy, control->initial, control->size) : nullptr;
}

/// Runs the thread's latest destructor, of this image if one is given. False if there is none.
bool runLatest(const void* image) {
  Destructor latest{};
  {
    const Locked registry;
    std::vector<Destructor>& list = registry.table().destructors;
    const auto found = std::find_if(list.rbegin(), list.rend(),
                                    [&](const Destructor& entry) { return !image || entry.image == image; });
    if (found == list.rend()) return false;
    latest = *found;
    list.erase(found.base() - 1);
  }
  latest.destroy(latest.object);
  return true;
}

}  // namespace

void* addressOf(Control* control) {
  const u64 number = std::atomic_ref(control->number).load(std::memory_order_acquire);
  void* copy = number < ownCopies.count ? ownCopies.copies[number] : nullptr;
  return copy != nullptr ? copy : makeCopy(control);
}

i64* tableDistance() {
  static i64 distance = reinterpret_cast<char*>(&ownCopies) - static_cast<char*>(__builtin_thread_pointer());
  return &distance;
}

int destroyAtThreadExit(void (*destroy)(void*), void* object, void* image) {
  {
    const Locked registry;
    std::vector<Destructor>& list = registry.table().destructors;
    list.push_back({destroy, object, image});
  }
  // One request at a time stands with the C++ library, so that unloaded images leave nothing there.
  static thread_local bool isRequested = false;
  if (std::exchange(isRequested, true)) return 0;
  const auto runAll = [](void*) {
    while (runLatest(nullptr)) continue;
    isRequested = false;
  };
  return abi::__cxa_thread_atexit(runAll, nullptr, reinterpret_cast<void*>(&destroyAtThreadExit));
}

void runDestructors(const void* image) {
  while (runLatest(image)) continue;
  const Locked registry;
  for (Table* table : registry->tables)
    std::erase_if(table->destructors, [&](const Destructor& entry) { return entry.image == image; });
}

void release(u64 start, u64 size) {
  const Locked registry;
  registry.sweep();
  for (std::size_t number = 1; number < registry->controls.size(); ++number) {
    if (std::bit_cast<u64>(registry->controls[number]) - start >= size) continue;
    registry->controls[number] = nullptr;
    for (Table* table : registry->tables) {
      if (number < table->copies.size()) std::free(std::exchange(table->copies[number], nullptr));
    }
  }
}

std::optional<Native> findNative(const void* address) {
  struct Search {
    u64 address;
    std::optional<Native> found;
  } search{std::bit_cast<u64>(address)};
  const auto visit = [](dl_phdr_info* object, std::size_t, void* context) {
    auto& [wanted, found] = *static_cast<Search*>(context);
    const u64 offset = wanted - std::bit_cast<u64>(object->dlpi_tls_data);
    for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type == PT_TLS && object->dlpi_tls_data && offset < segment.p_memsz)
        found = Native{object->dlpi_tls_modid, offset};
    }
    return found ? 1 : 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

void* addressOf(Native variable) {
  static const auto locate = reinterpret_cast<void* (*)(Native*)>(dlsym(RTLD_DEFAULT, "__tls_get_addr"));
  if (locate != nullptr) return locate(&variable);
  // A static executable has no such routine, and is itself the first object.
  const auto visit = [](dl_phdr_info* object, std::size_t, void* block) {
    *static_cast<void**>(block) = object->dlpi_tls_data;
    return 1;
  };
  char* block = nullptr;
  dl_iterate_phdr(visit, static_cast<void*>(&block));
  return block + variable.offset;
}

}  // namespace lockstep::runtime::thread_locals
