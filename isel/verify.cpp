#include "isel/verify.h"

#include "jit/ir/lowered_verifier.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

using ir::Op;

/// An integer of two registers stays only as an address, or as what the target computes at that width.
bool mayGivePair(const ir::Inst& inst, const opt::Legality& legality) {
  switch (inst.op) {
    case Op::Pair:
    case Op::Global:
    case Op::Slot:
    case Op::AddrSpaceCast:
    case Op::Bitcast:
    case Op::Intrinsic: return true;
    default: return legality.keeps(inst.op, inst.type);
  }
}

bool hasLegalType(const ir::Inst& inst, const opt::Legality& legality) {
  if (inst.type.isFloat() && !legality.hasFloat(inst.type.bits())) return false;
  return legality.isLegal(inst.type) ||
         (inst.type == ir::Type::integer(2 * legality.registerBits) && mayGivePair(inst, legality));
}

/// Constants count only where they are used.
std::optional<ir::Complaint> findIllegalType(const ir::Function& function, const opt::Legality& legality) {
  return ir::complaintOf([&] {
    const auto check = [&](ir::Value value) {
      ir::require(hasLegalType(function[value], legality), value, "its type is not legal");
    };
    for (const ir::Value value : function.order) {
      check(value);
      for (const ir::Value operand : function.operands(function[value])) check(operand);
    }
  });
}

}  // namespace

void verifyAfter(std::string_view pass, const ir::Function& function, const opt::Legality* legality) {
  std::optional<ir::Complaint> complaint = ir::verifyLowered(function);
  if (!complaint && legality != nullptr) complaint = findIllegalType(function, *legality);
  if (!complaint) return;
  std::string place;
  if (complaint->value != ir::kNoValue) {
    const ir::Inst& inst = function[complaint->value];
    place = cat('%', index(complaint->value), " = ", spelling(inst.op));
    if (inst.type.isInt() || inst.type.isFloat()) append(place, ' ', ir::spell(inst.type));
    place += ": ";
  }
  internalError(cat("invalid IR after the pass '", pass, "': ", place, complaint->cause));
}

}  // namespace lockstep::isel
