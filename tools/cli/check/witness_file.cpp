#include "tools/cli/check/witness_file.h"

#include <algorithm>

#include "jit/support/strings.h"
#include "tools/cli/engines.h"
#include "tools/cli/io.h"

namespace lockstep::cli {

std::string witnessFile(const lockstep::fuzz::Witness& witness, const std::string& path,
                        const targets::TargetSpec& target, const CheckArguments& arguments, u32 inputCount) {
  const bool invents = witness.runLine.empty();
  std::vector<std::string> words{arguments.program, invents ? "diff" : "test", path, "-t",
                                 std::string(target.name)};
  if (invents) words.insert(words.end(), {"--inputs", cat(inputCount)});
  std::ranges::copy(flagsOf(arguments), std::back_inserter(words));
  const compare::Verdict& verdict = witness.verdict;
  std::string heading = cat(spelling(verdict.kind), " on ", target.name, ": ", verdict.detail);
  std::ranges::replace_if(heading, [](unsigned char c) { return c < ' '; }, ' ');
  return cat("; ", heading, "\n;", verdict.actual.empty() ? "" : " actual: ", verdict.actual,
             "\n; repeat: ", shellCommand(words), '\n', witness.runLine, invents ? "\n" : "\n\n",
             witness.specimen.text);
}

}  // namespace lockstep::cli
