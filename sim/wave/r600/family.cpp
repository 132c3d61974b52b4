#include "sim/wave/r600/family.h"

#include "sim/wave/r600/listing.h"
#include "sim/wave/r600/wave.h"

namespace lockstep::sim::wave::r600 {
namespace {

class R600Family final : public Family {
 public:
  explicit R600Family(const targets::TargetSpec& target) {
    pointerBytes = 4;
    localBytes = target.gpu.localBytes;
    globalStart = kGlobalStart;
    globalEnd = u64{1} << 32;
    hasClauses = true;
  }

  std::unique_ptr<Program> createProgram(Text text) const override {
    return std::make_unique<R600Program>(text);
  }
  std::vector<ListedStep> list(std::span<const u8> bytes, u64 address, u32 /*lanes*/) const override {
    return listR600(bytes, address);
  }
  u32 privateBytes(const isel::KernelInfo& kernel, u32 /*more*/) const override {
    return kernel.privateBytes;
  }
};

}  // namespace

std::unique_ptr<Family> createFamily(const targets::TargetSpec& target) {
  return std::make_unique<R600Family>(target);
}

}  // namespace lockstep::sim::wave::r600
