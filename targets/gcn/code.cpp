#include "targets/gcn/code.h"

#include <algorithm>

#include "jit/support/strings.h"

namespace lockstep::targets::gcn {

using enum Opcode;

Operand Code::number(u32 bits) {
  const Operand operand = constantOperand(bits, isa);
  if (operand == kLiteral) pendingLiteral = bits;
  return operand;
}

Instruction& Code::add(Opcode opcode, std::initializer_list<Operand> operands) {
  Instruction inst{opcode};
  const Operand* next = operands.begin();
  if (rowOf(opcode).result != 0) inst.result = *next++;
  if (rowOf(opcode).writesMask) inst.maskResult = *next++;
  std::copy(next, operands.end(), inst.sources.begin());
  return add(inst);
}

Instruction& Code::add(Instruction inst) {
  const Row& row = rowOf(inst.opcode);
  const Format format = isa.formatOf(inst.opcode);
  if (std::ranges::count(inst.sources, kLiteral) != 0) inst.literal = pendingLiteral;
  if (isVectorAlu(format) && format != Format::Vop3 && !row.has(kOneEncoding)) {
    const bool isShort = (format == Format::Vop1 || isVgpr(inst.sources[1])) &&
                         (!row.writesMask || inst.maskResult == kVcc) &&
                         (row.sources[2] != 'm' || inst.sources[2] == kVcc);
    constexpr std::array<bool, 3> kPlain{};
    if (!isShort || inst.negate != kPlain || inst.absolute != kPlain) inst.encoding = Encoding::Vop3;
  }
  return lines.emplace_back(Line{.inst = inst, .location = location}).inst;
}

namespace {

constexpr u32 kLongJumpBytes = 20;

Opcode opposite(Opcode branch) {
  switch (branch) {
    case s_cbranch_scc0: return s_cbranch_scc1;
    case s_cbranch_scc1: return s_cbranch_scc0;
    case s_cbranch_execz: return s_cbranch_execnz;
    case s_cbranch_execnz: return s_cbranch_execz;
    default: internalError(cat(rowOf(branch).name, " has no opposite"));
  }
}

class Assembler {
 public:
  Assembler(const Code& code, isel::Emission& emission)
      : code_(code),
        emission_(emission),
        sizes_(code.lines.size()),
        labels_(code.labelCount),
        isTarget_(code.labelCount) {}

  void run() {
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      const Line& line = code_.lines[i];
      if (!line.isLabel()) sizes_[i] = encode(line.inst, code_.isa).size;
      if (line.target != kNone) isTarget_[line.target] = true;
    }
    while (lengthenBranches()) {
    }
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      const Line& line = code_.lines[i];
      emission_.locate(line.location);
      if (line.isLabel()) {
        if (isTarget_[line.label]) emission_.label(line.label);
      } else if (line.target != kNone) {
        sizes_[i] == 4 ? shortBranch(line) : longBranch(line);
      } else if (line.global != kNone) {
        referTo(line);
      } else {
        write(line.inst);
      }
    }
  }

 private:
  bool lengthenBranches() {
    i64 offset = 0;
    for (std::size_t i = 0; i < sizes_.size(); offset += sizes_[i++]) {
      if (code_.lines[i].isLabel()) labels_[code_.lines[i].label] = offset;
    }
    bool changed = false;
    offset = 0;
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      const Line& line = code_.lines[i];
      offset += sizes_[i];
      if (line.target == kNone || sizes_[i] != 4 || fitsSigned((labels_[line.target] - offset) / 4, 16))
        continue;
      sizes_[i] = kLongJumpBytes + (line.inst.opcode == s_branch ? 0 : 4);
      changed = true;
    }
    return changed;
  }

  /// From the end of the next word.
  i64 distanceTo(u32 label) const {
    return labels_[label] - static_cast<i64>(emission_.code.bytes.size() + 4);
  }

  void write(const Instruction& inst, std::string_view symbol = {}) {
    std::vector<u8>& bytes = emission_.code.bytes;
    const std::size_t start = bytes.size();
    const Encoded encoded = encode(inst, code_.isa);
    bytes.insert(bytes.end(), encoded.view().begin(), encoded.view().end());
    if (!emission_.wantsText) return;
    text_.clear();
    print(text_, inst, code_.isa, symbol);
    emission_.line(text_, start);
  }

  void shortBranch(const Line& line) {
    write({.opcode = line.inst.opcode, .offset = static_cast<u16>(distanceTo(line.target) / 4)},
          emission_.wantsText ? emission_.spell(isel::blockOperand(line.target)) : "");
  }

  void longBranch(const Line& line) {
    if (line.inst.opcode != s_branch)
      write({.opcode = opposite(line.inst.opcode), .offset = kLongJumpBytes / 4});
    const i64 distance = distanceTo(line.target);
    const Operand low = code_.temporary;
    const Operand high = low + 1;
    write({s_getpc_b64, low});
    write({.opcode = s_add_u32,
           .result = low,
           .sources = {low, kLiteral},
           .literal = static_cast<u32>(distance)});
    write({s_addc_u32, high, {high, inlineInteger(distance < 0 ? -1 : 0)}});
    write({.opcode = s_setpc_b64, .sources = {low}});
  }

  void referTo(const Line& line) {
    const MachineOperand address{.kind = MachineOperand::Kind::Global,
                                 .id = line.global,
                                 .value = static_cast<i32>(line.inst.literal)};
    emission_.refer(emission_.code.bytes.size() + 4, line.relocation == 0 ? u8{kAbs32Low} : line.relocation,
                    address);
    std::string symbol;
    if (emission_.wantsText) {
      symbol = emission_.globals.assemblyName(line.global);
      if (line.relocation != 0) symbol += line.relocation == kRel32Low ? "@rel32@lo" : "@rel32@hi";
      if (address.value != 0) append(symbol, address.value > 0 ? "+" : "", address.value);
    }
    Instruction inst = line.inst;
    inst.literal = 0;
    write(inst, symbol);
  }

  const Code& code_;
  isel::Emission& emission_;
  std::vector<u8> sizes_;
  std::vector<i64> labels_;
  std::vector<bool> isTarget_;
  std::string text_;
};

}  // namespace

void assemble(const Code& code, isel::Emission& emission) { Assembler(code, emission).run(); }

}  // namespace lockstep::targets::gcn
