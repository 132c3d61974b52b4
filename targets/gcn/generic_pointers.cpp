#include "targets/gcn/generic_pointers.h"

#include <algorithm>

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

bool widensLocalPointer(const Inst& inst) { return inst.op == Op::AddrSpaceCast && inst.imm == kLocalSpace; }

class Dispatcher : public opt::Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(Value value, const Inst& inst) override {
    if (widensLocalPointer(inst)) {
      const Value high = f_.constant(ir::kI32, kLocalAperture);
      return define(value, f_.emit({.op = Op::Pair, .type = ir::kI64, .args = {get(inst.args[0]), high}}));
    }
    if ((inst.op != Op::Load && inst.op != Op::Store) || inst.space != kGenericSpace ||
        source()[inst.args[0]].block == kNone)
      return Rewriter::visit(value, inst);

    const Inst global = translated(inst);
    Inst local = global;
    local.space = kLocalSpace;
    local.args[0] = f_.cast(Op::Low, ir::kI32, global.args[0]);
    const Value isLocal = f_.icmp(ir::Cond::Eq, f_.cast(Op::High, ir::kI32, global.args[0]), kLocalAperture);
    if (f_.isConstant(isLocal)) return define(value, f_.keep(f_.isZero(isLocal) ? global : local));

    ir::Builder& builder = f_.builder();
    const std::array arms{builder.addBlock(), builder.addBlock()};
    const ir::BlockId after = builder.addBlock();
    builder.condBr(isLocal, arms[0], arms[1]);
    std::array<Value, 2> results{};
    for (unsigned arm = 0; arm < 2; ++arm) {
      builder.setBlock(arms[arm]);
      results[arm] = f_.keep(arm == 0 ? local : global);
      builder.br(after);
    }
    builder.setBlock(after);
    if (inst.op == Op::Store) return;
    define(value, f_.phi(inst.type));
    builder.setIncoming(get(value), results, arms);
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

bool makesLocalPointersGeneric(const ir::Function& function) {
  return std::ranges::any_of(function.insts, widensLocalPointer);
}

void dispatchGenericAccesses(opt::Folder& folder, const ir::Function& from, ir::Function& to) {
  Dispatcher(folder).run(from, to);
}

}  // namespace lockstep::targets::gcn
