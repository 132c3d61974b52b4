#include "lockstep/device.h"
#include "lockstep/lockstep_sim.h"
#include "runtime/api/c/handles.h"
#include "sim/device/finding_json.h"

using namespace lockstep;
using namespace lockstep::c_api;

struct lockstep_device {
  sim::Device device;
};

struct lockstep_buffer {
  sim::DeviceBuffer buffer;
};

struct lockstep_kernels {
  sim::DeviceModule module;
  std::vector<sim::KernelDescription> kernels = module.kernels();
};

struct lockstep_launch {
  sim::DeviceModule module;
  sim::KernelDescription kernel;
  std::vector<lockstep_parameter> parameters;
  std::vector<sim::KernelArgument> arguments;
  sim::LaunchOptions options;
  std::optional<Error> error;
  sim::LaunchReport report;
  std::vector<std::pair<std::string, std::string>> findings;  ///< As text, and as JSON.
};

namespace {

bool succeeded(std::optional<Error> error) {
  if (error) throwError(*std::move(error));
  return true;
}

template <class Byte, class Void>
std::span<Byte> spanOf(Void* bytes, size_t size) {
  return {static_cast<Byte*>(size != 0 ? given(bytes, "the data") : bytes), size};
}

sim::DeviceBuffer partOf(const lockstep_buffer* buffer, uint64_t offset) {
  return orThrow(given(buffer, "the buffer")->buffer.part(offset));
}

}  // namespace

lockstep_device* lockstep_device_open(const char* target, lockstep_error** error) {
  return reporting(
      error, [&] { return new lockstep_device{orThrow(sim::Device::open(given(target, "the target")))}; });
}

void lockstep_device_free(lockstep_device* device) { delete device; }

lockstep_buffer* lockstep_buffer_new(const lockstep_device* device, uint64_t size, const char* name,
                                     lockstep_error** error) {
  return reporting(error, [&] {
    return new lockstep_buffer{
        orThrow(given(device, "the device")->device.allocate(size, name ? name : "a buffer"))};
  });
}

void lockstep_buffer_free(lockstep_buffer* buffer) { delete buffer; }
uint64_t lockstep_buffer_address(const lockstep_buffer* buffer) {
  return buffer ? buffer->buffer.address() : 0;
}
uint64_t lockstep_buffer_size(const lockstep_buffer* buffer) { return buffer ? buffer->buffer.size() : 0; }

bool lockstep_buffer_write(const lockstep_buffer* buffer, uint64_t offset, const void* bytes, size_t size,
                           lockstep_error** error) {
  return reporting(
      error, [&] { return succeeded(partOf(buffer, offset).write(spanOf<const std::byte>(bytes, size))); });
}

bool lockstep_buffer_read(const lockstep_buffer* buffer, uint64_t offset, void* bytes, size_t size,
                          lockstep_error** error) {
  return reporting(error,
                   [&] { return succeeded(partOf(buffer, offset).read(spanOf<std::byte>(bytes, size))); });
}

lockstep_kernels* lockstep_kernels_load(const lockstep_device* device, const char* path, const void* bytes,
                                        size_t size, const char* const* flags, bool checks,
                                        lockstep_error** error) {
  return reporting(error, [&] {
    const sim::Device& gpu = given(device, "the device")->device;
    const std::string name = given(path, "the path");
    sim::BuildOptions options{.checks = checks};
    while (flags && *flags) options.clangArguments.emplace_back(*flags++);
    return new lockstep_kernels{orThrow(bytes
                                            ? gpu.load({static_cast<const char*>(bytes), size}, name, options)
                                            : gpu.loadFile(name, options))};
  });
}

void lockstep_kernels_free(lockstep_kernels* kernels) { delete kernels; }
const char* lockstep_kernels_log(const lockstep_kernels* kernels) {
  return kernels ? kernels->module.log().c_str() : "";
}

const char* lockstep_kernels_name(const lockstep_kernels* kernels, size_t kernel) {
  return kernels && kernel < kernels->kernels.size() ? kernels->kernels[kernel].name.c_str() : nullptr;
}

