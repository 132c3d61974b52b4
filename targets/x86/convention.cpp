#include "targets/x86/convention.h"

#include <algorithm>
#include <utility>

namespace lockstep::targets::x86 {

using ir::Type;

ArgumentPlacer ArgumentPlacer::after(const ir::Function& function) {
  ArgumentPlacer placer(function.callConv, function.variadic);
  for (const ir::Parameter& param : function.params) placer.place(param.type, param.attributes);
  return placer;
}

Location ArgumentPlacer::place(Type type, ir::Attributes attributes) {
  if (type == ir::kI64) {
    if (attributes.has(ir::kSwiftSelf)) return {R13};
    if (attributes.has(ir::kSwiftError)) return {kSwiftErrorRegister};
    if (attributes.has(ir::kStructRet) && convention_ == ir::CallConv::Swift) return {Rax};
  }
  if (attributes.has(ir::kByVal))
    return onStack(alignUp(attributes.detail, 8), attributes.alignLog2 > 3 ? 1 << attributes.alignLog2 : 8);
  if (type == kExtended) return onStack(16, 16);
  return type.isVector() || type.isFloat() ? placeVector(type, attributes) : placeInteger(attributes);
}

Location ArgumentPlacer::placeVector(Type type, ir::Attributes attributes) {
  if (attributes.has(ir::kLaterPiece)) {
    latest_.offset += type.totalBits() / 8;
    return latest_;
  }
  const u8 slicedBytes = attributes.has(ir::kFirstPiece) ? 1 << attributes.alignLog2 : 0;
  const u32 size = type.isVector() ? std::max<u32>({type.totalBits() / 8, 16, slicedBytes}) : 8;
  // As with LLVM, a variadic function gets nothing in a wider register, since it saves only xmm registers.
  const bool fits = vectors < kVectorArguments && (size <= 16 || !isVariadic_);
  return latest_ =
             fits ? Location{static_cast<PhysReg>(Xmm0 + vectors++), 0, slicedBytes} : onStack(size, size);
}

/// A 128-bit integer is not split between the registers and the stack, and leaves the last register to a
/// later argument. A longer one that starts on the stack uses that register up.
Location ArgumentPlacer::placeInteger(ir::Attributes attributes) {
  const bool isFirst = attributes.has(ir::kFirstPiece);
  if (!attributes.has(ir::kLaterPiece)) stackedPieces_ = 0;
  const bool preservesNone = convention_ == ir::CallConv::PreserveNone && !isVariadic_;
  const std::span<const Register> registers =
      preservesNone ? std::span<const Register>(kPreserveNoneArguments) : kArgumentRegisters;
  if (stackedPieces_ == 0 && integers + (isFirst && !preservesNone ? 2 : 1) <= registers.size())
    return {registers[integers++]};
  if (++stackedPieces_ > 2) integers = registers.size();
  return onStack(8, isFirst ? 16 : 8);
}

Location ArgumentPlacer::onStack(u32 size, u32 alignment) {
  const u32 offset = alignUp(stackBytes, alignment);
  stackBytes = offset + size;
  stackAlignment = std::max(stackAlignment, alignment);
  return {.offset = offset};
}

Location ResultPlacer::place(Type type) {
  if (std::exchange(awaitsError_, false)) return {kSwiftErrorRegister};
  if (type == kExtended) return {static_cast<PhysReg>(St0 + extendeds_++)};
  if (!type.isVector())
    return {type.isFloat() ? PhysReg(Xmm0 + vectors_++) : PhysReg{kResultRegisters[integers_++]}};
  const bool continues = (continued_ & 1) != 0;
  continued_ >>= 1;
  const u32 size = type.totalBits() / 8;
  if (continues) {
    latest_.offset += size;
    return latest_;
  }
  const unsigned slices = 1 + std::countr_one(continued_);
  return latest_ = {static_cast<PhysReg>(Xmm0 + vectors_++), 0,
                    static_cast<u8>(slices > 1 ? slices * size : 0)};
}

isel::RegSet preservedBy(ir::CallConv convention) {
  using isel::RegSet;
  const RegSet generals = RegSet::range(0, Rsp);
  const RegSet vectors = RegSet::range(Xmm0, 16);
  switch (convention) {
    case ir::CallConv::Cold: return (generals | vectors) - RegSet::of({Rax});
    case ir::CallConv::PreserveMost: return generals - RegSet::of({R11});
    case ir::CallConv::PreserveAll: return (generals | vectors) - RegSet::of({R11});
    case ir::CallConv::PreserveNone: return RegSet::of({Rbp});
    case ir::CallConv::C:
    case ir::CallConv::Fast:
    case ir::CallConv::Tail:
    case ir::CallConv::Swift:
    case ir::CallConv::Kernel: break;
  }
  return kCalleeSaved;
}

Register scratchOf(ir::CallConv convention, bool isVariadic) {
  if (convention == ir::CallConv::PreserveNone) return R10;
  return convention == ir::CallConv::Cold && !isVariadic ? Rax : R11;
}

}  // namespace lockstep::targets::x86
