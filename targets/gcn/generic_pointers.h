#pragma once

#include "isel/legalise/expand.h"

/// A generic pointer is a global address, on every generation. One into private memory is the address of the
/// lane's frame in the scratch buffer. One into local memory has a high word that no global address has.
namespace lockstep::targets::gcn {

/// Adds the casts between address spaces.
class Expansions final : public isel::Expansions {
 public:
  ir::Value expand(opt::Folder& f, const ir::Inst& inst) override;
};

/// Has each access through a generic pointer test whether that points into local memory.
void dispatchGenericAccesses(opt::Folder& folder, const ir::Function& from, ir::Function& to);

}  // namespace lockstep::targets::gcn
