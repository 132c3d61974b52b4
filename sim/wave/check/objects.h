#pragma once

#include "sim/wave/check/log.h"
#include "sim/wave/check/races.h"
#include "sim/wave/dispatch.h"

namespace lockstep::sim::wave::check {

/// Something that an access must stay inside: a whole allocation, or a variable within one.
struct Object {
  using Starts = std::array<u64, kLanes>;
  static constexpr u64 kNowhere = u64{1} << 62;

  /// Local and private memory have a shadow for each word. Global memory only knows which bytes are unset.
  bool keepsShadows() const { return isLocal || isPrivate; }
  /// Whether every load from it gives known bits that are no pointer.
  bool isPlain() const { return !keepsShadows() && !holdsTags && allocation->unset.empty(); }

  u64 size = 0;
  /// Null for a variable, which lies wherever the code has declared it: for each wave, in one or more places.
  Memory::Allocation* allocation = nullptr;
  std::vector<std::vector<Starts>> places;
  std::vector<std::vector<Starts>> latest;  ///< By wave and by depth of calls, where it was last declared.
  const VariableDescriptor* descriptor = nullptr;
  const Object* holder = nullptr;  ///< The allocation that those places are in.

  // The rest is of allocations.
  bool isLocal = false;
  bool isPrivate = false;
  bool isArgument = false;  ///< A parameter of the kernel points into it.
  bool hasPadding = false;
  bool holdsTags = false;       ///< It holds the kernel's arguments, or variables' descriptors.
  std::vector<Shadow> shadows;  ///< By word.
  History history;
};

/// The objects of a launch, by number. A buffer or variable gets its object when the launch first comes upon
/// it, so those that the launch leaves alone cost nothing.
class Objects {
 public:
  /// What a pointer's tag says.
  struct Tagged {
    u32 object = kNone;
    bool declares = false;  ///< An access through it only shows where the variable starts.
    bool isStray = false;   ///< One of its indices has left a member or a row.
  };

  /// A variable whose place the compiler has given.
  struct Described {
    i64 address;
    i64 end;
    u32 object;
  };

  Objects(const Dispatch& dispatch, Log& log);

  Object& operator[](u32 number) { return *objects_[number]; }
  u32 count() const { return objects_.size(); }
  u32 numberOf(const Memory& memory, Memory::Allocation& allocation) {
    // The allocation may still have its number from an earlier launch.
    const bool isKnown =
        allocation.object < objects_.size() && objects_[allocation.object]->allocation == &allocation;
    return isKnown ? allocation.object : addAllocation(memory, allocation);
  }
  /// No object if the tag is not exactly one pointer's.
  Tagged decode(u32 tag) const;
  /// The variable of the descriptor at this address, if the launch has come upon it.
  const Object* variableOf(u64 descriptor) const;
  bool isLocal(const Memory& memory) const { return &memory == &local_; }
  /// The shadow of the word that holds the byte at `offset` of an allocation.
  Shadow shadowOf(const Object& holder, u64 offset) {
    return holder.keepsShadows() ? holder.shadows[offset / 4] : globalShadowOf(holder, offset / 4 * 4);
  }
  /// Those that debug information places in local memory, or in each lane's frame, by address.
  std::span<const Described> described(bool isLocal) const { return described_[isLocal ? 1 : 0]; }
  /// Makes local and private memory unwritten.
  void startGroup();

 private:
  u32 add(std::string name, Object object);
  u32 addAllocation(const Memory& memory, Memory::Allocation& allocation);
  void addDescribed(std::span<const isel::LocalVariable> variables, bool isLocal);
  void addInstrumented(u64 address, const VariableDescriptor& descriptor);
  Shadow globalShadowOf(const Object& holder, u64 offset);

  const Dispatch& dispatch_;
  Memory& local_;
  Log& log_;
  std::vector<std::unique_ptr<Object>> objects_;
  std::vector<Object*> ofGroup_;  ///< Those that keep shadows.
  std::map<u64, Shadow> tags_;    ///< Of words in global memory, by address.
  std::array<std::vector<Described>, 2> described_;
};

}  // namespace lockstep::sim::wave::check
