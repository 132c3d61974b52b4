#include "targets/gcn/generic_pointers.h"

#include "isel/local_memory.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/gcn/machine_code.h"

namespace lockstep::targets::gcn {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

/// Marks a cast that takes only the low word of its operand, and no care of null.
constexpr u8 kExpanded = 1;
constexpr u32 kLocalAperture = 0x10000;

class Dispatcher final : public isel::GenericDispatcher {
 public:
  using GenericDispatcher::GenericDispatcher;

 private:
  Value toGeneric(Value local) override {
    return f_.emit(
        {.op = Op::Pair, .type = ir::kI64, .args = {local, f_.constant(ir::kI32, kLocalAperture)}});
  }
  Value toLocal(Value generic) override { return f_.cast(Op::Low, ir::kI32, generic); }
  Value isLocal(Value generic) override {
    return f_.icmp(ir::Cond::Eq, f_.cast(Op::High, ir::kI32, generic), kLocalAperture);
  }
};

}  // namespace

Value Expansions::expand(opt::Folder& f, const Inst& inst) {
  if (inst.op != Op::AddrSpaceCast) return isel::Expansions::expand(f, inst);
  if (inst.type.isVector() || inst.aux == kExpanded) return ir::kNoValue;
  const Value pointer = inst.args[0];
  const bool widens = inst.type == ir::kI64;
  const u32 narrowSpace = widens ? inst.imm : inst.space;
  if (inst.type == f.typeOf(pointer) && (widens || inst.imm == inst.space)) return pointer;
  if (inst.type == f.typeOf(pointer) || (narrowSpace != kPrivateSpace && narrowSpace != kLocalSpace))
    unsupported(cat("a cast from address space ", inst.imm, " to ", inst.space, " on GCN"));

  const Value low = f.resize(pointer, ir::kI32);
  if (narrowSpace == kLocalSpace && !widens) return low;
  const Value cast =
      f.keep({.op = inst.op, .aux = kExpanded, .type = inst.type, .args = {low}, .imm = inst.imm});
  // Local memory has a variable at address 0, so only private pointers keep null.
  if (narrowSpace == kLocalSpace || f.def(pointer).op == Op::Slot) return cast;
  return f.select(f.icmp(ir::Cond::Eq, pointer, 0), 0, cast);
}

void dispatchGenericAccesses(opt::Folder& folder, const ir::Function& from, ir::Function& to) {
  Dispatcher(folder).run(from, to);
}

}  // namespace lockstep::targets::gcn
