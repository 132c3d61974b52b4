#include <algorithm>

#include "jit/support/strings.h"
#include "sim/wave/gcn/wave.h"

namespace lockstep::sim::wave::gcn {

std::unique_ptr<Wave> GcnProgram::createWave() { return std::make_unique<GcnWave>(*this); }

void GcnProgram::takeApproximations(Approximations& counts) {
  for (const Step* step : builder_.approximate()) {
    if (step->runs != 0) counts[std::string(set_.mnemonicOf(step->opcode))] += std::exchange(step->runs, 0);
  }
}

const Step& GcnProgram::decode(u64 address, u8 lanes) {
  const u64 offset = address - text_.address;
  if (offset % 4 != 0 || offset / 4 >= byWord_.size())
    trap(cat("jump to ", Hex{address}, ", outside the code"));
  const std::span<const u8> bytes = text_.bytes.subspan(offset);
  const std::optional<isa::Decoded> decoded = isa::decode(bytes, set_, lanes);
  if (!decoded)
    unknownInstruction(bytes.first(std::min<std::size_t>(bytes.size(), set_.hasLongLiteral ? 12 : 8)));

  Step& step = builder_.build(decoded->instruction);
  step.address = address;
  step.size = decoded->size;
  if (step.run == nullptr) unknownInstruction(bytes.first(step.size));
  byWord_[offset / 4] = &step;
  return step;
}

}  // namespace lockstep::sim::wave::gcn
