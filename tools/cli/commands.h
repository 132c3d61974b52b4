#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jit/support/bits.h"
#include "targets/llc_names.h"

/// Each command returns its exit status, or throws `Failure` for bad usage and bad input.
namespace lockstep::cli {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFinding = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitNothingCompared = 3;

/// Whose code runs, and on what.
struct ToolchainArguments {
  std::string engine = "unicorn";
  std::string llc;  ///< Empty for Lockstep's own back end.
  std::vector<std::string> llcArguments;
  std::vector<std::string> cc;   ///< A C compiler and its flags, in place of either.
  unsigned compilerSeconds = 0;  ///< 0 for the usual limit.
  bool optimises = true;         ///< For Lockstep's own back end.
};

/// One of `count` equal parts of a campaign, counted from 1.
struct Shard {
  bool holds(u64 item) const { return item % count == number - 1; }

  u32 number = 1;
  u32 count = 1;
};

struct RunArguments : ToolchainArguments {
  std::string file;
  std::string target = "host";
  std::string function;
  std::vector<std::string> words;
  std::vector<std::string> otherFiles;
  std::vector<std::string> libraries;
  std::vector<std::string> defines;
  std::vector<std::string> includes;
  std::vector<std::string> clangArguments;
  unsigned jobs = 1;
  double timeout = -1;  ///< In seconds; negative for the default.
  bool lazy = false;
  bool gdb = false;
  bool perf = false;
  bool json = false;
};
int run(const RunArguments& arguments);

struct LaunchArguments {
  std::string file;
  std::string target;  ///< Empty for the file's own.
  std::string function;
  std::string global;
  std::string local;
  std::vector<std::string> words;
  std::vector<std::string> saves;
  std::vector<std::string> defines;
  std::vector<std::string> includes;
  std::vector<std::string> clangArguments;
  std::vector<std::string> sets;
  std::string suppress;
  u32 shared = 0;
  unsigned jobs = 1;
  double timeout = -1;  ///< In seconds; negative for the default.
  std::optional<u64> scheduleSeed;
  bool isForDebugger = false;
  std::optional<std::string> trace;  ///< The wave, as [GROUP:]WAVE.
  bool profile = false;
  bool approximations = false;
  bool check = false;
  bool json = false;
};
int launch(const LaunchArguments& arguments);
int debug(const LaunchArguments& arguments);

struct ExecArguments {
  std::vector<std::string> words;  ///< The program and its arguments.
  std::string target;              ///< Empty for one that the program has code for.
  std::string findings;
  std::string suppress;
  unsigned jobs = 1;
  std::optional<u64> scheduleSeed;
  bool check = false;
  bool checkLeaks = false;
  bool debug = false;
  bool profile = false;
};
int exec(const ExecArguments& arguments);
/// The line that counts them.
std::string summaryOf(u64 findings, u64 suppressed);

struct CheckArguments : ToolchainArguments {
  std::vector<std::string> paths;
  std::vector<std::string> targets;
  std::string function;
  std::string junit;
  std::string against;
  std::string baseline;
  u32 runLine = 0;  ///< If not 0, the only `RUN:` line to follow.
  Shard shard;
  unsigned jobs = 1;
  bool json = false;
  bool strict = false;
  bool bisects = false;
  std::string program;  ///< As the user spelled it, for the commands that repeat a failure.
};
int test(const CheckArguments& arguments);

struct DiffArguments : CheckArguments {
  u32 inputs = 256;
  u64 seed = 0;
  bool fold = false;
};
int diff(const DiffArguments& arguments);

struct FuzzArguments : CheckArguments {
  std::string folder;
  std::vector<std::string> mutate;
  std::vector<std::string> opt;  ///< An optimiser and its flags.
  u64 seed = 0;
  u64 count = 1000;
  double seconds = 0;  ///< If not 0, it takes the place of `count`.
};
int fuzz(const FuzzArguments& arguments);

struct ReduceArguments : CheckArguments {
  std::string file;
  std::string target;
  std::string output;
};
int reduce(const ReduceArguments& arguments);

struct CompileArguments {
  std::string file;
  std::string target = "host";
  std::string output;
  std::string printAfter;
  unsigned jobs = 1;
  bool assembly = false;
  bool object = false;
  bool optimises = true;
};
int compile(const CompileArguments& arguments);

struct LlcArguments : targets::LlcChoice {
  std::string file = "-";
  std::string fileType = "asm";
  std::string output;
  bool showEncoding = false;
  bool verify = false;
};
int llc(const LlcArguments& arguments);

struct ReportArguments {
  std::vector<std::string> paths;
  std::string page;
  std::string baseline;
  std::string junit;
  bool json = false;
};
int mergeResults(const ReportArguments& arguments);

int listTargets(bool json);

}  // namespace lockstep::cli
