#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "jit/support/strings.h"
#include "lockstep/jit.h"
#include "sim/compare/value_parser.h"
#include "sim/compare/workers.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"

namespace lockstep::cli {

using compare::Verdict;
using std::chrono::milliseconds;

namespace {

constexpr double kCallSeconds = 10;
/// Simulators need some limit.
constexpr milliseconds kForever = std::chrono::hours(24 * 365);

milliseconds limitOf(const RunArguments& arguments) {
  const double seconds = arguments.timeout >= 0       ? arguments.timeout
                         : arguments.function.empty() ? 0
                                                      : kCallSeconds;
  return seconds == 0 ? kForever : milliseconds(static_cast<i64>(std::ceil(seconds * 1000)));
}

int reportFailure(const RunArguments& arguments, std::string_view function, Verdict::Kind kind,
                  std::string_view detail) {
  printError(cat(displayName(arguments.file), ": ", spelling(kind), ": @", function, " on ", arguments.target,
                 ": ", detail, '\n'));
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

[[noreturn]] void badMain() {
  badUsage(
      "main must take (), (i32, ptr) or (i32, ptr, ptr), and return i32 or nothing; -f calls any function");
}

template <class Returned>
bool mainReturns(const Module& module) {
  return module.function<Returned()>("main") || module.function<Returned(int, char**)>("main") ||
         module.function<Returned(int, char**, char**)>("main");
}

int runNativeMain(const RunArguments& arguments) {
  const Options options =
      Options().fileName(displayName(arguments.file)).target(arguments.target).useProcessSymbols();
  const Module module = orFail(Module::compile(orFail(readText(arguments.file)), options));
  const Result<void*> address = module.address("main");
  if (!address && address.error().kind == Error::Kind::BadInput)
    throw Failure{inFile(address.error(), arguments)};
  if (!address) {
    const bool isFault = address.error().kind == Error::Kind::Internal;
    return reportFailure(arguments, "main",
                         isFault ? Verdict::Kind::CompileError : Verdict::Kind::Unsupported,
                         address.error().cause);
  }
  const bool hasStatus = mainReturns<int>(module);
  if (!hasStatus && !mainReturns<void>(module)) badMain();

  const compare::Ending ending = compare::runIsolated(
      [&](const compare::Worker& worker) {
        std::vector<std::string> words = argvOf(arguments);
        std::vector<char*> argv;
        argv.reserve(words.size() + 1);
        for (std::string& word : words) argv.push_back(word.data());
        argv.push_back(nullptr);
        if (arguments.timeout > 0) worker.mark({}, limitOf(arguments));
        // In the System V ABI, a function ignores the arguments that it does not take.
        const int status = reinterpret_cast<int (*)(int, char**, char**)>(*address)(
            static_cast<int>(words.size()), argv.data(), environ);
        std::exit(hasStatus ? status : 0);
      },
      [](const compare::Message&) {});
  if (ending.exitStatus) return *ending.exitStatus;
  if (ending.kind == compare::Ending::Kind::TimedOut)
    return reportFailure(arguments, "main", Verdict::Kind::Timeout, "no return in time");
  return reportFailure(arguments, "main", Verdict::Kind::Trap, ending.detail);
}

/// `argc`, `argv` and an empty environment in the value syntax, as far as `main` takes them.
std::vector<std::string> mainValues(const ir::Function& function, const RunArguments& arguments) {
  const std::vector<std::string> words = argvOf(arguments);
  std::string argv = "ptr[";
  for (const std::string& word : words) {
    argv += "u8[";
    for (const char c : word) append(argv, static_cast<u32>(static_cast<u8>(c)), ", ");
    argv += "0], ";
  }
  std::vector<std::string> values{cat(words.size()), argv + "null]", "ptr[null]"};
  const std::size_t count = function.params.size();
  if (count == 1 || count > values.size() ||
      (function.resultType != ir::kI32 && !function.resultType.isVoid()))
    badMain();
  for (std::size_t i = 0; i < count; ++i) {
    if (function.params[i].type != (i == 0 ? ir::kI32 : ir::kPtr)) badMain();
  }
  values.resize(count);
  return values;
}

}  // namespace

int run(const RunArguments& arguments) {
  const targets::TargetSpec* target = targetNamed(arguments.target);
  const bool runsMain = arguments.function.empty();
  const bool isNative = target && target->family == targets::Family::X86;
  if (runsMain && isNative) return runNativeMain(arguments);

  const ir::Module module = orFail(readSource(arguments.file)).module;
  const Result<ir::GlobalId> id = compare::findFunction(module, runsMain ? "main" : arguments.function);
  if (!id) throw Failure{inFile(id.error(), arguments)};
  const ir::Function& function = module.functionOf(*id);
  const compare::Setting setting(module, target ? target->dataLayout() : compare::referenceLayout(module));

  compare::CallResult outcome{Verdict::Kind::Unsupported, setting.obstacleTo(function)};
  if (outcome.detail.empty()) {
    const compare::Call call =
        orFail(parseCall(setting, function, runsMain ? mainValues(function, arguments) : arguments.words));
    outcome = callOnce(setting, function, call, target,
                       isNative ? compare::processToolchain() : compare::ownToolchain(), limitOf(arguments));
  }
  if (arguments.json) print(jsonLine(outcome));
  if (outcome.kind != Verdict::Kind::Ok)
    return reportFailure(arguments, module.nameOf(function), outcome.kind, outcome.detail);
  if (runsMain && (outcome.result == "poison" || outcome.result == "undef")) {
    return reportFailure(arguments, "main", Verdict::Kind::Trap, "the exit status is " + outcome.result);
  }
  if (runsMain) return outcome.result.empty() ? kExitOk : std::stoi(outcome.result);
  if (arguments.json) return kExitOk;
  if (!outcome.result.empty()) print(outcome.result + '\n');
  for (const auto& [name, contents] : outcome.changedBuffers) print(cat(name, " = ", contents, '\n'));
  return kExitOk;
}

}  // namespace lockstep::cli
