#include "targets/object_formats.h"

#include "targets/gcn/object_format.h"
#include "targets/mips/object_format.h"
#include "targets/r600/object_format.h"
#include "targets/sparc/object_format.h"
#include "targets/x86/object_format.h"

namespace lockstep::targets {

isel::ObjectFormat objectFormatOf(const TargetSpec& spec) {
  switch (spec.family) {
    case Family::X86: return x86::objectFormat();
    case Family::Sparc: return sparc::objectFormat(spec);
    case Family::Mips: return mips::objectFormat(spec);
    case Family::Gcn: return gcn::objectFormat(spec);
    case Family::R600: return r600::objectFormat(spec);
  }
  __builtin_unreachable();
}

}  // namespace lockstep::targets
