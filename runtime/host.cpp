#include "runtime/host.h"

#include "jit/support/strings.h"
#include "targets/backends.h"

namespace lockstep::runtime {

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
