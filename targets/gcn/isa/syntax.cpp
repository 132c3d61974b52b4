#include "jit/support/strings.h"
#include "targets/gcn/isa/instruction.h"

namespace lockstep::targets::gcn {
namespace {

constexpr std::string_view kFloatNames[] = {"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                            "-2.0", "4.0",  "-4.0", "0.15915494"};
constexpr std::string_view kPartNames[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                           "WORD_0", "WORD_1", "DWORD"};
constexpr std::string_view kUnusedNames[] = {"PAD", "SEXT", "PRESERVE"};
constexpr std::string_view kEncodingSuffixes[] = {"_e32", "_e64", "_sdwa", "_dpp"};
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
    operand(inst_.result, widths_.result);
    if (row_.has(kHardwareRegister)) {
      const auto [id, offset, width] = HardwareField::unpack(inst_.offset);
      next("hwreg(", id == HardwareField::kMode ? "HW_REG_MODE" : cat(id), ", ", offset, ", ", width, ')');
      return source(0);
    }
    operand(inst_.maskResult, widths_.maskResult);
    for (unsigned i = 0; i < inst_.sources.size(); ++i) source(i);
    switch (format_) {
      case Format::Sopk: next(Hex{inst_.offset}); break;
      case Format::Sopp: control(); break;
      case Format::Smrd: scalarOffset(inst_.offset / 4); break;
      case Format::Smem: scalarOffset(inst_.offset); break;
      case Format::Ds: localOffsets(); break;
      case Format::None:
      case Format::Sop1:
      case Format::Sop2:
      case Format::Sopc:
      case Format::Vop1:
      case Format::Vop2:
      case Format::Vopc:
      case Format::Vop3:
      case Format::Mubuf:
      case Format::Flat:
      case Format::Count: break;
    }
    flags();
    if (inst_.encoding == Encoding::Sdwa) subDword();
    if (inst_.encoding == Encoding::Dpp) dataParallel();
  }

 private:
  template <class... Pieces>
  void next(const Pieces&... pieces) {
    append(out_, first_ ? " " : ", ", pieces...);
    first_ = false;
  }

  void mnemonic() {
    out_ += isa_.mnemonicOf(inst_.opcode);
    if (!isVectorAlu(format_) || format_ == Format::Vop3 || row_.has(kOneEncoding)) return;
    out_ += kEncodingSuffixes[static_cast<u8>(inst_.encoding)];
  }

  void name(Operand operand, unsigned width) {
    const Operand pair = operand & ~1;
    if (pair == kVcc || pair == kExec || pair == isa_.flatScratch) {
      append(out_, pair == kVcc ? "vcc" : pair == kExec ? "exec" : "flat_scratch");
      if (width == 1) out_ += operand == pair ? "_lo" : "_hi";
    } else if (operand == kM0) {
      out_ += "m0";
    } else if (isSgpr(operand) || isVgpr(operand)) {
      const unsigned number = operand % kV0;
      out_ += isVgpr(operand) ? 'v' : 's';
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

  void source(unsigned i) {
    if (widths_.sources[i] == 0) return;
    const bool extended = i < 2 && inst_.sdwa.signExtend[i];
    const bool negated = i < 3 && inst_.negate[i];
    const bool absolute = i < 3 && inst_.absolute[i];
    next(extended ? "sext(" : "", negated ? "neg(" : "", absolute ? "|" : "");
    name(inst_.sources[i], widths_.sources[i]);
    append(out_, absolute ? "|" : "", negated ? ")" : "", extended ? ")" : "");
  }

  void control() {
    if (row_.has(kBranch)) return symbol_.empty() ? next(static_cast<i16>(inst_.offset)) : next(symbol_);
    if (!row_.has(kImmediate)) return;
    const WaitCounts counts = WaitCounts::unpack(inst_.offset);
    const WaitCounts most;
    if (inst_.opcode != Opcode::s_waitcnt || counts.pack() != inst_.offset || counts == most)
      return next(inst_.offset);
    if (counts.vm != most.vm) append(out_, " vmcnt(", counts.vm, ')');
    if (counts.exp != most.exp) append(out_, " expcnt(", counts.exp, ')');
    if (counts.lgkm != most.lgkm) append(out_, " lgkmcnt(", counts.lgkm, ')');
  }

  void buffer() {
    if (widths_.sources[kResource] == 0) return;
    widths_.sources[kData] != 0 ? source(kData) : operand(inst_.result, widths_.result);
    widths_.sources[kAddress] != 0 ? source(kAddress) : next("off");
    source(kResource);
    source(kScalarOffset);
    append(out_, inst_.idxen ? " idxen" : "", inst_.offen ? " offen" : "", inst_.addr64 ? " addr64" : "");
    offset(" offset:", inst_.offset);
    flags();
  }

  void offset(std::string_view label, u32 value) {
    if (value != 0) append(out_, label, value);
  }

  void scalarOffset(u32 units) {
    if (widths_.sources[kAddress] != 0 && widths_.sources[kScalarOffset] == 0) next(Hex{units});
  }

  void localOffsets() {
    if (row_.access.pairStride == 0) return offset(" offset:", inst_.offset);
    offset(" offset0:", inst_.offset & 255);
    offset(" offset1:", inst_.offset >> 8);
  }

  void flags() {
    append(out_, inst_.glc ? " glc" : "", inst_.slc ? " slc" : "", inst_.clamp ? " clamp" : "",
           kScaleNames[static_cast<u8>(inst_.omod)]);
  }

  void subDword() {
    const Sdwa& sdwa = inst_.sdwa;
    if (format_ != Format::Vopc)
      append(out_, " dst_sel:", kPartNames[sdwa.resultPart], " dst_unused:UNUSED_",
             kUnusedNames[sdwa.unused]);
    append(out_, " src0_sel:", kPartNames[sdwa.sourceParts[0]]);
    if (format_ != Format::Vop1) append(out_, " src1_sel:", kPartNames[sdwa.sourceParts[1]]);
  }

  void dataParallel() {
    const u32 control = inst_.dpp.control;
    if (control < Dpp::RowShiftLeft) {
      append(out_, " quad_perm:[", control & 3, ',', control >> 2 & 3, ',', control >> 4 & 3, ',',
             control >> 6, ']');
    } else if (control < Dpp::WaveShiftLeft) {
      append(out_, ' ', kRowMoves[control >> 4 & 3], control & 15);
    } else {
      append(out_, ' ', control < Dpp::RowMirror ? kWaveMoves[control >> 2 & 3] : kRowCopies[control & 3]);
    }
    append(out_, " row_mask:", Hex{inst_.dpp.rowMask}, " bank_mask:", Hex{inst_.dpp.bankMask},
           inst_.dpp.zeroesUnbound ? " bound_ctrl:1" : "");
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
}

}  // namespace lockstep::targets::gcn
