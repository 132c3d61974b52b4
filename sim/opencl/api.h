#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>

#include <algorithm>

#include "sim/host/runtime.h"

/// The OpenCL driver. Each call of the API is a plain function that returns its result and throws its error.
/// `Entry` gives it the API's own signature, and each file puts its calls into the loader's dispatch table.
namespace lockstep::sim::opencl {

inline host::Runtime& runtime() { return host::Runtime::get(); }

/// Ends the call with an error that a correct program may get too, as when it probes for a feature.
[[noreturn]] void decline(cl_int code);
/// Ends the call, and reports the program's mistake under the checks.
[[noreturn]] void reject(cl_int code, const std::string& message,
                         Finding::Kind kind = Finding::Kind::ApiError,
                         std::vector<Finding::Side> others = {});
template <class... Pieces>
[[noreturn]] void invalid(cl_int code, const Pieces&... pieces) {
  reject(code, cat(pieces...));
}
/// Ends the call, and names it, or `feature`, as something that Lockstep lacks.
[[noreturn]] void lack(cl_int code, std::string_view feature = {});

/// Throws CL_INVALID_VALUE if it is null.
void require(const void* pointer, std::string_view name);
/// A list that a call takes as a count and a pointer, which must be given together.
template <class T>
std::span<const T> listOf(cl_uint count, const T* items, std::string_view name,
                          cl_int code = CL_INVALID_VALUE) {
  if ((count == 0) != (items == nullptr))
    invalid(code, name, items ? " is given" : " is null", ", and its length is ", count);
  return {items, count};
}
/// Throws CL_INVALID_VALUE if there is data for a callback that is not given.
void checkCallback(bool isGiven, const void* data);
/// A list of names and values, with the zero that ends it. Empty for null.
template <class T>
std::vector<T> propertiesOf(const T* list) {
  if (!list) return {};
  const T* end = list;
  while (*end != 0) end += 2;
  return {list, end + 1};
}

/// Runs the program's callback just before the present call returns, when the driver's state is whole.
void callLater(std::function<void()> callback);
/// Gives what `work` returns, or the error that it throws.
cl_int attempt(const std::function<cl_int()>& work);
/// The same, as a whole call of the API.
cl_int serve(const char* function, const std::function<cl_int()>& work);

/// The answer to a `clGet...Info` call.
struct Info {
  /// Hands it to the program.
  void give(std::size_t room, void* value, std::size_t* size) const;

  std::string bytes;
};
template <class T>
Info array(const std::vector<T>& items) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(items));
  return {{reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
}
/// The type is always spelled out, since the API fixes it.
template <class T>
Info scalar(std::type_identity_t<T> value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T[1])>>(value);
  return {{bytes.data(), bytes.size()}};
}
inline Info text(std::string_view characters) { return {cat(characters, '\0')}; }
/// Programs ask for the properties of extensions and later versions to see whether they exist.
[[noreturn]] inline void unknownQuery() { decline(CL_INVALID_VALUE); }

template <std::size_t kSize>
struct CallName {
  constexpr CallName(const char (&name)[kSize]) { std::copy_n(name, kSize, characters); }
  char characters[kSize]{};
};

template <CallName kName, auto kFunction>
struct Entry;

/// A call that returns only its status.
template <CallName kName, class... Arguments, void (*kFunction)(Arguments...)>
struct Entry<kName, kFunction> {
  static cl_int call(Arguments... arguments) {
    const auto work = [&] { return kFunction(arguments...), CL_SUCCESS; };
    return serve(kName.characters, std::cref(work));
  }
};

/// A query.
template <CallName kName, class... Arguments, Info (*kFunction)(Arguments...)>
struct Entry<kName, kFunction> {
  static cl_int call(Arguments... arguments, std::size_t room, void* value, std::size_t* size) {
    const auto work = [&] { return kFunction(arguments...).give(room, value, size), CL_SUCCESS; };
    return serve(kName.characters, std::cref(work));
  }
};

/// A call that returns a handle or a pointer, and its status through a last parameter.
template <CallName kName, class Made, class... Arguments, Made* (*kFunction)(Arguments...)>
struct Entry<kName, kFunction> {
  static Made* call(Arguments... arguments, cl_int* status) {
    Made* made = nullptr;
    const auto work = [&] { return made = kFunction(arguments...), CL_SUCCESS; };
    const cl_int code = serve(kName.characters, std::cref(work));
    if (status) *status = code;
    return made;
  }
};

#define LOCKSTEP_ENTRY(name, function) table.name = Entry<#name, function>::call

const cl_icd_dispatch& dispatchTable();
void addPlatformCalls(cl_icd_dispatch& table);
void addDeviceCalls(cl_icd_dispatch& table);
void addContextCalls(cl_icd_dispatch& table);
void addQueueCalls(cl_icd_dispatch& table);
void addEventCalls(cl_icd_dispatch& table);
void addBufferCalls(cl_icd_dispatch& table);
void addTransferCalls(cl_icd_dispatch& table);
void addSvmCalls(cl_icd_dispatch& table);
void addProgramCalls(cl_icd_dispatch& table);
void addKernelCalls(cl_icd_dispatch& table);
void addLaunchCalls(cl_icd_dispatch& table);
void addAbsentCalls(cl_icd_dispatch& table);

}  // namespace lockstep::sim::opencl
