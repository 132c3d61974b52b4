#include "targets/targets.h"

#include <algorithm>
#include <array>

#include "jit/ir/kernel_abi.h"
#include "jit/support/strings.h"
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
constexpr Architecture guest(Family family, std::string_view archNames, std::string_view triple,
                             std::string_view layout) {
  return {family, Engine::Emulator, archNames, triple, layout, Linking::Static};
}
constexpr Architecture kAarch64 = guest(Family::Aarch64, "aarch64 arm64", "aarch64-unknown-linux-gnu",
                                        "e-i8:8:32-i16:16:32-i64:64-i128:128");
constexpr Architecture kRiscV64 =
    guest(Family::RiscV, "riscv64", "riscv64-unknown-linux-gnu", "e-i64:64-i128:128");
constexpr Architecture kRiscV32 =
    guest(Family::RiscV, "riscv32", "riscv32-unknown-linux-gnu", "e-p:32:32-i64:64");
constexpr Architecture kI686 = guest(Family::X86, "i686 i386 i486 i586", "i686-unknown-linux-gnu",
                                     "e-p:32:32-i128:128-f64:32:64-f80:32");
constexpr Architecture kMips64el =
    guest(Family::Mips, "mips64el", "mips64el-unknown-linux-gnuabi64", "e-i8:8:32-i16:16:32-i64:64");
constexpr Architecture kMips64 =
    guest(Family::Mips, "mips64", "mips64-unknown-linux-gnuabi64", "E-i8:8:32-i16:16:32-i64:64");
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

constexpr u32 kFromGcn3 = kFlatMemory | kHalfWords;

constexpr TargetSpec withIsa(GcnIsa isa, TargetSpec spec) {
  spec.gcnIsa = isa;
  return spec;
}

/// A GPU for which Lockstep has no back end. Its code follows the amdhsa ABI.
constexpr TargetSpec simulated(std::string_view name, std::string_view description, GcnIsa isa, u8 elfMachine,
                               std::array<u8, 3> version, u8 lanes, std::string_view generic = {}) {
  TargetSpec spec{kGcn, name, description, kFromGcn3, name};
  spec.triple = "amdgcn-amd-amdhsa";
  spec.gpu = {name, "", elfMachine, version[0], version[1], version[2], lanes, 32, 64 << 10, generic};
  spec.hasBackEnd = false;
  return withIsa(isa, spec);
}

constexpr TargetSpec foreign(TargetSpec spec) {
  spec.hasBackEnd = false;
  spec.hasLongDouble = spec.family == Family::X86;
  spec.intrinsics = spec.family == Family::X86 ? kX86.intrinsics : "";
  spec.invertsQuietBit = spec.family == Family::Mips && (spec.features & kMipsRelease6) == 0;
  return spec;
}

