#include "tools/cli/check/findings.h"

namespace lockstep::cli {

int test(const CheckArguments& arguments) {
  return checkAndReport(arguments, {.inputs = compare::CheckOptions::Inputs::RunLines});
}

}  // namespace lockstep::cli
