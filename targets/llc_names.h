#pragma once

#include <string>
#include <vector>

#include "targets/targets.h"

/// What llc's names of architectures, processors and features mean here.
namespace lockstep::targets {

/// The flags with which llc's user chooses a processor. Each may be empty.
struct LlcChoice {
  std::string triple;
  std::string arch;
  std::string cpu;
  std::vector<std::string> attributes;
  std::string relocationModel;
};

/// The processor that they describe. Fails if there is no back end for it.
TargetSpec chooseTarget(const LlcChoice& choice, const std::string& moduleTriple,
                        std::vector<std::string>& warnings);

/// Whether the triple's first part names the target's architecture.
bool hasArchitectureOf(const TargetSpec& target, std::string_view triple);

/// Whether the target's machine runs the code that llc writes for this `-mcpu`, or with this feature.
bool runsProcessor(const TargetSpec& target, std::string_view name);
bool runsFeature(const TargetSpec& target, std::string_view name);
bool runsAbi(const TargetSpec& target, std::string_view name);
/// Whether a foreign CPU's code for this processor or feature may hold what only QEMU runs, or nothing does.
bool isExtension(const TargetSpec& target, std::string_view name);

}  // namespace lockstep::targets
