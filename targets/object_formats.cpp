#include "targets/object_formats.h"

#include "targets/aarch64/object_format.h"
#include "targets/gcn/object_format.h"
#include "targets/ia32/object_format.h"
#include "targets/mips/object_format.h"
#include "targets/r600/object_format.h"
#include "targets/riscv/object_format.h"
#include "targets/sparc/object_format.h"
#include "targets/x86/object_format.h"

namespace lockstep::targets {

isel::ObjectFormat objectFormatOf(const TargetSpec& spec) {
  switch (spec.family) {
    case Family::X86: return spec.isNative() ? x86::objectFormat() : ia32::objectFormat();
    case Family::Sparc: return sparc::objectFormat(spec);
    case Family::Mips: return mips::objectFormat(spec);
    case Family::Gcn: return gcn::objectFormat(spec);
    case Family::R600: return r600::objectFormat(spec);
    case Family::Aarch64: return aarch64::objectFormat();
    case Family::RiscV: return riscv::objectFormat(spec);
  }
  __builtin_unreachable();
}

}  // namespace lockstep::targets
