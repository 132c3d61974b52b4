#include "sim/host/settings.h"

#include <cstdlib>

#include "jit/support/strings.h"

namespace lockstep::sim::host {
namespace {

constexpr std::pair<const char*, bool Settings::*> kFlags[] = {
    {"LOCKSTEP_CHECK", &Settings::checks},
    {"LOCKSTEP_CHECK_LEAKS", &Settings::checksLeaks},
    {"LOCKSTEP_DEBUG", &Settings::debugs},
    {"LOCKSTEP_PROFILE", &Settings::profiles}};
constexpr std::pair<const char*, std::string Settings::*> kPaths[] = {
    {"LOCKSTEP_FINDINGS", &Settings::findings},
    {"LOCKSTEP_SUPPRESS", &Settings::suppressions},
    {"LOCKSTEP_TALLY", &Settings::tally}};
constexpr const char* kTarget = "LOCKSTEP_TARGET";
constexpr const char* kSeed = "LOCKSTEP_SCHEDULE_SEED";
constexpr const char* kJobs = "LOCKSTEP_JOBS";

/// An empty value clears what an outer `exec` has set.
void put(const char* name, const std::string& value) {
  value.empty() ? unsetenv(name) : setenv(name, value.c_str(), 1);
}

}  // namespace

Settings Settings::fromEnvironment() {
  Settings settings;
  for (const auto& [name, flag] : kFlags) settings.*flag = std::getenv(name) != nullptr;
  for (const auto& [name, path] : kPaths) {
    if (const char* value = std::getenv(name)) settings.*path = value;
  }
  if (const char* name = std::getenv(kTarget)) settings.target = targets::find(name);
  if (const char* seed = std::getenv(kSeed)) settings.seed = std::strtoull(seed, nullptr, 10);
  if (const char* jobs = std::getenv(kJobs)) settings.threads = std::strtoul(jobs, nullptr, 10);
  return settings;
}

void Settings::putInEnvironment() const {
  for (const auto& [name, flag] : kFlags) put(name, this->*flag ? "1" : "");
  for (const auto& [name, path] : kPaths) put(name, this->*path);
  put(kTarget, target ? cat(target->gpu.processor) : "");
  put(kSeed, seed ? cat(*seed) : "");
  put(kJobs, cat(threads));
}

}  // namespace lockstep::sim::host
