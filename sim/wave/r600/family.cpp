#include "sim/wave/r600/family.h"

#include "sim/wave/r600/wave.h"

namespace lockstep::sim::wave::r600 {
namespace {

class R600Family final : public Family {
 public:
  R600Family() {
    pointerBytes = 4;
    localBytes = isa::kLocalBytes;
    globalStart = kGlobalStart;
    globalEnd = u64{1} << 32;
  }

  std::unique_ptr<Program> createProgram(Text text) const override {
    return std::make_unique<R600Program>(text);
  }
  u32 privateBytes(const isel::KernelInfo& kernel, u32 /*more*/) const override {
    return kernel.privateBytes;
  }
};

}  // namespace

std::unique_ptr<Family> createFamily() { return std::make_unique<R600Family>(); }

}  // namespace lockstep::sim::wave::r600
