#include "jit/support/strings.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"

namespace lockstep::cli {

int listTargets(bool json) {
  const auto show = [&](std::string_view name, std::string_view group, std::string_view description) {
    if (json) return print(jsonLine(name, group, description));
    constexpr std::size_t kNameWidth = 15;
    constexpr std::size_t kGroupWidth = 8;
    print(cat(name, std::string(kNameWidth - name.size(), ' '), group,
              std::string(kGroupWidth - group.size(), ' '), description, '\n'));
  };
  show("ref", "", "The reference interpreter");
  show(targets::host().name, "", targets::host().description);
  for (const targets::TargetSpec& target : targets::all())
    show(target.name, target.isGpu() ? "gpu" : "cpu", target.description);
  for (const targets::TargetSpec& target : targets::simulatedOnly())
    show(target.name, "amdgpu", target.description);
  for (const targets::TargetSpec& target : targets::otherCpus()) show(target.name, "", target.description);
  return kExitOk;
}

}  // namespace lockstep::cli
