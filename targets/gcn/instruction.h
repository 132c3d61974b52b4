#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "jit/support/bits.h"

namespace lockstep::targets::gcn {

/// 1 to kGenerations.
using Generation = u8;
inline constexpr Generation kGenerations = 3;

enum class Opcode : u16 {
#define ROW(name, ...) name,
#include "targets/gcn/instructions.def"
#undef ROW
};

enum class Format : u8 { None, Sop1, Sop2, Sopk, Sopc, Sopp, Smem, Vop1, Vop2, Vopc, Vop3, Mubuf, Flat, Ds };
constexpr bool isScalarAlu(Format format) { return format >= Format::Sop1 && format <= Format::Sopc; }
constexpr bool isVectorAlu(Format format) { return format >= Format::Vop1 && format <= Format::Vop3; }
constexpr bool isVectorMemory(Format format) { return format >= Format::Mubuf; }

enum Trait : u16 {
  kWritesScc = 1 << 0,
  kReadsScc = 1 << 1,
  kWritesExec = 1 << 2,
  kReadsM0 = 1 << 3,
  kReadsResult = 1 << 4,
  kBranch = 1 << 5,       ///< `offset` counts words from the next instruction.
  kImmediate = 1 << 6,    ///< A SOPP whose `offset` is an operand.
  kOneEncoding = 1 << 7,  ///< A vector operation without a choice of encodings.
  kRenamedU32 = 1 << 8,   ///< From GCN 3 on, the mnemonic ends in u32.
  kAtomic = 1 << 9,
  kTwoOffsets = 1 << 10,
  kReadsVcc = 1 << 11,          ///< Without naming it.
  kHardwareRegister = 1 << 12,  ///< `offset` is a HardwareField.
};

constexpr bool isFloat(char letter) { return letter >= 'd' && letter <= 'f'; }

struct Placement {
  Format format = Format::None;
  u16 code = 0;
};

/// What instructions.def says of an instruction.
struct Row {
  bool has(Trait trait) const { return (traits & trait) != 0; }
  Placement on(Generation generation) const { return placements[generation - 1]; }

  std::string_view mnemonic;
  char result;  ///< The signature's letters, or 0.
  bool writesMask;
  std::array<char, 3> sources;
  std::array<Placement, kGenerations> placements;
  u16 traits;
};

std::span<const Row> rows();
inline const Row& rowOf(Opcode opcode) { return rows()[static_cast<u16>(opcode)]; }

/// A register or constant, by the nine-bit number that the hardware gives it.
using Operand = u16;
inline constexpr Operand kScalarRegisters = 104;
inline constexpr Operand kVcc = 106;
inline constexpr Operand kM0 = 124;
inline constexpr Operand kExec = 126;
inline constexpr Operand kZero = 128;
inline constexpr Operand kLiteral = 255;
inline constexpr Operand kV0 = 256;
inline constexpr Operand kOperandCount = 512;
inline constexpr Operand kAbsent = 0xffff;

constexpr bool isVgpr(Operand operand) { return operand >= kV0 && operand != kAbsent; }
/// Also vcc, m0 and exec.
constexpr bool isSgpr(Operand operand) { return operand < kZero; }
/// A small integer as an operand that needs no literal.
constexpr Operand inlineInteger(int value) { return value >= 0 ? kZero + value : 192 - value; }
constexpr bool isInlineInteger(i64 value) { return value >= -16 && value <= 64; }
/// The inline constant with these 32 bits, or else kLiteral.
Operand constantOperand(u32 bits, Generation generation);
/// The bits of an inline constant in an operand of `bits` bits. Nothing if it is not one.
std::optional<u64> inlineValue(Operand operand, unsigned bits, Generation generation);

/// The encodings of a VOP1, VOP2 or VOPC operation.
enum class Encoding : u8 { Native, Vop3, Sdwa, Dpp };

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
  /// Below RowShiftLeft, two bits for each lane of a quad. The three row moves add their distance.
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
  };
  bool operator==(const Dpp&) const = default;

  u16 control = 0;
  u8 rowMask = 0;
  u8 bankMask = 0;
  bool zeroesUnbound = false;  ///< A lane without a source reads 0, and else is not written.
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

struct Instruction {
  bool operator==(const Instruction&) const = default;

  Opcode opcode = Opcode::s_nop;
  Operand result = kAbsent;
  std::array<Operand, 4> sources{kAbsent, kAbsent, kAbsent, kAbsent};
  Operand maskResult = kAbsent;  ///< Of a compare or a carry.
  u32 literal = 0;
  /// The 16 bits of SOPK and SOPP, or a memory offset in bytes. With kTwoOffsets: two of a byte each.
  u32 offset = 0;
  Encoding encoding = Encoding::Native;
  std::array<bool, 3> absolute{};
  std::array<bool, 3> negate{};
  bool clamp = false;
  bool offen = false;
  bool idxen = false;
  bool addr64 = false;
  bool glc = false;
  bool slc = false;
  Sdwa sdwa;
  OutputScale omod = OutputScale::One;
  Dpp dpp;
};

/// How many registers each operand has; 0 where there is none.
struct Widths {
  u8 result = 0;
  u8 maskResult = 0;
  std::array<u8, 4> sources{};
};
Widths widthsOf(const Instruction& instruction, Generation generation);

/// The operand of s_waitcnt: how many operations of each kind may stay outstanding.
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

  std::array<u8, 8> bytes{};
  u8 size = 0;
};

/// The instruction must exist on the generation, and its operands must suit its encoding.
Encoded encode(const Instruction& instruction, Generation generation);

struct Decoded {
  Instruction instruction;
  u8 size = 0;
};

/// The instruction at the start of `bytes`. Nothing if any of its bits is beyond the table.
std::optional<Decoded> decode(std::span<const u8> bytes, Generation generation);

/// Appends llvm-mc's syntax. `symbol`, if given, stands for the literal or the branch offset.
void print(std::string& out, const Instruction& instruction, Generation generation,
           std::string_view symbol = {});

}  // namespace lockstep::targets::gcn
