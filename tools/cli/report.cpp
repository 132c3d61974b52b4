#include "tools/cli/commands.h"
#include "tools/cli/io.h"
#include "tools/report/results.h"

namespace lockstep::cli {

int mergeResults(const ReportArguments& arguments) {
  report::Results results;
  for (const std::string& path : arguments.paths) {
    protectInput(path, arguments.page);
    results.add(orFail(readAndClose(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), path)),
                displayName(path));
  }
  if (!arguments.page.empty()) writeOutput(arguments.page, pageOf(results));
  if (arguments.page != "-") print(arguments.page.empty() ? summaryOf(results) : results.totals() + '\n');

  int status = kExitNothingCompared;
  for (const auto& [function, row] : results.rows) {
    for (const auto& [target, entry] : row) {
      if (entry.isFailure()) return kExitFinding;
      if (entry.kind == compare::Verdict::Kind::Ok) status = kExitOk;
    }
  }
  return status;
}

}  // namespace lockstep::cli
