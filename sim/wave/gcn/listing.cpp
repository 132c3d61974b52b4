#include "sim/wave/gcn/listing.h"

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "targets/gcn/isa/instruction.h"

namespace lockstep::sim::wave::gcn {
namespace {

namespace isa = targets::gcn;
using Kind = ListedStep::Kind;

Kind kindOf(isa::Opcode opcode, const isa::InstructionSet& set) {
  if (opcode == isa::Opcode::s_barrier || opcode == isa::Opcode::s_barrier_wait) return Kind::Barrier;
  if (opcode == isa::Opcode::s_swappc_b64 || opcode == isa::Opcode::s_call_b64) return Kind::Call;
  if (opcode == isa::Opcode::s_setpc_b64) return Kind::Return;
  return isVectorMemory(set.formatOf(opcode)) ? Kind::Access : Kind::Plain;
}

}  // namespace

std::vector<ListedStep> listGcn(std::span<const u8> bytes, u64 address, const isa::InstructionSet& set,
                                u8 lanes) {
  std::vector<ListedStep> steps;
  for (u64 at = 0; at + 4 <= bytes.size(); at += steps.back().size) {
    ListedStep& step = steps.emplace_back(ListedStep{{{address + at}}, 4});
    std::string& text = step.parts[0].text;
    const std::optional<isa::Decoded> decoded = isa::decode(bytes.subspan(at), set, lanes);
    if (!decoded) {
      text = cat(".long ", Hex{loadNumber(&bytes[at], 4, false)});
      continue;
    }
    const isa::Instruction& inst = decoded->instruction;
    step.size = decoded->size;
    step.kind = kindOf(inst.opcode, set);
    if (rowOf(inst.opcode).has(isa::kBranch))
      step.target = address + at + 4 + 4 * signExtend(inst.offset, 16);
    print(text, inst, set, step.target != 0 ? cat("<+", Hex{step.target - address}, '>') : "");
  }
  return steps;
}

}  // namespace lockstep::sim::wave::gcn
