#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <thread>

#include "jit/support/failure.h"
#include "jit/support/guarded.h"
#include "jit/support/strings.h"
#include "sim/values/floats.h"
#include "sim/values/parser.h"
#include "tools/cli/commands.h"
#include "tools/cli/io.h"
#include "tools/cli/signals.h"
#include "tools/cli/usage.h"

namespace lockstep::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kFileHelp =
    "LLVM IR (.ll or .bc), C (.c), C++ (.cpp), OpenCL C (.cl), HIP (.hip), or - for standard input";

constexpr const char* kSuppressHelp = "Hide the findings that this file lists by kind, function and file";

/// CLI11 wants two dashes before a long name, and llc takes one.
Words withDoubleDashes(const Words& words) {
  Words result;
  for (const std::string& word : words) {
    if (word.starts_with("-o=") || word.starts_with("-O=")) {
      result.insert(result.end(), {word.substr(0, 2), word.substr(3)});
    } else {
      const bool isLong = word.size() > 2 && word[0] == '-' && word[1] != '-' && word[1] != 'O';
      result.push_back(isLong ? '-' + word : word);
    }
  }
  return result;
}

/// CLI11 would take any word after `--trace` for its value, which may be left out.
void chooseTracedWave(Words& words) {
  const auto flag = std::ranges::find(words, "--trace");
  if (flag == words.end()) return;
  if (flag + 1 == words.end() || flag[1].find_first_not_of("0123456789,:") != std::string::npos)
    *flag += "=0";
}

/// `-Inf` is a value, and no folder to include.
void lowerInfinities(Words& words) {
  for (std::string& word : words) {
    if (word.starts_with("-I") && values::parseFloat(word, 64)) word[1] = 'i';
  }
}

Shard shardNamed(const std::string& text) {
  Shard shard{0, 0};
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, shard.number).ptr;
  if (*slash != '/' || std::from_chars(slash + 1, end, shard.count).ptr != end || shard.number == 0 ||
      shard.number > shard.count)
    badInput("--shard takes K/N with K from 1 to N, as in 3/8, not '", text, '\'');
  return shard;
}

/// An unset variable in a script must not quietly make it check something else.
std::string notEmpty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

/// CLI11 reads numbers as C does: `010` is eight, a sign or too many digits wrap, and no range excludes
/// `nan`.
void readNumbersPlainly(CLI::App& command) {
  const auto wholeNumber = [](std::string& value) {
    const bool isHex = value.starts_with("0x") || value.starts_with("0X");
    const std::string_view digits = std::string_view(value).substr(isHex                    ? 2
                                                                   : value.starts_with('+') ? 1
                                                                                            : 0);
    u64 number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, isHex ? 16 : 10);
    if (error != std::errc() || end != digits.end())
      return cat(value, " is not a whole number from 0 to 2^64 - 1");
    value = cat(number);
    return std::string();
  };
  const auto realNumber = [](const std::string& value) {
    return std::isnan(std::strtod(value.c_str(), nullptr)) ? value + " is not a number" : "";
  };
  for (CLI::Option* option : command.get_options()) {
    if (option->get_type_name().starts_with("UINT")) option->transform(CLI::Validator(wholeNumber, ""));
    if (option->get_type_name().starts_with("FLOAT")) option->check(realNumber);
  }
}

CommandUsage usageOf(const CLI::App& command) {
  CommandUsage usage{command.get_name(), command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    FlagUsage flag{.description = option->get_description(),
                   .takesValue = option->get_items_expected_max() > 0};
    if (option->get_positional()) flag.names.push_back(option->get_name());
    for (const std::string& name : option->get_snames()) flag.names.push_back('-' + name);
    for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
    // CLI11 gives a set of choices only as text, such as `TEXT:{a,b}`.
    if (const std::string type = option->get_type_name(); type.ends_with('}'))
      flag.choices =
          CLI::detail::split(type.substr(type.find('{') + 1, type.size() - type.find('{') - 2), ',');
    (option->get_positional() ? usage.operands : usage.flags).push_back(std::move(flag));
  }
  return usage;
}

class CommandLine {
 public:
  explicit CommandLine(const std::string& program) {
    app_.set_version_flag("--version", "lockstep " LOCKSTEP_VERSION);
    app_.require_subcommand(1);
    app_.footer("Exit status: 0 nothing wrong, 1 a finding, 2 bad usage or input, 3 nothing compared.");
    test_.program = diff_.program = fuzz_.program = reduce_.program = program;
  }

