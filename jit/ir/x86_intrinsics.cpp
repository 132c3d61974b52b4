#include "jit/ir/x86_intrinsics.h"

namespace lockstep::ir {
namespace {

constexpr X86Intrinsic kPortable[] = {
#define X86(spelling, signature, operation, ...) {X86Operation::operation, __VA_ARGS__},
#include "jit/ir/x86_intrinsics.def"
#undef X86
};

constexpr u8 traitsOf(X86Effect effect) { return kX86 | (effect != X86Effect::Pure ? kHasEffect : 0); }

constexpr X86Instruction kInstructions[] = {
#define X86(name, bits, signature, effect, ...) \
  {{"x86." name, signature, traitsOf(X86Effect::effect)}, bits, X86Effect::effect},
#include "jit/ir/x86_instructions.def"
#undef X86
};

Type typeOf(char letter, unsigned bits) {
  const auto vectorOf = [&](Type lane) { return Type::vector(lane, bits / lane.bits()); };
  switch (letter) {
    case 'B': return vectorOf(kI8);
    case 'W': return vectorOf(kI16);
    case 'D': return vectorOf(kI32);
    case 'Q': return vectorOf(kI64);
    case 'S': return vectorOf(kF32);
    case 'P': return vectorOf(kF64);
    case 'c': return kI8;
    case 'h': return kI16;
    case 'w': return kI32;
    case 'd': return kI64;
    default: return kPtr;
  }
}

std::vector<X86Instruction::Operand> operandsIn(std::string_view letters, unsigned bits) {
  std::vector<X86Instruction::Operand> operands;
  char prefix = 0;
  for (const char letter : letters) {
    if (letter != 'x' && letter != '#')
      operands.push_back({typeOf(letter, prefix == 'x' ? 128 : bits), prefix == '#'});
    prefix = letter;
  }
  return operands;
}

}  // namespace

const X86Intrinsic& x86Intrinsic(Intrinsic id) {
  return kPortable[static_cast<u32>(id) + std::size(kPortable) - intrinsicCount()];
}

std::vector<X86Instruction::Operand> X86Instruction::results() const {
  return operandsIn(about.signature.substr(0, about.signature.find(':')), bits);
}

std::vector<X86Instruction::Operand> X86Instruction::parameters() const {
  return operandsIn(about.signature.substr(about.signature.find(':') + 1), bits);
}

std::span<const X86Instruction> x86Instructions() { return kInstructions; }

const X86Instruction* x86Instruction(Intrinsic id) {
  const u32 number = static_cast<u32>(id);
  return number >= intrinsicCount() ? &kInstructions[number - intrinsicCount()] : nullptr;
}

std::optional<Intrinsic> findX86Intrinsic(std::string_view name) {
  for (std::size_t id = 0; id < intrinsicCount() + std::size(kInstructions); ++id) {
    if (info(static_cast<Intrinsic>(id)).spelling == name) return static_cast<Intrinsic>(id);
  }
  return std::nullopt;
}

}  // namespace lockstep::ir
