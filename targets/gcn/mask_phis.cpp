#include "targets/gcn/mask_phis.h"

#include "jit/ir/builder.h"

namespace lockstep::targets::gcn {

using namespace ir;

bool rewriteMaskPhis(Function& function, const isel::Structure& structure,
                     const isel::Uniformity& uniformity) {
  std::vector<std::pair<Value, const isel::Region*>> phis;
  for (const isel::Region& region : structure.regions) {
    if (!uniformity.isDivergent(region)) continue;
    for (const Value value : function.instsOf(region.after())) {
      const Inst& inst = function[value];
      if (inst.op != Op::Phi) break;
      if (inst.type == kI1 && function[function.operands(inst)[0]].op != Op::Undef)
        phis.emplace_back(value, &region);
    }
  }

  // Each replacement takes its phi's number, which puts it before the phi's users.
  Builder builder(function);
  for (const auto& [value, region] : phis) {
    const Value first = function.operands(function[value]).front();
    const Value last = function.operands(function[value]).back();
    Inst replacement{.type = kI1, .block = region->after()};
    builder.setBlock(region->after());
    if (region->kind == isel::Region::Kind::If) {
      const Value ran = builder.phi(kI1);
      builder.setIncoming(ran, std::array{builder.undef(kI1), last},
                          std::array{region->before(), region->last});
      replacement.op = Op::Select;
      replacement.args = {function.terminator(region->before()).args[0], ran, first};
    } else {
      const Value word = builder.phi(kI32);
      builder.setBlock(region->last);
      builder.setIncoming(word, std::array{builder.unary(Op::ZExt, kI32, last)}, std::array{region->last});
      replacement.op = Op::ICmp;
      replacement.aux = static_cast<u8>(Cond::Ne);
      replacement.args = {word, builder.constant(kI32, 0)};
    }
    function[value] = replacement;
  }
  function.seal();
  return !phis.empty();
}

}  // namespace lockstep::targets::gcn
