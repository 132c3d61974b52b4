// A back end only knows lines. So each instruction is given the number of its location for a line, and those
// numbers are read back from the code's line table. The rest of the debug information never passes a
// compiler.
#include "sim/device/checked_code.h"

#include "isel/compile.h"
#include "jit/ir/kernel_abi.h"
#include "jit/text/printer.h"
#include "sim/device/flatten.h"
#include "sim/device/instrument.h"
#include "sim/objects/amdgpu.h"
#include "sim/toolchains/excerpt.h"
#include "sim/toolchains/rocm.h"
#include "targets/backends.h"

namespace lockstep::sim::device {
namespace {

void readLocationsBack(isel::Image& image, wave::DebugInfo& debug, std::vector<std::string> files) {
  for (const isel::LineEntry& entry : image.lines)
    debug.locationFrom[entry.offset] =
        entry.line != 0 && entry.line < debug.locations.size() ? entry.line : kNone;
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

}  // namespace

CheckedCode compileForChecks(ir::Module module, const text::DebugNodes* nodes,
                             std::span<const ir::GlobalId> roots, const targets::TargetSpec& target,
                             const BuildOptions& options, bool usesLlvm, std::vector<bool> exempt) {
  CheckedCode code;
  InstrumentOptions instrumenting{
      .exempt = std::move(exempt), .debug = &code.debug, .keepsAccesses = usesLlvm || options.keepsVariables};
  if (nodes)
    code.debug = readDebugInfo(*nodes, module, options.keepsVariables ? &instrumenting.variables : nullptr);
  code.instrumentation = instrument(module, target.dataLayout(), std::move(instrumenting));
  std::vector<std::string> files = module.sourceFiles;
  if (nodes) {
    flatten(module, roots, code.debug, target.hasCalls);
  } else {
    for (const ir::SourceLine& line : module.sourceLines)
      code.debug.locations.push_back({line.file, line.line, line.column});
  }
  module.sourceLines.resize(code.debug.locations.size());
  for (u32 i = 0; i < module.sourceLines.size(); ++i) module.sourceLines[i] = {0, i};
  code.image = usesLlvm ? compileWithLlvm(module, roots, target, options)
                        : isel::compile(module, *orThrow(targets::createBackend(target)),
                                        {.roots = {roots.begin(), roots.end()}, .threads = options.threads});
  readLocationsBack(code.image, code.debug, std::move(files));
  return code;
}

}  // namespace lockstep::sim::device
