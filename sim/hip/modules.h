#pragma once

#include "sim/hip/handles.h"

namespace lockstep::sim::hip {

/// A code object or a bundle. Its code is read when it is first needed.
class Module : public Object {
 public:
  static constexpr const char* kName = "module";
  static constexpr hipError_t kInvalid = hipErrorInvalidHandle;

  /// Tells the user, and fails, if the device cannot run it.
  device::Module& loaded();
  /// Nothing if it has none of that name.
  std::optional<device::Module::Variable> variable(const std::string& name);

  std::string path;  ///< For messages.
  std::string_view image;
  /// The address of each managed variable, by the name of the module's pointer to it.
  std::map<std::string, void*> managed;
  std::map<std::string, hipFunction_t, std::less<>> functions;  ///< Those that the program has asked for.

 private:
  std::unique_ptr<device::Module> loaded_;
  hipError_t error_ = hipSuccess;
};

struct Function : Object {
  static constexpr const char* kName = "kernel";
  static constexpr hipError_t kInvalid = hipErrorInvalidHandle;

  /// By its handle, or by the address that stands for it in the host's code.
  static Function& of(const void* named);
  static Function& in(Module& module, const std::string& symbol);

  const device::Kernel& kernel();
  const isel::KernelInfo& info() { return module->loaded().infoOf(kernel()); }
  u32 maxGroupSize() { return info().largestGroup() != 0 ? info().largestGroup() : kMaxGroupSize; }
  /// How many of its groups one compute unit holds at once.
  u32 groupsPerUnit(u64 groupSize, u64 sharedBytes);

  std::shared_ptr<Module> module;
  std::string symbol;
};

inline constexpr u32 kGroupsPerUnit = wave::kResidentGroups / Runtime::kComputeUnits;
inline constexpr u32 kWorkItemsPerUnit = wave::kResidentWorkItems / Runtime::kComputeUnits;

/// Destroys it and its functions.
void unload(Module& module);
/// Opens the device, if none is open. Unless the user has chosen, it is one that can run the most images, of
/// which the first count most.
void openDevice(std::span<const std::string_view> images);

// fat_binaries.cpp

/// The same with those of the program and its libraries, after `image`.
void openDeviceFor(std::string_view image);
/// The variable for which the host's code has that address.
device::Module::Variable variableOf(const void* symbol);
/// Makes them known to the device, as after a reset.
void registerManagedVariables();

}  // namespace lockstep::sim::hip
