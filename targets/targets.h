#pragma once

#include <span>
#include <string_view>

#include "jit/ir/data_layout.h"
#include "jit/ir/linkage.h"

namespace lockstep::targets {

/// The folder of targets/ that knows the instructions. Outside it, code asks a row for facts, and switches
/// over the family only to pick that family's own code.
enum class Family : u8 { X86, Sparc, Mips, Gcn, R600, Aarch64, RiscV };

/// Where the code runs.
enum class Engine : u8 { Native, Emulator, Wave };

/// The instruction sets of Family::Gcn, each described in targets/gcn/isa. They have no order.
enum class GcnIsa : u8 {
  None,
  Gfx6,
  Gfx7,
  Gfx8,
  Gfx900,
  Gfx906,
  Gfx908,
  Gfx90a,
  Gfx942,
  Gfx10,
  Gfx11,
  Gfx115,
  Gfx12
};

enum Feature : u16 {
  kAvx2 = 1 << 0,
  kBmi = 1 << 1,  ///< BMI, BMI2, LZCNT and MOVBE.
  kPopcnt = 1 << 2,
  kFma = 1 << 3,  ///< FMA and F16C.
  kSparc64 = 1 << 4,
  kPopc = 1 << 5,
  kVis3 = 1 << 6,
  kDsp = 1 << 7,
  kDspR2 = 1 << 8,
  // For Family::Gcn, these three repeat what the instruction set has.
  kFlatMemory = 1 << 9,    ///< Instructions that take a generic address.
  kHalfWords = 1 << 10,    ///< 16-bit arithmetic, with SDWA and DPP.
  kClampedRoot = 1 << 11,  ///< A reciprocal root that clamps its result.
  kMipsRelease6 = 1 << 12,
};

/// What all processors of one triple have in common.
struct Architecture {
  Family family;
  Engine engine;
  std::string_view archNames;  ///< As a triple or `-march` spells it, separated by spaces.
  std::string_view triple;     ///< For llc and clang, unless the module names another ABI of a GPU.
  std::string_view layout;
  /// The most general kind of object that the back end writes.
  ir::Linking objectLinking = ir::Linking::Pic;
  /// The prefix of the names of its own intrinsics.
  std::string_view intrinsics;
  bool hasLongDouble = false;    ///< x86_fp80.
  bool flushesSingles = false;   ///< Denormal ones, whatever a function asks for.
  bool invertsQuietBit = false;  ///< A NaN with its top fraction bit set signals.
  bool hasCalls = true;
  bool hasCodeObjects = false;  ///< Kernels can follow the amdhsa and mesa3d ABIs.
  bool needsProcessor =
      false;  ///< Without `-mcpu`, llc writes for an older processor, which nothing here runs.
  bool alignsArguments = true;  ///< A variadic argument of two words starts at an even one.
};

/// What only a GPU's row has.
struct GpuFacts {
  std::string_view processor;  ///< As an object's metadata spells it.
  std::string_view aliases;    ///< Separated by spaces.
  u8 elfMachine = 0;           ///< The low byte of `e_flags`.
  /// Of its instruction set, as in gfx803. Zeros for R600.
  u8 major = 0;
  u8 minor = 0;
  u8 stepping = 0;
  u8 waveLanes = 0;  ///< Unless a kernel asks for the other size, where there are two.
  u8 localBanks = 0;
  u32 localBytes = 0;        ///< The most local memory of one group.
  std::string_view generic;  ///< The generic target whose code it runs too, if any.
};

/// One processor: a row of the table in targets.cpp, or a variant of one that llc's flags describe.
struct TargetSpec : Architecture {
  bool has(Feature feature) const { return (features & feature) != 0; }
  bool isNative() const { return engine == Engine::Native; }
  bool isGuest() const { return engine == Engine::Emulator; }
  /// A guest that runs only other compilers' code.
  bool isForeignCpu() const { return isGuest() && !hasBackEnd; }
  bool isGpu() const { return engine == Engine::Wave; }
  bool isBigEndian() const { return layout.starts_with('E'); }
  bool hasGenericMemory() const { return !isGpu() || has(kFlatMemory); }
  ir::DataLayout dataLayout() const;

  std::string_view name;  ///< Of the named target whose code it runs.
  std::string_view description;
  u32 features = 0;
  std::string_view llcProcessor;  ///< Its `-mcpu`
  std::string_view llcFeatures;   ///< and its `-mattr`.
  std::string_view qemu;          ///< The program that runs a guest, with its flags.
  GpuFacts gpu;
  GcnIsa gcnIsa = GcnIsa::None;
  /// False if it has something that the back end does not allow for, such as replayed loads or narrow waves.
  bool hasBackEnd = true;
  ir::Linking linking = ir::Linking::InMemory;
};

using ir::Linking;

/// The sixteen named targets, without `host`.
std::span<const TargetSpec> all();
/// The eight named GPUs that run only other compilers' code.
std::span<const TargetSpec> simulatedOnly();
/// The processors other than GPUs that are there for other compilers' code.
std::span<const TargetSpec> otherCpus();
/// This machine.
const TargetSpec& host();
/// Also knows `host`, those eight, the other CPUs, and the siblings of the named GPUs. Null for an unknown
/// name.
const TargetSpec* find(std::string_view name);

/// The least processor of each architecture.
std::span<const TargetSpec> baselines();
/// Every GPU: the named targets, then their siblings.
std::span<const TargetSpec* const> gpus();
/// By its name or an alias, after which features may follow, as in `gfx90a:xnack-`. Null if there is none.
const TargetSpec* findGpu(std::string_view name);
const TargetSpec* findGpu(u32 elfFlags);
/// Whether code that was compiled for the second GPU runs on the first.
bool runsCodeOf(const TargetSpec& gpu, const TargetSpec& compiledFor);
/// The name of an AMD GPU that Lockstep does not simulate. Empty if it knows of none.
std::string_view missingGpu(u32 elfFlags);
bool isMissingGpu(std::string_view name);

}  // namespace lockstep::targets
