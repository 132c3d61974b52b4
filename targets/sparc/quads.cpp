#include "targets/sparc/quads.h"

#include "jit/library/library.h"
#include "jit/support/strings.h"

namespace lockstep::targets::sparc {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

constexpr Type kQuad = Type::floating(128);

/// Empty if the ABI has none, or the operation is exact.
std::string_view routineFor(Op op, Type result) {
  switch (op) {
    case Op::FAdd: return "add";
    case Op::FSub: return "sub";
    case Op::FMul: return "mul";
    case Op::FDiv: return "div";
    case Op::FSqrt: return "sqrt";
    case Op::FPTrunc: return result == ir::kF32 ? "qtos" : result == ir::kF64 ? "qtod" : "";
    default: return "";
  }
}

}  // namespace

/// Each fp128 goes by its address. One comes back through the first argument, which on V8 is an sret.
Value QuadExpansions::expandFloatOnTarget(opt::Folder& f, const isel::FloatOperation& operation) {
  const opt::Legality& legality = f.legality();
  const Type result = operation.type.element();
  const std::string_view name = routineFor(operation.op, result);
  if (!target().environment.usesSystemLinker() || operation.from.element() != kQuad || name.empty())
    return RiscExpansions::expandFloatOnTarget(f, operation);
  const bool is64Bit = legality.registerBits == 64;
  const Value routine =
      f.global(library::maths(cat(is64Bit ? "_Qp_" : "_Q_", name), 64), legality.addressType());

  opt::Values lanes(operation.from.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    opt::Values list{routine};
    const auto addSlot = [&] {
      return opt::Access{list.emplace_back(f.addSlot({16, legality.stackAlignLog2})), 0,
                         legality.stackAlignLog2};
    };
    const opt::Access returned = result == kQuad ? addSlot() : opt::Access{ir::kNoValue};
    for (const Value operand : operation.args) {
      if (operand == ir::kNoValue) break;
      const Value quad = operation.from.isVector() ? f.extract(operand, lane) : operand;
      f.store(quad, addSlot());
    }
    std::vector<ir::Attributes> attributes(list.size());
    if (result == kQuad && !is64Bit) attributes[1] = {.flags = ir::kStructRet, .detail = 16};
    f.keepList({.op = Op::Call, .imm = static_cast<u32>(list.size() - 1)}, list, attributes);
    lanes[lane] = result == kQuad ? f.load(Type::integer(128), returned)
                                  : f.keep({.op = Op::CallResult, .type = result});
  }
  return operation.from.isVector() ? f.vector(operation.type.withElement(f.typeOf(lanes[0])), lanes)
                                   : lanes[0];
}

}  // namespace lockstep::targets::sparc
