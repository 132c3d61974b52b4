#include "sim/wave/gpu.h"

#include "jit/support/failure.h"
#include "sim/wave/gcn/family.h"
#include "sim/wave/r600/family.h"

namespace lockstep::sim::wave {
namespace {

std::unique_ptr<Family> createFamily(const targets::TargetSpec& target) {
  switch (target.family) {
    case targets::Family::Gcn: return gcn::createFamily(target);
    case targets::Family::R600: return r600::createFamily(target);
    case targets::Family::X86:
    case targets::Family::Aarch64:
    case targets::Family::RiscV:
    case targets::Family::Sparc:
    case targets::Family::Mips: break;
  }
  internalError(cat(target.name, " has no waves"));
}

}  // namespace

Gpu::Gpu(const targets::TargetSpec& target)
    : target(target),
      family(createFamily(target)),
      global("global", family->globalStart, family->globalEnd, kGlobalGap),
      local("local", 0, family->localBytes, 0) {}

void noRoomFor(u64 bytes) { unsupported(cat("the GPU has no room for ", bytes, " more bytes")); }

}  // namespace lockstep::sim::wave
