#pragma once

#include "isel/gpu/call_needs.h"
#include "isel/image/kernel.h"
#include "isel/machine_ir.h"
#include "targets/gcn/isa/instruction.h"
#include "targets/gcn/object_format.h"

/// What selection and the finishing passes agree on.
///
/// A machine instruction lists its result, its mask result and its sources as `Instruction` orders them, with
/// an empty operand for a source that is absent. A register's unit is its operand number. SCC and vcc are
/// never allocated: they carry a value only within the code for one operation, or from one to the next, and
/// nothing that the allocator puts in between touches them.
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
/// The units of a plain function's s4, s8 and s12. Under the bare ABI, the first points to the arguments.
inline constexpr Operand kPacketUnit = 0;
inline constexpr Operand kImplicitUnit = 4;
inline constexpr Operand kGroupIdUnit = 8;
/// A call may change the scalar units below this one.
inline constexpr Operand kFirstKeptUnit = 20;
constexpr bool isKeptVgpr(u32 number) { return number >= 40 && number / 8 % 2 == 1; }

inline constexpr u32 kStackAlignment = 16;
inline constexpr u32 kMaxBufferOffset = 4095;
/// The last word of a descriptor for plain memory.
inline constexpr u32 kPlainBufferFormat = 0xf000;

enum Pseudo : u8 {
  kBranchOnScc = isel::kFirstTargetOpcode,  ///< true block, false block
  kBranchOnMask,                            ///< The same, after the mask of the lanes that take the first.
  kRestoreExec,                             ///< mask. It starts the block after a divergent region.
  kReturn,                                  ///< The results.
  kCall,                                    ///< The callee's two words, then what it takes and gives.
  kSlotAddress,                             ///< result, Slot
  kGlobalAddress,                           ///< two results, Global. It changes SCC.
  kPairConstant,                            ///< result, number
  kFlatDescriptor,                          ///< result: all of memory, for 64-bit addresses.
  kBufferDescriptor,                        ///< result, two words: the same, from that address on.
  kLoadIncoming,                            ///< result, Incoming
  kStoreOutgoing,                           ///< data, offset
  kShiftLanes,                              ///< result, old, source, control, rows, banks, whether it zeroes
  kSetDenormals,                            ///< The two bits of the mode for singles.
  kStackEnd,                                ///< result: the private address after the frame. It changes SCC.
  kFirstInstruction,
};

constexpr u16 machineOpcode(Opcode opcode) { return kFirstInstruction + static_cast<u16>(opcode); }

/// A source in the registers of an earlier one.
inline MachineOperand sameAs(unsigned source) {
  return {.kind = MachineOperand::Kind::Pool, .value = source};
}

/// A machine instruction's `aux` is its `offset`, with these above. The modifiers have a bit for each source.
enum AuxFlag : u32 {
  kAuxGlc = 1 << 23,
  kAuxOffen = 1 << 24,
  kAuxAddr64 = 1 << 25,
  kAuxNegate = 1 << 26,
  kAuxAbsolute = 1 << 29,
};
inline constexpr u32 kAuxValue = kAuxGlc - 1;

/// What selection learns of a function.
///
/// Scratch memory is normally swizzled: the lanes' words interleave, and a private pointer means the same
/// offset in each. If a generic pointer may reach it, each lane gets a contiguous frame instead, so that a
/// private pointer plus the buffer's base is an ordinary global address, even without flat addressing.
struct FunctionInfo {
  /// Whether a private pointer is a register's value plus the slot's offset, rather than a constant.
  bool hasFrameRegister() const { return !isKernel || contiguousFrames; }

  bool isKernel = false;
  bool flushesDenormals = false;
  u32 mode = 0;
  bool contiguousFrames = false;
  bool usesPrivatePointers = false;
  bool usesLocalMemory = false;
  bool hasOwnConvention = false;
  std::array<bool, 3> groupIds{};
  u32 localIds = 1;
  u32 userSgprs = 0;
  u32 incomingBytes = 0;
  isel::CallSummary calls;  ///< But for its registers and its stack.
  isel::KernelInfo kernel;  ///< But for its registers and its private memory.
};

}  // namespace lockstep::targets::gcn
