#include "runtime/load/host.h"

#include <elf.h>

#include <algorithm>
#include <set>

#include "jit/support/strings.h"
#include "runtime/load/startup.h"
#include "targets/triples.h"
#include "targets/x86/target.h"

namespace lockstep::runtime {
namespace {

constexpr int kMaxRecompilations = 6;

/// Lists the refused functions whose fault may lie in what they inlined. False if none is new.
bool keepRefusedAsRead(const ir::Module& module, const isel::Image& image, isel::CompileOptions& options) {
  const std::set<ir::GlobalId> known(options.unoptimised.begin(), options.unoptimised.end());
  const std::size_t before = options.unoptimised.size();
  for (const isel::Refusal& refusal : image.refusals) {
    const ir::GlobalId id = findSymbol(module, refusal.name);
    if (id == kNone || known.contains(id)) continue;
    const ir::Global& global = module.globals[id];
    if (global.kind != ir::Global::Kind::Function || !global.unsupported.empty()) continue;
    const auto namesDefinition = [&](const ir::Inst& inst) {
      return inst.op == ir::Op::Global && inst.imm != id && module.globals[inst.imm].defined;
    };
    if (std::ranges::any_of(module.functionOf(id).insts, namesDefinition)) options.unoptimised.push_back(id);
  }
  return options.unoptimised.size() != before;
}

}  // namespace

void keepOldIntegerAlignment(const ir::Module& module, isel::Target& target) {
  const auto says = [&](std::string_view part) { return module.dataLayout.find(part) != std::string::npos; };
  if (target.format.machine != EM_X86_64 || !says("-i64:64-f80:128") || says("i128:")) return;
  if (const auto layout = ir::DataLayout::parse("e-i64:64-f80:128")) target.legality.layout = *layout;
}

ir::GlobalId findSymbol(const ir::Module& module, std::string_view name) {
  const ir::GlobalId id = module.find(name);
  return id != kNone ? id : module.find(cat('\1', name));
}

Result<std::unique_ptr<isel::Target>> nativeTarget(const std::string& name, const ir::Module& module) {
  const targets::TargetSpec* spec = targets::find(name);
  if (spec == nullptr || !spec->isNative() || (spec->features & ~targets::host().features) != 0) {
    return Error(Error::Kind::BadInput, cat("this process cannot run code for the target '", name, '\''));
  }
  if (!__builtin_cpu_supports("sse4.1"))
    return Error(Error::Kind::Unsupported, "this processor lacks SSE 4.1, which all code for x86-64 needs");
  if (auto error = targets::checkAbi(module, *spec)) return *error;
  // Naming no other back end lets the linker leave them out of an application.
  std::unique_ptr<isel::Target> target = targets::x86::createTarget(*spec);
  target->environment.callsExternalThreadLocals = true;
  keepOldIntegerAlignment(module, *target);
  return target;
}

isel::Image compileFor(const Host& host, const ir::Module& module, const isel::Target& target,
                       isel::CompileOptions options) {
  options.keepsCallers = host.trap != nullptr;
  options.isAvailable = [&](const std::string& name) {
    const ir::GlobalId id = findSymbol(module, name);
    return host.offers(name, id != kNone && module.globals[id].threadLocal);
  };
  return isel::compile(module, target, options);
}

Result<isel::Image> compileWhole(ir::Module& module, const isel::Target& target, const Host& host,
                                 isel::CompileOptions options) {
  for (ir::Global& global : module.globals) {
    if (global.linkage == ir::Linkage::AvailableExternally)
      global.hasOriginal = host.resolve(global.name) != nullptr;
  }
  isel::Image image = compileFor(host, module, target, options);
  // A function that cannot be compiled must fail only when it is called, and not take along those that
  // inlined it. Each round frees one level of them.
  for (int round = 1; host.trap && options.optimises && keepRefusedAsRead(module, image, options); ++round) {
    options.optimises = round < kMaxRecompilations;
    image = compileFor(host, module, target, options);
  }
  if (auto error = startupError(module, image)) return *error;
  return image;
}

Result<LoadedModule> compileAndLoad(ir::Module& module, const isel::Target& target, const Host& host,
                                    isel::CompileOptions options, u64 laterBytes) {
  Result<isel::Image> image = compileWhole(module, target, host, std::move(options));
  if (!image) return image.error();
  Result<std::unique_ptr<NativeImage>> native = NativeImage::load(*image, host, laterBytes);
  if (!native) return native.error();
  return LoadedModule{*std::move(image), *std::move(native)};
}

}  // namespace lockstep::runtime
