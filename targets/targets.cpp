#include "targets/targets.h"

#include <algorithm>
#include <vector>

#include "jit/ir/kernel_abi.h"
#include "jit/support/strings.h"
#include "targets/gcn/isa/instruction_sets.h"
#include "targets/r600/instruction.h"

namespace lockstep::targets {
namespace {

constexpr Architecture kX86{.family = Family::X86,
                            .engine = Engine::Native,
                            .archNames = "x86_64 x86-64 amd64",
                            .triple = "x86_64-unknown-linux-gnu",
                            .layout = "e-i64:64-i128:128-f80:128",
                            .intrinsics = "x86.",
                            .hasLongDouble = true};
constexpr Architecture kSparc{.family = Family::Sparc,
                              .engine = Engine::Emulator,
                              .archNames = "sparc",
                              .triple = "sparc-unknown-linux-gnu",
                              .layout = "E-p:32:32-i64:64-i128:128-f128:64",
                              .objectLinking = Linking::Static,
                              .alignsArguments = false};
constexpr Architecture kSparcV9{.family = Family::Sparc,
                                .engine = Engine::Emulator,
                                .archNames = "sparcv9 sparc64",
                                .triple = "sparcv9-unknown-linux-gnu",
                                .layout = "E-i64:64-i128:128",
                                .objectLinking = Linking::Static};
constexpr Architecture kMipsel{.family = Family::Mips,
                               .engine = Engine::Emulator,
                               .archNames = "mipsel",
                               .triple = "mipsel-unknown-linux-gnu",
                               .layout = "e-p:32:32-i8:8:32-i16:16:32-i64:64",
                               .objectLinking = Linking::Static,
                               .intrinsics = "mips.",
                               .invertsQuietBit = true};
constexpr Architecture kMips{.family = Family::Mips,
                             .engine = Engine::Emulator,
                             .archNames = "mips",
                             .triple = "mips-unknown-linux-gnu",
                             .layout = "E-p:32:32-i8:8:32-i16:16:32-i64:64",
                             .objectLinking = Linking::Static,
                             .intrinsics = "mips.",
                             .invertsQuietBit = true};
constexpr Architecture kGcn{.family = Family::Gcn,
                            .engine = Engine::Wave,
                            .archNames = "amdgcn",
                            .triple = "amdgcn-mesa-mesa3d",
                            .layout = "e-p3:32:32-p5:32:32-p6:32:32-i64:64",
                            .intrinsics = "amdgcn.",
                            .hasCodeObjects = true};
constexpr Architecture kR600{.family = Family::R600,
                             .engine = Engine::Wave,
                             .archNames = "r600",
                             .triple = "r600--",
                             .layout = "e-p:32:32-i64:64",
                             .intrinsics = "r600.",
                             .flushesSingles = true,
                             .hasCalls = false,
                             .needsProcessor = true};

constexpr u32 kLevel3 = kAvx2 | kBmi | kPopcnt | kFma;
constexpr u8 kLanes = ir::kWaveLanes;

/// Completes a row with its instruction set, and the features that follow from that.
constexpr TargetSpec withIsa(GcnIsa isa, TargetSpec spec) {
  const gcn::InstructionSet& set = gcn::describe(isa);
  spec.gcnIsa = isa;
  if (set.has(gcn::Opcode::flat_load_dword)) spec.features |= kFlatMemory;
  if (set.has(gcn::Opcode::v_add_u16)) spec.features |= kHalfWords;
  if (set.has(gcn::Opcode::v_rsq_clamp_f32)) spec.features |= kClampedRoot;
  return spec;
}

// clang-format off
constexpr TargetSpec kTargets[] = {
  {kX86, "x86-64+sse4.1", "x86-64 with SSE up to 4.1", 0, "x86-64", "+sse4.1"},
  {kX86, "x86-64+avx2", "x86-64-v3", kLevel3, "x86-64-v3", "+sse4.1"},
  {kSparc, "sparc", "SPARC V8", 0, "v8", "", "qemu-sparc"},
  {kSparc, "sparc+popc", "32-bit SPARC on a V9 processor with popc", kPopc, "v9", "+popc", "qemu-sparc32plus"},
  {kSparc, "sparc+vis3", "32-bit SPARC on a V9 processor with VIS 3", kVis3, "v9", "+vis,+vis2,+vis3", "qemu-sparc32plus"},
  {kSparcV9, "sparcv9", "64-bit SPARC", kSparc64, "v9", "", "qemu-sparc64"},
  {kSparcV9, "sparcv9+popc", "64-bit SPARC with popc", kSparc64 | kPopc, "v9", "+popc", "qemu-sparc64"},
  {kSparcV9, "sparcv9+vis3", "64-bit SPARC with VIS 3", kSparc64 | kVis3, "v9", "+vis,+vis2,+vis3", "qemu-sparc64"},
  {kMipsel, "mipsel", "MIPS32r2, little-endian", 0, "mips32r2", "+noabicalls", "qemu-mipsel -cpu 74Kf"},
  {kMipsel, "mipsel+dsp", "MIPS32r2 with DSP r1, little-endian", kDsp, "mips32r2", "+noabicalls,+dsp", "qemu-mipsel -cpu 74Kf"},
  {kMipsel, "mipsel+dspr2", "MIPS32r2 with DSP r2, little-endian", kDsp | kDspR2, "mips32r2", "+noabicalls,+dspr2", "qemu-mipsel -cpu 74Kf"},
  {kMips, "mips+dspr2", "MIPS32r2 with DSP r2, big-endian", kDsp | kDspR2, "mips32r2", "+noabicalls,+dspr2", "qemu-mips -cpu 74Kf"},
  withIsa(GcnIsa::Gfx6, {kGcn, "tahiti", "AMD GCN 1 (gfx600)", 0, "tahiti", "", "",
   {"gfx600", "tahiti SI", 0x20, 6, 0, 0, kLanes, 32, 32 << 10}}),
  withIsa(GcnIsa::Gfx7, {kGcn, "hawaii", "AMD GCN 2 (gfx701)", 0, "hawaii", "", "",
   {"gfx701", "hawaii", 0x23, 7, 0, 1, kLanes, 32, 64 << 10}}),
  withIsa(GcnIsa::Gfx8, {kGcn, "tonga", "AMD GCN 3 (gfx802)", 0, "tonga", "", "",
   {"gfx802", "tonga iceland", 0x29, 8, 0, 2, kLanes, 32, 64 << 10}}),
  {kR600, "redwood", "AMD R600 family, Evergreen", kClampedRoot, "redwood", "", "",
   {"redwood", "", 0x0b, 0, 0, 0, kLanes, 16, r600::kLocalBytes}},
};
// clang-format on

constexpr TargetSpec named(std::string_view name) {
  return *std::ranges::find(kTargets, name, &TargetSpec::name);
}

constexpr bool kSimulatedOnly = false;

/// A GPU with the instructions of a named target. Its objects still name it, and not the target.
constexpr TargetSpec sibling(std::string_view target, std::string_view processor, std::string_view aliases,
                             u8 elfMachine, u8 minor = 0, u8 stepping = 0, bool hasBackEnd = true) {
  TargetSpec spec = named(target);
  spec.llcProcessor = spec.gpu.processor = processor;
  spec.gpu.aliases = aliases;
  spec.gpu.elfMachine = elfMachine;
  spec.gpu.minor = minor;
  spec.gpu.stepping = stepping;
  spec.hasBackEnd = hasBackEnd;
  return spec;
}

constexpr TargetSpec kSiblings[] = {
    sibling("tahiti", "gfx601", "pitcairn verde", 0x21, 0, 1),
    sibling("tahiti", "gfx602", "hainan oland", 0x3a, 0, 2),
    sibling("hawaii", "gfx700", "kaveri", 0x22, 0, 0),
    sibling("hawaii", "gfx702", "", 0x24, 0, 2),
    sibling("hawaii", "gfx703", "kabini mullins", 0x25, 0, 3),
    sibling("hawaii", "gfx704", "bonaire", 0x26, 0, 4),
    sibling("hawaii", "gfx705", "", 0x3b, 0, 5),
    sibling("tonga", "gfx801", "carrizo", 0x28, 0, 1, kSimulatedOnly),
    sibling("tonga", "gfx803", "fiji polaris10 polaris11", 0x2a, 0, 3),
    sibling("tonga", "gfx805", "tongapro", 0x3c, 0, 5),
    sibling("tonga", "gfx810", "stoney", 0x2b, 1, 0, kSimulatedOnly),
    // llc names the first when it is given no processor.
    sibling("redwood", "r600", "", 0x01, 0, 0, kSimulatedOnly),
    sibling("redwood", "cedar", "", 0x08, 0, 0, kSimulatedOnly),
    sibling("redwood", "cypress", "", 0x09),
    sibling("redwood", "juniper", "", 0x0a),
    sibling("redwood", "sumo", "", 0x0c, 0, 0, kSimulatedOnly),
    sibling("redwood", "barts", "", 0x0d, 0, 0, kSimulatedOnly),
    sibling("redwood", "caicos", "", 0x0e, 0, 0, kSimulatedOnly),
    sibling("redwood", "turks", "", 0x10, 0, 0, kSimulatedOnly),
};

constexpr TargetSpec kBaselines[] = {
    named("x86-64+sse4.1"),
    named("sparc"),
    named("sparcv9"),
    named("mipsel"),
    {kMips, "mips", "MIPS32r2, big-endian", 0, "mips32r2", "+noabicalls", "qemu-mips -cpu 74Kf"},
    named("tahiti"),
    named("redwood"),
};

// Every processor with AVX2 has the rest of x86-64-v3, unless a hypervisor hides part of it.
u32 hostFeatures() {
  u32 features = 0;
  if (__builtin_cpu_supports("avx2")) features |= kAvx2;
  if (__builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) features |= kBmi;
  if (__builtin_cpu_supports("popcnt")) features |= kPopcnt;
  if (__builtin_cpu_supports("fma")) features |= kFma;
  return features;
}

}  // namespace

ir::DataLayout TargetSpec::dataLayout() const {
  return ir::DataLayout::parse(layout).value_or(ir::DataLayout());
}

std::span<const TargetSpec> all() { return kTargets; }
std::span<const TargetSpec> baselines() { return kBaselines; }

const TargetSpec& host() {
  static const TargetSpec spec = [] {
    TargetSpec own = named((hostFeatures() & kAvx2) != 0 ? "x86-64+avx2" : "x86-64+sse4.1");
    own.name = "host";
    own.description = "x86-64 with this machine's features";
    own.features = hostFeatures();
    return own;
  }();
  return spec;
}

std::span<const TargetSpec* const> gpus() {
  static const std::vector<const TargetSpec*> rows = [] {
    std::vector<const TargetSpec*> found;
    for (const TargetSpec& spec : kTargets) {
      if (spec.isGpu()) found.push_back(&spec);
    }
    for (const TargetSpec& spec : kSiblings) found.push_back(&spec);
    return found;
  }();
  return rows;
}

const TargetSpec* findGpu(std::string_view name) {
  const auto found = std::ranges::find_if(gpus(), [&](const TargetSpec* row) {
    return row->gpu.processor == name || listsWord(row->gpu.aliases, name);
  });
  return found != gpus().end() ? *found : nullptr;
}

const TargetSpec* findGpu(u32 elfFlags) {
  const auto found = std::ranges::find(gpus(), static_cast<u8>(elfFlags),
                                       [](const TargetSpec* row) { return row->gpu.elfMachine; });
  return found != gpus().end() ? *found : nullptr;
}

const TargetSpec* find(std::string_view name) {
  if (name == "host") return &host();
  if (const auto* spec = std::ranges::find(kTargets, name, &TargetSpec::name); spec != std::end(kTargets))
    return spec;
  const TargetSpec* gpu = findGpu(name);
  return gpu && gpu->hasBackEnd ? gpu : nullptr;
}

}  // namespace lockstep::targets
