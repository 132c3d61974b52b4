#pragma once

#include <initializer_list>
#include <optional>
#include <utility>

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
  Vop3p,
  Vopd,  ///< Two operations, which are placed elsewhere too.
  Mubuf,
  Flat,
  Global,  ///< As Flat, for operations that only global memory has.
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
    case Vop3:
    case Vop3p:
    case Vopd: return Unit::VectorAlu;
    case Mubuf:
    case Flat:
    case Global:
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
constexpr bool isFlat(Format format) { return format == Format::Flat || format == Format::Global; }
constexpr bool isShortVector(Format format) {
  return format == Format::Vop1 || format == Format::Vop2 || format == Format::Vopc;
}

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
  // The rest are from a vector instruction's write again.
  u8 sgprToVector;
  u8 vgprToReadLane;
  u8 partToVector;            ///< If it wrote a part of a register other than the lowest.
  u8 transcendentalToVector;  ///< To a vector instruction that is not one too.
  u8 vgprToMatrix;
  /// From a matrix product to the use of its result: so many more than it has passes. One less for floats.
  u8 matrixToUse;
  u8 waveMatrixToFactor;  ///< From a WMMA to another that multiplies its result.
};

/// Where a memory format has its flags. 0 stands for a flag that it lacks.
struct MemoryBits {
  u8 glc = 0;
  u8 slc = 0;
  u8 dlc = 0;
  u8 scope = 0;
  u8 toLocal = 0;
  u8 accumulator = 0;
  u8 hasAddress = 0;  ///< A scratch instruction's vector address, or a buffer's offset. Its index is next.
};

/// Where s_waitcnt has its counts.
struct WaitFields {
  u8 vmShift = 0;
  u8 vmBits = 4;
  u8 vmHighShift = 0;  ///< Of two further bits, if not 0.
  u8 expShift = 4;
  u8 lgkmShift = 8;
  u8 lgkmBits = 4;
};

/// Which offsets a scalar load can add.
enum class ScalarOffsets : u8 { One, OneOrBoth, Both };

/// Where flat and scratch instructions find a wave's private memory.
enum class ScratchBase : u8 {
  OffsetInRegister,  ///< The high word of flat_scratch counts units of 256 bytes.
  Registers,         ///< flat_scratch holds the address.
  SetByKernel,       ///< Two hardware registers do.
  SetByHardware,     ///< They do from the start, and the wave gets no offset.
};

/// How a buffer descriptor says what is in range.
enum class RangeCheck : u8 { ByStride, ByInstruction, BySelector };

/// What s_getreg finds. `Zero` stands for status and for the wave's place in the hardware.
enum class HardwareRegister : u8 {
  Unknown,
  Mode,
  Zero,
  Apertures,
  ScratchLow,
  ScratchHigh,
  Cycles,
  CyclesHigh
};

/// How a matrix lies in the registers of a wave.
enum class MatrixStyle : u8 {
  None,
  Blocks,      ///< MFMA.
  Replicated,  ///< Each 16 lanes have all of A and B.
  Divided,     ///< The lanes have each element once.
};

