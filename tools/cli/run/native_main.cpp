#include "tools/cli/run/native_main.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "runtime/load/lazy_module.h"
#include "runtime/load/startup.h"
#include "sim/compare/workers.h"
#include "sim/values/parser.h"
#include "targets/triples.h"
#include "tools/cli/run/interposition.h"
#include "tools/cli/run/program_files.h"
#include "tools/cli/run/support.h"

namespace lockstep::cli {
namespace {

using compare::Verdict;

runtime::Host hostFor(const RunArguments& arguments) {
  std::vector<void*> libraries = loadLibraries(arguments);
  libraries.push_back(RTLD_DEFAULT);
  const auto resolve = [libraries](const std::string& name) -> void* {
    for (void* library : libraries) {
      if (void* address = dlsym(library, name.c_str())) return address;
    }
    return nullptr;
  };
  const auto stop = [&arguments](const Error& error) {
    useOwnOperators();
    std::fflush(nullptr);
    _exit(reportRefusal(arguments, error));
  };
  return {
      .resolve = resolve, .trap = stop, .offersCLibrary = true, .observers = {arguments.gdb, arguments.perf}};
}

[[noreturn]] void enterMain(const RunArguments& arguments, const ir::Module& module,
                            const runtime::LoadedModule& loaded, const compare::Worker* worker) {
  const std::vector<isel::Symbol>& symbols = loaded.image.symbols;
  const auto main = std::ranges::find(symbols, "main", &isel::Symbol::name);
  if (main == symbols.end()) badInput("the module does not define @main");
  const bool hasStatus = !module.functionOf(module.find("main")).resultType.isVoid();

  std::vector<std::string> words = argvOf(arguments);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  const int argc = static_cast<int>(words.size());
  program_invocation_name = program_invocation_short_name = argv[0];
  if (worker && arguments.timeout > 0) worker->mark({}, limitOf(arguments));
  // An exception that the program does not catch ends it here, as it would end its own process.
  [&]() noexcept {
    useProgramsOperators();
    loaded.native->start(argc, argv.data());
    // In the System V ABI, a function ignores the arguments that it does not take.
    const auto entry =
        reinterpret_cast<int (*)(int, char**, char**)>(loaded.native->addressOf(main - symbols.begin()));
    const int status = entry(argc, argv.data(), environ);
    std::exit(hasStatus ? status : 0);
  }();
  __builtin_unreachable();
}

void prepare(const RunArguments& arguments, ir::Module& module, const runtime::Host& host) {
  const Result<ir::GlobalId> id = values::findFunction(module, "main");
  if (!id) throwError(inFile(id.error(), arguments));
  checkMain(module.functionOf(*id));
  if (auto error = targets::checkIsForHost(module)) throwError(*error);
  if (auto error = runtime::allocatorError(module, true)) throwError(*error);
  shareInlineVariables(module, host);
  defineDataBounds(module);
}

/// Runs in the program's own process, so that the libraries start there too.
[[noreturn]] void beProgram(const RunArguments& arguments, const compare::Worker* worker) {
  try {
    const ProgramFiles files(arguments, nullptr);
    const std::size_t ownLibraries = countLibraries();
    const runtime::Host host = hostFor(arguments);
    const bool optimises = arguments.optimises && !arguments.gdb;
    // The compiler must not run with the program's `new`.
    if (std::unique_ptr<text::LazyReader> reader = arguments.lazy ? files.open() : nullptr;
        reader && !replacesOperators(reader->module())) {
      ir::Module& module = reader->module();
      prepare(arguments, module, host);
      const auto lazy = orThrow(runtime::LazyModule::load(std::move(reader), files.size(), arguments.target,
                                                          host, host.trap, optimises));
      interpose(module, lazy->loaded(), ownLibraries, lazy.get());
      enterMain(arguments, module, lazy->loaded(), worker);
    }
    ir::Module module = files.read();
    prepare(arguments, module, host);
    const auto target = orThrow(runtime::nativeTarget(arguments.target, module));
    const runtime::LoadedModule loaded = orThrow(
        runtime::compileAndLoad(module, *target, host, {.optimises = optimises, .threads = arguments.jobs}));
    interpose(module, loaded, ownLibraries);
    enterMain(arguments, module, loaded, worker);
  } catch (const Failure& failure) {
    _exit(reportRefusal(arguments, failure.error));
  } catch (const std::bad_alloc&) {
    _exit(reportRefusal(arguments, outOfMemory()));
  }
}

}  // namespace

std::vector<void*> loadLibraries(const RunArguments& arguments) {
  std::vector<void*> handles;
  for (const std::string& name : arguments.libraries) {
    // dlopen looks for a bare name everywhere but here.
    const bool isHere = name.find('/') == std::string::npos && access(name.c_str(), F_OK) == 0;
    handles.push_back(dlopen(cat(isHere ? "./" : "", name).c_str(), RTLD_NOW | RTLD_GLOBAL));
    if (!handles.back()) badInput("cannot load a library: ", dlerror());
  }
  return handles;
}

int runNativeMain(const RunArguments& arguments) {
  // A debugger stays with the process that it started, and reports a fault better than this could.
  if (arguments.gdb) beProgram(arguments, nullptr);
  const compare::Ending ending = compare::runIsolated(
      [&](const compare::Worker& worker) { beProgram(arguments, &worker); }, [](const compare::Message&) {});
  if (ending.exitStatus) return *ending.exitStatus;
  if (ending.kind == compare::Ending::Kind::TimedOut)
    return reportFailure(arguments, "main", Verdict::Kind::Timeout, "no return in time");
  return reportFailure(arguments, "main", Verdict::Kind::Trap, ending.detail);
}

}  // namespace lockstep::cli