// clang-format off
#define RISCV_EXTENSIONS ",v=true,vext_spec=v1.0,vlen=128,Zfh=true,Zfhmin=true,zk=true,zks=true"
constexpr TargetSpec kOtherCpus[] = {
  foreign({kAarch64, "aarch64", "AArch64 with NEON", 0, "generic", "+neon",
           "qemu-aarch64 -cpu max,sve-default-vector-length=16,sme-default-vector-length=16,pauth-impdef=on"}),
  foreign({kRiscV64, "riscv64", "RV64GC", 0, "generic-rv64", "+m,+a,+f,+d,+c", "qemu-riscv64 -cpu rv64" RISCV_EXTENSIONS}),
  foreign({kRiscV32, "riscv32", "RV32GC", 0, "generic-rv32", "+m,+a,+f,+d,+c", "qemu-riscv32 -cpu rv32" RISCV_EXTENSIONS}),
  foreign({kI686, "i686", "32-bit x86 with SSE2", 0, "pentium4", "", "qemu-i386 -cpu max"}),
  foreign({kMips64el, "mips64el", "MIPS64r2, little-endian", 0, "mips64r2", "", "qemu-mips64el -cpu MIPS64R2-generic"}),
  foreign({kMips64, "mips64", "MIPS64r2, big-endian", 0, "mips64r2", "", "qemu-mips64 -cpu MIPS64R2-generic"}),
  foreign({kMips64el, "mips64el+r6", "MIPS64r6, little-endian", kMipsRelease6, "mips64r6", "", "qemu-mips64el -cpu I6400"}),
  foreign({kMips64, "mips64+r6", "MIPS64r6, big-endian", kMipsRelease6, "mips64r6", "", "qemu-mips64 -cpu I6400"}),
  foreign({kMipsel, "mipsel+r6", "MIPS32r6, little-endian", kMipsRelease6, "mips32r6", "", "qemu-mipsel -cpu mips32r6-generic"}),
  foreign({kMips, "mips+r6", "MIPS32r6, big-endian", kMipsRelease6, "mips32r6", "", "qemu-mips -cpu mips32r6-generic"}),
  // The last, since only some machines have it.
  {kX86, "x86-64+avx512", "x86-64-v4", kLevel3, "x86-64-v4", "+sse4.1"},
};
#undef RISCV_EXTENSIONS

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
  withIsa(GcnIsa::Gfx6, {kGcn, "tahiti", "AMD GCN 1 (gfx600)", kClampedRoot, "tahiti", "", "",
   {"gfx600", "tahiti SI", 0x20, 6, 0, 0, kLanes, 32, 32 << 10}}),
  withIsa(GcnIsa::Gfx7, {kGcn, "hawaii", "AMD GCN 2 (gfx701)", kClampedRoot | kFlatMemory, "hawaii", "", "",
   {"gfx701", "hawaii", 0x23, 7, 0, 1, kLanes, 32, 64 << 10}}),
  withIsa(GcnIsa::Gfx8, {kGcn, "tonga", "AMD GCN 3 (gfx802)", kFromGcn3, "tonga", "", "",
   {"gfx802", "tonga iceland", 0x29, 8, 0, 2, kLanes, 32, 64 << 10}}),
  {kR600, "redwood", "AMD R600 family, Evergreen", kClampedRoot, "redwood", "", "",
   {"redwood", "", 0x0b, 0, 0, 0, kLanes, 16, r600::kLocalBytes}},
};

constexpr TargetSpec kSimulated[] = {
  simulated("gfx900", "AMD Vega 10", GcnIsa::Gfx900, 0x2c, {9, 0, 0}, 64, "gfx9-generic"),
  simulated("gfx906", "AMD Vega 20 (MI50)", GcnIsa::Gfx906, 0x2f, {9, 0, 6}, 64, "gfx9-generic"),
  simulated("gfx908", "AMD CDNA 1 (MI100)", GcnIsa::Gfx908, 0x30, {9, 0, 8}, 64),
  simulated("gfx90a", "AMD CDNA 2 (MI200)", GcnIsa::Gfx90a, 0x3f, {9, 0, 10}, 64),
  simulated("gfx942", "AMD CDNA 3 (MI300)", GcnIsa::Gfx942, 0x4c, {9, 4, 2}, 64, "gfx9-4-generic"),
  simulated("gfx1030", "AMD RDNA 2", GcnIsa::Gfx10, 0x36, {10, 3, 0}, 32, "gfx10-3-generic"),
  simulated("gfx1100", "AMD RDNA 3", GcnIsa::Gfx11, 0x41, {11, 0, 0}, 32, "gfx11-generic"),
  simulated("gfx1201", "AMD RDNA 4", GcnIsa::Gfx12, 0x4e, {12, 0, 1}, 32, "gfx12-generic"),
  // It has more instructions than gfx1100, so it is no sibling, but it is not one of the eight either.
  simulated("gfx1150", "AMD RDNA 3.5", GcnIsa::Gfx115, 0x43, {11, 5, 0}, 32, "gfx11-generic"),
};

constexpr std::pair<u8, std::string_view> kMissingGpus[] = {
  {0x33, "gfx1010"}, {0x34, "gfx1011"}, {0x35, "gfx1012"}, {0x42, "gfx1013"}, {0x52, "gfx10-1-generic"},
  {0x4f, "gfx950"}, {0x49, "gfx1250"}, {0x5a, "gfx1251"}, {0x0f, "cayman"},
};
// clang-format on

