#include "tools/cli/check/findings.h"

namespace lockstep::cli {

int diff(const DiffArguments& arguments) {
  return checkAndReport(arguments,
                        {.inputCount = arguments.inputs, .seed = arguments.seed, .fold = arguments.fold});
}

}  // namespace lockstep::cli
