#include "sim/values/launch_arguments.h"

#include <algorithm>

#include "jit/support/failure.h"

namespace lockstep::values {
namespace {

using Given = sim::LaunchArgument::Kind;

sim::LaunchArgument launchArgument(const Setting& setting, const ir::Function& function, Call& call,
                                   u32 index) {
  const ir::Parameter& param = function.params[index];
  const Contents& contents = call.arguments[index];
  const std::string name = '%' + param.name;
  const auto requireDefined = [&](const Contents& given) {
    if (!given.unspecified.empty()) badInput(name + " holds undef or poison, which a launch cannot pass");
  };
  requireDefined(contents);
  if (!param.type.isPointer()) {
    if (!contents.addresses.empty())
      badInput(name + " holds a pointer, which ref cannot pass inside a value");
    std::vector<u8> bytes = contents.bytes;
    bytes.resize(setting.layout.allocSize(param.type));
    return {
        .name = name, .bytes = bytes, .alignment = static_cast<u32>(setting.layout.alignment(param.type))};
  }
  if (contents.addresses.empty() && std::ranges::count(contents.bytes, 0) == std::ssize(contents.bytes))
    return {Given::Null, name};
  if (contents.addresses.empty() || contents.addresses[0].place.kind != Place::Kind::Buffer)
    badInput(name + " needs a buffer, null, or an address in another argument's buffer");
  Buffer& buffer = call.buffers[contents.addresses[0].place.index];
  requireDefined(buffer.contents);
  if (!buffer.contents.addresses.empty())
    badInput(name + " holds pointers, which ref cannot pass inside a buffer");
  if (buffer.name != name) {
    const auto owner = std::ranges::find(function.params, buffer.name.substr(1), &ir::Parameter::name);
    return {Given::Inside,
            name,
            {},
            static_cast<u64>(contents.addresses[0].displacement),
            static_cast<u32>(owner - function.params.begin())};
  }
  if (contents.addresses[0].displacement != 0) badInput(name + " cannot start inside its own buffer");
  if (buffer.addressSpace != kLocalSpace) return {Given::Buffer, name, std::move(buffer.contents.bytes)};
  if (std::ranges::count(buffer.contents.bytes, 0) != std::ssize(buffer.contents.bytes))
    badInput(name + " is in local memory, which starts without contents; write local[BYTES]");
  return {Given::Local, name, {}, buffer.contents.bytes.size()};
}

}  // namespace

ir::Function launchSignature(const ir::Module& module, ir::GlobalId kernel) {
  ir::Function signature;
  signature.global = kernel;
  signature.params = module.functionOf(kernel).params;
  for (ir::Parameter& param : signature.params) {
    if (param.attributes.has(ir::kByRef) || param.attributes.has(ir::kByVal))
      param.type = module.attributeDetails[param.attributes.detail].pointee;
  }
  return signature;
}

std::vector<sim::LaunchArgument> launchArguments(const Setting& setting, const ir::Function& function,
                                                 Call& call) {
  std::vector<sim::LaunchArgument> all(function.params.size());
  for (u32 i = 0; i < all.size(); ++i) all[i] = launchArgument(setting, function, call, i);
  return all;
}

}  // namespace lockstep::values
