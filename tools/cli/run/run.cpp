#include <algorithm>
#include <cstdio>

#include "isel/compile.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "runtime/load/startup.h"
#include "sim/cpu/guest/adapters.h"
#include "sim/cpu/guest/program.h"
#include "sim/values/parser.h"
#include "targets/backends.h"
#include "targets/triples.h"
#include "tools/cli/engines.h"
#include "tools/cli/io.h"
#include "tools/cli/run/call.h"
#include "tools/cli/run/constructors.h"
#include "tools/cli/run/native_main.h"
#include "tools/cli/run/program_files.h"
#include "tools/cli/run/support.h"

namespace lockstep::cli {

using compare::Verdict;

namespace {

int runGuestMain(const RunArguments& arguments, const ir::Module& module, ir::GlobalId mainId,
                 const targets::TargetSpec& target) {
  if (const std::optional<Error> error = sim::guest::checkLayout(module, target))
    return reportRefusal(arguments, *error);
  const std::unique_ptr<sim::Machine> machine =
      orThrow(engineNamed(arguments.engine, std::array{&target})(target));
  auto& guest = static_cast<sim::guest::GuestMachine&>(*machine);
  isel::Image image =
      isel::compile(module, *orThrow(targets::createBackend(target)),
                    {.keepsCallers = true, .optimises = arguments.optimises, .threads = arguments.jobs});
  const auto refusal = std::ranges::find(image.refusals, "main", &isel::Refusal::name);
  if (refusal != image.refusals.end()) return reportRefusal(arguments, refusal->error);
  if (auto error = runtime::startupError(module, image)) return reportRefusal(arguments, *error);
  const Result<sim::guest::ProgramEnd> end =
      runProgram(guest, std::move(image), !module.functionOf(mainId).resultType.isVoid(), argvOf(arguments),
                 limitOf(arguments));
  std::fflush(stdout);
  if (!end) return reportRefusal(arguments, end.error());
  if (const std::optional<int> status = end->exitStatus) return *status;
  const bool timedOut = end->outcome.kind == sim::Outcome::Kind::Timeout;
  return reportFailure(arguments, "main", timedOut ? Verdict::Kind::Timeout : Verdict::Kind::Trap,
                       end->outcome.detail);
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
  const bool isNative = target && target->isNative();
  if (!isNative && !arguments.libraries.empty()) badInput("--load needs an x86-64 target");

  if (runsMain && !arguments.llc.empty()) badInput("--llc needs -f");
  if (runsMain && isNative) return runNativeMain(arguments);
  if (arguments.lazy || arguments.gdb || arguments.perf)
    badInput("--lazy, --gdb and --perf need an x86-64 target, and no -f");

  ir::Module module = ProgramFiles(arguments, target).read();
  const Result<ir::GlobalId> id = values::findFunction(module, runsMain ? "main" : arguments.function);
  if (!id) throwError(inFile(id.error(), arguments));
  if (runsMain) checkMain(module.functionOf(*id));
  if (auto error = target ? targets::checkAbi(module, *target) : std::nullopt)
    return reportRefusal(arguments, *error);
  const bool isGuest = target && !isNative && !target->isGpu();
  if (auto error = runsMain && isGuest ? runtime::allocatorError(module) : std::nullopt)
    return reportRefusal(arguments, *error);
  if (isGuest && arguments.llc.empty()) sim::guest::addAdapters(module, *target);
  if (runsMain && isGuest) return runGuestMain(arguments, module, *id, *target);
  loadLibraries(arguments);
  const ir::Function& function = module.functionOf(withConstructors(module, *id, runsMain));
  const sim::Toolchain toolchain = isNative && arguments.llc.empty()
                                       ? sim::processToolchain(arguments.optimises)
                                       : toolchainFor(arguments, {&target, 1});
  const values::Setting setting(module,
                                target ? toolchain.layoutOf(*target) : values::referenceLayout(module));

  const compare::CallResult outcome =
      callAndPrint(arguments, setting, function, runsMain ? mainValues(function, arguments) : arguments.words,
                   target, toolchain);
  if (outcome.kind != Verdict::Kind::Ok)
    return reportFailure(arguments, module.globals[*id].name, outcome.kind, outcome.detail);
  if (runsMain && (outcome.result == "poison" || outcome.result == "undef")) {
    return reportFailure(arguments, "main", Verdict::Kind::Trap, "the exit status is " + outcome.result);
  }
  return runsMain && !outcome.result.empty() ? std::stoi(outcome.result) : kExitOk;
}

}  // namespace lockstep::cli
