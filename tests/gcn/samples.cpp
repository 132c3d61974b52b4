#include "tests/gcn/samples.h"

#include <algorithm>

namespace lockstep::targets::gcn {
namespace {

using enum Opcode;

bool isAnyOf(Opcode opcode, std::initializer_list<Opcode> opcodes) {
  return std::ranges::count(opcodes, opcode) != 0;
}

class Samples {
 public:
  Samples(Opcode opcode, const InstructionSet& isa, u8 lanes)
      : opcode_(opcode), isa_(isa), lanes_(lanes), row_(rowOf(opcode)), format_(isa.formatOf(opcode)) {}

  std::vector<Instruction> all() {
    if (format_ == Format::None) return {};
    if (isFlat(format_)) {
      flat();
    } else if (row_.group == Group::Matrix) {
      matrix();
    } else {
      add({});
    }
    if (isScalarAlu(format_) || isVectorAlu(format_)) constants();
    if (isShortVector(format_) || format_ == Format::Vop3) vector();
    if (format_ == Format::Vop3p && row_.group != Group::Matrix) packed();
    if (row_.has(kImmediate) && format_ != Format::Sopk) immediates();
    if (format_ == Format::Sopk || row_.has(kBranch) ||
        (format_ == Format::Ds && row_.group != Group::NoEffect))
      add({.offset = 0x8123});
    if (isScalarMemory(format_) && row_.sources[0] != 0) scalarMemory();
    if (format_ == Format::Mubuf && row_.group == Group::Memory) buffer();
    if (format_ == Format::Ds && row_.group == Group::Memory && isa_.hasOneRegisterFile)
      inAccumulators(add({}));
    return std::move(samples_);
  }

 private:
  /// Gives it a different register in each place, chosen to set high and low bits of each field.
  Instruction& add(Instruction inst) {
    inst.opcode = opcode_;
    inst.lanes = lanes_;
    const Widths widths = widthsOf(inst, isa_);
    const bool isVector = (isVectorAlu(format_) || isVectorMemory(format_)) && row_.group != Group::Uniform;
    const bool isShort =
        isShortVector(format_) && inst.encoding != Encoding::Vop3 && inst.encoding != Encoding::LongDpp;
    const auto vgpr = [&](char letter, unsigned number) -> Operand {
      if (isa_.hasOneRegisterFile) number &= ~1;
      return (letter == 'a' ? kA0 : kV0) +
             (isShort && isa_.hasHalfRegisters && isHalf(letter) ? number - 128 : number);
    };
    if (widths.result != 0) inst.result = isVector && row_.result != 's' ? vgpr(row_.result, 201) : 80;
    if (widths.maskResult != 0)
      inst.maskResult = row_.has(kWritesExec) && isa_.comparesOnlyToExec ? kExec : isShort ? kVcc : 70;
    for (unsigned i = 0; i < 4; ++i) {
      if (widths.sources[i] == 0) continue;
      const char letter = isVectorMemory(format_) || isScalarMemory(format_) ? '1' : row_.sources[i];
      const bool isScalar =
          !isVector || letter == 's' || i == kScalarOffset || (format_ == Format::Mubuf && i == kResource);
      inst.sources[i] = isScalar ? 68 + 4 * i : vgpr(letter, 131 + 17 * i);
      if (letter == 'm') inst.sources[i] = isShort ? kVcc : 66;
      if (letter == 'k') inst.sources[i] = kLiteral, inst.literal = row_.result == 'e' ? 0x5678 : 0x12345678;
    }
    if (row_.group == Group::Wait && format_ == Format::Sopk) inst.sources[0] = kNull;
    if (isAnyOf(opcode_, {s_barrier_signal, s_barrier_signal_isfirst})) inst.sources[0] = inlineInteger(-1);
    if (opcode_ == v_writelane_b32) inst.sources[1] = inlineInteger(37);
    if (row_.writesMask && isFloat(row_.result)) inst.sources[1] = inst.sources[0];
    if (format_ == Format::Mubuf && row_.access.kind == MemoryAccess::Kind::Atomic && inst.glc)
      inst.result = inst.sources[kData];
    return samples_.emplace_back(inst);
  }

  static void inAccumulators(Instruction& inst) {
    for (Operand* operand : {&inst.result, &inst.sources[kData], &inst.sources[kSecondData]}) {
      if (isVgpr(*operand)) *operand += kA0 - kV0;
    }
  }

  bool takesConstants() const {
    return row_.sources[0] != 0 && row_.sources[0] != 'a' && row_.result != 's' && !row_.has(kReadsM0) &&
           !row_.has(kPermutesLanes) && row_.group != Group::Matrix && format_ != Format::Sopk &&
           !isAnyOf(opcode_, {s_setpc_b64, v_swap_b32, v_swap_b16, v_permlane64_b32, s_barrier_signal,
                              s_barrier_signal_isfirst});
  }

