#include "sim/wave/gcn/family.h"

#include "sim/wave/gcn/listing.h"
#include "sim/wave/gcn/wave.h"
#include "targets/gcn/resources.h"

namespace lockstep::sim::wave::gcn {
namespace {

class GcnFamily final : public Family {
 public:
  explicit GcnFamily(const targets::TargetSpec& target) : set_(isa::instructionSetOf(target)) {
    pointerBytes = 8;
    localBytes = target.gpu.localBytes;
    // Above 4 GiB, so that code which drops the high word faults.
    globalStart = u64{0x12} << 32;
    globalEnd = u64{1} << 40;
    separatesPrivate = true;
  }

  std::unique_ptr<Program> createProgram(Text text) const override {
    return std::make_unique<GcnProgram>(text, set_);
  }

  std::vector<ListedStep> list(std::span<const u8> bytes, u64 address, u32 lanes) const override {
    return listGcn(bytes, address, set_, lanes);
  }

  std::optional<u64> resolve(std::string_view symbol, u64 textAddress) const override {
    if (symbol == isa::kScratchSymbols[0]) return scratchDescriptor(textAddress, set_) & lowMask(32);
    if (symbol == isa::kScratchSymbols[1]) return scratchDescriptor(textAddress, set_) >> 32;
    return std::nullopt;
  }

  u32 privateBytes(const isel::KernelInfo& kernel, u32 more) const override {
    const u32 configured =
        isa::KernelConfig::unpack(kernel.config, set_).scratchBytesPerWave / kernel.waveLanes;
    const u64 bytes = std::max(kernel.privateBytes, configured) + (kernel.hasDynamicStack ? u64{more} : 0);
    return std::min<u64>(alignUp(bytes, 4), u64{isa::kMaxStackBytes} * (kLanes / kernel.waveLanes));
  }

 private:
  const isa::InstructionSet& set_;
};

}  // namespace

std::unique_ptr<Family> createFamily(const targets::TargetSpec& target) {
  return std::make_unique<GcnFamily>(target);
}

}  // namespace lockstep::sim::wave::gcn
