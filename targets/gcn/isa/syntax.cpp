#include <algorithm>

#include "jit/support/strings.h"
#include "targets/gcn/isa/instruction.h"

namespace lockstep::targets::gcn {
namespace {

constexpr std::string_view kFloatNames[] = {"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                            "-2.0", "4.0",  "-4.0", "0.15915494"};
constexpr std::string_view kPartNames[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                           "WORD_0", "WORD_1", "DWORD"};
constexpr std::string_view kUnusedNames[] = {"PAD", "SEXT", "PRESERVE"};
constexpr std::string_view kEncodingSuffixes[] = {"_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp", ""};
constexpr std::string_view kSegmentNames[] = {"flat", "scratch", "global"};
constexpr std::string_view kApertureNames[] = {"shared_base", "shared_limit", "private_base",
                                               "private_limit"};
constexpr std::string_view kConditionNames[] = {"vccz", "execz", "scc"};
constexpr std::string_view kScopeNames[] = {"CU", "SE", "DEV", "SYS"};
constexpr std::string_view kLoadHints[] = {"RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "RESERVED"};
constexpr std::string_view kStoreHints[] = {"RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"};
constexpr std::string_view kAtomicHints[] = {
    "RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "CASCADE_RT_RETURN", "CASCADE_NT", "CASCADE_NT_RETURN"};
constexpr std::string_view kScaleNames[] = {"", " mul:2", " mul:4", " div:2"};
constexpr std::string_view kRowMoves[] = {"row_shl:", "row_shr:", "row_ror:"};
constexpr std::string_view kWaveMoves[] = {"wave_shl:1", "wave_rol:1", "wave_shr:1", "wave_ror:1"};
constexpr std::string_view kRowCopies[] = {"row_mirror", "row_half_mirror", "row_bcast:15", "row_bcast:31"};

class Printer {
 public:
  Printer(std::string& out, const Instruction& instruction, const InstructionSet& isa,
          std::string_view symbol)
      : out_(out),
        inst_(instruction),
        row_(rowOf(instruction.opcode)),
        format_(isa.formatOf(instruction.opcode)),
        widths_(widthsOf(instruction, isa)),
        isa_(isa),
        symbol_(symbol) {}

  void print() {
    mnemonic();
    if (format_ == Format::Mubuf) return buffer();
    if (isFlat(format_)) return flat();
    operand(inst_.result, widths_.result);
    if (widths_.result != 0) halfName(row_.result, inst_.result, 3);
    if (row_.has(kHardwareRegister)) {
      const auto [id, offset, width] = HardwareField::unpack(inst_.offset);
      next("hwreg(", id == HardwareField::kMode ? "HW_REG_MODE" : cat(id), ", ", offset, ", ", width, ')');
      return source(0);
    }
    if (!row_.has(kWritesExec) || !isa_.comparesOnlyToExec) operand(inst_.maskResult, widths_.maskResult);
    if (row_.has(kPrefetches)) return prefetch();
    for (unsigned i = 0; i < inst_.sources.size(); ++i) {
      const bool isImplied =
          inst_.encoding == Encoding::Dual && i == 2 && (row_.sources[i] == 'm' || row_.group == Group::Dot);
      if (!isImplied) source(i);
    }
    if (inst_.encoding == Encoding::Dual) return;
    switch (format_) {
      case Format::Sopk: row_.has(kBranch) ? control() : next(Hex{inst_.offset}); break;
      case Format::Sop1:
      case Format::Sopc:
      case Format::Sopp: control(); break;
      case Format::Smrd: scalarOffset(inst_.offset / 4); break;
      case Format::Smem: scalarOffset(inst_.offset); break;
      case Format::Ds:
        localOffsets();
        if (row_.group == Group::Control) out_ += " gds";
        break;
      case Format::Vop1:
      case Format::Vop2:
      case Format::Vopc:
      case Format::Vop3: selectors(); break;
      case Format::Vop3p: row_.group == Group::Matrix ? matrix() : packed(); break;
      case Format::None:
      case Format::Sop2:
      case Format::Vopd:
      case Format::Global:
      case Format::Mubuf:
      case Format::Flat:
      case Format::Count: break;
    }
    flags();
    if (inst_.encoding == Encoding::Sdwa) subDword();
    if (hasDpp(inst_.encoding)) dataParallel();
  }

 private:
  template <class... Pieces>
  void next(const Pieces&... pieces) {
    append(out_, first_ ? " " : ", ", pieces...);
    first_ = false;
  }

  void mnemonic() {
    if (inst_.encoding == Encoding::Dual)
      return append(out_,
                    std::ranges::find(isa_.duals, inst_.opcode, &InstructionSet::Mapping::opcode)->mnemonic);
    const std::string_view name = isa_.mnemonicOf(inst_.opcode);
    if (isFlat(format_))
      return append(out_, kSegmentNames[static_cast<u8>(inst_.segment)], name.substr(name.find('_')));
    out_ += name;
    if (inst_.encoding == Encoding::Native && (!isShortVector(format_) || row_.has(kOneEncoding))) return;
    out_ += kEncodingSuffixes[static_cast<u8>(inst_.encoding)];
  }

  void name(Operand operand, unsigned width) {
    const Operand pair = operand & ~1;
    if (pair == kVcc || pair == kExec || pair == isa_.flatScratch) {
      append(out_, pair == kVcc ? "vcc" : pair == kExec ? "exec" : "flat_scratch");
      if (width == 1) out_ += operand == pair ? "_lo" : "_hi";
    } else if (pair == kM0) {
      out_ += operand == kM0 ? "m0" : "null";
    } else if (isAperture(operand) || isCondition(operand)) {
      append(out_, "src_",
             isAperture(operand) ? kApertureNames[operand - kFirstAperture]
                                 : kConditionNames[operand - kVccIsZero]);
    } else if (isSgpr(operand) || isVgpr(operand)) {
      const bool isTemporary = isSgpr(operand) && operand >= kFirstTrapTemporary;
      const unsigned number = isTemporary ? operand - kFirstTrapTemporary : operand % kV0;
      out_ += isAgpr(operand) ? "a" : isVgpr(operand) ? "v" : isTemporary ? "ttmp" : "s";
      width == 1 ? append(out_, number) : append(out_, '[', number, ':', number + width - 1, ']');
    } else if (operand == kLiteral) {
      symbol_.empty() ? append(out_, Hex{inst_.literal}) : append(out_, symbol_);
    } else if (operand <= inlineInteger(-16)) {
      append(out_, static_cast<i64>(inlineValue(operand, 64, isa_).value_or(0)));
    } else {
      out_ += kFloatNames[operand - 240];
    }
  }

  void operand(Operand operand, unsigned width) {
    if (width == 0) return;
    next();
    name(operand, width);
  }

  void halfName(char letter, Operand operand, unsigned bit) {
    if (!isa_.hasHalfRegisters || !isVgpr(operand)) return;
    if (isHalf(letter) && format_ != Format::Vop3p) out_ += (inst_.opSel >> bit & 1) != 0 ? ".h" : ".l";
  }

  void source(unsigned i) {
    if (widths_.sources[i] == 0) return;
    const bool extended = i < 2 && inst_.sdwa.signExtend[i];
    const bool takesModifiers = i < 3 && (format_ != Format::Vop3p || row_.sources[i] == 'w');
    const bool negated = takesModifiers && inst_.negate[i];
    const bool absolute = takesModifiers && inst_.absolute[i];
    next(extended ? "sext(" : "", negated ? "neg(" : "", absolute ? "|" : "");
    name(inst_.sources[i], widths_.sources[i]);
    if (i < 3) halfName(row_.sources[i], inst_.sources[i], i);
    append(out_, absolute ? "|" : "", negated ? ")" : "", extended ? ")" : "");
  }

  void control() {
    if (row_.has(kBranch)) return symbol_.empty() ? next(static_cast<i16>(inst_.offset)) : next(symbol_);
    if (!row_.has(kImmediate)) return;
    if (row_.counters != Counters::Fields || isa_.countsScalarsApart) return next(inst_.offset);
    const WaitFields& at = isa_.waitFields;
    const u64 used = lowMask(at.vmBits) << at.vmShift | (at.vmHighShift != 0 ? 3 << at.vmHighShift : 0) |
                     7 << at.expShift | lowMask(at.lgkmBits) << at.lgkmShift;
    if ((inst_.offset & ~used) != 0 || inst_.offset == used) return next(inst_.offset);
    const Outstanding counts = outstandingAfter(inst_, isa_);
    if (counts.loads != kNone) append(out_, " vmcnt(", counts.loads, ')');
    if (counts.exports != kNone) append(out_, " expcnt(", counts.exports, ')');
    if (counts.local != kNone) append(out_, " lgkmcnt(", counts.local, ')');
  }

  void list(std::string_view label, u32 bits, unsigned count) {
    append(out_, ' ', label, ":[");
    for (unsigned i = 0; i < count; ++i) append(out_, i == 0 ? "" : ",", bits >> i & 1);
    out_ += ']';
  }

  static u32 maskOf(const std::array<bool, 3>& flags) {
    return u32{flags[0]} | u32{flags[1]} << 1 | u32{flags[2]} << 2;
  }
  unsigned sourceCount() const { return 3 - std::ranges::count(row_.sources, 0); }

  /// VOP3's op_sel, which has the result's bit after the sources'.
  void selectors() {
    const u32 bits = inst_.opSel;
    if (bits == 0 ||
        (isShortVector(format_) && (inst_.encoding == Encoding::Native || inst_.encoding == Encoding::Dpp)))
      return;
    if (row_.has(kPermutesLanes)) return list("op_sel", bits, 2);
    if (row_.result == 'y')
      return isa_.hasHalfRegisters ? append(out_, " byte_sel:", bits >> 2) : list("op_sel", bits, 4);
    if (row_.sources[0] == 'y' && isa_.hasHalfRegisters)
      return append(out_, " byte_sel:", (bits & 1) << 1 | (bits >> 1 & 1));
    // The names of registers may have said it all.
    u32 unsaid = bits;
    for (unsigned i = 0; isa_.hasHalfRegisters && i < 4; ++i) {
      if (i == 3 ? isHalf(row_.result) : isHalf(row_.sources[i]) && isVgpr(inst_.sources[i]))
        unsaid &= ~(1 << i);
    }
    if (unsaid == 0) return;
    const unsigned count = sourceCount() - (row_.sources[2] == 'm' ? 1 : 0);
    list("op_sel", (bits & lowMask(count)) | bits >> 3 << count, count + (row_.result != 0 ? 1 : 0));
  }

  void negations() {
    if (maskOf(inst_.negate) != 0) list("neg_lo", maskOf(inst_.negate), sourceCount());
    if (maskOf(inst_.absolute) != 0) list("neg_hi", maskOf(inst_.absolute), sourceCount());
  }

  void packed() {
    const bool isMixed = row_.sources[0] == 'w';
    if (inst_.opSel != 0) list("op_sel", inst_.opSel, sourceCount());
    if (inst_.opSelHigh != (isMixed ? 0 : 7)) list("op_sel_hi", inst_.opSelHigh, sourceCount());
    if (!isMixed) negations();
  }

  void matrix() {
    if (isa_.matrixStyle != MatrixStyle::Blocks) {
      if (inst_.opSel != 0)
        row_.has(kSparse) ? offset(" index_key:", inst_.opSel) : list("op_sel", inst_.opSel, 3);
      return negations();
    }
    offset(" cbsz:", inst_.broadcast.size);
    offset(" abid:", inst_.broadcast.block);
    const bool negates =
        isa_.negatesDoubleMatrices && row_.matrix.a == Element::F64 && inst_.broadcast.pattern != 0;
    negates ? list("neg", inst_.broadcast.pattern, 3) : offset(" blgp:", inst_.broadcast.pattern);
  }

  void prefetch() {
    source(kAddress);
    next(signedHex(inst_.offset));
    widths_.sources[kScalarOffset] != 0 ? source(kScalarOffset) : next("null");
    next(inst_.literal);
  }

  void sourceOrOff(unsigned i) { widths_.sources[i] != 0 ? source(i) : next("off"); }

  void flat() {
    if (row_.group == Group::NoEffect) return flags();
    operand(inst_.result, widths_.result);
    if (!row_.has(kAddsLane)) sourceOrOff(kAddress);
    source(kData);
    if (inst_.segment != Segment::Flat) sourceOrOff(kScalarOffset);
    offset(" offset:", inst_.offset);
    flags();
  }

  void buffer() {
    if (widths_.sources[kResource] == 0) return flags();
    widths_.sources[kData] != 0 ? source(kData) : operand(inst_.result, widths_.result);
    sourceOrOff(kAddress);
    source(kResource);
    source(kScalarOffset);
    append(out_, inst_.idxen ? " idxen" : "", inst_.offen ? " offen" : "", inst_.addr64 ? " addr64" : "");
    offset(" offset:", inst_.offset);
    flags();
  }

  void offset(std::string_view label, u32 value) {
    if (value != 0) append(out_, label, static_cast<i32>(value));
  }

  static std::string signedHex(u32 value) {
    return value >> 31 != 0 ? cat('-', Hex{-value}) : cat(Hex{value});
  }

  void scalarOffset(u32 units) {
    if (widths_.sources[kAddress] == 0) return;
    if (widths_.sources[kScalarOffset] == 0) return next(signedHex(units));
    if (units != 0 || inst_.offen) append(out_, " offset:", signedHex(units));
  }

  void localOffsets() {
    if (row_.access.pairStride == 0) return offset(" offset:", inst_.offset);
    offset(" offset0:", inst_.offset & 255);
    offset(" offset1:", inst_.offset >> 8);
  }

  void flags() {
    if (isa_.hasScopes) {
      hintAndScope();
    } else {
      const std::array set{inst_.glc, inst_.slc, inst_.dlc, inst_.scope != 0};
      for (unsigned i = 0; i < set.size(); ++i) {
        if (set[i]) append(out_, ' ', format_ == Format::Smem && i == 0 ? "glc" : isa_.flagNames[i]);
      }
    }
    append(out_, inst_.toLocal ? " lds" : "", inst_.clamp ? " clamp" : "",
           kScaleNames[static_cast<u8>(inst_.omod)]);
  }

  void hintAndScope() {
    const u32 hint = maskOf({inst_.glc, inst_.slc, inst_.dlc});
    const bool stores = row_.access.kind == MemoryAccess::Kind::Store;
    if (hint != 0 && row_.access.kind == MemoryAccess::Kind::Atomic) {
      append(out_, " th:TH_ATOMIC_", kAtomicHints[hint]);
    } else if (hint != 0) {
      const bool bypasses = hint == 3 && inst_.scope == 3;
      append(out_, stores ? " th:TH_STORE_" : " th:TH_LOAD_",
             bypasses ? "BYPASS" : (stores ? kStoreHints : kLoadHints)[hint]);
    }
    if (inst_.scope != 0) append(out_, " scope:SCOPE_", kScopeNames[inst_.scope]);
  }

  void subDword() {
    const Sdwa& sdwa = inst_.sdwa;
    if (format_ != Format::Vopc && !row_.has(kExpandsBytes))
      append(out_, " dst_sel:", kPartNames[sdwa.resultPart], " dst_unused:UNUSED_",
             kUnusedNames[sdwa.unused]);
    append(out_, " src0_sel:", kPartNames[sdwa.sourceParts[0]]);
    if (format_ != Format::Vop1) append(out_, " src1_sel:", kPartNames[sdwa.sourceParts[1]]);
  }

  void dataParallel() {
    const u32 control = inst_.dpp.control;
    const std::string_view fetches = inst_.dpp.fetchesInactive ? " fi:1" : "";
    if (inst_.dpp.isOfEight) {
      for (unsigned lane = 0; lane < 8; ++lane)
        append(out_, lane == 0 ? " dpp8:[" : ",", control >> 3 * lane & 7);
      return append(out_, ']', fetches);
    }
    if (control >= Dpp::RowShare) {
      append(out_,
             control >= Dpp::RowXor ? " row_xmask:"
             : isa_.hasDpp8         ? " row_share:"
                                    : " row_newbcast:",
             control & 15);
    } else if (control < Dpp::RowShiftLeft) {
      append(out_, " quad_perm:[", control & 3, ',', control >> 2 & 3, ',', control >> 4 & 3, ',',
             control >> 6, ']');
    } else if (control < Dpp::WaveShiftLeft) {
      append(out_, ' ', kRowMoves[control >> 4 & 3], control & 15);
    } else {
      append(out_, ' ', control < Dpp::RowMirror ? kWaveMoves[control >> 2 & 3] : kRowCopies[control & 3]);
    }
    append(out_, " row_mask:", Hex{inst_.dpp.rowMask}, " bank_mask:", Hex{inst_.dpp.bankMask},
           inst_.dpp.zeroesUnbound ? " bound_ctrl:1" : "", fetches);
  }

  std::string& out_;
  const Instruction& inst_;
  const Row& row_;
  Format format_;
  Widths widths_;
  const InstructionSet& isa_;
  std::string_view symbol_;
  bool first_ = true;
};

}  // namespace

void print(std::string& out, const Instruction& instruction, const InstructionSet& isa,
           std::string_view symbol) {
  Printer(out, instruction, isa, symbol).print();
  if (instruction.encoding != Encoding::Dual) return;
  out += " :: ";
  Printer(out, instruction.second(), isa, symbol).print();
}

}  // namespace lockstep::targets::gcn