lockstep_buffer* lockstep_kernels_variable(const lockstep_kernels* kernels, const char* name,
                                           lockstep_error** error) {
  return reporting(error, [&] {
    return new lockstep_buffer{
        orThrow(given(kernels, "the module")->module.variable(given(name, "the name")))};
  });
}

lockstep_launch* lockstep_launch_new(const lockstep_kernels* kernels, const char* kernel,
                                     lockstep_error** error) {
  return reporting(error, [&] {
    const sim::DeviceModule& module = given(kernels, "the module")->module;
    std::unique_ptr<lockstep_launch> launch(
        new lockstep_launch{module, orThrow(module.kernel(given(kernel, "the name")))});
    if (const auto& parameters = launch->kernel.parameters) {
      for (const sim::KernelDescription::Parameter& it : *parameters) {
        launch->parameters.push_back({static_cast<lockstep_parameter_kind>(it.kind), it.size, it.name.c_str(),
                                      it.type.c_str(), it.scalar.c_str()});
      }
    }
    return launch.release();
  });
}

const lockstep_parameter* lockstep_launch_parameter(const lockstep_launch* launch, size_t index) {
  return launch && index < launch->parameters.size() ? &launch->parameters[index] : nullptr;
}

void lockstep_launch_free(lockstep_launch* launch) { delete launch; }

void lockstep_launch_pass_buffer(lockstep_launch* launch, const lockstep_buffer* buffer, uint64_t offset) {
  keeping(launch, [&] { launch->arguments.emplace_back(partOf(buffer, offset)); });
}

void lockstep_launch_pass_null(lockstep_launch* launch) {
  keeping(launch, [&] { launch->arguments.emplace_back(nullptr); });
}

void lockstep_launch_pass_value(lockstep_launch* launch, const void* bytes, size_t size) {
  keeping(launch, [&] {
    launch->arguments.push_back(sim::KernelArgument::ofBytes(spanOf<const std::uint8_t>(bytes, size)));
  });
}

void lockstep_launch_pass_local(lockstep_launch* launch, uint64_t size) {
  keeping(launch, [&] { launch->arguments.emplace_back(sim::LocalMemory{size}); });
}

void lockstep_launch_checks(lockstep_launch* launch, bool enabled) {
  if (launch) launch->options.checks = enabled;
}

void lockstep_launch_seed(lockstep_launch* launch, uint64_t seed) {
  if (launch) launch->options.seed = seed;
}

void lockstep_launch_threads(lockstep_launch* launch, unsigned count) {
  if (launch) launch->options.threads = count;
}

void lockstep_launch_seconds(lockstep_launch* launch, double seconds) {
  if (launch) launch->options.seconds = seconds;
}

void lockstep_launch_shared_bytes(lockstep_launch* launch, uint32_t size) {
  if (launch) launch->options.sharedBytes = size;
}

bool lockstep_launch_run(lockstep_launch* launch, const uint32_t* global, const uint32_t* local,
                         lockstep_error** error) {
  return reporting(error, [&] {
    succeeded(given(launch, "the launch")->error);
    sim::LaunchSize size{{given(global, "the size")[0], global[1], global[2]}};
    size.local = local ? std::array{local[0], local[1], local[2]}
                       : orThrow(launch->module.groupSizeFor(launch->kernel.symbol, size.global));
    launch->report =
        orThrow(launch->module.launch(launch->kernel.symbol, size, launch->arguments, launch->options));
    launch->findings.clear();
    for (const sim::Finding& finding : launch->report.findings)
      launch->findings.emplace_back(finding.toString(), jsonLine(finding));
    return true;
  });
}

lockstep_ending lockstep_launch_ending(const lockstep_launch* launch) {
  return launch ? static_cast<lockstep_ending>(launch->report.ending) : LOCKSTEP_TRAP;
}

const char* lockstep_launch_detail(const lockstep_launch* launch) {
  return launch ? launch->report.detail.c_str() : "";
}

const char* lockstep_launch_finding(const lockstep_launch* launch, size_t finding) {
  return launch && finding < launch->findings.size() ? launch->findings[finding].first.c_str() : nullptr;
}

const char* lockstep_launch_finding_json(const lockstep_launch* launch, size_t finding) {
  return launch && finding < launch->findings.size() ? launch->findings[finding].second.c_str() : nullptr;
}
