#pragma once

#include "sim/wave/check/log.h"
#include "sim/wave/check/races.h"
#include "sim/wave/dispatch.h"

namespace lockstep::sim::wave::check {

/// Something that an access must stay inside: a whole allocation, or a variable within one.
struct Object {
  using Starts = std::array<u64, kLanes>;

  u64 size = 0;
  /// Null for a variable, which lies wherever the code has declared it: for each wave, in one or more places.
  Memory::Allocation* allocation = nullptr;
  std::vector<std::vector<Starts>> places;
  std::string padding;  ///< As in its mark.

  // The rest is of allocations.
  bool isLocal = false;
  bool isPrivate = false;
  bool isArgument = false;  ///< Each pointer into it comes from one of the kernel's parameters.
  bool hasPadding = false;
  std::vector<Shadow> shadows;  ///< By word. Empty if all are plain.
  History history;
};

/// The objects of a launch, by number. The global allocations come first, and then the local ones.
class Objects {
 public:
  /// What a pointer's tag says.
  struct Tagged {
    u32 object = kNone;
    bool declares = false;  ///< An access through it only shows where the variable starts.
  };

  struct Described {
    i64 address;
    i64 end;
    u32 object;
  };

  Objects(WaveMachine& machine, const Dispatch& dispatch, Log& log);

  Object& operator[](u32 number) { return objects_[number]; }
  u32 numberOf(const Memory& memory, const Memory::Allocation& allocation) const;
  /// No object if the tag is not exactly one pointer's.
  Tagged decode(u32 tag) const;
  bool isLocal(const Memory& memory) const { return &memory == &local_; }
  /// Those that debug information places in local memory, or in each lane's frame, by address.
  std::span<const Described> described(bool isLocal) const { return described_[isLocal ? 1 : 0]; }
  /// Makes local and private memory unwritten.
  void startGroup();

 private:
  u32 add(std::string name, Object object);
  void setShadow(u64 address, Shadow shadow);
  void addMarked(std::string_view symbol, u64 address, u64 size, const Dispatch& dispatch);

  Memory& global_;
  Memory& local_;
  Log& log_;
  std::vector<Object> objects_;
  std::array<std::vector<Described>, 2> described_;
};

}  // namespace lockstep::sim::wave::check
