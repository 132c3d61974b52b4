#include "targets/gcn/resources.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/kernel_abi.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/gcn/kernel_config.h"

namespace lockstep::targets::gcn {
namespace {

using ir::kWaveLanes;
/// A group's waves share so many register files, and each wave takes its registers by fours.
constexpr u32 kFiles = 4;
constexpr u32 kVgprsInFile = 256;
constexpr u32 kVgprUnit = 4;
constexpr u32 kMaxWaves = 16;
/// For recursion, since only some loaders can add to a kernel's stack.
constexpr u32 kReserveBytes = 32768;

}  // namespace

u32 vgprsForGroup(u32 groupSize) {
  const u32 wavesInFile = divideUp(std::clamp(groupSize, 1U, kMaxWaves * kWaveLanes), kFiles * kWaveLanes);
  return kVgprsInFile / wavesInFile / kVgprUnit * kVgprUnit;
}

u32 groupForVgprs(u32 vgprs) {
  return kWaveLanes * std::min<u32>(kFiles * (kVgprsInFile / alignUp(vgprs, kVgprUnit)), kMaxWaves);
}

u32 modeOf(const ir::AttributeSet& attributes) {
  using enum ir::Attr;
  const auto flushes = [&](ir::Attr attribute) {
    const std::string_view mode = attributes.value(attribute);
    return mode == "preserve-sign" || mode == "preserve-sign,preserve-sign";
  };
  const bool flushesF32 =
      attributes.has(DenormalFpMathF32) ? ir::flushesDenormals(attributes) : flushes(DenormalFpMath);
  return (flushesF32 ? 0 : u32{KernelConfig::kKeepSingleDenormals}) |
         (flushes(DenormalFpMath) ? 0 : u32{KernelConfig::kKeepWideDenormals}) |
         (attributes.value(AmdgpuDx10Clamp) == "false" ? 0 : u32{KernelConfig::kClampNanToZero}) |
         (attributes.value(AmdgpuIeee) == "false" ? 0 : u32{KernelConfig::kIeee});
}

bool flushesSingles(u32 mode) { return (mode & KernelConfig::kKeepSingleDenormals) == 0; }

void provideFor(isel::KernelInfo& kernel, const isel::CallNeeds& needs, const InstructionSet& isa,
                ir::Linking linking) {
  if (needs.stackBytes > kMaxStackBytes && !needs.isRecursive) {
    unsupported(cat("calls whose frames take ", needs.stackBytes, " bytes, where GCN has ", kMaxStackBytes,
                    " (the limit on stack size)"));
  }
  const bool isObject = linking != ir::Linking::InMemory;
  const bool callsOtherObjects = isObject && needs.callsPointer;
  kernel.hasDynamicStack = needs.isRecursive || callsOtherObjects;
  kernel.privateBytes =
      std::min<u64>(needs.stackBytes + (needs.isRecursive ? kReserveBytes : 0), kMaxStackBytes);

  const u32 mostVgprs = vgprsForGroup(kernel.largestGroup());
  kernel.vectorRegisters = std::max(needs.vectorRegisters, callsOtherObjects ? mostVgprs : 0);
  if (isObject && kernel.vectorRegisters > mostVgprs) {
    unsupported(cat("a group of ", kernel.largestGroup(), " work-items with ", kernel.vectorRegisters,
                    " vector registers each, where ", mostVgprs, " fit"));
  }
  KernelConfig config = KernelConfig::unpack(kernel.config, isa);
  config.vgprs = kernel.vectorRegisters;
  config.scratchBytesPerWave = kWaveLanes * kernel.privateBytes;
  kernel.config = config.pack(isa);
}

}  // namespace lockstep::targets::gcn
