#include "runtime/host.h"

#include <elf.h>

#include "jit/support/strings.h"
#include "targets/backends.h"

namespace lockstep::runtime {

void keepOldIntegerAlignment(const ir::Module& module, isel::Target& target) {
  const auto says = [&](std::string_view part) { return module.dataLayout.find(part) != std::string::npos; };
  if (target.format.machine != EM_X86_64 || !says("-i64:64-f80:128") || says("i128:")) return;
  if (const auto layout = ir::DataLayout::parse("e-i64:64-f80:128")) target.traits.layout = *layout;
}

Result<LoadedModule> compileAndLoad(const ir::Module& module, const Host& host,
                                    isel::CompileOptions options) {
  const targets::TargetSpec* spec = targets::find(host.target);
  if (spec == nullptr || spec->family != targets::Family::X86 ||
      (spec->features & ~targets::host().features) != 0) {
    return Error(Error::Kind::BadInput,
                 cat("this process cannot run code for the target '", host.target, '\''));
  }
  const Result<std::unique_ptr<isel::Target>> target = targets::createBackend(*spec);
  if (!target) return target.error();
  keepOldIntegerAlignment(module, **target);

  options.keepsCallers = host.trap != nullptr;
  options.isAvailable = [&](const std::string& name) {
    return host.resolve(name) != nullptr || NativeImage::supplies(name) ||
           (host.offersCLibrary && NativeImage::suppliesForCLibrary(name));
  };
  isel::Image image = isel::compile(module, **target, options);
  for (const isel::Refusal& refusal : image.refusals) {
    if (refusal.name == image.constructors.global || refusal.name == image.destructors.global)
      return refusal.describe();
  }
  Result<NativeImage> native = NativeImage::load(image, host.resolve, host.trap);
  if (!native) return native.error();
  return LoadedModule{std::move(image), *std::move(native)};
}

}  // namespace lockstep::runtime
