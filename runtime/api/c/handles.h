#pragma once

#include <mutex>
#include <optional>

#include "jit/support/failure.h"
#include "jit/support/guarded.h"
#include "lockstep/builder.h"
#include "lockstep/jit.h"
#include "lockstep/lockstep.h"

struct lockstep_error {
  lockstep::Error error;
  std::string message;
  bool isOwned = true;  ///< By the caller, as all are but the one for a lack of memory.
};

struct lockstep_options {
  lockstep::Options options;
  std::optional<lockstep::Error> error;
};

struct lockstep_module {
  lockstep::Module module;
  /// Both are listed when first asked for. The second points into the first.
  mutable std::vector<lockstep::Module::Symbol> exports;
  mutable std::vector<lockstep_symbol> symbols;
  mutable std::once_flag isListed;
};

struct lockstep_builder {
  lockstep::Builder builder;
  std::optional<lockstep::Error> error;  ///< In the words of a call, which the builder never sees.
  std::string text;
};

namespace lockstep::c_api {

/// Never null: without memory, it is an error that says so.
lockstep_error* newError(const Error& error) noexcept;

/// Throws if the pointer is null.
template <class T>
T* given(T* pointer, const char* what) {
  if (pointer == nullptr) badInput(what, " is null");
  return pointer;
}

/// What `work` gives. If it throws, that goes to `error`, and the result is zero.
template <class Work>
auto reporting(lockstep_error** error, const Work& work) -> decltype(work()) {
  if (error) *error = nullptr;
  try {
    return work();
  } catch (...) {
    const Error failure = currentError();
    if (error) *error = newError(failure);
    return {};
  }
}

/// The same for a handle that keeps its first error.
template <class Handle, class Work>
auto keeping(Handle* handle, const Work& work) -> decltype(work()) {
  try {
    if (handle != nullptr && !handle->error) return work();
  } catch (...) {
    handle->error = currentError();
  }
  return decltype(work())();
}

}  // namespace lockstep::c_api
