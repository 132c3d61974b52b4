// The calls with which clang's constructors announce a translation unit's bundle, kernels and variables. They
// only take notes: no device opens, and no code is read.
#include <dlfcn.h>

#include <unordered_map>

#include "sim/hip/background.h"
#include "sim/hip/memory.h"
#include "sim/hip/modules.h"
#include "sim/objects/bundles.h"

namespace lockstep::sim::hip {
namespace {

struct Wrapper {
  u32 magic;
  u32 version;
  const char* bundle;
};

/// A kernel or variable of a module.
struct Symbol {
  Module* module;
  std::string name;
  std::optional<device::Module::Variable> managed;
};

struct Program {
  std::vector<Module*> modules;  ///< In the order of their constructors, so the program's own come last.
  /// By the host's address for each. Several modules may have one template's instance.
  std::unordered_multimap<const void*, Symbol> kernels;
  std::unordered_multimap<const void*, Symbol> variables;
  std::vector<device::Module::Variable> managed;
};

void registerWithDevice(const device::Module::Variable& variable) {
  runtime().registerHost(pointerTo(variable.address), variable.size, kManagedVariable);
}

}  // namespace

void openDeviceFor(std::string_view image) {
  if (Runtime::get().isOpen()) return;
  std::vector<std::string_view> images{image};
  for (const Module* module : lasting<Program>().modules | std::views::reverse)
    images.push_back(module->image);
  openDevice(images);
  registerManagedVariables();
}

Runtime& runtime() {
  openDeviceFor({});
  finishBackground();
  return Runtime::get();
}

void registerManagedVariables() { std::ranges::for_each(lasting<Program>().managed, registerWithDevice); }

Function& Function::of(const void* named) {
  const auto& kernels = lasting<Program>().kernels;
  if (const auto found = kernels.find(named); found != kernels.end())
    return in(*found->second.module, found->second.name);
  auto* function = hip::find<Function>(named);
  if (!function) reject(hipErrorInvalidDeviceFunction, Hex{addressOf(named)}, " is not a kernel");
  return *function;
}

device::Module::Variable variableOf(const void* symbol) {
  const auto& variables = lasting<Program>().variables;
  if (const auto found = variables.find(symbol); found != variables.end()) {
    const Symbol& it = found->second;
    if (const auto variable = it.managed ? it.managed : it.module->variable(it.name)) return *variable;
  }
  reject(hipErrorInvalidSymbol, Hex{addressOf(symbol)}, " is not a variable of the device");
}

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void* __hipRegisterFatBinary(const Wrapper* wrapper) {
  Dl_info file{};
  dladdr(wrapper, &file);
  const host::Call call(__func__);
  auto& module = create<Module>();
  module.path = file.dli_fname && *file.dli_fname ? file.dli_fname : "the program";
  try {
    module.image = objects::imageAt(wrapper->bundle);
  } catch (const Failure& failure) {
    Runtime::get().say(cat("cannot read the GPU code of ", module.path, ": ", failure.error.cause));
  }
  lasting<Program>().modules.push_back(&module);
  return module.handle();
}

void __hipRegisterFunction(void* handle, const void* stub, const char* /*function*/, const char* name) {
  const host::Call call(__func__);
  if (auto* module = find<Module>(handle)) lasting<Program>().kernels.emplace(stub, Symbol{module, name});
}

void __hipRegisterVar(void* handle, const void* shadow, const char* /*hostName*/, const char* name) {
  const host::Call call(__func__);
  if (auto* module = find<Module>(handle)) lasting<Program>().variables.emplace(shadow, Symbol{module, name});
}

// The host's code and the kernels each reach it through a pointer of their own.
void __hipRegisterManagedVar(void* handle, void** pointer, const void* initial, const char* name,
                             std::size_t size, unsigned alignment) {
  constexpr u64 kPageBytes = 4096;
  const host::Call call(__func__);
  auto& program = lasting<Program>();
  auto* module = find<Module>(handle);
  if (!module) return;
  const bool isNew = !program.variables.contains(*pointer);
  // The checks protect whole pages, so it has its own. Destructors may still use it, so it is never freed.
  if (isNew) {
    *pointer = operator new(alignUp(size, kPageBytes),
                            std::align_val_t{std::max<u64>(alignment, kPageBytes)});
    std::memcpy(*pointer, initial, size);
    program.managed.push_back({addressOf(*pointer), size});
    if (Runtime::get().isOpen()) registerWithDevice(program.managed.back());
  }
  module->managed[name] = *pointer;
  const Symbol symbol{module, name, device::Module::Variable{addressOf(*pointer), size}};
  program.variables.emplace(*pointer, symbol);
  program.variables.emplace(static_cast<const void*>(pointer), symbol);
}

void __hipUnregisterFatBinary(void* handle) {
  const host::Call call(__func__);
  auto& program = lasting<Program>();
  auto* module = find<Module>(handle);
  if (!module) return;
  finishBackground();
  const auto isOwn = [&](const auto& entry) { return entry.second.module == module; };
  std::erase_if(program.kernels, isOwn);
  std::erase_if(program.variables, isOwn);
  std::erase(program.modules, module);
  unload(*module);
}
// NOLINTEND(bugprone-reserved-identifier)

hipError_t hipGetSymbolAddress(void** address, const void* symbol) {
  return api([&] { given(address) = pointerTo(variableOf(symbol).address); });
}

hipError_t hipGetSymbolSize(std::size_t* size, const void* symbol) {
  return api([&] { given(size) = variableOf(symbol).size; });
}

hipError_t hipGetFuncBySymbol(hipFunction_t* function, const void* stub) {
  return api([&] { given(function) = Function::of(stub).handle(); });
}
}

}  // namespace lockstep::sim::hip
