#pragma once

#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

/// What the checks know of one variable in instrumented code.
///
/// The image has two words of zero at `symbol`, and the checks give each word a tag when it is loaded. To
/// declare the variable, the code reads a byte at its address plus the first word. All other accesses add
/// the second word to the address, and so carry the variable's tag.
struct VariableDescriptor {
  static constexpr u64 kBytes = 8;

  std::string symbol;
  std::string name;           ///< As the source has it.
  u64 size = 0;               ///< 0 for the local memory whose size the launch gives.
  std::vector<bool> padding;  ///< For each byte of an element. Empty if it has none.
  bool isUndef = false;       ///< It is no variable: the code loads its words in place of `undef`.
  bool isStray = false;   ///< Nor is this: its word is added to an address whose index has left its array.
  bool isStatic = false;  ///< It is in local or global memory.
  bool isAlias = false;   ///< It only tells the debugger where something lies that is set already.
};

/// Something that the source says and machine code would lose. The code stores an operand to the marker's
/// word.
struct Marker {
  enum class Kind : u8 {
    Release,  ///< A fence, or the ordering of the atomic that follows.
    Acquire,  ///< The same, for the atomic before.
    WaveBarrier,
    BarrierFlags,  ///< OpenCL's, for the next barrier.
    Volatile,      ///< For these three, the operand is the address of the next access.
    Atomic,
    Alignment,      ///< It must be a multiple of `limit`.
    CopyArguments,  ///< A hash of those of an asynchronous copy.
    CopyStart,      ///< The operand is its event.
    CopyEnd,
    CopyWait,  ///< For an event, or for all if that is 0.
  };

  Kind kind = Kind::Release;
  bool isWithinGroup = false;  ///< The scope of a release, an acquire or an atomic.
  bool needsAcquire = false;   ///< Of a release.
  bool writes = false;         ///< These two are of the access that follows.
  u32 bytes = 0;
  u64 limit = 0;
};

/// The data that travels beside an instrumented image.
struct Instrumentation {
  std::vector<VariableDescriptor> variables;
  std::string markerSymbol;  ///< It has a word for each marker.
  std::vector<Marker> markers;
  bool showsOrder = false;  ///< Every fence has its marker, so races can follow the source's rules.
};

}  // namespace lockstep::sim::wave
