#include "isel/lower/memory_intrinsics.h"

#include <algorithm>

#include "isel/legalise/library_calls.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

/// The most loads or stores that a memcpy, memmove or memset of known size turns into.
constexpr u64 kMaxInlineChunks = 8;

/// For a target that keeps masked access to a vector of this class. There it takes the address, a mask of
/// wide lanes and for a store the data, and a load gives zero in the lanes that are off.
Value maskWholeVectors(Folder& f, const Inst& inst, Value address, Value mask, Value data) {
  const Type type = f.typeOf(data);
  const unsigned step = std::min(type.lanes(), f.legality().vectorBits / type.bits());
  const Value wide = f.resize(mask, type.withIntBits(type.bits()), true);
  Values pieces;
  for (unsigned first = 0; first < type.lanes(); first += step) {
    Values operands{f.add(address, first * type.bits() / 8), f.slice(wide, first, step)};
    if (inst.type.isVoid()) operands.push_back(f.slice(data, first, step));
    pieces.push_back(f.keepList(
        {.op = Op::Intrinsic, .type = inst.type.isVoid() ? ir::kVoid : type.withLanes(step), .imm = inst.imm},
        operands));
  }
  if (inst.type.isVoid()) return ir::kNoValue;
  for (; pieces.size() > 1; pieces.resize(pieces.size() / 2)) {
    for (std::size_t i = 0; i < pieces.size(); i += 2) pieces[i / 2] = f.concat(pieces[i], pieces[i + 1]);
  }
  return f.isZero(data) ? pieces[0] : f.select(mask, pieces[0], data);
}

void transferInLoop(Folder& f, ir::Intrinsic id, const Access& to, const Access& from, Value size) {
  ir::Builder& builder = f.builder();
  const u8 unitLog2 = std::min<int>({to.alignLog2, from.alignLog2, std::countr_one(f.facts(size).zeros), 2});
  const Type unit = Type::integer(8 << unitLog2);
  const Value bytes = f.resize(size, ir::kI32);
  Value first = f.constant(ir::kI32, 0);
  Value end = bytes;
  Value step = f.constant(ir::kI32, 1 << unitLog2);
  // A generic pointer can overlap one of any space, so the two are ordered as generic ones.
  const bool hasGeneric = environmentOf(f).hasSeparateMemories && (to.space == 0 || from.space == 0);
  const auto ordered = [&](const Access& access) {
    if (!hasGeneric || access.space == 0) return access.address;
    return f.emit({.op = Op::AddrSpaceCast,
                   .type = f.legality().addressType(),
                   .args = {access.address},
                   .imm = access.space});
  };
  if (id == ir::Intrinsic::Memmove && (hasGeneric || f.typeOf(to.address) == f.typeOf(from.address))) {
    const Value destination = ordered(to);
    const Value backwards = f.icmp(Cond::Ugt, destination, ordered(from));
    first = f.select(backwards, f.sub(bytes, step), first);
    end = f.select(backwards, f.neg(step), end);
    step = f.select(backwards, f.neg(step), step);
  }
  Value data =
      id == ir::Intrinsic::Memset ? f.mul(f.resize(from.address, unit), ~u64{0} / 255) : ir::kNoValue;

  const BlockId before = builder.currentBlock();
  const BlockId loop = builder.addBlock();
  const BlockId after = builder.addBlock();
  builder.condBr(f.icmp(Cond::Ne, bytes, 0), loop, after);
  builder.setBlock(loop);
  const Value offset = f.phi(ir::kI32);
  const auto advanced = [&](Access access) {
    access.address = f.add(access.address, f.resize(offset, f.typeOf(access.address)));
    access.alignLog2 = unitLog2;
    return access;
  };
  if (data == ir::kNoValue) data = f.load(unit, advanced(from));
  f.store(data, advanced(to));
  const Value next = f.add(offset, step);
  builder.condBr(f.icmp(Cond::Ne, next, end), loop, after);
  builder.setIncoming(offset, std::array{first, next}, std::array{before, loop});
  builder.setBlock(after);
}

}  // namespace

/// Needs no branches: a lane that is off reads or writes a spare slot instead.
Value lowerMasked(Context& c, const Inst& inst, const Values& arguments) {
  Folder& f = c.folder();
  const bool loads = !inst.type.isVoid();
  const std::size_t first = loads ? 0 : 1;
  const Value data = arguments[loads ? 3 : 0];
  const Type type = f.typeOf(data);
  const u64 alignment = std::max<u64>(f.facts(arguments[first + 1]).ones, 1);
  const Access start = c.accessThrough(c.source().arguments(inst)[first], floorLog2(alignment), 0);
  const bool isScattered = f.typeOf(start.address).isVector();
  if (!type.isVector() || type.bits() % 8 != 0 || (start.space != 0 && c.environment.hasSeparateMemories) ||
      ir::isSegment(start.space) || (isScattered && f.typeOf(start.address).lanes() != type.lanes())) {
    unsupported(cat("llvm.", info(intrinsicOf(inst)).spelling, " on ", ir::spell(type)));
  }
  if (!isScattered && f.legality().keeps(Op::Intrinsic, type) && isPowerOfTwo(type.lanes()) &&
      type.totalBits() >= 128) {
    return maskWholeVectors(f, inst, start.address, arguments[first + 2], data);
  }
  const u64 size = type.bits() / 8;
  const u8 alignLog2 =
      std::min({start.alignLog2, static_cast<u8>(std::countr_zero(size)), f.legality().stackAlignLog2});
  const Value spare = f.addSlot({size, alignLog2});
  Values lanes(type.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    const Value isOn = f.extract(arguments[first + 2], lane);
    const Value address = isScattered ? f.extract(start.address, lane) : f.add(start.address, lane * size);
    const Access access{f.select(isOn, address, spare), 0, alignLog2};
    const Value given = f.extract(data, lane);
    lanes[lane] = loads ? f.select(isOn, f.load(type.element(), access), given) : f.store(given, access);
  }
  return loads ? f.vector(type, lanes) : ir::kNoValue;
}

