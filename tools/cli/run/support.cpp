#include "tools/cli/run/support.h"

#include <algorithm>
#include <cmath>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "sim/device/source_names.h"

namespace lockstep::cli {

using compare::Verdict;
using std::chrono::milliseconds;

namespace {

constexpr double kCallSeconds = 10;
/// Simulators need some limit.
constexpr milliseconds kForever = std::chrono::hours(24 * 365);

/// Adds a missing symbol's name in C++, and what to do about it.
std::string withHint(const RunArguments& arguments, std::string message) {
  constexpr std::string_view kMissing = "nothing defines @";
  const std::size_t phrase = message.find(kMissing);
  if (phrase == std::string::npos) return message;
  const std::size_t start = phrase + kMissing.size();
  const std::string symbol = message.substr(start, message.find_first_of(", ", start) - start);
  if (const std::string name = sim::device::demangled(symbol); name != symbol)
    message.insert(start + symbol.size(), cat(", which is ", name));
  const auto file = std::ranges::find_if(arguments.words, [](const std::string& word) {
    return word.ends_with(".ll") || word.ends_with(".bc") || sim::needsFrontEnd(word);
  });
  if (file != arguments.words.end())
    return cat(message, "; ", *file, " is only an argument, unless --with comes before it");
  const targets::TargetSpec* target = targetNamed(arguments.target);
  return cat(message, "; add its file with --with",
             target && target->isNative() ? ", or its library with --load" : "");
}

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
                 " on ", arguments.target, ": ", withHint(arguments, std::string(detail)), '\n'));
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
    Error explained = inFile(error, arguments);
    explained.cause = withHint(arguments, error.cause);
    printError(explained);
    return kExitBadInput;
  }
  const bool isFault = error.kind == Error::Kind::Internal;
  return reportFailure(arguments, "main", isFault ? Verdict::Kind::CompileError : Verdict::Kind::Unsupported,
                       error.cause);
}

}  // namespace lockstep::cli
