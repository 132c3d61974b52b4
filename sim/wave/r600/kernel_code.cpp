#include "sim/wave/r600/kernel_code.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "jit/support/strings.h"
#include "sim/wave/fault.h"

namespace lockstep::sim::wave::r600 {
namespace {

using Kind = Input::Kind;
using Literals = std::array<u32, isa::kMaxLiterals>;

Input cachedConstant(const isa::Source& source, const isa::Control& clause) {
  const isa::CacheLock& lock = clause.locks[(source.select - isa::kCache0) / 32];
  const unsigned place = source.select % 32;
  if (place >= 16U * lock.lines) trapOnHazard("a read of a constant that the clause has not locked");
  const u32 offset = 16 * (16 * lock.firstLine + place) + 4 * source.channel;
  if (lock.buffer == isa::kFrameBuffer && offset == 0) return {Kind::Frames};
  if (lock.buffer != 0) trap(cat("a read of constant buffer ", u32{lock.buffer}));
  return {Kind::Argument, offset};
}

Input inputOf(const isa::Source& source, const isa::Control& clause, const Literals& literals) {
  if (source.isGpr())
    return {source.relative ? Kind::Indexed : Kind::Register,
            source.select * isa::kChannels + source.channel};
  if (source.relative) trap("an indexed source that is not a register");
  if (source.isCached()) return cachedConstant(source, clause);
  switch (source.select) {
    case isa::kPreviousVector: return {Kind::Previous, source.channel};
    case isa::kPreviousScalar: return {Kind::Previous, isa::kTransSlot};
    case isa::kQueuePop: return {Kind::Queue};
    case isa::kWaveId: return {Kind::WaveId};
    case isa::kZero: return {Kind::Constant, 0};
    case isa::kFloatOne: return {Kind::Constant, std::bit_cast<u32>(1.0F)};
    case isa::kOne: return {Kind::Constant, 1};
    case isa::kMinusOne: return {Kind::Constant, ~u32{0}};
    case isa::kFloatHalf: return {Kind::Constant, std::bit_cast<u32>(0.5F)};
    case isa::kLiteral: return {Kind::Constant, literals[source.channel]};
    default: trap(cat("unknown source ", source.select));
  }
}

Operation operationOf(const isa::Alu& inst, u8 slot, const isa::Control& clause, const Literals& literals) {
  constexpr u32 kSign = Format<float>::kSign;
  Operation operation{inst, {}, arithmeticOf(inst.opcode), isa::rowOf(inst.opcode).sources, slot};
  for (unsigned i = 0; i < operation.inputCount; ++i) {
    Input& input = operation.inputs[i] = inputOf(inst.sources[i], clause, literals);
    input.kept = inst.absolute[i] ? ~kSign : ~u32{0};
    input.flipped = inst.negate[i] ? kSign : 0;
    operation.isModified |= inst.absolute[i] || inst.negate[i];
  }
  const bool accumulates = inst.opcode == isa::Opcode::MBCNT_32LO_ACCUM_PREV_INT;
  if (accumulates || inst.opcode == isa::Opcode::MBCNT_32HI_INT)
    operation.inputs[operation.inputCount++] = {.row = &kLaneNumbers};
  if (accumulates) operation.inputs[operation.inputCount++] = {Kind::Neighbour, slot + 1U};
  operation.row = inst.result.select * isa::kChannels + inst.result.channel;
  operation.isPlain = inst.writes && !inst.result.relative && inst.predication == isa::Predication::Off &&
                      !inst.updatesMask && !inst.updatesPredicate && !inst.clamp &&
                      inst.omod == isa::OutputScale::One && inst.opcode != isa::Opcode::MOVA_INT;
  return operation;
}

bool mayWriteAtOnce(const DecodedBundle& bundle, const Operation& writer) {
  if (!writer.isPlain || bundle.isDotProduct) return false;
  for (const Operation& other : bundle.operations) {
    if (&other != &writer && other.inst.writes && (other.inst.result.relative || other.row == writer.row))
      return false;
    for (const Input& input : std::span(other.inputs).first(&other > &writer ? other.inputCount : 0)) {
      if (input.kind == Kind::Indexed || input.kind == Kind::Neighbour ||
          (input.kind == Kind::Register && input.value == writer.row))
        return false;
    }
  }
  return true;
}

void checkFetch(const isa::Fetch& fetch) {
  if (fetch.buffer > isa::kArgumentBuffer && fetch.buffer != isa::kReturnBuffer)
    trap(cat("a fetch from buffer ", u32{fetch.buffer}));
  const unsigned bytes = fetch.buffer == isa::kReturnBuffer ? 4 : isa::rowOf(fetch.op).bytes;
  for (const u8 word : fetch.words) {
    if (word != isa::kMasked && 4U * word >= bytes) trap("a fetch selects a word that its format lacks");
  }
}

}  // namespace

std::span<const u8> KernelCode::bytesAt(u32 address, unsigned words) const {
  if (8 * (u64{address} + words) > text_.size()) trap("the program runs past the end of the code");
  return text_.subspan(u64{8} * address, u64{8} * words);
}

template <class Words, class Decode>
auto KernelCode::decode(u32 address, Decode decoder) const {
  const std::span<const u8> bytes = bytesAt(address, sizeof(Words) / 8);
  Words words{};
  std::memcpy(&words, bytes.data(), bytes.size());
  const auto inst = decoder(words);
  if (!inst) unknownInstruction(bytes);
  return *inst;
}

void KernelCode::checkGpr(const isa::Source& source) const {
  if (source.isGpr() && source.select >= gprCount_)
    trap(cat("register T", source.select, " is beyond the kernel's ", gprCount_));
}

DecodedBundle KernelCode::decodeBundle(u32& address, const isa::Control& clause) const {
  isa::Bundle bundle;
  DecodedBundle decoded{.address = address};
  for (bool isLast = false; !isLast; ++address) {
    const isa::Alu inst = decode<u64>(address, isa::decodeAlu);
    if (!bundle.append(inst)) trapOnHazard("illegal bundle: an instruction has no free slot");
    for (const isa::Source& source : inst.sources) checkGpr(source);
    if (inst.writes) checkGpr(inst.result);
    decoded.isBarrier |= inst.opcode == isa::Opcode::GROUP_BARRIER;
    decoded.isDotProduct |= inst.opcode == isa::Opcode::DOT4;
    isLast = inst.last;
  }
  const u32 end = std::exchange(address, decoded.address);
  if (const std::string_view rule = bundle.brokenRule(); !rule.empty())
    trapOnHazard(cat("illegal bundle: ", rule));
  const std::span<const u8> literalBytes = bytesAt(end, divideUp(bundle.literalCount(), 2));
  Literals literals{};
  std::memcpy(literals.data(), literalBytes.data(), literalBytes.size());
  for (u8 slot = isa::kSlots; slot-- > 0;) {
    if (const std::optional<isa::Alu>& inst = bundle.slots[slot])
      decoded.operations.push_back(operationOf(*inst, slot, clause, literals));
  }
  address = end + literalBytes.size() / 8;
  return decoded;
}

void KernelCode::streamline(std::vector<DecodedBundle>& clause) {
  std::array<u32, isa::kSlots> previousRows;
  previousRows.fill(kNone);
  for (DecodedBundle& bundle : clause) {
    for (Operation& operation : bundle.operations) {
      for (Input& input : std::span(operation.inputs).first(operation.inputCount)) {
        if (input.kind == Kind::Constant && input.row == nullptr) input.row = constants_.of(input.value);
        if (input.kind != Kind::Previous || previousRows[input.value] == kNone) continue;
        input.kind = Kind::Register;
        input.value = previousRows[input.value];
      }
    }
    previousRows.fill(kNone);
    for (Operation& operation : bundle.operations) {
      operation.isDirect = mayWriteAtOnce(bundle, operation);
      if (operation.isDirect) previousRows[operation.slot] = operation.row;
    }
    bundle.isDirect = std::ranges::all_of(bundle.operations, &Operation::isDirect);
  }
}

Step KernelCode::decodeStep(u32& address) {
  Step step{decode<u64>(address, isa::decodeControl)};
  const isa::Control& control = step.control;
  const isa::ControlRow::Format format = isa::rowOf(control.op).format;
  checkGpr({control.dataGpr});
  checkGpr({control.indexGpr});
  if (format == isa::ControlRow::Format::Bundles) {
    const u32 end = control.address + control.count + 1;
    for (address = control.address; address < end;) step.bundles.push_back(decodeBundle(address, control));
    if (address != end) trapOnHazard("a clause ends inside a bundle");
    streamline(step.bundles);
  } else if (format == isa::ControlRow::Format::Fetches) {
    if (control.address % 2 != 0 || control.count >= isa::kMaxClauseFetches)
      trap("a fetch clause is misaligned or too long");
    for (address = control.address; step.fetches.size() <= control.count; address += 2) {
      const isa::Fetch& fetch = step.fetches.emplace_back(decode<isa::FetchWords>(address, isa::decodeFetch));
      checkFetch(fetch);
      checkGpr({fetch.gpr});
      checkGpr(fetch.address);
    }
  }
  return step;
}

const Step& KernelCode::step(u32 address, u32& place) {
  if (address >= steps_.size() || !steps_[address]) {
    auto decoded = std::make_unique<Step>(decodeStep(place = address));
    if (address >= steps_.size()) steps_.resize(address + 1);
    steps_[address] = std::move(decoded);
  }
  place = address;
  return *steps_[address];
}

}  // namespace lockstep::sim::wave::r600
