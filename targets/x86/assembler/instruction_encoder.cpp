#include "targets/x86/assembler/instruction_encoder.h"

#include <asmjit/x86.h>

#include <algorithm>

#include "jit/support/bytes.h"

namespace lockstep::targets::x86 {
namespace {

namespace ax = asmjit::x86;
using syntax::Argument;
using Kind = syntax::Register::Kind;

/// Marks the bytes of a symbol's address, and makes asmjit leave room for any.
constexpr i64 kPlaceholder = 0x7f5a3c1e;

asmjit::InstId idOf(std::string_view name) {
  return asmjit::InstAPI::stringToInstId(asmjit::Arch::kX64, name.data(), name.size());
}

ax::Reg translate(syntax::Register reg) {
  const u32 id = reg.number;
  switch (reg.kind) {
    case Kind::General:
      if (reg.bytes == 1) return ax::gpb_lo(id);
      return reg.bytes == 2   ? ax::Reg(ax::gpw(id))
             : reg.bytes == 4 ? ax::Reg(ax::gpd(id))
                              : ax::Reg(ax::gpq(id));
    case Kind::HighByte: return ax::gpb_hi(id);
    case Kind::Vector:
      return reg.bytes == 16   ? ax::Reg(ax::xmm(id))
             : reg.bytes == 32 ? ax::Reg(ax::ymm(id))
                               : ax::Reg(ax::zmm(id));
    case Kind::Mmx: return ax::mm(id);
    case Kind::X87: return ax::st(id);
    case Kind::Segment: return ax::SReg(id + ax::SReg::kIdEs);
    case Kind::Rip: return ax::rip;
    case Kind::None: break;
  }
  return {};
}

bool isAddressRegister(syntax::Register reg) { return reg.kind == Kind::General && reg.bytes >= 4; }

std::optional<ax::Mem> translateMemory(const Argument& argument, i64 displacement) {
  const syntax::Register base = argument.reg;
  const syntax::Register index = argument.index;
  const bool hasBase = base.kind != Kind::None;
  const bool hasIndex = index.kind != Kind::None;
  if (hasBase && !isAddressRegister(base) && (base.kind != Kind::Rip || hasIndex)) return std::nullopt;
  if (hasIndex && index.kind != Kind::Vector &&
      (!isAddressRegister(index) || index.number == 4 || (hasBase && base.bytes != index.bytes)))
    return std::nullopt;
  // As in the GNU assembler, a displacement of 32 bits may be written without its sign.
  if ((hasBase || hasIndex) && !fitsSigned(displacement, 32) && !fitsUnsigned(displacement, 32))
    return std::nullopt;

  ax::Mem memory = hasBase ? ax::Mem(translate(base), static_cast<i32>(displacement))
                           : ax::ptr_abs(hasIndex ? signExtend(displacement, 32) : displacement);
  if (hasIndex) memory.setIndex(translate(index), argument.scaleLog2);
  if (argument.segment.kind != Kind::None) memory.setSegment(argument.segment.number + ax::SReg::kIdEs);
  memory.setSize(argument.bytes);
  return memory;
}

}  // namespace

struct InstructionEncoder::State {
  asmjit::CodeHolder code;
  ax::Assembler assembler;
};

InstructionEncoder::InstructionEncoder() : state_(std::make_unique<State>()) {
  state_->code.init(asmjit::Environment(asmjit::Arch::kX64));
  state_->code.attach(&state_->assembler);
}

InstructionEncoder::~InstructionEncoder() = default;

bool InstructionEncoder::knows(std::string_view name) { return idOf(name) != 0; }

std::optional<InstructionEncoder::Encoded> InstructionEncoder::encode(const syntax::Reading& reading) {
  const asmjit::InstId id = idOf(reading.name);
  std::array<asmjit::Operand, asmjit::Globals::kMaxOpCount> operands;
  if (id == 0 || reading.arguments.size() > operands.size()) return std::nullopt;
  Encoded encoded{.fieldBytes = id == ax::Inst::kIdMovabs ? 8U : 4U};
  for (std::size_t i = 0; i < reading.arguments.size(); ++i) {
    const Argument& argument = reading.arguments[i];
    i64 number = argument.value.number;
    if (!argument.value.isNumber()) {
      if (std::exchange(encoded.symbolic, &argument) != nullptr) return std::nullopt;
      number = encoded.fieldBytes == 8 ? kPlaceholder << 32 | kPlaceholder : kPlaceholder;
    }
    if (argument.kind == Argument::Kind::Register) {
      operands[i] = translate(argument.reg);
    } else if (argument.kind == Argument::Kind::Immediate) {
      operands[i] = asmjit::Imm(number);
    } else if (const std::optional<ax::Mem> memory = translateMemory(argument, number)) {
      operands[i] = *memory;
    } else {
      return std::nullopt;
    }
  }

  ax::Assembler& assembler = state_->assembler;
  assembler.setOffset(0);
  if (asmjit::InstAPI::validate(asmjit::Arch::kX64, asmjit::BaseInst(id), operands.data(),
                                reading.arguments.size()) != asmjit::kErrorOk ||
      assembler._emit(id, operands[0], operands[1], operands[2], &operands[3]) != asmjit::kErrorOk)
    return std::nullopt;
  encoded.bytes = {assembler.bufferData(), assembler.offset()};
  if (encoded.symbolic == nullptr) return encoded;
  for (; encoded.field + encoded.fieldBytes <= encoded.bytes.size(); ++encoded.field) {
    if (loadNumber(&encoded.bytes[encoded.field], 4, false) == kPlaceholder) return encoded;
  }
  return std::nullopt;
}

}  // namespace lockstep::targets::x86
