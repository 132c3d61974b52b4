#include "targets/llc_names.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::targets {

using enum Family;

namespace {

/// What one of llc's names means. A row may give several names, separated by spaces.
struct Meaning {
  Family family;
  std::string_view names;
  u32 features = 0;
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

constexpr std::string_view kBaselineFeatures = "sse sse2 sse3 ssse3 sse4.1 cmov";

constexpr Meaning kFeatureGroups[] = {{X86, "bmi bmi2 lzcnt movbe", kBmi}, {X86, "fma f16c", kFma}};

constexpr u32 kVersion9 = kSparc64 | kPopc | kVis3;

/// The processors and features whose code runs here. A row's `features`, if it has any, say which targets:
/// those with one of them. This machine runs what it can of any x86-64 code.
constexpr Meaning kRunnableProcessors[] = {
    {Sparc, "generic v7 v8 supersparc hypersparc leon2"},
    {Sparc, "v9 ultrasparc ultrasparc3 niagara niagara2 niagara3", kVersion9},
    {Sparc, "niagara4", kVis3},
    {Mips, "generic mips2 mips32 mips32r2 mips32r3 mips32r5"},
};
constexpr Meaning kRunnableFeatures[] = {
    {Sparc, "soft-float soft-mul-div no-fmuls no-fsmuld"},
    {Sparc, "v9 v8plus deprecated-v8 popc vis vis2 hard-quad-float", kVersion9},
    {Sparc, "vis3", kVis3},
    {Mips,
     "mips2 mips32 mips32r2 soft-float noabicalls nooddspreg fpxx nomadd4 long-calls xgot strict-align"},
    {Mips, "dsp dspr2", kDsp},
    {Gcn, "16-bit-insts gfx8-insts dpp sdwa s-memrealtime", kHalfWords},
    {Gcn, "ci-insts flat-address-space", kFlatMemory},
    {Gcn, "image-insts extended-image-insts mad-mac-f32-insts"},
};

/// For the foreign CPUs, llc itself knows the names. An instruction that the emulator lacks is found when it
/// runs, so these are only the features that give known encodings another meaning, or need longer vectors.
constexpr Meaning kClashingFeatures[] = {
    {RiscV,
     "zfinx zdinx zhinx zhinxmin zcmp zcmt zce zclsd experimental-zcmp experimental-zcmt experimental-p"},
    {RiscV, "zvl256b zvl512b zvl1024b zvl2048b zvl4096b zvl8192b zvl16384b zvl32768b zvl65536b"},
    {X86, "64bit 64bit-mode 16bit-mode"},
};
/// What Unicorn runs of them.
constexpr Meaning kPlainNames[] = {
    {Aarch64, "generic neon fp-armv8 cortex-a53 cortex-a57 cortex-a72"},
    {RiscV, "generic generic-rv32 generic-rv64 m a f d c zmmul zicsr relax"},
    {X86, "generic i386 i486 i586 i686 pentium pentiumpro pentium4 cmov cx8 x87 sse sse2"},
};

/// Others have vectors of more than 128 bits, or may have.
bool isKnownRiscV(std::string_view name) {
  constexpr std::string_view kStarts[] = {"generic",  "rocket",    "sifive-e",  "sifive-s",
                                          "sifive-u", "sifive-p4", "syntacore", "veyron"};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

bool foreignMipsRuns(const TargetSpec& target, std::string_view name) {
  const bool is64Bit = target.dataLayout().pointerBits() == 64;
  if (target.has(kMipsRelease6)) return name == target.llcProcessor || (name == "msa" && is64Bit);
  return listsWord("generic mips3 mips4 mips5 mips64 mips64r2 mips64r3 mips64r5", name);
}

const Meaning* lookUp(std::span<const Meaning> table, std::string_view name, Family family) {
  const auto found = std::ranges::find_if(
      table, [&](const Meaning& row) { return row.family == family && listsWord(row.names, name); });
  return found == table.end() ? nullptr : &*found;
}

bool suits(const Meaning* row, const TargetSpec& target) {
  return row != nullptr && (row->features == 0 || (row->features & target.features) != 0);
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
    } else if (listsWord(kBaselineFeatures, name)) {
      badInput("there is no back end without the feature '", name, "'; x86-64 code always needs SSE4.1");
    } else {
      // A feature goes, but not what it brought with it. DSP r2 needs r1.
      spec.features &= ~(name == "avx2" || name == "avx" ? u32{kAvx2}
                         : name == "dspr2"               ? u32{kDspR2}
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
        std::ranges::count_if(added, [&](std::string_view name) { return listsWord(group.names, name); });
    if (given > std::ranges::count(group.names, ' ')) spec.features |= group.features;
  }
}

/// The DSP extension exists only from MIPS32r2 on.
bool impliesRelease2(const LlcChoice& choice) {
  u32 features = 0;
  for (const std::string& name : choice.attributes) {
    if (const Meaning* feature = lookUp(kFeatures, name.substr(name.starts_with('+') ? 1 : 0), Mips))
      features |= feature->features;
  }
  return choice.cpu == "mips32" && (features & kDsp) != 0;
}

}  // namespace

TargetSpec chooseTarget(const LlcChoice& choice, const std::string& moduleTriple,
                        std::vector<std::string>& warnings) {
  const std::string triple = !choice.triple.empty()  ? choice.triple
                             : !moduleTriple.empty() ? moduleTriple
                                                     : "x86_64";
  const std::string name = choice.arch.empty() ? triple.substr(0, triple.find('-')) : choice.arch;
  const auto baseline = std::ranges::find_if(
      baselines(), [&](const TargetSpec& row) { return listsWord(row.archNames, name); });
  if (baseline == baselines().end())
    badInput("there is no back end for '", name,
             "'; there are x86_64, sparc, sparcv9, mips, mipsel, amdgcn and r600");
  TargetSpec spec = *baseline;

  if (choice.cpu == "native" && spec.isNative()) {
    spec.features = host().features;
  } else if (const TargetSpec* gpu = findGpu(choice.cpu);
             gpu && gpu->hasBackEnd && gpu->family == spec.family) {
    spec = *gpu;
  } else if (!choice.cpu.empty() && choice.cpu != "generic" && !impliesRelease2(choice)) {
    const Meaning* cpu = lookUp(kProcessors, choice.cpu, spec.family);
    if (!cpu) {
      std::string known;
      for (const Meaning& row : kProcessors) known += row.family == spec.family ? cat(' ', row.names) : "";
      for (const TargetSpec* row : gpus()) {
        if (row->hasBackEnd && row->family == spec.family)
          append(known, ' ', row->gpu.processor, row->gpu.aliases.empty() ? "" : " ", row->gpu.aliases);
      }
      badInput("there is no back end for the processor '", choice.cpu, "'; ", name, " has", known);
    }
    spec.features |= cpu->features;
  }
  applyFeatures(spec, choice.attributes, warnings);
  if (choice.relocationModel == "pic" && spec.objectLinking != Linking::Pic)
    badInput("there is no position-independent code for ", name, "; use -relocation-model=static");
  const auto isNamed = [&](std::string_view system) { return triple.find(system) != std::string::npos; };
  if (std::ranges::any_of(std::array{"-darwin", "-macos"}, isNamed))
    warnings.push_back(cat("writing ELF in spite of '", triple, '\''));

  if (spec.isGpu()) return spec;
  // It is a variant of the richest target that it includes.
  const u32 features = spec.features;
  for (const TargetSpec& named : all()) {
    if (named.triple == spec.triple && (named.features & ~features) == 0) spec = named;
  }
  spec.features = features;
  return spec;
}

bool hasArchitectureOf(const TargetSpec& target, std::string_view triple) {
  return listsWord(target.archNames, triple) ||
         listsWord(target.archNames, triple.substr(0, triple.find('-')));
}

bool runsProcessor(const TargetSpec& target, std::string_view name) {
  if (target.isForeignCpu())
    return target.family == Mips ? foreignMipsRuns(target, name)
                                 : target.family != RiscV || isKnownRiscV(name);
  if (!target.isGpu())
    return target.isNative() || suits(lookUp(kRunnableProcessors, name, target.family), target);
  const TargetSpec* gpu = findGpu(name);
  return gpu != nullptr && runsCodeOf(target, *gpu) && name != "r600";
}

bool runsFeature(const TargetSpec& target, std::string_view name) {
  if (target.isForeignCpu() && target.family == Mips)
    return foreignMipsRuns(target, name) ||
           listsWord("soft-float noabicalls fp64 nooddspreg nomadd4 long-calls xgot strict-align", name);
  if (target.isForeignCpu()) return lookUp(kClashingFeatures, name, target.family) == nullptr;
  // llc itself knows what each of these has.
  if (target.isGpu() && !target.hasBackEnd && target.family == Gcn)
    return name != "wavefrontsize32" || target.gpu.waveLanes == 32;
  // llc reads one list of features for all of AMD's GPUs.
  const Meaning* row = lookUp(kRunnableFeatures, name, target.isGpu() ? Gcn : target.family);
  if (row != nullptr || target.isGuest()) return suits(row, target);
  // The other features of a GPU only steer llc, but for those that claim something of the hardware.
  return target.isNative() || !(name.ends_with("-insts") || name.starts_with("unaligned-") ||
                                name.ends_with("flat-scratch") || name == "wavefrontsize32");
}

bool runsAbi(const TargetSpec& target, std::string_view name) {
  const bool is64Bit = target.dataLayout().pointerBits() == 64;
  if (target.family == RiscV) return name.starts_with(is64Bit ? "lp64" : "ilp32");
  return name == (target.family == Aarch64 ? "aapcs" : target.family == Mips && is64Bit ? "n64" : "o32");
}

bool isExtension(const TargetSpec& target, std::string_view name) {
  return target.family == Mips ? name == "msa" : lookUp(kPlainNames, name, target.family) == nullptr;
}

}  // namespace lockstep::targets
