#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "runtime/host.h"
#include "sim/compare/value_parser.h"
#include "sim/compare/workers.h"
#include "tools/cli/constructors.h"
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
  bool fits = count != 1 && count <= 3 && (function.resultType == ir::kI32 || function.resultType.isVoid());
  for (std::size_t i = 0; i < count; ++i) {
    const ir::Type type = function.params[i].type;
    fits = fits && type == (i == 0 ? ir::kI32 : ir::kPtr);
  }
  if (fits) return;
  badUsage(
      "main must take (), (i32, ptr) or (i32, ptr, ptr), and return i32 or nothing; -f calls any function");
}

/// Loads the libraries for the whole process, and gives their handles.
std::vector<void*> loadLibraries(const RunArguments& arguments) {
  std::vector<void*> handles;
  for (const std::string& name : arguments.libraries) {
    // dlopen looks for a bare name everywhere but here.
    const bool isHere = name.find('/') == std::string::npos && access(name.c_str(), F_OK) == 0;
    handles.push_back(dlopen(cat(isHere ? "./" : "", name).c_str(), RTLD_NOW | RTLD_GLOBAL));
    if (!handles.back()) badUsage(cat("cannot load a library: ", dlerror()));
  }
  return handles;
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

/// Runs in the program's own process, so that the libraries start there too.
[[noreturn]] void beProgram(const RunArguments& arguments, const ir::Module& module, ir::GlobalId mainId,
                            const compare::Worker& worker) {
  const auto stop = [&](const Error& error) {
    std::fflush(nullptr);
    _exit(reportRefusal(arguments, error));
  };
  std::vector<void*> libraries;
  try {
    libraries = loadLibraries(arguments);
  } catch (const Failure& failure) {
    stop(failure.error);
  }
  libraries.push_back(RTLD_DEFAULT);
  const auto resolve = [&](const std::string& name) -> void* {
    for (void* library : libraries) {
      if (void* address = dlsym(library, name.c_str())) return address;
    }
    return nullptr;
  };
  const Result<runtime::LoadedModule> loaded =
      runtime::compileAndLoad(module, {arguments.target, resolve, true, stop}, {.threads = arguments.jobs});
  if (!loaded) stop(loaded.error());
  const std::vector<isel::Symbol>& symbols = loaded->image.symbols;
  const auto main = std::ranges::find(symbols, "main", &isel::Symbol::name);
  if (main == symbols.end()) stop(Error(Error::Kind::BadInput, "the module does not define @main"));

  std::vector<std::string> words = argvOf(arguments);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  const int argc = static_cast<int>(words.size());
  program_invocation_name = program_invocation_short_name = argv[0];
  if (arguments.timeout > 0) worker.mark({}, limitOf(arguments));
  loaded->native.start(argc, argv.data());
  // In the System V ABI, a function ignores the arguments that it does not take.
  const int status = reinterpret_cast<int (*)(int, char**, char**)>(
      loaded->native.addressOf(main - symbols.begin()))(argc, argv.data(), environ);
  std::exit(module.functionOf(mainId).resultType.isVoid() ? 0 : status);
}

int runNativeMain(const RunArguments& arguments, const ir::Module& module, ir::GlobalId mainId) {
  const compare::Ending ending = compare::runIsolated(
      [&](const compare::Worker& worker) { beProgram(arguments, module, mainId, worker); },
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
  values.resize(function.params.size());
  return values;
}

}  // namespace

int run(const RunArguments& arguments) {
  const targets::TargetSpec* target = targetNamed(arguments.target);
  const bool runsMain = arguments.function.empty();
  const bool isNative = target && target->family == targets::Family::X86;
  if (!isNative && !arguments.libraries.empty()) badUsage("--load needs an x86-64 target");

  ir::Module module = orFail(readSource(arguments.file, {target})).module;
  const Result<ir::GlobalId> id = compare::findFunction(module, runsMain ? "main" : arguments.function);
  if (!id) throw Failure{inFile(id.error(), arguments)};
  if (runsMain) checkMain(module.functionOf(*id));
  if (runsMain && isNative) return runNativeMain(arguments, module, *id);
  loadLibraries(arguments);
  const ir::Function& function = module.functionOf(withConstructors(module, *id, runsMain));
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
    return reportFailure(arguments, module.globals[*id].name, outcome.kind, outcome.detail);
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
