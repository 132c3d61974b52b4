#include "sim/opencl/api.h"

#include <cstring>

namespace lockstep::sim::opencl {
namespace {

/// Carries an error code to the call's entry. The user has been told all that there is to tell.
struct Refusal {
  cl_int code;
};

std::string nameOfError(cl_int code) {
#define NAMED(name) {CL_##name, "CL_" #name}
  // clang-format off
  constexpr std::pair<cl_int, const char*> kNames[] = {
      NAMED(OUT_OF_RESOURCES), NAMED(MEM_COPY_OVERLAP), NAMED(MISALIGNED_SUB_BUFFER_OFFSET), NAMED(INVALID_VALUE),
      NAMED(INVALID_DEVICE_TYPE), NAMED(INVALID_PLATFORM), NAMED(INVALID_DEVICE), NAMED(INVALID_CONTEXT),
      NAMED(INVALID_COMMAND_QUEUE), NAMED(INVALID_HOST_PTR), NAMED(INVALID_MEM_OBJECT), NAMED(INVALID_SAMPLER),
      NAMED(INVALID_BUILD_OPTIONS), NAMED(INVALID_PROGRAM), NAMED(INVALID_PROGRAM_EXECUTABLE),
      NAMED(INVALID_KERNEL), NAMED(INVALID_ARG_INDEX), NAMED(INVALID_ARG_VALUE),
      NAMED(INVALID_ARG_SIZE), NAMED(INVALID_KERNEL_ARGS), NAMED(INVALID_WORK_DIMENSION),
      NAMED(INVALID_WORK_GROUP_SIZE), NAMED(INVALID_WORK_ITEM_SIZE), NAMED(INVALID_GLOBAL_OFFSET),
      NAMED(INVALID_EVENT_WAIT_LIST), NAMED(INVALID_EVENT), NAMED(INVALID_OPERATION), NAMED(INVALID_BUFFER_SIZE),
      NAMED(INVALID_GLOBAL_WORK_SIZE), NAMED(INVALID_PROPERTY), NAMED(INVALID_COMPILER_OPTIONS),
      NAMED(INVALID_LINKER_OPTIONS)};
  // clang-format on
#undef NAMED
  const auto* found = std::ranges::find(kNames, code, &std::pair<cl_int, const char*>::first);
  return found != std::end(kNames) ? found->second : cat("error ", code);
}

std::vector<std::function<void()>>& dueCallbacks() {
  static auto& due = *new std::vector<std::function<void()>>;
  return due;
}

}  // namespace

void decline(cl_int code) { throw Refusal{code}; }

void reject(cl_int code, const std::string& message, Finding::Kind kind, std::vector<Finding::Side> others) {
  runtime().report(kind, cat(message, " (", nameOfError(code), ')'), std::move(others));
  decline(code);
}

void lack(cl_int code, std::string_view feature) {
  runtime().reportUnsupported(feature);
  decline(code);
}

void require(const void* pointer, std::string_view name) {
  if (!pointer) invalid(CL_INVALID_VALUE, name, " is null");
}

void checkCallback(bool isGiven, const void* data) {
  if (!isGiven && data) invalid(CL_INVALID_VALUE, "there is user data, but no callback");
}

void callLater(std::function<void()> callback) { dueCallbacks().push_back(std::move(callback)); }

cl_int attempt(const std::function<cl_int()>& work) {
  try {
    return work();
  } catch (const Refusal& refusal) {
    return refusal.code;
  } catch (const Failure& failure) {
    runtime().say(failure.error.toString());
    return CL_OUT_OF_RESOURCES;
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

cl_int serve(const char* function, const std::function<cl_int()>& work) {
  const host::Call call(function);
  const cl_int code = attempt(work);
  // A callback may hold the last reference to an object that has callbacks of its own.
  while (!dueCallbacks().empty()) {
    for (const std::function<void()>& callback : std::exchange(dueCallbacks(), {}))
      host::Call::unlocked(callback);
  }
  return code;
}

void Info::give(std::size_t room, void* value, std::size_t* size) const {
  if (value) {
    if (room < bytes.size())
      invalid(CL_INVALID_VALUE, "the answer has ", bytes.size(), " bytes, and there is room for ", room);
    bytes.copy(static_cast<char*>(value), bytes.size());
  }
  if (size) *size = bytes.size();
}

const cl_icd_dispatch& dispatchTable() {
  static const cl_icd_dispatch kTable = [] {
    cl_icd_dispatch table{};
    for (const auto add :
         {addPlatformCalls, addDeviceCalls, addContextCalls, addQueueCalls, addEventCalls, addBufferCalls,
          addTransferCalls, addSvmCalls, addProgramCalls, addKernelCalls, addLaunchCalls, addAbsentCalls})
      add(table);
    return table;
  }();
  return kTable;
}

}  // namespace lockstep::sim::opencl
