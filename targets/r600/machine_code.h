#pragma once

#include "isel/image/emission.h"
#include "targets/r600/instruction.h"
#include "targets/r600/object_format.h"

/// What selection and the finishing passes agree on. A register unit is one channel of one register.
namespace lockstep::targets::r600 {

using MachineOperand = isel::Operand;

constexpr isel::PhysReg unit(unsigned gpr, unsigned channel) { return gpr * kChannels + channel; }

inline constexpr isel::PhysReg kLocalIds = unit(0, 0);
inline constexpr isel::PhysReg kGroupIds = unit(1, 0);
/// A plain function finds the offset of the implicit arguments here.
inline constexpr isel::PhysReg kImplicitOffset = unit(1, 3);
// The allocator leaves two registers alone. A store's index and data must start at a first channel.
inline constexpr isel::PhysReg kStoreIndex = unit(2, 0);
inline constexpr isel::PhysReg kFrameBytes = unit(2, 1);  ///< The work-item's frame, as a global address.
inline constexpr isel::PhysReg kFrameWords = unit(2, 2);
inline constexpr isel::PhysReg kLaneNumber = unit(2, 3);  ///< Among those of all the hardware's waves.
inline constexpr isel::PhysReg kStoreData = unit(3, 0);
inline constexpr isel::PhysReg kFirstArgument = unit(4, 0);
/// The last four registers are the hardware's clause temporaries.
inline constexpr isel::PhysReg kUnitCount = unit(kGprs - 4, 0);

inline constexpr unsigned kArgumentUnits = 32;
inline constexpr u32 kFrameAlignment = 16;
inline constexpr u32 kMaxFetchOffset = 0xffff;
/// The start of a kernel's arguments is read straight from the constant cache.
inline constexpr u32 kCachedArgumentBytes = 512;

/// A source is a register, a number, a global, a slot's offset in the frame, or a cached argument (Incoming).
enum MachineOpcode : u8 {
  kLoad = isel::kFirstTargetOpcode,  ///< results, register or Slot, offset, Buffer; aux: a FetchOp
  kStore,                            ///< address or Slot, one, two or four words
  kAtomic,                           ///< result or nothing, address, data, what is expected; aux: a ControlOp
  kStoreField,                       ///< address, data, its first bit in the word, its mask
  kBranch,  ///< a, b, two blocks; aux: the Opcode that holds to enter an if, or to leave a loop
  kReturn,
  kFirstAlu,  ///< The result, if any, then the sources. aux: a bit for each that is negated, and three more
              ///< for absolute values.
};
constexpr u16 machineOpcode(Opcode opcode) { return kFirstAlu + static_cast<u8>(opcode); }

struct FunctionInfo {
  bool isKernel = false;
  bool usesAtomics = false;
  isel::KernelInfo kernel;  ///< But for its registers and its private memory.
  u32 incomingBytes = 0;    ///< The arguments with which a function's frame starts.
};

/// Turns an allocated function into clauses, and writes them.
void finish(const isel::MachineFunction& machine, const FunctionInfo& info, isel::Emission& emission);

}  // namespace lockstep::targets::r600