  void constants() {
    if (!takesConstants()) return;
    const char letter = row_.sources[0];
    add({}).sources[0] = inlineInteger(-7);
    add({}).sources[0] = inlineInteger(64);
    if (letter == '1' || letter == 'f') add({}).sources[0] = constantOperand(0xc0000000, isa_);
    const bool isLong = format_ == Format::Vop3 || format_ == Format::Vop3p;
    if (isLong ? isa_.hasLongLiteral : row_.sources[2] == 0) add({.literal = 0x1234}).sources[0] = kLiteral;
    if (row_.sources[2] != 0 || row_.result == 'a') return;
    add({}).sources[0] = registersOf(letter) == 2 ? kExec : kVcc + 1;
    if (!isAnyOf(opcode_, {s_mov_b32, v_mov_b32})) return;
    add({}).sources[0] = kM0;
    if (isa_.hasNull) add({}).sources[0] = kNull;
    for (const Operand special : {Operand{kFirstTrapTemporary + 9}, kFirstAperture, kScc}) {
      if (isa_.hasSpecialSources) add({}).sources[0] = special;
    }
  }

  bool hasVop3() const {
    const bool isShortDot = opcode_ == v_dot2c_f32_f16 || opcode_ == v_dot4c_i32_i8;
    return !row_.has(kOneEncoding) && (!isShortDot || !isa_.hasNarrowWaves);
  }

  void vector() {
    const bool carries = row_.writesMask && row_.result != 0;
    const Encoding wide = format_ == Format::Vop3 ? Encoding::Native : Encoding::Vop3;
    if (hasVop3()) {
      add({.encoding = wide});
      if (isFloat(row_.sources[0]))
        add({.encoding = wide, .absolute = {!carries}, .negate = {true, isFloat(row_.sources[1])}});
      if (isFloat(row_.result) && !carries && row_.group != Group::Dot)
        add({.encoding = wide, .clamp = true, .omod = OutputScale::Half});
      if (isa_.hasIntegerClamp && opcode_ == v_sub_i32) add({.encoding = wide, .clamp = true});
    }
    halves(wide);
    if (row_.has(kPermutesLanes)) add({.opSel = 1}), add({.opSel = 2});
    if (row_.has(kOneEncoding) || !takesConstants() || row_.group == Group::Uniform) return;
    const Widths widths = widthsOf({opcode_}, isa_);
    if (std::max({widths.result, widths.sources[0], widths.sources[1]}) > 1) return;
    if (isShortVector(format_)) subDword();
    dataParallel();
  }

  void halves(Encoding wide) {
    if (row_.result == 'y') add({.opSel = 4}), add({.opSel = 12});
    if (row_.group == Group::Uniform ||
        (!isa_.hasHalfRegisters && (!isa_.hasOpSel || format_ != Format::Vop3)))
      return;
    if (row_.sources[0] == 'y') add({.encoding = wide, .opSel = 1});
    if (!isa_.hasHalfRegisters &&
        (row_.has(kClearsHighHalf) || !isHalf(row_.sources[0]) || row_.group != Group::Float))
      return;
    for (const unsigned bit : {0, 1, 2, 3}) {
      if (!isHalf(bit == 3 ? row_.result : row_.sources[bit])) continue;
      if (hasVop3()) add({.encoding = wide, .opSel = static_cast<u8>(1 << bit)});
      if (isShortVector(format_)) add({.opSel = static_cast<u8>(1 << bit)});
    }
  }

  void subDword() {
    if (!isa_.hasSdwa || row_.has(kReadsResult) || row_.result == 'a') return;
    Sdwa sdwa{
        .sourceParts = {Sdwa::Byte3},
        .signExtend = {!isFloat(row_.sources[0]) && opcode_ != v_cndmask_b32 && !row_.has(kExpandsBytes)}};
    if (format_ != Format::Vop1) sdwa.sourceParts[1] = Sdwa::Word1;
    if (format_ != Format::Vopc) sdwa.resultPart = Sdwa::Word0, sdwa.unused = Sdwa::SignExtend;
    if (row_.has(kExpandsBytes)) sdwa.resultPart = Sdwa::Dword, sdwa.unused = Sdwa::Pad;
    add({.encoding = Encoding::Sdwa, .sdwa = sdwa});
    if (!isa_.hasScalarSdwa || row_.sources[2] != 0) return;
    Instruction& scalar = add({.encoding = Encoding::Sdwa, .sdwa = sdwa});
    scalar.sources[format_ == Format::Vop1 ? 0 : 1] = 77;
    if (format_ == Format::Vopc && scalar.maskResult == kVcc) scalar.maskResult = 70;
  }

