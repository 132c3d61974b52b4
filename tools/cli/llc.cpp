#include "jit/support/strings.h"
#include "tools/cli/emit.h"
#include "tools/cli/io.h"
#include "tools/cli/llc_flags.h"

namespace lockstep::cli {
namespace {

std::string defaultOutput(const LlcArguments& arguments) {
  std::string_view stem = arguments.file;
  if (stem == "-") return "-";
  if (stem.ends_with(".ll") || stem.ends_with(".bc")) stem.remove_suffix(3);
  return cat(stem, arguments.fileType == "obj" ? ".o" : ".s");
}

}  // namespace

int llc(const LlcArguments& arguments) {
  const std::string output = arguments.fileType == "null" ? ""
                             : arguments.output.empty()   ? defaultOutput(arguments)
                                                          : arguments.output;
  protectInput(arguments.file, output);
  compare::Source source = orFail(readSource(arguments.file, {.mayBeEmpty = true}));
  if (source.text.empty()) printError(cat(displayName(arguments.file), ": warning: the file is empty\n"));
  ir::Module& module = source.module;
  if (!arguments.triple.empty()) module.triple = arguments.triple;  // It names the ABI of kernels.
  std::vector<std::string> warnings;
  const targets::TargetSpec target = chooseTarget(arguments, module.triple, warnings);
  for (const std::string& warning : warnings) printError(cat("lockstep: warning: ", warning, '\n'));
  return emit(module, target,
              {.assembly = arguments.fileType == "asm",
               .showEncoding = arguments.showEncoding,
               .checkAllocation = arguments.verify},
              output);
}

}  // namespace lockstep::cli
