// The one way from an input to a Binary. Code for the checks is larger than ordinary code, and may pass a
// limit of the GPU. Such a kernel is built again without instrumentation, and then with clang's optimiser.
// What still lacks something is tried with ROCm's OpenCL library in place of libclc, and with llc.
#include "sim/device/build.h"

#include <algorithm>

#include "isel/compile.h"
#include "jit/bitcode/bitstream.h"
#include "jit/ir/attributes.h"
#include "jit/ir/kernel_abi.h"
#include "jit/text/printer.h"
#include "sim/device/checked_code.h"
#include "sim/device/parameters.h"
#include "sim/device/services.h"
#include "sim/device/source_names.h"
#include "sim/objects/amdgpu.h"
#include "sim/objects/bundles.h"
#include "sim/toolchains/clang.h"
#include "sim/toolchains/excerpt.h"
#include "sim/toolchains/host_warnings.h"
#include "sim/toolchains/rocm.h"
#include "sim/values/leaves.h"
#include "targets/backends.h"

namespace lockstep::sim::device {
namespace {

using Ids = std::vector<ir::GlobalId>;

const targets::TargetSpec* targetOf(const ir::Module& module, const ir::Function& kernel) {
  if (module.triple.starts_with("r600")) return targets::find("redwood");
  const std::string_view name = kernel.attrs.value(ir::Attr::TargetCpu);
  if (name.empty() || !module.triple.starts_with("amdgcn")) return targets::find("tonga");
  const targets::TargetSpec* target = targets::find(name);
  if (!target || !target->isGpu()) badInput("it is for the processor ", name, "; choose a target with -t");
  return target;
}

bool keepsLines(const BuildOptions& options) { return options.checks || options.keepsLines; }

bool usesLlc(const BuildOptions& options) {
  return options.llc || options.prefersLlvm || (options.target && !options.target->hasBackEnd);
}

void addKernels(Binary& binary, std::vector<std::string> symbols, const BuildOptions& options) {
  binary.symbols = options.kernel ? std::vector{chooseKernel(symbols, *options.kernel)} : std::move(symbols);
  for (const std::string& symbol : binary.symbols) binary.kernels[symbol] = {symbol, plainName(symbol)};
}

/// Makes it the binary's image, and finds each kernel in it, or the reason why it is not there.
void setImage(Binary& binary, isel::Image image) {
  for (auto& [symbol, kernel] : binary.kernels) {
    kernel.info = kNone;
    kernel.refusal.reset();
  }
  for (const isel::Symbol& symbol : image.symbols) {
    const auto found = binary.kernels.find(symbol.name);
    if (found != binary.kernels.end() && found->second.info == kNone) found->second.info = symbol.kernel;
  }
  for (auto& [symbol, kernel] : binary.kernels) {
    if (kernel.info != kNone) continue;
    if (image.refusals.empty()) badInput("its code has no kernel ", symbol);
    // With one kernel, the first refusal is the root cause.
    const auto own = std::ranges::find(image.refusals, symbol, &isel::Refusal::name);
    kernel.refusal =
        (binary.kernels.size() == 1 || own == image.refusals.end() ? image.refusals[0] : *own).describe();
  }
  binary.image = std::move(image);
}

Ids refusedKernels(const Binary& binary) {
  Ids refused;
  for (const auto& [symbol, kernel] : binary.kernels) {
    if (kernel.refusal) refused.push_back(kernel.function);
  }
  return refused;
}

bool callsUndefined(const isel::Image& image) {
  return std::ranges::any_of(image.symbols, [](const isel::Symbol& symbol) {
    return symbol.section == isel::SectionId::Undefined && symbol.binding != isel::Symbol::Binding::Weak &&
           !symbol.name.empty();
  });
}

/// Whether a second attempt, which checks less exactly, is worth having. If the first gave no kernel at all,
/// the second has the plainer reason.
bool improves(std::size_t refused, std::size_t refusedAtFirst, const Binary& binary) {
  return refused < refusedAtFirst || refusedAtFirst == binary.kernels.size();
}

std::vector<std::string> kernelsOf(const objects::GpuObject& read) {
  std::vector<std::string> symbols;
  for (const isel::Symbol& symbol : read.object.image.symbols) {
    if (symbol.kernel != kNone) symbols.push_back(symbol.name);
  }
  return symbols;
}

/// Of a program's translation units, the first that has the kernel, or any kernel if none is named.
objects::GpuObject unitWithKernel(std::vector<objects::GpuObject> units, const BuildOptions& options) {
  std::vector<std::string> symbols;
  std::map<std::string, objects::GpuObject*> owners;
  for (objects::GpuObject& unit : units) {
    for (const std::string& symbol : kernelsOf(unit)) {
      if (owners.try_emplace(symbol, &unit).second) symbols.push_back(symbol);
    }
  }
  if (symbols.empty()) return std::move(units[0]);
  return std::move(*owners[options.kernel ? chooseKernel(symbols, *options.kernel) : symbols[0]]);
}

void readObject(Binary& binary, std::string_view bytes, const BuildOptions& options) {
  if (options.isForReference) badInput("ref runs IR, and this is machine code");
  const std::string file = displayName(binary.path);
  objects::GpuObject read =
      objects::holdsBundles(bytes)
          ? unitWithKernel(orThrow(objects::readBundles(bytes, file, options.target, keepsLines(options))),
                           options)
          : orThrow(objects::readGpuObject(bytes, file, options.target, keepsLines(options)));
  std::vector<std::string> symbols = kernelsOf(read);
  if (options.kernel && std::ranges::count(symbols, kConstructorKernel) != 0)
    badInput("it has global constructors, which a launch does not run");
  binary.target = read.target;
  addKernels(binary, std::move(symbols), options);
  setImage(binary, std::move(read.object.image));
  binary.debug = std::move(read.object.debug);
  for (auto& [symbol, kernel] : binary.kernels)
    kernel.parameters = parametersOf(symbol, binary.image.kernels[kernel.info]);
}

/// The kernels, and in a whole module the variables that the host can ask for.
Ids rootsOf(const Binary& binary, const ir::Module& module, const BuildOptions& options) {
  Ids roots;
  for (const std::string& symbol : binary.symbols) roots.push_back(binary.kernel(symbol).function);
  for (ir::GlobalId id = 0; !options.kernel && id < module.globals.size(); ++id) {
    const ir::Global& global = module.globals[id];
    const bool isHidden = global.linkage == ir::Linkage::Internal || global.linkage == ir::Linkage::Private ||
                          global.name.starts_with("llvm.") || global.addressSpace == values::kLocalSpace;
    if (global.kind == ir::Global::Kind::Variable && global.defined && !isHidden) roots.push_back(id);
  }
  return roots;
}

/// What is known of a module beside its IR.
struct Origin {
  std::string_view text;
  const text::DebugNodes* nodes = nullptr;
  bool isUnoptimised = false;
};

Ids buildForChecks(Binary& binary, const ir::Module& module, const Origin& origin,
                   const BuildOptions& options, bool usesLlvm, std::vector<bool> exempt = {}) {
  CheckedCode code = compileForChecks(module, binary.hasLinesOfIr() ? nullptr : origin.nodes,
                                      rootsOf(binary, module, options), *binary.target, options, usesLlvm,
                                      std::move(exempt));
  setImage(binary, std::move(code.image));
  binary.instrumentation = std::move(code.instrumentation);
  binary.debug = std::move(code.debug);
  return refusedKernels(binary);
}

void compile(Binary& binary, const ir::Module& module, const Origin& origin, const BuildOptions& options) {
  const Ids roots = rootsOf(binary, module, options);
  // To the compiler, no roots would mean every function.
  if (roots.empty()) return;
  if (!options.checks) {
    return setImage(
        binary,
        isel::compile(module, *orThrow(targets::createBackend(*binary.target)),
                      {.roots = roots, .optimises = !options.keepsLines, .threads = options.threads}));
  }
  const Ids refused = buildForChecks(binary, module, origin, options, false);
  if (refused.empty()) return;
  if (!improves(buildForChecks(binary, module, origin, options, false, reachedFrom(module, refused)).size(),
                refused.size(), binary))
    buildForChecks(binary, module, origin, options, false);
}

/// llc gets the text or bitcode, if there is any, since only that has all of the debug information.
void compileWithLlc(Binary& binary, const ir::Module& module, std::string_view text, const llc::Options& llc,
                    bool keepsLines) {
  const std::string object = orThrow(llc::compileToObject(
      llc, text.empty() ? text::printModule(module) : std::string(text), module.triple, *binary.target));
  objects::GpuObject read =
      orThrow(objects::readGpuObject(object, "llc's object", binary.target, keepsLines));
  setImage(binary, std::move(read.object.image));
  binary.debug = std::move(read.object.debug);
}

llc::Options llcFor(const targets::TargetSpec& target, const BuildOptions& options) {
  // The version only decides how pointers are spelled, and asking for it costs a process.
  constexpr unsigned kAnyRecentVersion = 19;
  return {.program = rocmFor(target).llc, .version = kAnyRecentVersion, .caches = options.caches};
}

void buildModule(Binary& binary, ir::Module given, const Origin& origin, const BuildOptions& options) {
  const ir::Module& module = binary.module.emplace(std::move(given));
  std::vector<std::string> symbols;
  for (const ir::Function& function : module.functions) {
    if (function.callConv == ir::CallConv::Kernel && module.globals[function.global].defined)
      symbols.push_back(module.nameOf(function));
  }
  addKernels(binary, std::move(symbols), options);
  binary.target = options.target;
  if (!binary.target) {
    if (binary.symbols.empty()) badInput("it has no kernel");
    binary.target = targetOf(module, module.functionOf(module.find(binary.symbols[0])));
  }
  const ir::DataLayout layout = binary.target->dataLayout();
  for (auto& [symbol, kernel] : binary.kernels) {
    kernel.function = module.find(symbol);
    kernel.parameters = parametersOf(module, kernel.function, layout);
  }
  if (options.isForReference) return;
  if (!options.llc && !options.prefersLlvm && binary.target->hasBackEnd)
    return compile(binary, module, origin, options);
  if (options.checks && !options.llc && !binary.symbols.empty() && module.triple.ends_with("amdhsa")) {
    try {
      buildForChecks(binary, module, origin, options, true);
      if (!callsUndefined(binary.image)) return;
      unsupported("a call of an undefined function");
    } catch (const Failure&) {
      // llc does not optimise, so source is better compiled again.
      if (origin.isUnoptimised) throw;
      binary.instrumentation = {};
    }
  }
  compileWithLlc(binary, module, origin.text, options.llc.value_or(llcFor(*binary.target, options)),
                 keepsLines(options));
}

std::shared_ptr<const Binary> buildOnce(const Input& input, const BuildOptions& options, bool keepsFaults,
                                        std::string& log) {
  FrontEndOptions reading{.target = options.target,
                          .defines = options.defines,
                          .includes = options.includes,
                          .keepsLines = keepsLines(options),
                          .keepsFaults = keepsFaults,
                          .flags = options.flags,
                          .wantsKernel = true,
                          .prefersRocm = options.prefersRocm,
                          .caches = options.caches};
  if (isForGpu(input.path) && !options.isForReference)
    reading.serviceChannel =
        Services::channelAddress(options.target ? *options.target : *targets::find("tonga"));
  // In llc's code, only debug information tells the checks where variables lie.
  if (options.keepsVariables || (usesLlc(options) && options.checks && !keepsFaults))
    reading.flags.insert(reading.flags.begin(), "-g");
  const std::size_t logged = log.size();
  const std::string bytes = orThrow(readInput(input, reading, log));
  if (isHip(input.path) && log.size() != logged)
    log = log.substr(0, logged) + withoutHostWarnings(log.substr(logged), input, reading);
  const auto binary = std::make_shared<Binary>(Binary{input.path});
  blaming(input.path, [&] {
    if (objects::isGpuObject(bytes)) return readObject(*binary, bytes, options);
    text::DebugNodes nodes;
    text::ReadOptions parsing{reading.keepsLines, options.checks ? &nodes : nullptr};
    buildModule(*binary, orThrow(parseInput(bytes, input.path, parsing)), {bytes, &nodes, keepsFaults},
                options);
    if (reading.keepsLines && !bitcode::isBitcode(bytes) && (input.bytes || input.path == "-"))
      binary->source = input.bytes.value_or(bytes);
    // Without debug information, the lines are those of IR that the user never sees.
    if (needsFrontEnd(input.path) && binary->hasLinesOfIr()) binary->image.lines.clear();
  });
  return binary;
}

std::shared_ptr<const Binary> buildAsAsked(const Input& input, const BuildOptions& options,
                                           std::string& log) {
  const bool keepsFaults = options.checks && !options.llc && isForGpu(input.path);
  std::shared_ptr<const Binary> first;
  try {
    first = buildOnce(input, options, keepsFaults, log);
  } catch (const Failure& failure) {
    if (!keepsFaults || !usesLlc(options) || failure.error.kind != Error::Kind::Unsupported) throw;
    log.clear();
    return buildOnce(input, options, false, log);
  }
  const std::size_t refused = refusedKernels(*first).size();
  if (!keepsFaults || refused == 0) return first;
  // Only the optimiser may bring a kernel within a target's limits, as by turning recursion into a loop.
  std::string again;
  std::shared_ptr<const Binary> optimised = buildOnce(input, options, false, again);
  return improves(refusedKernels(*optimised).size(), refused, *first) ? optimised : first;
}

/// Null unless the source gives all of its kernels that way.
std::shared_ptr<const Binary> tryToBuild(const Input& input, const BuildOptions& options,
                                         std::string& log) try {
  std::string own;
  std::shared_ptr<const Binary> binary = buildAsAsked(input, options, own);
  if (!refusedKernels(*binary).empty() || (usesLlc(options) && callsUndefined(binary->image))) return nullptr;
  log = own;
  return binary;
} catch (const Failure&) {
  return nullptr;
}

/// HIP's classes and templates are slow without an optimiser, so LLVM compiles them for the checks on any
/// GPU. Null if that is not called for, or gives less than Lockstep's back end may.
std::shared_ptr<const Binary> buildCheckedHip(const Input& input, BuildOptions options, std::string& log) {
  if (!isHip(input.path) || !options.checks || options.isForReference || usesLlc(options)) return nullptr;
  options.prefersLlvm = true;
  std::string own;
  try {
    std::shared_ptr<const Binary> binary = buildOnce(input, options, true, own);
    if (!refusedKernels(*binary).empty()) return nullptr;
    log += own;
    return binary;
  } catch (const Failure& failure) {
    if (failure.error.kind == Error::Kind::Unsupported) return nullptr;
    log += own;
    throw;
  }
}

/// Other ways to compile source, each of which knows more than the one before.
std::shared_ptr<const Binary> buildOtherwise(const Input& input, BuildOptions options, bool hasCompiled,
                                             std::string& log) {
  const targets::TargetSpec& target = options.target ? *options.target : *targets::find("tonga");
  if (!isForGpu(input.path) || options.isForReference || usesLlc(options) || !hasRocmOpenCl(target))
    return nullptr;
  const bool triesRocm = !isHip(input.path) && !std::exchange(options.prefersRocm, true);
  if (std::shared_ptr<const Binary> binary = triesRocm ? tryToBuild(input, options, log) : nullptr)
    return binary;
  options.prefersLlvm = true;
  return hasCompiled || triesRocm ? tryToBuild(input, options, log) : nullptr;
}

}  // namespace

std::shared_ptr<const Binary> build(const Input& input, const BuildOptions& options, std::string& log) {
  // Machine code in memory may have any name.
  if (input.bytes && objects::isGpuObject(*input.bytes)) {
    const auto read = std::make_shared<Binary>(Binary{input.path});
    blaming(input.path, [&] { readObject(*read, *input.bytes, options); });
    return read;
  }
  std::shared_ptr<const Binary> binary = buildCheckedHip(input, options, log);
  if (binary) return binary;
  std::string own;
  try {
    binary = buildAsAsked(input, options, own);
  } catch (const Failure&) {
    binary = buildOtherwise(input, options, own.find("error") == std::string::npos, own);
    log += own;
    if (!binary) throw;
    return binary;
  }
  const std::shared_ptr<const Binary> other =
      refusedKernels(*binary).empty() ? nullptr : buildOtherwise(input, options, true, own);
  log += own;
  return other ? other : binary;
}

std::shared_ptr<const Binary> build(ir::Module module, const std::string& name, const BuildOptions& options) {
  const auto binary = std::make_shared<Binary>(Binary{name});
  blaming(name, [&] { buildModule(*binary, std::move(module), {}, options); });
  return binary;
}

}  // namespace lockstep::sim::device