/// As for those, and each lane that is on moves the address along. A vector is compressed in a slot.
Value lowerCompressed(Context& c, const Inst& inst, const Values& arguments) {
  Folder& f = c.folder();
  const ir::Intrinsic id = intrinsicOf(inst);
  const bool loads = id == ir::Intrinsic::ExpandLoad;
  const bool staysInRegisters = id == ir::Intrinsic::VectorCompress;
  const Value data = arguments[loads ? 2 : 0];
  const Value mask = arguments[id == ir::Intrinsic::CompressStore ? 2 : 1];
  const Type type = f.typeOf(data);
  const u64 size = type.bits() / 8;
  const Access start = staysInRegisters ? Access{f.addSlot({size * type.lanes(), 2}), 0, 2}
                                        : c.accessThrough(c.source().arguments(inst)[loads ? 0 : 1], 0, 0);
  if (!type.isVector() || type.bits() < 8 || !isPowerOfTwo(type.bits()) ||
      (start.space != 0 && c.environment.hasSeparateMemories) || ir::isSegment(start.space))
    unsupported(cat("llvm.", info(id).spelling, " on ", ir::spell(type)));
  if (staysInRegisters) f.store(arguments[2], start);
  const Value spare = f.addSlot({size, 0});
  Value address = start.address;
  Values lanes(type.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    const Value isOn = f.extract(mask, lane);
    const Access access{f.select(isOn, address, spare)};
    const Value given = f.extract(data, lane);
    lanes[lane] = loads ? f.select(isOn, f.load(type.element(), access), given) : f.store(given, access);
    address = f.add(address, f.mul(f.resize(isOn, f.typeOf(address)), size));
  }
  return loads ? f.vector(type, lanes) : staysInRegisters ? f.load(type, start) : ir::kNoValue;
}

void lowerMemoryIntrinsic(Context& c, const Inst& inst) {
  Folder& f = c.folder();
  const std::span<const Value> arguments = c.source().arguments(inst);
  const u16 flags = f.isZero(c.get(arguments[3])) ? 0 : ir::kVolatile;
  const auto operand = [&](std::size_t i) {
    const u8 alignLog2 = inst.has(ir::kHasAttributes) ? c.source().attributes(inst)[i + 1].alignLog2 : 0;
    return c.accessThrough(arguments[i], alignLog2 == ir::kNaturalAlign ? 0 : alignLog2, flags);
  };
  const Access to = operand(0);
  const Access from =
      intrinsicOf(inst) == ir::Intrinsic::Memset ? Access{c.get(arguments[1]), 0, to.alignLog2} : operand(1);
  transfer(f, intrinsicOf(inst), to, from, c.get(arguments[2]));
}

void transfer(Folder& f, ir::Intrinsic id, const Access& to, const Access& from, Value size) {
  const Legality& legality = f.legality();
  const bool isSet = id == ir::Intrinsic::Memset;
  u64 chunk = std::max(legality.registerBits, legality.vectorBits) / 8;
  if (const u8 alignLog2 = std::min(to.alignLog2, from.alignLog2); alignLog2 < legality.sufficientAlignLog2) {
    chunk = std::min(chunk, u64{1} << alignLog2);
  }
  const u64 bytes = isSmallConstant(f.def(size)) ? f.facts(size).ones : ~u64{0};
  if (bytes > kMaxInlineChunks * chunk) {
    if (environmentOf(f).hasSeparateMemories || ir::isSegment(to.space) || ir::isSegment(from.space))
      return transferInLoop(f, id, to, from, size);
    if (environmentOf(f).cLibrary != CLibrary::Whole) {
      const Value end = f.add(to.address, f.resize(size, f.typeOf(to.address)));
      callRoutine(f, library::support(cat("bytes.", info(id).spelling)), ir::kVoid,
                  std::array{to.address, from.address, end});
      return;
    }
    callRoutine(f, library::support(info(id).spelling), ir::kVoid,
                std::array{to.address, from.address, f.resize(size, ir::kI64)});
    return;
  }

  std::vector<std::pair<Value, u64>> pending;
  for (u64 offset = 0; offset < bytes; offset += chunk) {
    // Where alignment is no concern, one access that overlaps the last can finish the job.
    if (const u64 rest = bytes - offset; rest < chunk) {
      const bool overlaps = legality.sufficientAlignLog2 == 0 && offset != 0;
      chunk = overlaps ? std::bit_ceil(rest) : std::bit_floor(rest);
      offset = std::min(offset, bytes - chunk);
    }
    const Type type =
        chunk * 8 > legality.registerBits ? Type::vector(ir::kI8, chunk) : Type::integer(chunk * 8);
    const Value data = !isSet            ? f.load(type, from.plus(offset))
                       : type.isVector() ? f.splat(type, from.address)
                                         : f.mul(f.resize(from.address, type), ~u64{0} / 255);
    if (id == ir::Intrinsic::Memmove) {
      pending.emplace_back(data, offset);
    } else {
      f.store(data, to.plus(offset));
    }
  }
  for (const auto& [data, offset] : pending) f.store(data, to.plus(offset));
}

}  // namespace lockstep::isel::lower
