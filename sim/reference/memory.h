#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sim/reference/lane.h"

namespace lockstep::reference {

/// One byte. A stored address keeps its object in each byte, with the bytes of its offset as the value.
struct Cell {
  u8 value = 0;
  u8 unknown = 0xff;
  Doubt doubt = Doubt::Undef;
  bool poison = false;
  bool written = false;
  u8 part : 4 = 0;  ///< Which byte of an address this is, in memory order, and of how many.
  u8 parts : 4 = 0;
  u16 space = 0;
  ObjectId object = kNoObject;

  static Cell of(u8 value) { return {.value = value, .unknown = 0, .doubt = Doubt::None}; }
};

struct Object {
  /// As `llvm.lifetime.start` and `llvm.lifetime.end` do.
  void setLive(bool isLive);

  enum class Kind : u8 { Variable, Function, External, Buffer, Stack };

  Kind kind = Kind::Stack;
  bool live = true;
  bool isDormant = false;  ///< Dead by its lifetime markers alone, so that a load gives poison.
  bool readOnly = false;
  bool written = false;
  bool holdsArguments = false;  ///< It stands for the variadic arguments of a frame.
  u16 space = 0;
  u32 index = 0;  ///< Of the global, the buffer or that frame.
  u64 size = 0;
  u64 alignment = 1;
  std::vector<Cell> cells;  ///< A variable's are filled at its first use.

  /// A view is a second name for the memory of `base`, with promises of its own, such as a parameter's.
  ObjectId base = kNoObject;
  bool isExclusive = false;  ///< Of a view: `noalias`.
  struct Use {
    ObjectId through = kNoObject;  ///< The exclusive view of the last access, or else the base.
    bool isShared = false;
    bool isWritten = false;
  };
  std::vector<Use> uses;  ///< For each byte, if the object has an exclusive view.
};

class RaceFinder;

/// Objects without addresses. A pointer names its object, so no access strays into another.
class Memory {
 public:
  enum class Access : u8 { Read, Write };

  /// `initialize` fills a global variable's cells, or ends the call if they are out of reach.
  Memory(const ir::DataLayout& data, std::function<void(Object&)> initialize)
      : data_(&data), initialize_(std::move(initialize)), objects_(1) {}

  ObjectId add(Object object);
  ObjectId addView(ObjectId base, bool isExclusive, bool isReadOnly);
  ObjectId baseOf(ObjectId id) const { return objects_[id].base != kNoObject ? objects_[id].base : id; }
  Object& operator[](ObjectId id) { return objects_[id]; }
  const Object& operator[](ObjectId id) const { return objects_[id]; }
  ObjectId count() const { return objects_.size(); }
  /// Gives a variable other contents than its first, until the next `reset`.
  void preset(ObjectId id, std::vector<Cell> cells);
  /// Forgets the objects from `first` on, and what was written to the others.
  void reset(ObjectId first);
  const std::vector<ObjectId>& written() const { return written_; }

  /// Has `races`, if not null, see each access to what work-items share.
  void watch(RaceFinder* races) { races_ = races; }

  /// The bytes at `pointer`, whose type is in `space`. Ends the call unless the access is defined.
  std::span<Cell> access(const Lane& pointer, unsigned space, u64 size, u64 alignment, Access kind);
  /// Ends the call unless so many bytes could be loaded from `pointer`. This is no access.
  void requireDereferenceable(const Lane& pointer, u64 size) const;
  /// Converts a scalar or vector.
  void decode(std::span<const Cell> cells, ir::Type type, std::span<Lane> lanes) const;
  void encode(std::span<const Lane> lanes, std::span<Cell> cells) const;

  /// The lane as a number. Of an address, that leaves the bits that its alignment fixes.
  Lane number(const Lane& lane) const;
  /// Whether the address lies in its object, or with `orEnd` just past it.
  bool inBounds(const Lane& address, bool orEnd) const;
  bool isNeverNull(const Lane& address) const;
  /// Whether an address in one space means the same in the other.
  bool sharesAddresses(const Object& object, unsigned space, unsigned other) const;
  const ir::DataLayout& data() const { return *data_; }

 private:
  Lane decodeScalar(std::span<const Cell> cells) const;
  void encodeScalar(const Lane& lane, std::span<Cell> cells) const;

  const ir::DataLayout* data_;
  std::function<void(Object&)> initialize_;
  std::vector<Object> objects_;
  std::vector<ObjectId> written_;
  std::vector<ObjectId> preset_;
  RaceFinder* races_ = nullptr;
};

/// Whether the cells are the bytes of one address, whole and in order.
bool holdsAddress(std::span<const Cell> cells);
/// Whether GPUs take memory in this address space never to change.
constexpr bool isConstantSpace(unsigned space) { return space == 4 || space == 6; }

}  // namespace lockstep::reference
