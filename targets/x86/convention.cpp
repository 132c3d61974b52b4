#include "targets/x86/convention.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/x86/processors.h"

namespace lockstep::targets::x86 {
namespace {

using ir::Type;

constexpr std::array kResultRegisters = {Rax, Rdx, Rcx};
constexpr unsigned kExtendedResults = 2;
constexpr unsigned kXmmBits = 128;
constexpr unsigned kYmmBits = 256;

/// A result of this type is returned in a vector register only if it gets one of the first so many.
unsigned vectorResultsFor(Type type, ir::CallConv convention) {
  if (type.isVector()) return 4;
  return type.bits() == 16 || (type.bits() <= 64 && convention == ir::CallConv::Fast) ? 3 : 2;
}

/// As Abi::partOf, with registers of up to `widest` bits.
Type partIn(Type vector, unsigned widest) {
  const Type lane = vector.element();
  const unsigned lanes = std::bit_ceil(vector.lanes());
  const auto fillsRegister = [&](unsigned bits) {
    return lanes * bits >= kXmmBits && lanes * bits <= widest;
  };
  if (lane == Type::floating(16) && lanes <= 8) return vector.withLanes(std::max(lanes, 2U));
  if (lanes == 1 || lane.bits() > 64) return lane;
  if (lane.bits() >= 8 && isPowerOfTwo(lane.bits())) {
    if (lanes == vector.lanes()) return vector.withLanes(std::min(lanes, widest / lane.bits()));
    return fillsRegister(lane.bits()) ? vector.withLanes(lanes) : lane;
  }
  // Lanes of an odd width grow until they fill a register.
  for (unsigned bits = std::bit_ceil(std::max(lane.bits(), 8U)); lanes == vector.lanes() && bits <= 64;
       bits *= 2) {
    if (fillsRegister(bits)) return vector.withIntBits(bits);
  }
  return lane;
}

}  // namespace

Convention::Convention(const TargetSpec& spec)
    : hasAvx_(spec.has(kAvx2)), hasZmm_(spec.name == host().name && __builtin_cpu_supports("avx512f")) {}

Type Convention::carrierOf(Type scalar) const {
  return scalar.bits() == 16 ? ir::kF32 : Type::vector(ir::kI64, 2);
}

Type Convention::partOf(Type vector, const ir::Function& function) const {
  // Most vectors travel alike on every processor, which spares reading the attributes.
  if (const Type narrow = partIn(vector, kXmmBits); narrow == partIn(vector, 2 * kYmmBits)) return narrow;
  const VectorRegisters registers = vectorRegistersOf(function.attrs, hasAvx_);
  Type part = partIn(vector, registers.bits);
  // AVX-512 has a rule of its own for a mask that fills a mask register.
  if (vector == Type::vector(ir::kI1, 64))
    part = registers.hasAvx512Bw ? Type::vector(ir::kI8, registers.bits / 8) : ir::kI1;
  // LLVM happens not to widen these lanes.
  if (vector == Type::vector(Type::integer(4), 64)) part = vector.element();
  if (part.totalBits() > kYmmBits && part.isVector() && !hasZmm_)
    unsupported(cat("passing ", ir::spell(vector), " in a zmm register, which this target lacks"));
  return part;
}

bool Convention::placeResult(std::span<Type> parts, ir::CallConv convention) const {
  u64 integers = 0;
  unsigned vectors = 0;
  unsigned extendeds = 0;
  for (Type& part : parts) {
    if (part.isInt() && !part.isVector()) {
      integers += divideUp(part.bits(), 64);
    } else if (part != kExtended && vectors < vectorResultsFor(part, convention)) {
      ++vectors;
    } else if (part == ir::kF32 || part == ir::kF64 || part == kExtended) {
      part = kExtended;
      ++extendeds;
    } else {
      return false;
    }
  }
  return integers <= kResultRegisters.size() && extendeds <= kExtendedResults;
}

Location ArgumentPlacer::place(Type type, ir::Attributes attributes) {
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
  if (stackedPieces_ == 0 && integers + (isFirst ? 2 : 1) <= kArgumentRegisters.size())
    return {kArgumentRegisters[integers++]};
  if (++stackedPieces_ > 2) integers = kArgumentRegisters.size();
  return onStack(8, isFirst ? 16 : 8);
}

Location ArgumentPlacer::onStack(u32 size, u32 alignment) {
  const u32 offset = alignUp(stackBytes, alignment);
  stackBytes = offset + size;
  stackAlignment = std::max(stackAlignment, alignment);
  return {.offset = offset};
}

Location ResultPlacer::place(Type type) {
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

}  // namespace lockstep::targets::x86
