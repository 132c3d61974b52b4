#include "jit/upgrade/kernels.h"

namespace lockstep::upgrade {

void markKernels(ir::Module& module, const std::vector<bool>& isUsed) {
  for (ir::Function& function : module.functions) {
    if (module.globals[function.global].defined && !isUsed[function.global] && function.resultType.isVoid() &&
        function.callConv == ir::CallConv::C && !function.variadic) {
      function.callConv = ir::CallConv::Kernel;
    }
  }
}

}  // namespace lockstep::upgrade
