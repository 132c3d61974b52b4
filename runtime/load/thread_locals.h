#pragma once

#include <optional>

#include "jit/support/bits.h"

/// Thread-local variables that can be unloaded. The compiler's own routines for them never free anything.
namespace lockstep::runtime::thread_locals {

/// What stands for the variable in an image, as for GCC's emulated thread-local storage.
struct Control {
  u64 size;
  u64 alignment;
  u64 number;  ///< 0 until first used.
  const void* initial;
};

/// The calling thread's copy.
void* addressOf(Control* control);
/// Compiled code finds a copy that exists already by itself. This holds the distance from the thread pointer
/// to two words: the address of the thread's copies, by their variables' numbers, and how many there are. Any
/// may be null.
i64* tableDistance();
/// As `__cxa_thread_atexit`, where `image` is an address in the image that asks.
int destroyAtThreadExit(void (*destroy)(void*), void* object, void* image);

/// Runs the calling thread's destructors for an image, and forgets those of the other threads.
void runDestructors(const void* image);
/// Frees every thread's copies of the variables in this range of addresses.
void release(u64 start, u64 size);

/// A variable of the program or of a shared library, as `__tls_get_addr` takes it.
struct Native {
  u64 module;
  u64 offset;
};
/// The variable of which `address` is the calling thread's copy.
std::optional<Native> findNative(const void* address);
void* addressOf(Native variable);

}  // namespace lockstep::runtime::thread_locals
