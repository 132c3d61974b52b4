#pragma once

#include <gmock/gmock.h>

#include "jit/support/guarded.h"
#include "sim/device/build.h"
#include "sim/device/module.h"

namespace lockstep::sim::device {

/// The cause of the Failure that `work` throws, or nothing.
template <class Work>
std::string failureOf(const Work& work) {
  try {
    work();
    return "";
  } catch (const Failure& failure) {
    return failure.error.cause;
  }
}

/// A device of the GPU that the test's parameter names.
class OnDevice : public testing::TestWithParam<const char*> {
 protected:
  std::shared_ptr<const Binary> built(std::string_view text, const std::string& name,
                                      BuildOptions options = {}) {
    options.target = &device_.target();
    std::string log;
    return orThrow(guarded([&] { return Result(build({name, text}, options, log)); }));
  }

  template <class T>
  u64 upload(const std::vector<T>& elements, std::string name = "a buffer") {
    const u64 address = device_.allocate(sizeof(T) * elements.size(), std::move(name));
    device_.write(address, {reinterpret_cast<const u8*>(elements.data()), sizeof(T) * elements.size()});
    return address;
  }

  std::vector<int> download(u64 address, std::size_t count) {
    std::vector<int> elements(count);
    device_.read(address, {reinterpret_cast<u8*>(elements.data()), 4 * count});
    return elements;
  }

  /// One group of `items` work-items, whose arguments are all addresses.
  static LaunchReport run(Module& module, std::string_view kernel, u32 items,
                          const std::vector<u64>& addresses, bool checks) {
    Launch launch{.grid = {1, {items, 1, 1}, {items, 1, 1}}};
    for (const u64 address : addresses)
      launch.arguments.push_back({.kind = LaunchArgument::Kind::Address, .address = address});
    return module.launch(module.kernel(kernel), launch, {.checks = checks});
  }

  /// The messages of the findings, and of a fault.
  static std::vector<std::string> troubleOf(const LaunchReport& report) {
    std::vector<std::string> messages;
    messages.reserve(report.findings.size() + 1);
    for (const Finding& finding : report.findings) messages.push_back(finding.message);
    if (!report.outcome.detail.empty()) messages.push_back(report.outcome.detail);
    return messages;
  }

  Device device_{*targets::find(GetParam())};
};

}  // namespace lockstep::sim::device
