// Loading code, and the choice of a GPU that can run it.
#include "sim/hip/modules.h"

#include <elf.h>

#include "sim/hip/background.h"
#include "sim/objects/bundles.h"
#include "sim/objects/elf.h"
#include "sim/toolchains/rocm.h"

namespace lockstep::sim::hip {
namespace {

using Gpus = std::vector<const targets::TargetSpec*>;

const targets::TargetSpec& usualGpu() { return *targets::findGpu("gfx90a"); }

/// Generic code gets a real processor, since programs ask for the device's name.
const targets::TargetSpec* deviceFor(const targets::TargetSpec* gpu) {
  return gpu && isGeneric(*gpu) ? targets::find(gpu->name) : gpu;
}

/// The simulated ones for which it was compiled. A damaged image is reported when it is loaded.
Gpus gpusOf(std::string_view image) try {
  Gpus gpus;
  if (objects::isBundle(image)) {
    const objects::Bundle bundle(image);
    for (const auto& member : bundle.members()) gpus.push_back(deviceFor(targets::findGpu(member.processor)));
  } else if (Elf64_Ehdr header; image.size() >= sizeof header) {
    std::memcpy(&header, image.data(), sizeof header);
    gpus.push_back(deviceFor(targets::findGpu(header.e_flags)));
  }
  std::erase_if(gpus, [](const targets::TargetSpec* gpu) { return !gpu || !gpu->hasCodeObjects; });
  return gpus;
} catch (const Failure&) {
  return {};
}

const targets::TargetSpec& chooseGpu(std::span<const std::string_view> images) {
  Gpus choices;
  // Large libraries are slow to decompress, so the search ends as soon as it can.
  for (const std::string_view image : images) {
    if (choices.size() == 1) break;
    const Gpus own = gpusOf(image);
    Gpus common = choices.empty() ? own : choices;
    std::erase_if(common, [&](const targets::TargetSpec* gpu) {
      return std::ranges::count(own, gpu->name, &targets::TargetSpec::name) == 0;
    });
    if (!common.empty()) choices = common;
  }
  return choices.empty() || std::ranges::count(choices, &usualGpu()) != 0 ? usualGpu() : *choices.back();
}

std::string lackOfCode(const Module& module, const objects::Bundle& bundle) {
  std::string has;
  for (const auto& member : bundle.members())
    append(has, has.empty() ? "" : ", ", member.processor, member.features);
  const std::string_view gpu = runtime().device().target().gpu.processor;
  const Gpus others = gpusOf(module.image);
  return cat(module.path, " has code for ", has.empty() ? "no GPU" : has, ", and the simulated GPU is ", gpu,
             "; compile it with --offload-arch=", gpu,
             others.empty() ? "" : cat(", or run it with -t ", others.back()->gpu.processor));
}

void loadModule(hipModule_t* handle, std::string_view image, std::string path) {
  given(handle);
  if (!objects::isBundle(image) && !objects::isElf(image))
    reject(hipErrorInvalidImage, "the image is neither a code object nor a bundle");
  openDeviceFor(image);
  const auto module = std::make_shared<Module>();
  module->path = std::move(path);
  module->image = image;
  module->loaded();
  module->keep();
  *handle = module->handle();
}

void loadModuleAt(hipModule_t* handle, const void* image) try {
  loadModule(handle, objects::imageAt(&given(static_cast<const char*>(image))), "the module");
} catch (const Failure& failure) {
  reject(hipErrorInvalidImage, failure.error.cause);
}

}  // namespace

void openDevice(std::span<const std::string_view> images) {
  Runtime& runtime = Runtime::get();
  runtime.open(runtime.settings().target ? *runtime.settings().target : chooseGpu(images));
}

device::Module& Module::loaded() {
  finishBackground();
  if (loaded_) return *loaded_;
  if (error_ != hipSuccess) fail(error_);
  try {
    std::optional<objects::Bundle> bundle;
    std::string_view code = image;
    if (objects::isBundle(image)) {
      const objects::Bundle::Member* member = bundle.emplace(image).memberFor(runtime().device().target());
      if (!member) {
        runtime().say(lackOfCode(*this, *bundle));
        fail(error_ = hipErrorNoBinaryForGpu);
      }
      code = member->bytes;
    }
    if (!objects::isElf(code)) badInput("it holds no code object");
    std::string log;
    loaded_ = runtime().load(device::build({path, code}, runtime().buildOptions(), log));
  } catch (const Failure& failure) {
    runtime().say(cat("cannot load ", path, ": ", failure.error.cause));
    fail(error_ = hipErrorInvalidImage);
  }
  for (const auto& [name, address] : managed) {
    if (const auto pointer = variable(name))
      runtime().device().write(pointer->address, {reinterpret_cast<const u8*>(&address), sizeof address});
  }
  return *loaded_;
}

std::optional<device::Module::Variable> Module::variable(const std::string& name) {
  const device::Module& module = loaded();
  try {
    return module.variable(name);
  } catch (const Failure&) {
    return std::nullopt;
  }
}

Function& Function::in(Module& module, const std::string& symbol) {
  hipFunction_t& handle = module.functions[symbol];
  if (handle) return get<Function>(handle);
  auto& function = create<Function>();
  function.module = share(module);
  function.symbol = symbol;
  handle = function.handle();
  return function;
}

const device::Kernel& Function::kernel() {
  const auto& kernels = module->loaded().binary().kernels;
  const auto found = kernels.find(symbol);
  if (found != kernels.end()) return found->second;
  runtime().say(cat(module->path, " has no code for the kernel ", symbol));
  fail(hipErrorInvalidDeviceFunction);
}

void unload(Module& module) {
  for (const auto& [symbol, function] : module.functions) get<Function>(function).destroy();
  module.destroy();
}

extern "C" {

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  return api([&] {
    given(module);
    const Result<std::string> bytes = readAndClose(std::fopen(&given(path), "rb"), path);
    if (!bytes) fail(hipErrorFileNotFound);
    loadModule(module, *bytes, path);
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return api([&] { loadModuleAt(module, image); });
}

hipError_t hipModuleLoadFatBinary(hipModule_t* module, const void* image) {
  return api([&] { loadModuleAt(module, image); });
}

// The options are for NVIDIA's compiler, and AMD's runtime ignores them too.
hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned /*count*/,
                               hipJitOption* /*options*/, void** /*values*/) {
  return api([&] { loadModuleAt(module, image); });
}

hipError_t hipModuleUnload(hipModule_t module) {
  return api([&] {
    auto& loaded = get<Module>(module);
    runtime().synchroniseAll();
    unload(loaded);
  });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t handle, const char* name) {
  return api([&] {
    auto& module = get<Module>(handle);
    if (!module.loaded().binary().kernels.contains(&given(name))) fail(hipErrorNotFound);
    given(function) = Function::in(module, name).handle();
  });
}

hipError_t hipModuleGetFunctionCount(unsigned* count, hipModule_t module) {
  return api([&] { given(count) = get<Module>(module).loaded().binary().kernels.size(); });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, std::size_t* size, hipModule_t module,
                              const char* name) {
  return api([&] {
    const auto variable = get<Module>(module).variable(&given(name));
    if (!variable) fail(hipErrorNotFound);
    setIfGiven(address, pointerTo(variable->address));
    setIfGiven(size, variable->size);
  });
}
}

}  // namespace lockstep::sim::hip
