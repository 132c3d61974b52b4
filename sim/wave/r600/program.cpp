#include "sim/wave/r600/program.h"

#include <cstring>

#include "jit/support/strings.h"
#include "sim/wave/fault.h"

namespace lockstep::sim::wave::r600 {

std::span<const u8> Program::bytesAt(u32 address, unsigned words) const {
  if (8 * (u64{address} + words) > text_.size()) trap("the program runs past the end of the code");
  return text_.subspan(u64{8} * address, u64{8} * words);
}

template <class Words, class Decode>
auto Program::decode(u32 address, Decode decoder) const {
  const std::span<const u8> bytes = bytesAt(address, sizeof(Words) / 8);
  Words words{};
  std::memcpy(&words, bytes.data(), bytes.size());
  const auto inst = decoder(words);
  if (!inst) unknownInstruction(bytes);
  return *inst;
}

void Program::checkGpr(const isa::Source& source) const {
  if (source.isGpr() && source.select >= gprCount_)
    trap(cat("register T", source.select, " is beyond the kernel's ", gprCount_));
}

DecodedBundle Program::decodeBundle(u32& address) const {
  isa::Bundle bundle;
  DecodedBundle decoded{.address = address};
  for (bool isLast = false; !isLast; ++address) {
    const isa::Alu inst = decode<u64>(address, isa::decodeAlu);
    if (!bundle.append(inst)) trap("illegal bundle: an instruction has no free slot");
    for (const isa::Source& source : inst.sources) checkGpr(source);
    if (inst.writes) checkGpr(inst.result);
    decoded.isBarrier |= inst.opcode == isa::Opcode::GROUP_BARRIER;
    isLast = inst.last;
  }
  if (const std::string_view rule = bundle.brokenRule(); !rule.empty()) {
    address = decoded.address;
    trap(cat("illegal bundle: ", rule));
  }
  const std::span<const u8> literals = bytesAt(address, divideUp(bundle.literalCount(), 2));
  std::memcpy(decoded.literals.data(), literals.data(), literals.size());
  address += literals.size() / 8;
  for (u8 slot = isa::kSlots; slot-- > 0;) {
    if (const std::optional<isa::Alu>& inst = bundle.slots[slot])
      decoded.operations.push_back({*inst, slot, arithmeticOf(inst->opcode)});
  }
  return decoded;
}

Step Program::decodeStep(u32& address) const {
  Step step{decode<u64>(address, isa::decodeControl)};
  const isa::Control& control = step.control;
  const isa::ControlRow::Format format = isa::rowOf(control.op).format;
  checkGpr({control.dataGpr});
  checkGpr({control.indexGpr});
  if (format == isa::ControlRow::Format::Bundles) {
    const u32 end = control.address + control.count + 1;
    for (address = control.address; address < end;) step.bundles.push_back(decodeBundle(address));
    if (address != end) trap("a clause ends inside a bundle");
  } else if (format == isa::ControlRow::Format::Fetches) {
    if (control.address % 2 != 0 || control.count >= isa::kMaxClauseFetches)
      trap("a fetch clause is misaligned or too long");
    for (address = control.address; step.fetches.size() <= control.count; address += 2) {
      const isa::Fetch& fetch = step.fetches.emplace_back(decode<isa::FetchWords>(address, isa::decodeFetch));
      checkGpr({fetch.gpr});
      checkGpr(fetch.address);
    }
  }
  return step;
}

const Step& Program::step(u32 address, u32& place) {
  if (address >= steps_.size() || !steps_[address]) {
    auto decoded = std::make_unique<Step>(decodeStep(place = address));
    if (address >= steps_.size()) steps_.resize(address + 1);
    steps_[address] = std::move(decoded);
  }
  place = address;
  return *steps_[address];
}

}  // namespace lockstep::sim::wave::r600
