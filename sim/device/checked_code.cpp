// A back end only knows lines. So each instruction is given the number of its location for a line, and those
// numbers are read back from the code's line table. The rest of the debug information never passes a
// compiler.
#include "sim/device/checked_code.h"

#include <set>

#include "isel/compile.h"
#include "jit/ir/kernel_abi.h"
#include "jit/text/printer.h"
#include "sim/device/doubts.h"
#include "sim/device/flatten.h"
#include "sim/device/instrument.h"
#include "sim/device/slots.h"
#include "sim/objects/amdgpu.h"
#include "sim/toolchains/excerpt.h"
#include "sim/toolchains/rocm.h"
#include "targets/backends.h"

namespace lockstep::sim::device {
namespace {

constexpr unsigned kHopefulAttempts = 2;

void readLocationsBack(isel::Image& image, wave::DebugInfo& debug, std::vector<std::string> files) {
  std::set<u32> starts;
  for (const isel::LineEntry& entry : image.lines) {
    bool isKnown = entry.line != 0 && entry.line < debug.locations.size();
    // What prepares a function's variables has the place of its start, wherever the compiler moves it.
    if (isKnown && !debug.variables.empty() && debug.locations[entry.line].column == 0)
      isKnown = starts.insert(entry.line).second;
    debug.locationFrom[entry.offset] = isKnown ? entry.line : kNone;
  }
  image.lines = linesOf(debug, files);
  image.sourceFiles = std::move(files);
}

/// A library function that Lockstep cannot read is printed as a declaration, and clang links it again.
isel::Image compileWithLlvm(ir::Module& module, std::span<const ir::GlobalId> roots,
                            const targets::TargetSpec& target, const BuildOptions& options) {
  const std::vector<bool> isReached = reachedFrom(module, roots);
  for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
    ir::Global& global = module.globals[id];
    if (isReached[id] && !global.unsupported.empty() && !global.isLocal()) unsupported(global.unsupported);
    const bool isRoot = std::ranges::count(roots, id) != 0;
    // The optimiser must not find out that the descriptors are always zero.
    if (isRoot || global.name.starts_with("lockstep.")) {
      global.linkage = ir::Linkage::External;
      global.dsoLocal = true;
    } else if (global.defined && !global.name.starts_with("llvm.")) {
      global.linkage = ir::Linkage::Internal;
    }
  }
  const bool hasWideWaves = !hasNarrowWaves(module.functionOf(roots[0]));
  const std::string object =
      orThrow(compileAsRocm(text::printForGpuCompiler(module), target, hasWideWaves, options.caches));
  return orThrow(objects::readGpuObject(object, "clang's object", &target, true)).object.image;
}

/// Gives the functions that are left.
std::vector<ir::GlobalId> flattenCalls(ir::Module& module, std::span<const ir::GlobalId> roots,
                                       const targets::TargetSpec& target, wave::DebugInfo& debug) {
  const ir::DataLayout data = target.dataLayout();
  const ir::TypeLayout layout(data, module.types);
  std::vector<ir::GlobalId> left = flatten(module, layout, roots, debug, target.hasCalls);
  for (const ir::GlobalId id : left)
    forwardPointers(module.functions[module.globals[id].function], module, layout);
  for (std::size_t i = module.sourceLines.size(); i < debug.locations.size(); ++i)
    module.sourceLines.push_back({debug.locations[i].file, debug.locations[i].line});
  return left;
}

/// False if the image has none of them left.
bool addDoubted(const isel::Image& image, std::set<std::string>& doubted) {
  const std::size_t before = doubted.size();
  for (const isel::Symbol& symbol : image.symbols) {
    if (symbol.name.starts_with(kDoubtPrefix)) doubted.insert(symbol.name);
  }
  return doubted.size() != before;
}

}  // namespace

CheckedCode compileForChecks(ir::Module module, const text::DebugNodes* nodes,
                             std::span<const ir::GlobalId> roots, const targets::TargetSpec& target,
                             const BuildOptions& options, bool usesLlvm, std::vector<bool> exempt) {
  CheckedCode code;
  InstrumentOptions instrumenting{
      .exempt = std::move(exempt), .debug = &code.debug, .keepsAccesses = usesLlvm || options.keepsVariables};
  if (nodes) {
    code.debug = readDebugInfo(*nodes, module, options.keepsVariables ? &instrumenting.variables : nullptr);
  } else {
    for (const ir::SourceLine& line : module.sourceLines)
      code.debug.locations.push_back({line.file, line.line, line.column});
  }
  const ir::DataLayout data = target.dataLayout();
  const auto compile = [&](ir::Module& own) {
    code.instrumentation = instrument(own, data, instrumenting);
    if (nodes && options.keepsVariables) flattenCalls(own, roots, target, code.debug);
    own.sourceLines.resize(code.debug.locations.size());
    for (u32 i = 0; i < own.sourceLines.size(); ++i) own.sourceLines[i] = {0, i};
    code.image = usesLlvm
                     ? compileWithLlvm(own, roots, target, options)
                     : isel::compile(own, *orThrow(targets::createBackend(target)),
                                     {.roots = {roots.begin(), roots.end()}, .threads = options.threads});
  };
  // A variable whose address only goes to inlined calls may need no checks. But the debugger keeps them all,
  // and knows them by their own functions.
  std::vector<ir::GlobalId> flat;
  if (nodes && !options.keepsVariables) flat = flattenCalls(module, roots, target, code.debug);
  bool isDoubtful = true;
  std::set<std::string> doubted;
  for (unsigned attempt = 0; usesLlvm && !flat.empty() && isDoubtful && attempt < kHopefulAttempts;
       ++attempt) {
    ir::Module hopeful = module;
    for (const ir::GlobalId id : flat) addDoubts(hopeful, ir::TypeLayout(data, hopeful.types), id, doubted);
    compile(hopeful);
    isDoubtful = addDoubted(code.image, doubted);
  }
  if (isDoubtful) compile(module);
  readLocationsBack(code.image, code.debug, module.sourceFiles);
  return code;
}

}  // namespace lockstep::sim::device
