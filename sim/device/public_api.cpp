// The classes of lockstep/device.h. They add shared ownership to this layer, and return its errors as values.
#include <algorithm>

#include "jit/support/guarded.h"
#include "lockstep/device.h"
#include "runtime/api/pointer_use.h"
#include "sim/device/build.h"
#include "sim/device/module.h"
#include "sim/device/public_types.h"
#include "sim/device/source_names.h"
#include "sim/target_names.h"

namespace lockstep::sim {
namespace {

using Given = LaunchArgument::Kind;

template <class Work>
std::optional<Error> errorOf(const Work& work) {
  return guarded([&]() -> std::optional<Error> {
    work();
    return std::nullopt;
  });
}

std::span<const u8> asBytes(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const u8*>(bytes.data()), bytes.size()};
}

/// Where the source does not say what a pointer points to, the code may.
ir::Type scalarOf(const device::Binary& binary, const device::Kernel& kernel,
                  const device::Parameter& parameter, u32 index) {
  const std::string& type = parameter.sourceType;
  if (parameter.place.kind != isel::KernelArgument::Kind::GlobalPointer) return parameter.scalar;
  if (type.ends_with("**")) return {};
  if (type.ends_with('*')) return device::scalarNamed(device::pointeeOf(type));
  return binary.module ? runtime::useOfParameter(*binary.module, kernel.function, index).element : ir::Type();
}

KernelDescription::Parameter describe(const device::Parameter& parameter, ir::Type scalar) {
  using Kind = KernelDescription::Parameter::Kind;
  using Place = isel::KernelArgument::Kind;
  const isel::KernelArgument& place = parameter.place;
  const Kind kind = place.kind == Place::GlobalPointer  ? Kind::GlobalPointer
                    : place.kind == Place::LocalPointer ? Kind::LocalPointer
                                                        : Kind::Value;
  return {kind, place.size, place.name, parameter.sourceType, scalar.isVoid() ? "" : spell(scalar)};
}

KernelDescription describe(const device::Binary& binary, const device::Kernel& kernel) {
  KernelDescription description{kernel.name, kernel.symbol};
  if (!kernel.parameters) return description;
  std::vector<KernelDescription::Parameter>& parameters = description.parameters.emplace();
  for (const device::Parameter& parameter : *kernel.parameters)
    parameters.push_back(describe(parameter, scalarOf(binary, kernel, parameter, parameters.size())));
  return description;
}

/// An int and a float have the same size, so nothing else would notice one in place of the other.
void checkNumber(const device::Kernel& kernel, std::size_t index, bool isFloat) {
  if (!kernel.parameters || index >= kernel.parameters->size()) return;
  const device::Parameter& parameter = (*kernel.parameters)[index];
  // C++ has no 16-bit float, so its bits come as an integer.
  if (parameter.scalar.isVoid() || parameter.scalar.isFloat() == isFloat || parameter.place.size == 2) return;
  badInput("parameter ", index, " of ", kernel.name, " needs ",
           isFloat ? "an integer" : "a floating-point number");
}

/// A loaded module, which keeps its device alive.
struct Loaded {
  Loaded(std::shared_ptr<device::Device> owner, const Input& input, const BuildOptions& options)
      : device(std::move(owner)), checks(options.checks), module(*device, build(input, options)) {}

  std::shared_ptr<const device::Binary> build(const Input& input, const BuildOptions& options) {
    device::BuildOptions own{
        .target = &device->target(), .flags = options.clangArguments, .checks = options.checks};
    if (!options.llc.empty()) own.llc = {options.llc, options.llcArguments};
    try {
      return device::build(input, own, log);
    } catch (Failure& failure) {
      if (!log.empty()) append(failure.error.cause, '\n', log.substr(0, log.find_last_not_of('\n') + 1));
      throw;
    }
  }

  std::shared_ptr<device::Device> device;
  bool checks;
  std::string log;
  device::Module module;
};

}  // namespace

struct [[gnu::visibility("hidden")]] Device::State : device::Device {
  using device::Device::Device;
};

struct [[gnu::visibility("hidden")]] DeviceModule::State : Loaded {
  using Loaded::Loaded;
};

/// Owns an allocation, or else the module that a variable lies in.
struct [[gnu::visibility("hidden")]] DeviceBuffer::State {
  State(std::shared_ptr<device::Device> device, std::shared_ptr<void> module)
      : device(std::move(device)), module(std::move(module)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    // Only a lack of memory can make it fail, and then the space is just not reused.
    if (allocation != 0) errorOf([&] { device->free(allocation); });
  }

  void checkFits(std::string_view action, u64 bytes, u64 size) const {
    if (bytes > size) badInput("cannot ", action, ' ', bytes, " bytes: this range of ", name, " has ", size);
  }

  std::shared_ptr<device::Device> device;
  std::shared_ptr<void> module;
  std::string name;
  u64 allocation = 0;
};

Result<DeviceBuffer> DeviceBuffer::part(u64 offset, std::optional<u64> size) const {
  return guarded([&]() -> Result<DeviceBuffer> {
    state_->checkFits("skip", offset, size_);
    state_->checkFits("take", size.value_or(0), size_ - offset);
    return DeviceBuffer(state_, address_ + offset, size.value_or(size_ - offset));
  });
}

