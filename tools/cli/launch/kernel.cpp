#include "tools/cli/launch/kernel.h"

#include <cxxabi.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "isel/compile.h"
#include "jit/ir/attributes.h"
#include "jit/ir/builder.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/objects/amdgpu.h"
#include "sim/reference/launcher.h"
#include "sim/values/parser.h"
#include "sim/wave/check/marks.h"
#include "sim/wave/wave_machine.h"
#include "targets/backends.h"
#include "tools/cli/front_end.h"
#include "tools/cli/io.h"

namespace lockstep::cli {
namespace {

using Names = std::vector<std::string>;

std::string chooseKernel(const Names& symbols, std::string wanted) {
  if (wanted.starts_with('@')) wanted.erase(0, 1);
  if (std::ranges::count(symbols, wanted) != 0) return wanted;
  if (symbols.empty()) badInput("it has no kernel");
  Names plain;
  Names matches;
  for (const std::string& symbol : symbols) {
    if (plain.emplace_back(plainName(symbol)) == wanted) matches.push_back(symbol);
  }
  if (matches.size() == 1) return matches[0];
  if (!matches.empty())
    badInput("several kernels are named '", wanted, "'; choose among ", joined(matches, ", "));
  const std::string hint = values::suggestion(wanted, plain);
  badInput("there is no kernel '", wanted, '\'', hint.empty() ? "; it has " + joined(plain, ", ") : hint);
}

void loadImage(LoadedKernel& kernel, isel::Image image) {
  auto machine = std::make_unique<sim::wave::WaveMachine>(*kernel.target);
  if (std::optional<Error> error = machine->load(image)) throwError(*std::move(error));
  if (!machine->firstUnresolved().empty())
    badInput("it uses ", machine->firstUnresolved(), ", which it does not define");
  kernel.image = std::move(image);
  kernel.entry = orThrow(machine->findKernel(kernel.symbol));
  kernel.machine = machine.get();
  kernel.launcher = std::move(machine);
}

void loadObject(LoadedKernel& kernel, const std::string& bytes, const LaunchArguments& arguments,
                bool keepsLines) {
  if (arguments.target == "ref") badInput("ref runs IR, and this is machine code");
  const sim::objects::GpuObject read =
      orThrow(sim::objects::readGpuObject(bytes, displayName(arguments.file), kernel.target, keepsLines));
  const isel::Image& image = read.object.image;
  Names symbols;
  for (const isel::Symbol& symbol : image.symbols) {
    if (symbol.kernel != kNone) symbols.push_back(symbol.name);
  }
  if (std::ranges::count(symbols, "amdgcn.device.init") != 0)
    badInput("it has global constructors, which a launch does not run");
  kernel.symbol = chooseKernel(symbols, arguments.function);
  kernel.target = read.target;
  kernel.layout = read.target->dataLayout();
  const auto isChosen = [&](const isel::Symbol& symbol) {
    return symbol.kernel != kNone && symbol.name == kernel.symbol;
  };
  if (const isel::KernelInfo& info = image.kernels[std::ranges::find_if(image.symbols, isChosen)->kernel];
      info.listsArguments)
    std::erase_if(kernel.parameters.emplace(info.arguments),
                  [](const isel::KernelArgument& it) { return it.isHidden(); });
  loadImage(kernel, image);
}

const targets::TargetSpec* targetOf(const ir::Module& module, const ir::Function& kernel) {
  if (module.triple.starts_with("r600")) return targets::find("redwood");
  const std::string_view name = kernel.attrs.value(ir::Attr::TargetCpu);
  if (name.empty() || !module.triple.starts_with("amdgcn")) return targets::find("tonga");
  const targets::TargetSpec* target = targets::find(name);
  if (!target || !target->isGpu()) badInput("it is for the processor ", name, "; choose a target with -t");
  return target;
}

/// The last word of each item of a kernel's metadata, as `float*` and `4` in `!{!"float*", i32 4}`.
Names metadataOf(std::string_view text, const std::string& symbol, std::string_view kind) {
  const auto restOfLine = [](std::string_view within, const std::string& lead) {
    const std::size_t found = within.find(lead);
    if (found == std::string_view::npos) return std::string_view();
    within.remove_prefix(found + lead.size());
    return within.substr(0, within.find('\n'));
  };
  const std::string_view node = restOfLine(restOfLine(text, cat(" @", symbol, '(')), cat('!', kind, ' '));
  if (node.empty()) return {};
  const std::string_view list = restOfLine(text, cat('\n', node.substr(0, node.find(' ')), " = !{"));
  Names items;
  for (const auto part : std::views::split(list.substr(0, list.rfind('}')), ',')) {
    std::string item(part.begin(), part.end());
    std::erase_if(item, [](char c) { return c == '!' || c == '"'; });
    items.push_back(item.substr(item.rfind(' ') + 1));
  }
  return items;
}

/// With typedefs resolved, but for vectors, whose short names say more.
Names sourceTypesOf(std::string_view text, const std::string& symbol) {
  Names types = metadataOf(text, symbol, "kernel_arg_type");
  const Names resolved = metadataOf(text, symbol, "kernel_arg_base_type");
  for (std::size_t i = 0; i < std::min(types.size(), resolved.size()); ++i) {
    if (!resolved[i].starts_with("__attribute__")) types[i] = resolved[i];
  }
  return types;
}

/// No host answers HIP's `printf` or a failed `assert`. The kernel runs, and traps if it comes to one.
void trapInHostCalls(ir::Module& module) {
  for (const char* name :
       {"__assert_fail", "__assertfail", "__ockl_hostcall_internal", "__ockl_hostcall_preview"}) {
    const ir::GlobalId id = module.find(name);
    if (id == kNone || module.globals[id].function == kNone) continue;
    ir::Function& function = module.functions[module.globals[id].function];
    function.clear();
    ir::Builder builder(function);
    builder.setBlock(builder.addBlock());
    for (const ir::Parameter& param : std::exchange(function.params, {}))
      addParameter(function, param.type, param.attributes, param.name);
    builder.intrinsic(ir::Intrinsic::Trap, ir::kVoid, {});
    builder.unreachable();
    function.seal();
    module.globals[id].defined = true;
    module.globals[id].unsupported.clear();
  }
}

void loadSource(LoadedKernel& kernel, compare::Source source, const LaunchArguments& arguments) {
  const bool isReference = arguments.target == "ref";
  trapInHostCalls(source.module);
  const ir::Module& module = kernel.module = std::move(source.module);
  Names symbols;
  for (const ir::Function& function : module.functions) {
    if (function.callConv == ir::CallConv::Kernel && module.globals[function.global].defined)
      symbols.push_back(module.nameOf(function));
  }
  kernel.symbol = chooseKernel(symbols, arguments.function);
  kernel.function = module.find(kernel.symbol);
  if (!kernel.target) kernel.target = targetOf(module, module.functionOf(kernel.function));
  kernel.layout = kernel.target->dataLayout();
  kernel.sourceTypes = sourceTypesOf(source.text, kernel.symbol);
  if (isReference) {
    kernel.target = nullptr;
    kernel.launcher = reference::createLauncher(module, kernel.layout);
    return;
  }
  const auto compile = [&](const ir::Module& from) {
    return isel::compile(from, *orThrow(targets::createBackend(*kernel.target)),
                         {.roots = {kernel.function}, .threads = arguments.jobs});
  };
  if (arguments.check) {
    ir::Module marked = module;
    sim::wave::check::addMarks(marked, kernel.layout, source.text);
    // Marks may take a kernel past a limit, and it can still be checked without them.
    if (isel::Image image = compile(marked); image.refusals.empty())
      return loadImage(kernel, std::move(image));
  }
  isel::Image image = compile(module);
  if (image.refusals.empty()) return loadImage(kernel, std::move(image));
  kernel.refusal = image.refusals[0].describe();
}

LoadedKernel load(const LaunchArguments& arguments, const FrontEndOptions& options) {
  LoadedKernel kernel{.target = options.target};
  const std::string& path = arguments.file;
  const bool keepsLines = options.keepsLines;
  std::string bytes = orThrow(readInput(path, options));
  const std::string piped = keepsLines && path == "-" ? bytes : "";
  try {
    sim::objects::isGpuObject(bytes)
        ? loadObject(kernel, bytes, arguments, keepsLines)
        : loadSource(kernel, orThrow(parseSource(std::move(bytes), path, keepsLines)), arguments);
  } catch (Failure& failure) {
    if (failure.error.file.empty()) failure.error.file = displayName(path);
    throw;
  }
  if ((keepsLines || arguments.scheduleSeed) && kernel.machine) {
    const bool lacksDebugInformation = kernel.module.sourceFiles.size() == 1;
    // These are then lines of text that the user never sees.
    if (lacksDebugInformation && needsFrontEnd(path)) kernel.image.lines.clear();
    kernel.source = std::make_unique<sim::wave::SourceMap>(*kernel.machine, kernel.image,
                                                           std::filesystem::path(path).parent_path());
    kernel.source->hasLinesOfIr = lacksDebugInformation;
    if (path == "-") kernel.source->provide(displayName(path), piped);
  }
  return kernel;
}

}  // namespace

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return name ? name.get() : symbol;
}

std::string plainName(const std::string& symbol) {
  const std::string name = demangled(symbol);
  const std::size_t start = name.starts_with("void ") ? 5 : 0;
  return name.substr(start, name.rfind('(') - start);
}

LoadedKernel loadKernel(const LaunchArguments& arguments) {
  const bool keepsLines = arguments.check || arguments.trace || arguments.profile;
  if (arguments.target == "ref" && (keepsLines || arguments.scheduleSeed))
    badInput("ref has no waves to check, follow or reorder; choose a GPU with -t");
  FrontEndOptions options{arguments.target.empty() ? nullptr : targetNamed(arguments.target),
                          arguments.defines, arguments.includes, keepsLines};
  if (options.target && !options.target->isGpu())
    badInput("launch takes tahiti, hawaii, tonga, redwood or ref, not ", arguments.target);
  options.keepsFaults = arguments.check && isForGpu(arguments.file);
  LoadedKernel kernel = load(arguments, options);
  // Only the optimiser may bring a kernel within a target's limits, as by turning recursion into a loop.
  if (kernel.refusal && std::exchange(options.keepsFaults, false)) return load(arguments, options);
  return kernel;
}

}  // namespace lockstep::cli
