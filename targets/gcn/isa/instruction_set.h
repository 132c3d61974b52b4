#pragma once

#include <initializer_list>
#include <optional>

#include "jit/support/failure.h"
#include "targets/gcn/isa/operand.h"
#include "targets/gcn/isa/operation.h"

namespace lockstep::targets {
struct TargetSpec;
}

namespace lockstep::targets::gcn {

/// The layouts of an instruction's bits, by AMD's names. Smrd counts its offset in words, and Smem in bytes.
enum class Format : u8 {
  None,
  Sop1,
  Sop2,
  Sopk,
  Sopc,
  Sopp,
  Smrd,
  Smem,
  Vop1,
  Vop2,
  Vopc,
  Vop3,
  Mubuf,
  Flat,
  Ds,
  Count
};

/// The part of the hardware that an instruction is issued to. Local memory counts as vector memory.
enum class Unit : u8 { None, ScalarAlu, Control, ScalarMemory, VectorAlu, VectorMemory };

constexpr Unit unitOf(Format format) {
  using enum Format;
  switch (format) {
    case Sop1:
    case Sop2:
    case Sopk:
    case Sopc: return Unit::ScalarAlu;
    case Sopp: return Unit::Control;
    case Smrd:
    case Smem: return Unit::ScalarMemory;
    case Vop1:
    case Vop2:
    case Vopc:
    case Vop3: return Unit::VectorAlu;
    case Mubuf:
    case Flat:
    case Ds: return Unit::VectorMemory;
    case None:
    case Count: break;
  }
  return Unit::None;
}
constexpr bool isScalarAlu(Format format) { return unitOf(format) == Unit::ScalarAlu; }
constexpr bool isScalarMemory(Format format) { return unitOf(format) == Unit::ScalarMemory; }
constexpr bool isVectorAlu(Format format) { return unitOf(format) == Unit::VectorAlu; }
constexpr bool isVectorMemory(Format format) { return unitOf(format) == Unit::VectorMemory; }

/// The fixed high bits of a format's first word, where its opcode lies, and its size in bytes.
struct Envelope {
  Format format;
  u32 prefix;
  u8 prefixBits;
  u8 codeShift;
  u8 codeBits;
  u8 size;
};

/// A format, and an opcode within it.
struct Placement {
  Format format = Format::None;
  u16 code = 0;
};

/// How many instructions must separate two that the hardware does not interlock, or 0 if it does. The first
/// six are from a vector instruction's write of a register to the named use of it.
struct WaitStates {
  u8 sgprToScalarLoad;
  u8 sgprToVectorMemory;
  u8 sgprToLaneSelect;
  u8 vccToDivFmas;
  u8 vgprToDpp;
  u8 execToDpp;
  u8 setregToGetreg;
  u8 setregToSetreg;
  u8 wideStoreToWrite;  ///< From a store of more than two words to a write of its data registers.
};

/// All that differs between the instruction sets. Code asks for an operation or a fact by its name, and never
/// which set it has.
class InstructionSet {
 public:
  struct Mapping {
    Opcode opcode;
    u16 code;
    const char* mnemonic = nullptr;  ///< If it differs from the operation's name.
  };

  /// Adds to the opcode map. A second use of an operation or a code does not compile.
  consteval void add(Format format, std::initializer_list<Mapping> mappings) {
    for (const Mapping& mapping : mappings) {
      Entry& entry = entries_[static_cast<u16>(mapping.opcode)];
      u16& number = numbers_[static_cast<u8>(format)][mapping.code];
      if (entry.placement.format != Format::None || number != 0) internalError("mapped twice");
      entry = {{format, mapping.code}, mapping.mnemonic};
      number = static_cast<u16>(mapping.opcode) + 1;
    }
  }

  constexpr Placement placementOf(Opcode opcode) const {
    return entries_[static_cast<u16>(opcode)].placement;
  }
  constexpr Format formatOf(Opcode opcode) const { return placementOf(opcode).format; }
  constexpr bool has(Opcode opcode) const { return formatOf(opcode) != Format::None; }
  std::string_view mnemonicOf(Opcode opcode) const;
  /// Where the VOP3 form of a VOP1, VOP2 or VOPC operation lies.
  Placement promoted(Placement native) const;
  /// The operation that lies there, natively or in its VOP3 form.
  std::optional<Opcode> operationAt(Placement placement) const;

  // Encodings.
  std::span<const Envelope> envelopes;  ///< A longer prefix comes before one that it extends.
  u16 vop1InVop3 = 0;                   ///< The VOP3 opcode of VOP1's opcode 0.
  u8 vop3ClampBit = 0;
  u8 bufferSlcBit = 0;
  Operand flatScratch = kAbsent;
  Operand scalarOperands = 0;  ///< Operands below this number are scalar registers or flat_scratch.
  u32 maxScalarOffset = 0;  ///< The largest immediate offset in bytes that the compiler gives a scalar load.
  u32 localGranule = 0;     ///< A kernel asks for local memory in units of so many bytes.
  bool hasSdwa = false;
  bool hasDpp = false;
  bool hasIntegerClamp = false;         ///< Operations with a carry have the clamp bit too.
  bool hasInlineInverseTwoPi = false;   ///< As an inline constant.
  bool hasLiteralScalarOffset = false;  ///< A large offset of an SMRD may follow as a literal.

  // Memory.
  bool hasAddr64 = false;  ///< A buffer instruction can add a 64-bit address from each lane.
  /// The descriptor of scratch memory needs a data format. Elsewhere those bits extend its stride.
  bool swizzledBuffersHaveFormat = false;
  bool alignsBufferAddresses = false;  ///< Even plain buffers ignore the low bits of a misaligned address.
  bool checksLocalBaseAlone = false;   ///< The range check of local memory comes before the offset is added.
  bool readsStoreDataLate = false;     ///< A store holds its data registers until expcnt says otherwise.

  // Timing and errata.
  WaitStates waitStates{};
  bool hasSlowSingleFma = false;      ///< v_fma_f32 takes longer than a product and a sum.
  bool hasDoubleDivScaleBug = false;  ///< The flag of v_div_scale_f64 is unusable.
  bool hasDoubleFractBug = false;     ///< v_fract_f64 can round up to one.
  bool hasFrexpInfinityBug = false;   ///< v_frexp_mant makes a NaN of infinity.
  bool hasSgprInitBug = false;  ///< Some processors start a kernel wrongly unless it asks for 96 scalars.

 private:
  static constexpr std::size_t kMaxCodes = 1024;

  struct Entry {
    Placement placement;
    const char* mnemonic = nullptr;
  };

  std::optional<Opcode> nativeAt(Placement placement) const;

  std::array<Entry, kOperationCount> entries_{};
  /// By format and code: the Opcode plus one, or 0.
  std::array<std::array<u16, kMaxCodes>, static_cast<u8>(Format::Count)> numbers_{};
};

/// The processor must be of Family::Gcn.
const InstructionSet& instructionSetOf(const TargetSpec& spec);

}  // namespace lockstep::targets::gcn
