#include <algorithm>
#include <filesystem>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "runtime/elf/elf_writer.h"
#include "runtime/load/host.h"
#include "targets/backends.h"
#include "targets/triples.h"
#include "tools/cli/commands.h"
#include "tools/cli/compile/emit.h"
#include "tools/cli/heap.h"
#include "tools/cli/io.h"

namespace lockstep::cli {

targets::TargetSpec forObject(targets::TargetSpec target) {
  target.linking = target.objectLinking;
  return target;
}

int emit(const ir::Module& module, const targets::TargetSpec& target, const isel::CompileOptions& options,
         const std::string& output) {
  if (auto error = targets::checkAbi(module, target)) {
    printError(*error);
    return kExitFinding;
  }
  const std::unique_ptr<isel::Target> backend = orThrow(targets::createBackend(target));
  runtime::keepOldIntegerAlignment(module, *backend);
  const isel::Image image = isel::compile(module, *backend, options);
  for (const isel::Refusal& refusal : image.refusals) {
    const ir::GlobalId id = module.find(refusal.name);
    Error error = refusal.describe();
    error.cause.replace(0, refusal.name.size() + 1, text::spellName('@', refusal.name));
    error.file = module.fileName;
    error.line = id == kNone ? 0 : module.globals[id].line;
    error.column = error.line != 0 ? 1 : 0;
    printError(error);
  }
  if (!image.refusals.empty() && holdsData(output)) {
    printError(cat(output, ": note: left as it was; remove it to get the definitions that did compile\n"));
  } else if (!output.empty() && options.assembly) {
    writeOutput(output, image.assembly);
  } else if (!output.empty()) {
    const std::vector<u8> bytes = runtime::writeElf(image, backend->format);
    writeOutput(output, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  return image.refusals.empty() ? kExitOk : kExitFinding;
}

int compile(const CompileArguments& arguments) {
  prepareHeap();
  const targets::TargetSpec* target = targetNamed(arguments.target);
  if (!target) badInput("ref is an interpreter, and has no code to write");
  const std::vector<std::string> passes(isel::passNames().begin(), isel::passNames().end());
  if (!arguments.printAfter.empty() && std::ranges::find(passes, arguments.printAfter) == passes.end()) {
    badInput("there is no pass '", arguments.printAfter, "'; the passes are ", joined(passes, ", "));
  }
  const bool object = arguments.object || (!arguments.assembly && arguments.output.ends_with(".o"));
  std::string output = arguments.output;
  if (output.empty())
    output =
        object && arguments.file != "-" ? std::filesystem::path(arguments.file).stem().string() + ".o" : "-";
  protectInput(arguments.file, output);
  const targets::TargetSpec spec = forObject(*target);
  return emit(orThrow(readSource(arguments.file, {&spec})).module, spec,
              {.assembly = !object,
               .optimises = arguments.optimises,
               .threads = arguments.jobs,
               .printAfter = arguments.printAfter,
               .print = [](std::string_view text) { printError(text); }},
              output);
}

}  // namespace lockstep::cli
