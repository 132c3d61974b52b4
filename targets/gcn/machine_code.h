#pragma once

#include "isel/machine_ir.h"
#include "targets/gcn/instruction.h"

/// What selection and the finishing passes agree on.
///
/// A machine instruction lists its result, its mask result and its sources as `Instruction` orders them, with
/// an empty operand for a source that is absent. A register's unit is its operand number. SCC and vcc are
/// never allocated: they carry a value only from one instruction to the next, and nothing that the allocator
/// puts in between touches them.
namespace lockstep::targets::gcn {

using MachineOperand = isel::Operand;

enum RegisterClass : u8 { kSgpr, kMask, kDescriptor, kVgpr };

inline constexpr unsigned kAllocatableSgprs = 72;
/// The rest hold spilled scalars, and the frame's address.
inline constexpr unsigned kAllocatableVgprs = 192;
/// Stands for the scratch buffer's descriptor, whose place is chosen after allocation.
inline constexpr Operand kScratchDescriptor = 96;

/// A plain function takes this many values in registers. The next holds the work-item's ids, ten bits each.
inline constexpr unsigned kArgumentVgprs = 31;
inline constexpr unsigned kResultVgprs = 32;
/// The unit of a plain function's s12, where its work-group's ids start.
inline constexpr Operand kGroupIdUnit = 8;
inline constexpr u32 kStackAlignment = 16;
inline constexpr u32 kMaxBufferOffset = 4095;
/// The last word of a descriptor for plain memory.
inline constexpr u32 kPlainBufferFormat = 0xf000;

enum Space : u8 { kGenericSpace = 0, kLocalSpace = 3, kConstantSpace = 4, kPrivateSpace = 5 };

enum RelocationType : u8 {
  kAbs32Low = 1,
  kAbs32High = 2,
  kAbs64 = 3,
  kRel32 = 4,
  kRel64 = 5,
  kAbs32 = 6,
  kRel32Low = 10,
  kRel32High = 11
};

enum Pseudo : u8 {
  kBranchOnScc = isel::kFirstTargetOpcode,  ///< true block, false block
  kBranchOnMask,                            ///< The same, after the mask of the lanes that take the first.
  kRestoreExec,                             ///< mask. It starts the block after a divergent region.
  kReturn,                                  ///< The results.
  kSlotAddress,                             ///< result, Slot
  kFlatDescriptor,                          ///< result: all of memory, for 64-bit addresses.
  kLoadIncoming,                            ///< result, Incoming
  kFirstInstruction,
};

constexpr u16 machineOpcode(Opcode opcode) { return kFirstInstruction + static_cast<u16>(opcode); }

/// A machine instruction's `aux` is its `offset`, or a Global's relocation type, with these above.
enum AuxFlag : u32 { kAuxOffen = 1 << 24, kAuxAddr64 = 1 << 25 };
inline constexpr u32 kAuxValue = (1 << 24) - 1;

/// What selection learns of a function.
///
/// Scratch memory is normally swizzled: the lanes' words interleave, and a private pointer means the same
/// offset in each. If a generic pointer may reach it, each lane gets a contiguous frame instead, so that a
/// private pointer plus the buffer's base is an ordinary global address, even without flat addressing.
struct FunctionInfo {
  /// Whether a private pointer is a register's value plus the slot's offset, rather than a constant.
  bool hasFrameRegister() const { return !isKernel || contiguousFrames; }

  bool isKernel = false;
  bool contiguousFrames = false;
  bool usesPrivatePointers = false;
  bool usesLocalMemory = false;
  std::array<bool, 3> groupIds{};
  u32 localIds = 1;
  u32 localBytes = 0;
  u32 incomingBytes = 0;
};

/// A kernel starts with the address of its arguments in s[0:1].
inline constexpr Operand kUserSgprs = 2;

}  // namespace lockstep::targets::gcn
