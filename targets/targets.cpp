#include "targets/targets.h"

#include <vector>

#include "targets/amd_processors.h"

namespace lockstep::targets {
namespace {

using enum Family;

constexpr TargetSpec kTargets[] = {
    {"x86-64+sse4.1", X86, 0, 0, "x86-64 with SSE up to 4.1"},
    {"x86-64+avx2", X86, kAvx2 | kBmi | kPopcnt | kFma, 0, "x86-64-v3"},
    {"sparc", Sparc, 0, 0, "SPARC V8"},
    {"sparc+popc", Sparc, kPopc, 0, "32-bit SPARC on a V9 processor with popc"},
    {"sparc+vis3", Sparc, kVis3, 0, "32-bit SPARC on a V9 processor with VIS 3"},
    {"sparcv9", Sparc, kSparc64, 0, "64-bit SPARC"},
    {"sparcv9+popc", Sparc, kSparc64 | kPopc, 0, "64-bit SPARC with popc"},
    {"sparcv9+vis3", Sparc, kSparc64 | kVis3, 0, "64-bit SPARC with VIS 3"},
    {"mipsel", Mips, 0, 0, "MIPS32r2, little-endian"},
    {"mipsel+dsp", Mips, kDsp, 0, "MIPS32r2 with DSP r1, little-endian"},
    {"mipsel+dspr2", Mips, kDsp | kDspR2, 0, "MIPS32r2 with DSP r2, little-endian"},
    {"mips+dspr2", Mips, kBigEndianMips | kDsp | kDspR2, 0, "MIPS32r2 with DSP r2, big-endian"},
    {"tahiti", Gcn, 0, 1, "AMD GCN 1 (gfx600)"},
    {"hawaii", Gcn, 0, 2, "AMD GCN 2 (gfx701)"},
    {"tonga", Gcn, 0, 3, "AMD GCN 3 (gfx802)"},
    {"redwood", R600, 0, 0, "AMD R600 family, Evergreen"},
};

// Every processor with AVX2 has the rest of x86-64-v3, unless a hypervisor hides part of it.
u16 hostFeatures() {
  u16 features = 0;
  if (__builtin_cpu_supports("avx2")) features |= kAvx2;
  if (__builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) features |= kBmi;
  if (__builtin_cpu_supports("popcnt")) features |= kPopcnt;
  if (__builtin_cpu_supports("fma")) features |= kFma;
  return features;
}

std::string_view layoutText(const TargetSpec& spec) {
  switch (spec.family) {
    case X86: return "e-i64:64-i128:128-f80:128";
    case Sparc: return spec.has(kSparc64) ? "E-i64:64-i128:128" : "E-p:32:32-i64:64-i128:128-f128:64";
    case Mips:
      return spec.has(kBigEndianMips) ? "E-p:32:32-i8:8:32-i16:16:32-i64:64"
                                      : "e-p:32:32-i8:8:32-i16:16:32-i64:64";
    case Gcn: return "e-p3:32:32-p5:32:32-p6:32:32-i64:64";
    case R600: return "e-p:32:32-i64:64";
  }
  return {};
}

}  // namespace

ir::DataLayout TargetSpec::dataLayout() const {
  return ir::DataLayout::parse(layoutText(*this)).value_or(ir::DataLayout());
}

std::span<const TargetSpec> all() { return kTargets; }

const TargetSpec& host() {
  static const TargetSpec spec{"host", X86, hostFeatures(), 0, "x86-64 with this machine's features"};
  return spec;
}

const TargetSpec* find(std::string_view name) {
  if (name == "host") return &host();
  for (const TargetSpec& spec : kTargets) {
    if (spec.name == name) return &spec;
  }
  const AmdProcessor* processor = findAmdProcessor(name);
  if (!processor || !processor->isCompiled) return nullptr;
  if (processor == findAmdProcessor(processor->target)) return find(processor->target);
  static const std::vector<TargetSpec> siblings = [] {
    std::vector<TargetSpec> specs;
    for (const AmdProcessor& row : amdProcessors())
      specs.emplace_back(*find(row.target)).processor = row.name;
    return specs;
  }();
  return &siblings[processor - amdProcessors().data()];
}

}  // namespace lockstep::targets
