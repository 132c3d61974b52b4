#include "sim/reference/memory.h"

#include "jit/support/strings.h"
#include "sim/reference/arithmetic.h"
#include "sim/reference/races.h"

namespace lockstep::reference {
namespace {

constexpr unsigned kMaxAddressBytes = 8;

/// Generic, global and constant.
bool isFlatSpace(unsigned space) { return space == 0 || space == 1 || space == 4; }

void noteUses(std::span<Object::Use> uses, ObjectId through, bool writes) {
  for (Object::Use& use : uses) {
    use = {through, use.isShared || (use.through != kNoObject && use.through != through),
           use.isWritten || writes};
    if (use.isShared && use.isWritten)
      undefinedBehaviour(
          "memory that changes is accessed through a noalias parameter and through another pointer");
  }
}

}  // namespace

bool holdsAddress(std::span<const Cell> cells) {
  const Cell& first = cells[0];
  if (first.object == kNoObject) return false;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    if (cell.object != first.object || cell.space != first.space) return false;
    if (cell.part != i || cell.parts != cells.size()) return false;
  }
  return true;
}

void Object::setLive(bool isLive) {
  live = isLive;
  isDormant = !isLive;
  std::ranges::fill(cells, Cell{.poison = !isLive});
}

ObjectId Memory::add(Object object) {
  objects_.push_back(std::move(object));
  return objects_.size() - 1;
}

ObjectId Memory::addView(ObjectId base, bool isExclusive, bool isReadOnly) {
  Object& object = objects_[base];
  if (isExclusive) object.uses.resize(object.size);
  return add({.kind = object.kind,
              .readOnly = isReadOnly,
              .space = object.space,
              .index = object.index,
              .size = object.size,
              .alignment = object.alignment,
              .base = base,
              .isExclusive = isExclusive});
}

void Memory::preset(ObjectId id, std::vector<Cell> cells) {
  objects_[id].cells = std::move(cells);
  preset_.push_back(id);
}

void Memory::reset(ObjectId first) {
  for (const ObjectId id : preset_) objects_[id].cells.clear();
  preset_.clear();
  for (const ObjectId id : written_) {
    objects_[id].written = false;
    objects_[id].cells.clear();
  }
  written_.clear();
  objects_.resize(first);
}

std::span<Cell> Memory::access(const Lane& pointer, unsigned space, u64 size, u64 alignment, Access kind) {
  const std::string_view what = kind == Access::Read ? "a load" : "a store";
  // On x86 such a pointer is an offset from a register that only the system knows.
  if (ir::isSegment(ir::loweredSpace(space))) notSupported(cat("the address space ", space));
  if (pointer.object == kNoObject) {
    const bool isNull = definite(pointer, "an accessed address").isZero();
    undefinedBehaviour(cat(what, isNull ? " through a null pointer" : " through a pointer to no object"));
  }
  const Object& view = objects_[pointer.object];
  const ObjectId id = baseOf(pointer.object);
  Object& object = objects_[id];
  if (object.kind == Object::Kind::Function) undefinedBehaviour(cat(what, " touches a function's code"));
  const bool isGlobal = object.kind == Object::Kind::Variable || object.kind == Object::Kind::External;
  if (isGlobal && object.cells.empty()) initialize_(object);
  if (!object.live && (!object.isDormant || kind != Access::Read))
    undefinedBehaviour(cat(what, " touches a stack object outside its lifetime"));
  if (!sharesAddresses(object, pointer.space, space))
    undefinedBehaviour(cat(what, " uses the wrong address space"));

  const u64 offset = pointer.bits.low();
  if (offset > object.size || size > object.size - offset) {
    undefinedBehaviour(cat(what, " of ", size, " bytes at offset ", signExtend(offset, pointer.width()),
                           " is out of the bounds of an object of ", object.size, " bytes"));
  }
  if (alignment > object.alignment || offset % alignment != 0) {
    undefinedBehaviour(cat(what, " is not aligned to ", alignment, " bytes"));
  }
  if (races_ && object.kind != Object::Kind::Stack && !object.readOnly)
    races_->note(id, offset, size, kind == Access::Write);
  if (!object.uses.empty())
    noteUses(std::span(object.uses).subspan(offset, size), view.isExclusive ? pointer.object : id,
             kind == Access::Write);
  const std::span<Cell> cells = std::span(object.cells).subspan(offset, size);
  if (kind == Access::Write) {
    if (view.readOnly || isConstantSpace(space)) undefinedBehaviour("a store to constant memory");
    if (object.kind != Object::Kind::Stack && !object.written) written_.push_back(id);
    object.written = true;
  } else if (isConstantSpace(space) && object.written) {
    undefinedBehaviour("a load from constant memory that has changed");
  }
  return cells;
}

void Memory::requireDereferenceable(const Lane& pointer, u64 size) const {
  if (pointer.object == kNoObject) definite(pointer, "a dereferenceable pointer");
  const Object& object = objects_[pointer.object];
  // The size of what another module defines is not known.
  if (object.kind == Object::Kind::External) return;
  const u64 offset = pointer.bits.low();
  if (!(object.live || object.isDormant) || offset > object.size || size > object.size - offset)
    undefinedBehaviour(cat("a pointer is not dereferenceable for ", size, " bytes"));
}

