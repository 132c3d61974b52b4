#include "targets/amd_processors.h"

#include <algorithm>

#include "jit/support/strings.h"

namespace lockstep::targets {
namespace {

constexpr AmdProcessor kProcessors[] = {
    {"gfx600", "tahiti SI", "tahiti", 0x20, 6, 0, 0},
    {"gfx601", "pitcairn verde", "tahiti", 0x21, 6, 0, 1},
    {"gfx602", "hainan oland", "tahiti", 0x3a, 6, 0, 2},
    {"gfx700", "kaveri", "hawaii", 0x22, 7, 0, 0},
    {"gfx701", "hawaii", "hawaii", 0x23, 7, 0, 1},
    {"gfx702", "", "hawaii", 0x24, 7, 0, 2},
    {"gfx703", "kabini mullins", "hawaii", 0x25, 7, 0, 3},
    {"gfx704", "bonaire", "hawaii", 0x26, 7, 0, 4},
    {"gfx705", "", "hawaii", 0x3b, 7, 0, 5},
    {"gfx801", "carrizo", "tonga", 0x28, 8, 0, 1, false},
    {"gfx802", "tonga iceland", "tonga", 0x29, 8, 0, 2},
    {"gfx803", "fiji polaris10 polaris11", "tonga", 0x2a, 8, 0, 3},
    {"gfx805", "tongapro", "tonga", 0x3c, 8, 0, 5},
    {"gfx810", "stoney", "tonga", 0x2b, 8, 1, 0, false},
    // llc names the first when it is given no processor.
    {"r600", "", "redwood", 0x01, 0, 0, 0, false},
    {"cedar", "", "redwood", 0x08, 0, 0, 0, false},
    {"cypress", "", "redwood", 0x09},
    {"juniper", "", "redwood", 0x0a},
    {"redwood", "", "redwood", 0x0b},
    {"sumo", "", "redwood", 0x0c, 0, 0, 0, false},
    {"barts", "", "redwood", 0x0d, 0, 0, 0, false},
    {"caicos", "", "redwood", 0x0e, 0, 0, 0, false},
    {"turks", "", "redwood", 0x10, 0, 0, 0, false},
};

}  // namespace

std::span<const AmdProcessor> amdProcessors() { return kProcessors; }

const AmdProcessor* findAmdProcessor(std::string_view name) {
  const auto* found = std::ranges::find_if(kProcessors, [&](const AmdProcessor& row) {
    return !name.empty() &&
           cat(' ', row.name, ' ', row.aliases, ' ').find(cat(' ', name, ' ')) != std::string::npos;
  });
  return found != std::end(kProcessors) ? found : nullptr;
}

const AmdProcessor* findAmdProcessor(u32 elfFlags) {
  const auto* found = std::ranges::find(kProcessors, static_cast<u8>(elfFlags), &AmdProcessor::elfMachine);
  return found != std::end(kProcessors) ? found : nullptr;
}

const AmdProcessor& amdProcessorOf(const TargetSpec& spec) {
  const AmdProcessor* named = findAmdProcessor(spec.processor);
  return *(named ? named : findAmdProcessor(spec.name));
}

}  // namespace lockstep::targets