  void dataParallel() {
    if (opcode_ == v_fmac_legacy_f32) return;
    constexpr Dpp kQuads{0x1b, 9, 6, true};
    constexpr Dpp kEights{.control = 076543012, .fetchesInactive = true, .isOfEight = true};
    if (isa_.hasDpp && isShortVector(format_) && (format_ != Format::Vopc || isa_.hasLongDpp)) {
      add({.encoding = Encoding::Dpp, .negate = {isFloat(row_.sources[0])}, .dpp = kQuads});
      if (isa_.hasDpp8) add({.encoding = Encoding::Dpp, .dpp = kEights});
    }
    if (isa_.hasLongDpp && hasVop3() && row_.group != Group::CrossLane && !row_.has(kReadsVcc) &&
        !isAnyOf(opcode_, {v_mul_lo_u32, v_mul_hi_u32, v_mul_hi_i32, v_div_scale_f32, v_div_fixup_f32,
                           v_fma_legacy_f32})) {
      add({.encoding = Encoding::LongDpp, .dpp = kQuads});
      add({.encoding = Encoding::LongDpp, .dpp = kEights});
    }
    if (!isa_.hasDpp || opcode_ != v_mov_b32) return;
    const auto controls = [&](std::initializer_list<u32> list) {
      for (const u32 control : list)
        add({.encoding = Encoding::Dpp, .dpp = {control, 15, 15, false, isa_.hasDpp8}});
    };
    controls({0x101, 0x11f, 0x127, 0x140, 0x141});
    if (isa_.hasWaveDpp) controls({0x130, 0x134, 0x138, 0x13c, 0x142, 0x143});
    if (isa_.hasRowShare) controls({0x153});
    if (isa_.hasDpp8) controls({0x16c});
  }

  void packed() {
    const char letter = row_.sources[0];
    if (row_.has(kNegationIsSign)) add({.negate = {true, false}}), add({.negate = {false, true}});
    if (letter == '1' || letter == 'a') return;
    if (row_.group != Group::Dot) add({.opSel = 1, .opSelHigh = 6}), add({.opSel = 2, .opSelHigh = 5});
    if (letter != 'H') add({.absolute = {true, false}, .negate = {false, true}});
    if (letter == 'w') add({.opSelHigh = 0});
    if (letter == 'E') add({.clamp = true});
    if (isa_.hasLongDpp && (letter == 'w' || row_.group == Group::Dot))
      add({.encoding = Encoding::LongDpp, .dpp = {0x111, 15, 15}});
  }

  void matrix() {
    const bool isSparse = row_.has(kSparse);
    if (isa_.matrixStyle != MatrixStyle::Blocks) {
      add({});
      if (!isSparse) add({}).sources[2] = kZero;
      if (row_.has(kNegationIsSign)) add({.negate = {true, false}, .clamp = true});
      if (row_.matrix.a == Element::F16)
        add({.absolute = {true, false, !isSparse}, .negate = {false, true, !isSparse}});
      if (isSparse && row_.matrix.depth == 32) add({.opSel = 1});
      if (isa_.matrixStyle == MatrixStyle::Replicated && row_.matrix.result == Element::F16)
        add({.opSel = 4});
      return;
    }
    const auto addOn = [&](Broadcast broadcast) -> Instruction& {
      Instruction& inst = add({.broadcast = broadcast});
      inst.result += kA0 - kV0;
      if (!isSparse) inst.sources[2] = inst.result;
      return inst;
    };
    if (isa_.hasOneRegisterFile) add({});
    addOn({}).sources[0] += kA0 - kV0;
    addOn({1, 1, static_cast<u8>(isSparse ? 0 : 5)}).sources[1] += kA0 - kV0;
    if (!isSparse && isa_.hasOneRegisterFile) addOn({}).sources[2] = kZero;
  }

  void immediates() {
    if (format_ != Format::Sopp || isAnyOf(opcode_, {s_set_gpr_idx_mode, s_sendmsg}))
      return void(add({.offset = 1}));
    add({.offset = 0x0371});
    add({.offset = 0x0f0f});
    if (opcode_ == s_waitcnt) add({.offset = 0x8c31});
  }

  void scalarMemory() {
    add({.offset = 1020});
    if (isa_.maxScalarOffset != 1020) add({.offset = 0x81230});
    add({.sources = {kAbsent, kAbsent, kAbsent, 0}});
    if (isa_.scalarOffsets == ScalarOffsets::One) return;
    add({.sources = {kAbsent, kAbsent, kAbsent, 0},
         .offset = 8,
         .offen = isa_.scalarOffsets == ScalarOffsets::OneOrBoth});
    if (row_.addressing == Addressing::Scalar) add({.offset = -4U});
    if (row_.group == Group::Memory) add({.glc = true});
    if (row_.has(kPrefetches)) add({.literal = 5});
  }

