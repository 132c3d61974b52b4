#include "tools/cli/check/witness_file.h"

#include <algorithm>

#include "jit/support/strings.h"
#include "tools/cli/engines.h"
#include "tools/cli/io.h"
#include "tools/report/results.h"

namespace lockstep::cli {
namespace {

using lockstep::fuzz::Witness;

std::string fileOf(const Witness& witness, std::string_view target, const std::string& repeat,
                   const std::string& runLine, const std::string& version) {
  const compare::Verdict& verdict = witness.verdict;
  const auto comment = [](const auto&... pieces) {
    return cat("; ", report::printable(cat(pieces...)), '\n');
  };
  std::string text =
      cat(comment(spelling(verdict.kind), " on ", target, ": ", verdict.detail),
          verdict.actual.empty() ? ";\n" : comment("actual: ", verdict.actual), comment("repeat: ", repeat));
  if (!witness.runLine.empty()) append(text, witness.runLine, '\n');
  if (!runLine.empty()) text += comment("RUN: ", runLine, " < %s");
  if (!version.empty()) text += comment("compiler: ", version);
  if (!verdict.pass.empty()) text += comment("pass: ", verdict.pass);
  return cat(text, '\n', witness.specimen.text);
}

}  // namespace

std::string witnessFile(const Witness& witness, const std::string& path, const targets::TargetSpec* target,
                        const sim::Toolchain& toolchain, const CheckArguments& arguments, u32 inputCount) {
  const bool invents = witness.runLine.empty();
  std::vector<std::string> words{arguments.program, invents ? "diff" : "test", path, "-t",
                                 std::string(target->name)};
  if (invents) words.insert(words.end(), {"--inputs", cat(inputCount)});
  std::ranges::copy(flagsOf(arguments), std::back_inserter(words));
  return fileOf(witness, target->name, shellCommand(words),
                toolchain.llcFlags ? "llc " + toolchain.llcFlags(*target) : "", toolchain.version);
}

std::string repeatForOptimiser(const std::string& path, std::span<const std::string> command,
                               const CheckArguments& arguments, u32 inputCount) {
  const std::vector<std::string> diff{arguments.program, "diff",         path, "--against", "-",
                                      "--inputs",        cat(inputCount)};
  return cat(shellCommand(command), " < ", shellCommand({&path, 1}), " | ", shellCommand(diff));
}

std::string witnessFile(const Witness& witness, const std::string& path, std::span<const std::string> command,
                        const std::string& version, const CheckArguments& arguments, u32 inputCount) {
  return fileOf(witness, "ref", repeatForOptimiser(path, command, arguments, inputCount),
                "opt " + shellCommand(command.subspan(1)), version);
}

std::string_view targetOfWitness(std::string_view text) {
  const std::string_view heading = text.substr(0, std::min(text.find(": "), text.find('\n')));
  const std::size_t at = heading.find(" on ");
  return heading.starts_with("; ") && at != std::string_view::npos ? heading.substr(at + 4) : "";
}

}  // namespace lockstep::cli
