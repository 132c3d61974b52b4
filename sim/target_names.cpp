#include "sim/target_names.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/values/suggestions.h"

namespace lockstep::sim {
namespace {

/// What LLVM's triples and flags call the targets.
constexpr std::pair<std::string_view, std::string_view> kOtherNames[] = {
    {"x86_64", "host"}, {"amd64", "host"},   {"x64", "host"},         {"arm64", "aarch64"},
    {"i386", "i686"},   {"native", "host"},  {"sparc64", "sparcv9"},  {"amdgcn", "tonga"},
    {"gcn", "tonga"},   {"r600", "redwood"}, {"evergreen", "redwood"}};

[[noreturn]] void unknownTarget(const std::string& name, std::vector<std::string> known) {
  if (targets::isMissingGpu(name))
    badInput("Lockstep does not simulate ", name, "; 'lockstep targets' lists the GPUs that it does");
  if (name == "x86-64+avx512") badInput("this machine has no AVX-512, and no emulator here has");
  known.insert(known.end(), {"ref", "host"});
  for (const targets::TargetSpec& target : targets::simulatedOnly()) known.emplace_back(target.name);
  for (const targets::TargetSpec& target : targets::all()) known.emplace_back(target.name);
  for (const targets::TargetSpec& target : targets::otherCpus()) known.emplace_back(target.name);
  std::string hint = values::suggestion(name, known);
  for (const auto& [other, own] : kOtherNames) {
    if (other == name.substr(0, name.find('-'))) hint = values::didYouMean(own);
  }
  badInput("there is no target '", name, '\'', hint.empty() ? "; 'lockstep targets' lists them" : hint);
}

}  // namespace

const targets::TargetSpec* targetNamed(const std::string& name) {
  const targets::TargetSpec* target = targets::find(name);
  if (target || name == "ref") return target;
  if (name == "all" || name == "cpu" || name == "gpu" || name == "amdgpu" ||
      name.find(',') != std::string::npos) {
    badInput("this command takes one target, not '", name, '\'');
  }
  unknownTarget(name, {});
}

std::vector<const targets::TargetSpec*> targetsNamed(std::span<const std::string> names) {
  if (names.empty()) return targetsNamed(std::array{std::string("all")});
  std::vector<const targets::TargetSpec*> list;
  const auto add = [&](const targets::TargetSpec* target) {
    if (std::ranges::count(list, nameOf(target), nameOf) == 0) list.push_back(target);
  };
  for (const std::string& name : names) {
    if (name == "all" || name == "cpu" || name == "gpu") {
      for (const targets::TargetSpec& target : targets::all()) {
        if (name == "all" || target.isGpu() == (name == "gpu")) add(&target);
      }
    } else if (name == "amdgpu") {
      for (const targets::TargetSpec& target : targets::simulatedOnly()) add(&target);
    } else if (name == "ref" || targets::find(name)) {
      add(targets::find(name));
    } else {
      unknownTarget(name, {"all", "cpu", "gpu", "amdgpu"});
    }
  }
  return list;
}

std::string_view nameOf(const targets::TargetSpec* target) { return target ? target->name : "ref"; }

}  // namespace lockstep::sim