  void cacheFlags(Instruction inst, const MemoryBits& bits) {
    for (bool Instruction::* flag : {&Instruction::glc, &Instruction::slc, &Instruction::dlc}) {
      if (flag == &Instruction::dlc && (bits.dlc == 0 || row_.access.kind == MemoryAccess::Kind::Atomic))
        continue;
      if (flag == &Instruction::glc && !returnsAtWill()) continue;
      Instruction flagged = inst;
      flagged.*flag = true;
      add(flagged);
    }
    inst.scope = isa_.hasScopes ? 2 : 1;
    if (isa_.hasScopes || isa_.hasFastMatrices) add(inst);
  }

  /// The first float atomics of global memory return nothing.
  bool returnsAtWill() const {
    const bool addsFloats =
        row_.access.atomic == AtomicOp::FloatAdd || row_.access.atomic == AtomicOp::HalfPairAdd;
    return !addsFloats || isa_.matrixStyle != MatrixStyle::Blocks || isa_.hasOneRegisterFile;
  }

  void buffer() {
    cacheFlags({}, isa_.bufferBits);
    add({.offset = 4095, .offen = true});
    add({.offen = true, .idxen = true}).sources[kScalarOffset] = isa_.hasScopes ? kNull : kZero;
    if (isa_.hasAddr64) add({.addr64 = true});
    if (isa_.hasOneRegisterFile) inAccumulators(add({}));
    if (isa_.bufferBits.toLocal != 0 && opcode_ == buffer_load_dword) add({.offen = true, .toLocal = true});
  }

  void flat() {
    constexpr std::array<Operand, 4> kWithBase{kAbsent, kAbsent, kAbsent, 0};
    if (row_.group == Group::NoEffect) return void(add({.scope = 2, .segment = Segment::Global}));
    if (format_ == Format::Flat && !row_.has(kLoadsToLocal)) {
      add({.offset = isa_.segmentShift != 0 ? 2047U : 0});
      cacheFlags({}, isa_.flatBits);
    }
    if (isa_.segmentShift == 0) return;
    add({.offset = -2048U, .segment = Segment::Global});
    add({.sources = kWithBase, .glc = returnsAtWill(), .segment = Segment::Global});
    if (isa_.hasOneRegisterFile) inAccumulators(add({.segment = Segment::Global}));
    if (isa_.flatBits.toLocal != 0 && opcode_ == flat_load_dword)
      add({.toLocal = true, .segment = Segment::Global});
    if (format_ == Format::Global || row_.access.kind == MemoryAccess::Kind::Atomic) return;
    add({.offset = 12, .offen = true, .segment = Segment::Scratch});
    add({.sources = kWithBase, .segment = Segment::Scratch});
    if (isa_.flatBits.hasAddress != 0)
      add({.sources = kWithBase, .offen = true, .segment = Segment::Scratch});
    if (isa_.flatBits.hasAddress != 0 || isa_.hasNull) add({.offset = 4, .segment = Segment::Scratch});
  }

  Opcode opcode_;
  const InstructionSet& isa_;
  u8 lanes_;
  const Row& row_;
  Format format_;
  std::vector<Instruction> samples_;
};

/// The halves must use different banks of registers.
Partner halfOf(Opcode opcode, Operand first) {
  const Row& row = rowOf(opcode);
  Partner half{opcode, static_cast<Operand>(first + 200)};
  for (unsigned i = 0; i < 3 && row.sources[i] != 0; ++i)
    half.sources[i] = row.sources[i] == 'k' ? kLiteral : row.sources[i] == 'm' ? kVcc : first + 132 + 8 * i;
  if (row.group == Group::Dot) half.sources[2] = half.result;
  return half;
}

}  // namespace

std::vector<Instruction> samplesOf(Opcode opcode, const InstructionSet& isa, u8 lanes) {
  return Samples(opcode, isa, lanes).all();
}

std::vector<Instruction> dualSamples(const InstructionSet& isa) {
  std::vector<Instruction> samples;
  const auto add = [&](Opcode x, Opcode y) {
    const Partner first = halfOf(x, kV0);
    const Partner second = halfOf(y, kV0 + 1);
    const bool hasLiteral =
        std::ranges::count(first.sources, kLiteral) + std::ranges::count(second.sources, kLiteral) != 0;
    samples.push_back({.opcode = x,
                       .result = first.result,
                       .sources = first.sources,
                       .literal = hasLiteral ? 0x12345678U : 0,
                       .encoding = Encoding::Dual,
                       .lanes = 32,
                       .partner = second});
  };
  for (const InstructionSet::Mapping& half : isa.duals) {
    if (half.code < 16) add(half.opcode, v_mul_f32);
    add(v_add_f32, half.opcode);
  }
  return samples;
}

}  // namespace lockstep::targets::gcn
