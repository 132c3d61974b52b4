#include "targets/backends.h"

#include "jit/support/strings.h"

namespace lockstep::targets {

Result<std::unique_ptr<isel::Target>> createBackend(const TargetSpec& spec) {
  return Error(Error::Kind::Unsupported, cat("no back end compiles for ", spec.name));
}

}  // namespace lockstep::targets
