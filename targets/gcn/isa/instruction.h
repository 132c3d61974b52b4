#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "targets/gcn/isa/instruction_set.h"

namespace lockstep::targets::gcn {

/// The inline constant with these 32 bits, or else kLiteral.
Operand constantOperand(u32 bits, const InstructionSet& isa);
/// The bits of an inline constant in an operand of `bits` bits. Nothing if it is not one.
std::optional<u64> inlineValue(Operand operand, unsigned bits, const InstructionSet& isa);

/// The encodings of a vector operation. LongDpp adds DPP to VOP3 or VOP3P.
enum class Encoding : u8 { Native, Vop3, Sdwa, Dpp, LongDpp, Dual };
constexpr bool hasDpp(Encoding encoding) {
  return encoding == Encoding::Dpp || encoding == Encoding::LongDpp;
}
/// Whether a further word modifies the operands.
constexpr bool hasModifierWord(Encoding encoding) { return encoding == Encoding::Sdwa || hasDpp(encoding); }

/// Sub-dword addressing: which part of each register an operation sees.
struct Sdwa {
  enum Part : u8 { Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword };
  enum Unused : u8 { Pad, SignExtend, Preserve };
  bool operator==(const Sdwa&) const = default;

  u8 resultPart = 0;
  u8 unused = Pad;
  std::array<u8, 2> sourceParts{};
  std::array<bool, 2> signExtend{};
};

/// Data-parallel primitives: each lane takes its first source from another lane.
struct Dpp {
  /// Below RowShiftLeft, two bits for each lane of a quad. The row moves add their distance or their lane.
  enum Control : u16 {
    RowShiftLeft = 0x100,
    RowShiftRight = 0x110,
    RowRotateRight = 0x120,
    WaveShiftLeft = 0x130,
    WaveRotateLeft = 0x134,
    WaveShiftRight = 0x138,
    WaveRotateRight = 0x13c,
    RowMirror = 0x140,
    RowHalfMirror,
    Broadcast15,
    Broadcast31,
    RowShare = 0x150,
    RowXor = 0x160,
  };
  bool operator==(const Dpp&) const = default;

  u32 control = 0;
  u8 rowMask = 0;
  u8 bankMask = 0;
  bool zeroesUnbound = false;  ///< A lane without a source reads 0, and else is not written.
  bool fetchesInactive = false;
  bool isOfEight = false;  ///< DPP8, where `control` has three bits for each of eight lanes.
};

/// Some bits of a hardware register, as s_getreg and s_setreg name them.
struct HardwareField {
  static constexpr u32 kMode = 1;
  static HardwareField unpack(u32 bits) { return {bits & 63, bits >> 6 & 31, (bits >> 11 & 31) + 1}; }
  u32 pack() const { return id | offset << 6 | (width - 1) << 11; }

  u32 id = kMode;
  u32 offset = 0;
  u32 width = 32;
};

enum class OutputScale : u8 { One, Two, Four, Half };

/// Where memory instructions keep their operands among the sources.
enum MemorySource : u8 { kAddress, kData, kSecondData, kResource = kSecondData, kScalarOffset };

/// Which memory a FLAT instruction reaches. Its scalar address is the source kScalarOffset.
enum class Segment : u8 { Flat, Scratch, Global };

/// Which lanes an MFMA takes A and B from: CBSZ, ABID and BLGP.
struct Broadcast {
  bool operator==(const Broadcast&) const = default;

  u8 size = 0;
  u8 block = 0;
  u8 pattern = 0;
};

/// The second operation of a VOPD instruction.
struct Partner {
  bool operator==(const Partner&) const = default;

  Opcode opcode = Opcode::s_nop;
  Operand result = kAbsent;
  std::array<Operand, 4> sources{kAbsent, kAbsent, kAbsent, kAbsent};
};

/// The bit of `opSel` that is the result's.
inline constexpr u8 kHighResult = 8;

struct Instruction {
  bool operator==(const Instruction&) const = default;
  /// The second operation of a VOPD instruction, on its own.
  Instruction second() const;

  Opcode opcode = Opcode::s_nop;
  Operand result = kAbsent;
  std::array<Operand, 4> sources{kAbsent, kAbsent, kAbsent, kAbsent};
  Operand maskResult = kAbsent;  ///< Of a compare or a carry.
  u32 literal = 0;
  /// The 16 bits of SOPK and SOPP, or a memory offset in bytes. An access to a pair has two, of a byte each.
  u32 offset = 0;
  Encoding encoding = Encoding::Native;
  std::array<bool, 3> absolute{};  ///< In packed arithmetic, these negate the high elements.
  std::array<bool, 3> negate{};
  bool clamp = false;
  bool offen = false;  ///< There is an offset in a vector register, or in SMEM one in each place.
  bool idxen = false;
  bool addr64 = false;
  bool glc = false;  ///< With scopes, this, `slc` and `dlc` are the bits of the hint.
  bool slc = false;
  Sdwa sdwa;
  OutputScale omod = OutputScale::One;
  Dpp dpp;
  bool dlc = false;
  u8 scope = 0;
  bool toLocal = false;  ///< As kLoadsToLocal.
  Segment segment = Segment::Flat;
  u8 opSel = 0;  ///< A bit for each source that gives its high half, or in VOP3P does so for the low result.
  u8 opSelHigh = 7;  ///< The same for VOP3P's high result.
  u8 lanes = 64;     ///< Of the wave, which decides how wide masks and matrices are.
  Broadcast broadcast;
  Partner partner;
};

inline bool loadsToLocal(const Instruction& instruction) {
  return instruction.toLocal || rowOf(instruction.opcode).has(kLoadsToLocal);
}

/// How many registers each operand has; 0 where there is none.
struct Widths {
  u8 result = 0;
  u8 maskResult = 0;
  std::array<u8, 4> sources{};
};
Widths widthsOf(const Instruction& instruction, const InstructionSet& isa);

/// How many operations of each kind a wait leaves outstanding. kNone stands for any number.
struct Outstanding {
  u32 loads = kNone;
  u32 stores = kNone;
  u32 exports = kNone;
  u32 local = kNone;
  u32 scalar = kNone;
};
Outstanding outstandingAfter(const Instruction& wait, const InstructionSet& isa);

/// The operand of s_waitcnt up to GCN 3: how many operations of each kind may stay outstanding.
struct WaitCounts {
  static WaitCounts unpack(u32 bits) { return {bits & 15, bits >> 4 & 7, bits >> 8 & 15}; }
  u32 pack() const { return vm | exp << 4 | lgkm << 8; }
  bool operator==(const WaitCounts&) const = default;

  u32 vm = 15;
  u32 exp = 7;
  u32 lgkm = 15;
};

struct Encoded {
  std::span<const u8> view() const { return {bytes.data(), size}; }

  std::array<u8, 12> bytes{};
  u8 size = 0;
};

/// The instruction must be in the instruction set, and its operands must suit its encoding.
Encoded encode(const Instruction& instruction, const InstructionSet& isa);

struct Decoded {
  Instruction instruction;
  u8 size = 0;
};

/// The instruction at the start of `bytes`. Nothing if its opcode is unknown, or it sets a field that is not
/// modelled.
std::optional<Decoded> decode(std::span<const u8> bytes, const InstructionSet& isa, u8 lanes = 64);

/// Appends llvm-mc's syntax. `symbol`, if given, stands for the literal or the branch offset.
void print(std::string& out, const Instruction& instruction, const InstructionSet& isa,
           std::string_view symbol = {});

}  // namespace lockstep::targets::gcn
