#include <charconv>
#include <cmath>

#include "jit/support/strings.h"
#include "targets/r600/instruction.h"

namespace lockstep::targets::r600 {
namespace {

constexpr std::string_view kChannelNames = "XYZW";

std::string spell(const Source& source) {
  const char channel = kChannelNames[source.channel];
  if (source.relative) return cat("T(", source.select, " + AR.x).", channel, '+');
  if (source.isGpr()) return cat('T', source.select, '.', channel);
  if (source.isCached())
    return cat("KC", (source.select - kCache0) / 32, '[', source.select % 32, "].", channel);
  switch (source.select) {
    case kQueuePop: return "OQAP";
    case kWaveId: return "HW_WAVE_ID";
    case kZero: return "0.0";
    case kFloatOne: return "1.0";
    case kOne: return "1";
    case kMinusOne: return "-1";
    case kFloatHalf: return "0.5";
    case kLiteral: return cat("literal.", std::string_view("xyzw")[source.channel]);
    case kPreviousVector: return cat("PV.", channel);
    case kPreviousScalar: return "PS";
    default: return cat("SEL", source.select, '.', channel);
  }
}

std::string spellResult(const Alu& inst) {
  if (inst.updatesMask || inst.updatesPredicate)
    return cat(inst.updatesMask ? "ExecMask," : "", inst.updatesPredicate ? "Pred," : "", "PredicateBit");
  return inst.opcode == Opcode::MOVA_INT ? "AR.x" : spell(inst.result);
}

void printChannels(std::string& out, unsigned gpr, unsigned mask) {
  append(out, " T", gpr, '.');
  for (unsigned channel = 0; channel < kChannels; ++channel) {
    if ((mask >> channel & 1) != 0) out += kChannelNames[channel];
  }
}

}  // namespace

void print(std::string& out, const Alu& inst) {
  constexpr std::string_view kSwizzles[] = {
      "", "VEC_021/SCL_122", "VEC_120/SCL_212", "VEC_102/SCL_221", "VEC_201", "VEC_210", "6", "7"};
  const AluRow& row = rowOf(inst.opcode);
  constexpr std::string_view kScales[] = {"", " * 2.0", " * 4.0", " / 2.0"};
  // llc spells LDS_CMPST_RET as its twin without a result.
  const bool isCompareStore = inst.opcode == Opcode::LDS_CMPST_RET;
  append(out, "  ", isCompareStore ? "LDS_CMPST" : row.mnemonic,
         inst.opcode == Opcode::MUL ? " NON-IEEE" : "", inst.clamp ? "_SAT" : "");
  if (row.sources == 0) return;
  out += inst.last ? " *" : "  ";
  if (row.fillsQueue() && !isCompareStore) out += " OQAP,";
  if (row.format != AluRow::Format::Lds)
    append(out, ' ', spellResult(inst), inst.writes ? "" : " (MASKED)", kScales[static_cast<u8>(inst.omod)],
           ',');
  for (unsigned i = 0; i < row.sources; ++i) {
    const std::string_view bar = inst.absolute[i] ? "|" : "";
    append(out, inst.negate[i] ? " -" : " ", bar, spell(inst.sources[i]), bar,
           row.fillsQueue() && row.sources == 1 ? "" : ",");
  }
  if (inst.predication != Predication::Off)
    out += inst.predication == Predication::WhereOne ? " Pred_sel_one" : " Pred_sel_zero";
  if (inst.swizzle != 0) append(out, " BS:", kSwizzles[inst.swizzle]);
}

void print(std::string& out, const Control& inst) {
  const ControlRow& row = rowOf(inst.op);
  out += inst.op == ControlOp::Nop && inst.endsProgram ? "CF_END" : row.mnemonic;
  switch (row.format) {
    case ControlRow::Format::Plain: return;
    case ControlRow::Format::Fetches: return append(out, ' ', u32{inst.count}, " @", inst.address);
    case ControlRow::Format::Loop: return append(out, " @", inst.address);
    case ControlRow::Format::Branch: return append(out, " @", inst.address, " POP:", u32{inst.pops});
    case ControlRow::Format::Bundles:
      append(out, ' ', u32{inst.count}, ", @", inst.address);
      for (unsigned i = 0; i < 2; ++i) {
        const auto [lines, buffer, first] = inst.locks[i];
        append(out, ", KC", i, '[',
               lines == 0 ? "" : cat("CB", u32{buffer}, ':', 16 * first, '-', 16 * (first + lines)), ']');
      }
      return;
    case ControlRow::Format::Store:
      if (row.fillsReturnBuffer())
        return append(out, " T", u32{inst.dataGpr}, ", T", u32{inst.indexGpr}, ".X");
      printChannels(out, inst.dataGpr, inst.op == ControlOp::MaskedStore ? 0b1001 : inst.channelMask);
      append(out, ", T", u32{inst.indexGpr}, ".X");
      if (inst.op == ControlOp::Store) out += inst.endsProgram ? ", 1" : ", 0";
  }
}

void print(std::string& out, const Fetch& inst) {
  unsigned mask = 0;
  for (unsigned channel = 0; channel < kChannels; ++channel)
    mask |= inst.words[channel] != kMasked ? 1U << channel : 0;
  append(out, "  ", rowOf(inst.op).mnemonic);
  printChannels(out, inst.gpr, mask);
  append(out, ", ", spell(inst.address), ", ", inst.offset, ", #", u32{inst.buffer});
}

void printLiteral(std::string& out, u32 bits) {
  const auto number = std::bit_cast<float>(bits);
  std::array<char, 16> digits{};
  std::string_view text(
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), number, std::chars_format::scientific, 6).ptr);
  if (std::isnan(number)) text = "nan";
  if (std::isinf(number)) text = number < 0 ? "-INF" : "INF";
  append(out, static_cast<i32>(bits), '(', text, ')');
}

}  // namespace lockstep::targets::r600
