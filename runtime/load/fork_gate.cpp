#include "runtime/load/fork_gate.h"

#include <pthread.h>

namespace lockstep::runtime {
namespace {

// Writers go first, or threads that compile without a pause would starve a fork.
constexpr pthread_rwlock_t kOpen = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t gate = kOpen;
thread_local unsigned depth = 0;

void beforeFork() {
  if (depth != 0) pthread_rwlock_unlock(&gate);
  pthread_rwlock_wrlock(&gate);
}

void inParent() {
  pthread_rwlock_unlock(&gate);
  if (depth != 0) pthread_rwlock_rdlock(&gate);
}

// The child's thread has a new id, so the lock no longer knows it as its owner.
void inChild() {
  gate = kOpen;
  if (depth != 0) pthread_rwlock_rdlock(&gate);
}

[[gnu::constructor]] void watchForks() { pthread_atfork(beforeFork, inParent, inChild); }

}  // namespace

ForkGate::ForkGate() {
  if (depth++ == 0) pthread_rwlock_rdlock(&gate);
}

ForkGate::~ForkGate() {
  if (--depth == 0) pthread_rwlock_unlock(&gate);
}

}  // namespace lockstep::runtime