/// How matrix products, and on RDNA dot products too, round their sums. sim/wave/gcn/summation.h has each.
enum class Summation : u8 { Unknown, Pairwise, PairwiseFlushed, AlignedEights, AlignedTwos, AlignedFours };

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
      u16& number = numbers_[slotOf(format, mapping.code)];
      if (entry.placement.format != Format::None || number != 0) internalError("mapped twice");
      entry = {{format, mapping.code}, mapping.mnemonic};
      number = static_cast<u16>(mapping.opcode) + 1;
    }
  }

  consteval void remove(std::initializer_list<Opcode> opcodes) {
    for (const Opcode opcode : opcodes) {
      const Placement placement = placementOf(opcode);
      numbers_[slotOf(placement.format, placement.code)] = 0;
      entries_[static_cast<u16>(opcode)] = {};
    }
  }
  consteval void clearOperations() {
    entries_ = {};
    numbers_ = {};
  }
  consteval void rename(std::initializer_list<std::pair<Opcode, const char*>> names) {
    for (const auto& [opcode, name] : names) entries_[static_cast<u16>(opcode)].mnemonic = name;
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
  std::span<const Mapping> duals;  ///< The halves of a VOPD instruction.
  MemoryBits bufferBits;
  MemoryBits flatBits;
  MemoryBits scalarBits;
  std::array<const char*, 4> flagNames{"glc", "slc", "dlc", "scc"};
  u8 localAccumulatorBit = 0;
  u8 flatOffsetBits = 0;
  u8 segmentShift = 0;  ///< Of the field that tells flat from scratch and global, if there is one.
  u8 scalarOffsetBits = 20;
  ScalarOffsets scalarOffsets = ScalarOffsets::One;
  WaitFields waitFields;
  Operand flatScratch = kAbsent;
  Operand scalarOperands = 0;  ///< Operands below this number are scalar registers or flat_scratch.
  u32 maxScalarOffset = 0;  ///< The largest immediate offset in bytes that the compiler gives a scalar load.
  u32 localGranule = 0;     ///< A kernel asks for local memory in units of so many bytes.
  u32 scratchGranule = 1024;  ///< And for a wave's private memory.
  bool hasSdwa = false;
  bool hasDpp = false;
  bool hasIntegerClamp = false;         ///< Operations with a carry have the clamp bit too.
  bool hasInlineInverseTwoPi = false;   ///< As an inline constant.
  bool hasLiteralScalarOffset = false;  ///< A large offset of an SMRD may follow as a literal.
  bool hasScalarSdwa = false;           ///< SDWA takes scalars, scales its result, and writes any mask.
  bool hasWaveDpp = true;               ///< Shifts of the whole wave, and broadcasts to the next rows.
  bool hasRowShare = false;
  bool hasDpp8 = false;  ///< Also `row_xmask`, and fetching from inactive lanes.
  bool hasLongDpp = false;
  bool hasLongLiteral = false;
  bool hasOpSel = false;
  bool hasHalfRegisters = false;   ///< A short encoding names either half of the first 128 registers.
  bool hasSpecialSources = false;  ///< The trap temporaries, the apertures and the three conditions.
  bool hasNull = false;
  bool swapsNullAndM0 = false;
  bool hasScopes = false;           ///< Vector memory instructions have three words, with a hint and a scope.
  bool comparesOnlyToExec = false;  ///< v_cmpx writes no other mask.
  bool hasOneRegisterFile = false;  ///< Accumulators follow the vector registers, and products take either.

  // Arithmetic.
  bool keepsOtherHalf =
      false;  ///< Of a 16-bit result's register. With op_sel alone, VOP3's own operations do.
  bool flushesExtremes = false;  ///< Minima and maxima follow the mode for denormals.
  bool hasWideAngles = false;    ///< Sines and cosines take more than 256 turns.
  bool hasIeeeMode = true;       ///< Without the mode bits, NaNs lose to numbers, and clamp to zero.
  bool hasOcpBytes = false;      ///< Its 8-bit floats are those of the Open Compute Project.
  bool hasFastMatrices = false;  ///< Single blocks of narrow elements take half the passes.
  bool negatesDoubleMatrices = false;
  MatrixStyle matrixStyle = MatrixStyle::None;
  Summation summation = Summation::Unknown;

  // Waves.
  bool hasNarrowWaves = false;     ///< A kernel may ask for 32 lanes.
  bool permutesInHalves = false;   ///< ds_permute stays within 32 lanes.
  bool packsLocalIds = false;      ///< Into v0, with ten bits each.
  bool hasArchitectedIds = false;  ///< A group's ids arrive in trap temporaries.
  bool preloadsArguments = false;
  bool deallocatesRegisters = false;  ///< By a message, just before a wave ends.
  ScratchBase scratchBase = ScratchBase::OffsetInRegister;
  std::array<HardwareRegister, 64> hardwareRegisters{HardwareRegister::Unknown, HardwareRegister::Mode};

  // Memory.
  RangeCheck rangeCheck = RangeCheck::ByStride;
  bool hasTwoSwizzleBits = false;
  bool limitsLocalByM0 = true;
  bool allowsMisalignment = false;  ///< In local and private memory, and of a scalar load's base.
  bool countsStoresApart = false;
  bool countsScalarsApart = false;  ///< From local accesses.
  bool hasAddr64 = false;           ///< A buffer instruction can add a 64-bit address from each lane.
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
  static constexpr std::size_t kCodes = 256;
  static constexpr std::size_t kVop3Codes = 1024;
  static constexpr std::size_t slotOf(Format format, u16 code) {
    return (format == Format::Vop3 ? 0 : kVop3Codes + kCodes * static_cast<u8>(format)) + code;
  }

  struct Entry {
    Placement placement;
    const char* mnemonic = nullptr;
  };

  std::optional<Opcode> nativeAt(Placement placement) const;

  std::array<Entry, kOperationCount> entries_{};
  /// By format and code: the Opcode plus one, or 0.
  std::array<u16, kVop3Codes + kCodes* static_cast<u8>(Format::Count)> numbers_{};
};

/// The processor must be of Family::Gcn.
const InstructionSet& instructionSetOf(const TargetSpec& spec);

}  // namespace lockstep::targets::gcn
