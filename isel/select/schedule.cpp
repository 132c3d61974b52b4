#include "isel/select/schedule.h"

#include <algorithm>
#include <utility>

#include "jit/opt/uses.h"

namespace lockstep::isel {

void sinkInductionIncrements(ir::Body& body) {
  if (body.blocks.size() == 1) return;
  // Walking backwards, a value is needed in its place if something that stays there uses it.
  enum class Need : u8 { None, AtEnd, InPlace };
  std::vector<Need> needs(body.insts.size());
  std::vector<ir::Value> sunk;
  for (const ir::Value value : body.order) {
    const ir::Inst& user = body[value];
    for (const ir::Value operand : body.operands(user)) {
      if (user.op == ir::Op::Phi || body[operand].block != user.block) needs[index(operand)] = Need::AtEnd;
    }
  }
  for (const ir::Block& block : body.blocks) {
    const std::span<ir::Value> values = std::span(body.order).subspan(block.firstInst, block.instCount);
    if (values.size() < 3) continue;
    sunk.clear();
    for (std::size_t i = values.size(); i-- > 0;) {
      const ir::Inst& inst = body[values[i]];
      const Need need = needs[index(values[i])];
      if (inst.op == ir::Op::Phi) continue;
      // Dead code goes along, since it may use what is sunk.
      if ((need == Need::None && !opt::mustRun(inst)) ||
          (need == Need::AtEnd && inst.op == ir::Op::Add && body[inst.args[1]].op == ir::Op::Const &&
           body[inst.args[0]].op == ir::Op::Phi)) {
        sunk.push_back(std::exchange(values[i], ir::kNoValue));
        continue;
      }
      for (const ir::Value operand : body.operands(inst)) {
        if (body[operand].block == inst.block) needs[index(operand)] = Need::InPlace;
      }
    }
    if (!sunk.empty())
      std::copy(sunk.rbegin(), sunk.rend(), std::remove(values.begin(), values.end() - 1, ir::kNoValue));
  }
}

}  // namespace lockstep::isel
