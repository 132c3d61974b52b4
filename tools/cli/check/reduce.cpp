#include <filesystem>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "sim/compare/externals.h"
#include "sim/compare/printed_values.h"
#include "sim/values/parser.h"
#include "tools/cli/check/witness_file.h"
#include "tools/cli/engines.h"
#include "tools/cli/io.h"
#include "tools/fuzz/draft.h"
#include "tools/fuzz/reducer.h"
#include "tools/report/words.h"

namespace lockstep::cli {

using namespace lockstep::fuzz;

namespace {

u64 sizeOf(const Witness& witness) {
  const Draft draft(witness.specimen);
  return instructionCount(draft.module, draft.entry);
}

}  // namespace

int reduce(const ReduceArguments& arguments) {
  const targets::TargetSpec* target = targetNamed(arguments.target);
  if (!target) badInput("reduce needs a target to hold against the reference, not ref itself");
  protectInput(arguments.file, arguments.output);
  requireWritable(arguments.output);
  compare::Source source = orThrow(readSource(arguments.file));
  if (!arguments.llc.empty()) compare::recordPrintedValues(source.module);
  compare::standInForExternals(source.module, source.text);
  if (!arguments.function.empty()) orThrow(values::findFunction(source.module, arguments.function));
  const compare::CheckOptions options{.targets = {target},
                                      .function = arguments.function,
                                      .parallel = arguments.jobs,
                                      .toolchain = toolchainFor(arguments, {&target, 1})};
  Judge judge(*target, options.toolchain, options.inputCount);
  const Witness first = orThrow(findWitness(source, options, judge));
  const auto write = [&](const Witness& witness) {
    writeOutput(arguments.output, witnessFile(witness, arguments.output, target, options.toolchain, arguments,
                                              options.inputCount));
  };
  // A file always holds the best so far. A pipe can take only the last.
  const bool isFile = arguments.output != "-" && !std::filesystem::is_other(arguments.output);
  const Witness best = lockstep::fuzz::reduce(first, judge, [&](const Witness& witness) {
    if (isFile) write(witness);
  });
  write(best);
  printError(cat("reduced the ", spelling(best.verdict.kind), " in ",
                 text::spellName('@', first.specimen.function), " from ",
                 report::counted(sizeOf(first), "instruction"), " to ", sizeOf(best), '\n'));
  return kExitOk;
}

}  // namespace lockstep::cli
