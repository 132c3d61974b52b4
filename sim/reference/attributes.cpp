#include "sim/reference/addresses.h"
#include "sim/reference/arithmetic.h"
#include "sim/reference/evaluator.h"

namespace lockstep::reference {

using ir::Inst;
using ir::Op;

void Evaluator::applyResultAttributes(const ir::Body& body, const Inst& inst, Lanes out) {
  if (inst.op == Op::Call && (inst.flags & kValueFlags) != 0) {
    for (Lane& lane : out) lane = underFastMath(inst.flags, memory_.number(lane));
  }
  chooseZeroSigns(inst, out);
  if (inst.has(ir::kHasAttributes)) applyAttributes(body.attributes(inst)[0], out, "a noundef value");
}

void Evaluator::applyAttributes(const ir::Attributes& attributes, Lanes lanes, std::string_view role) {
  const ir::AttributeDetail& detail = module_.attributeDetails[attributes.detail];
  for (Lane& lane : lanes) {
    const auto require = [&](const Lane& holds) {
      if (!holds.isKnown() || holds.bits.isZero()) lane = Lane::poisonous(lane.width(), holds.doubt);
    };
    if (attributes.has(ir::kNonNull)) {
      const Lane null(lane.bits.with(0));
      require(lane.object == kNoObject ? compare(ir::Cond::Ne, 0, lane, null)
                                       : compareAddresses(memory_, ir::Cond::Ne, 0, lane, null));
    }
    if (attributes.alignLog2 != ir::kNaturalAlign && attributes.alignLog2 != 0) {
      const Lane lowBits = convert(Op::Trunc, 0, memory_.number(lane), attributes.alignLog2);
      require(compare(ir::Cond::Eq, 0, lowBits, Lane(lowBits.bits.with(0))));
    }
    if (!detail.ranges.empty()) {
      Lane inside = Lane::boolean(false);
      for (std::size_t i = 0; i < detail.ranges.size(); i += 2) {
        const Lane& first = constantOf(moduleConstants_, detail.ranges[i])[0];
        const Lane& end = constantOf(moduleConstants_, detail.ranges[i + 1])[0];
        const Lane distance = binary(Op::Sub, 0, memory_.number(lane), first);
        inside = binary(Op::Or, 0, inside, compare(ir::Cond::Ult, 0, distance, Lane(end.bits - first.bits)));
      }
      require(inside);
    }
    if (detail.excludedClasses != 0) lane = withoutClasses(detail.excludedClasses, memory_.number(lane));
    if (attributes.has(ir::kNoUndef) && (lane.poison || lane.doubt == Doubt::Undef)) stopAtDoubt(lane, role);
    const bool isExempt = attributes.has(ir::kOrNull) && lane.isKnown() && lane.bits.isZero();
    if (detail.dereferenceable != 0 && !isExempt)
      memory_.requireDereferenceable(lane, detail.dereferenceable);
  }
}

void Evaluator::holdToPromises(const ir::Attributes& attributes, const Call& call, Lane& argument) {
  const bool isReadOnly = attributes.has(ir::kReadOnly);
  const bool isExclusive = attributes.has(ir::kNoAlias);
  if (argument.object < firstBuffer_ || attributes.has(ir::kByVal) || (!isReadOnly && !isExclusive)) return;
  if (call.countAddressesOf({Place::Kind::Buffer, memory_[argument.object].index}) == 1) {
    memory_[argument.object].readOnly = isReadOnly;
  } else if (!platform_.settlesChoices && grid_.groupCount() * grid_.groupSize() == 1) {
    argument.object = memory_.addView(argument.object, isExclusive, isReadOnly);
  }
}

void Evaluator::forgetDeadStores(const ir::Function& function, const Call& call) {
  for (std::size_t i = 0; i < function.params.size(); ++i) {
    if (!function.params[i].attributes.has(ir::kDeadOnReturn)) continue;
    for (const StoredAddress& address : call.arguments[i].addresses) {
      if (address.place.kind != Place::Kind::Buffer) continue;
      for (Cell& cell : memory_[firstBuffer_ + address.place.index].cells) {
        if (cell.written) cell = {.poison = true};
      }
    }
  }
}

}  // namespace lockstep::reference
