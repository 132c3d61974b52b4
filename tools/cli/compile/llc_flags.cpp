#include "tools/cli/compile/llc_flags.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/amd_processors.h"
#include "tools/cli/io.h"

namespace lockstep::cli {

using namespace targets;
using enum Family;

namespace {

/// What one of llc's names means. A row may give several names, separated by spaces.
struct Meaning {
  Family family;
  std::string_view names;
  u16 features = 0;
  u8 generation = 0;
};

constexpr Meaning kArchitectures[] = {
    {X86, "x86_64 x86-64 amd64"},
    {Sparc, "sparc"},
    {Sparc, "sparcv9 sparc64", kSparc64},
    {Mips, "mipsel"},
    {Mips, "mips", kBigEndianMips},
    {Gcn, "amdgcn", 0, 1},
    {R600, "r600"},
};

constexpr Meaning kProcessors[] = {
    {X86, "x86-64 penryn"},
    {X86, "x86-64-v2 nehalem corei7 westmere sandybridge corei7-avx ivybridge btver2", kPopcnt},
    {X86, "x86-64-v3 x86-64-v4 haswell core-avx2 broadwell skylake alderlake znver1 znver2 znver3 znver4",
     kAvx2 | kBmi | kPopcnt | kFma},
    {Sparc, "v8 v9 ultrasparc ultrasparc3 niagara"},
    {Sparc, "niagara2 niagara3", kPopc},
    {Sparc, "niagara4", kPopc | kVis3},
    {Mips, "mips32r2 mips32r3 mips32r5"},
};

/// Lockstep uses the members of kBmi and of kFma together, so one of them alone changes nothing.
constexpr Meaning kFeatures[] = {
    {X86, "sse sse2 sse3 ssse3 sse4.1 sse4.2 avx cmov bmi bmi2 lzcnt movbe fma f16c"},
    {X86, "popcnt", kPopcnt},
    {X86, "avx2", kAvx2 | kPopcnt},
    {Sparc, "v9 vis vis2"},
    {Sparc, "popc", kPopc},
    {Sparc, "vis3", kVis3},
    {Mips, "mips32r2"},
    {Mips, "dsp", kDsp},
    {Mips, "dspr2", kDsp | kDspR2},
};

constexpr Meaning kFeatureGroups[] = {{X86, "bmi bmi2 lzcnt movbe", kBmi}, {X86, "fma f16c", kFma}};

bool lists(const Meaning& meaning, std::string_view name) {
  return cat(' ', meaning.names, ' ').find(cat(' ', name, ' ')) != std::string::npos;
}

const Meaning* lookUp(std::span<const Meaning> table, std::string_view name, std::optional<Family> family) {
  const auto found = std::ranges::find_if(table, [&](const Meaning& row) {
    return family.value_or(row.family) == row.family && lists(row, name);
  });
  return found == table.end() ? nullptr : &*found;
}

const TargetSpec* gpuNamed(std::string_view name) {
  const TargetSpec* spec = find(name);
  return spec && spec->isGpu() ? spec : nullptr;
}

void applyFeatures(TargetSpec& spec, const std::vector<std::string>& attributes,
                   std::vector<std::string>& warnings) {
  std::vector<std::string_view> added;
  for (std::string_view name : attributes) {
    const bool removes = name.starts_with('-');
    if (removes || name.starts_with('+')) name.remove_prefix(1);
    if (name.empty()) continue;
    const Meaning* feature = lookUp(kFeatures, name, spec.family);
    if (!feature) {
      if (!removes && (!ir::refusedFeature(cat('+', name)).empty() || name == "fp64" || name == "nan2008"))
        badInput("the feature '", name, "' is unsupported, and code without it would be wrong");
      warnings.push_back(cat("ignoring the unknown feature '", name, '\''));
    } else if (!removes) {
      spec.features |= feature->features;
      added.push_back(name);
    } else {
      // A feature goes, but not what it brought with it. DSP r2 needs r1.
      spec.features &= ~(name == "avx2" || name == "avx" ? u16{kAvx2}
                         : name == "dspr2"               ? u16{kDspR2}
                                                         : feature->features);
      if (name == "dsp") spec.features &= ~kDspR2;
      if (const Meaning* group = lookUp(kFeatureGroups, name, spec.family)) spec.features &= ~group->features;
      std::erase(added, name);
    }
  }
  std::ranges::sort(added);
  added.erase(std::unique(added.begin(), added.end()), added.end());
  for (const Meaning& group : kFeatureGroups) {
    const auto given =
        std::ranges::count_if(added, [&](std::string_view name) { return lists(group, name); });
    if (given > std::ranges::count(group.names, ' ')) spec.features |= group.features;
  }
}

/// The DSP extension exists only from MIPS32r2 on.
bool impliesRelease2(const LlcArguments& arguments) {
  TargetSpec spec{{}, Mips};
  for (const std::string& name : arguments.attributes) {
    if (const Meaning* feature = lookUp(kFeatures, name.substr(name.starts_with('+') ? 1 : 0), Mips))
      spec.features |= feature->features;
  }
  return arguments.cpu == "mips32" && spec.has(kDsp);
}

}  // namespace

TargetSpec chooseTarget(const LlcArguments& arguments, const std::string& moduleTriple,
                        std::vector<std::string>& warnings) {
  const std::string triple = !arguments.triple.empty() ? arguments.triple
                             : !moduleTriple.empty()   ? moduleTriple
                                                       : "x86_64";
  const std::string name = arguments.arch.empty() ? triple.substr(0, triple.find('-')) : arguments.arch;
  const Meaning* arch = lookUp(kArchitectures, name, {});
  if (!arch)
    badInput("there is no back end for '", name,
             "'; there are x86_64, sparc, sparcv9, mips, mipsel, amdgcn and r600");
  TargetSpec spec{{}, arch->family, arch->features, arch->generation, {}};

  if (arguments.cpu == "native" && spec.family == X86) {
    spec.features = host().features;
  } else if (const TargetSpec* gpu = gpuNamed(arguments.cpu); gpu && gpu->family == spec.family) {
    spec = *gpu;
  } else if (!arguments.cpu.empty() && arguments.cpu != "generic" && !impliesRelease2(arguments)) {
    const Meaning* cpu = lookUp(kProcessors, arguments.cpu, spec.family);
    if (!cpu) {
      std::string known;
      for (const Meaning& row : kProcessors) known += row.family == spec.family ? cat(' ', row.names) : "";
      for (const AmdProcessor& row : amdProcessors()) {
        if (row.isCompiled && find(row.target)->family == spec.family)
          append(known, ' ', row.name, row.aliases.empty() ? "" : " ", row.aliases);
      }
      badInput("there is no back end for the processor '", arguments.cpu, "'; ", name, " has", known);
    }
    spec.features |= cpu->features;
  }
  applyFeatures(spec, arguments.attributes, warnings);
  if (arguments.relocationModel == "pic" && (spec.family == Sparc || spec.family == Mips))
    badInput("there is no position-independent code for ", name, "; use -relocation-model=static");
  const auto isNamed = [&](std::string_view system) { return triple.find(system) != std::string::npos; };
  if (std::ranges::any_of(std::array{"-darwin", "-macos"}, isNamed))
    warnings.push_back(cat("writing ELF in spite of '", triple, '\''));

  // It goes by the name of the richest target that it includes.
  for (const TargetSpec& named : all()) {
    if (named.family == spec.family && named.generation == spec.generation &&
        (named.features & ~spec.features) == 0)
      spec.name = named.name;
  }
  return spec;
}

}  // namespace lockstep::cli
