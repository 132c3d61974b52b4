#pragma once

#include "sim/wave/lanes.h"
#include "sim/wave/memory.h"
#include "targets/gpu_semantics.h"

namespace lockstep::sim::wave {

/// One instruction's access to a memory.
struct Access {
  u64 address(unsigned lane) const { return (*low)[lane] | (high ? u64{(*high)[lane]} << 32 : 0); }

  const Row* low;
  const Row* high;  ///< Null if the addresses have 32 bits.
  Mask lanes;
  u32 bytes;                   ///< In each lane: 1, 2, or up to four words, with a row for each.
  u32 position = 0;            ///< How many bytes of the instruction's data come before these.
  bool isInterleaved = false;  ///< In private memory where the lanes take turns by words.
};

using targets::AtomicOp;

/// Is told of each access before it is checked and made.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void observe(Memory& memory, const Access& access, Use use) = 0;
  /// A read for the whole wave, by the scalar unit or through the constant cache.
  virtual void observeUniform(Memory& memory, u64 address, u32 bytes) = 0;
};

/// What an access is for.
struct Intent {
  Use use = Use::Read;
  const Row* data = nullptr;  ///< What is stored, or an atomic's first operand.
  AtomicOp update = AtomicOp::Swap;
  bool isSigned = false;
};

/// Decides which lanes of an access take place. The others read zeros and write nothing.
class Guard {
 public:
  virtual ~Guard() = default;
  virtual Mask admit(Memory& memory, const Access& access, const Intent& intent) = 0;
  virtual bool admitUniform(Memory& memory, u64 address, u32 bytes) = 0;
};

/// The unmapped addresses after a stack whose kernel cannot tell how much it needs.
struct StackEnd {
  u64 address = 0;
  u32 size = 0;
  u32 bytesInLane = 0;  ///< Of the stack.
};

/// A wave's only way into a memory. Every access is checked against the allocations, and traps outside them.
class Port {
 public:
  Port() = default;
  /// `isShared` says that other threads use the memory too.
  Port(Memory& memory, bool isShared, Observer* observer, Guard* guard = nullptr)
      : memory_(&memory), observer_(observer), guard_(guard), isShared_(isShared) {}

  void watchStack(const StackEnd& end) { stackEnd_ = end; }

  /// Fills the access's lanes of `to`, which may be the address. Less than a word is extended.
  void load(const Access& access, Row* to, bool isSigned = false) const;
  /// Where lanes meet, the highest wins.
  void store(const Access& access, const Row* from) const;
  /// Runs lane by lane, lowest first. `old` may be null, and so may `second` if it is not used.
  void update(const Access& access, AtomicOp update, const Row* first, const Row* second, Row* old) const;
  void loadUniform(u64 address, std::span<u32> to) const;

 private:
  template <class Visit>
  void forEachAllocation(const Access& access, const Intent& intent, Row* results, Visit visit) const;

  void checkStack(const Access& access) const;

  Memory* memory_ = nullptr;
  Observer* observer_ = nullptr;
  Guard* guard_ = nullptr;
  mutable const Memory::Allocation* lastUniform_ = nullptr;  // Nearly always the arguments.
  StackEnd stackEnd_;
  bool isShared_ = false;
};

}  // namespace lockstep::sim::wave