std::optional<Error> DeviceBuffer::writeBytes(std::span<const std::byte> bytes) const {
  return errorOf([&] {
    state_->checkFits("write", bytes.size(), size_);
    state_->device->write(address_, asBytes(bytes));
  });
}

std::optional<Error> DeviceBuffer::readBytes(std::span<std::byte> bytes) const {
  return errorOf([&] {
    state_->checkFits("read", bytes.size(), size_);
    state_->device->read(address_, {reinterpret_cast<u8*>(bytes.data()), bytes.size()});
  });
}

std::optional<Error> DeviceBuffer::fillBytes(std::span<const std::byte> pattern) const {
  return errorOf([&] { state_->device->fill(address_, size_, asBytes(pattern)); });
}

std::optional<Error> DeviceBuffer::copyFrom(const DeviceBuffer& source) const {
  return errorOf([&] {
    if (source.state_->device != state_->device) badInput(source.state_->name, " is on another device");
    state_->checkFits("write", source.size_, size_);
    state_->device->copy(address_, source.address_, source.size_);
  });
}

std::vector<KernelDescription> DeviceModule::kernels() const {
  std::vector<KernelDescription> descriptions;
  const device::Binary& binary = state_->module.binary();
  descriptions.reserve(binary.symbols.size());
  for (const std::string& symbol : binary.symbols)
    descriptions.push_back(describe(binary, binary.kernel(symbol)));
  return descriptions;
}

Result<KernelDescription> DeviceModule::kernel(std::string_view name) const {
  return guarded([&]() -> Result<KernelDescription> {
    return describe(state_->module.binary(), state_->module.kernel(name));
  });
}

Result<DeviceBuffer> DeviceModule::variable(std::string_view name) const {
  return guarded([&]() -> Result<DeviceBuffer> {
    const device::Module::Variable variable = state_->module.variable(name);
    auto owner = std::make_shared<DeviceBuffer::State>(state_->device, state_);
    owner->name = name;
    return DeviceBuffer(std::move(owner), variable.address, variable.size);
  });
}

const std::string& DeviceModule::log() const { return state_->log; }

Result<Extent> DeviceModule::groupSizeFor(std::string_view kernel, const Extent& global) const {
  return guarded([&]() -> Result<Extent> {
    return state_->module.binary().groupSizeFor(state_->module.kernel(kernel), global);
  });
}

Result<LaunchReport> DeviceModule::launch(std::string_view name, const LaunchSize& size,
                                          const std::vector<KernelArgument>& arguments,
                                          const LaunchOptions& options) const {
  return guarded([&]() -> Result<LaunchReport> {
    const device::Kernel& kernel = state_->module.kernel(name);
    Launch launch = device::launchFor(size, options);
    for (const KernelArgument& argument : arguments) {
      using Kind = KernelArgument::Kind;
      if (argument.kind_ == Kind::Integer || argument.kind_ == Kind::Float)
        checkNumber(kernel, launch.arguments.size(), argument.kind_ == Kind::Float);
      LaunchArgument& given = launch.arguments.emplace_back(
          LaunchArgument{.bytes = argument.bytes_, .size = argument.localBytes_});
      if (argument.kind_ == Kind::Local) given.kind = Given::Local;
      if (argument.kind_ == Kind::Null) given.kind = Given::Null;
      if (!argument.buffer_) continue;
      const DeviceBuffer::State& buffer = *argument.buffer_->state_;
      if (buffer.device != state_->device) badInput(buffer.name, " is on another device");
      given = {.kind = Given::Address, .address = argument.buffer_->address()};
    }
    device::LaunchReport report = state_->module.launch(
        kernel, launch, {.checks = options.checks.value_or(state_->checks), .seed = options.seed});
    return LaunchReport{device::endingOf(report.outcome), report.outcome.detail, std::move(report.findings)};
  });
}

Result<Device> Device::open(std::string_view target) {
  return guarded([&]() -> Result<Device> {
    const targets::TargetSpec* spec = targetNamed(std::string(target));
    if (spec == nullptr) badInput("a device is a GPU, and ref is not");
    return Device(std::make_shared<State>(*spec));
  });
}

unsigned Device::pointerBytes() const { return state_->pointerBytes(); }

Result<DeviceBuffer> Device::allocate(u64 bytes, std::string name) const {
  return guarded([&]() -> Result<DeviceBuffer> {
    const auto owner = std::make_shared<DeviceBuffer::State>(state_, nullptr);
    owner->name = std::move(name);
    owner->allocation = state_->allocate(bytes, owner->name, device::Device::Contents::Unset);
    return DeviceBuffer(owner, owner->allocation, bytes);
  });
}

Result<DeviceModule> Device::loadFile(const std::string& path, const BuildOptions& options) const {
  return guarded([&]() -> Result<DeviceModule> {
    return DeviceModule(std::make_shared<DeviceModule::State>(state_, Input{path}, options));
  });
}

Result<DeviceModule> Device::load(std::string_view bytes, const std::string& name,
                                  const BuildOptions& options) const {
  return guarded([&]() -> Result<DeviceModule> {
    return DeviceModule(std::make_shared<DeviceModule::State>(state_, Input{name, bytes}, options));
  });
}

}  // namespace lockstep::sim
