#include "targets/x86/abi.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/opt/folder.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/x86/convention.h"
#include "targets/x86/processors.h"

namespace lockstep::targets::x86 {
namespace {

using ir::Type;
using ir::Value;

constexpr u64 kGuardInControlBlock = 0x28;
constexpr unsigned kExtendedResults = 2;
constexpr unsigned kXmmBits = 128;
constexpr unsigned kYmmBits = 256;

/// A result of this type is returned in a vector register only if it gets one of the first so many.
unsigned vectorResultsFor(Type type, ir::CallConv convention) {
  if (type.isVector() || convention == ir::CallConv::Swift) return 4;
  return type.bits() == 16 || (type.bits() <= 64 && convention == ir::CallConv::Fast) ? 3 : 2;
}

/// As Abi::partOf, with registers of up to `widest` bits.
Type partIn(Type vector, unsigned widest) {
  const Type lane = vector.element();
  const unsigned lanes = std::bit_ceil(vector.lanes());
  const auto fillsRegister = [&](unsigned bits) {
    return lanes * bits >= kXmmBits && lanes * bits <= widest;
  };
  if (lane.isFloat() && lane.bits() == 16 && lanes <= 8) return vector.withLanes(std::max(lanes, 2U));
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

Abi::Abi(const TargetSpec& spec)
    : hasAvx_(spec.has(kAvx2)),
      hasZmm_(spec.linking != ir::Linking::InMemory || __builtin_cpu_supports("avx512f")) {
  hasTailCalls = hasAllConventions = copiesByVal = true;
  resultRegisters = kResultRegisters.size() - 1;
  vaListBytes = 24;
  longDoubleBits = kExtended.bits();
}

/// half, bfloat and fp128 travel in vector registers.
isel::Carrier Abi::carrierOf(Type type) const {
  if (type == Type::floating(16) || type == ir::kBfloat) return {ir::kF32};
  return {type == Type::floating(128) ? Type::vector(ir::kI64, 2) : ir::kVoid};
}

Type Abi::partOf(Type vector, const ir::Function& function) const {
  // Most vectors travel alike on every processor, which spares reading the attributes.
  if (const Type narrow = partIn(vector, kXmmBits); narrow == partIn(vector, 2 * kYmmBits)) return narrow;
  VectorRegisters registers = vectorRegistersOf(function.attrs, hasAvx_);
  // On a processor without zmm registers, no other compiler's code can expect a value there.
  if (!hasZmm_) registers.bits = std::min(registers.bits, kYmmBits);
  Type part = partIn(vector, registers.bits);
  // AVX-512 has a rule of its own for a mask that fills a mask register.
  if (vector == Type::vector(ir::kI1, 64))
    part = registers.hasAvx512Bw ? Type::vector(ir::kI8, registers.bits / 8) : ir::kI1;
  // LLVM happens not to widen these lanes.
  if (vector == Type::vector(Type::integer(4), 64)) part = vector.element();
  return part;
}

bool Abi::placeResult(std::span<Type> parts, ir::Attributes /*attributes*/, ir::CallConv convention) const {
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
  return integers <= (convention == ir::CallConv::Swift ? kResultRegisters.size() : resultRegisters) &&
         extendeds <= kExtendedResults;
}

/// A va_list holds the offsets of the next integer and vector register, the next stack argument, and where
/// the registers were saved.
Value Abi::nextArgument(opt::Folder& f, Value address, Type type, u8 alignLog2) const {
  if (type != Type::integer(128) && (!f.legality().isLegal(type) || type.totalBits() > kXmmBits))
    return isel::Abi::nextArgument(f, address, type, alignLog2);
  const bool isSse = type.isVector() || type.isFloat();
  const u32 size = type.isVector() || type.bits() > 64 ? 16 : 8;
  const opt::Access list{address, 0, 3};
  const Value stacked = f.load(ir::kI64, list.plus(8));
  const Value slot = size == 16 ? f.bitAnd(f.add(stacked, 15), -16) : stacked;
  if (type == kExtended) {
    f.store(f.add(slot, size), list.plus(8));
    return f.load(type, {slot, 0, 3});
  }
  const Value offset = f.load(ir::kI32, list.plus(isSse ? 4 : 0));
  const Value saved = f.load(ir::kI64, list.plus(16));
  const u32 step = isSse ? 16 : size;
  const u32 end = kSavedIntegerBytes + (isSse ? 16 * kVectorArguments : 0);
  const Value inRegister = f.icmp(ir::Cond::Ule, offset, end - step);
  f.store(f.select(inRegister, f.add(offset, step), offset), list.plus(isSse ? 4 : 0));
  f.store(f.select(inRegister, stacked, f.add(slot, size)), list.plus(8));
  return f.load(type, {f.select(inRegister, f.add(saved, f.resize(offset, ir::kI64)), slot), 0, 3});
}

opt::Access Abi::stackGuardOf(opt::Folder& f, const ir::Module& module) const {
  const u8 segment = module.flag("stack-protector-guard-reg") == "gs" ? ir::kGsSpace : ir::kFsSpace;
  const u64 offset = ir::numberIn(module.flag("stack-protector-guard-offset"), kGuardInControlBlock);
  return {f.constant(ir::kI64, offset), 0, 3, segment};
}

/// Microsoft's __ptr32, which LLVM has on any x86.
void Abi::checkAddressSpace(unsigned space, const ir::Module& /*module*/) const {
  if (space == 270 || space == 271) unsupported(cat("the address space ", space));
}

}  // namespace lockstep::targets::x86
