#include "targets/x86/finish/encoder.h"

#include <asmjit/x86.h>

#include <algorithm>
#include <cstring>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::targets::x86 {
namespace {

namespace ax = asmjit::x86;
using Argument = Instruction::Argument;

/// Marks the displacement that a relocation will fill.
constexpr u32 kPlaceholder = 0x7f5a3c1e;

// asmjit spells the VEX form of Paddb as Vpaddb, which no macro can derive, so ids are looked up by name.
constexpr std::array<u16, std::size(kRows)> kLegacyIds = {
#define AS(name, base, operands, properties) ax::Inst::kId##base,
#define SSE_AS AS
#include "targets/x86/instructions.def"
#undef SSE_AS
#undef AS
};

asmjit::InstId vexId(const Row& row) {
  std::string name = cat('v', row.name);
  name[1] |= 0x20;
  return asmjit::InstAPI::stringToInstId(asmjit::Arch::kX64, name.data(), name.size());
}

asmjit::Operand translate(const Argument& argument) {
  if (argument.kind == Argument::Kind::Immediate) return asmjit::Imm(argument.value);
  if (argument.kind == Argument::Kind::Register) {
    const u32 id = hardwareNumber(argument.reg);
    if (isX87(argument.reg)) return ax::st(id);
    if (argument.size == 64) return ax::zmm(id);
    if (argument.reg >= Xmm0)
      return argument.size == 32 ? asmjit::Operand(ax::ymm(id)) : asmjit::Operand(ax::xmm(id));
    switch (argument.size) {
      case 1: return ax::gpb_lo(id);
      case 2: return ax::gpw(id);
      case 4: return ax::gpd(id);
      default: return ax::gpq(id);
    }
  }
  const auto displacement = static_cast<i32>(argument.value);
  const auto wide = [](PhysReg reg) { return ax::gpq(hardwareNumber(reg)); };
  if (argument.index == isel::kNoReg) {
    return argument.reg == isel::kNoReg ? ax::ptr(ax::rip, kPlaceholder, argument.size)
                                        : ax::ptr(wide(argument.reg), displacement, argument.size);
  }
  if (argument.reg == isel::kNoReg)
    return ax::ptr(static_cast<u64>(argument.value), wide(argument.index), argument.scaleLog2, argument.size);
  return ax::ptr(wide(argument.reg), wide(argument.index), argument.scaleLog2, displacement, argument.size);
}

}  // namespace

struct Encoder::State {
  asmjit::CodeHolder code;
  ax::Assembler assembler;
  std::array<u16, std::size(kRows)> vexIds{};
};

Encoder::Encoder() : state_(std::make_unique<State>()) {
  state_->code.init(asmjit::Environment(asmjit::Arch::kX64));
  state_->code.attach(&state_->assembler);
  state_->assembler.addEncodingOptions(asmjit::EncodingOptions::kOptimizeForSize);
}

Encoder::~Encoder() = default;

void Encoder::restart() { state_->assembler.setOffset(0); }
u32 Encoder::size() const { return state_->assembler.offset(); }
std::span<const u8> Encoder::bytes() const { return {state_->assembler.bufferData(), size()}; }

void Encoder::append(std::span<const u8> bytes) { state_->assembler.embed(bytes.data(), bytes.size()); }

u32 Encoder::encode(const Instruction& instruction) {
  ax::Assembler& assembler = state_->assembler;
  const u32 start = size();
  if (instruction.opcode == CopyString) {
    assembler.rep().movsb();
    return kNone;
  }
  if (rowOf(instruction.opcode).has(kLocked)) assembler.lock();
  if (isTransfer(instruction.opcode) && instruction.count == 0) {
    assembler.db(instruction.opcode == Call ? 0xe8 : 0xe9);
    assembler.dd(0);
    return start + 1;
  }

  const std::size_t row = &rowOf(instruction.opcode) - kRows;
  asmjit::InstId id = kLegacyIds[row];
  if (instruction.usesVex) {
    if (state_->vexIds[row] == 0) state_->vexIds[row] = vexId(kRows[row]);
    id = state_->vexIds[row];
  }
  const auto condition = static_cast<ax::CondCode>(instruction.details.condition);
  if (instruction.opcode == Set) id = ax::Inst::setccFromCond(condition);
  if (instruction.opcode == Cmov) id = ax::Inst::cmovccFromCond(condition);

  std::array<asmjit::Operand, 6> operands;
  for (unsigned i = 0; i < instruction.count; ++i) {
    const Argument& argument = instruction.arguments[i];
    operands[i] = translate(argument);
    if (ir::isSegment(argument.space))
      operands[i].as<ax::Mem>().setSegment(argument.space == ir::kFsSpace ? ax::fs : ax::gs);
  }
  if (const asmjit::Error error = assembler._emit(id, operands[0], operands[1], operands[2], &operands[3]);
      error != asmjit::kErrorOk) {
    internalError(cat("cannot encode '", print(instruction, "symbol"),
                      "': ", asmjit::DebugUtils::errorAsString(error)));
  }
  if (instruction.symbol.is(Operand::Kind::None)) return kNone;
  u8* field = assembler.bufferData() + start;
  while (loadNumber(field, 4, false) != kPlaceholder) ++field;
  std::memset(field, 0, 4);
  return field - assembler.bufferData();
}

void Encoder::appendJump(std::vector<u8>& code, const Condition* condition, bool isShort, i64 target) {
  const i64 distance = target - static_cast<i64>(code.size() + jumpSize(condition != nullptr, isShort));
  if (condition != nullptr && !isShort) code.push_back(0x0f);
  code.push_back(condition != nullptr ? (isShort ? 0x70 : 0x80) + static_cast<u8>(*condition)
                 : isShort            ? 0xeb
                                      : 0xe9);
  appendNumber(code, distance, isShort ? 1 : 4, false);
}

void Encoder::appendNops(std::vector<u8>& code, unsigned count) {
  // The forms that Intel's manual recommends, by length.
  using namespace std::string_view_literals;
  static constexpr std::array kNops = {"\x90"sv,
                                       "\x66\x90"sv,
                                       "\x0f\x1f\0"sv,
                                       "\x0f\x1f\x40\0"sv,
                                       "\x0f\x1f\x44\0\0"sv,
                                       "\x66\x0f\x1f\x44\0\0"sv,
                                       "\x0f\x1f\x80\0\0\0\0"sv,
                                       "\x0f\x1f\x84\0\0\0\0\0"sv};
  while (count != 0) {
    const std::string_view nop = kNops[std::min<std::size_t>(count, kNops.size()) - 1];
    code.insert(code.end(), nop.begin(), nop.end());
    count -= nop.size();
  }
}

}  // namespace lockstep::targets::x86