  int execute(Words words) {
    addCommands(words.empty() ? "" : words[0]);
    if (words.empty()) {
      printError(app_.help());
      return kExitBadInput;
    }
    checkCommandName(words[0]);
    if (words[0] == "llc") words = withDoubleDashes(words);
    if (const auto mark = std::ranges::find(words, "--");
        (words[0] == "run" || words[0] == "launch" || words[0] == "debug" || words[0] == "exec") &&
        mark != words.end()) {
      afterMark_.assign(mark + 1, words.end());
      words.erase(mark, words.end());
    }
    if (words[0] == "launch") chooseTracedWave(words);
    if (words[0] != "exec") lowerInfinities(words);
    std::ranges::reverse(words);
    try {
      app_.parse(words);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      badInput(error.what(), " (see --help)");
    }
    return status_;
  }

 private:
  /// Describing every command takes longer than compiling a small program, so it adds only the one that is
  /// named.
  void addCommands(std::string_view name) {
    using Command = std::pair<std::string_view, void (CommandLine::*)()>;
    constexpr Command kCommands[] = {
        {"run", &CommandLine::addRun},         {"test", &CommandLine::addTest},
        {"diff", &CommandLine::addDiff},       {"fuzz", &CommandLine::addFuzz},
        {"reduce", &CommandLine::addReduce},   {"report", &CommandLine::addReport},
        {"compile", &CommandLine::addCompile}, {"llc", &CommandLine::addLlc},
        {"launch", &CommandLine::addLaunch},   {"debug", &CommandLine::addDebug},
        {"exec", &CommandLine::addExec},       {"targets", &CommandLine::addTargets}};
    const bool isKnown = std::ranges::count(kCommands, name, &Command::first) != 0;
    for (const auto& [own, add] : kCommands) {
      if (!isKnown || own == name) (this->*add)();
    }
    if (!isKnown) addUsage();
    for (CLI::App* command : app_.get_subcommands({})) readNumbersPlainly(*command);
  }

  void addTest() {
    addCheck("test", "Check '; run:' lines on each target", test_)->callback([this] {
      status_ = test(test_);
    });
  }

  void addTargets() {
    CLI::App* targets = app_.add_subcommand("targets", "List the targets");
    targets->add_flag("--json", targetsAsJson_, "Print one JSON object for each target");
    targets->callback([this] { status_ = listTargets(targetsAsJson_); });
  }

  void checkCommandName(const std::string& word) {
    Words names;
    for (const CLI::App* command : app_.get_subcommands([](const CLI::App*) { return true; }))
      names.push_back(command->get_name());
    if (word.starts_with('-') || std::ranges::find(names, word) != names.end()) return;
    badInput("there is no command '", word, '\'', values::suggestion(word, names));
  }

  static void addJobs(CLI::App* command, unsigned& jobs, const std::string& description) {
    jobs = std::max(std::thread::hardware_concurrency(), 1U);
    command->add_option("-j,--jobs", jobs, description + " (default: all cores)")->check(CLI::Range(1, 512));
  }

  static void addShard(CLI::App* command, Shard& shard, const std::string& description) {
    command->add_option_function<std::string>(
        "--shard", [&shard](const std::string& text) { shard = shardNamed(text); },
        "K/N, with K from 1: " + description);
  }