Lane Memory::decodeScalar(std::span<const Cell> cells) const {
  const unsigned size = cells.size();
  const bool isAddress = holdsAddress(cells);
  std::array<u64, ir::kMaxIntegerBits / 64> bits;
  std::array<u64, ir::kMaxIntegerBits / 64> unknown;
  const u64 words = divideUp(size, 8);
  std::fill_n(bits.begin(), words, 0);
  std::fill_n(unknown.begin(), words, 0);
  Doubt why = Doubt::None;
  bool poison = false;
  for (unsigned i = 0; i < size; ++i) {
    const Cell& cell = cells[data_->bigEndian() ? size - 1 - i : i];
    const bool isFragment = cell.object != kNoObject && !isAddress;
    bits[i / 8] |= u64{cell.value} << (i % 8 * 8);
    unknown[i / 8] |= (isFragment ? u64{0xff} : cell.unknown) << (i % 8 * 8);
    why = worse(why, isFragment ? Doubt::Address : cell.doubt);
    poison |= cell.poison;
  }
  if (poison) return Lane::poisonous(size * 8, why);
  const auto integer = [&](std::span<const u64> from) {
    return words == 1 ? Integer(size * 8, from[0]) : Integer::fromWords(size * 8, from.first(words));
  };
  if (isAddress) return Lane::address(cells[0].object, cells[0].space, integer(bits));
  return why == Doubt::None ? Lane(integer(bits)) : Lane(integer(bits), integer(unknown), why);
}

void Memory::encodeScalar(const Lane& lane, std::span<Cell> cells) const {
  const unsigned size = cells.size();
  if (lane.object != kNoObject && size > kMaxAddressBytes) return encodeScalar(number(lane), cells);
  for (unsigned first = 0; first < size; first += 8) {
    u64 bits = lane.bits.lshr(first * 8).low();
    u64 unknown = lane.unknown.lshr(first * 8).low();
    for (unsigned i = first; i < std::min(size, first + 8); ++i, bits >>= 8, unknown >>= 8) {
      const unsigned at = data_->bigEndian() ? size - 1 - i : i;
      Cell& cell = cells[at];
      cell = {.value = static_cast<u8>(bits),
              .unknown = static_cast<u8>(unknown),
              .poison = lane.poison,
              .written = true,
              .space = lane.space,
              .object = lane.object};
      cell.doubt = cell.unknown != 0 || lane.poison ? lane.doubt : Doubt::None;
      cell.part = at;
      cell.parts = size;
    }
  }
}

void Memory::decode(std::span<const Cell> cells, ir::Type type, std::span<Lane> lanes) const {
  const unsigned width = data_->scalarBits(type);
  if (width % 8 == 0) {
    for (std::size_t i = 0; i < lanes.size(); ++i)
      lanes[i] = decodeScalar(cells.subspan(i * width / 8, width / 8));
    return;
  }
  // The lanes are packed into one integer, whose top byte may have spare bits.
  std::vector<Lane> bytes;
  for (const Cell& cell : cells) bytes.push_back(number(decodeScalar({&cell, 1})));
  const unsigned total = width * lanes.size();
  Lane& top = data_->bigEndian() ? bytes.front() : bytes.back();
  const unsigned used = total - 8 * (cells.size() - 1);
  const Integer spare = top.largest().lshr(used);
  const bool leftByStore = top.doubt != Doubt::None && top.bits.lshr(used).isZero() &&
                           top.unknown.lshr(used) == Integer::ones(8).lshr(used) &&
                           (top.doubt != Doubt::Padding || top.unknown.zext(used).isZero());
  if (!spare.isZero() && !leftByStore) {
    // The language leaves this load undefined, since no store of its type can have made these bytes.
    std::ranges::fill(lanes, Lane::poisonous(width));
    return;
  }
  std::vector<Lane> bits(cells.size() * 8);
  regroup(bytes, bits, 1, data_->bigEndian());
  regroup(std::span(bits).subspan(data_->bigEndian() ? bits.size() - total : 0, total), lanes, width,
          data_->bigEndian());
}

void Memory::encode(std::span<const Lane> lanes, std::span<Cell> cells) const {
  const unsigned width = lanes[0].width();
  if (width % 8 == 0) {
    for (std::size_t i = 0; i < lanes.size(); ++i)
      encodeScalar(lanes[i], cells.subspan(i * width / 8, width / 8));
    return;
  }
  std::vector<Lane> numbers;
  for (const Lane& lane : lanes) numbers.push_back(number(lane));
  const unsigned total = width * lanes.size();
  std::vector<Lane> bits(cells.size() * 8, Lane::anything(1, Doubt::Padding));
  regroup(numbers, std::span(bits).subspan(data_->bigEndian() ? bits.size() - total : 0, total), 1,
          data_->bigEndian());
  std::vector<Lane> bytes(cells.size());
  regroup(bits, bytes, 8, data_->bigEndian());
  // Poison does not depend on the spare bits beside it.
  for (Lane& byte : bytes)
    byte.doubt = byte.poison && byte.doubt == Doubt::Padding ? Doubt::None : byte.doubt;
  encode(bytes, cells);
}

Lane Memory::number(const Lane& lane) const {
  if (lane.object == kNoObject) return lane;
  const unsigned alignedBits = floorLog2(objects_[lane.object].alignment);
  return {lane.bits, Integer::ones(lane.width()).shl(alignedBits), Doubt::Address};
}

bool Memory::inBounds(const Lane& address, bool orEnd) const {
  return address.width() >= data_->pointerBits(address.space) &&
         address.bits.clamped() < objects_[address.object].size + (orEnd ? 1 : 0);
}

bool Memory::isNeverNull(const Lane& address) const {
  const Object& object = objects_[address.object];
  return object.kind != Object::Kind::External && isFlatSpace(address.space) && inBounds(address, true);
}

bool Memory::sharesAddresses(const Object& object, unsigned space, unsigned other) const {
  return space == other || (object.kind != Object::Kind::Stack && isFlatSpace(object.space) &&
                            isFlatSpace(space) && isFlatSpace(other));
}

}  // namespace lockstep::reference
