#include "tools/cli/run/support.h"

#include <cmath>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/spelling.h"

namespace lockstep::cli {

using compare::Verdict;
using std::chrono::milliseconds;

namespace {

constexpr double kCallSeconds = 10;
/// Simulators need some limit.
constexpr milliseconds kForever = std::chrono::hours(24 * 365);

}  // namespace

milliseconds limitOf(const RunArguments& arguments) {
  const double seconds = arguments.timeout >= 0       ? arguments.timeout
                         : arguments.function.empty() ? 0
                                                      : kCallSeconds;
  return seconds == 0 ? kForever : milliseconds(static_cast<i64>(std::ceil(seconds * 1000)));
}

int reportFailure(const RunArguments& arguments, std::string_view function, Verdict::Kind kind,
                  std::string_view detail) {
  printError(cat(displayName(arguments.file), ": ", spelling(kind), ": ", text::spellName('@', function),
                 " on ", arguments.target, ": ", detail, '\n'));
  return kExitFinding;
}

std::vector<std::string> argvOf(const RunArguments& arguments) {
  std::vector<std::string> words{arguments.file};
  words.insert(words.end(), arguments.words.begin(), arguments.words.end());
  return words;
}

Error inFile(Error error, const RunArguments& arguments) {
  if (error.file.empty()) error.file = displayName(arguments.file);
  return error;
}

void checkMain(const ir::Function& function) {
  const std::size_t count = function.params.size();
  bool fits = count <= 3 && (function.resultType == ir::kI32 || function.resultType.isVoid());
  for (std::size_t i = 0; i < count; ++i) {
    const ir::Type type = function.params[i].type;
    fits = fits && type == (i == 0 ? ir::kI32 : ir::kPtr);
  }
  if (fits) return;
  badInput(
      "main must take (), (i32), (i32, ptr) or (i32, ptr, ptr), and return i32 or nothing; -f calls any "
      "function");
}

int reportRefusal(const RunArguments& arguments, const Error& error) {
  if (error.kind == Error::Kind::BadInput || error.kind == Error::Kind::System) {
    printError(inFile(error, arguments));
    return kExitBadInput;
  }
  const bool isFault = error.kind == Error::Kind::Internal;
  return reportFailure(arguments, "main", isFault ? Verdict::Kind::CompileError : Verdict::Kind::Unsupported,
                       error.cause);
}

}  // namespace lockstep::cli