  static void addLevel(CLI::App* command, bool& optimises) {
    command
        ->add_option_function<unsigned>(
            "-O", [&optimises](unsigned level) { optimises = level != 0; },
            "0 turns Lockstep's optimiser off; any other level is the default")
        ->check(CLI::Range(0, 3))
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  static CLI::Option* addCommand(CLI::App* command, const char* flag, Words& words, const char* description) {
    return command->add_option(flag, words, description)
        ->delimiter(' ')
        ->allow_extra_args(false)
        ->check(notEmpty)
        ->excludes("--llc");
  }

  static void addBisect(CLI::App* command, CheckArguments& arguments) {
    command->add_flag("--bisect", arguments.bisects, "Name the first of llc's passes that makes each failure")
        ->needs("--llc");
  }

  static void addBaseline(CLI::App* command, std::string& path) {
    command
        ->add_option("--baseline", path,
                     "Earlier results of --json: fail only on what is new, and list what was fixed")
        ->check(notEmpty);
  }

  static void addToolchain(CLI::App* command, ToolchainArguments& arguments) {
    addLevel(command, arguments.optimises);
    command
        ->add_option("--llc", arguments.llc,
                     "Run the code of this llc (LLVM 14 to 22) in place of Lockstep's")
        ->check(notEmpty);
    command->add_option("--llc-args", arguments.llcArguments, "Flags for it, separated by spaces")
        ->delimiter(' ')
        ->allow_extra_args(false)
        ->needs("--llc");
    command
        ->add_option("--llc-timeout,--cc-timeout", arguments.compilerSeconds,
                     "The seconds that each run of the compiler may take")
        ->check(CLI::Range(1, 100'000));
    command->add_option("--engine", arguments.engine, "What runs SPARC and MIPS code")
        ->check(CLI::IsMember({"unicorn", "qemu"}))
        ->capture_default_str();
  }

  template <class Arguments>
  static void addClangFlags(CLI::App* command, Arguments& arguments) {
    command->add_option("--clang-args", arguments.clangArguments, "Flags for clang, separated by spaces")
        ->delimiter(' ')
        ->allow_extra_args(false);
    command->add_option("-D", arguments.defines, "Define a macro in source")->allow_extra_args(false);
    command->add_option("-I", arguments.includes, "Look for headers in this folder")->allow_extra_args(false);
  }

  void addUsage() {
    const auto usages = [this] {
      std::vector<CommandUsage> all;
      std::ranges::transform(app_.get_subcommands({}), std::back_inserter(all),
                             [](const CLI::App* command) { return usageOf(*command); });
      return all;
    };
    app_.add_subcommand("manual", "Print the man page")->callback([usages] {
      print(manPage(usages(), LOCKSTEP_VERSION));
    });
    CLI::App* command =
        app_.add_subcommand("completion", "Print a script that completes commands, flags and targets");
    command->add_option("SHELL", shell_, "bash or zsh")
        ->check(CLI::IsMember({"bash", "zsh"}))
        ->capture_default_str();
    command->callback([this, usages] { print(completionScript(usages(), shell_)); });
  }

  void addRun() {
    CLI::App* command = app_.add_subcommand("run", "Run main, or call one function and print its result");
    command->add_option("FILE", run_.file, kFileHelp)->required();
    command->add_option("-t,--target", run_.target, "Where to run: a target, or ref")->capture_default_str();
    command->add_option("-f,--function", run_.function,
                        "Call this function with the remaining words as values");
    command
        ->add_option("--timeout", run_.timeout,
                     "Seconds to allow; 0 is no limit (default: 10 with -f, else 0)")
        ->check(CLI::Range(0.0, 1e6));
    command->add_option("--with", run_.otherFiles, "Link this file into the program too")
        ->allow_extra_args(false)
        ->check(notEmpty);
    addClangFlags(command, run_);
    command->add_option("--load", run_.libraries, "Also offer this shared library's symbols (x86-64 only)")
        ->allow_extra_args(false);
    command->add_flag("--lazy", run_.lazy, "Read and compile each function on its first call (x86-64 only)");
    command->add_flag("--gdb", run_.gdb, "Tell gdb the functions and their source lines (x86-64 only)");
    command->add_flag("--perf", run_.perf, "Tell perf the functions' names (x86-64 only)");
    addToolchain(command, run_);
    addJobs(command, run_.jobs, "How many threads compile");
    command->add_flag("--json", run_.json, "Print the outcome as one JSON object")->needs("-f");
    takeValues(command, run_.words, [this] { return run(run_); });
  }

  void takeValues(CLI::App* command, Words& values, const std::function<int()>& execute) {
    command->footer("The remaining words are the arguments. Put -- before them if one looks like a flag.");
    // As an option's values, CLI11 would take `[1, 2]` apart.
    command->allow_extras();
    command->callback([this, command, &values, execute] {
      values = command->remaining();
      for (const std::string& word : values) {
        const bool isFlag = word.size() > 1 && word[0] == '-' &&
                            (word[1] == '-' || std::isalpha(static_cast<unsigned char>(word[1])) != 0);
        if (isFlag && !values::parseFloat(word, 64))
          badInput(command->get_name(), " has no flag ", word,
                   "; put -- before arguments that look like flags");
      }
      values.insert(values.end(), afterMark_.begin(), afterMark_.end());
      status_ = execute();
    });
  }

  CLI::App* addKernelCommand(const std::string& name, const std::string& description) {
    CLI::App* command = app_.add_subcommand(name, description);
    command
        ->add_option(
            "FILE", launch_.file,
            "LLVM IR, OpenCL C (.cl), HIP (.hip, .cu, .cpp), an object for an AMD GPU, or a HIP program")
        ->required();
    command->add_option("-f,--function", launch_.function, "The kernel")->required();
    command->add_option("-t,--target", launch_.target, "A GPU, or ref (default: the file's own, or tonga)");
    command->add_option("--global", launch_.global, "The work-items in all: X[,Y[,Z]]")->required();
    command
        ->add_option("--local", launch_.local,
                     "The work-items of one group: X[,Y[,Z]] (default: the size that the kernel requires, or "
                     "one that fits)")
        ->check(notEmpty);
    command->add_option("--shared", launch_.shared, "Bytes of local memory for HIP's extern __shared__");
    command->add_option("--save", launch_.saves, "ARG_INDEX=FILE: write a buffer afterwards, raw or as .npy")
        ->allow_extra_args(false);
    command
        ->add_option("--set", launch_.sets, "SYMBOL=VALUE: fill a __constant__ or __device__ variable first")
        ->allow_extra_args(false);
    addClangFlags(command, launch_);
    command
        ->add_option("--timeout", launch_.timeout,
                     "Seconds to allow; 0 is no limit (default: 10 for each work-group)")
        ->check(CLI::Range(0.0, 1e6));
    addJobs(command, launch_.jobs, "How many threads run work-groups");
    command->add_flag("--json", launch_.json, "Print one JSON object for each finding, and no buffers");
    command->add_flag("--check", launch_.check,
                      "Look for bad accesses, races, uninitialised values, missing waits and endless loops");
    command->add_option("--schedule-seed", launch_.scheduleSeed,
                        "Run the waves in an order that this chooses");
    return command;
  }

  void addLaunch() {
    CLI::App* command = addKernelCommand("launch", "Run a GPU kernel over a grid of work-items");
    command->add_option("--trace", launch_.trace,
                        "[GROUP:]WAVE: print that wave's instructions and active lanes (default: 0)");
    command->add_option("--suppress", launch_.suppress, kSuppressHelp)->check(notEmpty);
    command->add_flag("--profile", launch_.profile,
                      "Print instructions, lane use and bank conflicts for each source line");
    command->add_flag("--approximations", launch_.approximations,
                      "List the instructions that ran and whose results may differ from the hardware's");
    takeValues(command, launch_.words, [this] { return launch(launch_); });
  }

  void addDebug() {
    CLI::App* command = addKernelCommand("debug", "Step through a GPU kernel, with gdb's commands");
    takeValues(command, launch_.words, [this] { return debug(launch_); });
  }

  void addExec() {
    CLI::App* command =
        app_.add_subcommand("exec", "Run an unchanged HIP or OpenCL program on a simulated GPU");
    command
        ->add_option("-t,--target", exec_.target,
                     "A GPU (default: one that a HIP program has code for, or tonga)")
        ->check(notEmpty);
    command->add_flag("--check", exec_.check,
                      "Check the kernels, and the program's use of memory, streams and the API");
    command->add_flag("--check-leaks", exec_.checkLeaks,
                      "Also report memory that is still allocated at exit");
    command->add_option("--findings", exec_.findings, "Write one JSON object for each finding to this file")
        ->check(notEmpty);
    command->add_option("--suppress", exec_.suppress, kSuppressHelp)->check(notEmpty);
    command->add_flag("--debug", exec_.debug,
                      "Stop in the debugger at the first launch, at findings and at breakpoints");
    command->add_flag("--profile", exec_.profile,
                      "Print instructions, lane use and bank conflicts for each kernel's lines at exit");
    command->add_option("--schedule-seed", exec_.scheduleSeed, "Run the waves in an order that this chooses");
    addJobs(command, exec_.jobs, "How many threads run work-groups");
    command->footer("The program and its arguments follow --.");
    command->prefix_command();
    command->callback([this, command] {
      exec_.words = command->remaining();
      if (!exec_.words.empty() && exec_.words[0].starts_with('-'))
        badInput("exec has no flag ", exec_.words[0]);
      if (!exec_.words.empty() && !afterMark_.empty()) exec_.words.emplace_back("--");
      exec_.words.insert(exec_.words.end(), afterMark_.begin(), afterMark_.end());
      status_ = exec(exec_);
    });
  }

  CLI::App* addCheck(const std::string& name, const std::string& description, CheckArguments& arguments) {
    CLI::App* command = app_.add_subcommand(name, description);
    command->add_option("PATH", arguments.paths, "Files, folders of .ll files, or - for standard input")
        ->required();
    command
        ->add_option("-t,--targets", arguments.targets,
                     "Targets and groups, separated by commas, or run-lines (default: all)")
        ->delimiter(',')
        ->allow_extra_args(false);
    command
        ->add_option("--run-line", arguments.runLine,
                     "With -t run-lines: only the RUN line that starts on this line")
        ->check(CLI::PositiveNumber);
    command->add_option("-f,--function", arguments.function, "Check only this function");
    addToolchain(command, arguments);
    addCommand(command, "--cc", arguments.cc,
               "Run the code that this compiler, with its flags, makes of C files");
    addBisect(command, arguments);
    addBaseline(command, arguments.baseline);
    addShard(command, arguments.shard, "check only every Nth file");
    addJobs(command, arguments.jobs, "How many workers run at once");
    command->add_flag("--strict", arguments.strict, "Also fail on unsupported and skipped");
    command->add_flag("--json", arguments.json, "Print one JSON object for each function on each target");
    command->add_option("--junit", arguments.junit, "Also write a JUnit report to this file");
    return command;
  }

  void addDiff() {
    CLI::App* command = addCheck("diff", "Compare each target with the reference on invented inputs", diff_);
    command->add_option("--inputs", diff_.inputs, "How many inputs for each function")
        ->check(CLI::Range(1, 1'000'000))
        ->capture_default_str();
    command->add_option("--seed", diff_.seed, "Selects other inputs")->capture_default_str();
    command->add_flag("--fold", diff_.fold, "Also compile each function with inputs put in as constants");
    command
        ->add_option("--against", diff_.against,
                     "Check that this module, such as an optimised one, refines PATH (default target: ref)")
        ->check(notEmpty);
    command->callback([this] { status_ = diff(diff_); });
  }

  void addFuzz() {
    CLI::App* command =
        app_.add_subcommand("fuzz", "Check random functions, and save what fails in reduced form");
    command->add_option("-o,--output", fuzz_.folder, "The folder for the findings")->required();
    command
        ->add_option("-t,--targets", fuzz_.targets, "Targets and groups, separated by commas (default: all)")
        ->delimiter(',')
        ->allow_extra_args(false);
    addToolchain(command, fuzz_);
    addBisect(command, fuzz_);
    command
        ->add_option("--baseline", fuzz_.baseline,
                     "A folder of earlier findings: fail only on new causes, and list those that were fixed")
        ->check(notEmpty);
    command->add_option("--mutate", fuzz_.mutate, "Vary the functions of this file or folder")
        ->allow_extra_args(false)
        ->check(notEmpty);
    addCommand(command, "--opt", fuzz_.opt,
               "Check that this optimiser, with its flags (default: -O2), refines each function")
        ->excludes("--targets");
    command->add_option("--seed", fuzz_.seed, "Selects other functions")->capture_default_str();
    command->add_option("--count", fuzz_.count, "How many functions, in all shards together")
        ->check(CLI::Range(i64{1}, i64{1} << 48))
        ->capture_default_str();
    command->add_option("--seconds", fuzz_.seconds, "Search for this long instead")
        ->check(CLI::Range(0.001, 1e8))
        ->excludes("--count");
    addShard(command, fuzz_.shard, "check only every Nth function");
    addJobs(command, fuzz_.jobs, "How many workers run at once");
    command->add_flag("--json", fuzz_.json,
                      "Print one JSON object for each cause, and for each target without one");
    command->add_option("--junit", fuzz_.junit, "Also write a JUnit report to this file");
    command->callback([this] { status_ = fuzz(fuzz_); });
  }

  void addReduce() {
    CLI::App* command =
        app_.add_subcommand("reduce", "Shrink a function that fails on a target, and its input");
    command->add_option("FILE", reduce_.file, kFileHelp)->required();
    command->add_option("-t,--target", reduce_.target, "The target on which it fails")->required();
    command->add_option("-f,--function", reduce_.function, "The function (default: the first that fails)");
    command->add_option("-o,--output", reduce_.output, "The reduced file, or - for standard output")
        ->required();
    addToolchain(command, reduce_);
    addJobs(command, reduce_.jobs, "How many workers look for the failure");
    command->callback([this] { status_ = reduce(reduce_); });
  }

  void addReport() {
    CLI::App* command = app_.add_subcommand("report", "Merge the results of --json into a summary or a page");
    command->add_option("FILE", report_.paths, "Results of test or diff, or - for standard input")
        ->required();
    command->add_option("-o,--html", report_.page, "Write one self-contained HTML page");
    addBaseline(command, report_.baseline);
    command->add_flag("--json", report_.json, "Print the merged lines in place of the summary");
    command->add_option("--junit", report_.junit, "Also write a JUnit report to this file");
    command->callback([this] { status_ = mergeResults(report_); });
  }

  void addCompile() {
    CLI::App* command = app_.add_subcommand("compile", "Write assembly or an ELF object");
    command->add_option("FILE", compile_.file, kFileHelp)->required();
    command->add_option("-t,--target", compile_.target, "The target")->capture_default_str();
    command->add_flag("-S", compile_.assembly, "Write assembly (the default, unless the output ends in .o)");
    command->add_flag("-c", compile_.object, "Write an object")->excludes("-S");
    command->add_option("-o,--output", compile_.output,
                        "The output (default: standard output, or NAME.o with -c)");
    command->add_option("--print-after", compile_.printAfter,
                        "Print each function to standard error after this pass");
    addLevel(command, compile_.optimises);
    addJobs(command, compile_.jobs, "How many threads compile");
    command->callback([this] { status_ = compile(compile_); });
  }

  void addLlc() {
    CLI::App* command = app_.add_subcommand("llc", "Compile with llc's flags, which take one dash or two");
    command->add_option("FILE", llc_.file, "LLVM IR (default: standard input)");
    command->add_option("--mtriple", llc_.triple, "The target triple (default: the module's, or x86-64)");
    command->add_option("--march", llc_.arch, "The architecture, in place of the triple's");
    command->add_option("--mcpu", llc_.cpu, "The processor");
    command->add_option("--mattr", llc_.attributes, "Features to add (+) or remove (-)")
        ->delimiter(',')
        ->allow_extra_args(false);
    command->add_option("-O", "Any level gives the same optimised code")
        ->check(CLI::IsMember({"0", "1", "2", "3"}));
    command->add_option("--filetype", llc_.fileType, "What to write")
        ->check(CLI::IsMember({"asm", "obj", "null"}));
    command->add_option("--relocation-model", llc_.relocationModel, "Only x86-64 and GPU code can be pic")
        ->check(CLI::IsMember({"static", "pic", "dynamic-no-pic"}));
    command->add_flag("--asm-verbose")->description("Changes nothing");
    command->add_option("-o", llc_.output, "The output (default: beside the input, or standard output)");
    command->add_flag("--show-mc-encoding", llc_.showEncoding,
                      "Put each instruction's bytes beside its text");
    command->add_flag("--verify-machineinstrs", llc_.verify, "Check the register allocation");
    command->callback([this] { status_ = llc(llc_); });
  }

  CLI::App app_{"Compiles LLVM IR in memory, and runs it on x86-64, SPARC, MIPS, GCN and R600.", "lockstep"};
  RunArguments run_;
  LaunchArguments launch_;
  ExecArguments exec_;
  Words afterMark_;
  CheckArguments test_;
  DiffArguments diff_;
  FuzzArguments fuzz_;
  ReduceArguments reduce_;
  CompileArguments compile_;
  ReportArguments report_;
  LlcArguments llc_;
  std::string shell_ = "bash";
  bool targetsAsJson_ = false;
  int status_ = kExitOk;
};

}  // namespace
}  // namespace lockstep::cli

int main(int argc, char** argv) {
  using namespace lockstep;
  cli::reportLostOutput();
  // Whoever started this process may have ignored it, and then no worker could be waited for.
  std::signal(SIGCHLD, SIG_DFL);
  try {
    const int status = cli::CommandLine(argv[0]).execute({argv + 1, argv + argc});
    cli::flushOutput();
    return status;
  } catch (const std::bad_alloc&) {
    cli::printError(cli::outOfMemory());
  } catch (const std::system_error& error) {
    cli::printError(Error(Error::Kind::System, error.what()));
  } catch (...) {
    cli::printError(currentError());
  }
  return cli::kExitBadInput;
}
