#include "isel/gpu/abi.h"

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {

GpuAbi::GpuAbi(unsigned registersForResult) {
  resultRegisters = registersForResult;
  alignsResultMemory = false;
}

bool GpuAbi::placeResult(std::span<ir::Type> parts, ir::Attributes /*attributes*/,
                         ir::CallConv /*convention*/) const {
  u64 registers = 0;
  for (const ir::Type part : parts) registers += part.lanes() * divideUp(part.bits(), 32);
  return registers <= resultRegisters;
}

void GpuAbi::checkAddressSpace(unsigned space, const ir::Module& module) const {
  if (ir::loweredSpace(space) != space) unsupported(cat("address space ", space));
  if (space >= 7 && space <= 9 && hasBufferSpaces(module.triple))
    unsupported(cat("address space ", space, ", of buffer descriptors"));
  // Before LLVM 7 it was constant memory, with pointers of 64 bits.
  if (space == 2 && module.dataLayout.find("p2:32") != std::string::npos)
    unsupported("address space 2, the global data share");
}

}  // namespace lockstep::isel