constexpr TargetSpec named(std::string_view name) {
  const auto* found = std::ranges::find(kTargets, name, &TargetSpec::name);
  return found != std::end(kTargets) ? *found : *std::ranges::find(kSimulated, name, &TargetSpec::name);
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
  spec.hasBackEnd = spec.hasBackEnd && hasBackEnd;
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
    sibling("gfx900", "gfx902", "", 0x2d, 0, 2),
    sibling("gfx900", "gfx909", "", 0x31, 0, 9),
    sibling("gfx900", "gfx90c", "", 0x32, 0, 12),
    sibling("gfx900", "gfx9-generic", "", 0x51, 0, 0),
    sibling("gfx906", "gfx904", "", 0x2e, 0, 4),
    sibling("gfx942", "gfx940", "", 0x40, 4, 0),
    sibling("gfx942", "gfx941", "", 0x4b, 4, 1),
    sibling("gfx942", "gfx9-4-generic", "", 0x5f, 4, 0),
    sibling("gfx1030", "gfx1031", "", 0x37, 3, 1),
    sibling("gfx1030", "gfx1032", "", 0x38, 3, 2),
    sibling("gfx1030", "gfx1033", "", 0x39, 3, 3),
    sibling("gfx1030", "gfx1034", "", 0x3e, 3, 4),
    sibling("gfx1030", "gfx1035", "", 0x3d, 3, 5),
    sibling("gfx1030", "gfx1036", "", 0x45, 3, 6),
    sibling("gfx1030", "gfx10-3-generic", "", 0x53, 3, 0),
    sibling("gfx1100", "gfx1101", "", 0x46, 0, 1),
    sibling("gfx1100", "gfx1102", "", 0x47, 0, 2),
    sibling("gfx1100", "gfx1103", "", 0x44, 0, 3),
    sibling("gfx1100", "gfx11-generic", "", 0x54, 0, 0),
    sibling("gfx1150", "gfx1151", "", 0x4a, 5, 1),
    sibling("gfx1150", "gfx1152", "", 0x55, 5, 2),
    sibling("gfx1150", "gfx1153", "", 0x58, 5, 3),
    sibling("gfx1201", "gfx1200", "", 0x48, 0, 0),
    sibling("gfx1201", "gfx12-generic", "", 0x59, 0, 0),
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

constexpr auto kGpus = [] {
  constexpr std::size_t kNamed = std::ranges::count(kTargets, Engine::Wave, &TargetSpec::engine);
  std::array<const TargetSpec*, kNamed + std::size(kSimulated) + std::size(kSiblings)> rows{};
  std::size_t count = 0;
  for (const std::span<const TargetSpec> table :
       std::initializer_list<std::span<const TargetSpec>>{kTargets, kSimulated, kSiblings}) {
    for (const TargetSpec& spec : table) {
      if (spec.engine == Engine::Wave) rows[count++] = &spec;
    }
  }
  return rows;
}();

/// Without the features of a target id, which change nothing in the simulator.
std::string_view processorOf(std::string_view id) {
  for (std::size_t colon = id.rfind(':'); colon != std::string_view::npos; colon = id.rfind(':')) {
    if (!listsWord("xnack+ xnack- sramecc+ sramecc-", id.substr(colon + 1))) break;
    id = id.substr(0, colon);
  }
  return id;
}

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
std::span<const TargetSpec> simulatedOnly() { return std::span(kSimulated).first(std::size(kSimulated) - 1); }
std::span<const TargetSpec> otherCpus() {
  const bool hasLevel4 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                         __builtin_cpu_supports("avx512dq");
  return std::span(kOtherCpus).first(std::size(kOtherCpus) - (hasLevel4 ? 0 : 1));
}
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

std::span<const TargetSpec* const> gpus() { return kGpus; }

const TargetSpec* findGpu(std::string_view name) {
  name = processorOf(name);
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

bool runsCodeOf(const TargetSpec& gpu, const TargetSpec& compiledFor) {
  return gpu.name == compiledFor.name || gpu.gpu.generic == compiledFor.gpu.processor;
}

std::string_view missingGpu(u32 elfFlags) {
  const auto* found =
      std::ranges::find(kMissingGpus, static_cast<u8>(elfFlags), [](const auto& row) { return row.first; });
  return found != std::end(kMissingGpus) ? found->second : "";
}

bool isMissingGpu(std::string_view name) {
  return std::ranges::any_of(kMissingGpus, [&](const auto& row) { return row.second == processorOf(name); });
}

const TargetSpec* find(std::string_view name) {
  if (name == "host") return &host();
  for (const std::span<const TargetSpec> table : {all(), otherCpus()}) {
    if (const auto spec = std::ranges::find(table, name, &TargetSpec::name); spec != table.end())
      return &*spec;
  }
  const TargetSpec* gpu = findGpu(name);
  return gpu && gpu->hasBackEnd == findGpu(gpu->name)->hasBackEnd ? gpu : nullptr;
}

}  // namespace lockstep::targets
