#include "tools/cli/check/configurations.h"

#include <algorithm>
#include <sstream>

#include "jit/support/strings.h"
#include "sim/toolchains/llc/toolchain.h"
#include "sim/toolchains/llc/user_flags.h"
#include "targets/llc_names.h"
#include "tools/cli/engines.h"
#include "tools/cli/io.h"

namespace lockstep::cli {
namespace {

using compare::Configuration;
using targets::TargetSpec;
using Words = std::vector<std::string>;

/// Beside the triple, those that `lockstep llc` takes.
constexpr std::string_view kOwnFlags[] = {"mcpu", "mattr", "O", "relocation-model", "verify-machineinstrs"};

std::string architectureOf(const LlcCommand& command) {
  return command.triple.substr(0, command.triple.find('-'));
}

Configuration refused(const LlcCommand& command, std::string why) {
  return {.name = architectureOf(command), .obstacle = std::move(why)};
}

/// The processor that `lockstep llc` compiles for with the line's flags, if it takes them all without a word.
Result<TargetSpec> ownProcessor(const LlcCommand& command, const std::string& relocationModel) try {
  targets::LlcChoice arguments{
      .triple = command.triple, .cpu = command.valueOf("mcpu"), .relocationModel = relocationModel};
  for (const LlcCommand::Flag& flag : command.flags) {
    std::istringstream features(flag.name == "mattr" ? flag.value : "");
    for (std::string feature; std::getline(features, feature, ',');) arguments.attributes.push_back(feature);
  }
  Words warnings;
  const TargetSpec spec = chooseTarget(arguments, "", warnings);
  if (!warnings.empty())
    return Error(Error::Kind::Unsupported, "Lockstep's back end would differ: " + warnings[0]);
  return spec;
} catch (const Failure& failure) {
  return failure.error;
}

/// The targets that might run the line's code, the most fitting first.
std::vector<const TargetSpec*> candidatesFor(const LlcCommand& command, const Words& flags) {
  std::vector<const TargetSpec*> candidates;
  const auto asksFor = [&](std::string_view word) {
    return std::ranges::any_of(flags,
                               [&](const std::string& flag) { return flag.find(word) != std::string::npos; });
  };
  // No named x86-64 target stands for AVX alone, or for more than AVX2.
  const Result<TargetSpec> own = ownProcessor(command, "");
  const bool isUnnamed = own && (asksFor("x86-64-v4") || asksFor("znver4") || asksFor("=native") ||
                                 (asksFor("avx") && !own->has(targets::kAvx2)));
  if (const TargetSpec* named = own && !isUnnamed ? targets::find(own->name) : nullptr)
    candidates.push_back(named);
  candidates.push_back(&targets::host());
  for (const TargetSpec& target : targets::all()) candidates.push_back(&target);
  for (const TargetSpec& target : targets::otherCpus()) {
    // Only a processor's name asks for release 6.
    if (target.isForeignCpu() && (!target.has(targets::kMipsRelease6) || asksFor("r6")))
      candidates.push_back(&target);
  }
  for (const TargetSpec& target : targets::simulatedOnly()) {
    if (!command.valueOf("mcpu").empty()) candidates.push_back(&target);
  }
  // With no processor, llc writes for the first GCN that the system can use.
  if (command.valueOf("mcpu").empty() && command.triple.find("amdhsa") != std::string::npos)
    candidates.insert(candidates.begin(), targets::find("hawaii"));
  std::erase_if(candidates, [&](const TargetSpec* target) {
    return !targets::hasArchitectureOf(*target, command.triple);
  });
  return candidates;
}

}  // namespace

Configurations::Configurations(const CheckArguments& arguments) : arguments_(arguments) {
  if (!arguments.llc.empty()) llcVersion_ = orThrow(llc::versionOf(arguments.llc));
}

Configuration Configurations::withLlc(const LlcCommand& command, Words flags) {
  // The user's flags replace the line's of the same names, but features add up.
  Words added = arguments_.llcArguments;
  std::erase(added, "");
  std::erase_if(flags, [&](const std::string& flag) {
    return llc::nameOfFlag(flag) != "mattr" &&
           std::ranges::count(added, llc::nameOfFlag(flag), llc::nameOfFlag) != 0;
  });
  flags.insert(flags.end(), added.begin(), added.end());

  const std::vector<const TargetSpec*> candidates = candidatesFor(command, flags);
  if (candidates.empty()) return refused(command, "Lockstep runs no code for " + architectureOf(command));
  const auto obstacleTo = [&](const TargetSpec* target) { return llc::variantOf(*target, flags).obstacle; };
  const auto target = std::ranges::find(candidates, "", obstacleTo);
  if (target == candidates.end()) {
    // Report the obstacle of a target that has the right processor, if there is one.
    const auto nearest = std::ranges::find_if(candidates, [&](const TargetSpec* each) {
      return obstacleTo(each).find("-mcpu=") == std::string::npos;
    });
    return refused(command, obstacleTo(nearest != candidates.end() ? *nearest : candidates[0]));
  }
  if ((*target)->needsProcessor && !llc::variantOf(**target, flags).namesProcessor)
    return refused(command, "without -mcpu, llc writes for a GPU older than Evergreen");

  const Result<sim::Toolchain> toolchain = llc::createToolchain({.program = arguments_.llc,
                                                                 .arguments = flags,
                                                                 .isWholeCommand = true,
                                                                 .version = llcVersion_,
                                                                 .seconds = arguments_.compilerSeconds},
                                                                std::array{*target});
  if (!toolchain) return refused(command, toolchain.error().cause);
  return {.name = std::string((*target)->name),
          .target = *target,
          .toolchain = &toolchains_.emplace_back(*toolchain)};
}

Configuration Configurations::withOwnBackEnd(const LlcCommand& command) {
  const Result<TargetSpec> own = ownProcessor(command, command.valueOf("relocation-model"));
  if (!own) return refused(command, own.error().cause);
  if (std::string why = llc::variantOf(*own, std::array{"-mtriple=" + command.triple}).obstacle; !why.empty())
    return refused(command, std::move(why));
  for (const LlcCommand::Flag& flag : command.flags) {
    if (std::ranges::count(kOwnFlags, flag.name) == 0)
      return refused(command,
                     cat("Lockstep's back end has no -", flag.name, "; --llc runs the line as it is"));
  }
  const TargetSpec& target = targets_.emplace_back(*own);
  // The line tests a code generator.
  sim::Toolchain& toolchain = toolchains_.emplace_back(sim::ownToolchain(false));
  // The triple names the ABI of kernels.
  toolchain.compile = [compile = toolchain.compile, triple = command.triple](
                          ir::Module module, const TargetSpec& spec, const sim::Roots& roots) {
    module.triple = triple;
    return compile(module, spec, roots);
  };
  return {.name = std::string(target.name), .target = &target, .toolchain = &toolchain};
}

std::vector<Configuration> Configurations::of(const compare::Source& source) {
  std::vector<Configuration> all;
  for (const LlcCommand& command : llcCommandsIn(source.text, source.module.triple)) {
    if (arguments_.runLine != 0 && command.line != arguments_.runLine) continue;
    Words flags{"-mtriple=" + command.triple};
    for (const LlcCommand::Flag& flag : command.flags) flags.push_back(flag.spelling());
    if (command.obstacle.empty() && !known_.contains(flags)) {
      const Configuration& made = known_[flags] =
          arguments_.llc.empty() ? withOwnBackEnd(command) : withLlc(command, flags);
      if (made.target) toolchains_.back().open = engineNamed(arguments_.engine, {&made.target, 1});
    }
    all.emplace_back(command.obstacle.empty() ? known_[flags] : refused(command, command.obstacle)).line =
        command.line;
  }
  return all;
}

}  // namespace lockstep::cli
