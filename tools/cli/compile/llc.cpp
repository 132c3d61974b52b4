#include "jit/ir/attributes.h"
#include "jit/support/strings.h"
#include "targets/llc_names.h"
#include "tools/cli/commands.h"
#include "tools/cli/compile/emit.h"
#include "tools/cli/io.h"

namespace lockstep::cli {
namespace {

std::string defaultOutput(const LlcArguments& arguments) {
  std::string_view stem = arguments.file;
  if (stem == "-") return "-";
  if (stem.ends_with(".ll") || stem.ends_with(".bc")) stem.remove_suffix(3);
  return cat(stem, arguments.fileType == "obj" ? ".o" : ".s");
}

/// As llc does: the processor is for functions that name none, and the features follow each function's own.
void markFunctions(ir::Module& module, const LlcArguments& arguments) {
  for (ir::Function& function : module.functions) {
    if (!arguments.cpu.empty() && arguments.cpu != "native" && !function.attrs.has(ir::Attr::TargetCpu))
      function.attrs.add(ir::Attr::TargetCpu, arguments.cpu);
    std::string features(function.attrs.value(ir::Attr::TargetFeatures));
    for (const std::string& name : arguments.attributes)
      append(features, features.empty() ? "" : ",", name.find_first_of("+-") == 0 ? "" : "+", name);
    if (!arguments.attributes.empty()) function.attrs.add(ir::Attr::TargetFeatures, features);
  }
}

}  // namespace

int llc(const LlcArguments& arguments) {
  const std::string output = arguments.fileType == "null" ? ""
                             : arguments.output.empty()   ? defaultOutput(arguments)
                                                          : arguments.output;
  protectInput(arguments.file, output);
  compare::Source source = orThrow(readSource(arguments.file, {.mayBeEmpty = true}));
  if (source.text.empty()) printError(cat(displayName(arguments.file), ": warning: the file is empty\n"));
  ir::Module& module = source.module;
  if (!arguments.triple.empty()) module.triple = arguments.triple;  // It names the ABI of kernels.
  std::vector<std::string> warnings;
  const targets::TargetSpec target = forObject(targets::chooseTarget(arguments, module.triple, warnings));
  for (const std::string& warning : warnings) printError(cat("lockstep: warning: ", warning, '\n'));
  if (target.isNative()) markFunctions(module, arguments);
  return emit(module, target,
              {.assembly = arguments.fileType == "asm",
               .showEncoding = arguments.showEncoding,
               .verify = arguments.verify},
              output);
}

}  // namespace lockstep::cli
